import { expect, test } from 'vitest';
import { checkInjected, projectResult } from '../../runtime/schema/results.js';
import { Rule } from '../../runtime/schema/rule.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import { array, date, number, object, outcome, string, union } from './shapes.js';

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

test('picks the member of a union that loses least', () => {
  const schema = union(object({ id: number }), object({ id: number, more: object({ a: number }) }));
  expect(project(schema, { id: 1, more: { a: 1, b: 2, c: 3 } })).toEqual({ id: 1, more: { a: 1 } });
  expect(project(union(date, string), epoch.toISOString())).toBe(epoch.toISOString());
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
  [1n, 'a bigint'],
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

test('an injected value keeps what the parameter does not declare', () => {
  const schema = object({ at: date, n: { type: 'integer' } });
  expect(outcome(checkInjected(schema, { at: epoch.toISOString(), n: 1, extra: [epoch] }))).toEqual({
    at: epoch,
    n: 1,
    extra: [epoch],
  });
  expect(outcome(checkInjected(schema, { at: epoch, n: 1.5 }))).toBe('n: expected an integer');
});
