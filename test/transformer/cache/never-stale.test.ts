import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { compilerOptions, createProject, writeFiles } from '../../support/project.js';
import { compileOnce, watchProcesses } from './support.js';

const type = (name: string, value: string) => `export type ${name} = '${value}';`;
const tool = (name: string, head: string, parameter: string) =>
  `import { toolify } from 'toolwright';\n${head}\n/** Does it. */\nexport const ${name} = toolify((value: ${parameter}) => value);`;
const config = (options: object, rest = {}) =>
  JSON.stringify({ extends: 'settings/base.json', compilerOptions: options, ...rest });
const base = (folder: string) =>
  JSON.stringify({
    compilerOptions: {
      ...compilerOptions,
      lib: ['es5'],
      module: 'preserve',
      types: ['*'],
      paths: { '@/*': [`../../src/${folder}/*`] },
    },
  });
const typesAt = (file: string) => JSON.stringify({ name: 'sizes', exports: { types: file } });

/** Each path with the states that it can be in, the first at the start. `null` is no file, and `link` a symbolic link. */
const STATES: Record<string, (string | null | { link: string })[]> = {
  'package.json': ['{"name":"shop"}', '{"name":"mall"}'],
  'tsconfig.json': [config({}), config({ allowJs: true }), config({}, { exclude: ['src/new'] })],
  'node_modules/settings/base.json': [base('one'), base('two')],
  'node_modules/sizes/package.json': [typesAt('./a.d.ts'), typesAt('./b.d.ts')],
  'node_modules/sizes/a.d.ts': [type('Size', 'a1'), type('Size', 'a2')],
  'node_modules/linked': [{ link: '.store/1' }, { link: '.store/2' }],
  'node_modules/@types/extra/index.d.ts': [null, 'interface Shared { fromTypes: 1 }'],
  'src/node_modules/sizes/index.d.ts': [null, type('Size', 'nearer')],
  'src/package.json': [null, '{"name":"inner"}'],
  'src/deep.ts': [type('Deep', 'd1'), type('Deep', 'd2'), null],
  'src/kind.ts': [null, type('Kind', 'shadow')],
  'src/plain.ts': ['export {};', 'interface Shared { fromScript: 1 }', tool('late', '', 'number')],
  'src/new/deeper/more.ts': [null, tool('more', '', 'string')],
  'src/script.js': [null, `import { toolify } from 'toolwright';\nexport const script = toolify(() => 1);`],
};

const FIXED = {
  'node_modules/sizes/b.d.ts': type('Size', 'b'),
  'node_modules/.store/1/index.d.ts': `export type { Linked } from './more';`,
  'node_modules/.store/2/index.d.ts': `export type { Linked } from './more';`,
  'node_modules/.store/1/more.d.ts': type('Linked', '1'),
  'node_modules/.store/2/more.d.ts': type('Linked', '2'),
  'src/one/aliased.ts': type('Aliased', 'one'),
  'src/two/aliased.ts': type('Aliased', 'two'),
  'src/kind/index.ts': `export type { Deep as Kind } from '../deep';`,
  'src/shared.d.ts': 'interface Shared { own: 1 }',
  'src/tools.ts': tool(
    'pick',
    `import type { Aliased } from '@/aliased';
import type { Linked } from 'linked';
import type { Size } from 'sizes';
import type { Kind } from './kind';`,
    '{ aliased: Aliased; linked: Linked; size: Size; kind: Kind; shared: Shared }',
  ),
};

/** Folders that exist only for one file go with it. */
const FOLDERS = ['node_modules/@types', 'src/node_modules', 'src/new'];

function put(root: string, path: string, index: number) {
  const state = STATES[path][index % STATES[path].length];
  if (typeof state === 'string') return writeFiles(root, { [path]: state });
  rmSync(join(root, FOLDERS.find((one) => path.startsWith(one)) ?? path), { recursive: true, force: true });
  if (state) symlinkSync(join(root, 'node_modules', state.link), join(root, path), 'junction');
}

function project() {
  const root = createProject(FIXED);
  for (const path of Object.keys(STATES)) put(root, path, 0);
  return root;
}

const outputOf = ({ manifest, manifestText, modules, diagnostics }) => ({
  manifest,
  manifestText,
  modules,
  diagnostics,
});

