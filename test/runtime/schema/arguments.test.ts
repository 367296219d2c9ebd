import { describe, expect, test } from 'vitest';
import { readArguments } from '../../../runtime/schema/arguments.js';
import { explain } from '../../../runtime/schema/walk.js';
import { formatIssues, keysOf } from '../../../runtime/schema/issues.js';
import { Rule } from '../../../runtime/schema/rule.js';
import type { JsonSchema } from '../../../runtime/schema/schema.js';
import {
  array,
  bigint,
  bytes,
  date,
  literal,
  number,
  object,
  outcome,
  string,
  union,
  url,
} from './shapes.js';

const read = (schema: JsonSchema, value: unknown) => outcome(readArguments(new Rule(schema), value));
const field = (type: JsonSchema, value: unknown) => read(object({ x: type }), { x: value });
const self: JsonSchema = { $ref: '#/$defs/T' };

describe('repairs', () => {
  test.each([undefined, null, '', ' ', 'null', '{}', '"{}"'])('%j is no arguments', (value) => {
    expect(read(object({ 'a?': string }), value)).toEqual({});
  });

  test('null is absent only where it is not allowed', () => {
    const schema = object({ 'a?': string, 'b?': union(string, { type: 'null' }), 'c?': {}, 'd?': string });
    const given = Object.freeze({ a: null, b: null, c: null, d: undefined });
    expect(read(schema, given)).toStrictEqual({ b: null, c: null });
    expect(formatIssues(explain(schema, given))).toBe('a: expected a string, got null');
    expect(field(string, null)).toBe('x: expected a string, got null');
  });

  test('JSON text is parsed only where no string fits', () => {
    expect(field(array(object({ a: number })), '["{\\"a\\":1}"]')).toEqual({ x: [{ a: 1 }] });
    expect(field(union(array(number), string), '[1]')).toEqual({ x: '[1]' });
    expect(field(union(literal('all'), array(number)), '[1]')).toEqual({ x: [1] });
    expect(field(array(number), '[1,')).toBe('x: expected an array, got a string that is not valid JSON');
  });

  const boolean: JsonSchema = { type: 'boolean' };
  const size: JsonSchema = { type: 'string', enum: ['small', 'Large', 'LARGE'] };

  test.each([
    [number, '-2.5', -2.5],
    [boolean, 'false', false],
    [union(number, { type: 'null' }), 'null', null],
    [union(number, string), '7', '7'],
    [{ type: 'number', enum: [1, 2] }, '2', 2],
    [size, 'SMALL', 'small'],
    [size, 'LARGE', 'LARGE'],
    [union(object({ is: literal('a') }), object({ is: literal('b') })), { is: 'B' }, { is: 'b' }],
    [bigint, '-9007199254740993', -9007199254740993n],
    [bigint, 7, 7n],
    [bytes, 'AP8=', new Uint8Array([0, 255])],
    [url, 'https://example.org/a b/é', new URL('https://example.org/a%20b/%C3%A9')],
    [union(url, string), 'note: call back', 'note: call back'],
    [{ ...date, format: 'date' }, '2030-01-31', new Date('2030-01-31T00:00:00Z')],
  ])('%j takes %j', (type, given, expected) => {
    expect(field(type as JsonSchema, given)).toStrictEqual({ x: expected });
  });

  test.each([
    [number, '', 'a number, got a string'],
    [number, '007', 'a number, got a string'],
    [number, '1e999', 'a number, got a string'],
    [number, '9007199254740993', 'too large'],
    [{ type: 'integer' }, 2 ** 53, 'too large'],
    [{ type: 'number', maximum: 5 }, '6', 'at most 5'],
    [boolean, 'yes', 'a boolean, got a string'],
    [string, 7, 'a string, got a number'],
    [size, 'large', 'one of'],
    [{ enum: [1, 'a'] }, {}, 'one of'],
    [bigint, 2 ** 53, 'a string, got a number'],
    [bigint, '0x10', 'matching'],
    [bytes, 'A', 'base64'],
    [url, '/relative', 'uri format'],
    [{ ...date, format: 'date' }, '2030-02-30', 'date format'],
  ])('%j refuses %j', (type, given, message) => {
    expect(field(type as JsonSchema, given)).toContain(message);
  });

  test('an empty string is absent only where it does not fit', () => {
    const schema = object({ 'a?': string, 'b?': date, 'c?': size, 'd?': number, 'e?': array(string) });
    expect(read(schema, { a: '', b: '', c: '', d: 'null', e: '' })).toStrictEqual({ a: '' });
  });

  test('a number that a transport may have rounded is refused, unless a bound allows its size', () => {
    const ids = ['9007199254740993', '-10000000000000001', '1234567890123456789', '9400111899223197428490'];
    for (const id of ids.map(Number)) {
      for (const type of [number, {}, union(number, string)]) expect(field(type, id)).toContain('too large');
      expect(field(array(number), [1, id])).toContain('x[1]: expected a number, got an integer too large');
      expect(field({ ...number, minimum: -1e30, maximum: 1e30 }, id)).toEqual({ x: id });
    }
    for (const x of [2 ** 53 - 1, 6.02214076e23, -1e300]) expect(field(number, x)).toEqual({ x });
  });

  test('an integer in JSON text is never rounded', () => {
    const text = (value: string) => `{"note":"\\"9007199254740993","x":${value}}`;
    const withNote = (x: JsonSchema) => object({ note: string, x });
    for (const type of [number, {}])
      expect(read(withNote(type), text('9007199254740993'))).toContain('too large');
    expect(read(withNote(bigint), text('-9007199254740993'))).toEqual({
      note: '"9007199254740993',
      x: -9007199254740993n,
    });
    for (const exact of ['9007199254740991', '0.12345678901234567891', '6.02e23'])
      expect(read(withNote(number), text(exact))).toMatchObject({ x: Number(exact) });
  });

  test('the member that needs no repair wins', () => {
    const schema = union(object({ 'a?': number }), object({ a: { type: 'null' } }));
    expect(field(schema, { a: null })).toEqual({ x: { a: null } });
  });

  test.each([{}, self])('parsed text is held to the depth limit', (type) => {
    const schema = { ...object({ x: array(type) }), $defs: { T: array(self) } };
    const nested = (depth: number) => ({ x: '['.repeat(depth) + ']'.repeat(depth) });
    expect(readArguments(new Rule(schema), nested(199)).ok).toBe(true);
    expect(readArguments(new Rule(schema), nested(200))).toMatchObject({ issues: [{ tooDeep: true }] });
    expect(readArguments(new Rule(schema), nested(50_000), Infinity)).toMatchObject({
      issues: [{ tooDeep: true }],
    });
  });
});

