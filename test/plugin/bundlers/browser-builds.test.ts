import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { rspack } from '@rspack/core';
import * as esbuild from 'esbuild';
import { rolldown } from 'rolldown';
import { rollup } from 'rollup';
import stripTypes from 'rollup-plugin-esbuild';
import forEsbuild from 'toolwright/esbuild';
import forRolldown from 'toolwright/rolldown';
import forRollup from 'toolwright/rollup';
import forRspack from 'toolwright/rspack';
import forVite from 'toolwright/vite';
import forWebpack from 'toolwright/webpack';
import * as vite from 'vite';
import { expect, test } from 'vitest';
import webpack from 'webpack';
import { createProject, repository } from '../../support/project.js';
import { tool } from '../support/projects.js';

const files = {
  'index.html': '<script type="module" src="/page.ts"></script>',
  'page.ts': 'console.log(1);',
  'script.js': 'console.log(1);',
  'client.ts': tool('highlight'),
  'server.ts': `import { EOL } from 'node:os';\nconsole.log(EOL);\n${tool('payOut')}`,
};

const likeWebpack = (bundler, plugin) => (root, options, settings) =>
  new Promise((done, fail) => {
    const config = {
      mode: 'none',
      context: root,
      entry: './script.js',
      output: { path: join(root, 'dist') },
    };
    bundler({ ...config, ...settings, plugins: [plugin(options)] }, (error, stats) =>
      error || stats.hasErrors() ? fail(error ?? new Error(stats.toString())) : done(stats),
    );
  });

const likeRollup =
  (bundler, plugins) =>
  async (root, options, { entry = 'page.ts', format = 'es', ...settings }) => {
    const bundle = await bundler({
      input: join(root, entry),
      logLevel: 'silent',
      plugins: plugins(options),
      ...settings,
    });
    await bundle.write({ dir: join(root, 'dist'), format });
    await bundle.close();
  };

const resolveRuntime = {
  name: 'resolve',
  resolveId: (id) => (id === 'toolwright' ? join(repository, 'dist/runtime/index.js') : null),
};

const hosts = {
  esbuild: (root, options, { entry = 'page.ts', ...settings }) =>
    esbuild.build({
      absWorkingDir: root,
      entryPoints: [entry],
      outdir: 'dist',
      bundle: true,
      plugins: [forEsbuild(options)],
      ...settings,
    }),
  vite: (root, options, build) =>
    vite.build({ root, configFile: false, logLevel: 'silent', plugins: [forVite(options)], build }),
  rollup: likeRollup(rollup, (options) => [resolveRuntime, stripTypes(), forRollup(options)]),
  rolldown: likeRollup(rolldown, (options) => [forRolldown(options)]),
  webpack: likeWebpack(webpack, forWebpack),
  rspack: likeWebpack(rspack, forRspack),
};

async function writesManifest(host: string, settings: object, options = {}) {
  const root = createProject(files);
  await hosts[host](root, options, settings);
  return existsSync(join(root, 'dist/toolwright.manifest.json'));
}

test.each(Object.keys(hosts))('a default build by %s writes a manifest only when asked', async (host) => {
  expect(await writesManifest(host, {})).toBe(false);
  expect(await writesManifest(host, {}, { manifest: true })).toBe(true);
});

const library = { entry: 'client.ts', external: ['toolwright'] };

test.each([
  ['esbuild', { entry: 'client.ts' }, false],
  ['esbuild', { bundle: false }, false],
  ['esbuild', { ...library, platform: 'browser' }, false],
  ['esbuild', library, true],
  ['esbuild', { platform: 'node' }, true],
  ['rollup', { entry: 'client.ts' }, false],
  ['rollup', library, true],
  ['rollup', { entry: 'server.ts' }, true],
  ['rolldown', { entry: 'client.ts' }, false],
  ['rolldown', { ...library, platform: 'browser' }, false],
  ['rolldown', library, true],
  ['rolldown', { platform: 'node' }, true],
  ['webpack', { target: 'webworker' }, false],
  ['rspack', { target: ['web', 'es2020'] }, false],
])('%s with %j writes one: %s', async (host, settings, expected) => {
  expect(await writesManifest(host, settings)).toBe(expected);
});

test('of the environments of one Vite config, only the server gets one', async () => {
  const root = createProject(files);
  const environments = {
    client: { build: { outDir: 'client' } },
    ssr: { build: { outDir: 'server', rolldownOptions: { input: 'server.ts', external: ['toolwright'] } } },
  };
  const config = { root, configFile: false, logLevel: 'silent', plugins: [forVite()], environments } as const;
  await (await vite.createBuilder(config)).buildApp();
  const written = ['client', 'server'].filter((name) =>
    existsSync(join(root, name, 'toolwright.manifest.json')),
  );
  expect(written).toEqual(['server']);
});
