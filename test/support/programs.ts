import { join } from 'node:path';

/** A program that integration tests need besides the stock Node: `node` (24), `postgres`, `temporal` and so on. */
export function program(name: string) {
  const folder = process.env.TOOLWRIGHT_TEST_BIN;
  if (!folder)
    throw new Error(`Set TOOLWRIGHT_TEST_BIN to a folder that has ${name}. CONTRIBUTING.md says how.`);
  return join(folder, name);
}
