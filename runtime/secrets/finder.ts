// Finds private values in text, in the forms that programs commonly give them.

import { formsOf } from './forms.js';
import type { Part } from './sealed.js';

/** A shorter value would be found all over ordinary text. */
const MIN_LENGTH = 4;

/** One string of a private value. */
export interface Secret {
  readonly key: string;
  readonly text: string;
  /** Names it in a stored mark. `null` if it could not be found again after a restart. */
  readonly id: string | null;
}

/** The strings and numbers in a private value, which may be of any type and may hold cycles. */
export function secretsIn(key: string, root: unknown, restorable: boolean): Secret[] {
  const secrets: Secret[] = [];
  const seen = new Set<unknown>();
  const pending: [string, unknown][] = [[key, root]];
  for (const [path, value] of pending) {
    const text = textOf(value);
    if (text !== undefined) {
      if (text.length >= MIN_LENGTH) secrets.push({ key, text, id: restorable ? path : null });
      if (value instanceof URL) pending.push([`${path}\npassword`, value.password]);
    } else if (typeof value === 'object' && value !== null && !seen.has(value)) {
      seen.add(value);
      const inner = value instanceof Map || value instanceof Set ? [...value.values()] : value;
      for (const [name, field] of Object.entries(inner)) pending.push([`${path}\n${name}`, field]);
    }
  }
  return secrets;
}

function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'bigint' || value instanceof URL) return String(value);
  if (value instanceof Date) return value.toJSON() ?? undefined;
  return value instanceof Uint8Array ? new TextDecoder().decode(value) : undefined;
}

export function placeholder(key: string): string {
  return `{{private:${key}}}`;
}

/** Searches for a fixed list of secrets. */
export class SecretFinder {
  readonly secrets: readonly Secret[];
  readonly #needles: { text: string; secret: Secret; form: number }[] = [];

  constructor(secrets: readonly Secret[]) {
    this.secrets = secrets;
    const seen = new Set<string>();
    for (const secret of secrets) {
      formsOf(secret.text).forEach((text, form) => {
        if (text.length >= MIN_LENGTH && !seen.has(text)) this.#needles.push({ text, secret, form });
        seen.add(text);
      });
    }
    this.#needles.sort((a, b) => a.text.length - b.text.length);
  }

  /** A number is redacted only if it is a secret as a whole. */
  isSecret(value: number): boolean {
    return this.secrets.some(({ text }) => text === String(value));
  }

  /** The text with placeholders, and how to undo that; `undefined` if it holds no secret. */
  redact(text: string): { redacted: string; parts: Part[] } | undefined {
    const matches: { start: number; end: number; secret: Secret; form: number }[] = [];
    for (const { text: needle, secret, form } of this.#needles) {
      if (needle.length > text.length) break;
      for (
        let start = text.indexOf(needle);
        start >= 0;
        start = text.indexOf(needle, start + needle.length)
      ) {
        matches.push({ start, end: start + needle.length, secret, form });
      }
    }
    if (matches.length === 0) return undefined;

    const parts: Part[] = [];
    let redacted = '';
    let done = 0;
    for (const { start, end, secret, form } of matches.sort((a, b) => a.start - b.start || b.end - a.end)) {
      if (end <= done) continue;
      const before = text.slice(done, start);
      parts.push(before, { secret: secret.id, form, skip: Math.max(0, done - start) });
      redacted += before + placeholder(secret.key);
      done = end;
    }
    parts.push(text.slice(done));
    return { redacted: redacted + text.slice(done), parts };
  }
}
