// How long each thing that expires is kept, in milliseconds. Runs and threads last for their store's `retention`.

const MINUTE = 60_000;
const HOUR = 3_600_000;
const DAY = 86_400_000;

/** A handle that was given to a loop that is not ours. */
export const HANDLE_MS = HOUR;

/** A handle whose edge has conversation scope, and whatever else a later message of a chat may refer to. */
export const CONVERSATION_MS = 30 * DAY;

/** A framework's paused call, and what leads back to it. */
export const PAUSED_CALL_MS = 30 * DAY;

/** An MCP form that waits for its answer. */
export const FORM_MS = 10 * MINUTE;

/** The mark that an MCP caller has read untrusted text. A server cannot see when a chat ends, so the mark expires. */
export const UNTRUSTED_MS = HOUR;

/** The connection of an MCP session after its last request. A later request opens it again. */
export const IDLE_SESSION_MS = DAY;

/** The mark that a client has ended its MCP session. */
export const ENDED_SESSION_MS = 30 * DAY;

/** A Temporal run whose large request has not arrived whole. */
export const PARTIAL_REQUEST_MS = 10 * MINUTE;

/** The pieces of a large value on Temporal. A workflow sends those of an argument again if they are gone. */
export const PIECE_MS = 7 * DAY;

/** The mark that a thread was deleted, for runs that the store does not keep. */
export const DELETION_MS = 365 * DAY;

/** The receipt by which Postgres knows that an addition to a thread is being sent again. */
export const RECEIPT_MS = HOUR;

/** The longest time between two sweeps of a store that is in use. */
export const SWEEP_MS = HOUR;

/** The last moment that a `Date` can hold. */
const END_OF_TIME = 8.64e15;

export function after(lifetimeMs: number): Date {
  return new Date(Math.min(Date.now() + lifetimeMs, END_OF_TIME));
}