test('each kind of change is seen, and changes the result', () => {
  const root = project();
  const first = outputOf(compileOnce(root));
  expect(first.diagnostics).toEqual([]);
  // These two matter only together, which the random sequences below bring about.
  for (const path of Object.keys(STATES).filter((one) => !['tsconfig.json', 'src/script.js'].includes(one))) {
    put(root, path, 1);
    expect(compileOnce(root).manifestText, path).not.toBe(first.manifestText);
    put(root, path, 0);
    expect(outputOf(compileOnce(root)), path).toEqual(first);
  }
});

const lateType = "export type Late = 'late';";
const importLate = (from: string) => `import type { Late } from '${from}';`;
const workspace = (exports: object) => ({
  'packages/lib/package.json': JSON.stringify({ name: 'lib', exports }),
});

test.each<[string, string, Record<string, string>, Record<string, string>]>([
  ['a relative import', importLate('../made/late'), {}, { 'made/late.ts': lateType }],
  [
    'a folder that exists',
    importLate('../made/late'),
    { 'made/other.md': '' },
    { 'made/late.d.ts': lateType },
  ],
  [
    'JSON',
    "import data from '../made/late.json'; type Late = keyof typeof data;",
    { 'made/other.md': '' },
    { 'made/late.json': '{ "late": 1 }' },
  ],
  ['an installed package', importLate('new'), {}, { 'node_modules/new/index.d.ts': lateType }],
  [
    'the `imports` of a package',
    importLate('#late'),
    { 'package.json': '{ "imports": { "#late": "./made/late.ts" } }' },
    { 'made/late.ts': lateType },
  ],
  [
    'the `exports` of a workspace',
    importLate('lib'),
    workspace({ types: './types/index.d.ts', default: './index.js' }),
    { 'packages/lib/types/index.d.ts': lateType },
  ],
  [
    'a pattern in `exports`',
    importLate('lib/deep/late'),
    { ...workspace({ './*': './src/*.ts' }), 'packages/lib/src/deep/other.ts': '' },
    { 'packages/lib/src/deep/late.ts': lateType },
  ],
  [
    'a reference',
    importLate('virtual'),
    { 'src/env.d.ts': '\uFEFF/// <reference path="../made/late.d.ts" />' },
    { 'made/late.d.ts': `declare module 'virtual' { ${lateType} }` },
  ],
])('a file that was missing is seen to arrive: %s', (_, head, before, after) => {
  const root = createProject({
    'tsconfig.json': JSON.stringify({ compilerOptions: { module: 'preserve', types: [] }, include: ['src'] }),
    'packages/lib/package.json': '{}',
    'src/tools.ts': tool('pick', head, 'Late'),
    ...before,
  });
  symlinkSync(join(root, 'packages/lib'), join(root, 'node_modules/lib'), 'junction');
  const watcher = new Compiler({ directory: root, cache: false });
  onTestFinished(() => watcher.close());
  const builds = () =>
    [compileOnce(root), watcher.compile()].map(({ manifestText }) => manifestText.includes('"late"'));
  expect(builds()).toEqual([false, false]);
  writeFiles(root, after);
  expect(builds()).toEqual([true, true]);
});

test.each([
  ['by content', 1, 0],
  ['by file times', 2, 60_000],
])(
  'after random changes, judged %s, the cache and a watcher give what a cold build gives',
  (_, seed, age) => {
    // Only files that have not been written for a while are judged by their times.
    const now = Date.now;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => now() + age);
    const startsTypeScript = watchProcesses();
    const root = project();
    const watcher = new Compiler({ directory: root });
    onTestFinished(() => {
      watcher.close();
      clock.mockRestore();
    });
    const change = fc.tuple(fc.constantFrom(...Object.keys(STATES)), fc.nat(5));
    const step = fc.tuple(fc.array(change, { minLength: 1, maxLength: 3 }), fc.boolean());
    const history: unknown[] = [];
    for (const [changes, isWatcherFirst] of fc.sample(step, { seed, numRuns: 20, unbiased: true })) {
      for (const [path, index] of changes) put(root, path, index);
      history.push(changes);
      const cold = outputOf(compileOnce(root, { cache: false }));
      // Whichever comes first writes the entry that the other may read.
      const builds = [() => compileOnce(root), () => watcher.compile()];
      for (const build of isWatcherFirst ? builds.toReversed() : builds)
        expect(outputOf(build()), JSON.stringify(history)).toEqual(cold);
      expect(startsTypeScript(() => expect(outputOf(compileOnce(root))).toEqual(cold))).toBe(false);
    }
  },
);
