import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { repository } from '../support/project.js';

const home = join(repository, 'runtime');
const whole = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));
const isRuntime = (path: string) => /^(?:\.\/)?dist\/runtime\//.test(path);
const entries = Object.entries<string>(whole.exports).filter(([, file]) => isRuntime(file));

/**
 * Dependencies of `toolwright` that one entry point each needs. The runtime's package leaves them to its user. They are
 * only in `peerDependenciesMeta`, which pnpm and Yarn read: npm would keep a listed peer in a production install.
 */
const LIBRARIES = ['@cfworker/json-schema', 'minisearch', 'sucrase'];

test('runtime/package.json follows from package.json; `--update` rewrites it', async () => {
  const { version, license, type, engines, sideEffects, types, peerDependencies, peerDependenciesMeta } =
    whole;
  const derived = {
    name: 'toolwright-runtime',
    version,
    description: 'Runs tools that Toolwright compiled. It has no compiler and no dependency.',
    license,
    type,
    engines,
    sideEffects,
    files: ['dist'],
    types,
    typesVersions: {
      '*': { 'dist/*': ['dist/*'], '*': [...whole.typesVersions['*']['*'].filter(isRuntime), '*'] },
    },
    exports: { ...Object.fromEntries(entries), './package.json': './package.json' },
    scripts: { prepack: 'npm run --silent --prefix .. prepare' },
    peerDependencies,
    peerDependenciesMeta: {
      ...peerDependenciesMeta,
      ...Object.fromEntries(LIBRARIES.map((name) => [name, { optional: true }])),
    },
  };
  await expect(`${JSON.stringify(derived, null, 2)}\n`).toMatchFileSnapshot(join(home, 'package.json'));
});

test('its entry points import only their own files, Node and optional peers', async () => {
  const { metafile } = await build({
    absWorkingDir: home,
    entryPoints: entries.map(([, file]) => file),
    outdir: 'unwritten',
    bundle: true,
    format: 'esm',
    packages: 'external',
    write: false,
    metafile: true,
  });
  expect(Object.keys(metafile.inputs).filter((path) => !isRuntime(path))).toEqual([]);
  const packages = Object.values(metafile.inputs)
    .flatMap(({ imports }) => imports)
    .filter(({ external, path }) => external && !path.startsWith('.') && !path.startsWith('node:'))
    .map(({ path }) => /^(?:@[^/]+\/)?[^/]+/.exec(path)![0]);
  expect(packages).toContain('ai');
  const isOptionalPeer = (name: string) =>
    whole.peerDependencies[name] && whole.peerDependenciesMeta[name]?.optional;
  expect(packages.filter((name) => !isOptionalPeer(name) && !LIBRARIES.includes(name))).toEqual([]);
  expect(Object.keys(whole.peerDependencies).filter((name) => !isOptionalPeer(name))).toEqual([]);
});

test('it weighs under 1.5 MB', () => {
  const files = readdirSync(join(home, 'dist'), { recursive: true, encoding: 'utf8' })
    .map((name) => statSync(join(home, 'dist', name)))
    .filter((stats) => stats.isFile());
  expect(files.reduce((sum, { size }) => sum + size, 0)).toBeLessThan(1_500_000);
});
