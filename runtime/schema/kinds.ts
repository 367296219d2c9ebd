// What sort of thing a value is, and what sort a schema wants.

import { listOf } from './issues.js';
import type { Json, JsonSchema } from './schema.js';

export type Fields = Record<string, unknown>;

export const TOO_LARGE = 'an integer too large for a number to hold exactly';

/** A JSON type or a `native` one; otherwise the name of something that JSON cannot carry. */
export function kindOf(value: unknown): string {
  const type = typeof value;
  if (type === 'number') return Number.isFinite(value) ? type : 'non-finite number';
  if (type !== 'object') return type;
  if (value === null) return 'null';
  if (Array.isArray(value)) return 'array';
  if ((value as object).constructor === Object) return type;
  if (value instanceof Date) return Number.isNaN(+value) ? 'invalid Date' : 'Date';
  if (value instanceof URL) return 'URL';
  if (isBlob(value)) return 'Blob';
  const tag = (value as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
  return tag && /^(Map|Set|Uint8Array)$/.test(tag) ? tag : type;
}

export function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === '[object Error]';
}

/** Temporal's sandbox has no such class. */
export function isBlob(value: unknown): value is Blob {
  return typeof Blob === 'function' && value instanceof Blob;
}

export function isObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fitsKind({ type, native, not }: JsonSchema, kind: string): boolean {
  if (not) return not.type !== undefined && kind !== 'null';
  return !(type ?? native) || type === kind || native === kind || (type === 'integer' && kind === 'number');
}

export function literalsOf(schema: JsonSchema | undefined): readonly Json[] | undefined {
  return schema?.const === undefined ? schema?.enum : [schema.const];
}

export const isAny = (schema: JsonSchema): boolean =>
  !(schema.type ?? schema.native ?? schema.$ref ?? schema.anyOf ?? schema.not ?? literalsOf(schema));

/** Whether an object may have only the keys of the schema's `properties`. */
export const isClosed = (schema: JsonSchema): boolean =>
  schema.additionalProperties === false && !schema.patternProperties;

/** Getters of a class count; `constructor` and the like, which every object inherits, do not. */
export function fieldOf(object: Fields, key: string): unknown {
  return Object.hasOwn(object, key) || !(key in Object.prototype) ? object[key] : undefined;
}

export function setField(object: Fields, key: string, value: unknown): void {
  if (key !== '__proto__') object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

const HIDDEN = Symbol();

/** The values of the properties that `hide` gave an object. */
export const hiddenOf = (value: unknown): Fields | undefined => (value as Record<symbol, Fields>)?.[HIDDEN];

/** Gives a copy a property that JSON does not show. If its value was not kept, reading it throws. */
export function hide(copy: Fields, key: string, value: unknown): void {
  const get = (): unknown => {
    if (value !== undefined) return value;
    throw new TypeError(`${key} is not enumerable, so it was not kept.`);
  };
  Object.defineProperties(copy, {
    [key]: { get, configurable: true },
    [HIDDEN]: { value: { ...hiddenOf(copy), [key]: value }, configurable: true },
  });
}

export function withArticle(kind: string): string {
  return kind === 'null' || kind === 'undefined' ? kind : `${'aio'.includes(kind[0]!) ? 'an' : 'a'} ${kind}`;
}

/** What fits one of these schemas, none of which is a union or a reference. */
export function describe(members: readonly JsonSchema[]): string {
  const literals = new Set<Json>();
  const kinds = new Set<string>();
  for (const member of members) {
    const { type, format, not } = member;
    const own = literalsOf(member);
    if (own) for (const literal of own) literals.add(literal);
    else if (not) kinds.add(not.type ? 'anything but null' : 'no value');
    else
      kinds.add(withArticle(format ? `string in ${format} format` : (type ?? member.native ?? 'JSON value')));
  }
  const listed = literals.size > 0 ? [(literals.size > 1 ? 'one of ' : '') + listOf([...literals])] : [];
  return [...listed, ...kinds].join(' or ');
}

/** Gives nothing where `work` throws. */
export function attempt<Value>(work: () => Value): Value | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
