import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { createProject, scratchFolder, writeFiles } from '../../support/project.js';
import { testAsCompiler } from '../../tsc/support/contract.js';
import { node, read, succeed } from '../../tsc/support/processes.js';
import { shop, shopRun, tsconfig } from '../../tsc/support/shop.js';

const entry = { transform: 'toolwright/transformer' };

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

  testAsCompiler({
    command: () => [tsc],
    withReferences: ['-b'],
    watching: ['--watch', '-b --watch'],
    options: { plugins: [entry] },
  });

  test.each([
    ['alone', [{ ...entry, transformProgram: true }]],
    ['beside a plain one', [entry, { ...entry, transformProgram: true }]],
  ])('takes a transformProgram entry %s', (_, plugins) => {
    const root = createProject({ ...shop, 'tsconfig.json': tsconfig({ plugins }) });
    node(root, tsc);
    expect(JSON.parse(node(root, '--enable-source-maps', 'dist/main.js'))).toMatchObject(shopRun);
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
