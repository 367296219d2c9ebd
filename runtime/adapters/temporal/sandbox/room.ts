import { workflowInfo } from '@temporalio/workflow';
import { MAX_PAYLOAD_BYTES } from '../pieces.js';
import type { ServerLimits } from '../protocol.js';

/** The rest of the history is for the work that is under way, and for the run's ending. */
const USABLE = 0.8;

/** An operation was not begun, since the history has no room for it. */
export class NoRoom extends Error {}

/** What is left of the server's limits for this workflow. Past them Temporal would terminate it in mid-step. */
export class Room {
  /** Bytes that the history is yet to get. */
  promised = 0;
  /** Half of what the server allows, since cancelled activities count for a while. */
  readonly maxPending: number;
  readonly #bytes: number;
  readonly #events: number;
  /** What the results of the pending activities may take. */
  #reserved = 0;
  #isFull = false;

  constructor(limits: ServerLimits = {}) {
    const { historyBytes = 50 * 2 ** 20, historyEvents = 51_200, pendingActivities = 2000 } = limits;
    this.#bytes = historyBytes;
    this.#events = historyEvents;
    this.maxPending = Math.ceil(pendingActivities / 2);
  }

  /** From here on, what has been sent once is not sent again. */
  get isScarce(): boolean {
    return workflowInfo().historySize > this.#bytes / 5;
  }

  /** Once true it stays so: a call that skipped a check for lack of room must not go on to run. */
  get isFull(): boolean {
    return (this.#isFull ||= !this.fits(0) || workflowInfo().historyLength > USABLE * this.#events);
  }

  get reason(): string {
    const limits = `${this.#events} events and ${Math.round(this.#bytes / 2 ** 20)} MB`;
    return `This run's history is near Temporal's limits of ${limits}, so it begins nothing more.`;
  }

  /** Tells one of `pending` activities how large its result may be, so that all of them together cannot fill the history. */
  async reserve<Result>(pending: number, schedule: (bytes: number) => Promise<Result>): Promise<Result> {
    const left = this.#bytes - workflowInfo().historySize - this.promised - this.#reserved;
    const bytes = Math.min(MAX_PAYLOAD_BYTES, Math.floor(left / 2 / pending));
    this.#reserved += bytes;
    try {
      return await schedule(bytes);
    } finally {
      this.#reserved -= bytes;
    }
  }

  fits(bytes: number): boolean {
    return workflowInfo().historySize + this.promised + bytes <= USABLE * this.#bytes;
  }
}
