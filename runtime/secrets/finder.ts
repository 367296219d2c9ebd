// Finds private values in text, in the forms that programs commonly give them.

import { ensure } from '../maps.js';
import { formsOf } from './forms.js';
import type { Part, Sealed } from './sealed.js';
import { isShort, type Secret } from './secret.js';

/** In a shorter text, case is much of what tells it from others, and an encoding could turn up by chance. */
const MIN_FOR_ANY_CASE = 8;
const MIN_FOR_ENCODED = 6;

/** How many characters a form is filed under, unless it has fewer. */
const GRAM = 4;

const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/** Binary data or a long run of base64, in which any short text stands alone somewhere. */
// oxlint-disable-next-line no-control-regex
const NOISE = /[\0-\b\x0e-\x1a]|^[\w+/=-]{64,}$/;

/** The end of a line of wrapped base64 or hex, as in a mail or a file from GitHub's API. JSON text escapes its break. */
const WRAPPED = /[\r\n\\](?<=[\w+/]{60}.)/s;

/** One form of a secret. It is filed under the few characters that end at the index `anchor`. */
export interface Needle {
  readonly text: string;
  readonly secret: Secret;
  readonly form: number;
  anchor: number;
}

interface Match {
  readonly start: number;
  readonly end: number;
  readonly needle: Needle;
}

export function placeholder(key: string): string {
  return `{{private:${key}}}`;
}

/** Searches for a set of secrets, in one pass over a text however many they are. */
export class SecretFinder {
  /** By their text. It only ever grows. */
  readonly secrets = new Map<string, Secret>();
  /** Their forms are worked out when the first text is searched. */
  readonly #unfiled: Secret[] = [];
  readonly #needles = new Map<number, Needle[]>();
  /** One for each length of gram that is in use. */
  readonly #masks: number[] = [];

  get size(): number {
    return this.secrets.size;
  }

  /** Takes either the local secrets or the others. */
  add(secrets: readonly Secret[], isLocal = false): void {
    for (const secret of secrets) {
      if (secret.isLocal !== isLocal || this.secrets.has(secret.text)) continue;
      this.secrets.set(secret.text, secret);
      this.#unfiled.push(secret);
    }
  }

