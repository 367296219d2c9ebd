import { mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject } from 'vitest';

export const repository = fileURLToPath(new URL('../..', import.meta.url));

export const compilerOptions = {
  target: 'es2022',
  lib: ['es2023'],
  module: 'nodenext',
  strict: true,
  skipLibCheck: true,
  types: [],
};

/** An empty folder that is removed when the test run ends. */
export function scratchFolder() {
  return realpathSync(mkdtempSync(join(inject('scratch'), 'p-')));
}

export function writeFiles(root: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
}

const OWN_PACKAGES = { toolwright: '.', 'toolwright-runtime': 'runtime' };

/** A user's project, with this package and the `packages` of its own node_modules linked in. */
export function createProject(files: Record<string, string>, packages: string[] = []) {
  const root = scratchFolder();
  writeFiles(root, {
    'package.json': JSON.stringify({ name: 'shop', type: 'module' }),
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    ...files,
  });
  for (const name of ['toolwright', ...packages]) {
    const link = join(root, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(repository, OWN_PACKAGES[name] ?? `node_modules/${name}`), link, 'junction');
  }
  return root;
}
