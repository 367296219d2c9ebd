// The results that a thread keeps for edges with `resultScope: 'conversation'`.

import type { Json } from '../schema/schema.js';
import { MAX_LISTED, newestOf } from './inputs.js';
import type { Call } from './journal.js';
import { adopt, type Kept, keptOf } from './kept.js';
import { migrateResult } from './migrations.js';
import type { LatestResult } from './records.js';
import type { Run } from './run.js';
import { type Recall, Scheduler } from './scheduler.js';

/** How many of one producer's results can still be named by handle. */
const MAX_KEPT = 1000;

export function keep({ scheduler: { journal, graph }, memory }: Run, call: Call): void {
  const { threadId, standsAlone } = journal.header;
  if (threadId && !standsAlone && graph.recalled.has(call.tool.name))
    memory.append(`latest:${call.tool.name}`, keptOf(call) as unknown as Json, MAX_KEPT);
}

/** Puts into the journal those of the thread's results that no equal call has replaced. */
export async function recall({ scheduler, memory }: Run, { tool, handle }: Recall): Promise<void> {
  const stored = (await memory.read(`latest:${tool}`)) as unknown as (Kept | LatestResult)[];
  const scratch = new Scheduler(scheduler.graph);
  const isReplaced = stored[1] ?? scheduler.journal.tool(tool).successes;
  for (const item of stored) {
    // Before version 3 the list had one item, which any later call replaced.
    const kept = 'hash' in item ? item.ok && !isReplaced && migrateResult(tool, item) : item;
    if (kept) adopt(scratch, kept, 'earlier');
  }
  const newest = newestOf(scratch.journal.tool(tool).earlier);
  for (const call of handle ? newest.filter((one) => one.handle === handle) : newest.slice(-MAX_LISTED - 1))
    adopt(scheduler, keptOf(call), 'earlier');
}
