import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { checkInjected, projectResult, trimResult } from '../../../runtime/schema/results.js';
import { Rule } from '../../../runtime/schema/rule.js';
import type { JsonSchema } from '../../../runtime/schema/schema.js';
import { trimmingSchemaOf } from '../../../transformer/emit/trimming.js';
import { judge } from '../../support/ajv.js';
import { array, bigint, bytes, date, literal, number, object, outcome, string, union } from './shapes.js';

const project = (schema: JsonSchema, value: unknown) => outcome(projectResult(new Rule(schema), value));
const epoch = new Date(0);

test('keeps the declared fields of an instance, getters included, in a copy', () => {
  class Order {
    secret = 'x';
    note = undefined;
    placed = epoch;
    self = this;
    get total() {
      return 3;
    }
  }
  const schema = object({ total: number, 'note?': string, placed: date, self: object({ total: number }) });
  const copy = project(schema, new Order()) as Order;
  expect(copy).toStrictEqual({ total: 3, placed: epoch, self: { total: 3 } });
  expect(copy.placed).not.toBe(epoch);
});

test.each(['Asia/Tokyo', 'Europe/Berlin', 'UTC', 'America/Los_Angeles'])(
  'a day stays that day in %s',
  (zone) => {
    vi.stubEnv('TZ', zone);
    onTestFinished(() => void vi.unstubAllEnvs());
    const day = (value: unknown) => project({ ...date, format: 'date' }, value);
    for (const value of [
      new Date(2030, 0, 31),
      new Date('2030-01-31'),
      new Date('2030-01-31T23:30Z'),
      '2030-01-31',
    ])
      expect(JSON.stringify([day(value), day(day(value))])).toBe('["2030-01-31","2030-01-31"]');
  },
);

test('picks the member of a union that loses least', () => {
  const schema = union(object({ id: number }), object({ id: number, more: object({ a: number }) }));
  expect(project(schema, { id: 1, more: { a: 1, b: 2, c: 3 } })).toEqual({ id: 1, more: { a: 1 } });
  expect(project(union(date, string), epoch.toISOString())).toBe(epoch.toISOString());
});

describe('a result is never cut down to a stub member', () => {
  const head = { object: literal('page'), id: string };
  const stub = object(head);
  const page = object({ ...head, title: string, size: number, colour: { enum: ['red', 'blue'] } });
  const good = { object: 'page', id: 'p', title: 'Plan', size: 1, colour: 'red' };
  const { size: _size, ...short } = good;
  const places = {
    alone: [(member) => member, (value) => value, ''],
    'in a list': [array, (value) => [good, value], '[1].'],
    'in a field': [(member) => object({ hit: member }), (value) => ({ hit: value }), 'hit.'],
  };

  describe.each(Object.entries(places))('%s', (_, [around, wrap, path]) => {
    const orders = [union(around(stub), around(page)), union(around(page), around(stub))];

    test.each([
      [{ ...good, colour: 'teal' }, 'colour: expected one of "red", "blue"'],
      [{ ...good, size: '1' }, 'size: expected a number, got a string'],
      [short, 'size: missing; expected a number'],
    ])('%j misses the full one, and keeps its fields', (value, problem) => {
      for (const schema of orders) {
        const result = projectResult(new Rule(schema), wrap({ ...value, secret: 1 }));
        expect(outcome(result)).toBe(path + problem);
        expect(result.value).toEqual(wrap(value));
      }
    });
  });

  test('a stub is a stub, with undeclared and null fields or without', () => {
    const value = { object: 'page', id: 'p' };
    for (const extra of [{}, { secret: 1 }, { title: null }])
      expect(project(union(page, stub), { ...value, ...extra })).toStrictEqual(value);
  });

  test('a discriminant says which member is meant, and the fields of the others are dropped', () => {
    const schema = union(object({ is: literal('user') }), object({ is: literal('admin'), key: string }));
    expect(project(schema, { is: 'user', key: 'k' })).toStrictEqual({ is: 'user' });
  });

  test('the fields of two members fit neither', () => {
    const value = { rows: [1], error: 'Half of the shards failed.' };
    const result = projectResult(
      new Rule(union(object({ rows: array(number) }), object({ error: string }))),
      value,
    );
    expect(outcome(result)).toBe('expected the fields of one member of the union, got those of several');
    expect(result.value).toEqual(value);
  });
});

