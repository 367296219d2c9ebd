// The kinds of value that options take. A bundler does not type-check, so the compiler checks them itself.

import type { Choice, PermissionName } from '../../runtime/manifest.js';
import type { Json } from '../../runtime/schema/schema.js';
import { PermissionSet } from '../../runtime/tool/permissions.js';
import { suggest } from '../diagnostics/suggest.js';

export interface Kind<T> {
  readonly name: string;
  /** Gives nothing for a value of another kind. */
  readonly read: (value: unknown) => T | undefined;
  readonly advise?: (value: unknown) => string;
}

function kind<T>(name: string, accepts: (value: unknown) => boolean): Kind<T> {
  return { name, read: (value) => (accepts(value) ? (value as T) : undefined) };
}

const isString = (value: unknown): boolean => typeof value === 'string';

const isChoice = (value: unknown): boolean =>
  isString(value) || typeof value === 'boolean' || Number.isFinite(value);

const isRecord = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;

function isJson(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isJson);
  if (isRecord(value)) return Object.values(value).every((one) => one === undefined || isJson(one));
  return value === null || isChoice(value);
}

export const TEXT = kind<string>('a string', isString);
export const FLAG = kind<boolean>('true or false', (value) => typeof value === 'boolean');

export function wholeNumber(least: number, most: number): Kind<number> {
  return kind(
    `a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && (value as number) >= least && (value as number) <= most,
  );
}

export const TEXTS = kind<string[]>(
  'an array of strings',
  (value) => Array.isArray(value) && value.every(isString),
);
export const RECORD = kind<Record<string, Json>>(
  'an object of JSON values',
  (value) => isRecord(value) && isJson(value),
);

export const CHOICES = kind<Choice[]>(
  'an array of one or more strings, numbers or booleans',
  (value) => Array.isArray(value) && value.length > 0 && value.every(isChoice),
);

export function oneOf<const T extends string>(...values: T[]): Kind<T> {
  return {
    ...kind<T>(values.map((value) => `'${value}'`).join(' or '), (value) => values.includes(value as T)),
    advise: (value) => suggest(String(value), values, ''),
  };
}

export const PERMISSIONS: Kind<readonly PermissionName[]> = {
  name: 'a PermissionSet, flags, or an array of permission names',
  read(value) {
    try {
      if (value instanceof PermissionSet) return value.toList();
      return (
        typeof value === 'number' ? new PermissionSet(value) : PermissionSet.fromNames(value as string[])
      ).toList();
    } catch {
      return undefined;
    }
  },
  advise(value) {
    if (typeof value === 'string') return `Put it in an array: [${JSON.stringify(value)}].`;
    const names: string[] = PermissionSet.all().toList();
    return suggest(String([value].flat().find((name) => !names.includes(name as string))), names, '');
  },
};
