import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { tool } from '../../plugin/support/projects.js';
import { createProject, repository, writeFiles } from '../../support/project.js';
import { compileOnce, watchProcesses } from './support.js';

const CACHE = 'node_modules/.cache/toolwright';

const entriesOf = (root: string) => readdirSync(join(root, CACHE)).map((name) => join(root, CACHE, name));

function compiled(files = { 'a.ts': tool('a') }) {
  const root = createProject(files);
  return { root, text: compileOnce(root).manifestText };
}

test('a file that is written again with the same content, and a build’s output, are no change', () => {
  const startsTypeScript = watchProcesses();
  const { root } = compiled();
  writeFiles(root, {
    'a.ts': tool('a'),
    'a.js': '',
    'dist/a.js': '',
    'toolwright.manifest.json': '{}',
    'notes.md': '',
  });
  expect(startsTypeScript(() => compileOnce(root))).toBe(false);
  expect(startsTypeScript(() => compileOnce(root, { targets: ['openai'] }))).toBe(true);
});

test('an edit that keeps the size and the time of a file is a change', () => {
  const root = createProject({ 'a.ts': tool('a') });
  const [before, after] = ['a', 'b'].map((name) => {
    writeFiles(root, { 'a.ts': tool(name) });
    utimesSync(join(root, 'a.ts'), 1, 1);
    return compileOnce(root).manifest.tools[0].name;
  });
  expect([before, after]).toEqual(['a', 'b']);
});

test.each<[string, (entry: string) => void]>([
  ['empty', (entry) => truncateSync(entry, 0)],
  ['cut short', (entry) => truncateSync(entry, 500)],
  [
    'altered',
    (entry) => writeFileSync(entry, readFileSync(entry, 'latin1').replaceAll('"a"', '"b"'), 'latin1'),
  ],
  [
    'of another project',
    (entry) => writeFileSync(entry, readFileSync(entriesOf(compiled({ 'a.ts': tool('b') }).root)[0])),
  ],
])('an entry that is %s is a miss, and is replaced', (_, spoil) => {
  const startsTypeScript = watchProcesses();
  const { root, text } = compiled();
  spoil(entriesOf(root)[0]);
  const build = () => expect(compileOnce(root).manifestText).toBe(text);
  expect([startsTypeScript(build), startsTypeScript(build)]).toEqual([true, false]);
});

test('a cache that cannot be written fails no build', () => {
  const { root, text } = compiled();
  rmSync(join(root, CACHE), { recursive: true });
  writeFiles(root, { [CACHE]: 'a file in place of the folder' });
  expect(compileOnce(root).manifestText).toBe(text);
});

test('the oldest entries go when the cache is full', () => {
  const root = createProject({ 'a.ts': tool('a'), [`${CACHE}/old`]: '', [`${CACHE}/new`]: '' });
  truncateSync(join(root, CACHE, 'old'), 300 * 2 ** 20);
  utimesSync(join(root, CACHE, 'old'), 1, 1);
  compileOnce(root);
  expect(readdirSync(join(root, CACHE)).filter((name) => name.length === 3)).toEqual(['new']);
});

test('files and texts that a host brings are cached apart from the project, and from each other', () => {
  const startsTypeScript = watchProcesses();
  const root = createProject({
    'tsconfig.json': '{ "files": ["a.ts"] }',
    'a.ts': tool('a'),
    'b.ts': tool('b'),
  });
  const namesWith = (file: string, text: string) => {
    const compiler = new Compiler({ directory: root });
    const { manifest } = compiler.including(join(root, file), text);
    compiler.close();
    return manifest.tools.map(({ name }) => name).join();
  };
  const all = () =>
    expect([
      namesWith('b.ts', tool('b')),
      namesWith('a.ts', tool('c')),
      namesWith('a.ts', tool('a')),
    ]).toEqual(['a,b', 'c', 'a']);
  expect([startsTypeScript(all), startsTypeScript(all)]).toEqual([true, false]);
  expect(namesWith('a.ts', tool('d'))).toBe('d');
});

test('a cached project loads neither TypeScript nor the pipeline', () => {
  const root = createProject({ 'a.ts': tool('a') });
  const script = `const { Compiler } = await import('${pathToFileURL(join(repository, 'dist/transformer/index.js')).href}');
new Compiler().compile();`;
  const loadsCompiler = () => {
    const env = { ...process.env, NODE_DEBUG: 'esm' };
    const options = { cwd: root, env, encoding: 'utf8', maxBuffer: Infinity } as const;
    const { status, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], options);
    expect(status).toBe(0);
    return /typescript\/dist|pipeline\.js/.test(stderr);
  };
  expect([loadsCompiler(), loadsCompiler()]).toEqual([true, false]);
});
