// A call that waits for a form is a paused run in the toolbox's store. Its `requestState` is the run's id and a
// token that works once, so it tells the client nothing and there is nothing in it to forge.

import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { type Core, DISPOSABLE, isUnknownRun, type Session, type SessionOptions } from '../../run/index.js';
import type { Json } from '../../schema/schema.js';
import { randomToken } from './handles.js';

export const ANSWER_TIMEOUT_MS = 10 * 60 * 1000;

const NOTE = 'mcp1';
const SWEEP_EVERY_MS = 60_000;
const MAX_SWEPT = 100;

export interface Pause {
  /** A digest of who may answer, and for which call. */
  readonly owner: string;
  /** The last write on each of the call's readings when they were taken. */
  readonly writes: readonly Json[];
  /** How many answers to the open question were refused. */
  readonly badAnswers: number;
}

const nextSweeps = new WeakMap<Core, number>();

/** Gives the `requestState`. */
export function pause(session: Session, state: Pause): string {
  const token = randomToken();
  session.note(NOTE, { ...state, token, until: Date.now() + ANSWER_TIMEOUT_MS });
  return `${session.id}.${token}`;
}

/** Does `work` on the paused run, and uses the state up. An attempt by another caller fails and leaves the state valid. */
export async function redeem<Value>(
  core: Core,
  requestState: string,
  owner: string,
  options: SessionOptions,
  work: (session: Session, state: Pause) => Promise<Value>,
): Promise<Value> {
  const message =
    'This requestState was already used, has expired, or is not for this call. This request ran nothing.';
  const refusal = new ProtocolError(ProtocolErrorCode.InvalidParams, message, {
    reason: 'invalid_request_state',
  });
  const [, id, token] = /^([\w-]{1,80})\.([\w-]+)$/.exec(requestState) ?? [];
  if (!id?.startsWith(DISPOSABLE)) throw refusal;
  try {
    return await core.reopen(id, options, (session) => {
      const state = session.noted(NOTE) as unknown as (Pause & { token: string; until: number }) | null;
      if (state?.owner !== owner || state.token !== token || state.until < Date.now()) throw refusal;
      session.note(NOTE, null);
      return work(session, state);
    });
  } catch (thrown) {
    throw isUnknownRun(thrown) ? refusal : thrown;
  }
}

/** Cancels the calls whose forms nobody answered, whichever process asked. Calls drive it, so it needs no timer. */
export function sweep(core: Core): Promise<void> | undefined {
  if (Date.now() < (nextSweeps.get(core) ?? 0)) return undefined;
  nextSweeps.set(core, Date.now() + SWEEP_EVERY_MS);
  return core.store.waiting().then(async (runs) => {
    const before = Date.now() - ANSWER_TIMEOUT_MS;
    const expired = runs.filter(
      (run) => run.id.startsWith(DISPOSABLE) && run.interrupts[0] && +run.updatedAt < before,
    );
    for (const { id } of expired.slice(0, MAX_SWEPT)) {
      await core
        .reopen(id, { storeOnPause: true }, (session) => session.resume(undefined, AbortSignal.abort()))
        .catch((thrown: unknown) => {
          if (!isUnknownRun(thrown)) throw thrown;
        });
    }
    if (expired.length > MAX_SWEPT) nextSweeps.delete(core);
  });
}
