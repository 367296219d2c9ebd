// One `tools/call`. Where it must ask a person, it becomes a form, and goes on when the answers come.

import type { ClientCapabilities } from '@modelcontextprotocol/server';
import { callError } from '../../errors.js';
import {
  begin,
  digest,
  type Host,
  isScript,
  openAlone,
  refuse,
  type Session,
  type Shown,
  shownOf,
} from '../../run/index.js';
import { type ToolCall, tryPlainly } from '../../run/index.js';
import { type Forms, nextQuestions, obstacle, readAnswers, toForms } from './forms.js';
import { pause, redeem } from './pauses.js';

const MAX_BAD_ANSWERS = 3;

/** The host's `threadId` is the caller's id. */
export interface CallRequest {
  readonly host: Host;
  readonly call: ToolCall;
  readonly client: ClientCapabilities | undefined;
}

/** Where a request leaves its call: ended, or waiting for forms. */
export type Standing = Shown | { readonly forms: Forms; readonly requestState: string };

export function beginCall(request: CallRequest): Promise<Standing> {
  const { host, call } = request;
  const plain = tryPlainly(host, call);
  if (plain) return plain;
  const session = openAlone(host);
  return session.hold(() => begin(host, call, session).then(() => conclude(request, session, 0)));
}

/** `responses` is a string if the client failed to ask, and says why. */
export async function answerCall(
  request: CallRequest,
  requestState: string,
  responses: Record<string, unknown> | string | undefined,
): Promise<Standing> {
  const { host } = request;
  // Arguments that are too deep to digest cannot be those of a call that paused.
  const owner = await ownerOf(request).catch(() => '');
  return redeem(host, requestState, owner, async (session, { badAnswers }) => {
    const questions = nextQuestions(session.interrupts);
    const answers = typeof responses === 'string' ? undefined : readAnswers(questions, responses);
    const declined = 'The person declined to answer, so it did not run. Do not retry it unless asked to.';
    if (answers) await session.resume(Object.keys(answers)[0] ? answers : undefined, host.options.signal);
    else await giveUp(session, typeof responses === 'string' ? responses : declined);
    return conclude(request, session, session.interrupts.some(({ error }) => error) ? badAnswers + 1 : 0);
  });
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
    const requestState = pause(session, { badAnswers, owner: await ownerOf(request) });
    return { forms: toForms(nextQuestions(open), request.host.options.threadId !== undefined), requestState };
  }
  // What was added for the call may still have questions, which nobody needs answered now.
  if (session.interrupts[0]) await session.resume(undefined, AbortSignal.abort());
  return shownOf({ session, status });
}

function giveUp(session: Session, reason: string): Promise<void> {
  const code = session.interrupts[0]!.kind === 'approval' ? 'approval_denied' : 'invalid_answer';
  return refuse(session, session.calls[0]!, callError(code, reason));
}

function ownerOf({ host: { core, options }, call }: CallRequest): Promise<string> {
  return digest(options.threadId, !!options.dryRun, core.grants(options.grants), call.tool, call.args);
}