test('enforces constraints', () => {
  expect(project(array({ type: 'number', minimum: 0 }), [0, -1])).toBe('[1]: expected at least 0');
  const unique = { ...array(object({ a: number })), uniqueItems: true };
  expect(
    project(unique, [
      { a: 1, b: 1 },
      { a: 1, b: 2 },
    ]),
  ).toBe('expected no two items to be equal');
});

test('copies anything as JSON would', () => {
  const value = { at: epoch, gone: undefined, call() {}, list: [undefined], money: { toJSON: () => '1.00' } };
  expect(project({}, value)).toStrictEqual({ at: epoch, list: [null], money: '1.00' });
  expect(projectResult(new Rule({}), undefined)).toEqual({ ok: true, value: undefined });
});

test.each([
  [new Map(), 'a Map'],
  [new Set(), 'a Set'],
  [NaN, 'a non-finite number'],
])('refuses %s with its path', (value, kind) => {
  expect(project({}, { a: [value] })).toBe(`a[0]: expected a JSON value, got ${kind}`);
});

test('refuses cycles and endless depth', () => {
  const loop = { a: {} };
  loop.a = { b: loop };
  expect(project({}, loop)).toBe('a.b: expected a JSON value, got a circular reference');
  const deep = Array.from({ length: 50_000 }).reduce((inner) => [inner], 0);
  expect(project({}, deep)).toContain('levels of nesting');
});

test('digits, bytes, errors and blobs, declared or not', () => {
  const file = new Blob(['x']);
  const value = { id: 2n ** 64n, data: Buffer.from('hi'), error: new RangeError('far'), file };
  const error = object({ name: string, message: string, 'stack?': string });
  const typed = object({ id: union(number, bigint), data: bytes, error, file: { native: 'Blob' } });
  for (const schema of [typed, {}]) {
    const copy = project(schema, value);
    expect(copy).toStrictEqual({
      id: '18446744073709551616',
      data: 'aGk=',
      error: { name: 'RangeError', message: 'far' },
      file,
    });
    expect(copy.file).toBe(file);
    expect(outcome(checkInjected(typed, copy))).toMatchObject({
      id: 2n ** 64n,
      data: new Uint8Array([104, 105]),
    });
  }
});

test('toJSON is called where the type is its class, and not where the type names its fields', () => {
  const card = { number: '4242', toJSON: () => ({ number: '****' }) };
  const fields = object({ number: string });
  expect(project(union(number, { ...fields, serialized: true }), card)).toEqual({ number: '****' });
  expect(project(fields, card)).toEqual({ number: '4242' });
});

test('null in an optional field is absent, and so is what is not enumerable', () => {
  const value = Object.defineProperty({ a: null, b: null }, 'raw', { value: 'headers' });
  const schema = object({ 'a?': string, 'b?': union(string, { type: 'null' }), raw: string });
  expect(project(schema, value)).toStrictEqual({ b: null });
});

test('a result that does not fit gives its declared fields, and nothing else', () => {
  const owner = object({ name: string });
  const event = union(object({ is: literal('a'), n: number }), object({ is: literal('b'), text: string }));
  const schema = object({ rows: array(number), note: string, owner, event, id: string });
  const hidden = { secret: 1 };
  const rows = Array(20).fill('x');
  const value = {
    rows,
    note: hidden,
    owner: JSON.stringify(hidden),
    event: { is: 'c', text: 't', hidden },
    id: 'i',
    hidden,
  };
  expect(projectResult(new Rule(schema), value)).toMatchObject({ ok: false, issues: { length: 10 } });
  expect(projectResult(new Rule(schema), value).value).toStrictEqual({
    rows,
    event: { is: 'c', text: 't' },
    id: 'i',
  });
});

