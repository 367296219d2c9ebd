import { isObject } from './kinds.js';

/** Equal for values that differ only in the order of their keys. Stored keys hold it, so it never changes. */
export function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value) || typeof value.toJSON === 'function') return JSON.stringify(value);
  const fields = Object.entries(value).filter(([, field]) => field !== undefined);
  return `{${fields
    .map(([key, field]) => JSON.stringify(key) + canonical(field))
    .sort()
    .join()}}`;
}
