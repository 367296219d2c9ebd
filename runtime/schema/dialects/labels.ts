// Types in words, for a description.

import { literalsOf } from '../kinds.js';
import type { JsonSchema } from '../schema.js';
import { nameOf } from './rules.js';

export function labelOf(schema: JsonSchema): string {
  if (schema.$ref) return nameOf(schema.$ref);
  const options = schema.anyOf?.map(labelOf) ?? literalsOf(schema)?.map((one) => JSON.stringify(one));
  return options?.join(' | ') ?? schema.format ?? schema.type ?? 'any';
}

/** As JSON that stands alone: each definition is written out where it is first used. */
export function spelledOut(schema: JsonSchema, root: JsonSchema): string {
  const written = new Set<string>();
  return JSON.stringify(schema, (_, node: JsonSchema | null) => {
    const title = typeof node?.$ref === 'string' && nameOf(node.$ref);
    if (!title || written.has(title)) return node;
    written.add(title);
    return { title, ...root.$defs![title] };
  });
}
