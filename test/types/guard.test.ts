import { beforeAll, expect, test } from 'vitest';
import { explain } from '../../runtime/schema/explain.js';
import { guardHelpers } from '../../runtime/schema/guard-helpers.js';
import { compile } from '../support/compile.js';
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
