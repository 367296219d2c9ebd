// What only an agent or an adapter asks of a session. A bare toolbox does not import this file.

import type { Question } from '../call/job.js';
import type { CallError } from '../errors.js';
import type { Json } from '../schema/schema.js';
import { type CallStatus, INNER } from './call-status.js';
import { lackOfRequest } from './resuming.js';
import type { Session } from './session.js';

export function lastTurnOf(session: Session): CallStatus[] {
  return (session[INNER].journal.turns.at(-1)?.calls ?? []).map(({ index }) => session.call(index));
}

export function callsOfTool(session: Session, tool: string): CallStatus[] {
  return session[INNER].journal.tool(tool).calls.map(({ index }) => session.call(index));
}

/** Every question that a call has raised, open or not. */
export function questionsOf({ [INNER]: call }: CallStatus): Question[] {
  return [...(call.questions?.values() ?? [])];
}

/** Whether the last question of a call that has ended got no answer. */
export function endedAsking(status: CallStatus): boolean {
  const last = questionsOf(status).at(-1);
  return !!last && !status.hasStarted && !status[INNER].answers?.has(last.id);
}

/** The call that raised an interrupt, if any ever did. */
export function askerOf(session: Session, interruptId: string): CallStatus | undefined {
  const call = session[INNER].journal.askers.get(interruptId);
  return call && session.call(call.index);
}

/** Throws if the request has not given again the locals or private data that the run began with. */
export function checkRequest({ [INNER]: run, terms }: Session): void {
  const lack = lackOfRequest(run, terms);
  if (lack) throw lack;
}

/** Does a write to the store that goes with the journal. If it fails, the run is left as after a crash. */
export function alongside(session: Session, write: () => Promise<void>): Promise<void> {
  return session[INNER].ledger.alongside(write);
}

/** Has `finish` called each time before this process lets the run go, and again until it returns nothing. */
export function onLeave(session: Session, finish: () => Promise<void> | undefined): void {
  session[INNER].onLeave = finish;
}

/** Adds what the planner has seen to its thread, after the labels of any untrusted text in it. */
export async function addToThread(session: Session, list: string, item: Json, keep: number): Promise<void> {
  const { journal, memory, threads } = session[INNER];
  if (journal.exposures.size > 0) await memory.label([...journal.exposures.keys()]);
  await threads.appendToThread(journal.header.threadId!, list, [item], keep);
}

/**
 * Ends a call that has not started with the caller's own error, and lets the calls that need it end too. In a paused
 * script it is the calls that wait which get the error, and the script may go on to pause again.
 */
export async function refuse(
  session: Session,
  { [INNER]: call }: CallStatus,
  error: CallError,
): Promise<void> {
  await session.work(undefined, false, (run, sponsor) => {
    if (!call.started) run.end(call, { status: 'error', error });
    else if (!call.ending && call.relayed?.[0]) {
      run.sponsors.set(call, sponsor);
      run.pathOf(call).news = { refusal: error };
      run.drive(call);
    }
    return [call.turn];
  });
}
