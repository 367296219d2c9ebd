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
  // Reading a getter may do anything, so what is not enumerable is read only if it is named like a secret.
  const type = (Object.getPrototypeOf(object) ?? object) as object;
  const names = [...Object.keys(object), ...secretNamesOf(object), ...secretNamesOf(type)];
  return names.map((name) => [attempt(() => object[name as keyof object]), name, name]);
}

const secretNames = new WeakMap<object, string[]>();

function secretNamesOf(object: object): string[] {
  return ensure(secretNames, object, () =>
    Object.getOwnPropertyNames(object).filter((name) => isSecretName(name)),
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