test.each([
  ['2016-12-31T23:59:60Z', '2017-01-01T00:00:00.000Z'],
  ['0030-01-02 03:04:05.0079+02', '0030-01-02T01:04:05.007Z'],
  [new Date(0), '1970-01-01T00:00:00.000Z'],
])('decodes the date %s', (value, iso) => {
  expect(field(date, value)).toEqual({ x: new Date(iso) });
});

test('refuses what cannot be decoded', () => {
  expect(field(date, new Date(NaN))).toContain('got an invalid Date');
  expect(field(url, 'http://a:99999')).toBe('x: expected a URL with a valid host and port');
  expect(field(url, 'http://a/b')).toEqual({ x: new URL('http://a/b') });
});

test('__proto__ and constructor are ordinary keys', () => {
  const copy = read({ type: 'object', additionalProperties: {} }, '{"__proto__":{"a":1}}');
  expect(JSON.stringify(copy)).toBe('{"__proto__":{"a":1}}');
  expect(read(object({ constructor: string }), {})).toBe('constructor: missing; expected a string');
  expect(read(object({}), '{"__proto__":1}')).toBe('__proto__: unknown property; none is allowed');
});

test('unions that overlap at every level are walked once a level', () => {
  const T = union(object({ 'next?': self, a: number }), object({ 'next?': self, b: number }));
  const schema = { ...object({ next: self }), $defs: { T } };
  const chain = (last: object, length: number) =>
    Array.from({ length }).reduce((next) => ({ next, b: 1 }), last);
  expect(explain(schema, { next: chain({ b: 1 }, 490) })).toEqual([]);
  expect(read(schema, { next: chain({ b: 'one' }, 150) })).toMatch(
    /^….*next\.b: expected a number, got a string$/,
  );
});

