import type { CallOutcome } from '../host.js';
import { nestedSessions, type Session } from '../run/index.js';
import type { Stop } from './loop.js';
import { usageOf } from './model/usage.js';
import type { Reply } from './options.js';
import { read } from './state.js';

/** `members` names the tools that are agents. */
export function replyOf(
  session: Session,
  { reason, isComplete, text, files, finalCall, value }: Stop,
  members?: ReadonlyMap<string, unknown>,
): Reply {
  const result = finalCall ? finalCall.outcome.output : value;
  return {
    id: session.id,
    status: isComplete ? 'completed' : reason === 'paused' ? reason : 'failed',
    calls: [...session.calls.map((call) => call.outcome), ...[...nestedSessions(session)].flatMap(doubtsOf)],
    interrupts: session.interrupts,
    text: typeof result === 'string' && members?.has(finalCall!.tool) ? result : text,
    ...(files?.[0] && { files }),
    result,
    usage: { ...(read(session, 'usage') ?? usageOf()) },
    threadId: session.header.threadId ?? '',
    stopReason: reason,
  };
}

/** Of the calls of an inner agent or a script, the reply lists only those that the host must settle. */
function doubtsOf([key, { open }]: [string, Session]): CallOutcome[] {
  return open.filter((call) => call.isInDoubt).map((call) => ({ ...call.outcome, id: `${key}/${call.id}` }));
}
