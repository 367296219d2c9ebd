import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Conversation } from './conversation.js';
import type { Asking, Exchange } from './exchange.js';

export const ANSWER_TIMEOUT_MS = 10 * 60 * 1000;

/** Beyond this many unanswered forms a new question fails its call, so that none loses its place. */
const MAX_WAITING = 10_000;

/** A call, and where its results go. */
export interface Progress {
  readonly conversation: Conversation;
  readonly exchange: Exchange;
  /** To be given to a client that has no other identity. */
  readonly ticket?: string;
}

interface Waiting extends Progress {
  readonly asking: Asking;
  /** Who may answer, and for which call. */
  readonly owner: string;
}

/**
 * The calls that wait for a client to come back with an answer. A `requestState` is a random key into this
 * table and works once, so it tells the client nothing and there is nothing in it to forge.
 */
export class RequestStates {
  readonly #waiting = new Map<string, { waiting: Waiting; release(): void }>();

  isFull(): boolean {
    return this.#waiting.size >= MAX_WAITING;
  }

  issue(waiting: Waiting): string {
    const state = crypto.randomUUID();
    const { signal } = waiting.exchange;
    const release = (): void => {
      this.#waiting.delete(state);
      clearTimeout(timer);
      signal.removeEventListener('abort', release);
    };
    const timer = setTimeout(() => waiting.exchange.abort(), ANSWER_TIMEOUT_MS);
    // A form that nobody answers must not keep the process alive. Only some platforms have this.
    timer.unref?.();
    signal.addEventListener('abort', release);
    this.#waiting.set(state, { waiting, release });
    return state;
  }

  /** Someone else's attempt does not use the state up. */
  redeem(state: string, owner: string): Waiting {
    const entry = this.#waiting.get(state);
    if (entry?.waiting.owner !== owner) {
      throw new ProtocolError(
        ProtocolErrorCode.InvalidParams,
        'This requestState was already used, has expired, or is not for this call. This request ran nothing.',
        { reason: 'invalid_request_state' },
      );
    }
    entry.release();
    return entry.waiting;
  }

  close(): void {
    for (const { waiting } of this.#waiting.values()) waiting.exchange.abort();
  }
}
