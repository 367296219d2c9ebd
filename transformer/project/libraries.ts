import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { remembered } from '../memoize.js';
import type { Files } from './files.js';
import { MANIFEST_FILE } from './folders.js';
import { isInstalled } from './locate.js';
import { entriesOf, jsonAt } from './packages.js';

/** Tells which installed packages may hold compiled tools, before TypeScript has opened any of them. */
export class Libraries {
  readonly #files: Files;
  readonly #verdicts = new Map<string, boolean>();

  constructor(files: Files) {
    this.#files = files;
  }

  /** Gives nothing if the specifier names no package. */
  mayHaveTools(specifier: string, importer: string): boolean | undefined {
    if (isBuiltin(specifier) || /^(?:bun|cloudflare):/.test(specifier)) return false;
    const home = this.#homeOf(/^(?:@[^/]*\/)?[^/]*/.exec(specifier)![0], dirname(importer));
    if (!home) return undefined;
    return remembered(this.#verdicts, home, () => this.#leadsToTools(home));
  }

  #homeOf(name: string, directory: string): string | undefined {
    const file = this.#files.nearest(directory, `node_modules/${name}/package.json`);
    return file && this.#files.realFolder(dirname(file));
  }

  /** A package may hand on the classes of those that it depends on. One of the workspace may have tools as source. */
  #leadsToTools(start: string): boolean {
    const homes = new Set([start]);
    for (const directory of homes) {
      if (!isInstalled(directory)) return true;
      const json = jsonAt(this.#files, join(directory, 'package.json'));
      const folders = new Set([directory, ...entriesOf({ directory, json }).map(dirname)]);
      for (const folder of folders) {
        if (this.#files.exists(join(folder, MANIFEST_FILE))) return true;
        if (folder.length > directory.length) folders.add(dirname(folder));
      }
      for (const name of Object.keys(Object.assign({}, json.dependencies, json.peerDependencies))) {
        const home = this.#homeOf(name, directory);
        if (home) homes.add(home);
      }
    }
    return false;
  }
}
