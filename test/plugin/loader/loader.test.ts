import { createRequire } from 'node:module';
import { join } from 'node:path';
import { rspack } from '@rspack/core';
import { withToolwright } from 'toolwright/next';
import { describe, expect, test } from 'vitest';
import webpack from 'webpack';
import { writeFiles } from '../../support/project.js';
import { bundleText } from '../support/hosts.js';
import { smallProject, speeds, tool } from '../support/projects.js';

const stripsTypes = createRequire(import.meta.url).resolve('esbuild-loader');

describe.each([
  ['webpack', webpack],
  ['Rspack', rspack],
])('toolwright/loader in %s', (_, bundler) => {
  /** Gives a function that builds, with the bundler's own cache kept between builds. */
  function builder(root: string, entry = './src/main.ts', options = {}) {
    const compiler = bundler({
      context: root,
      entry,
      output: { path: join(root, 'dist') },
      mode: 'development',
      devtool: false,
      cache: true,
      externals: { toolwright: 'toolwright' },
      resolve: { extensionAlias: { '.js': ['.ts', '.js'] } },
      module: {
        rules: [
          { test: /\.ts$/, loader: stripsTypes },
          { test: /\.ts$/, enforce: 'pre', loader: 'toolwright/loader', options },
        ],
      },
    });
    return () =>
      new Promise<{ errors: string[]; warnings: string[]; files: string[] }>((resolve, reject) =>
        compiler.run((error, stats) => {
          if (error) return reject(error);
          const { errors, warnings, fileDependencies } = stats.compilation;
          const texts = (all) => [...all].map(({ message }) => message);
          resolve({ errors: texts(errors), warnings: texts(warnings), files: [...fileDependencies] });
        }),
      );
  }

  test('compiles tools, watches their types and follows them', async () => {
    const root = smallProject();
    const build = builder(root);
    expect(await build()).toEqual({
      errors: [],
      warnings: [],
      files: expect.arrayContaining([join(root, 'src/speed.ts')]),
    });
    expect(bundleText(root)).toContain('slow');
    writeFiles(root, { 'src/speed.ts': speeds('express') });
    await build();
    expect(bundleText(root)).toContain('express');
  });

  test('fails for a mistake in a file that is not imported, and says how many there are', async () => {
    const root = smallProject({ 'src/a.ts': tool('a', 'key: symbol'), 'src/b.ts': tool('b', 'key: symbol') });
    const { errors } = await builder(root)();
    expect(errors[0]).toMatch(/src.a\.ts:3:\d+ - error not_json.*lists all \d+ errors/s);
  });

  test('gives a warning once', async () => {
    const root = smallProject({ 'src/a.ts': tool('a', 'rest: Record<string, number>') });
    const { errors, warnings } = await builder(root, './src/main.ts', { targets: ['openai'] })();
    expect([errors, warnings]).toEqual([[], [expect.stringMatching(/src.a\.ts.* - warning /)]]);
  });
});

describe('withToolwright', () => {
  const theirs = { loaders: ['their-loader'] };
  const config = {
    basePath: '/shop',
    typescript: { tsconfigPath: 'tsconfig.app.json' },
    turbopack: { root: '/', rules: { '*.svg': theirs } },
    webpack: () => ({ module: { rules: [theirs] } }),
  };

  test.each([
    ['an object', () => withToolwright(config)],
    ['a promise', () => withToolwright(Promise.resolve(config))],
    ['a function', () => withToolwright(async (basePath: string) => ({ ...config, basePath }))('/shop')],
  ])('keeps all that %s has set', async (_, wrapped) => {
    const result = await wrapped();
    expect(result).toMatchObject({ ...config, webpack: expect.any(Function) });
    const use = { loader: expect.any(String), options: { tsconfig: 'tsconfig.app.json' } };
    expect(result.webpack().module.rules).toMatchObject([theirs, { use }]);
    expect(Object.values(result.turbopack.rules)).toContainEqual([
      expect.objectContaining({ loaders: [use] }),
    ]);
  });
});
