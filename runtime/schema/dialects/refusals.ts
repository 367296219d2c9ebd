// What keeps a schema out of a provider's strict mode, and the limits on all the tools of one request together.

import { isAny, literalsOf } from '../kinds.js';
import type { JsonSchema } from '../schema.js';
import { measure, nameOf, nodesOf, type Target } from './rules.js';

/** Why a schema cannot be strict. The words for each reason are in the compiler's diagnostics, and so in no bundle. */
export type Refusal = 'type' | 'index' | 'character' | 'root' | 'cycle' | 'null' | Limit;

type Limit = keyof typeof OPENAI_LIMITS | 'optionals' | 'unions';

export type Excess = [what: Limit, count: number, limit: number];

const OPENAI_LIMITS = { properties: 5000, levels: 10, enumValues: 1000, longEnum: 15_000, text: 120_000 };

/** The names and the values that are written in one schema. */
const wordsOf = (schema: JsonSchema): string[] => [
  ...Object.keys({ ...schema.properties, ...schema.$defs }),
  ...(literalsOf(schema) ?? []).filter((one) => typeof one === 'string'),
];

/** Why the provider would refuse this one node of a schema. It does not look at the nodes inside. */
export function refusalOf(schema: JsonSchema, target: Target): Refusal | undefined {
  if (isAny(schema) || schema.not) return 'type';
  if (schema.type === 'object' && (schema.patternProperties || schema.additionalProperties !== false))
    return 'index';
  if (target === 'openai' && wordsOf(schema).some((word) => /["\p{Cc}]/u.test(word))) return 'character';
  return undefined;
}

export function allowsNull(schema: JsonSchema, root: JsonSchema): boolean {
  if (schema.$ref) return allowsNull(root.$defs![nameOf(schema.$ref)]!, root);
  return (
    schema.anyOf?.some((one) => allowsNull(one, root)) ??
    literalsOf(schema)?.includes(null) ??
    schema.type === 'null'
  );
}

/** The provider's size limits that a whole schema exceeds, in the form in which it would be sent. */
export function excessesOf(root: JsonSchema, target: Target): Excess[] {
  const nodes = nodesOf(root);
  const total = (count: (node: JsonSchema) => number): number =>
    nodes.reduce((sum, one) => sum + count(one), 0);
  const textOf = (one: JsonSchema): number => wordsOf(one).join('').length;
  const levels = (one: JsonSchema): number => (one.type === 'object' || one.type === 'array' ? 1 : 0);
  const longEnums = nodes.filter((one) => one.enum?.[250] !== undefined);
  const isOpenai = target === 'openai';
  const counts: Partial<Record<Limit, number>> = isOpenai
    ? {
        properties: total((one) => Object.keys(one.properties ?? {}).length),
        levels: measure(root, levels, Math.max),
        enumValues: total((one) => one.enum?.length ?? 0),
        longEnum: Math.max(...longEnums.map(textOf)),
        text: total(textOf),
      }
    : { optionals: optionalCount(root), unions: unionCount(root) };
  const limits: Record<string, number> = isOpenai ? OPENAI_LIMITS : STRICT_LIMITS;
  return Object.entries(counts)
    .map(([what, count]) => [what, count, limits[what]] as Excess)
    .filter(([, count, limit]) => count > limit);
}

/**
 * Anthropic's limits on all strict tools of a request. It states 24 optionals, but fails to compile 13, and 11 on
 * Vertex.
 */
const STRICT_LIMITS = { tools: 20, optionals: 10, unions: 16 };

const optionalCount = (root: JsonSchema): number =>
  measure(root, ({ properties = {}, required = [] }) => Object.keys(properties).length - required.length);

const unionCount = (root: JsonSchema): number => measure(root, ({ anyOf }) => (anyOf ? 1 : 0));

/**
 * For each result of `toDialect`, whether it can be sent as strict along with the others. Earlier tools come
 * first, so adding a tool never changes those before it. One that cannot is sent with the same schema.
 */
export function strictTools(
  tools: readonly { readonly schema: JsonSchema; readonly strict: boolean }[],
  target: Target,
): boolean[] {
  const left = { ...STRICT_LIMITS };
  return tools.map(({ schema, strict }) => {
    if (!strict || target !== 'anthropic') return strict;
    if (left.tools === 0) return false;
    const optionals = optionalCount(schema);
    const unions = unionCount(schema);
    if (optionals > left.optionals || unions > left.unions) return false;
    left.tools -= 1;
    left.optionals -= optionals;
    left.unions -= unions;
    return true;
  });
}

/** Why the provider would refuse a request with this many tools, if it would. */
export function requestProblem(toolCount: number, target: Target, isChat = false): string | undefined {
  const limit = target === 'gemini' ? 512 : target === 'openai' && isChat ? 128 : Infinity;
  const api = target === 'gemini' ? target : 'Chat Completions';
  return toolCount > limit
    ? `${api} takes ${limit} tools in a request, and there are ${toolCount}`
    : undefined;
}
