// The one way in which a result outlives its run. A thread, a handle and a later script all keep this.

import type { Ending } from '../call/job.js';
import type { Sealed } from '../secrets/sealed.js';
import { hasSameSafeguards } from './deploys.js';
import type { Call } from './journal.js';
import type { Planned } from './records.js';
import type { Scheduler } from './scheduler.js';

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
  const holds = (call: KeptCall): boolean => {
    const entry = graph.entry(call.tool);
    // Before version 3 no safeguards were recorded. Such a result needs none but its label, as consumers check its type.
    return (
      hasSameSafeguards(call, entry) || (!!entry && !(call.safeguards ?? (entry.untrusted || entry.withhold)))
    );
  };
  if (!kept.every(holds)) return false;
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
