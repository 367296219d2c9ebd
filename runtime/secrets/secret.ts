// What a private value holds that must be searched for, and how closely.

import { isSecretName, partsOf, WORD } from './credentials.js';
import { entriesOf } from './objects.js';

/** One string of a private value. */
export interface Secret {
  readonly key: string;
  readonly text: string;
  /** Names it in a stored mark. It is `null` for a typed password, which cannot be found again after a restart. */
  readonly id: string | null;
  /** The field that it stands under. Absent if it is the whole private value. */
  readonly name?: string;
  /** One word, a short number or a short text, which is matched only whole. */
  readonly isPlain: boolean;
  /** An everyday value, which is searched for only in the calls that were given it. */
  readonly isLocal: boolean;
  /** The text has a character for each byte. */
  readonly isBinary?: boolean;
}

/** What was found in one private value. */
export interface Reading {
  readonly value: unknown;
  readonly secrets: Secret[];
  /** One for each object in the value, which tells whether that has been edited since. */
  readonly edits: (() => boolean)[];
}

/** Such a text turns up by chance in other words, in encodings and in binary data. */
export const isShort = (text: string): boolean => text.length < 4;

const SHORT_NUMBER = /^-?[\d.]{1,8}$/;
/** Values of a setting such as `auth`, or `fetch`'s `credentials`. */
const SWITCH = /^(true|false|on|off|yes|no|none|null|include|omit|same-origin)$/i;

/** A date, a version, an address, a cloud's region or a character set. */
const SETTING =
  /^(\d{4}-\d\d-\d\d[\w:.+-]*|v?\d+(\.\d+)+|(us|eu|ap|sa|ca|me|af|asia|europe)(-[a-z]+)+-?\d|utf-?\d+(mb\d)?)$/;

/** Finds the strings, numbers and bytes in a private value, which may be of any type and may hold cycles. */
export function readValue(key: string, value: unknown, isPassword?: boolean): Reading {
  const reading: Reading = { value, secrets: [], edits: [] };
  const seen = new Set<unknown>();
  const pending: [item: unknown, path: string, name?: string, isBinary?: boolean][] = [[value, key]];

  function add(text: string, path: string, name?: string, isBinary?: boolean): void {
    const isPlain = isShort(text) || WORD.test(text) || SHORT_NUMBER.test(text);
    const isNamed = isSecretName(name ?? key, isShort(text)) && !SWITCH.test(text);
    let isLocal = name !== undefined && !isNamed && (isPlain || isEveryday(text));
    if (isShort(text)) {
      // A field such as `retries: 3` is a count or a flag, and hiding it would damage most results.
      if (!text.trim() || isBinary || (isLocal && !/\p{L}.|.\p{L}/u.test(text))) return;
      isLocal = text.length === 1 || !(isNamed || isPassword);
      if (!isNamed) name ??= key;
    }
    reading.secrets.push({ key, text, id: isPassword ? null : path, name, isPlain, isLocal, isBinary });
  }

  for (const [item, path, name, isBinary] of pending) {
    if (/^(string|number|bigint)$/.test(typeof item)) {
      const text = String(item);
      add(text, path, name, isBinary);
      if (!isBinary)
        partsOf(text, name ?? key).forEach(([part, inner = name], at) =>
          pending.push([part, `${path}\n~${at}`, inner]),
        );
    } else if (typeof item === 'object' && item && !seen.has(item)) {
      seen.add(item);
      const entries = entriesOf(item, name ?? key);
      reading.edits.push(() => {
        const now = entriesOf(item, name ?? key);
        return (
          now.length !== entries.length ||
          now.some(([one, , label], at) => !Object.is(one, entries[at]![0]) || label !== entries[at]![2])
        );
      });
      for (const [inner, step, label = name, isBytes] of entries)
        pending.push([inner, step === undefined ? path : `${path}\n${step}`, label, isBytes]);
    }
  }
  return reading;
}

function isEveryday(text: string): boolean {
  return (
    text.length <= 32 && (SETTING.test(text) || text.split(/[-_ ./:]+/).every((word) => WORD.test(word)))
  );
}
