import { expect, test } from 'vitest';
import { readArguments } from '../../../runtime/schema/arguments.js';
import {
  renameKeys,
  requestProblem,
  strictTools,
  TARGETS,
  toDialect,
} from '../../../runtime/schema/dialects/index.js';
import { Rule } from '../../../runtime/schema/rule.js';
import type { JsonSchema } from '../../../runtime/schema/schema.js';
import { judge } from '../../support/ajv.js';
import { array, date, literal, number, object, string } from './shapes.js';

const order = object({
  kind: literal('order'),
  at: date,
  'count?': { type: 'integer', minimum: 1, description: 'How many.' },
  lines: { ...array(object({ 'sku?': { type: 'string', pattern: '^k' } })), uniqueItems: true },
  pair: { type: 'array', prefixItems: [string, number], items: false, minItems: 2, maxItems: 2 },
});
const fields = (count: number, mark = '') =>
  object(Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}${mark}`, string])));

test.each([
  ['openai', ['lines', 'pair'], /"(prefixItems|uniqueItems|native)"/],
  ['anthropic', ['count', 'lines[].sku', 'lines', 'pair'], /"(minimum|m..Items|prefixItems|native)"/],
  ['gemini', ['count', 'lines[].sku', 'lines', 'pair'], /"(const|pattern|prefixItems|native)"/],
] as const)('%s is told in words what it cannot enforce', (target, paths, refused) => {
  const { schema, strict, notes } = toDialect(order, target);
  expect(strict).toBe(true);
  expect([...new Set(notes.map(({ path }) => path))]).toEqual(paths);
  expect(JSON.stringify(schema)).not.toMatch(refused);
  for (const { message } of notes) expect(JSON.stringify(schema)).toContain(message);
});

test('the nulls that openai must send are read as absent', () => {
  const accepts = judge(toDialect(order, 'openai').schema);
  const sent = {
    kind: 'order',
    at: '2030-01-01T00:00:00Z',
    count: null,
    lines: [{ sku: null }],
    pair: ['a', 1],
  };
  expect([accepts(sent), accepts({ ...sent, lines: [{}] })]).toEqual([true, false]);
  expect(readArguments(new Rule(order), sent)).toEqual({
    ok: true,
    value: { kind: 'order', at: new Date(sent.at), lines: [{}], pair: ['a', 1] },
  });
});

test.each(['openai', 'anthropic'] as const)('an open type is kept, and is not strict for %s', (target) => {
  const input = object({ 'tags?': { type: 'object', additionalProperties: number }, any: {} });
  const { schema, strict, notes } = toDialect(input, target);
  expect([strict, notes.map(({ path }) => path)]).toEqual([false, ['tags', 'any']]);
  expect([judge(schema)({ any: 1, tags: { a: 1 } }), judge(schema)({ any: [] })]).toEqual([true, true]);
});

test('recursion is refused by anthropic, and by gemini when it is required', () => {
  const self: JsonSchema = { $ref: '#/$defs/Tree', description: 'A tree.' };
  const tree = (key: string) => ({
    ...object({ root: self }),
    $defs: { Tree: object({ [key]: array(self) }) },
  });
  expect(TARGETS.map((target) => toDialect(tree('kids?'), target).strict)).toEqual([true, false, true]);
  expect(TARGETS.map((target) => toDialect(tree('kids'), target).strict)).toEqual([true, false, false]);
  const { schema } = toDialect(tree('kids'), 'gemini');
  expect(JSON.stringify(schema.$defs)).not.toContain('$ref');
  expect(judge(schema)({ root: { kids: [{ kids: [] }] } })).toBe(true);
});

test('a schema beyond the limits is not strict', () => {
  const nested = (levels: number) =>
    Array.from({ length: levels }).reduce<JsonSchema>((a) => object({ a }), string);
  const inputs = [nested(10), nested(11), fields(5001)];
  expect(inputs.map((input) => toDialect(input, 'openai').strict)).toEqual([true, false, false]);
  expect(toDialect(fields(11, '?'), 'anthropic').notes[0]!.excess).toEqual(['optionals', 11, 10]);
});

test('a definition counts against the optionals as often as it is used', () => {
  const part = { $ref: '#/$defs/Part' };
  const input = { ...object({ from: part, to: part }), $defs: { Part: fields(6, '?') } };
  expect(toDialect(input, 'anthropic').strict).toBe(false);
});

test.each([
  [{ anyOf: [string, { type: 'null' }] }],
  [{ enum: ['a', null] }],
  [{ $ref: '#/$defs/Owner' }],
] as JsonSchema[][])('openai can leave out a property that may be null: %j', (owner) => {
  const $defs = { Owner: { anyOf: [number, { type: 'null' as const }] } };
  const { schema, strict, notes } = toDialect(
    { ...object({ patch: object({ 'owner?': owner }) }), $defs },
    'openai',
  );
  expect([strict, notes[0]!.path]).toEqual([false, 'patch.owner']);
  expect([{}, { owner: null }].map((patch) => judge(schema)({ patch }))).toEqual([true, true]);
  expect(toDialect({ ...object({ owner }), $defs }, 'openai').strict).toBe(true);
});

test('aliases are distinct, and mapping them back touches nothing but keys', () => {
  const keys = ['$top', '@top', '名', '前', 'x'.repeat(65), 'a"b', '$&'];
  const { schema, aliases } = toDialect(
    object(Object.fromEntries(keys.map((key) => [key, string]))),
    'anthropic',
  );
  expect(Object.keys(schema.properties!).filter((key) => /^\w{1,64}$/.test(key))).toHaveLength(keys.length);
  const args = Object.fromEntries(aliases.map(([key, alias]) => [key, [alias, `{"${alias}": 1}`]]));
  const sent = renameKeys(args, aliases, true);
  expect([Object.keys(sent), renameKeys(sent, aliases)]).toEqual([schema.required, args]);
  expect(renameKeys(`{ "${aliases[0]![1]}" : 12345678901234567891}`, aliases)).toBe(
    '{ "$top" : 12345678901234567891}',
  );
});

test('a request shares its limits among its tools', () => {
  const tools = (inputs: JsonSchema[]) => inputs.map((input) => toDialect(input, 'anthropic'));
  const optionals = tools([fields(7, '?'), fields(4, '?'), fields(3, '?')]);
  expect(strictTools(optionals, 'anthropic')).toEqual([true, false, true]);
  expect(strictTools(tools(Array(21).fill(fields(1))), 'anthropic').indexOf(false)).toBe(20);
  expect([requestProblem(512, 'gemini'), requestProblem(513, 'gemini')]).toEqual([
    undefined,
    expect.any(String),
  ]);
});
