import type { Checked } from './issues.js';
import type { Layouts } from './layout.js';
import type { JsonSchema } from './schema.js';
import { parseJson } from './walk-unions.js';
import { check } from './walk.js';

/**
 * Repairs, validates and decodes a call's arguments, given as a value or as JSON text, into a copy.
 * Nesting beyond `maxDepth` gives an issue that is marked `tooDeep`.
 */
export function readArguments(
  schema: JsonSchema,
  value: unknown,
  maxDepth = 200,
  layouts?: Layouts,
): Checked {
  if (typeof value === 'string') {
    const parsed = value.trim() === '' ? null : parseJson(value);
    if (parsed !== undefined) value = parsed;
  }
  return check('arguments', schema, value ?? {}, maxDepth, layouts);
}
