// Each function gives what was expected of a value of the right kind, or nothing when all is well.

import { isFormat } from './formats.js';
import { isMultiple, lengthOf } from './measures.js';
import { listOf } from './issues.js';
import { describe, TOO_LARGE } from './kinds.js';
import type { JsonSchema } from './schema.js';

export function unmetRange(size: number, min = -Infinity, max = Infinity, unit = ''): string | undefined {
  if (size >= min && size <= max) return undefined;
  const bound = size < min ? min : max;
  const side = min === max ? 'exactly' : size < min ? 'at least' : 'at most';
  return `${side} ${bound}${unit}${unit && bound !== 1 ? 's' : ''}`;
}

/** With `mayBeRounded`, an integer past the safe range is refused: it may be the neighbour of the one that was sent. */
export function unmetByNumber(schema: JsonSchema, value: number, mayBeRounded?: boolean): string | undefined {
  const { exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity, multipleOf } = schema;
  if (schema.type === 'integer' && !Number.isInteger(value)) return 'an integer';
  if (schema.type === 'integer' && mayBeRounded && !Number.isSafeInteger(value))
    return `an integer, got ${TOO_LARGE}`;
  if (value <= exclusiveMinimum) return `more than ${exclusiveMinimum}`;
  if (value >= exclusiveMaximum) return `less than ${exclusiveMaximum}`;
  if (multipleOf && !isMultiple(value, multipleOf)) return `a multiple of ${multipleOf}`;
  return unmetRange(value, schema.minimum, schema.maximum);
}

/** One character, perhaps behind a negative lookahead, and its `*` or `+` if it has one. */
const ATOM =
  /(\(\?:\(\?!(?:\\.|[^\\)])*\)(?:\.|\[\\s\\S\]|\\P\{\w+\})\)|\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\.|\.)(?:([*+])\??)?/g;

function matches(pattern: string, text: string): boolean {
  try {
    return new RegExp(pattern, 'u').test(text);
  } catch (error) {
    // The new groups below would change what a numbered reference means.
    if (/\\[1-9]/.test(pattern)) throw error;
    // A loop keeps a place to return to for each character, and megabytes of them overflow the engine's stack.
    // A lookahead forgets its places, so the same loop in runs of 999 characters does not.
    const inRuns = pattern.replace(ATOM, (whole, atom: string, loop: string | undefined, at: number) =>
      loop ? `(?:(?=(?<r${at}>${atom}{999}))\\k<r${at}>)*${atom}{${+(loop === '+')},999}` : whole,
    );
    return new RegExp(inRuns, 'u').test(text);
  }
}

export function unmetByString(schema: JsonSchema, value: string): string | undefined {
  const { minLength, maxLength, format, pattern } = schema;
  if (minLength !== undefined || maxLength !== undefined) {
    const unmet = unmetRange(lengthOf(value), minLength, maxLength, ' character');
    if (unmet) return unmet;
  }
  if (format && !isFormat(format, value))
    return describe([schema]) + (format === 'date-time' ? ', such as 2030-01-31T09:00:00Z' : '');
  if (pattern !== undefined && !matches(pattern, value)) return `a string matching ${listOf([pattern])}`;
  return undefined;
}
