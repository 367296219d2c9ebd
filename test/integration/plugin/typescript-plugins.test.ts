// The hosts that need a TypeScript older than this repository's, and so a package of their own.

import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { manifestText, run } from '../../plugin/support/hosts.js';
import { compilerOptions, repository, scratchFolder, writeFiles } from '../../support/project.js';

const PACKAGES = [
  'typescript@5.9',
  'tslib@2',
  'ts-loader@9',
  'webpack@5',
  'rollup@4',
  '@rollup/plugin-typescript@12',
  'vite@6',
  'tsx@4',
];

const SOURCES = {
  'package.json': '{ "name": "shop", "type": "module" }',
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      ...compilerOptions,
      lib: ['esnext', 'dom'],
      declaration: true,
      sourceMap: true,
      outDir: 'dist',
      rootDir: 'src',
    },
    include: ['src'],
  }),
  'src/tools.ts': `import { toolify, toolset } from 'toolwright';
/** Double. */
export const double = toolify((n: number) => n * 2);
@toolset()
export class Maths {
  /** Halve. */
  @toolify
  halve(n: number): number {
    if (n < 0) throw new Error('Negative');
    return n / 2;
  }
}
`,
  'src/main.ts': `import { Toolbox } from 'toolwright';
import { double, Maths } from './tools.js';
const box = new Toolbox({ tools: [double, new Maths()] });
console.log(double(1), await box.call('MATHS_halve', { n: 8 }));
new Maths().halve(-1);
`,
};

const BUILDS = {
  rollup: `import typescript from '@rollup/plugin-typescript';
import { rollup } from 'rollup';
import toolwright from 'toolwright/rollup';
const plugins = [typescript({ noEmitOnError: true }), toolwright()];
await (await rollup({ input: 'src/main.ts', external: ['toolwright'], plugins })).write({ dir: 'dist', sourcemap: true });`,
  webpack: `import toolwright from 'toolwright/webpack';
import webpack from 'webpack';
webpack({
  mode: 'production', target: 'node20', entry: './src/main.ts', devtool: 'source-map',
  experiments: { outputModule: true }, output: { filename: 'main.js', module: true },
  externals: { toolwright: 'module toolwright' }, resolve: { extensionAlias: { '.js': ['.ts', '.js'] } },
  module: { rules: [{ test: /\\.ts$/, loader: 'ts-loader' }] }, plugins: [toolwright()],
}, (error, stats) => {
  if (error || stats.hasErrors()) throw error ?? new Error(stats.toString('errors-only'));
});`,
  vite: `import toolwright from 'toolwright/vite';
import { build } from 'vite';
const options = { ssr: 'src/main.ts', target: 'node20', sourcemap: true, rollupOptions: { external: ['toolwright'] } };
await build({ plugins: [toolwright()], build: options });`,
};

let workspace: string;

beforeAll(async () => {
  workspace = scratchFolder();
  writeFiles(workspace, { 'package.json': '{}' });
  const { status, stderr } = await run(workspace, ['install', '--ignore-scripts', ...PACKAGES], {
    program: 'npm',
  });
  expect(status, stderr).toBe(0);
  symlinkSync(repository, join(workspace, 'node_modules/toolwright'), 'junction');
});

function project(name: string, files: Record<string, string> = {}) {
  const root = join(workspace, name);
  writeFiles(root, { ...SOURCES, ...files });
  return root;
}

async function expectRuns(root: string, args: string[]) {
  const { stdout, stderr } = await run(root, args);
  expect(stdout, stderr).toBe('2 4\n');
  expect(stderr).toMatch(/Error: Negative\n.*tools\.ts:9:/);
}

describe.each(['rollup', 'webpack'] as const)('%s with a plugin that checks types', (host) => {
  test('compiles the tools, and declares them as they were written', async () => {
    const root = project(host, { 'build.js': BUILDS[host] });
    expect(await run(root, ['build.js'])).toMatchObject({ status: 0, stderr: '' });
    await expectRuns(root, ['--enable-source-maps', 'dist/main.js']);
    expect(manifestText(root)).toContain('halve');
    expect(readFileSync(join(root, 'dist/tools.d.ts'), 'utf8')).toContain('Tool<(n: number) => number>');
  });

  test("keeps the metadata of another library's decorators", async () => {
    const tsconfig = JSON.parse(SOURCES['tsconfig.json']);
    Object.assign(tsconfig.compilerOptions, { experimentalDecorators: true, emitDecoratorMetadata: true });
    const root = project(`${host}-metadata`, {
      'build.js': BUILDS[host],
      'tsconfig.json': JSON.stringify(tsconfig),
      'src/main.ts': `import { toolify } from 'toolwright';
Object.assign(Reflect, { metadata: (_: string, types: unknown[]) => () => console.log(types[0] === Date) });
const injectable = (_: unknown) => {};
@injectable export class Clock { constructor(readonly start: Date) {} }
export const one = toolify(() => 1);`,
    });
    expect(await run(root, ['build.js'])).toMatchObject({ status: 0, stderr: '' });
    expect((await run(root, ['dist/main.js'])).stdout).toBe('true\n');
  });

  test('still reports a type error in a file with tools', async () => {
    const tools = `${SOURCES['src/tools.ts']}export const wrong: string = 1;\n`;
    const root = project(`${host}-wrong`, { 'build.js': BUILDS[host], 'src/tools.ts': tools });
    expect(await run(root, ['build.js'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('TS2322'),
    });
  });
});

test('Vite 6, which builds with Rollup', async () => {
  const root = project('vite', { 'build.js': BUILDS.vite });
  expect(await run(root, ['build.js'])).toMatchObject({ status: 0, stderr: '' });
  await expectRuns(root, ['--enable-source-maps', 'dist/main.js']);
  expect(manifestText(root)).toContain('halve');
});

test('toolwright/register before tsx', async () => {
  await expectRuns(project('tsx'), ['--import', 'toolwright/register', '--import', 'tsx', 'src/main.ts']);
});
