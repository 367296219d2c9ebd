// `node --watch` restarts a program for the files that it loaded, and a file of types is never loaded.

import { existsSync } from 'node:fs';

/** Node sets this in the process that it watches. */
export const isWatched = process.env.WATCH_REPORT_DEPENDENCIES !== undefined;

/** Sends the message with which Node's own loader tells the watcher of a file. Only the main thread can. */
export function watchAlso(paths: readonly string[]): void {
  if (process.connected) process.send?.({ 'watch:require': paths.filter((path) => existsSync(path)) });
}
