import type { Call } from '../graph/journal.js';
import { MAX_REVISIONS, revisionAdvice } from '../graph/producers.js';
import type { Ending } from '../graph/records.js';
import { failure } from '../graph/verdict.js';
import type { Result } from './executor.js';
import type { RunContext } from './run-context.js';

/** The ending for a result. Withdraws what the call rejected along edges that have a `revisionPolicy`. */
export function revise(run: RunContext, call: Call, result: Result): Ending {
  const { status, output, isPlan, error, rejected } = result;
  if (!rejected) return { status, output, isPlan, error };
  const { needs } = run.graph.node(call.tool.name);
  let { message } = error!;
  let retryable = false;
  for (const [arg, source, producer] of call.sources!) {
    const isRevisable = needs.some((edge) => edge.kind === 'tool' && edge.arg === arg && edge.revisionPolicy);
    if (!isRevisable || (rejected !== true && !rejected.includes(arg))) continue;
    run.record({ type: 'withdrawn', call: call.index, producer, source });
    const withdrawn = run.journal.withdrawn(call.tool.name, producer);
    message += `\n${revisionAdvice(producer, withdrawn)}`;
    retryable ||= withdrawn.size <= MAX_REVISIONS;
  }
  return failure(error!.code, message, retryable);
}
