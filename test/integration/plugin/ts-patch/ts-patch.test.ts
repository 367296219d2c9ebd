import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { createProject, scratchFolder, writeFiles } from '../../../support/project.js';
import { testAsCompiler } from '../../../plugin/build/support/contract.js';
import { node, read, run, startWatching, succeed } from '../../../support/processes.js';
import { shop, shopRun, tsconfig, unsupportedItem } from '../../../plugin/build/support/shop.js';

const entry = { transform: 'toolwright/transformer' };
const programEntry = { ...entry, transformProgram: true };

describe.each([
  { typescript: '6.0', patch: '4.0' },
  { typescript: '5.9', patch: '3.3' },
])('TypeScript $typescript with ts-patch $patch', ({ typescript, patch }) => {
  let tsc: string;

  // In a package of its own: installed in this one, it would take over the `tsc` command.
  beforeAll(() => {
    const folder = scratchFolder();
    writeFiles(folder, { 'package.json': '{}' });
    succeed(folder, 'npm', ['install', '--no-audit', `typescript@${typescript}`, `ts-patch@${patch}`]);
    succeed(folder, 'npx', ['ts-patch', 'install']);
    tsc = join(folder, 'node_modules/typescript/bin/tsc');
  });

  describe.each([
    ['a plain entry', entry],
    ['a transformProgram entry', programEntry],
  ])('given %s', (_, plugin) =>
    testAsCompiler({
      command: () => [tsc],
      withReferences: ['-b'],
      watching: ['--watch', '-b --watch'],
      options: { plugins: [plugin] },
    }),
  );

  test('takes both entries together', () => {
    const root = createProject({ ...shop, 'tsconfig.json': tsconfig({ plugins: [entry, programEntry] }) });
    node(root, tsc);
    expect(JSON.parse(node(root, '--enable-source-maps', 'dist/main.js'))).toMatchObject(shopRun);
  });

  describe('under noEmit, a transformProgram entry', () => {
    const createShop = (files = {}) =>
      createProject({
        ...shop,
        'tsconfig.json': tsconfig({ plugins: [programEntry], noEmit: true }),
        ...files,
      });
    const broken = { 'src/item.ts': unsupportedItem };
    const mended = { 'src/item.ts': shop['src/item.ts'] };

    test.each(['--incremental', '-b', '-b --incremental'])('checks the tools, given %s', (flags) => {
      const root = createShop(broken);
      const again = (files = {}) => {
        writeFiles(root, files);
        return run(root, process.execPath, [tsc, ...flags.split(' ')]);
      };
      expect(again().output).toContain('not_json');
      expect(again().status).not.toBe(0);
      expect(again(mended)).toMatchObject({ status: 0, output: '' });
      const { output } = again({ 'src/item.ts': `${unsupportedItem}export const n: number = '';` });
      expect(output.match(/not_json|TS2322/g)?.sort()).toEqual(['TS2322', 'not_json']);
      expect(existsSync(join(root, 'dist/toolwright.manifest.json'))).toBe(false);
    });

    test.each(['--watch', '-b --watch'])('checks the tools, given %s', async (flags) => {
      const root = createShop(broken);
      const watcher = startWatching(root, [tsc, ...flags.split(' ')]);
      expect(await watcher.after()).toMatch(/not_json[^]*Found 1 error\./);
      expect(await watcher.afterFirst(() => writeFiles(root, mended))).toContain('Found 0 errors');
      expect(await watcher.after(() => writeFiles(root, broken))).toMatch(/not_json[^]*Found 1 error\./);
    });
  });

  test('takes the options of the other plugins, and a warning fails nothing', () => {
    const root = createProject({
      'tsconfig.json': tsconfig({
        plugins: [{ ...entry, manifest: 'meta/tools.json', targets: ['anthropic'] }],
      }),
      'src/tree.ts': `import { toolify } from 'toolwright';
        interface Tree { children: Tree[] }
        export const count = toolify((tree: Tree) => tree.children.length);`,
    });
    expect(node(root, tsc)).toMatch(/src\/tree\.ts:3:\d+ - warning/);
    expect(read(root, 'dist/meta/tools.json')).toContain('#count');
    expect(existsSync(join(root, 'dist/toolwright.manifest.json'))).toBe(false);
  });
});
