// TypeScript asks about a folder before it looks for a file there, except where another file names the file in full.

import type { Disk } from './disk.js';
import { listingOf, realPathOf } from './folders.js';
import { namedBy } from './locate.js';
import { attempt } from './stats.js';

/** Notes a file that TypeScript reads, and whether the files that it names exist. */
export function noteRead(disk: Disk, path: string): void {
  const bytes = disk.noteContent(path);
  const isPackage = path.endsWith('/package.json');
  if (!bytes || !(isPackage || bytes.includes('<reference'))) return;
  // What an installed package names was installed with it.
  if (realPathOf(path)?.split(/[\\/]/).includes('node_modules')) return;
  const text = new TextDecoder().decode(bytes);
  for (const name of isPackage ? targetsIn(text) : referencesIn(text)) {
    const file = namedBy(path, name);
    if (name.includes('*')) noteTree(disk, file.replace(/\/[^/]*\*.*/, ''), new Set());
    else disk.exists(file);
  }
}

function targetsIn(packageJson: string): string[] {
  const { exports, imports } = Object(attempt(() => JSON.parse(packageJson))) as Record<string, unknown>;
  return JSON.stringify([exports, imports]).match(/(?<=")\.\/[^"]+\.[cm]?tsx?(?="[^:])/g) ?? [];
}

function referencesIn(code: string): string[] {
  return Array.from(code.matchAll(/<reference\s+path\s*=\s*["']([^"'\n]+)/g), ([, name]) => name!);
}

/** `seen` ends the descent where links form a loop. */
function noteTree(disk: Disk, folder: string, seen: Set<unknown>): void {
  disk.noteListing(folder);
  if (seen.has(realPathOf(folder))) return;
  seen.add(realPathOf(folder));
  for (const name of listingOf(folder).folders)
    if (name !== 'node_modules' && !name.startsWith('.')) noteTree(disk, `${folder}/${name}`, seen);
}
