// Which file an import means to TypeScript.

import { existsSync, statSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { extname, join, resolve } from 'node:path';
import { createPathsMatcher, type PathsMatcher } from 'get-tsconfig';
import { type EmitSettings, isInstalled } from '../transformer/index.js';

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

const matchers = new WeakMap<EmitSettings, PathsMatcher | null>();

/** The file that a tsconfig's `paths` give for an import. */
export function aliasedSource(specifier: string, settings: EmitSettings): string | undefined {
  if (isBuiltin(specifier)) return undefined;
  if (!matchers.has(settings)) {
    // The targets are absolute, so the place of the tsconfig does not matter.
    const config = { compilerOptions: { paths: settings.paths as Record<string, string[]> } };
    matchers.set(settings, createPathsMatcher({ path: resolve('tsconfig.json'), config }));
  }
  const places = matchers.get(settings)?.(specifier) ?? [];
  // An alias that points at declarations only gives types to an installed package.
  const source = places.map(sourceAt).find((path) => path !== undefined && !/\.d\.[cm]?ts$/.test(path));
  return source && !isInstalled(source) ? source : undefined;
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}
