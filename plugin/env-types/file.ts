import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { Compilation } from '../../transformer/index.js';
import { envText } from './text.js';

export const ENV_FILE = 'toolwright-env.d.ts';

/** The files that the tsconfig lists, or, if it only refers to others, those that they list. */
export function listedFiles({ configs }: Compilation): string[] {
  const own = configs[0]!.files.size > 0 ? configs.slice(0, 1) : configs;
  return own.flatMap(({ files }) => [...files]);
}

/** TypeScript sees only one that is listed. */
export function envFileOf(compilation: Compilation): string | undefined {
  return listedFiles(compilation).find((path) => path.endsWith(`/${ENV_FILE}`));
}

const refreshed = new WeakSet<Compilation>();

/** Rewrites the project's file of types if it has one that is out of date, and says whether it did. */
export function refreshEnvFile(compilation: Compilation): boolean {
  if (compilation.hasErrors || refreshed.has(compilation)) return false;
  refreshed.add(compilation);
  const path = envFileOf(compilation);
  if (!path || !existsSync(path)) return false;
  const text = envText(compilation);
  // Git may have checked it out with CRLF.
  if (readFileSync(path, 'utf8').replaceAll('\r\n', '\n') === text) return false;
  try {
    writeFileSync(path, text);
    return true;
  } catch (error) {
    // The program runs as well with old types, so sources that are read-only must not fail its build.
    console.warn(`Toolwright cannot update ${path}: ${(error as Error).message}`);
    return false;
  }
}
