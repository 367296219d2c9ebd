// One `tools/call`. Where it must ask a person, it becomes a form, and waits as a paused run in the toolbox's store. Its
// `requestState` is the run's id and a token that works once, so it tells the client nothing and cannot be forged.

import { type ClientCapabilities, ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { callError, ToolError } from '../../errors.js';
import {
  adviceOnDigest,
  begin,
  digestible,
  type Host,
  openAlone,
  reopenAlone,
  type Shown,
  shownOf,
  tryPlainly,
} from '../../run/alone.js';
import {
  type Core,
  DISPOSABLE,
  isScript,
  refuse,
  type Session,
  type ToolCall,
  unknownOutcome,
} from '../../run/index.js';
import { digest, randomToken } from '../../tokens.js';
import { FORM_MS } from '../../stores/lifetimes.js';
import { sweepAbandoned } from '../abandoned.js';
import { type Forms, nextQuestions, obstacle, readAnswers, toForms } from './forms.js';

const NOTE = 'mcp1';
const MAX_BAD_ANSWERS = 3;

/** The note on a paused run. */
interface Note {
  /** A digest of who may answer, and for which call. */
  readonly owner: string;
  /** How many answers to the open question were refused. */
  readonly badAnswers: number;
  readonly token?: string;
  /** The token, once it has been used. */
  readonly spent?: string;
  readonly until: number;
}

/** One `tools/call` request. The host's `threadId` is the caller's id. */
export interface CallRequest {
  readonly host: Host;
  readonly call: ToolCall;
  readonly client: ClientCapabilities | undefined;
  /** It came by the 2025 protocol, whose answers do not repeat the call's arguments. */
  readonly isOld: boolean;
}

/** Where a request leaves its call: ended, or waiting for forms. */
export type Standing = Shown | { readonly forms: Forms; readonly requestState: string };

export function beginCall(request: CallRequest, plainSignal: AbortSignal): Promise<Standing> {
  const { host, call } = request;
  const plain = tryPlainly({ core: host.core, options: { ...host.options, signal: plainSignal } }, call);
  if (plain) return plain;
  const session = openAlone(host);
  return session.hold(() => begin(host, call, session).then(() => conclude(request, session, 0)));
}

/**
 * Goes on with the call that `requestState` names, and uses that state up, unless it is another caller's. If the client
 * failed to show the forms, `responses` is a string that says why.
 */
export async function answerCall(
  request: CallRequest,
  requestState: string,
  responses: Record<string, unknown> | string | undefined,
): Promise<Standing> {
  const { host } = request;
  const message =
    'This requestState was already used, has expired, or is not for this call. This request ran nothing, but if it was sent before, the call may have run then.' +
    adviceOnDigest(host, request.call.args);
  // A 2025 client has sent no state of its own: it lost the call's stream, and perhaps the result with it.
  const refusal = request.isOld
    ? inDoubt(request.call.tool)
    : new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: 'invalid_request_state' });
  const [, id, token] = /^([\w-]{1,80})\.([\w-]+)$/.exec(requestState) ?? [];
  if (!id?.startsWith(DISPOSABLE)) throw refusal;
  // Arguments that are too deep to digest cannot be those of a call that paused.
  const owner = await ownerOf(request).catch(() => '');
  const standing = await reopenAlone(host, id, async (session) => {
    const note = session.noted(NOTE) as unknown as Note | null;
    if (!owner || !note || !(note.owner === owner || (await isFormerOwner(request, note.owner))))
      throw refusal;
    // The server died during the write, and the client, which got no answer, has sent its approval again.
    const write = note.spent === token && session.open.find(({ isInDoubt }) => isInDoubt);
    if (write) throw inDoubt(write.tool);
    if (note.token !== token || note.until < Date.now()) throw refusal;
    session.note(NOTE, { owner, spent: token! });

    const questions = nextQuestions(session.interrupts);
    const answers = typeof responses === 'string' ? responses : readAnswers(questions, responses);
    if (typeof answers === 'string') await giveUp(session, answers);
    else await session.resume(Object.keys(answers)[0] ? answers : undefined, host.options.signal);
    return conclude(
      request,
      session,
      session.interrupts.some(({ error }) => error) ? note.badAnswers + 1 : 0,
    );
  });
  if (!standing) throw refusal;
  return standing;
}

function inDoubt(tool: string): ToolError {
  return new ToolError('outcome_unknown', unknownOutcome(tool).error!.message);
}

async function conclude(request: CallRequest, session: Session, badAnswers: number): Promise<Standing> {
  const status = session.calls[0]!;
  const open = status.ending ? [] : session.interrupts;
  const problem = badAnswers >= MAX_BAD_ANSWERS && open.find(({ error }) => error)?.error!.message;
  const reason = open[0] && (problem || obstacle(open, request.client));
  if (reason) await giveUp(session, reason);
  // A script may catch the refusal, and come to other questions.
  if (reason && !status.ending && isScript(status.graph, status.tool)) return conclude(request, session, 0);
  if (!status.ending) {
    const token = randomToken();
    session.note(NOTE, { badAnswers, owner: await ownerOf(request), token, until: Date.now() + FORM_MS });
    const requestState = `${session.id}.${token}`;
    return { forms: toForms(nextQuestions(open), request.host.options.threadId !== undefined), requestState };
  }
  // The calls that the runtime added for this one may still have questions, which nobody needs answered now.
  if (session.interrupts[0]) await session.resume(undefined, AbortSignal.abort());
  return shownOf({ session, status });
}

function giveUp(session: Session, reason: string): Promise<void> {
  const code = session.interrupts[0]!.kind === 'approval' ? 'approval_denied' : 'invalid_answer';
  return refuse(session, session.calls[0]!, callError(code, reason));
}

async function ownerOf({ host, call, isOld }: CallRequest, isRaw = false): Promise<string> {
  const { core, options } = host;
  const args = isOld ? null : isRaw ? call.args : digestible(host, call.args);
  return digest(options.threadId, !!options.dryRun, core.grants(options.grants), call.tool, args);
}

/** Before journal version 3 the digest was of the real arguments, and was written whole, in base64url. */
async function isFormerOwner(request: CallRequest, owner: string): Promise<boolean> {
  if (!owner.endsWith('=')) return false;
  const bytes = atob(owner.replaceAll('-', '+').replaceAll('_', '/')).slice(0, 16);
  const hex = Array.from(bytes, (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('');
  return hex === (await ownerOf(request, true));
}

/** Cancels the calls whose forms nobody answered. */
export function sweepForms(core: Core): Promise<void> | undefined {
  return sweepAbandoned(core, FORM_MS, ({ id, interrupts }) => id.startsWith(DISPOSABLE) && !!interrupts[0]);
}
