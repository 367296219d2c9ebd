import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ToolBuild } from '../tool-build.js';

const WRITTEN_BY_HAND = /(?<!\.d)\.[cm]?tsx?$/;

/** What Rollup and Rolldown should watch. Neither can be relied on to see a missing file arrive, except through its folder. */
export class WatchList {
  /** Kept for good, because Rollup ignores all the files of a folder that it has stopped watching. */
  readonly #folders = new Set<string>();

  paths({ watchFiles, compilation }: ToolBuild): string[] {
    const present = new Set(watchFiles.filter(existsSync));
    if (compilation.hasErrors) {
      const sourceFolders = new Set([...present].filter((path) => WRITTEN_BY_HAND.test(path)).map(dirname));
      for (const folder of watchFiles.filter((path) => !present.has(path)).map(dirname)) {
        // The top of a package also holds the output, and writing that would start the next build.
        if (sourceFolders.has(folder) && !existsSync(join(folder, 'package.json'))) this.#folders.add(folder);
      }
    }
    return [...present, ...this.#folders];
  }
}
