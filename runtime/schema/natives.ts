// The values that JSON does not have, and the strings that they travel as.

import { instantOf } from './formats.js';
import { attempt } from './kinds.js';
import type { JsonSchema } from './schema.js';

/** With a character for each byte. */
export function binaryOf(bytes: Uint8Array): string {
  let binary = '';
  // In slices, because they are passed as arguments.
  for (let at = 0; at < bytes.length; at += 8192)
    binary += String.fromCharCode(...bytes.subarray(at, at + 8192));
  return binary;
}

export function bytesOf(binary: string): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return bytes;
}

/** What the text stands for, or nothing. For a `Date` or a `URL`, `isInFormat` need not hold. */
export function decode({ native, format }: JsonSchema, text: string, isInFormat: boolean): unknown {
  if (native === 'URL') return attempt(() => new URL(text));
  if (native !== 'Date')
    return isInFormat ? attempt(() => (native === 'bigint' ? BigInt(text) : bytesOf(atob(text)))) : undefined;
  const date = new Date(format === 'date' ? (isInFormat ? text : NaN) : instantOf(text));
  return Number.isNaN(+date) ? undefined : date;
}

/** The form in which a result holds a native value. A `Date`, a `URL` and a `Blob` stay what they are. */
export function encode({ format }: JsonSchema, value: unknown, kind: string): unknown {
  if (kind === 'bigint') return String(value);
  if (kind === 'Uint8Array') return btoa(binaryOf(value as Uint8Array));
  if (format !== 'date') return value;
  const date = value as Date;
  // `new Date(2030, 0, 31)` and a database's driver give a day as its local midnight, which in UTC may be the day before.
  const isMidnight = +date === new Date(date).setHours(0, 0, 0, 0);
  const day = new Date(isMidnight ? +date - date.getTimezoneOffset() * 60_000 : date).toJSON().split('T')[0]!;
  return Object.defineProperty(new Date(day), 'toJSON', { value: () => day });
}
