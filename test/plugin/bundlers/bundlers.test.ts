import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { PATIENCE } from '../../support/patience.js';
import { writeFiles } from '../../support/project.js';
import { bundle, BUNDLERS, bundleText, manifestText, run, watch } from '../support/hosts.js';
import {
  awkwardProject,
  DECORATED_OUTPUT,
  decoratedProject,
  FAILING_LINE,
  smallProject,
  speeds,
  tool,
} from '../support/projects.js';

const PRINT = `console.log(JSON.stringify(await (await import('./dist/main.js')).main()))`;

let reference: string;

beforeAll(() => {
  const compiler = new Compiler({ directory: awkwardProject() });
  const { diagnostics, manifestText: text } = compiler.compile();
  compiler.close();
  expect(diagnostics.map(({ message }) => message)).toEqual([]);
  reference = text;
});

test('the manifest of the awkward project has every tool, with its real types', () => {
  const tools = Object.fromEntries(JSON.parse(reference).tools.map((one) => [one.name, one]));
  expect(Object.keys(tools).sort()).toEqual([
    'ORDERS_fail',
    'ORDERS_lookup',
    'ORDERS_refund',
    'badge',
    'convert',
    'count',
  ]);
  expect(tools.ORDERS_lookup.description).toBe('Trouver une commande, s’il y en a une 📦.');
  expect(tools.ORDERS_refund.inputSchema.properties).toMatchObject({
    reason: { enum: ['late', 'cassé'] },
    amount: { properties: { cents: { type: 'number' } } },
  });
});

describe.each(BUNDLERS)('%s', (host) => {
  test('builds the awkward project, minified, with the same manifest and true stack traces', async () => {
    const root = awkwardProject();
    expect(await bundle(host, root, { minify: true })).toEqual({ errors: [], warnings: [] });
    expect(manifestText(root)).toBe(reference);

    const flags = ['--enable-source-maps', '--disallow-code-generation-from-strings', '--input-type=module'];
    const { stdout, stderr } = await run(root, [...flags, '-e', PRINT]);
    expect(stderr).toBe('');
    const { results, log, stack, tools } = JSON.parse(stdout);
    expect(results).toEqual([{ id: '7', currency: '€' }, '<b>é', 1]);
    expect(new Set(log)).toEqual(new Set(['inline', 'spread', 'shorthand']));
    expect(decodeURI(stack.split('\n')[1])).toContain(`my orders.ts:${FAILING_LINE}:`);
    expect(tools).toEqual(expect.arrayContaining(JSON.parse(reference).tools));
  });

  // Vite and Rolldown leave standard decorators in their output, where Node cannot run them.
  test.each(['vite', 'rolldown'].includes(host) ? (['legacy'] as const) : (['legacy', 'standard'] as const))(
    "keeps another library's %s decorators working",
    async (mode) => {
      const root = decoratedProject(mode);
      expect((await bundle(host, root, { decorators: mode })).errors).toEqual([]);
      expect(await run(root, ['dist/main.js'])).toMatchObject({ stdout: DECORATED_OUTPUT, stderr: '' });
    },
  );

  test('reports every error of a run, with its place, and writes nothing', async () => {
    const root = smallProject({
      'src/a.ts': tool('a', 'callback: () => void'),
      'src/b.ts': tool('b', 'key: symbol'),
    });
    const errors = (await bundle(host, root)).errors.join('\n');
    expect(errors).toMatch(/a\.ts:3:\d+.*not_json/);
    expect(errors).toMatch(/b\.ts:3:\d+.*not_json/);
    expect(existsSync(join(root, 'dist/main.js'))).toBe(false);
    expect(existsSync(join(root, 'dist/toolwright.manifest.json'))).toBe(false);
  });

  test('takes tsconfig, manifest and targets, and passes warnings on once', async () => {
    const root = smallProject({
      'other.json': '{ "extends": "./tsconfig.json", "exclude": ["src/spare.ts"] }',
      'src/tag.ts': tool('tag', 'labels: Record<string, string>'),
    });
    const plugin = { tsconfig: 'other.json', manifest: '../meta/tools.json', targets: ['openai'] };
    const { errors, warnings } = await bundle(host, root, { plugin });
    expect(errors).toEqual([]);
    expect(warnings).toEqual([expect.stringMatching(/tag\.ts:3:\d+.*openai/is)]);
    const { tools } = JSON.parse(readFileSync(join(root, 'meta/tools.json'), 'utf8'));
    expect(tools.map(({ name }) => name).sort()).toEqual(['SHIPPING_ship', 'tag']);
    expect(existsSync(join(root, 'dist/toolwright.manifest.json'))).toBe(false);
  });

  test('follows an indirect type, a mistake, its fix, a deleted tool and a new one while watching', async () => {
    const root = smallProject();
    const watcher = watch(host, root);
    const builds = (word: string) => {
      expect(watcher.last()?.errors).toEqual([]);
      expect(manifestText(root)).toContain(word);
    };
    const serves = (speed: string) => () => {
      builds(speed);
      expect(bundleText(root)).toContain(speed);
    };
    const fails = (code: string) => () => expect(watcher.last()?.errors.join()).toContain(code);
    await vi.waitFor(serves('slow'), PATIENCE);
    await watcher.save({ 'src/speed.ts': speeds('slow', 'express') }, serves('express'));

    const good = manifestText(root);
    await watcher.save({ 'src/speed.ts': 'export type Speed = symbol;' }, fails('not_json'));
    expect(manifestText(root)).toBe(good);
    await watcher.save({ 'src/speed.ts': speeds('overnight') }, serves('overnight'));

    builds('spare');
    rmSync(join(root, 'src/spare.ts'));
    await vi.waitFor(() => expect(JSON.parse(manifestText(root)).tools).toHaveLength(1), PATIENCE);

    await watcher.save({ 'src/parcel.ts': `export type { Parcel } from './later.js';` }, fails('unresolved'));
    await watcher.save(
      { 'src/later.ts': `export type Parcel = { speed: 'eventually' };` },
      serves('eventually'),
    );

    const more = { 'src/fresh.ts': tool('fresh'), 'src/parcel.ts': 'export type Parcel = { speed: 1 };' };
    await watcher.save(more, () => builds('fresh'));

    expect(await watcher.close()).toBe(0);
  });
});

test.each([
  ['webpack', { type: 'filesystem' }],
  ['rspack', { type: 'persistent' }],
])("%s's cache on disk does not keep an old schema", async (host, cache) => {
  const root = smallProject();
  expect(await bundle(host, root, { cache })).toEqual({ errors: [], warnings: [] });
  writeFiles(root, { 'src/speed.ts': speeds('express') });
  expect(await bundle(host, root, { cache })).toEqual({ errors: [], warnings: [] });
  expect(bundleText(root)).toContain('express');
});

test('webpack keeps the last good manifest through an error of another kind, though it cleans and emits', async () => {
  const root = smallProject();
  await bundle('webpack', root);
  const good = manifestText(root);
  writeFiles(root, { 'src/speed.ts': speeds('express'), 'src/main.ts': `import 'not-installed';` });
  expect((await bundle('webpack', root)).errors.join()).toContain('not-installed');
  expect(manifestText(root)).toBe(good);
});
