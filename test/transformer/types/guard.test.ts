import { beforeAll, expect, test } from 'vitest';
import { explain } from '../../../runtime/schema/walk.js';
import { guardHelpers } from '../../../runtime/schema/guard-helpers.js';
import { compile } from '../../support/compile.js';
import { header, toolOf } from './subjects.js';

let verdicts: (index: number, value: unknown) => boolean[];

// Ajv cannot judge these: it takes exponential time over the first, and the published schema of the second is looser.
beforeAll(async () => {
  const chain = 'type Chain = { next?: Chain; a?: number } | { next?: Chain; b?: number };\n';
  const { module } = await compile(
    header + chain + toolOf(0, 'Chain') + toolOf(1, '[string, ...number[], boolean]'),
  );
  const judges = [module.t0, module.t1].map(({ '~toolwright': record }) => {
    const { entry, input = entry.inputSchema } = JSON.parse(record.data);
    return { input, guard: record.guard(guardHelpers) };
  });
  verdicts = (index, value) => [
    judges[index]!.guard({ value }),
    explain(judges[index]!.input, { value }).length === 0,
  ];
});

test('members that overlap at every level cost no more for it, and no verdict outlives its call', () => {
  const last: { a: unknown } = { a: 'one' };
  const chain = Array.from({ length: 150 }).reduce((next) => ({ next }), last);
  expect(verdicts(0, chain)).toEqual([false, false]);
  last.a = 1;
  expect(verdicts(0, chain)).toEqual([true, true]);
});

test('the end of a long tuple is checked exactly', () => {
  const rest = Array(20).fill(1);
  expect(verdicts(1, ['a', ...rest, true])).toEqual([true, true]);
  for (const value of [['a', ...rest], ['a', ...rest, true, true], ['a'], [true]])
    expect(verdicts(1, value)).toEqual([false, false]);
});

test('wide and deep types are judged as the walker judges them', async () => {
  const names = Array.from({ length: 400 }, (_, index) => `p${index}`);
  const wide = `{ ${names.map((name, index) => `${name}${index % 2 ? '?' : ''}: number`).join('; ')} }`;
  const deep = names
    .slice(0, 30)
    .reduce(
      (inner, name) => `{ ${name}: ${inner}; more?: ${name === 'p0' ? 'string' : 'number[]'} }[]`,
      'string',
    );
  const { module } = await compile(
    header + toolOf(0, wide) + toolOf(1, deep) + toolOf(2, '{ length?: number }'),
  );
  const accepts = (index: number, value: unknown) => {
    const record = module[`t${index}`]['~toolwright'];
    const verdict = record.guard(guardHelpers)({ value });
    expect(explain(JSON.parse(record.data).entry.inputSchema, { value }).length === 0).toBe(verdict);
    return verdict;
  };

  const full = Object.fromEntries(names.map((name) => [name, 1]));
  const { p399: _optional, ...short } = full;
  const objects = [full, short, { ...full, p399: 'x' }, { ...short, other: 1 }, { ...full, p398: null }];
  expect(objects.map((value) => accepts(0, value))).toEqual([true, true, false, false, false]);

  const nested = (leaf: unknown) => names.slice(0, 30).reduce((inner, name) => [{ [name]: inner }], leaf);
  expect([accepts(1, nested('x')), accepts(1, nested(1))]).toEqual([true, false]);

  // Text and arrays have a length too.
  expect([{ length: 1 }, 'a', [], [1], null].map((value) => accepts(2, value))).toEqual([
    true,
    false,
    false,
    false,
    false,
  ]);
});
