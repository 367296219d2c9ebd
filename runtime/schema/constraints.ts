// The keywords that bound a value. Each `unmet` function gives what was expected, or nothing when all is well.

import { canonical } from './canonical.js';
import { isFormat } from './formats.js';
import { listOf } from './issues.js';
import { describe, isObject, TOO_LARGE } from './kinds.js';
import type { JsonSchema } from './schema.js';

export function sizeOf(object: unknown): number {
  if (!isObject(object)) return -1;
  let size = 0;
  for (const _ in object) size += 1;
  return size;
}

export function lengthOf(text: string): number {
  let length = 0;
  for (let index = 0; index < text.length; index += text.codePointAt(index)! > 0xffff ? 2 : 1) length += 1;
  return length;
}

export function isMultiple(value: number, divisor: number): boolean {
  if (Number.isInteger(divisor)) return value % divisor === 0;
  // A decimal fraction is rounded in binary, so 0.3 / 0.1 misses 3 by that rounding and no more.
  const quotient = value / divisor;
  return Math.abs(quotient - Math.round(quotient)) <= Math.abs(quotient) * 2 * Number.EPSILON;
}

export function isUnique(items: readonly unknown[]): boolean {
  return new Set(items.map(canonical)).size === items.length;
}

export function unmetRange(size: number, min = -Infinity, max = Infinity, unit = ''): string | undefined {
  if (size >= min && size <= max) return undefined;
  const bound = size < min ? min : max;
  const side = min === max ? 'exactly' : size < min ? 'at least' : 'at most';
  return `${side} ${bound}${unit}${unit && bound !== 1 ? 's' : ''}`;
}

/**
 * Whether a number that went through JSON may be the neighbour of the integer that was sent. From 1e21 on JSON writes
 * an exponent, and a number with few digits, such as 6.02e23, is a quantity.
 */
export function mayBeNeighbour(value: number): boolean {
  const size = Math.abs(value);
  return size >= 2 ** 53 && (size < 1e21 || +size.toPrecision(12) !== size);
}

/** With `mayBeRounded` such a number is refused, unless it is no `integer` and a bound says that it may be so large. */
export function unmetByNumber(schema: JsonSchema, value: number, mayBeRounded?: boolean): string | undefined {
  const { exclusiveMinimum = -Infinity, exclusiveMaximum = Infinity, multipleOf } = schema;
  const isInteger = schema.type === 'integer';
  if (isInteger && !Number.isInteger(value)) return 'an integer';
  const bound = value < 0 ? (schema.minimum ?? exclusiveMinimum) : (schema.maximum ?? exclusiveMaximum);
  if (
    mayBeRounded &&
    (isInteger ? Math.abs(value) >= 2 ** 53 : mayBeNeighbour(value) && !Number.isFinite(bound))
  )
    return `${isInteger ? 'an integer' : 'a number'}, got ${TOO_LARGE}`;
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
