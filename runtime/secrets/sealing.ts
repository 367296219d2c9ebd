// Turns a value into redacted JSON with marks, and back.

import { canonical } from '../schema/canonical.js';
import { type Fields, hiddenOf, hide, isBlob, setField } from '../schema/kinds.js';
import { binaryOf, bytesOf } from '../schema/natives.js';
import type { Json } from '../schema/schema.js';
import { blobOf, contentOf, type Media } from './blobs.js';
import { type Found, redact, redactFile } from './finder.js';
import { redactKey, redactNumber, type Redactor, redactString } from './redactor.js';
import type { Mark, Part, Sealed } from './sealed.js';
import { isShort } from './secret.js';

const BASE64 = /^[A-Za-z\d+/]+={0,2}$/;

/** With fewer characters than this around its secret, a base64 text is only that secret in another spelling. */
const MIN_FILE = 64;

/** What was in each property that is not enumerable. Its author kept it out of JSON, so no store gets it. */
const hiddenValues = new WeakMap<Mark, Sealed>();

/** Temporal's sandbox has no `Blob` class. There a blob's JSON stands in for it, until it is sealed again. */
const standIns = new WeakSet<object>();

const isPlain = (value: unknown): boolean => typeof value !== 'object' && typeof value !== 'bigint';

/** `root` is JSON, apart from native values and undefined properties. Without `redactor` nothing is redacted. */
export function seal(root: unknown, redactor?: Redactor): Sealed {
  if (!redactor && isPlain(root)) return { json: (root ?? null) as Json };
  const marks: Mark[] = [];
  const path: (string | number)[] = [];

  function mark(found: Found, was: Mark['was']): string | undefined {
    if (found || (was && was !== 'number'))
      marks.push({ path: path.map(String), ...(was && { was }), ...(found && { parts: found.parts }) });
    return found?.redacted;
  }

  const leaf = (text: string, was: Mark['was']): string | undefined =>
    mark(redactor && redactString(redactor, text, path), was);

  /** A file in base64 is redacted in its bytes, where every form of a secret is found, and so stays base64. */
  function string(text: string): string {
    const found = redactor && redactString(redactor, text, path);
    const isFile = redactor && text.length % 4 === 0 && (found?.redacted.length ?? MIN_FILE) >= MIN_FILE;
    const bytes = isFile && BASE64.test(text) && atob(text);
    const inside = bytes && redactFile(redactor, bytes);
    return (inside && btoa(bytes) === text ? mark(inside, 'base64') : mark(found, undefined)) ?? text;
  }

  function child(key: string | number, value: unknown): Json {
    if (!redactor && isPlain(value)) return (value ?? null) as Json;
    path.push(key);
    const json = visit(value);
    path.pop();
    return json;
  }

  function visit(value: unknown): Json {
    if (typeof value === 'string') return string(value);
    if (typeof value === 'number')
      return mark(redactor && redactNumber(redactor, value, path), 'number') ?? value;
    if (typeof value === 'bigint') return leaf(String(value), 'bigint') ?? String(value);
    if (typeof value !== 'object' || value === null) return (value ?? null) as Json;
    if (Array.isArray(value)) {
      const isBytes = redactor && value.every((item) => typeof item === 'number' && (item & 255) === item);
      // Most lists of small numbers are not bytes, so short secrets are left alone.
      const found =
        isBytes && redact(redactor, binaryOf(Uint8Array.from(value)), ({ text }) => isShort(text));
      const redacted = found && mark(found, 'bytes');
      return redacted ? [...bytesOf(redacted)] : value.map((item, index) => child(index, item));
    }
    if (value instanceof Uint8Array) {
      const text = string(btoa(binaryOf(value)));
      return mark(undefined, 'Uint8Array') ?? text;
    }
    if (value instanceof Date) return mark(undefined, 'Date') ?? value.toJSON();
    if (value instanceof URL) return leaf(value.href, 'URL') ?? value.href;
    if (standIns.has(value)) mark(undefined, 'Blob');
    if (isBlob(value)) {
      const content = contentOf(value);
      const data = mark(redactor && redactFile(redactor, content), 'Blob') ?? btoa(content);
      const { name } = value as File;
      const mediaType = value.type || 'application/octet-stream';
      return {
        mediaType,
        data,
        ...(name && { name: (redactor && redact(redactor, name)?.redacted) ?? name }),
      };
    }
    const copy: Record<string, Json> = {};
    for (const name of Object.keys(value)) {
      const field = (value as Fields)[name];
      if (field === undefined) continue;
      const found = redactor && redactKey(redactor, name, path);
      let key = found?.redacted ?? name;
      // Two keys may come to the same placeholder.
      if (found) while (Object.hasOwn(copy, key) || Object.hasOwn(value, key)) key += '*';
      setField(copy, key, child(key, field));
      // A key's mark goes after the marks inside its value, because their paths use the redacted key.
      if (found) marks.push({ path: [...path, key].map(String), was: 'key', parts: found.parts });
    }
    const hidden = hiddenOf(value);
    for (const key in hidden) {
      const count = marks.push({ path: [...path, key].map(String), was: 'hidden' });
      if (hidden[key] === undefined) continue;
      const json = child(key, hidden[key]);
      const inner = marks.splice(count).map((one) => ({ ...one, path: one.path.slice(path.length + 1) }));
      hiddenValues.set(marks.at(-1)!, { json, marks: inner });
    }
    return copy;
  }

  const json = visit(root);
  return marks.length > 0 ? { json, marks } : { json };
}

