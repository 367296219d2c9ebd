// The spellings that programs commonly give a private value.

import { binaryOf } from '../schema/natives.js';
import type { Secret } from './secret.js';

/** What a `URL` escapes in its fragment, query, path (before and since `^` was added) and password. */
const URL_PARTS = [
  /[^!-~]|["<>`]/gu,
  /[^!-~]|["<>#']/gu,
  /[^!-~]|["<>#?`{}]/gu,
  /[^!-~]|["<>#?`{}^]/gu,
  /[^!-~]|["<>#?`{}^/:;=@[\\\]|]/gu,
];

/** What strict encoders escape, as in signed requests, and the same but for slashes, as Python's does. */
const RFC_3986 = [/[^\w.~-]/gu, /[^\w.~/-]/gu];

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/** Template engines disagree on how to write quotes. */
const QUOTES = [
  ['&quot;', "'"],
  ['&quot;', '&#39;'],
  ['&quot;', '&#039;'],
  ['&quot;', '&#x27;'],
  ['&quot;', '&apos;'],
  ['&#34;', '&#39;'],
] as const;

/** Stored marks refer to these by position, so new forms go at the end. */
export function formsOf({ text, isBinary }: Secret): string[] {
  const bytes = isBinary ? text : bytesOf(text);
  const codes = Array.from(bytes, (byte) => byte.charCodeAt(0));
  const hex = Array.from(bytes, (byte) => hexOf(byte, 2));
  const html = text.replace(/[&<>]/g, (unit) => ENTITIES[unit]!);
  const escaped = escapeJson(text);
  const asciiJson = escaped.replace(/[^ -~]/g, escapeUnit);
  // Lone surrogates would make the URL encoders throw.
  const wellFormed = text.replace(/\p{Cs}/gu, '\ufffd');
  const component = encodeURIComponent(wellFormed);
  const base64 = base64Of(bytes);
  return [
    text,
    escaped,
    escapeJson(escaped),
    component,
    component.replace(/%../g, (code) => code.toLowerCase()),
    encodeURI(wellFormed),
    String(new URLSearchParams({ '': text })).slice(1),
    ...base64,
    ...base64.map((form) => form.replaceAll('+', '-').replaceAll('/', '_')),
    ...[...URL_PARTS, ...RFC_3986].map((unsafe) => text.replace(unsafe, escapeBytes)),
    encodeURIComponent(component),
    // A server that echoes a value writes JSON its own way. These are Python's, PHP's and Go's.
    asciiJson,
    asciiJson.replaceAll('/', '\\/'),
    escaped.replace(/[&<>]/g, escapeUnit),
    ...base64.map(encodeURIComponent),
    // `btoa` alone reads text as Latin-1.
    ...(/[\u0100-\uffff]/.test(text) ? base64 : base64Of(text)),
    // A value that is an address loses its default port, its dot segments and the capitals of its host.
    text.includes('://') && URL.canParse(text) ? new URL(text).href : text,
    text.toUpperCase(),
    text.toLowerCase(),
    bytes,
    ...['', ' ', ':'].map((gap) => hex.join(gap)),
    hex.join('').toUpperCase(),
    codes.join(),
    codes.join(', '),
    html,
    ...QUOTES.map(([double, single]) => html.replaceAll('"', double).replaceAll("'", single)),
    ...[/['/]/g, /['`=]/g].map((unsafe) =>
      html.replaceAll('"', '&quot;').replace(unsafe, (unit) => `&#x${hexOf(unit, 2)};`),
    ),
    // Latin text in UTF-16 of either byte order, as in files from Windows.
    text.split('').join('\0'),
    // CSV and SQL double the quote that encloses a value.
    text.replaceAll('"', '""'),
    text.replaceAll("'", "''"),
  ];
}

function base64Of(bytes: string): string[] {
  const padded = btoa(bytes);
  // Inside a longer encoded text, such as Basic credentials, it starts at one of three offsets, and its
  // first and last characters depend on its neighbours.
  const embedded = [0, 1, 2].map((offset) =>
    btoa('..'.slice(0, offset) + bytes).slice(Math.ceil((offset * 4) / 3), ((offset + bytes.length) * 4) / 3),
  );
  return [padded, padded.replace(/=+$/, ''), ...embedded];
}

/** UTF-8, with a character for each byte. */
function bytesOf(text: string): string {
  return binaryOf(new TextEncoder().encode(text));
}

function escapeJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function escapeUnit(unit: string): string {
  return `\\u${hexOf(unit, 4)}`;
}

function escapeBytes(character: string): string {
  return bytesOf(character).replace(/./gs, (byte) => `%${hexOf(byte, 2).toUpperCase()}`);
}

function hexOf(unit: string, digits: number): string {
  return unit.charCodeAt(0).toString(16).padStart(digits, '0');
}
