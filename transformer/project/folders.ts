// What a folder holds, as far as it can change a compilation.

import { type Dirent, readdirSync, realpathSync } from 'node:fs';
import { attempt, statsOf } from './stats.js';

export interface Listing {
  readonly scripts: readonly string[];
  readonly folders: readonly string[];
}

export const MANIFEST_FILE = 'toolwright.manifest.json';

export const SCRIPT = /\.[cm]?[jt]sx?$/;
export const TYPESCRIPT = /\.[cm]?tsx?$/;
const IMPORTABLE = /\.(?:[cm]?[jt]sx?|json)$/;

export function withoutExtension(path: string): string {
  return path.replace(SCRIPT, '');
}

export function realPathOf(path: string): string | undefined {
  return attempt(() => realpathSync.native(path));
}

function entriesOf(path: string): Dirent[] {
  return attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];
}

export function listingOf(path: string): Listing {
  const scripts: string[] = [];
  const folders: string[] = [];
  for (const entry of entriesOf(path)) {
    const linked = entry.isSymbolicLink() ? statsOf(`${path}/${entry.name}`) : entry;
    if (linked?.isDirectory()) folders.push(entry.name);
    else if (linked && SCRIPT.test(entry.name)) scripts.push(entry.name);
  }
  return { scripts: scripts.sort(), folders };
}

/** `seen` ends the search where links form a loop. */
export function holdsAny(
  path: string,
  isSource: (name: string) => boolean,
  seen = new Set<unknown>(),
): boolean {
  const real = realPathOf(path);
  if (seen.has(real)) return false;
  seen.add(real);
  const { scripts, folders } = listingOf(path);
  return scripts.some(isSource) || folders.some((name) => holdsAny(`${path}/${name}`, isSource, seen));
}

/**
 * A text that changes whenever an import could find another file in this folder, or nothing if there is no folder. A
 * build's output leaves it the same: the manifest, and JavaScript beside the TypeScript that an import finds first.
 */
export function lookupsIn(path: string): string | undefined {
  if (!statsOf(path)?.isDirectory()) return undefined;
  const files = entriesOf(path).filter((entry) => IMPORTABLE.test(entry.name) && !entry.isDirectory());
  const typed = files.filter(({ name }) => TYPESCRIPT.test(name));
  const outputs = new Set(typed.map(({ name }) => name.replace(/(?:\.d)?\.([cm]?)tsx?$/, '.$1js')));
  const found = files
    .filter(({ name }) => name !== MANIFEST_FILE && !outputs.has(name))
    .map((entry) => entry.name + (entry.isSymbolicLink() ? realPathOf(`${path}/${entry.name}`) : ''));
  return [realPathOf(path), ...found.sort()].join('\0');
}