test('so are unions of references', () => {
  const next = () => union({ $ref: '#/$defs/A' }, { $ref: '#/$defs/B' });
  const $defs = { A: object({ 'next?': next(), n: string }), B: object({ 'next?': next(), n: number }) };
  const chain = Array.from({ length: 150 }).reduce((inner) => ({ next: inner, n: 1 }), { n: 1 });
  expect(explain({ ...next(), $defs }, chain)).toEqual([]);
});

test('a wide union looks into the members that have the right keys only', () => {
  let reads = 0;
  const members = Array.from({ length: 300 }, (_, index) =>
    object({ shared: array(number), [`k${index}`]: number }),
  );
  const shared = Object.defineProperty([], 0, { get: () => (reads += 1) });
  const items = [...Array.from({ length: 100 }, () => ({ shared, k299: 1 })), { shared, k7: true }];
  expect(field(array(union(...members)), items)).toBe('x[100].k7: expected a number, got a boolean');
  expect(reads).toBe(101);
});

test.each([String.raw`^x:[\s\S]*$`, String.raw`^(?:(?!--)[\s\S])*:[^<]+$`])(
  '%s judges megabytes of any text',
  (pattern) => {
    const text = `x:${'é😀a'.repeat(2_400_000)}`;
    expect(field({ type: 'string', pattern }, text).x === text).toBe(true);
    expect(field({ type: 'string', pattern: `${pattern.slice(0, -1)}!$` }, text)).toContain('matching');
  },
);

describe('messages', () => {
  const payment = union(
    object({ speed: { enum: ['slow', 'fast'] }, kind: literal('card'), last4: string }),
    object({ speed: { enum: ['slow', 'fast'] }, kind: literal('bank'), iban: string }),
  );

  test('follow the discriminant', () => {
    expect(field(payment, { speed: 'slow', kind: 'bank', last4: '1' })).toBe(
      'x.iban: missing; expected a string\nx.last4: unknown property; allowed: "speed", "kind", "iban"',
    );
    expect(field(payment, { speed: 'slow', kind: 'cash' })).toBe('x.kind: expected one of "card", "bank"');
  });

  test('otherwise follow the closest member', () => {
    const schema = union(string, object({ a: number }), object({ b: number, c: number }));
    expect(field(schema, { b: 1, c: true })).toBe('x.c: expected a number, got a boolean');
    expect(field(schema, 1)).toBe('x: expected a string or an object, got a number');
  });

  test('stop at ten', () => {
    let reads = 0;
    const items = Array.from({ length: 1000 }, () => ({
      get price() {
        return String((reads += 1));
      },
    }));
    const issues = explain(object({ items: array(object({ price: number })) }), { items });
    expect([issues.length, reads, keysOf(issues[2]!.at)]).toEqual([10, 10, ['items', 2, 'price']]);
  });

  test('stay small, and hold neither a value nor part of a key', () => {
    const choice = { enum: Array.from({ length: 500 }, (_, index) => `選択肢${index}`) };
    const wide = Object.fromEntries(
      Array.from({ length: 20 }, (_, index) => ['鍵'.repeat(60) + index, 'secret']),
    );
    const text = formatIssues(
      explain({ type: 'object', additionalProperties: choice }, { ['secret'.repeat(99)]: 1, ...wide }),
    );
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(1700);
    expect(text).toContain('[a long key]: expected one of "選択肢0"');
    expect(text).not.toContain('secret');
  });
});
