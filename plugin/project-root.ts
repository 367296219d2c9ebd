import { existsSync } from 'node:fs';
import { dirname, resolve, sep } from 'node:path';
import { findUp } from '../transformer/project/locate.js';
import type { ToolwrightOptions } from './options.js';

/**
 * Where the search for a tsconfig begins: the host's root, unless that has none or the entry is elsewhere, as when a script
 * builds another folder. `entries` is the host's setting, in any of its shapes.
 */
export function projectRoot(root: string, { tsconfig }: ToolwrightOptions, entries: unknown): string {
  const entry = stringsIn(entries)
    .map((one) => resolve(root, one))
    .find((path) => /\.[cm]?tsx?$/.test(path) && existsSync(path));
  if (tsconfig !== undefined || !entry) return root;
  const isInside = entry.startsWith(resolve(root) + sep);
  if (isInside && findUp(root, 'tsconfig.json')) return root;
  const own = findUp(dirname(entry), 'tsconfig.json');
  return own ? dirname(own) : isInside ? root : dirname(entry);
}

function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}
