// What a private value holds that must be searched for, and how closely.

import { binaryOf } from '../schema/natives.js';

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

const WORD = /^(\p{Lu}?\p{Ll}{1,19}|\p{Lu}{1,20})$/u;
const SHORT_NUMBER = /^-?[\d.]{1,8}$/;
const SECRET_NAME =
  /(pass(word|wd|phrase|code)?|pwd|secret|token|credential|authorization|cookie|signature|(\b|api)key|\b(pw|auth|pin|otp|cv[cv]|ssn|salt|sig|session))s?\b/;

/** `user:password` or `user/password`, before an `@` or alone, as Go's and Oracle's drivers take them. */
const LOGIN = /^(?:jdbc:(?:\w+:)+)?([\w.-]+)(?::(?!\/\/|[\d:]+(?:\/|$))|\/(?=.*@))(\S+(?=@)|[^\s@]+$)/;

/** Such as `token_type` and `maxTokens`. */
const ABOUT_A_SECRET =
  /^(max|min)\b|\b(type|name|mode|count|limit|length|ttl|header|prefix|format|method|provider)$/;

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
    // `credentials` is also one of `fetch`'s options.
    const isNamedSecret =
      name === undefined || (isSecretName(name) && !/^(include|omit|same-origin)$/.test(text));
    const isLocal = !isNamedSecret && (isPlain || isEveryday(text));
    secrets.push({ key, text, id: isRestorable ? path : null, name, isPlain, isLocal, isBinary });
  }

  for (const [path, value, name] of pending) {
    const text = textOf(value);
    if (text !== undefined) {
      add(path, text, name);
      partsOf(text).forEach(([part, inner = name], at) => pending.push([`${path}\n~${at}`, part, inner]));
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
      } else
        for (const [field, item] of Object.entries(value)) pending.push([`${path}\n${field}`, item, field]);
    }
  }
  return secrets;
}

function isSecretName(name: string): boolean {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|[\d_]/g, ' ').toLowerCase();
  return SECRET_NAME.test(words) && !ABOUT_A_SECRET.test(words);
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

/**
 * The parts that a program would extract from a text, such as the password in a URL, with their names. Each is shorter
 * than the text, so the recursion ends.
 */
function partsOf(text: string): [part: unknown, name?: string][] {
  if (text !== text.trim()) return [[text.trim()]];
  if (/^[[{]/.test(text)) {
    const parsed: unknown = attempt(JSON.parse, text);
    if (parsed) return [[parsed]];
  }
  if (text.includes('-----BEGIN ')) {
    const lines = text.split(/\s+|\\n/).filter((line) => /^[\w+/=]{8,}$/.test(line) && !WORD.test(line));
    return [...lines, lines.join('')].map((line) => [line, 'key']);
  }
  const [, scheme, credential] = /^(bearer|basic|token|bot|api-?key) +(\S+)$/i.exec(text) ?? [];
  if (credential) {
    const pair = /^basic$/i.test(scheme!) ? (attempt(atob, credential) ?? '') : '';
    return [
      [credential, 'token'],
      [pair, 'token'],
      [pair.slice(pair.indexOf(':') + 1), 'password'],
    ];
  }

  const [, user, password] = /:\/\/([^:/@\s]*)(?::([^/\s]*))?@/.exec(text) ?? LOGIN.exec(text) ?? [];
  const settings = [...text.matchAll(/(?:^|[?&;\s])([\w-]+)=("[^"]*"|'[^']*'|\{[^}]*\}|[^&;\s]+)/g)]
    .filter(([, name]) => isSecretName(name!))
    .map(([, name, value]) => [value!.replace(/^["'{](.*)["'}]$/, '$1'), name] as const);
  return [[password ?? user, password ? 'password' : 'user'] as const, ...settings].flatMap(
    ([part = '', name]) => {
      const decoded = attempt(decodeURIComponent, part);
      return [...new Set([part, decoded])].map((one): [unknown, string?] => [one || undefined, name]);
    },
  );
}

function attempt<Value>(read: (text: string) => Value, text: string): Value | undefined {
  try {
    return read(text);
  } catch {
    return undefined;
  }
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
