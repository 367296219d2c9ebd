// What each value of `@format` means: those of JSON Schema that are enforced, and those that OpenAPI adds.

import { FORMATS } from '../../runtime/schema/schema.js';

/** How a `bigint` travels. */
export const DIGITS = '^-?[0-9]+$';

/** How a `Uint8Array` travels. */
export const BASE64 = '^[A-Za-z0-9+/]*={0,2}$';

function integer(name: string): [string, object] {
  const isSigned = name.startsWith('int');
  const bits = Number(/\d+/.exec(name)![0]);
  const limit = 2 ** (isSigned ? bits - 1 : bits);
  // No number holds the bounds of 64 bits, and the runtime refuses an integer long before them.
  const range =
    bits < 64 ? { minimum: isSigned ? -limit : 0, maximum: limit - 1 } : !isSigned && { minimum: 0 };
  const string = { pattern: isSigned ? DIGITS : '^[0-9]+$' };
  return [name, { number: { type: 'integer', ...range }, string, bigint: isSigned ? {} : string }];
}

/** By format, the keywords that it gives each family of types that it fits. */
export const FORMAT_MEANINGS: ReadonlyMap<string, object> = new Map([
  ...FORMATS.map((format): [string, object] => [format, { string: { format } }]),
  ['date-time', { string: { format: 'date-time' }, Date: {} }],
  ['date', { string: { format: 'date' }, Date: { format: 'date' } }],
  ['uri', { string: { format: 'uri' }, URL: {} }],
  ['url', { string: { format: 'uri' }, URL: {} }],
  ...[8, 16, 32, 64].flatMap((bits) => [integer(`int${bits}`), integer(`uint${bits}`)]),
  ...['float', 'double', 'decimal'].map((name): [string, object] => [name, { number: {}, string: {} }]),
  ['byte', { string: { pattern: BASE64 }, Uint8Array: {} }],
  ['binary', { string: {}, Uint8Array: {}, Blob: {} }],
]);
