// The one way in which a result outlives its run. A thread, a handle and a later script all keep this.

import type { Ending } from '../call/job.js';
import type { Json } from '../schema/schema.js';
import { checkOf } from '../secrets/finder.js';
import type { Sealed } from '../secrets/sealed.js';
import { mayReuse } from './deploys.js';
import { EdgeScheduler } from './edge-scheduler.js';
import { MAX_LISTED, newestOf } from './inputs.js';
import type { Call } from './journal.js';
import { Memory } from './memory.js';
import { migrateResult } from './migrations.js';
import type { LatestResult, Planned } from './records.js';
import type { EdgeRun } from './run.js';
import type { Recall, Scheduler } from './scheduler.js';

/** A call that has ended, as redacted JSON. A released version never changes meaning. */
interface KeptCall extends Pick<Planned, 'tool' | 'handle' | 'hash' | 'safeguards' | 'added' | 'inputs'> {
  readonly args?: Sealed;
  readonly ending: Ending;
  readonly mark?: string;
  /** By parameter, the position in the list of the call that filled it. */
  readonly sources?: readonly (readonly [arg: string, at: number])[];
}

/** A kept result: the calls that gave it its inputs, and last the call itself. That is enough to make it again. */
export type Kept = readonly KeptCall[];

export function keptOf(result: Call): Kept {
  const kept: KeptCall[] = [];
  const positions = new Map<Call, number>();
  function add(call: Call): number {
    if (positions.has(call)) return positions.get(call)!;
    const { handle, ending, isShown, planned } = call;
    // A position means nothing outside its own journal.
    const mark = typeof call.mark === 'string' ? call.mark : undefined;
    const { tool, hash, safeguards, args, inputs } = planned;
    const sources = call.sources?.map(([arg, source]) => [arg, add(source)] as const);
    positions.set(call, kept.length);
    return (
      kept.push({
        tool,
        handle,
        hash,
        safeguards,
        args,
        inputs,
        added: !isShown || undefined,
        ending: ending!,
        mark,
        sources,
      }) - 1
    );
  }
  add(result);
  return JSON.parse(JSON.stringify(kept)) as Kept;
}

/** Puts a kept result into a run, which runs nothing and emits nothing. It is left out if a deploy has outdated it. */
export function adopt(scheduler: Scheduler, kept: Kept, as: true | 'earlier'): boolean {
  const { journal, graph } = scheduler;
  if (!kept.every((call) => mayReuse(call, graph.entry(call.tool)))) return false;
  const first = journal.calls.length;
  kept.forEach(({ ending, mark, sources, ...planned }, at) => {
    const call = first + at;
    scheduler.append({
      ...planned,
      type: 'planned',
      turn: -1,
      replayed: at < kept.length - 1 ? 'input' : as,
    });
    if (sources) {
      scheduler.append({
        type: 'bound',
        call,
        sources: sources.map(([arg, to]) => [arg, first + to, kept[to]!.tool]),
      });
      scheduler.append({ type: 'started', call, mark });
    }
    scheduler.append({ type: 'ended', call, ending });
  });
  return true;
}

/** How many of one producer's results can still be named by handle. */
const MAX_KEPT = 1000;

/** How many of one producer's results can still be referred to. */
const MAX_REFERABLE = 100;

/** A memory that also passes results between the invocations of a thread. Every run that has edges has one. */
export class EdgeMemory extends Memory {
  /** The handle of a call that the runtime makes for one consumer. It has no number, as a planner counts only its own. */
  handleFor(tool: string): string {
    return `${tool}#${checkOf(this.run.id).toString(36)}-${this.run.journal.calls.length}`;
  }

  /** The handle that a planner is shown for a call that has ended. */
  handleOf(call: Call): string {
    return call.handle;
  }

  override ended(call: Call): void {
    super.ended(call);
    this.keep(call);
    this.keepReferable(call);
  }

  /** Leaves a result to the thread, for edges with `resultScope: 'conversation'`. */
  keep(call: Call): void {
    const { journal, graph } = this.run.scheduler;
    const { threadId, standsAlone } = journal.header;
    if (threadId && !standsAlone && graph.recalled.has(call.tool.name))
      this.append(`latest:${call.tool.name}`, keptOf(call) as unknown as Json, MAX_KEPT);
  }

  /** Puts into the journal those of the thread's results that no equal call has replaced. */
  async recall({ tool, handle }: Recall): Promise<void> {
    const { scheduler } = this.run as EdgeRun;
    const stored = (await this.read(`latest:${tool}`)) as unknown as (Kept | LatestResult)[];
    const scratch = new EdgeScheduler(scheduler.graph);
    const isReplaced = stored[1] ?? scheduler.journal.tool(tool).successes;
    for (const item of stored) {
      // Before version 3 the list had one item, which any later call replaced.
      const kept = 'hash' in item ? item.ok && !isReplaced && migrateResult(tool, item) : item;
      if (kept) adopt(scratch, kept, 'earlier');
    }
    const newest = newestOf(scratch.journal.tool(tool).earlier, scheduler.graph);
    for (const call of handle ? newest.filter((one) => one.handle === handle) : newest.slice(-MAX_LISTED - 1))
      adopt(scheduler, keptOf(call), 'earlier');
  }

  /** Leaves a result to the references of the thread's later invocations. */
  protected keepReferable({ tool, ending }: Call): void {
    if (this.run.scheduler.graph.node(tool.name).isReferenced && ending!.output)
      this.append(`results:${tool.name}`, ending!.output.json, MAX_REFERABLE);
  }
}
