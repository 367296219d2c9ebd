// A tool's zod schema as JSON Schema, by the user's own copy of zod.

import { createRequire } from 'node:module';
import type { Node } from 'typescript/ast';
import { messageOf } from '../../../runtime/errors.js';
import { type Fields, isObject } from '../../../runtime/schema/kinds.js';
import { nameOf } from '../../../transformer/project/syntax.js';
import { namesOfBounds } from './bounds.js';
import { Evaluator } from './evaluate.js';
import type { Project } from './project.js';
import { Reason } from './reason.js';
import { partsIn, type Shape, shapeOf } from './shape.js';
import type { Site } from './sites.js';
import { isZodSchema } from './zod-calls.js';

export interface Input {
  readonly shape: Shape;
  /** What zod fills in for a missing field. */
  readonly defaults: ReadonlyMap<string, unknown>;
  /** By value, the constants that the tags name. */
  readonly boundNames: ReadonlyMap<number, Node>;
  /** The declarations that the schema was read from. */
  readonly declarations: readonly Node[];
  /** The schema has `z.any()`, so the handler may count on `any` where the type would say `unknown`. */
  readonly hasAny?: boolean;
  /** How the type differs from the schema, for the summary. */
  readonly notes: readonly string[];
}

interface ZodObject {
  readonly shape?: Record<string, ZodObject>;
  safeParse(value: unknown): { readonly data?: unknown };
}

const NO_INPUT = shapeOf({ type: 'object', properties: {} });

export async function inputOf(project: Project, site: Site, expression: Node | undefined): Promise<Input> {
  const evaluator = new Evaluator(project, site.file);
  let schema: ZodObject | undefined;
  let json: unknown;
  try {
    schema = expression && objectOf(evaluator.evaluate(expression), evaluator.zodImporter!);
    json = schema && (await jsonSchemaOf(schema, site, evaluator.zodImporter!));
  } catch (error) {
    throw error instanceof Reason ? error : new Reason(`its schema could not be read: ${messageOf(error)}`);
  }
  const declarations = [
    ...evaluator.declarations.keys(),
    ...evaluator.bounds.flatMap((one) => one.declarations ?? []),
  ];
  if (!schema)
    return { shape: NO_INPUT, defaults: new Map(), boundNames: new Map(), declarations, notes: [] };

  const shape = shapeOf(json, '_zod' in schema);
  const zodFields = schema.shape;
  if (!shape.properties || !zodFields) throw new Reason('its input is not one plain `z.object`');
  const fields = [...shape.properties];
  const nested = fields.find(([, field]) =>
    partsIn(field).some((part) => part !== field && 'default' in part),
  );
  if (nested) throw new Reason(`a default inside \`${nested[0]}\` would no longer be filled in`);
  // In zod 3, `.default(1).optional()` publishes a default and fills in nothing. So zod is asked what it does.
  const filled = fields.map(([name]) => [name, zodFields[name]!.safeParse(undefined).data] as const);
  const defaults = new Map(filled.filter(([, value]) => value !== undefined));
  const boundNames = namesOfBounds(evaluator.bounds);
  return {
    shape,
    defaults,
    boundNames,
    declarations,
    hasAny: evaluator.hasAny,
    notes: notesOn(shape, evaluator),
  };
}

/** The MCP SDK also takes the bare fields of an object. Gives nothing where there are none. */
function objectOf(value: unknown, zodImporter: string): ZodObject | undefined {
  if (isZodSchema(value)) return value as ZodObject;
  const fields = isObject(value) ? Object.values(value) : [value];
  if (!fields.every(isZodSchema)) throw new Reason('its schema is not one of zod');
  if (!fields[0]) return undefined;
  const require = createRequire(zodImporter);
  const usual = require('zod') as { object(fields: unknown): ZodObject };
  const isFourth = '_zod' in fields[0];
  const zod =
    '_zod' in usual.object({}) === isFourth ? usual : (require(`zod/v${isFourth ? 4 : 3}`) as typeof usual);
  return zod.object(value);
}

/** zod 3 writes no JSON Schema itself, so it is converted by what the tool's SDK uses for that. */
async function jsonSchemaOf(schema: object, { sdk, sdkPath }: Site, zodImporter: string): Promise<unknown> {
  if ('_zod' in schema) {
    const zod = createRequire(zodImporter)('zod/v4') as {
      toJSONSchema(of: object, options: Fields): unknown;
    };
    return zod.toJSONSchema(schema, { io: 'input' });
  }
  refuseDates(schema);
  const require = createRequire(sdkPath);
  if (sdk === 'ai') {
    const { asSchema } = require('@ai-sdk/provider-utils') as { asSchema: (of: object) => Fields };
    return asSchema(schema).jsonSchema;
  }
  const converter = sdk === 'agents' ? 'openai/_vendor/zod-to-json-schema/index' : 'zod-to-json-schema';
  const { zodToJsonSchema } = require(converter) as {
    zodToJsonSchema: (of: object, options: Fields) => unknown;
  };
  return zodToJsonSchema(schema, { $refStrategy: 'none', strictUnions: true });
}

/** zod 3 publishes `z.date()` as a string, although it refuses every string. */
function refuseDates(value: unknown, seen = new Set<unknown>()): void {
  if (typeof value !== 'object' || !value || seen.has(value)) return;
  seen.add(value);
  if ('typeName' in value && value.typeName === 'ZodDate')
    throw new Reason('`z.date()` accepts no JSON value');
  const inner = '_def' in value ? [value._def, Reflect.get(value, 'shape')] : Object.values(value);
  for (const one of inner) refuseDates(one, seen);
}

function notesOn(shape: Shape, { declarations, bounds, hasMessages }: Evaluator): string[] {
  const formats = new Set(partsIn(shape).flatMap(({ tags }) => tags.format ?? []));
  const isCopied = (value: unknown): boolean =>
    Object(value) !== value || value instanceof RegExp || Array.isArray(value);
  const named = namesOfBounds(bounds);
  const constants = [
    ...new Set([
      ...[...declarations].filter(([, value]) => isCopied(value)).map(([node]) => nameOf(node)),
      ...bounds.flatMap(({ value, name }) => (name && !named.has(value) ? name.getText() : [])),
    ]),
  ];
  return [
    ...[...formats].map(
      (format) => `\`@format ${format}\` follows JSON Schema's grammar, which is not quite zod's`,
    ),
    ...(constants[0]
      ? [`the type has the present value of ${constants.join(', ')}, and will not follow a change`]
      : []),
    ...(hasMessages ? ["Toolwright's messages replace the schema's own"] : []),
  ];
}
