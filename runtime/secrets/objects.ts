// Looks inside the objects among private values, without running code that could do anything.

import { ensure } from '../maps.js';
import { attempt } from '../schema/kinds.js';
import { binaryOf } from '../schema/natives.js';
import { isSecretName } from './credentials.js';

/** One thing in an object. Without a `step` it is the object in another form, and without a `name` it has the object's. */
export type Entry = readonly [item: unknown, step?: string | number, name?: string, isBinary?: boolean];

/** Stands for the value of a `#private` field that nothing gives. */
const UNREAD = Symbol();

/** What promises among private values have resolved to. */
const resolved = new WeakMap<Promise<unknown>, unknown>();

/** Counts the promises among private values, so that whoever has read those can tell when to read them again. */
export const promises = { seen: 0, resolved: 0 };

/** The items of a list stand under `listName`. */
export function entriesOf(object: object, listName: string): Entry[] {
  if (object instanceof URL) return [[object.href], [object.password, 'password', 'password']];
  if (object instanceof Date) return [[object.toJSON()]];
  if (object instanceof Promise) return [[resolutionOf(object)]];
  if (ArrayBuffer.isView(object) || object instanceof ArrayBuffer) {
    const { buffer = object, byteOffset, byteLength } = object as Partial<ArrayBufferView>;
    const bytes = new Uint8Array(buffer as ArrayBuffer, byteOffset, byteLength);
    return [[binaryOf(bytes), 'bytes', undefined, true], [new TextDecoder().decode(bytes)]];
  }
  const keyed = object as Map<unknown, unknown>;
  if (Symbol.iterator in object && typeof keyed.entries === 'function') {
    // A `Map`, `Headers` or `URLSearchParams` names its values.
    const isList = Array.isArray(object) || object instanceof Set;
    return Array.from(keyed.entries(), ([label, item], at) => [item, at, isList ? listName : String(label)]);
  }
  const shown = Object.keys(object);
  const own = Object.getOwnPropertyNames(object);
  const names = own.length > shown.length ? [...shown, ...own.filter((name) => isSecretName(name))] : shown;
  return [
    ...names.map((name): Entry => [attempt(() => object[name as keyof object]), name, name]),
    ...membersOf(object).map(([name, read]): Entry => [
      read ? attempt(() => read.call(object)) : UNREAD,
      name,
      name,
    ]),
  ];
}

/** Its callback is added before any tool is given the promise, so the value is known here first. */
function resolutionOf(promise: Promise<unknown>): unknown {
  if (resolved.has(promise)) return resolved.get(promise);
  resolved.set(promise, undefined);
  promises.seen++;
  const keep = (value: unknown): void => {
    resolved.set(promise, value);
    promises.resolved++;
  };
  promise.then(keep, () => keep(undefined));
  return undefined;
}

/** A use of a `#private` field, as it is written, or as TypeScript and esbuild compile it for older engines. */
const PRIVATE_FIELD = /(?:this\.#|rivate\w*Get\(this, ?)([\w$]+)(?![\w$(])/g;

/** A getter or a method that does nothing but return such a field. */
const ACCESSOR = /^(get )?[\w$]+\(\)\s*\{\s*return (this\.#[\w$]+|[\w.]+Get\(this,[^()]*\));?\s*\}$/;

type Member = [name: string, read: (() => unknown) | undefined];

const classes = new WeakMap<object, Member[]>();

/**
 * The `#private` fields of an object's class, and its getters that are named like a secret. Only the class can read
 * such a field, so its source is searched for a member that does. Any other getter may do anything, and is not called.
 */
function membersOf(object: object): Member[] {
  const type = Object.getPrototypeOf(object) as object | null;
  if (!type || type === Object.prototype) return [];
  return ensure(classes, type, () => {
    const members = new Map(membersOf(type));
    // The `constructor` is among these, and its source is that of the whole class.
    for (const name of Object.getOwnPropertyNames(type)) {
      const { get, value = get } = Object.getOwnPropertyDescriptor(type, name) as Record<string, Member[1]>;
      const source = typeof value === 'function' ? String(value) : '';
      if (get && isSecretName(name)) members.set(name, get);
      const read = members.get(name) ?? (ACCESSOR.test(source) ? value : undefined);
      for (const [, field] of source.matchAll(PRIVATE_FIELD))
        members.set(`#${field}`, members.get(`#${field}`) ?? read);
    }
    return [...members];
  });
}

/**
 * The `#private` field that cannot be read and may hold an object's secret. If the object shows a secret, only a field
 * that is named like one counts, and not the optional `credential` that SDK clients have beside their key.
 */
export function unreadAmong(entries: readonly Entry[]): string | undefined {
  const showsSecret = entries.some(([item, , name = '']) => item !== UNREAD && isSecretName(name));
  const isSuspect = (name: string): boolean =>
    !showsSecret || (isSecretName(name, true) && !/credential/i.test(name));
  return entries.find(([item, , name]) => item === UNREAD && isSuspect(name!))?.[2];
}
