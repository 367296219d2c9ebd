// Looks inside the objects among private values, without running code that could do anything.

import { ensure } from '../maps.js';
import { attempt } from '../schema/kinds.js';
import { binaryOf } from '../schema/natives.js';
import { isSecretName } from './credentials.js';

/** One thing in an object. Without a `step` it is the object in another form, and without a `name` it has the object's. */
export type Entry = readonly [item: unknown, step?: string | number, name?: string, isBinary?: boolean];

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
  const type = (Object.getPrototypeOf(object) ?? object) as object;
  return [...Object.keys(object), ...hiddenNamesOf(object), ...hiddenNamesOf(type)].map((name) => {
    const item = attempt(() => object[name as keyof object] as unknown);
    return [
      typeof item === 'function' && isAccessor(item) ? attempt(() => item.call(object)) : item,
      name,
      name,
    ];
  });
}

/** Whether a method or a getter does nothing but return a `#private` field, as written or as compiled for old engines. */
function isAccessor(member: unknown): boolean {
  return /^[\w ]+\(\)\s*{\s*return (this\.#\w+|[\w.]+Get\(this,[^()]*\));?\s*}$/.test(String(member));
}

const hiddenNames = new WeakMap<object, string[]>();

/** A getter or a method may do anything, so of those only an accessor, or one that is named like a secret, is read. */
function hiddenNamesOf(object: object): string[] {
  return ensure(hiddenNames, object, () =>
    Object.entries<{ get?: unknown; value?: unknown }>(Object.getOwnPropertyDescriptors(object)).flatMap(
      ([name, { get, value = get }]) =>
        isSecretName(name) || (typeof value === 'function' && isAccessor(value)) ? name : [],
    ),
  );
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
