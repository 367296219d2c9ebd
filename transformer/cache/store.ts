import { createHash, hash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { findUp } from '../project/locate.js';
import { replaceFile } from './replace-file.js';

/** Past this, the entries that were written longest ago are removed. */
const MAX_BYTES = 256 * 1024 * 1024;

const SEAL_BYTES = 32;

/**
 * Plain data under `node_modules/.cache/toolwright`, which any number of processes may share. A `name` has one entry at a
 * time, and the entry is given back only for the `key` that it was written with. A project without `node_modules` has none.
 */
export class Store {
  readonly #folder: string | undefined;
  readonly #version: string;
  #isPruned = false;

  constructor(directory: string, version: string) {
    this.#version = version;
    const modules = findUp(directory, 'node_modules');
    this.#folder = modules && join(modules, '.cache', 'toolwright');
  }

  read(name: string, key: string): unknown {
    if (!this.#folder) return undefined;
    try {
      const entry = readFileSync(join(this.#folder, hash('sha256', name)));
      const data = entry.subarray(SEAL_BYTES);
      return this.#sealOf(name, key, data).equals(entry.subarray(0, SEAL_BYTES))
        ? deserialize(data)
        : undefined;
    } catch {
      return undefined;
    }
  }

  write(name: string, key: string, value: unknown): void {
    if (!this.#folder) return;
    const data = serialize(value);
    try {
      mkdirSync(this.#folder, { recursive: true });
      if (!this.#isPruned) prune(this.#folder);
      this.#isPruned = true;
      replaceFile(
        join(this.#folder, hash('sha256', name)),
        Buffer.concat([this.#sealOf(name, key, data), data]),
      );
    } catch {
      // A disk that is full or read-only costs the next build time, and must not fail this one.
    }
  }

  /** A key for a host's own cache, which also changes with the compiler's version. */
  digestOf(key: string): string {
    return hash('sha256', this.#version + key);
  }

  /** An entry that is torn, or was written for anything else, does not match its seal. */
  #sealOf(name: string, key: string, data: Buffer): Buffer {
    const head = JSON.stringify([this.#version, process.versions.v8, name, key.length]);
    return createHash('sha256').update(head).update(key).update(data).digest();
  }
}

function prune(folder: string): void {
  const entries = readdirSync(folder).flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats?.isFile() ? { name, stats } : [];
  });
  let bytes = 0;
  for (const { name, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    bytes += stats.size;
    if (bytes > MAX_BYTES) rmSync(join(folder, name), { force: true });
  }
}
