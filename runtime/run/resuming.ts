// What must hold before a stored run goes on. A check that fails leaves the run as it is.

import type { ReadAnswer } from '../call/job.js';
import { isToolError, ToolError } from '../errors.js';
import type { Answers } from '../host.js';
import type { Sealed } from '../secrets/sealed.js';
import { edges } from './edges.js';
import type { Call, Turn } from './journal.js';
import { agentOf } from './migrations.js';
import type { Run, Sponsor } from './run.js';
import type { Terms } from './terms.js';

const INTACT = 'It is intact:';

/** Only the agent or toolbox that began a run can go on with it, or its thread would never hear how it ended. */
export function checkOwner(run: Run, agent: string | undefined): void {
  const { journal } = run;
  const owner = agentOf(journal, agent);
  const isAlone = journal.header.standsAlone;
  if (isAlone ? !run.interrupts[0] : owner === agent) return;
  const name = isAlone ? 'a framework or an MCP client' : owner ? `the agent "${owner}"` : 'a Toolbox';
  throw new Error(`This run belongs to ${name}. ${INTACT} answer it there, or cancel it.`);
}

/**
 * Throws if the request or the process lacks what a call needs. This comes before any answer is taken, so that an
 * approval is not spent on a call that cannot run. A call that is declined needs nothing. If the answers only decline,
 * the result says which other calls must wait for a request that has the means.
 */
export function checkMeans(run: Run, terms: Terms, answers: Answers = {}): Sponsor['holds'] {
  const open = [...run.journal.open];
  const lack = lackOfRequest(run, terms);
  const reads = open.map((call) => run.pathOf(call).asking.declinesIn(answers, terms));
  const declined = new Set(open.filter((_call, at) => reads[at]![0] && reads[at]!.every(Boolean)));
  const all = reads.flat();
  // An agent's model or a script goes on after a decline, and may call any tool.
  const plansOn = terms.delegate && (!run.journal.header.standsAlone || open.some((call) => call.relayed));
  // A reason may quote the private data, and would then be stored as it is.
  const lacksMeans = (read: ReadAnswer): unknown => lack && (plansOn || (read.reason && isToolError(lack)));
  const onlyDeclines = all[0] && all.every((read) => read && !lacksMeans(read));
  if (onlyDeclines) return (call) => !declined.has(call) && (lack ?? lackOfProcess(run, call));
  const awaited = edges?.awaitedResults(run);
  for (const call of open) {
    const found = lack ?? (!declined.has(call) && lackOfProcess(run, call, awaited?.get(call)));
    if (found) throw found;
  }
  return undefined;
}

/**
 * What the run began with that this request has not given again. Any tool's result may quote the private data, which
 * could not be redacted without it.
 */
export function lackOfRequest({ journal, executor }: Run, { locals }: Terms): Error | undefined {
  const { keyring } = executor.vault;
  for (const key of keyring.reserved)
    if (keyring.isWithheld(key))
      return new ToolError(
        'private_data_missing',
        `This run began with privateData of its own for "${key}". ${INTACT} give that again, or cancel it.`,
      );
  if (journal.header.hasLocals && locals === undefined)
    return new TypeError(`This run began with locals. ${INTACT} give them again, or cancel it.`);
  return undefined;
}

/** What a call needs that this process lacks: its tool, or the means to restore its inputs and the `awaited` results. */
function lackOfProcess(run: Run, call: Call, awaited: Sealed[] = []): Error | undefined {
  const { name } = call.tool;
  const { entry, job } = run.pathOf(call);
  if (!entry)
    return new Error(
      `${name} is gone, and this run needs it. ${INTACT} resume it where that tool is, or cancel it.`,
    );
  const inputs = [job.args, ...job.injected.map(([, value]) => value), ...awaited];
  if (call.started || !inputs.some((one) => run.executor.vault.keyring.isForeign(one))) return undefined;
  return new ToolError(
    'private_data_missing',
    `This run was stored under another signingKey or privateData, which ${name} needs. ${INTACT} give that again, or cancel it.`,
  );
}

/** The turns that are unfinished or that `answers` belong to, or else the last. */
export function turnsToReport({ journal, executor }: Run, answers: Answers): Turn[] {
  if (typeof answers !== 'object') throw new TypeError('Give the answers as { [interrupt.id]: answer }.');
  const answered = Object.keys(answers).map((id) => {
    const call = journal.askers.get(id);
    if (call) return call.turn;
    const message = `This run has no interrupt "${executor.vault.redactText(id)}". Give each answer under its interrupt's id.`;
    throw new ToolError('invalid_answer', message);
  });
  const wanted = new Set(answered);
  const chosen = journal.turns.filter((turn) => turn.open > 0 || wanted.has(turn));
  return chosen[0] ? chosen : journal.turns.slice(-1);
}
