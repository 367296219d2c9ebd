// Which file an import means to TypeScript.

import { existsSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import type { EmitSettings } from '../../transformer/index.js';

const SOURCES_OF: Readonly<Record<string, readonly string[]>> = {
  '.js': ['.ts', '.tsx'],
  '.jsx': ['.tsx', '.ts'],
  '.mjs': ['.mts'],
  '.cjs': ['.cts'],
};

const IMPLIED = ['.ts', '.tsx', '.js', '.jsx'];

/** `x.js` finds `x.ts`; `x` finds that too, or `x/index.ts`. */
export function sourceAt(path: string): string | undefined {
  const extension = extname(path);
  const stem = path.slice(0, path.length - extension.length);
  return [
    ...(SOURCES_OF[extension] ?? []).map((one) => stem + one),
    path,
    ...IMPLIED.map((one) => path + one),
    ...IMPLIED.map((one) => join(path, `index${one}`)),
  ].find(isFile);
}

/** The file that `paths` gives: by the exact pattern, or else by the one with the longest prefix. */
export function aliasedSource(specifier: string, paths: EmitSettings['paths']): string | undefined {
  const [best] = Object.entries(paths)
    .flatMap(([pattern, targets]) => {
      const [prefix = '', suffix] = pattern.split('*');
      if (suffix === undefined) return pattern === specifier ? [{ rank: Infinity, targets }] : [];
      const rest = specifier.slice(prefix.length);
      if (!specifier.startsWith(prefix) || !rest.endsWith(suffix)) return [];
      const middle = rest.slice(0, rest.length - suffix.length);
      return [{ rank: prefix.length, targets: targets.map((one) => one.replace('*', () => middle)) }];
    })
    .sort((a, b) => b.rank - a.rank);
  // An alias that points at declarations only gives types to an installed package.
  return best?.targets.map(sourceAt).find((path) => path !== undefined && !/\.d\.[cm]?ts$/.test(path));
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
