import { describe, expect, test } from 'vitest';
import { readArguments } from '../../runtime/schema/arguments.js';
import { explain } from '../../runtime/schema/explain.js';
import { formatIssues } from '../../runtime/schema/issues.js';
import { Rule } from '../../runtime/schema/rule.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import { array, date, literal, number, object, outcome, string, union, url } from './shapes.js';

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
    expect(explain(schema, given)).toEqual([{ path: 'a', expectation: 'expected a string, got null' }]);
    expect(field(string, null)).toBe('x: expected a string, got null');
  });

  test('JSON text is parsed only where no string fits', () => {
    expect(field(array(object({ a: number })), '["{\\"a\\":1}"]')).toEqual({ x: [{ a: 1 }] });
    expect(field(union(array(number), string), '[1]')).toEqual({ x: '[1]' });
    expect(field(union(literal('all'), array(number)), '[1]')).toEqual({ x: [1] });
    expect(field(number, '1')).toBe('x: expected a number, got a string');
    expect(field(array(number), '[1,')).toBe('x: expected an array, got a string that is not valid JSON');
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
  expect(read(schema, { next: chain({ b: '1' }, 150) })).toMatch(
    /^….*next\.b: expected a number, got a string$/,
  );
});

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
    expect([issues.length, reads, issues[2]!.path]).toEqual([10, 10, 'items[2].price']);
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
