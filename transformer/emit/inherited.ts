// A library's declaration file has lost defaults, `toolOutput` and perhaps every doc tag. Its manifest has not.

import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { Schemas } from './schema.js';

/** The schemas of a tool inherited from a library: as it published them, with what only the types can tell. */
export function asPublished(published: JsonSchema, fromTypes: Schemas | undefined): Schemas {
  return { published, exact: exactOf(published, fromTypes?.exact), differ: fromTypes?.differ ?? false };
}

function exactOf(schema: JsonSchema, typed: JsonSchema = {}): JsonSchema {
  const { description: _prose, default: _default, examples: _examples, deprecated: _mark, ...exact } = schema;
  const named = (key: '$defs' | 'properties' | 'patternProperties'): object | undefined => {
    const entries = Object.entries(schema[key] ?? {});
    const mapped = entries.map(([name, one]) => [name, exactOf(one, typed[key]?.[name])]);
    return schema[key] && { [key]: Object.fromEntries(mapped) };
  };
  const listed = (key: 'anyOf' | 'prefixItems'): object | undefined =>
    schema[key] && { [key]: schema[key].map((one, index) => exactOf(one, typed[key]?.[index])) };
  const single = (key: 'items' | 'additionalProperties'): object | undefined =>
    schema[key] ? { [key]: exactOf(schema[key], typed[key] || undefined) } : undefined;
  // The published form of such a tuple is only an approximation.
  if (typed.suffixItems) return typed;
  return {
    ...exact,
    ...named('$defs'),
    ...named('properties'),
    ...named('patternProperties'),
    ...listed('anyOf'),
    ...listed('prefixItems'),
    ...single('items'),
    ...single('additionalProperties'),
    ...(typed.native && typed.format === schema.format && { native: typed.native }),
    ...(typed.serialized && { serialized: true }),
  };
}
