// What both generated guards and the walk ask of a value.

import { canonical } from './canonical.js';
import { isObject } from './kinds.js';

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
