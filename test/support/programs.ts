import { existsSync } from 'node:fs';
import { join } from 'node:path';

/** A program that integration tests need besides the stock Node: `node` (24), `postgres`, `temporal` and so on. */
export function program(name: string) {
  const folder = process.env.TOOLWRIGHT_TEST_BIN;
  if (!folder)
    throw new Error(`Set TOOLWRIGHT_TEST_BIN to a folder that has ${name}. CONTRIBUTING.md says how.`);
  return join(folder, name);
}

/** The newest Node that fits a version, such as `22`. Each has a folder of its own beside that of the other programs. */
export function nodeOf(version: string) {
  const path = join(program('..'), `../toolwright-node-${version}/bin/node`);
  if (!existsSync(path))
    throw new Error(`There is no Node ${version} at ${path}. CONTRIBUTING.md says how to get it.`);
  return path;
}
