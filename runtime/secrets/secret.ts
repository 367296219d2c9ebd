// What a private value holds that must be searched for, and how closely.

import { binaryOf } from '../schema/natives.js';
import { attempt, isSecretName, partsOf, WORD } from './credentials.js';

/** A shorter value would be found all over ordinary text. */
export const MIN_LENGTH = 4;

/** One string of a private value. */
export interface Secret {
  readonly key: string;
  readonly text: string;
  /** Names it in a stored mark. `null` if it cannot be found again after a restart. */
  readonly id: string | null;
  /** The field that it stands under. Absent if it is the whole private value. */
  readonly name?: string;
  /** One word or a short number, which is matched only whole. */
  readonly isPlain: boolean;
  /** An everyday value in a field, which is searched for only in calls that were given the object. */
  readonly isLocal: boolean;
  /** The text has a character for each byte. */
  readonly isBinary?: boolean;
}

const SHORT_NUMBER = /^-?[\d.]{1,8}$/;
/** Values of a setting such as `auth`, or `fetch`'s `credentials`. */
const SWITCH = /^(true|false|none|null|include|omit|same-origin)$/i;

/** A date, a version, an address, a cloud's region or a character set. */
const SETTING =
  /^(\d{4}-\d\d-\d\d[\w:.+-]*|v?\d+(\.\d+)+|(us|eu|ap|sa|ca|me|af|asia|europe)(-[a-z]+)+-?\d|utf-?\d+(mb\d)?)$/;

/** What promises among private values have resolved to. */
const resolved = new WeakMap<Promise<unknown>, unknown>();

/** Counts the promises among private values, so that whoever has read those can tell when to read them again. */
export const promises = { seen: 0, resolved: 0 };

/** The strings, numbers and bytes in a private value, which may be of any type and may hold cycles. */
export function secretsIn(key: string, root: unknown, isRestorable = true): Secret[] {
  const secrets: Secret[] = [];
  const seen = new Set<unknown>();
  const pending: [path: string, value: unknown, name?: string][] = [[key, root]];

  function add(path: string, text: string, name: string | undefined, isBinary?: boolean): void {
    if (text.length < MIN_LENGTH) return;
    const isPlain = WORD.test(text) || SHORT_NUMBER.test(text);
    const isNamedSecret = name === undefined || (isSecretName(name) && !SWITCH.test(text));
    const isLocal = !isNamedSecret && (isPlain || isEveryday(text));
    secrets.push({ key, text, id: isRestorable ? path : null, name, isPlain, isLocal, isBinary });
  }

  for (const [path, value, name] of pending) {
    const text = textOf(value);
    if (text !== undefined) {
      add(path, text, name);
      partsOf(text, name ?? key).forEach(([part, inner = name], at) =>
        pending.push([`${path}\n~${at}`, part, inner]),
      );
      if (value instanceof URL) add(`${path}\npassword`, value.password, 'password');
    } else if (ArrayBuffer.isView(value) || value instanceof ArrayBuffer) {
      const bytes = ArrayBuffer.isView(value)
        ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength)
        : new Uint8Array(value);
      add(`${path}\nbytes`, binaryOf(bytes), name, true);
      pending.push([path, new TextDecoder().decode(bytes), name]);
    } else if (value instanceof Promise) {
      pending.push([path, resolutionOf(value), name]);
    } else if (typeof value === 'object' && value !== null && !seen.has(value)) {
      seen.add(value);
      const keyed = value as Map<unknown, unknown>;
      const isList = Array.isArray(value) || value instanceof Set;
      if (isList || (Symbol.iterator in value && typeof keyed.entries === 'function')) {
        // A `Map`, `Headers` or `URLSearchParams` names its values. Those of a list stand under the list's name.
        [...keyed.entries()].forEach(([label, item], at) =>
          pending.push([`${path}\n${at}`, item, isList ? (name ?? key) : String(label)]),
        );
      } else for (const [field, item] of fieldsOf(value)) pending.push([`${path}\n${field}`, item, field]);
    }
  }
  return secrets;
}

/** Reading a getter may do anything, so of a class's getters only those that are named like a secret are read. */
function fieldsOf(object: object): [string, unknown][] {
  const fields = Object.entries(object);
  const type: unknown = Object.getPrototypeOf(object);
  for (const name of type && type !== Object.prototype ? Object.getOwnPropertyNames(type) : []) {
    if (isSecretName(name)) fields.push([name, attempt((key) => object[key as keyof object], name)]);
  }
  return fields;
}

function isEveryday(text: string): boolean {
  return (
    text.length <= 32 && (SETTING.test(text) || text.split(/[-_ ./:]+/).every((word) => WORD.test(word)))
  );
}

function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof URL) return String(value);
  return value instanceof Date ? (value.toJSON() ?? '') : undefined;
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