test('a salvage ends on a value in which everything refers to everything', () => {
  const nodes = Array.from({ length: 30 }, () => ({}));
  for (const node of nodes) Object.assign(node, nodes);
  expect(projectResult(new Rule({}), { nodes, id: 7 })).toMatchObject({ ok: false, value: { id: 7 } });
});

const closed = { properties: { id: { type: 'string' } }, additionalProperties: false };
const user = { id: 'u', hash: 'h' };

test.each([
  [{ type: 'object', properties: closed.properties }, user, user],
  [{ type: ['array', 'null'], items: closed }, [user], [{ id: 'u' }]],
  [{ properties: { hash: false } }, user, { id: 'u' }],
  [{ allOf: [{ properties: closed.properties }], unevaluatedProperties: false }, user, { id: 'u' }],
  [{ properties: { hash: { not: {} } } }, user, { id: 'u' }],
  [{ type: 'object', not: { required: ['hash'] } }, user, { id: 'u' }],
  [{ not: { anyOf: [{ required: ['hash'] }, { required: ['salt'] }] } }, user, { id: 'u' }],
  [{ type: 'object', not: { required: ['hash', 'salt'] } }, user, user],
  [{ propertyNames: { enum: ['id'] } }, user, { id: 'u' }],
  [
    { propertyNames: { pattern: '^a' }, additionalProperties: closed },
    { a: user, b: user },
    { a: { id: 'u' } },
  ],
  [{ $ref: '#user', $defs: { one: { $anchor: 'user', ...closed } } }, user, { id: 'u' }],
  [{ $ref: 'user.json', $defs: { one: { $id: 'user.json', ...closed } } }, user, { id: 'u' }],
  [{ patternProperties: { '^i': true }, additionalProperties: false }, user, { id: 'u' }],
  [
    { definitions: { user: closed }, additionalProperties: { $ref: '#/definitions/user' } },
    { a: user },
    { a: { id: 'u' } },
  ],
  [
    { properties: { next: { $ref: '#' } }, additionalProperties: false },
    { next: { next: user } },
    { next: { next: {} } },
  ],
  [
    {
      oneOf: [
        { properties: { id: { const: 'root' }, hash: {} } },
        { ...closed, properties: { id: { const: 'u' } } },
      ],
    },
    user,
    { id: 'u' },
  ],
])('what %j forbids is dropped', (schema, value, expected) => {
  expect(outcome(trimResult(new Rule(trimmingSchemaOf(schema)), value))).toStrictEqual(expected);
  expect(judge(schema)(expected)).toBe(true);
});

test('a value that a JSON Schema does not forbid is sent or reported, and never left out', () => {
  const trim = (schema: object, value: unknown) =>
    trimResult(new Rule(trimmingSchemaOf({ properties: { a: schema }, required: ['a'] })), { a: value });
  expect(outcome(trim(closed, null))).toEqual({ a: null });
  expect(outcome(trim({ items: closed }, [user, 'x']))).toEqual({ a: [{ id: 'u' }, 'x'] });
  expect(trim({ type: 'string' }, user)).toMatchObject({ ok: false, value: {} });
  expect(trim(closed, [user])).toMatchObject({ ok: false, value: {} });
});

test('an injected value keeps what the parameter does not declare', () => {
  const schema = object({ at: date, n: { type: 'integer' } });
  expect(outcome(checkInjected(schema, { at: epoch.toISOString(), n: 1, extra: [epoch] }))).toEqual({
    at: epoch,
    n: 1,
    extra: [epoch],
  });
  expect(outcome(checkInjected(schema, { at: epoch, n: 1.5 }))).toBe('n: expected an integer');
});
