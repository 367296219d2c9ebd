// How long each thing that expires is kept in a store, in milliseconds. Runs and threads last until they are pruned.

export const HOUR_MS = 3_600_000;

/** A handle whose edge has conversation scope, and a framework's paused call. Other handles last an hour. */
export const MONTH_MS = 720 * HOUR_MS;

/** The pieces of a large value on Temporal. A workflow sends those of an argument again if they are gone. */
export const PIECE_MS = 168 * HOUR_MS;

/** The mark that a thread was deleted, for runs that the store does not keep. */
export const DELETION_MS = 8760 * HOUR_MS;

export function after(lifetimeMs: number): Date {
  return new Date(Date.now() + lifetimeMs);
}
