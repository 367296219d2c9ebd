// A stored mark has a check, which tells whether its private value is still the same. Anyone could test guesses of the
// value against a plain checksum, so a check that leaves the process is signed with a key that is not stored.

import { createHmac, randomBytes } from 'node:crypto';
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

let processKey: Buffer | undefined;
let hasWarned = false;

/** `defaultKey` is asked for when the first value needs it, and only if the host gave no key. */
export function checkerOf({ signingKey }: SigningOptions, defaultKey?: () => string | undefined): Checker {
  if (signingKey !== undefined && !(typeof signingKey === 'string' && signingKey.length >= MIN_KEY_LENGTH))
    throw new TypeError(
      `signingKey must be a random text of at least ${MIN_KEY_LENGTH} characters, such as openssl rand -hex 32 prints.`,
    );
  let found: string | undefined;
  return ({ key, id, text }) => {
    // A value without an id is never restored elsewhere, so not even the holder of the key may test guesses of it.
    if (id !== null) {
      if (signingKey) return sign(signingKey, text);
      if (TOKEN.test(text)) return checkOf(text);
      if ((found ??= defaultKey?.())) return sign(found, text);
      warnOnce(key);
    }
    return sign((processKey ??= randomBytes(32)), text);
  };
}

function sign(key: string | Buffer, text: string): number {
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
