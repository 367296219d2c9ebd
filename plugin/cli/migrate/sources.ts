// The files to look at, by the project that each belongs to.

import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { groupBy } from '../../../transformer/group.js';
import { findUp } from '../../../transformer/project/locate.js';
import { UsageError } from '../command.js';

const isTypeScript = (path: string): boolean => /(?<!\.d)\.[cm]?tsx?$/.test(path);

/** By tsconfig, the files that may declare tools. */
export function sourcesOf(
  paths: readonly string[],
  tsconfig: string | undefined,
): Map<string | undefined, string[]> {
  const files = paths.flatMap((path) => {
    if (!existsSync(path)) throw new UsageError(`There is no file or folder ${path}.`);
    if (statSync(path).isDirectory()) return filesIn(realpathSync(path));
    if (!isTypeScript(path))
      throw new UsageError(`${path} is not a TypeScript source file, so it cannot hold a type.`);
    return realpathSync(path);
  });
  const candidates = [...new Set(files)]
    .filter((path) => /\b(?:tool\s*[(<]|tool\s+as\b|registerTool\b)/.test(readFileSync(path, 'utf8')))
    .map((path) => path.replaceAll(sep, '/'));
  return groupBy(candidates.sort(), (path) => tsconfig ?? findUp(dirname(path), 'tsconfig.json'));
}

function filesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') return [];
    if (entry.isDirectory()) return filesIn(path);
    return entry.isFile() && isTypeScript(path) ? path : [];
  });
}
