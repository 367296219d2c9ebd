import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { createProject, writeFiles } from '../../support/project.js';
import { smallProject, speeds, tool } from '../support/projects.js';

const json = JSON.stringify;
const SPEED = `export type Speed = 'slow' | null;`;
const GLOBAL_SPEED = `type Speed = 'slow' | null;`;
const ship = (from?: string) =>
  (from ? `import type { Speed } from '${from}';\n` : '') + tool('ship', 'speed: Speed');

function compilerFor(directory: string, tsconfig?: string) {
  const compiler = new Compiler({ directory, tsconfig });
  onTestFinished(() => compiler.close());
  return compiler;
}

const PROJECTS: Record<string, Record<string, string>> = {
  'options that TypeScript 7 has dropped, and no strictness': {
    'app/tsconfig.json': json({
      compilerOptions: {
        target: 'ES5',
        module: 'commonjs',
        moduleResolution: 'node',
        strict: false,
        esModuleInterop: false,
        importsNotUsedAsValues: 'error',
        downlevelIteration: true,
        charset: 'utf8',
        keyofStringsOnly: false,
        alwaysStrict: false,
      },
      'ts-node': { esm: true },
    }),
    'app/speed/index.ts': SPEED,
    'app/ship.ts': ship('./speed'),
  },
  'AMD in one file': {
    'app/tsconfig.json': json({
      compilerOptions: { module: 'amd', moduleResolution: 'classic', outFile: 'all.js' },
    }),
    'app/speed.ts': SPEED,
    'app/ship.ts': ship('./speed'),
  },
  'paths of a base config in another folder': {
    'base.json': json({ compilerOptions: { paths: { '~/*': ['./nowhere/*', './shared/*'] } } }),
    'app/tsconfig.json': json({ extends: '../base.json' }),
    'shared/speed.ts': SPEED,
    'app/ship.ts': ship('~/speed'),
  },
  'a base config from a package, with ${configDir}': {
    'node_modules/@shop/config/tsconfig.json': json({
      include: ['${configDir}/src'],
      compilerOptions: { paths: { '~/*': ['${configDir}/src/*'] } },
    }),
    'app/tsconfig.json': json({ extends: '@shop/config/tsconfig.json' }),
    'app/src/speed.ts': SPEED,
    'app/src/ship.ts': ship('~/speed'),
  },
  'the @types of a package in a monorepo': {
    'app/tsconfig.json': '{}',
    'app/node_modules/@types/speeds/index.d.ts': GLOBAL_SPEED,
    'app/ship.ts': ship(),
  },
  'a global type that only a module without tools brings in': {
    'app/tsconfig.json': json({ compilerOptions: { types: [] } }),
    'node_modules/speeds/index.d.ts': `export {};\ndeclare global { ${GLOBAL_SPEED} }`,
    'app/setup.ts': `import 'speeds';`,
    'app/ship.ts': ship(),
  },
  'references that refer to each other, in folders': {
    'app/tsconfig.json': json({ files: [], references: [{ path: './core' }, { path: './api' }] }),
    'app/core/tsconfig.json': json({ compilerOptions: { composite: true, paths: { '#s': ['./speed.ts'] } } }),
    'app/core/speed.ts': SPEED,
    'app/core/index.ts': `export type { Speed } from './speed';`,
    'app/api/tsconfig.json': json({
      compilerOptions: { composite: true },
      references: [{ path: '../core' }],
    }),
    'app/api/ship.ts': ship('../core'),
  },
  'the imports of a package.json, with conditions': {
    'app/package.json': json({
      name: 'app',
      type: 'module',
      imports: { '#speed': { source: './speed.ts', default: './dist/speed.js' } },
    }),
    'app/tsconfig.json': json({ compilerOptions: { module: 'nodenext', customConditions: ['source'] } }),
    'app/speed.ts': SPEED,
    'app/ship.ts': ship('#speed'),
  },
  'an empty tsconfig': { 'app/tsconfig.json': '', 'app/speed.ts': SPEED, 'app/ship.ts': ship('./speed.ts') },
};

test.each(Object.keys(PROJECTS))('reads types with %s', (name) => {
  const { diagnostics, manifest } = compilerFor(createProject(PROJECTS[name]), 'app').compile();
  expect(diagnostics.map(({ message }) => message)).toEqual([]);
  expect(manifest.tools).toHaveLength(1);
  expect(json(manifest.tools[0].inputSchema.properties)).toMatch(/"slow".*null/);
});

test.each([
  ['is not JSON', '```json\n{}\n```'],
  ['extends nothing', '{ "extends": "./gone.json" }'],
  ['refers to nothing', '{ "references": [{ "path": "./gone" }] }'],
  ['extends itself', '{ "extends": "./tsconfig.json" }'],
])('a tsconfig that %s is an error', (_name, text) => {
  const { diagnostics } = compilerFor(smallProject({ 'tsconfig.json': text })).compile();
  expect(diagnostics.map(({ code }) => code)).toContain('invalid_config');
});

test('a tsconfig that is broken and mended while watching is read again', () => {
  const root = smallProject({ 'tsconfig.json': '{ "include": ["src"] }' });
  const compiler = compilerFor(root);
  const first = compiler.compile();
  expect(compiler.compile()).toBe(first);
  writeFiles(root, { 'tsconfig.json': '{ "include": ["src"] ' });
  expect(compiler.compile().hasErrors).toBe(true);
  writeFiles(root, { 'tsconfig.json': '{ "include": ["src"] }' });
  expect(compiler.compile()).toMatchObject({ hasErrors: false, manifestText: first.manifestText });
});

test("a compiler whose process has died starts another, and a host's text gives way to the disk's", async () => {
  const root = smallProject();
  const compiler = compilerFor(root);
  let child;
  const onSpawn = (message) => void (child = message.process);
  subscribe('child_process', onSpawn);
  compiler.compile();
  unsubscribe('child_process', onSpawn);
  child.ref();
  child.kill('SIGKILL');
  await once(child, 'exit');
  writeFiles(root, { 'src/speed.ts': speeds('express') });
  expect(compiler.compile().manifestText).toContain('express');

  expect(compiler.including(`${root}/src/spare.ts`, tool('overlaid')).manifestText).toContain('overlaid');
  writeFiles(root, { 'src/spare.ts': tool('saved') });
  expect(compiler.compile().manifestText).toContain('saved');
});
