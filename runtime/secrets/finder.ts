// Finds private values in text, in the forms that programs commonly give them.

import { ensure } from '../maps.js';
import { formsOf } from './forms.js';
import type { Part } from './sealed.js';
import { MIN_LENGTH, type Secret } from './secret.js';

/** In a shorter text, case is much of what tells it from others, and an encoding could turn up by chance. */
const MIN_FOR_ANY_CASE = 8;
const MIN_FOR_ENCODED = 6;

const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/** One form of a secret. It is filed under the few characters at `anchor`. */
interface Needle {
  readonly text: string;
  readonly secret: Secret;
  readonly form: number;
  readonly anchor: number;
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
  readonly #secrets = new Map<string, Secret>();
  /** Their forms are worked out when the first text is searched. */
  #unfiled: Secret[] = [];
  readonly #needles = new Map<number, Needle[]>();
  #sorted: string[] | undefined;

  get size(): number {
    return this.#secrets.size;
  }

  get(text: string): Secret | undefined {
    return this.#secrets.get(text);
  }

  /** Says whether it is new. */
  add(secret: Secret): boolean {
    if (this.#secrets.has(secret.text)) return false;
    this.#secrets.set(secret.text, secret);
    this.#unfiled.push(secret);
    return true;
  }

  search(text: string, matches: Match[]): void {
    this.#file();
    let ends: Map<Needle, number> | undefined;
    for (let at = 0, gram = 0; at < text.length; at++) {
      gram = nextGram(gram, text, at);
      const needles = this.#needles.get(gram);
      if (!needles) continue;
      for (const needle of needles) {
        const start = at + 1 - MIN_LENGTH - needle.anchor;
        if (start < (ends?.get(needle) ?? 0) || !standsAt(text, start, needle)) continue;
        const end = start + needle.text.length;
        (ends ??= new Map()).set(needle, end);
        matches.push({ start, end, needle });
      }
    }
  }

  /** Every form of every secret, in lower case and in order. */
  get sorted(): readonly string[] {
    this.#file();
    return (this.#sorted ??= [...this.#needles.values()]
      .flatMap((all) => all.map(({ text }) => text.toLowerCase()))
      .sort());
  }

  #file(): void {
    for (const secret of this.#unfiled) {
      const forms = formsOf(secret);
      forms.forEach((text, form) => {
        const isShort = text.length < (form === 0 ? MIN_LENGTH : MIN_FOR_ENCODED);
        if (!isShort && forms.indexOf(text) === form) this.#fileNeedle(text, secret, form);
      });
      this.#sorted = undefined;
    }
    this.#unfiled = [];
  }

  /** Indexes a text by the four characters of it that the fewest other secrets have. Keys often share their start. */
  #fileNeedle(text: string, secret: Secret, form: number): void {
    let best = { gram: 0, anchor: 0, company: Infinity };
    for (let at = 0, gram = 0; at < text.length && best.company > 0; at++) {
      gram = nextGram(gram, text, at);
      const anchor = at + 1 - MIN_LENGTH;
      const company = this.#needles.get(gram)?.length ?? 0;
      if (anchor >= 0 && company < best.company) best = { gram, anchor, company };
    }
    ensure(this.#needles, best.gram, () => []).push({ text, secret, form, anchor: best.anchor });
  }
}

/** The last four characters as one small integer, whatever their case. */
function nextGram(gram: number, text: string, at: number): number {
  return ((gram & 0x1fffff) << 7) | ((text.charCodeAt(at) | 0x20) & 0x7f);
}

function standsAt(text: string, start: number, { text: wanted, secret, form }: Needle): boolean {
  const end = start + wanted.length;
  const isWord = secret.isPlain && (form === 0 || wanted.toLowerCase() === secret.text.toLowerCase());
  if (!text.startsWith(wanted, start)) {
    if (isWord || wanted.length < MIN_FOR_ANY_CASE) return false;
    // The ends are tried first, so that a long secret is not copied for every place that merely shares its anchor.
    if (((text.charCodeAt(end - 1) ^ wanted.charCodeAt(wanted.length - 1)) | 0x20) !== 0x20) return false;
    if (text.slice(start, end).toLowerCase() !== wanted.toLowerCase()) return false;
  }
  if (!isWord) return true;
  // An escape ends in a letter or a digit, yet parts words. A point between digits joins them.
  const before = text.slice(Math.max(0, start - 10), start).replace(/(%\w\w|\\[nrt]|\\u\w{4})$/, ' ');
  const isDecimal = /\d/.test(wanted) && (/\d\.$/.test(before) || /^\.\d/.test(text.slice(end, end + 2)));
  const isInPlaceholder = before.endsWith('{{private:') || text.startsWith('{{private:', start - 2);
  return !isDecimal && !isInPlaceholder && !WORD_CHARACTER.test(before.slice(-1) + text.charAt(end));
}

/** The text with placeholders, and how to undo that; `undefined` if it holds no secret. */
export function redact(
  finders: readonly SecretFinder[],
  text: string,
  spares?: (secret: Secret) => boolean,
): { redacted: string; parts: Part[] } | undefined {
  const matches: Match[] = [];
  if (text.length >= MIN_LENGTH) for (const finder of finders) finder.search(text, matches);
  if (matches.length === 0) return undefined;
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
    const id = isExact(match) ? secret.id : null;
    const check = checkOf(id === null ? processSalt() + text.slice(start, end) : secret.text);
    parts.push(before, { secret: id, form, skip: Math.max(0, done - start), check });
    redacted += before + placeholder(secret.key);
    done = end;
  }
  return done === 0
    ? undefined
    : { redacted: redacted + text.slice(done), parts: [...parts, text.slice(done)] };
}

let salt: string | undefined;

/**
 * Salts the check of a value that cannot be restored after a restart, such as a password. The salt is never stored, so
 * a reader of the store cannot test guesses against that check.
 */
function processSalt(): string {
  return (salt ??= crypto.randomUUID());
}

/** 32 bits that tell one value from another, and are too few to give a key away. */
export function checkOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) {
    hash = Math.imul(hash ^ text.charCodeAt(at), 0x5bd1e995);
    hash ^= hash >>> 15;
  }
  return hash >>> 0;
}
