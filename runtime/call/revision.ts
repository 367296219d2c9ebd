import type { Call } from '../graph/journal.js';
import { MAX_REVISIONS, revisionAdvice } from '../graph/producers.js';
import type { Ending } from '../graph/records.js';
import { failure } from '../graph/verdict.js';
import type { Result } from './executor.js';
import type { RunContext } from './run-context.js';

/** The ending for a result. Withdraws what the call rejected along edges that have a `revisionPolicy`. */
export function revise(run: RunContext, call: Call, { rejected, cause: _cause, ...ending }: Result): Ending {
  if (!rejected) return ending;
  const { needs } = run.graph.node(call.tool.name);
  let { message } = ending.error!;
  let retryable = false;
  for (const [arg, source, producer] of call.sources!) {
    const isRevisable = needs.some((edge) => edge.kind === 'tool' && edge.arg === arg && edge.revisionPolicy);
    if (!isRevisable || (rejected !== true && !rejected.includes(arg))) continue;
    run.record({ type: 'withdrawn', call: call.index, producer, source });
    const withdrawn = run.journal.withdrawn(call.tool.name, producer);
    message += `\n${revisionAdvice(producer, withdrawn)}`;
    retryable ||= withdrawn.size <= MAX_REVISIONS;
  }
  return failure(ending.error!.code, message, retryable);
}
