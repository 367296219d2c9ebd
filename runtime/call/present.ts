// The journal's state, as the values that a host is given. Each is a fresh copy.

import { callError } from '../errors.js';
import type { Call } from '../graph/journal.js';
import type { Ending, Question, Sealed } from '../graph/records.js';
import type { CallOutcome, Interrupt } from '../host.js';
import { DryRunOutcome } from '../tools/dry-run.js';
import type { Executor, Job } from './executor.js';

type Shower = Pick<Executor, 'show'>;

export function showOutput({ output, isPlan }: Pick<Ending, 'output' | 'isPlan'>, executor: Shower): unknown {
  const shown = output && executor.show(output);
  return isPlan ? new DryRunOutcome(shown as DryRunOutcome) : shown;
}

export function showEnding(ending: Ending, executor: Shower): Omit<CallOutcome, 'id' | 'tool'> {
  return {
    status: ending.status,
    ...(ending.output && { output: showOutput(ending, executor) }),
    ...(ending.error && { error: { ...ending.error } }),
  };
}

export function showCall(call: Call, isInDoubt: boolean, executor: Shower): CallOutcome {
  const { id, ending, approvedBy } = call;
  const tool = call.tool.name;
  const known = approvedBy === undefined ? { id, tool } : { id, tool, approvedBy };
  if (ending) return Object.assign(known, showEnding(ending, executor));
  if (!isInDoubt) return { ...known, status: 'waiting' };
  const message = `${tool} started and may have taken effect, but its end was not recorded. Do not repeat it; tell the user.`;
  return { ...known, status: 'error', error: callError('outcome_unknown', message) };
}

export function showQuestion(
  call: Call,
  question: Question,
  injected: Job['injected'],
  executor: Shower,
): Interrupt {
  const { plan, choices, ...rest } = question;
  const shown = { ...rest, tool: call.tool.name, callId: call.id, ...(choices && { choices: [...choices] }) };
  if (question.kind === 'input') return shown;
  const given = injected.filter((pair): pair is [string, Sealed] => pair[1] !== null);
  return {
    ...shown,
    args: executor.show(call.planned.args!) as Interrupt['args'],
    ...(given[0] && {
      injected: Object.fromEntries(given.map(([arg, value]) => [arg, executor.show(value)])),
    }),
    ...(plan && { plan: showOutput({ output: plan, isPlan: true }, executor) as DryRunOutcome }),
  };
}
