import type { Checked } from '../../../runtime/schema/issues.js';
import { formatIssues } from '../../../runtime/schema/issues.js';
import type { JsonSchema } from '../../../runtime/schema/schema.js';

export const string: JsonSchema = { type: 'string' };
export const number: JsonSchema = { type: 'number' };
export const date: JsonSchema = { type: 'string', format: 'date-time', native: 'Date' };
export const url: JsonSchema = { type: 'string', format: 'uri', native: 'URL' };
export const bigint: JsonSchema = { type: 'string', pattern: '^-?[0-9]+$', native: 'bigint' };
export const bytes: JsonSchema = { type: 'string', pattern: '^[A-Za-z0-9+/]*={0,2}$', native: 'Uint8Array' };
export const literal = (value: string): JsonSchema => ({ type: 'string', const: value });
export const array = (items: JsonSchema): JsonSchema => ({ type: 'array', items });
export const union = (...anyOf: JsonSchema[]): JsonSchema => ({ anyOf });

/** A closed object. A key that ends in `?` is optional. */
export function object(fields: Record<string, JsonSchema>): JsonSchema {
  return {
    type: 'object',
    properties: Object.fromEntries(Object.entries(fields).map(([key, type]) => [key.replace('?', ''), type])),
    required: Object.keys(fields).filter((key) => !key.endsWith('?')),
    additionalProperties: false,
  };
}

/** The value, or the text of the issues. */
export const outcome = (checked: Checked) => (checked.ok ? checked.value : formatIssues(checked.issues));
