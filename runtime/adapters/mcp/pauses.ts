// A call that waits for a form is a paused run in the toolbox's store. Its `requestState` is the run's id and a
// token that works once, so it tells the client nothing and there is nothing in it to forge.

import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { ToolError } from '../../errors.js';
import {
  type Core,
  DISPOSABLE,
  type Host,
  randomToken,
  reopenAlone,
  type Session,
  unknownOutcome,
} from '../../run/index.js';
import { FORM_MS } from '../../stores/lifetimes.js';
import { sweepAbandoned } from '../abandoned.js';

const NOTE = 'mcp1';

export interface Pause {
  /** A digest of who may answer, and for which call. */
  readonly owner: string;
  /** How many answers to the open question were refused. */
  readonly badAnswers: number;
}

/** The note on a paused run. Once its token has been used, it is kept as `spent`. */
type Note = Pause & { readonly token?: string; readonly spent?: string; readonly until: number };

/** Gives the `requestState`. */
export function pause(session: Session, state: Pause): string {
  const token = randomToken();
  session.note(NOTE, { ...state, token, until: Date.now() + FORM_MS });
  return `${session.id}.${token}`;
}

/** Does `work` on the paused run, and uses the state up. An attempt by another caller fails and leaves the state valid. */
export async function redeem<Value>(
  host: Host,
  requestState: string,
  owner: string,
  work: (session: Session, state: Pause) => Promise<Value>,
): Promise<Value> {
  const message =
    'This requestState was already used, has expired, or is not for this call. This request ran nothing, but if it was sent before, the call may have run then.';
  const refusal = new ProtocolError(ProtocolErrorCode.InvalidParams, message, {
    reason: 'invalid_request_state',
  });
  const [, id, token] = /^([\w-]{1,80})\.([\w-]+)$/.exec(requestState) ?? [];
  if (!id?.startsWith(DISPOSABLE)) throw refusal;
  const value = await reopenAlone(host, id, (session) => {
    const state = session.noted(NOTE) as unknown as Note | null;
    if (!state || migrateOwner(state.owner) !== owner) throw refusal;
    // The server died during the write, and the client, which got no answer, has sent its approval again.
    const inDoubt = state.spent === token && session.open.find(({ isInDoubt }) => isInDoubt);
    if (inDoubt) throw new ToolError('outcome_unknown', unknownOutcome(inDoubt.tool).error!.message);
    if (state.token !== token || state.until < Date.now()) throw refusal;
    session.note(NOTE, { owner, spent: token! });
    return work(session, state);
  });
  if (!value) throw refusal;
  return value;
}

/** Before journal version 3 the same digest was written whole, in base64url. */
function migrateOwner(owner: string): string {
  if (!owner.endsWith('=')) return owner;
  const bytes = atob(owner.replaceAll('-', '+').replaceAll('_', '/')).slice(0, 16);
  return Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('');
}

/** Cancels the calls whose forms nobody answered. */
export function sweepForms(core: Core): Promise<void> | undefined {
  return sweepAbandoned(core, FORM_MS, ({ id, interrupts }) => id.startsWith(DISPOSABLE) && !!interrupts[0]);
}
