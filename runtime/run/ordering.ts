// The edges that order calls and inject nothing.

import { type Ending, failure } from '../call/job.js';
import type { OrderDependency } from '../manifest.js';
import type { Reevaluation } from '../tool/graph.js';
import type { EdgeHistory, EdgeJournal } from './edge-scheduler.js';
import { dependencyFailed, SKIPPED } from './inputs.js';
import type { Call } from './journal.js';
import type { Boundary } from './records.js';

/** What one edge says of a call: that it ends, that it waits `until` one of these happens, or that it may pass. */
export type Verdict = Ending | { readonly until: readonly string[] } | undefined;

// The things to wait for. A call's handle stands for its end.
export const idleOf = (tool: string): string => `${tool} idle`;
export const successOf = (tool: string, count: number): string => `${tool} ${count}`;

export function awaitFor(call: Call, edge: OrderDependency, other: EdgeHistory): Verdict {
  const needed = edge.instanceControl === 'each' ? call.rank : 1;
  if (edge.instanceControl === 'all' && other.open > 0) return { until: [idleOf(other.name)] };
  if (other.successes >= needed) return awaitLatest(call, other);
  if (other.open > 0) return { until: [idleOf(other.name), successOf(other.name, needed)] };
  if (other.successes + other.skipped >= needed) return SKIPPED;
  const wasTried = other.calls.length >= needed;
  const failed = wasTried && other.calls.findLast(({ ending }) => ending!.error);
  if (failed) return dependencyFailed(call, failed);
  const { name } = call.tool;
  const rule =
    edge.instanceControl === 'each' ? `Each call of ${name} follows one` : `${name} follows a call`;
  return failure('await_pending', `${rule} of ${other.name}. Call ${other.name}, then ${name} again.`, true);
}

/** A success counts no longer once the planner has seen it, called the tool again, and that call has failed. */
function awaitLatest(call: Call, other: EdgeHistory): Verdict {
  const latest = other.calls.at(-1)!;
  if (latest.turn.at < other.lastSuccessAt) return undefined;
  if (!latest.ending) return { until: [latest.handle, successOf(other.name, other.successes + 1)] };
  return latest.ending.error && dependencyFailed(call, latest);
}

/** Lets the declaring tool pass if it was planned after the boundary. */
export function reevaluate(call: Call, edge: OrderDependency, journal: EdgeJournal): Verdict {
  const { timing, instanceControl } = edge;
  const trigger = journal.tool(edge.tool);
  const accrued = journal.boundaries({ trigger: edge.tool, target: call.tool.name, timing });
  const isFinal = instanceControl === 'all' && accrued.length > 0;
  if (timing === 'after' && !isFinal && trigger.open > 0) return { until: [idleOf(edge.tool)] };

  const boundary = accrued.at(-1);
  if (boundary !== undefined && boundary < call.turn.at) return undefined;
  const step = boundary === undefined ? `Call ${edge.tool} first, then review` : 'Review';
  return held(
    call,
    `${step} ${timing === 'after' ? 'the result' : 'your plan for the call'} of ${edge.tool}`,
  );
}

/** The `before` boundaries that stand between a planner and this call of their trigger. */
export function unmetBoundaries(
  call: Call,
  edges: readonly Reevaluation[],
  journal: EdgeJournal,
): Reevaluation[] {
  return edges.filter((edge) => {
    if (edge.timing === 'after') return false;
    const boundary = journal.boundaries(edge)[edge.instanceControl === 'each' ? call.rank - 1 : 0];
    return boundary === undefined || boundary > call.turn.at;
  });
}

/** Whether a result of the trigger has an `after` boundary that is not yet recorded. */
export function isBoundaryDue(edge: Reevaluation, journal: EdgeJournal): boolean {
  const { successes, open } = journal.tool(edge.trigger);
  const accrued = journal.boundaries(edge).length;
  if (edge.timing === 'before' || accrued >= successes) return false;
  return edge.instanceControl === 'each' || (accrued === 0 && open === 0);
}

export function boundaryOf({ trigger, target, timing }: Reevaluation): Boundary {
  return { type: 'boundary', trigger, target, timing };
}

export function held(call: Call, advice: string): Ending {
  const message = `${call.tool.name} is held. ${advice}, and call ${call.tool.name} again in a later turn.`;
  return failure('reevaluate_required', message, true);
}