  search(text: string): Match[] {
    const matches: Match[] = [];
    for (const needle of this.#unfiled.splice(0).flatMap(searchedForms)) this.#file(needle);
    let ends: Map<Needle, number> | undefined;
    for (const mask of this.#masks) {
      for (let at = 0, gram = 0; at < text.length; at++) {
        gram = nextGram(gram, text, at);
        const needles = this.#needles.get(gram & mask);
        if (!needles) continue;
        for (const needle of needles) {
          const start = at - needle.anchor;
          if (start < (ends?.get(needle) ?? 0) || !standsAt(text, start, needle)) continue;
          const end = start + needle.text.length;
          (ends ??= new Map()).set(needle, end);
          matches.push({ start, end, needle });
        }
      }
    }
    return matches;
  }

  /** Indexes a text by the four characters of it that the fewest other secrets have. Keys often share their start. */
  #file(needle: Needle): void {
    const { text } = needle;
    const length = Math.min(text.length, GRAM);
    const mask = 2 ** (7 * length) - 1;
    if (!this.#masks.includes(mask)) this.#masks.push(mask);
    let [best, fewest] = [0, Infinity];
    for (let at = 0, gram = 0; at < text.length && fewest > 0; at++) {
      gram = nextGram(gram, text, at);
      const company = this.#needles.get(gram)?.length ?? 0;
      if (at + 1 >= length && company < fewest) [best, fewest, needle.anchor] = [gram, company, at];
    }
    ensure(this.#needles, best, () => []).push(needle);
  }
}

/** The forms that are long enough not to turn up by chance. The codes of one or two characters are ordinary numbers. */
export function searchedForms(secret: Secret): Needle[] {
  return formsOf(secret).flatMap((text, form, all) =>
    form === 0 || (secret.text.length > 2 && text.length >= MIN_FOR_ENCODED && all.indexOf(text) === form)
      ? { text, secret, form, anchor: 0 }
      : [],
  );
}

/** The last four characters as one small integer, whatever their case. */
function nextGram(gram: number, text: string, at: number): number {
  return ((gram & 0x1fffff) << 7) | ((text.charCodeAt(at) | 0x20) & 0x7f);
}

function standsAt(text: string, start: number, { text: wanted, secret, form }: Needle): boolean {
  const end = start + wanted.length;
  const isWord =
    secret.isPlain &&
    (form === 0 || isShort(secret.text) || wanted.toLowerCase() === secret.text.toLowerCase());
  if (!text.startsWith(wanted, start)) {
    if (isWord || wanted.length < MIN_FOR_ANY_CASE) return false;
    // The ends are tried first, so that a long secret is not copied for every place that merely shares its anchor.
    if (((text.charCodeAt(end - 1) ^ wanted.charCodeAt(wanted.length - 1)) | 0x20) !== 0x20) return false;
    if (text.slice(start, end).toLowerCase() !== wanted.toLowerCase()) return false;
  }
  if (!isWord) return true;
  if (isShort(wanted) && NOISE.test(text.slice(Math.max(0, start - 64), end + 64))) return false;
  // An escape ends in a letter or a digit, yet parts words. A point between digits joins them.
  const before = text.slice(Math.max(0, start - 10), start).replace(/(%\w\w|\\[nrt]|\\u\w{4})$/, ' ');
  const isDecimal = /\d/.test(wanted) && (/\d\.$/.test(before) || /^\.\d/.test(text.slice(end, end + 2)));
  const isInPlaceholder = before.endsWith('{{private:') || text.startsWith('{{private:', start - 2);
  return !isDecimal && !isInPlaceholder && !WORD_CHARACTER.test(before.slice(-1) + text.charAt(end));
}

/** A text with placeholders, and how to undo that. It is `undefined` for a text that holds no secret. */
export type Found = { readonly redacted: string; readonly parts: Part[] } | undefined;

/** Makes and tests the checks by which marks know their private values again. */
export interface Checker {
  checkOf(secret: Pick<Secret, 'key' | 'id' | 'text'>): number;
  /** Whether the check is this text's, and is signed with the present key. */
  matches(text: string, check: number): boolean;
  /** Whether one of the value's marks was signed with another key, or stands for private data that has no value here. */
  isForeign(sealed: Sealed, secretsOf: (key: string) => Secret[]): boolean;
}

/** What to search for, and how to check what is found. A plain checksum will do for marks that stay in this process. */
export interface Search {
  readonly finders: readonly SecretFinder[];
  readonly checker?: Checker;
}

export function redact(
  { finders, checker }: Search,
  text: string,
  spares?: (secret: Secret) => boolean,
): Found {
  const matches = matchesIn(finders, text);
  if (!matches[0]) return undefined;
  const isExact = ({ start, needle }: Match): boolean => text.startsWith(needle.text, start);
  matches.sort((a, b) => a.start - b.start || b.end - a.end || Number(isExact(b)) - Number(isExact(a)));

  const parts: Part[] = [];
  let redacted = '';
  let done = 0;
  for (const match of matches) {
    const { start, end, needle } = match;
    const { secret, form } = needle;
    if (end <= done || spares?.(secret)) continue;
    const before = text.slice(done, start);
    // A secret in another case cannot be worked out from its key again.
    const found = isExact(match) ? secret : { ...secret, id: null, text: text.slice(start, end) };
    const check =
      checker?.checkOf(found) ?? checkOf(found.id ? found.text : (salt ??= crypto.randomUUID()) + found.text);
    parts.push(before, { secret: found.id, form, skip: Math.max(0, done - start), check });
    redacted += before + placeholder(secret.key);
    done = end;
  }
  return done === 0
    ? undefined
    : { redacted: redacted + text.slice(done), parts: [...parts, text.slice(done)] };
}

/** Wrapped text is also searched without its breaks, which may have cut through a secret. */
function matchesIn(finders: readonly SecretFinder[], text: string): Match[] {
  const search = (text: string): Match[] => finders.flatMap((finder) => finder.search(text));
  const matches = search(text);
  if (!WRAPPED.test(text)) return matches;
  const spaced = text.replace(/\\[rn]/g, '  ');
  let places: number[] | undefined;
  for (const { start, end, needle } of search(spaced.replace(/\s/g, ''))) {
    places ??= spaced.split('').flatMap((unit, at) => (unit.trim() ? at : []));
    matches.push({ start: places[start]!, end: places[end - 1]! + 1, needle });
  }
  return matches;
}

/** As `redact`, for a file that has a character for each byte. What it gives as `redacted` is in base64. */
export function redactFile(search: Search, bytes: string): Found {
  // A few bytes are too few to tell text from noise, unless all of them are printable.
  const mayBeNoise = bytes.length < 64 && /[^ -~\t\r\n]/.test(bytes);
  const found = redact(search, bytes, ({ text }) => mayBeNoise && isShort(text));
  // A key's name may hold characters that are no bytes.
  return found && { ...found, redacted: btoa(found.redacted.replace(/[\u0100-\uffff]/g, '?')) };
}

/** Keeps a store that has no checker from getting the plain checksum of a password. */
let salt: string | undefined;

/** A checksum of 32 bits. */
export function checkOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}
