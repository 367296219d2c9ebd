import { ensure } from '../maps.js';
import { SWEEP_MS } from './lifetimes.js';

/** Options of `sqliteStore` and `postgresStore`. */
export interface RetentionOptions {
  /**
   * For how many milliseconds runs and threads are kept after their last write. Waiting runs and their threads
   * stay. Defaults to for ever.
   */
  readonly retention?: number;
}

export function retentionOf({ retention = Infinity }: RetentionOptions): number {
  if (typeof retention === 'number' && retention > 0) return retention;
  throw new TypeError('retention must be a positive number of milliseconds.');
}

/** By owner and lifetime, when the next sweep is due. */
const nextSweeps = new WeakMap<object, Map<number, number>>();

/**
 * Has `remove` clear away what `owner` has kept for longer than `lifetimeMs`, unless that was done within the last tenth
 * of a lifetime. Callers sweep as they work, so no timer keeps a process alive. If `remove` gives `'unfinished'`, the
 * next call sweeps again.
 */
export function sweep(
  owner: object,
  lifetimeMs: number,
  remove: (before: Date) => Promise<'unfinished' | void>,
): Promise<void> | undefined {
  const next = ensure(nextSweeps, owner, () => new Map<number, number>());
  const now = Date.now();
  if (now < (next.get(lifetimeMs) ?? 0)) return undefined;
  next.set(lifetimeMs, now + Math.min(SWEEP_MS, lifetimeMs / 10));
  return remove(new Date(Math.max(0, now - lifetimeMs))).then((result) => {
    if (result) next.delete(lifetimeMs);
  });
}
