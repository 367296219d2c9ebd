// Jest remembers what it has transformed for as long as the process lives and its config gives the same JSON, and asks
// a transformer again only for a file that was saved. In watch mode under `--runInBand`, that would keep an old schema.

import { statSync } from 'node:fs';

const watched = new Set<string>();

const timeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;

/** Makes the JSON of the transformer's options, which are part of the config, change whenever one of the files does. */
export function reviseWith(options: object, paths: readonly string[]): void {
  for (const path of paths) watched.add(path);
  if ('toJSON' in options) return;
  const value = (): object => ({
    ...options,
    revision: [...watched].reduce((latest, path) => Math.max(latest, timeOf(path)), 0),
  });
  Reflect.defineProperty(options, 'toJSON', { value });
}
