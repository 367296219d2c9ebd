// Each function gives what was expected of a value of the right kind, or nothing when all is well.

import { isFormat } from './formats.js';
import { isMultiple, lengthOf } from './guard-helpers.js';
import { listOf } from './issues.js';
import { describe } from './kinds.js';
import type { JsonSchema } from './schema.js';

export function unmetRange(size: number, min = -Infinity, max = Infinity, unit = ''): string | undefined {
  if (size >= min && size <= max) return undefined;
  const bound = size < min ? min : max;
  const side = min === max ? 'exactly' : size < min ? 'at least' : 'at most';
  return `${side} ${bound}${unit}${unit && bound !== 1 ? 's' : ''}`;
}

export function unmetByNumber(schema: JsonSchema, value: number): string | undefined {
  const { exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity, multipleOf } = schema;
  if (schema.type === 'integer' && !Number.isInteger(value)) return 'an integer';
  if (value <= exclusiveMinimum) return `more than ${exclusiveMinimum}`;
  if (value >= exclusiveMaximum) return `less than ${exclusiveMaximum}`;
  if (multipleOf && !isMultiple(value, multipleOf)) return `a multiple of ${multipleOf}`;
  return unmetRange(value, schema.minimum, schema.maximum);
}

export function unmetByString(schema: JsonSchema, value: string): string | undefined {
  const { minLength, maxLength, format, pattern } = schema;
  if (minLength !== undefined || maxLength !== undefined) {
    const unmet = unmetRange(lengthOf(value), minLength, maxLength, ' character');
    if (unmet) return unmet;
  }
  if (format && !isFormat(format, value))
    return describe([schema]) + (format === 'date-time' ? ', such as 2030-01-31T09:00:00Z' : '');
  if (pattern !== undefined && !new RegExp(pattern, 'u').test(value))
    return `a string matching ${listOf([pattern])}`;
  return undefined;
}
