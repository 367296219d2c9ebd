import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { repository, scratchFolder, writeFiles } from '../../support/project.js';
import { packTarball } from '../../support/tarball.js';
import { node, read, succeed } from '../../support/processes.js';
import { tsconfig } from '../../plugin/build/support/shop.js';
import { orders, printed } from './orders.js';

const MANIFEST = 'toolwright.manifest.json';

const files = {
  'package.json': JSON.stringify({ name: 'shop', type: 'module', private: true }),
  'tsconfig.json': tsconfig({ skipLibCheck: false, declaration: true }),
  'src/main.ts': orders,
  'esbuild.js': `import { build } from 'esbuild';
    import toolwright from 'toolwright/esbuild';
    await build({ entryPoints: ['src/main.ts'], outdir: 'by-esbuild', bundle: true, format: 'esm', platform: 'node', plugins: [toolwright()] });`,
  'vite.config.js': `import toolwright from 'toolwright/vite';
    export default { plugins: [toolwright()], build: { ssr: 'src/main.ts', outDir: 'by-vite' } };`,
};

function createApp(...packages: string[]) {
  const root = scratchFolder();
  writeFiles(root, files);
  succeed(root, 'npm', ['install', '--no-audit', ...packages]);
  return root;
}

const npx = (root: string, ...args: string[]) => succeed(root, 'npx', ['--no', '--', ...args]);
const runStrictly = (root: string, path: string) =>
  node(root, '--disallow-code-generation-from-strings', path);

describe('the tarball', () => {
  let tarball: string;
  let runtime: string;
  let app: string;

  beforeAll(() => {
    tarball = packTarball();
    runtime = packTarball('./runtime');
    app = createApp(tarball, 'typescript@5.9', 'esbuild', 'vite@8');
  });

  test('builds with esbuild, Vite and its own command, to the same manifest', () => {
    node(app, 'esbuild.js');
    npx(app, 'vite', 'build');
    npx(app, 'toolwright', 'build');
    for (const output of ['by-esbuild', 'by-vite', 'dist']) {
      expect(runStrictly(app, `${output}/main.js`)).toBe(printed);
      expect(read(app, `${output}/${MANIFEST}`)).toBe(read(app, `dist/${MANIFEST}`));
    }
  });

  test('runs TypeScript source through the loader', () => {
    expect(node(app, '--import', 'toolwright/register', 'src/main.ts')).toBe(printed);
  });

  test('leaves the user’s own tsc alone', () => {
    expect(npx(app, 'tsc', '--version')).toMatch(/^Version 5\.9\./);
  });

  test.each([
    ['5.9', 'node_modules/typescript', []],
    ['5.9 and legacy decorators', 'node_modules/typescript', ['--experimentalDecorators']],
    [
      '5.9 and Node 10 resolution',
      'node_modules/typescript',
      ['--module', 'commonjs', '--moduleResolution', 'node10'],
    ],
    ['7', 'node_modules/toolwright/node_modules/typescript', []],
    [
      '7 and legacy decorators',
      'node_modules/toolwright/node_modules/typescript',
      ['--experimentalDecorators'],
    ],
  ])('type-checks, declarations included, with TypeScript %s', (_, home, flags) => {
    expect(node(app, `${home}/bin/tsc`, '--noEmit', ...flags)).toBe('');
  });

  test('is only a development dependency beside toolwright-runtime, which installs nothing else', () => {
    const root = createApp(runtime);
    succeed(root, 'npm', ['install', '--no-audit', '--save-dev', tarball]);
    writeFiles(root, { 'src/main.ts': orders.replace(`'toolwright'`, `'toolwright-runtime'`) });
    npx(root, 'toolwright', 'build');
    succeed(root, 'npm', ['prune', '--no-audit', '--omit=dev']);
    expect(succeed(root, 'npm', ['ls', '--all', '--parseable', '--omit=dev']).trim().split('\n')).toEqual([
      root,
      join(root, 'node_modules/toolwright-runtime'),
    ]);
    expect(existsSync(join(root, 'node_modules/toolwright'))).toBe(false);
    expect(runStrictly(root, 'dist/main.js')).toBe(printed);
  });

  test('passes publint and Are The Types Wrong, as does the runtime', () => {
    const root = createApp('publint@0.3', '@arethetypeswrong/cli@0.18');
    for (const one of [tarball, runtime]) {
      expect(npx(root, 'publint', 'run', one, '--strict')).toContain('All good');
      expect(npx(root, 'attw', one, '--config-path', join(repository, '.attw.json'))).toContain(
        'No problems found',
      );
    }
  });
});

test('installs from a git URL, and builds', { timeout: 600_000 }, () => {
  const origin = scratchFolder();
  const paths = succeed(repository, 'git', [
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ]).split('\0');
  for (const path of paths.filter((one) => one && existsSync(join(repository, one))))
    cpSync(join(repository, path), join(origin, path));
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Test']])
    succeed(origin, 'git', args);

  const app = createApp(`git+${pathToFileURL(origin).href}`);
  npx(app, 'toolwright', 'build');
  expect(runStrictly(app, 'dist/main.js')).toBe(printed);
});
