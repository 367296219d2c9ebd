import { readdirSync } from 'node:fs';
import { join, win32 } from 'node:path';
import { expect, test } from 'vitest';
import { namedBy } from '../../../dist/transformer/project/locate.js';
import { cli } from '../../support/cli.js';
import { read, run } from '../../support/processes.js';
import { createProject } from '../../support/project.js';
import { tool } from '../support/projects.js';

/** Builds while the first tries to replace the manifest are refused, as they are on Windows while it is open. */
function buildWithRefusals(refusals: number) {
  const root = createProject({
    'tools.ts': tool('fresh'),
    'out/toolwright.manifest.json': 'old',
    'held.cjs': `const fs = require('node:fs');
      const { renameSync } = fs;
      let left = ${refusals};
      fs.renameSync = (from, to) => {
        if (to.endsWith('toolwright.manifest.json') && left-- > 0) throw Object.assign(new Error('EPERM'), { code: 'EPERM' });
        renameSync(from, to);
      };`,
  });
  const { status } = run(root, process.execPath, ['-r', './held.cjs', cli, 'build', '--outDir', 'out']);
  expect(readdirSync(join(root, 'out'))).toEqual(['tools.js', 'toolwright.manifest.json']);
  return [status, read(root, 'out/toolwright.manifest.json')];
}

test('a build waits for a manifest that another program has open', () => {
  expect(buildWithRefusals(5)).toEqual([0, expect.stringContaining('fresh')]);
});

test('a manifest that stays open fails the build, and is left whole', () => {
  expect(buildWithRefusals(Infinity)).toEqual([1, 'old']);
});

test.each([
  ['//server/share/app/src/a.ts', '../types.ts', '//server/share/app/types.ts'],
  ['//wsl.localhost/Ubuntu/app/package.json', './src/*.ts', '//wsl.localhost/Ubuntu/app/src/*.ts'],
  ['C:/app/a.ts', './b.ts', 'C:/app/b.ts'],
])('on Windows, %s names %s', (file, name, expected) => {
  expect(namedBy(file, name, win32)).toBe(expected);
});
