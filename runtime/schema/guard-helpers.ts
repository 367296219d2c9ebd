import { isMultiple, isUnique, lengthOf, sizeOf } from './constraints.js';
import { isFormat } from './formats.js';
import { isObject } from './kinds.js';
import type { Guard, GuardHelpers } from './schema.js';

function everyField(object: unknown, test: (value: unknown, key: string) => boolean): boolean {
  if (!isObject(object)) return false;
  for (const key in object) if (!test(object[key], key)) return false;
  return true;
}

function memoize(guard: Guard): Guard {
  let verdicts: Map<unknown, boolean> | undefined;
  return (value) => {
    if (verdicts) {
      if (!verdicts.has(value)) verdicts.set(value, guard(value));
      return verdicts.get(value)!;
    }
    verdicts = new Map();
    try {
      return guard(value);
    } finally {
      verdicts = undefined;
    }
  };
}

export const guardHelpers: GuardHelpers = {
  isArray: Array.isArray,
  isNumber: (value) => typeof value === 'number' && value - value === 0,
  sizeOf,
  everyField,
  hasOwn: Object.hasOwn,
  isFormat,
  lengthOf,
  isMultiple,
  isUnique,
  memoize,
};
