import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { build, type BuildOptions, context } from 'esbuild';
import toolwright from 'toolwright/esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { compilerOptions, createProject, writeFiles } from '../../support/project.js';
import { smallProject, speeds, tool } from '../support/projects.js';

const config = (root: string, more: BuildOptions = {}) =>
  ({
    absWorkingDir: root,
    entryPoints: ['src/main.ts'],
    outdir: 'dist',
    bundle: true,
    format: 'esm',
    platform: 'node',
    packages: 'external',
    logLevel: 'silent',
    plugins: [toolwright()],
    ...more,
    write: false,
  }) satisfies BuildOptions;

async function rebuilder(root: string) {
  const builder = await context(config(root));
  onTestFinished(() => builder.dispose());
  return async (files: Record<string, string> = {}) => {
    writeFiles(root, files);
    const [code, manifest] = (await builder.rebuild()).outputFiles.map(({ text }) => text);
    return { code, manifest, names: JSON.parse(manifest).tools.map(({ name }) => name) };
  };
}

test('rebuilds see types, ambient declarations and base tsconfigs change; the manifest is an output file', async () => {
  const root = smallProject({
    'tsconfig.json': '{ "extends": "./base.json", "include": ["src"] }',
    'base.json': JSON.stringify({ compilerOptions }),
  });
  const rebuild = await rebuilder(root);
  expect((await rebuild()).manifest).toContain('slow');
  const steps: [Record<string, string>, string][] = [
    [{ 'src/speed.ts': speeds('fast') }, 'fast'],
    [{ 'src/speed.ts': 'export type Speed = Pace;', 'src/globals.d.ts': `type Pace = 'walk';` }, 'walk'],
    [{ 'src/globals.d.ts': `type Pace = 'trot';` }, 'trot'],
    [
      { 'src/speed.ts': `export type { Speed } from './other.js';`, 'src/other.ts': speeds('gallop') },
      'gallop',
    ],
    [{ 'src/other.ts': speeds('canter') }, 'canter'],
    [
      { 'src/more.ts': `export {};\ndeclare module './parcel.js' { interface Parcel { fragile: boolean } }` },
      'fragile',
    ],
  ];
  for (const [files, word] of steps) {
    const { code, manifest } = await rebuild(files);
    expect([code, manifest]).toEqual([expect.stringContaining(word), expect.stringContaining(word)]);
  }
  const base = JSON.stringify({ compilerOptions, exclude: ['src/spare.ts'] });
  expect((await rebuild({ 'base.json': base })).names).toEqual(['SHIPPING_ship']);
  expect(existsSync(join(root, 'dist'))).toBe(false);
});

test('a file outside the tsconfig is compiled for as long as it is imported', async () => {
  const root = smallProject({ 'scripts/extra.ts': tool('extra'), 'src/main.ts': '' });
  writeFiles(root, { 'tsconfig.json': JSON.stringify({ compilerOptions, files: ['src/spare.ts'] }) });
  const rebuild = await rebuilder(root);
  expect((await rebuild({ 'src/main.ts': `export * from '../scripts/extra.js';` })).names).toEqual([
    'extra',
    'spare',
  ]);
  expect((await rebuild({ 'src/main.ts': '' })).names).toEqual(['spare']);
});

test('a build fails if an earlier plugin loads a file with tools, and not if it loads another', async () => {
  const root = createProject({
    'src/main.ts': `export * from './plain.js';\n${tool('taken')}`,
    'src/plain.ts': 'export const a = 1;',
  });
  const after = (filter: RegExp) => {
    const setup = (host) =>
      host.onLoad({ filter }, ({ path }) => ({ contents: readFileSync(path), loader: 'ts' }));
    return build(config(root, { plugins: [{ name: 'earlier', setup }, toolwright()] }));
  };
  await expect(after(/\.ts$/)).rejects.toThrow('The tools in src/main.ts were not compiled');
  expect((await after(/plain\.ts$/)).outputFiles[0].text).toContain('~toolwright');
});

