import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';
import { createProject, repository } from '../../support/project.js';

const declarations = `
interface Tree { value: number; kids: Tree[] }
interface LooseTree { kids: LooseTree[] }
interface TextTree { value: string; kids: TextTree[] }
type Sku = string & { __kind: 'sku' };
`;

const types = [
  "string; number; boolean; true; null; unknown; Date; Sku; 'a'; 'a' | 'b'; string | null; number | undefined; `a${string}`",
  'string[]; (string | number)[]; [string]; [string, number]; [string, number?]; [string, ...number[]]',
  '{ a: string }; { a?: string }; { a: string, b: number }; { b?: number }; { a: string | null }; Record<string, string>',
  "{ k: 'x' | 'y' }; { k: 'x' } | { k: 'y' }; Tree; LooseTree; TextTree",
].flatMap((line) => line.split('; '));

// TypeScript treats a string, an array and a Date as objects with methods, and JSON does not.
const isObject = (type: string) => /^\{|^Record|Tree$/.test(type);

test('a result fits a parameter exactly where tsc says it is assignable', () => {
  const pairs = types
    .flatMap((source, from) => types.map((target, to) => ({ source, target, from, to })))
    .filter(({ source, target }) => isObject(source) || !isObject(target))
    // TypeScript counts a tuple's absent element as `undefined`, which JSON never holds.
    .filter(({ source, target }) => !(source.endsWith('?]') && target.includes('[]')));
  const producers = types.map((type, index) => `const p${index} = toolify((): ${type} => null!);`).join('');
  const consumers = pairs.map(
    ({ target, from }, index) =>
      `const c${index} = toolify((v: ${target}) => {}, { use: [dependsOnTool(p${from}, 'v')] });`,
  );
  const { diagnostics } = analyse({
    'a.ts': [imports.trim() + producers, ...consumers, declarations].join('\n'),
  });
  expect(new Set(diagnostics.map(({ code }) => code))).toEqual(new Set(['result_not_assignable']));
  const ours = diagnostics.map(({ message }) => Number(/ of c(\d+):/.exec(message)![1]));

  const assignments = pairs.map(
    ({ source, target }, index) => `export const f${index} = (v: ${source}): ${target} => v;`,
  );
  const cwd = createProject({ 'a.ts': [...assignments, declarations].join('\n') });
  const { stdout } = spawnSync(join(repository, 'node_modules/.bin/tsc'), ['--noEmit', '--pretty', 'false'], {
    cwd,
    encoding: 'utf8',
  });
  const theirs = [...stdout.matchAll(/^a\.ts\((\d+),/gm)].map(([, line]) => Number(line) - 1);
  const named = (indexes: number[]) =>
    indexes.map((index) => `${pairs[index].source} → ${pairs[index].target}`);
  expect(theirs.length).toBeGreaterThan(400);
  expect(named(ours)).toEqual(named(theirs));
});
