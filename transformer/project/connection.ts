import { createRequire } from 'node:module';
import type * as TypeScriptFs from 'typescript/fs';
import type * as TypeScript from 'typescript/sync';
import type { Disk } from './disk.js';
import { noteRead } from './named-files.js';

export const isDefaultLibrary = (path: string): boolean =>
  /(?:typescript[^/]*\/lib|^bundled:.*)\/lib\.[\w.]*d\.ts$/.test(path);

/** TypeScript's process. Its API is loaded only when it is opened, which a cached project never needs. */
export class Connection {
  readonly #directory: string;
  readonly #disk: Disk;
  #api: TypeScript.API | undefined;

  constructor(directory: string, disk: Disk) {
    this.#directory = directory;
    this.#disk = disk;
  }

  /** Starts the process, unless it is running. */
  open(): TypeScript.API {
    if (this.#api) return this.#api;
    const require = createRequire(import.meta.url);
    const { API } = require('typescript/sync') as typeof TypeScript;
    const { serverFS } = require('typescript/fs') as typeof TypeScriptFs;
    const disk = this.#disk;
    // The default libraries change only with TypeScript's version, which is part of the cache's key.
    const noting =
      (note: (path: string) => void) =>
      (path: string): typeof TypeScriptFs.serverFS.useOS => {
        if (!isDefaultLibrary(path)) note(path);
        return serverFS.useOS;
      };
    // Each callback is a round trip, and TypeScript tries several names for each import. So the folders that it looks
    // in are noted, and not the names.
    const fs: TypeScriptFs.FileSystemCallbacks = {
      directoryExists: (path) => disk.noteLookups(path),
      fileExists: serverFS.useOS,
      realpath: serverFS.useOS,
      stat: noting((path) => disk.exists(path)),
      readFile: noting((path) => noteRead(disk, path)),
      getAccessibleEntries: noting((path) => disk.noteListing(path)),
      writeFile: serverFS.error,
      removeFile: serverFS.error,
    };
    return (this.#api = new API({ cwd: this.#directory, fs }));
  }

  close(): void {
    try {
      this.#api?.close();
    } catch {
      // Closing sends a last request, which fails if the process has already died, as on Ctrl+C.
    }
    this.#api = undefined;
  }
}
