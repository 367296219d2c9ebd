// When a result is too old to be handed to a consumer that did not ask for it by its handle.

import { type Ending, failure } from '../call/job.js';
import { isReadOnly } from '../tool/registered-tool.js';
import type { Call, Journal } from './journal.js';
import { RECALLED } from './records.js';
import type { ToolGraph } from './tool-graph.js';

/** Temporal replays a run from its start, so a run that began without these rules must decide as it did. */
export function hasFreshness({ header }: Journal): boolean {
  return header.version > 1;
}

/** Whether `consumer` needs a new call of a producer that the runtime may add, whose last call was `last`. */
export function isOutdated(last: Call, consumer: Call, journal: Journal): boolean {
  if (!last.ending || last.endedAt > consumer.turn.at) return false;
  if (!last.planned.added) return !last.planned.hash;
  if (!hasFreshness(journal)) return last.tool.turnedAway === last.tool.calls.length;
  return !!last.ending.error || journal.lastWriteAt > last.plannedAt;
}

/** Refuses to give a write a read-only result that the same tool acted on in an earlier turn, or is about to act on. */
export function staleness(
  call: Call,
  producer: string,
  source: number,
  { journal, graph }: { readonly journal: Journal; readonly graph: ToolGraph },
): Ending | undefined {
  const { name } = call.tool;
  if (!hasFreshness(journal) || journal.header.dryRun) return undefined;
  if (isReadOnly(graph.entry(name)!) || !isReadOnly(graph.entry(producer)!)) return undefined;

  const recalled = source === RECALLED ? journal.tool(producer).recalled : undefined;
  const first = journal.uses(name, producer, source).find(({ started, ending }) => started || !ending);
  if (!recalled?.spentBy?.includes(name) && !(first && first.turn !== call.turn)) return undefined;
  const handle = recalled ? recalled.handle : journal.calls[source]!.handle;
  return failure(
    'dependency_stale',
    `${name} has already acted on that result of ${producer}, which may be out of date now. Call ${producer} ` +
      `again, then ${name}.${handle ? ` To act on the old result once more, pass use_results: ["${handle}"].` : ''}`,
    true,
  );
}
