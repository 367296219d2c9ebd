import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createProject } from '../../support/project.js';

const repository = join(import.meta.dirname, '../../..');
const read = (path: string) => readFileSync(join(repository, path), 'utf8');

test("TypeScript's licence and notice go with the copy of its client", () => {
  for (const name of ['LICENSE', 'NOTICE.txt'])
    expect(read('dist/transformer/LICENSES.txt')).toContain(read(`node_modules/typescript/${name}`));
});

test('another version of TypeScript in place of our own is refused, with the way out', () => {
  const root = createProject({
    'copy/package.json': read('package.json'),
    'copy/node_modules/typescript/package.json': '{ "name": "typescript", "version": "5.9.3" }',
  });
  for (const name of ['index.js', 'pipeline.js'])
    cpSync(join(repository, 'dist/transformer', name), join(root, 'copy/dist/transformer', name));
  const script = "new (require('./copy/dist/transformer/index.js').Compiler)({ cache: false }).compile()";
  expect(() => execFileSync(process.execPath, ['-e', script], { cwd: root, stdio: 'pipe' })).toThrow(
    /Toolwright needs its own typescript 7\.[\d.]+, and found 5\.9\.3 .* "overrides"/,
  );
});