test('a build fails for a marker in code that is not compiled', async () => {
  const marked = `import { Toolbox, toolify as mark } from 'toolwright';\nexport const a = mark(() => 1);`;
  const root = createProject({
    'src/marked.js': marked,
    'src/whole.js': "import * as all from 'toolwright';\nexport const a = all.toolify(() => 1);",
    'src/required.cjs': "const { toolify: mark } = require('toolwright');\nexports.a = mark(() => 1);",
    'src/shown.js': `import { toolify } from 'toolwright';\n// toolify(f)\nexport { toolify };\nexport const sample = \`\n${marked}\`;`,
  });
  const bundle = (name: string) => build(config(root, { entryPoints: [name] }));
  await expect(bundle('src/marked.js')).rejects.toThrow(/marked\.js uses toolify.*allowJs/);
  await expect(build(config(root, { entryPoints: [], stdin: { contents: marked } }))).rejects.toThrow(
    'stdin uses toolify',
  );
  await expect(bundle('src/whole.js')).rejects.toThrow('whole.js uses toolify');
  await expect(bundle('src/required.cjs')).rejects.toThrow('required.cjs uses toolify');
  expect((await bundle('src/shown.js')).errors).toEqual([]);
});

test('a toolset that is not used is left out of the bundle', async () => {
  const root = createProject({
    'src/sets.ts': `import { toolify, toolset } from 'toolwright';
      @toolset export class Used { @toolify kept() { return 1; } }
      @toolset export class Unused { @toolify dropped() { return 1; } }`,
    'src/main.ts': `export { Used } from './sets.js';`,
  });
  const [{ text }] = (await build(config(root))).outputFiles;
  expect([text.includes('kept'), text.includes('dropped')]).toEqual([true, false]);
});

test('columns are bytes', async () => {
  const line = `export const é = toolify((clé: symbol) => 1, { name: 'e', description: 'E.' });`;
  const root = createProject({ 'src/main.ts': `import { toolify } from 'toolwright';\n${line}` });
  const { errors } = await build(config(root)).catch((failure) => failure);
  const { file, column, length, lineText } = errors[0].location;
  expect([file, lineText]).toEqual([join('src', 'main.ts'), line]);
  expect(
    Buffer.from(line)
      .subarray(column, column + length)
      .toString(),
  ).toMatch(/^(?:clé(?:: symbol)?|symbol)$/);
});

test("the user's loaders hold", async () => {
  const root = createProject({
    'src/sample.txt.ts': tool('sample'),
    'src/main.ts': `export { default } from './sample.txt.ts';`,
  });
  const { outputFiles } = await build(config(root, { loader: { '.txt.ts': 'text' } }));
  expect(outputFiles[0].text).toContain('export const sample = toolify(() => 1);');
});

test('JavaScript is compiled with allowJs, from its JSDoc types, and earlier output is left alone', async () => {
  const root = createProject({
    'tsconfig.json': JSON.stringify({ compilerOptions: { ...compilerOptions, allowJs: true } }),
    'src/main.ts': `export * from './half.js';`,
    'src/half.js': `import { toolify } from 'toolwright';
export const half = toolify(
  /**
   * Halve.
   * @param {number} n
   */
  function half(n) { return n / 2; },
);`,
  });
  const rebuild = await rebuilder(root);
  const { code, manifest } = await rebuild();
  expect(JSON.parse(manifest).tools[0].inputSchema.properties).toEqual({ n: { type: 'number' } });
  expect((await rebuild({ 'dist/main.js': code })).manifest).toBe(manifest);
});

test('a tsconfig that is missing or broken is named', async () => {
  const root = smallProject({ 'broken.json': '{ "compilerOptions": { ' });
  for (const tsconfig of ['missing.json', 'broken.json']) {
    const { errors } = await build(config(root, { plugins: [toolwright({ tsconfig })] })).catch(
      (failure) => failure,
    );
    expect(errors[0]).toMatchObject({
      text: expect.stringMatching(/^invalid_config: /),
      location: { file: tsconfig },
    });
  }
});

test('a file that the project reaches through a link has its tools once', async () => {
  const root = smallProject({
    'shared/extra.ts': tool('extra'),
    'src/main.ts': `export * from './linked/extra.js';`,
  });
  symlinkSync(join(root, 'shared'), join(root, 'src/linked'), 'junction');
  const { code, names } = await (await rebuilder(root))();
  expect(names.filter((name) => name === 'extra')).toHaveLength(1);
  expect(code).toContain('~toolwright');
});

test("a script that builds another folder gets that folder's tsconfig", async () => {
  const entryPoints = [join(smallProject(), 'src/main.ts')];
  const { outputFiles } = await build(config(createProject({ 'own.ts': tool('own') }), { entryPoints }));
  expect(
    JSON.parse(outputFiles[1].text)
      .tools.map(({ name }) => name)
      .sort(),
  ).toEqual(['SHIPPING_ship', 'spare']);
});
