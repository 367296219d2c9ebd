// A stored mark has a check, which tells whether its private value is still the same. Anyone could test guesses of the
// value against a plain checksum, so a check that leaves the process is signed with a key that is not stored.

import { createHmac, randomBytes } from 'node:crypto';
import { ensure } from '../maps.js';
import { checkOf, type Checker } from '../secrets/finder.js';

/** An option of whatever keeps runs outside this process. */
export interface SigningOptions {
  /**
   * A random secret of at least 32 characters, the same in every process. With it, a tool can be given a private value
   * that another process redacted.
   */
  readonly signingKey?: string;
}

const MIN_KEY_LENGTH = 32;

/** An API key or a token, which has too many characters to guess. */
const TOKEN = /^(?=.*[a-z\d]{24})[\w.+/=-]+$/i;

/** A plain checksum has 32 bits. A signed check has its signature in those, and the name of its key in the higher bits. */
const SIGNED = 2 ** 32;

let ownKey: string | undefined;
let hasWarned = false;

/** `defaultKey` is asked for when the first value needs it, and only if the host gave no key. */
export function checkerOf({ signingKey }: SigningOptions, defaultKey?: () => string | undefined): Checker {
  // A key that was read from a file may end in a line break.
  const given = typeof signingKey === 'string' ? signingKey.trim() : undefined;
  if (signingKey !== undefined && (given ?? '').length < MIN_KEY_LENGTH)
    throw new TypeError(
      `signingKey must be a random text of at least ${MIN_KEY_LENGTH} characters, such as openssl rand -hex 32 prints.`,
    );
  let lasting = given;
  const currentKey = (): string => (lasting ??= defaultKey?.()) ?? processKey();
  /** One result may quote a value thousands of times. */
  const checks = new WeakMap<object, number>();

  function make({ key, id, text }: Parameters<Checker['checkOf']>[0]): number {
    // A value without an id is never restored elsewhere, so not even the holder of the key may test guesses of it.
    if (id === null) return sign(processKey(), text);
    if (!given && TOKEN.test(text)) return checkOf(text);
    const check = sign(currentKey(), text);
    if (!lasting) warnOnce(key);
    return check;
  }

  return {
    checkOf: (secret) => ensure(checks, secret, () => make(secret)),
    matches: (text, check) => check >= SIGNED && check === sign(currentKey(), text),
    isForeign: ({ marks = [] }, secretsOf) =>
      marks
        .flatMap(({ parts = [] }) => parts)
        .some((part) => {
          if (typeof part === 'string' || !part.secret) return false;
          const signer = Math.floor((part.check ?? 0) / SIGNED);
          return (
            (signer > 0 && signer !== nameOf(currentKey())) || !secretsOf(part.secret.split('\n')[0]!)[0]
          );
        }),
  };
}

function processKey(): string {
  return (ownKey ??= randomBytes(32).toString('hex'));
}

function sign(key: string, text: string): number {
  return nameOf(key) * SIGNED + hmac(key, text);
}

/** A number from 1 to 2^20 that tells one key from another. */
function nameOf(key: string): number {
  return (hmac(key, '') >>> 12) + 1;
}

function hmac(key: string, text: string): number {
  // UTF-8 would make all lone surrogates equal.
  return createHmac('sha256', key).update(text, 'utf16le').digest().readUInt32BE();
}

/** Without a warning, the lack of a key would show only after a restart or on a second machine. */
function warnOnce(key: string): void {
  if (hasWarned) return;
  hasWarned = true;
  process.emitWarning(
    `Toolwright redacted the private value "${key}" from stored data, and no other process can restore it there. ` +
      'Give every process the same signingKey, as an option of its store or of its Temporal client and activities.',
  );
}
