// A model is sent every tool's description and input schema with each request, so a large one is paid for each time.

import type { ManifestTool } from '../../runtime/manifest.js';
import { nameOf } from '../../runtime/schema/dialects/rules.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import { type Diagnostic, diagnostic } from '../diagnostics/diagnostic.js';
import { groupBy } from '../group.js';
import type { Location } from '../source.js';
import { joinPath } from './types.js';

const MAX_TOKENS = 5000;
const CHARACTERS_PER_TOKEN = 4;

/** How deep the field to cut is looked for. */
const MAX_DEPTH = 4;

interface Field {
  readonly path: string;
  /** One for each member of a union that has the field. */
  readonly schemas: readonly JsonSchema[];
  readonly isRequired: boolean;
  /** With the definitions that it refers to, which other fields may share. */
  readonly tokens: number;
}

export function checkSize({ name, description, inputSchema }: ManifestTool, at: Location): Diagnostic[] {
  const total = tokensOf(description) + tokensOf(inputSchema);
  if (total <= MAX_TOKENS) return [];
  const parts = [
    { path: 'its description', tokens: tokensOf(description) },
    ...heaviestFields(inputSchema),
  ].sort((a, b) => b.tokens - a.tokens);
  const fields = parts
    .filter(({ tokens }, rank) => rank === 0 || (rank < 3 && tokens > total / 10))
    .map(({ path, tokens }) => `${path} (${rounded(tokens)})`);
  return [diagnostic('large_tool', at, { tool: name, tokens: rounded(total), fields: fields.join(', ') })];
}

/** A required field cannot be left out, so where one holds most of the weight, the fields inside it are named. */
function heaviestFields(root: JsonSchema): Field[] {
  const weigh = scalesFor(root);
  const inside = (schemas: readonly JsonSchema[], outer: string): Field[] => {
    const properties = objectsIn(schemas, root).flatMap(({ properties: all = {}, required }) =>
      Object.entries(all).map(([key, schema]) => ({ key, schema, isRequired: required?.includes(key) })),
    );
    return [...groupBy(properties, ({ key }) => key)]
      .map(([key, same]): Field => {
        const own = same.map(({ schema }) => schema);
        const isRequired = same.every((one) => one.isRequired);
        return { path: joinPath(outer, key), schemas: own, isRequired, tokens: weigh(own) };
      })
      .sort((a, b) => b.tokens - a.tokens);
  };
  let fields = inside([root], '');
  for (let depth = 1; depth < MAX_DEPTH; depth += 1) {
    const [first, second] = fields;
    if (!first?.isRequired || (second && second.tokens > first.tokens / 2)) break;
    const inner = inside(first.schemas, first.path);
    if (!inner[0] || inner[0].tokens < first.tokens / 4) break;
    // A field that leads back to its owner weighs as much as the owner does, and cutting it saves nothing.
    const owners = objectsIn(first.schemas, root);
    if (objectsIn(inner[0].schemas, root).some((one) => owners.includes(one))) break;
    fields = inner;
  }
  return fields;
}

/** The objects that these schemas allow, past references, unions and arrays. */
function objectsIn(schemas: readonly JsonSchema[], { $defs }: JsonSchema): JsonSchema[] {
  const reached = new Set(schemas);
  for (const { $ref, anyOf = [], items } of reached)
    for (const next of [$ref && $defs?.[nameOf($ref)], items, ...anyOf]) if (next) reached.add(next);
  return [...reached].filter(({ properties }) => properties);
}

/** Gives the tokens of some schemas and of every definition that they lead to. */
function scalesFor({ $defs = {} }: JsonSchema): (schemas: readonly JsonSchema[]) => number {
  const measure = (value: unknown): { tokens: number; names: Set<string> } => {
    const text = JSON.stringify(value);
    const names = [...text.matchAll(/"\$ref":"([^"]+)"/g)].map(([, reference]) => nameOf(reference!));
    return { tokens: text.length / CHARACTERS_PER_TOKEN, names: new Set(names) };
  };
  const definitions = new Map(Object.entries($defs).map(([name, schema]) => [name, measure(schema)]));
  return (schemas) => {
    const own = measure(schemas);
    for (const name of own.names) {
      const definition = definitions.get(name);
      own.tokens += definition?.tokens ?? 0;
      for (const next of definition?.names ?? []) own.names.add(next);
    }
    return own.tokens;
  };
}

function tokensOf(value: unknown): number {
  return JSON.stringify(value).length / CHARACTERS_PER_TOKEN;
}

function rounded(tokens: number): string {
  return Math.round(Number(tokens.toPrecision(2))).toLocaleString('en-US');
}
