// Which result fills a `dependsOnTool` parameter.

import { failure } from '../call/job.js';
import { clip } from '../errors.js';
import type { ToolDependency } from '../manifest.js';
import { ensure } from '../maps.js';
import { identityOf } from '../secrets/sealing.js';
import { ambiguous, MAX_LISTED } from './choices.js';
import type { Call, Journal, ToolHistory } from './journal.js';
import { RECALLED } from './records.js';
import { dependencyFailed, dependencyMissing, idleOf, SKIPPED, type Verdict } from './verdict.js';

/** How often a model is asked to replace a rejected result. */
export const MAX_REVISIONS = 2;

interface ArgumentIndex {
  seen: number;
  readonly byArguments: Map<string, Call>;
}

export class Producers {
  readonly #journal: Journal;
  readonly #newest = new Map<ToolHistory, ArgumentIndex>();

  constructor(journal: Journal) {
    this.#journal = journal;
  }

  /** The index of the call whose result `call` gets, or why it gets none yet. `handle` is its own pick. */
  source(call: Call, edge: ToolDependency, handle: string | undefined): number | Verdict {
    const current = this.#journal.tool(edge.tool);
    const withdrawn = this.#journal.withdrawn(call.tool.name, edge.tool);
    const isLasting = edge.resultScope === 'conversation';
    const recalled = isLasting ? current.recalled : undefined;
    if (handle !== undefined) {
      const histories = isLasting ? current.lineage : [current];
      const picked = histories.find(({ byHandle }) => byHandle.has(handle))?.byHandle.get(handle);
      if (picked) return picked.ending ? accept(call, picked, withdrawn) : { until: [picked.handle] };
      if (recalled?.handle !== handle) return unknownHandle(call, handle);
    } else {
      const producer = (isLasting && !current.calls[0] && current.earlier) || current;
      if (producer.open > 0) return { until: [idleOf(edge.tool)] };
      const candidates = this.candidates(producer, withdrawn);
      if (candidates[1]) return ambiguous(call, candidates);
      if (candidates[0]) return accept(call, candidates[0], withdrawn);
    }
    if (recalled?.ok) return withdrawn.has(RECALLED) ? rejected(call, edge.tool, withdrawn) : RECALLED;
    const { error } = dependencyMissing(call, edge.tool);
    return failure(recalled?.ambiguous ? 'dependency_ambiguous' : error!.code, error!.message, true);
  }

  /**
   * The calls of an idle producer that a consumer could mean. A failure is among them unless the planner saw
   * it and went on to a success, as the other result would be a guess.
   */
  candidates(producer: ToolHistory, withdrawn?: ReadonlySet<number>): Call[] {
    const newest = this.#newestByArguments(producer);
    const usable = (call: Call): boolean => call.ending!.status !== 'error' && !withdrawn?.has(call.index);
    const found: Call[] = [];
    for (const call of newest.values()) if (usable(call) && found.push(call) > MAX_LISTED) break;
    if (found.length === 0) return producer.calls.slice(-1);
    if (found.length > MAX_LISTED) return latestOf(producer, usable);
    if (found.length > 1) return found;
    return [...newest.values()].filter((call) => call === found[0] || call.endedAt > found[0]!.turn.at);
  }

  #newestByArguments(producer: ToolHistory): Map<string, Call> {
    const index = ensure(this.#newest, producer, () => ({ seen: 0, byArguments: new Map() }));
    for (; index.seen < producer.calls.length; index.seen++) {
      const call = producer.calls[index.seen]!;
      index.byArguments.set(identityOf(call.planned.args), call);
    }
    return index.byArguments;
  }
}

/** When there are too many to list, the planner most likely means a recent one. Newest first. */
function latestOf({ calls }: ToolHistory, usable: (call: Call) => boolean): Call[] {
  const seen = new Set<string>();
  const found: Call[] = [];
  for (let at = calls.length - 1; at >= 0 && found.length <= MAX_LISTED; at--) {
    const call = calls[at]!;
    const args = identityOf(call.planned.args);
    if (!seen.has(args) && usable(call)) found.push(call);
    seen.add(args);
  }
  return found;
}

export function unknownHandle(call: Call, handle: string): Verdict {
  return failure(
    'dependency_missing',
    `${clip(handle, 80)} is not a result that ${call.tool.name} can use. Give at most one ` +
      `result_handle for each result it needs, or none.`,
    true,
  );
}

function accept(call: Call, source: Call, withdrawn: ReadonlySet<number>): number | Verdict {
  const { status, isPlan } = source.ending!;
  if (status === 'error') return dependencyFailed(call, source);
  if (status === 'skipped' || isPlan) return SKIPPED;
  return withdrawn.has(source.index) ? rejected(call, source.tool.name, withdrawn) : source.index;
}

function rejected(call: Call, producer: string, withdrawn: ReadonlySet<number>): Verdict {
  const message = `${call.tool.name} rejected that result of ${producer}. ${revisionAdvice(producer, withdrawn)}`;
  return failure('dependency_missing', message, withdrawn.size <= MAX_REVISIONS);
}

export function revisionAdvice(producer: string, withdrawn: ReadonlySet<number>): string {
  return withdrawn.size <= MAX_REVISIONS
    ? `Call ${producer} again for a corrected result, then repeat this call.`
    : `No revisions of ${producer} are left; report the problem.`;
}
