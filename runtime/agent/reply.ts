import type { CallOutcome } from '../host.js';
import { nestedSessions, type Session } from '../run/index.js';
import type { Stop } from './loop.js';
import type { Failure } from './model/request.js';
import type { Reply } from './options.js';
import { read, usageOf } from './state.js';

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

/** A model could not be reached, refused a request or broke off, and retrying did not help. */
export class ModelError extends Error {
  override name = 'ModelError';
  /** The HTTP status, if the provider refused. */
  readonly statusCode: number | undefined;
  /** The invocation until then: its calls have taken effect. */
  readonly reply: Reply;

  constructor({ message, statusCode }: Pick<Failure, 'message' | 'statusCode'>, reply: Reply) {
    super(message);
    this.statusCode = statusCode;
    this.reply = reply;
  }
}
