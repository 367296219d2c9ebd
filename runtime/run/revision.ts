import { type Ending, failure, type Result } from '../call/job.js';
import type { Call } from './journal.js';
import { MAX_REVISIONS, revisionAdvice } from './producers.js';
import type { Scheduler } from './scheduler.js';

/** The ending for a result. Withdraws what the call rejected along edges that have a `revisionPolicy`. */
export function revise(scheduler: Scheduler, call: Call, result: Result): Ending {
  if (result.status === 'ok') return result;
  const { rejected, cause: _cause, ...ending } = result;
  if (!rejected) return ending;
  const { needs } = scheduler.graph.node(call.tool.name);
  let { message } = ending.error!;
  let retryable = false;
  for (const [arg, source, producer] of call.sources!) {
    const isRevisable = needs.some((edge) => edge.kind === 'tool' && edge.arg === arg && edge.revisionPolicy);
    if (!isRevisable || (rejected !== true && !rejected.includes(arg))) continue;
    scheduler.append({ type: 'withdrawn', call: call.index, producer, source });
    const withdrawn = scheduler.journal.withdrawn(call.tool.name, producer);
    message += `\n${revisionAdvice(producer, withdrawn)}`;
    retryable ||= withdrawn.size <= MAX_REVISIONS;
  }
  return { ...ending, ...failure(ending.error!.code, message, retryable) };
}
