import { HOUR_MS } from './lifetimes.js';

/** Options of `sqliteStore` and `postgresStore`. */
export interface RetentionOptions {
  /**
   * For how many milliseconds runs and threads are kept after their last write. Waiting runs and their threads
   * stay. Defaults to for ever.
   */
  readonly retention?: number;
}

/** Says when a store is to prune. Its own use drives that, so it needs no timer and keeps no process alive. */
export class Sweeper {
  #sweptAt = -Infinity;

  /** The date to prune before, if a sweep is due. Without a retention only what has expired by itself goes. */
  due({ retention = Infinity }: RetentionOptions): Date | undefined {
    const now = Date.now();
    if (now < this.#sweptAt + Math.min(HOUR_MS, retention / 10)) return undefined;
    this.#sweptAt = now;
    return new Date(Math.max(0, now - retention));
  }
}

export function checkRetention({ retention = Infinity }: RetentionOptions): void {
  if (typeof retention !== 'number' || !(retention > 0))
    throw new TypeError('retention must be a positive number of milliseconds.');
}
