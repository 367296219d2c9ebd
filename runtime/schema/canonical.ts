import { isObject } from './kinds.js';

/** JSON text that is equal for values that differ only in the order of their keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, typeof value === 'string' ? undefined : withSortedKeys);
}

function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  return isObject(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;
}
