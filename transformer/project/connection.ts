import fs from 'node:fs';
import module from 'node:module';
import nodePath from 'node:path';
import url from 'node:url';
import { version as clientVersion } from 'typescript';
import { type FileSystemCallbacks, serverFS } from 'typescript/fs';
import { API } from 'typescript/sync';
import type { Disk } from './disk.js';
import { noteRead } from './named-files.js';

export const isDefaultLibrary = (path: string): boolean =>
  /(?:typescript[^/]*\/lib|^bundled:.*)\/lib\.[\w.]*d\.ts$/.test(path);

/** TypeScript's process. */
export class Connection {
  readonly #directory: string;
  readonly #disk: Disk;
  #api: API | undefined;

  constructor(directory: string, disk: Disk) {
    this.#directory = directory;
    this.#disk = disk;
  }

  /** Starts the process, unless it is running. */
  open(): API {
    if (this.#api) return this.#api;
    const disk = this.#disk;
    // The default libraries change only with TypeScript's version, which is part of the cache's key.
    const noting =
      (note: (path: string) => void) =>
      (path: string): typeof serverFS.useOS => {
        if (!isDefaultLibrary(path)) note(path);
        return serverFS.useOS;
      };
    // Each callback is a round trip, and TypeScript tries several names for each import. So the folders that it looks
    // in are noted, and not the names.
    const callbacks: FileSystemCallbacks = {
      directoryExists: (path) => disk.noteLookups(path),
      fileExists: serverFS.useOS,
      realpath: serverFS.useOS,
      stat: noting((path) => disk.exists(path)),
      readFile: noting((path) => noteRead(disk, path)),
      getAccessibleEntries: noting((path) => disk.noteListing(path)),
      writeFile: serverFS.error,
      removeFile: serverFS.error,
    };
    return (this.#api = start({ cwd: this.#directory, fs: callbacks, tsserverPath: nativeProgram() }));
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

/**
 * TypeScript's program is written in Go, and spends a fifth of its time collecting garbage unless `GOGC` lets its heap
 * grow further. The client gives it this process's environment, and takes no other.
 */
function start(options: ConstructorParameters<typeof API>[0]): API {
  if (process.env.GOGC !== undefined) return new API(options);
  process.env.GOGC = '300';
  try {
    return new API(options);
  } finally {
    delete process.env.GOGC;
  }
}

/** The build copies TypeScript's client into our own file, from where the client could not find its program. */
function nativeProgram(): string {
  const require = module.createRequire(import.meta.url);
  const manifest = require.resolve('typescript/package.json');
  const { version } = require(manifest) as { version: string };
  // The protocol between the two has no version of its own.
  if (version !== clientVersion) {
    throw new Error(
      `Toolwright needs its own typescript ${clientVersion}, and found ${version} in ${nodePath.dirname(manifest)}. ` +
        'Leave toolwright out of any "overrides" or "resolutions" for typescript, and install again.',
    );
  }
  const lookup = require(nodePath.join(manifest, '../lib/getExePath.js')) as {
    default(node: object): string;
  };
  return lookup.default({ fs, module, path: nodePath, url });
}
