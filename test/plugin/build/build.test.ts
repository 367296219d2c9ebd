import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Builder } from '../../../dist/plugin/build/builder.js';
import { build } from '../../../dist/plugin/build/index.js';
import { Compiler } from '../../../dist/transformer/index.js';
import { cli } from '../../support/cli.js';
import { createProject, scratchFolder, writeFiles } from '../../support/project.js';
import { testAsCompiler } from './support/contract.js';
import { node, read, run, startWatching } from '../../support/processes.js';
import { extra, tsconfig } from './support/shop.js';

const command = [cli, 'build'];
const attempt = (root: string, ...args: string[]) => run(root, process.execPath, [...command, ...args]);

testAsCompiler({ command: () => command, withReferences: [], watching: ['--watch'], options: {} });

test('builds a tsconfig that was written for TypeScript 5', () => {
  const root = createProject(
    {
      'package.json': '{ "name": "shop" }',
      'base.json':
        '{ "compilerOptions": { "module": "commonjs", "moduleResolution": "node", "target": "es2020" } }',
      'paths.json': '{ "compilerOptions": { "baseUrl": "src", "paths": { "@/*": ["model/*"] } } }',
      'tsconfig.json': `{
      // No rootDir, types or strict: their defaults have changed.
      "extends": ["./base.json", "./paths.json"],
      "compilerOptions": { "outDir": "dist", "downlevelIteration": true, "skipLibCheck": true },
      "include": ["src"],
    }`,
      'src/model/size.ts': `export type Size = 'S' | 'M';`,
      'src/model/count.ts': `export type Count = 1 | 2;`,
      'src/main.ts': `import { Toolbox, toolify } from 'toolwright';
      import type { Size } from '@/size';
      import type { Count } from 'model/count';
      const print = (value) => process.stdout.write(JSON.stringify(value));
      const pick = toolify((size: Size, count: Count) => size.repeat(count));
      print(new Toolbox({ tools: [pick] }).tools[0].inputSchema.properties);`,
    },
    ['@types/node'],
  );
  node(root, ...command);
  expect(JSON.parse(node(root, 'dist/main.js'))).toMatchObject({
    size: { enum: ['S', 'M'] },
    count: { enum: [1, 2] },
  });
});

test.each([
  ['./dist/main', { allowJs: true }],
  ['./dist/main.js', { declaration: true, rootDir: 'src' }],
])('reads the source where a declaration file imports %s, build after build', (output, options) => {
  const main = (word: string) => `export const words = ['${word}'];
    const shout = (all: Main['words']) => all.map((one) => one.toUpperCase());
    console.log(shout(words).join());`;
  const root = createProject({
    'tsconfig.json': JSON.stringify({
      compilerOptions: { module: 'preserve', strict: true, noEmit: true, skipLibCheck: true, ...options },
      include: ['worker-configuration.d.ts', 'src'],
    }),
    'worker-configuration.d.ts': `type Main = typeof import('${output}');\ntype Again = typeof import('${output}');`,
  });
  for (const word of ['first', 'second']) {
    writeFiles(root, { 'src/main.ts': main(word) });
    node(root, ...command, '--outDir', 'dist');
    expect(node(root, 'dist/main.js').trim()).toBe(word.toUpperCase());
  }
  expect(existsSync(join(root, 'dist/dist'))).toBe(false);
});

test('builds the references of a project that fails, and writes nothing of its own', () => {
  const root = createProject({
    'core/tsconfig.json': tsconfig({ composite: true }),
    'core/src/extra.ts': extra,
    'app/tsconfig.json': tsconfig({}, { references: [{ path: '../core' }] }),
    'app/src/main.ts': `export const n: number = 'one';`,
  });
  const { status, output } = attempt(root, '-p', 'app');
  expect(status).toBe(1);
  expect(output).toContain('app/src/main.ts(1,14): error TS2322');
  expect(['core/dist', 'app/dist'].filter((path) => existsSync(join(root, path)))).toEqual(['core/dist']);
});