export function isRedacted({ marks }: Sealed): boolean {
  return marks?.some((mark) => mark.parts) ?? false;
}

/** Equal for values that were equal before they were redacted. */
export function identityOf(sealed: Sealed | undefined): string {
  const checks = (sealed?.marks ?? []).flatMap(({ path, parts = [] }) =>
    parts.flatMap((part) => (typeof part === 'string' ? [] : `\n${path.join()} ${part.form} ${part.check}`)),
  );
  return canonical(sealed?.json ?? null) + checks.sort().join('');
}

export function copyOf(json: Json): Json {
  if (typeof json !== 'object' || !json) return json;
  if (Array.isArray(json)) return json.map(copyOf);
  const copy = { ...(json as Record<string, Json>) };
  for (const key in copy) {
    const value = copy[key];
    if (typeof value === 'object') copy[key] = copyOf(value);
  }
  return copy;
}

/** A fresh copy with its native values. What was redacted stays so unless `reveal` is given. */
export function unseal({ json, marks = [] }: Sealed, reveal?: (parts: readonly Part[]) => string): unknown {
  const top = { root: copyOf(json) };
  for (const mark of marks) {
    const { path, was, parts } = mark;
    // What a host is shown must survive `JSON.stringify`, so digits and base64 stay text.
    if (!reveal && (parts ? was !== 'Blob' : was === 'bigint' || was === 'Uint8Array')) continue;
    let parent: Fields = top;
    let key = 'root';
    for (const next of path) [parent, key] = [parent[key] as Fields, next];
    const text = parts && reveal ? reveal(parts) : parent[key];
    if (was === 'Blob') {
      const media = parent[key] as Media;
      if (typeof Blob === 'function')
        setField(parent, key, blobOf(media, typeof text === 'string' ? text : atob(media.data)));
      else standIns.add(media);
    } else if (was === 'hidden') {
      // A dependent tool must get the same before and after a restart, so only the host is given the value.
      const sealed = hiddenValues.get(mark);
      if (!reveal) hide(parent, key, sealed && unseal(sealed));
    } else if (was === 'key') {
      const value = parent[key];
      delete parent[key];
      setField(parent, text as string, value);
    } else {
      setField(parent, key, revive(text as string, was));
    }
  }
  return top.root;
}

function revive(text: string, was: Mark['was']): unknown {
  if (was === 'Date') return new Date(text);
  if (was === 'URL') return new URL(text);
  if (was === 'bigint') return BigInt(text);
  if (was === 'Uint8Array') return bytesOf(atob(text));
  if (was === 'base64') return btoa(text);
  if (was === 'bytes') return [...bytesOf(text)];
  return was === 'number' ? Number(text) : text;
}
