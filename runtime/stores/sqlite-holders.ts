import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type Connection, type Driver, IN_MEMORY, isBusy } from './sqlite-database.js';

/** A file manager or a backup may put files of its own in the folder. */
const HOLDER = /^[\da-f-]{36}$/;

/**
 * Tells live holders of runs from dead ones. A holder keeps a lock on an empty file, which the operating
 * system lets go when its process ends. Unlike a timeout, that never mistakes a slow holder for a dead
 * one, and unlike a process id it is not reused. Node has no file locks, so SQLite takes them.
 */
export class Holders {
  readonly #driver: Driver;
  /** Undefined for a database in memory, which nobody else can see. */
  readonly #folder: string | undefined;
  readonly #own = new Map<string, Connection | undefined>();

  constructor(driver: Driver, databasePath: string) {
    this.#driver = driver;
    this.#folder = databasePath === IN_MEMORY ? undefined : `${realpathSync(databasePath)}-locks`;
  }

  /** Call it inside a write transaction, or `sweep` could meet the file before it is locked. */
  add(): string {
    const holder = randomUUID();
    this.#own.set(holder, this.#folder === undefined ? undefined : this.#lock(this.#folder, holder));
    return holder;
  }

  /** Removes the lock file of one of this process's holders, or of a dead one. */
  remove(holder: string): void {
    this.#own.get(holder)?.close();
    this.#own.delete(holder);
    if (this.#folder) rmSync(join(this.#folder, holder), { force: true });
  }

  isAlive(holder: string | null): boolean {
    if (holder === null) return false;
    if (this.#own.has(holder)) return true;
    if (!this.#folder) return false;
    const file = join(this.#folder, holder);
    let probe: Connection | undefined;
    try {
      probe = new this.#driver(file, { readOnly: true });
      probe.exec('PRAGMA schema_version');
      return false;
    } catch (error) {
      if (isBusy(error)) return true;
      if (existsSync(file)) throw error;
      return false;
    } finally {
      probe?.close();
    }
  }

  /** Removes the files that dead holders left. */
  sweep(): void {
    if (!this.#folder || !existsSync(this.#folder)) return;
    for (const name of readdirSync(this.#folder))
      if (HOLDER.test(name) && !this.isAlive(name)) this.remove(name);
  }

  close(): void {
    for (const holder of this.#own.keys()) this.remove(holder);
  }

  #lock(folder: string, holder: string): Connection {
    mkdirSync(folder, { recursive: true });
    const lock = new this.#driver(join(folder, holder));
    try {
      lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
      return lock;
    } catch (error) {
      lock.close();
      throw error;
    }
  }
}