test('prints the warnings for a provider, and succeeds', () => {
  const root = createProject({
    'tsconfig.json': tsconfig(),
    'src/tree.ts': `import { toolify } from 'toolwright';
      interface Tree { children: Tree[] }
      export const count = toolify((tree: Tree) => tree.children.length);`,
  });
  const { status, output } = attempt(root, '--target', 'anthropic');
  expect(status).toBe(0);
  expect(output).toMatch(/src\/tree\.ts:3:\d+ - warning/);
  expect(read(root, 'dist/tree.js')).toContain('~toolwright');
});

test.each([
  [
    'a missing reference',
    tsconfig({}, { references: [{ path: 'gone' }] }),
    /gone does not exist\. tsconfig\.json refers to it/,
  ],
  [
    'a cycle of references',
    tsconfig({}, { references: [{ path: '.' }] }),
    /cycle: tsconfig.json → tsconfig.json/,
  ],
  ['a misspelt option', tsconfig({ outdir: 'x' }), /Unknown compiler option 'outdir'/],
  [
    'an output that cannot be written',
    tsconfig({ outDir: 'package.json/dist' }),
    /^error: E[A-Z]+: .*package\.json/,
  ],
  ['broken JSON', '{ "compilerOptions": { ', /tsconfig\.json\(1,\d+\): error/],
])('names %s', (_, config, message) => {
  const { status, output } = attempt(createProject({ 'tsconfig.json': config, 'src/extra.ts': extra }));
  expect(status).toBe(1);
  expect(output).toMatch(message);
});

test('names a project that does not exist', () => {
  expect(attempt(scratchFolder(), '-p', 'gone.json')).toMatchObject({
    status: 1,
    output: expect.stringContaining('gone.json does not exist'),
  });
});

const referring = (...names) => ({
  'tsconfig.json': JSON.stringify({ files: [], references: names.map((path) => ({ path })) }),
});

function createSolution(...names) {
  const root = createProject(referring(...names));
  for (const name of names)
    writeFiles(join(root, name), { 'tsconfig.json': tsconfig({ composite: true }), 'src/extra.ts': extra });
  return root;
}

test('runs one compiler at a time, however many projects there are', async () => {
  const root = createSolution('a', 'b', 'c');
  const compile = vi.spyOn(Compiler.prototype, 'compile');
  const close = vi.spyOn(Compiler.prototype, 'close');
  onTestFinished(() => void vi.restoreAllMocks());
  expect(await build({ project: root })).toBe(0);
  const [started, ended] = [compile, close].map(({ mock }) => mock.invocationCallOrder);
  expect([started[1] > ended[0], started[2] > ended[1]]).toEqual([true, true]);
});

test('ends the compiler of a project that leaves a watching build', () => {
  const root = createSolution('a', 'b');
  const compile = vi.spyOn(Compiler.prototype, 'compile');
  const close = vi.spyOn(Compiler.prototype, 'close');
  const builder = new Builder(join(root, 'tsconfig.json'), undefined, true);
  onTestFinished(() => {
    builder.close();
    vi.restoreAllMocks();
  });
  builder.build();
  writeFiles(root, referring('a'));
  expect(builder.build().report.errorCount).toBe(0);
  const [a, b, again] = compile.mock.contexts;
  expect([again === a, close.mock.contexts.map((compiler) => compiler === b)]).toEqual([true, [true]]);
});

test('goes on watching beside a path that cannot be watched', async () => {
  const root = createProject({ 'tsconfig.json': tsconfig(), 'src/extra.ts': extra });
  symlinkSync('loop', join(root, 'loop'));
  const watcher = startWatching(root, [...command, '--watch']);
  expect(await watcher.after()).toContain('Found 0 errors');
  const mistyped = { 'src/extra.ts': `export const n: number = '';` };
  expect(await watcher.after(() => writeFiles(root, mistyped))).toContain('TS2322');
});
