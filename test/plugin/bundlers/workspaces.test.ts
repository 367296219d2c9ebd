import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { node } from '../../support/processes.js';
import { createProject, writeFiles } from '../../support/project.js';
import { compileOnce } from '../../transformer/cache/support.js';
import { tool } from '../support/projects.js';

const json = JSON.stringify;
const tsconfig = (options = {}, more = {}) =>
  json({
    compilerOptions: {
      module: 'esnext',
      moduleResolution: 'bundler',
      types: [],
      paths: { '@/*': ['./src/*'] },
      ...options,
    },
    include: ['src'],
    ...more,
  });
const status = (word: string) => `export type Status = '${word}' | 'none';\nexport const HOME = '${word}';`;
const importing = (from: string) => `import type { Status } from '${from}';\n`;

/** An app and a linked package, which both define `@/*` and have a `@/types`. */
function workspace(files: Record<string, string> = {}) {
  const root = createProject({
    'tickets/package.json': json({ name: 'tickets', type: 'module', exports: './src/index.ts' }),
    'tickets/tsconfig.json': tsconfig(),
    'tickets/src/types.ts': status('open'),
    'tickets/src/count.ts': importing('@/types') + tool('count', 'status: Status'),
    'tickets/src/unused.ts': tool('unused'),
    'tickets/src/index.ts': `export * from '@/types';\nexport * from '@/count';`,
    'app/package.json': json({ name: 'app', type: 'module' }),
    'app/tsconfig.json': tsconfig(),
    'app/src/types.ts': status('idle'),
    'app/src/own.ts': importing('@/types') + tool('own', 'status: Status'),
    'app/src/borrowed.ts': importing('tickets') + tool('borrowed', 'status: Status'),
    ...files,
  });
  mkdirSync(join(root, 'app/node_modules'));
  symlinkSync(join(root, 'tickets'), join(root, 'app/node_modules/tickets'), 'junction');
  return { root, app: join(root, 'app') };
}

function statuses({ manifest, diagnostics }) {
  expect(diagnostics.map(({ message }) => message)).toEqual([]);
  return Object.fromEntries(
    manifest.tools.map(({ name, inputSchema }) => [name, inputSchema.properties?.status?.enum[0]]),
  );
}

const RIGHT = { own: 'idle', borrowed: 'open', count: 'open' };

test.each<[string, Record<string, string>, object?]>([
  ['the same alias', {}],
  [
    'a baseUrl',
    {
      'tickets/tsconfig.json': tsconfig({
        baseUrl: 'src',
        moduleResolution: 'node',
        paths: { '@/*': ['*'] },
      }),
    },
  ],
  [
    "Node's rules in the app only",
    {
      'app/tsconfig.json': tsconfig({
        module: 'nodenext',
        moduleResolution: 'nodenext',
        paths: { '@/*': ['./src/*.ts'] },
      }),
    },
  ],
  [
    'a tsconfig that only refers to another',
    {
      'tickets/tsconfig.json': json({ files: [], references: [{ path: 'lib.json' }] }),
      'tickets/lib.json': tsconfig(),
    },
  ],
  [
    'a global type of its own',
    {
      'tickets/src/globals.d.ts': `type State = 'open' | 'none';`,
      'app/src/globals.d.ts': `type State = 'idle' | 'none';`,
      'tickets/src/count.ts': tool('count', 'status: State'),
    },
  ],
  [
    'a reference from the app',
    { 'app/tsconfig.json': tsconfig({}, { references: [{ path: '../tickets' }] }) },
    { ...RIGHT, unused: undefined },
  ],
  [
    'declarations that keep the alias',
    {
      'tickets/package.json': json({ name: 'tickets', type: 'module', exports: './dist/index.js' }),
      'tickets/dist/index.d.ts': `export * from '@/types';`,
    },
    { own: 'idle', borrowed: 'open' },
  ],
])('a workspace package is read under its own tsconfig, with %s', (_name, files, expected = RIGHT) => {
  expect(statuses(compileOnce(workspace(files).app))).toStrictEqual(expected);
});

test("a package's types and tsconfig are followed as they change, in memory and in the cache", () => {
  const { root, app } = workspace({ 'tickets/next/types.ts': status('next') });
  const compiler = new Compiler({ directory: app, cache: false });
  onTestFinished(() => compiler.close());
  const paths = { '@/types': ['./next/types.ts'], '@/*': ['./src/*'] };
  const steps: [Record<string, string>, object][] = [
    [{}, RIGHT],
    [{ 'tickets/src/types.ts': status('new') }, { ...RIGHT, borrowed: 'new', count: 'new' }],
    [{ 'tickets/tsconfig.json': tsconfig({ paths }) }, { ...RIGHT, borrowed: 'next', count: 'next' }],
    [{ 'app/src/borrowed.ts': '' }, { own: 'idle' }],
  ];
  for (const [files, expected] of steps) {
    writeFiles(root, files);
    expect([statuses(compiler.compile()), statuses(compileOnce(app))]).toEqual([expected, expected]);
  }
});

test("a tag on a package's alias comes through a helper", () => {
  const { app } = workspace({
    'tickets/src/types.ts': `/** @minLength 3 */\nexport type Code = string;\nexport type Status = Partial<{ code: Code }>;`,
  });
  const tagged = compileOnce(app).manifest.tools.filter(({ inputSchema }) =>
    json(inputSchema).includes('"minLength":3'),
  );
  expect(tagged.map(({ name }) => name).sort()).toEqual(['borrowed', 'count']);
});

test("a mistake in a package's tsconfig is an error", () => {
  const { app } = workspace({ 'tickets/tsconfig.json': '{ "extends": "./gone.json" }' });
  expect(compileOnce(app).diagnostics.map(({ code }) => code)).toContain('invalid_config');
});

test("toolwright/register runs a package's files with the package's aliases", () => {
  const { app } = workspace({
    'app/src/borrowed.ts': '',
    'app/src/main.ts': `import { HOME as own } from '@/types';\nimport { count, HOME } from 'tickets';\nconsole.log(own, HOME, count('open'));`,
  });
  expect(node(app, '--import', 'toolwright/register', 'src/main.ts')).toBe('idle open 1\n');
});
