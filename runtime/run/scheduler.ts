import type { Admission, Ending } from '../call/job.js';
import type { ToolGraph } from '../tool/graph.js';
import type { FinalCalls } from './final-calls.js';
import { type Call, Journal, type Source } from './journal.js';
import type { Boundary, JournalRecord } from './records.js';
import { Queue } from './slots.js';

/** Asks the thread for a tool's results: the one with this handle, or else those that a consumer could mean. */
export interface Recall {
  readonly type: 'recall';
  readonly tool: string;
  readonly handle?: string;
}

/** What should happen next to `call`, or because of it. The run carries it out, and records what comes of it. */
export type Action = { readonly call: Call } & (
  | Recall
  /** With `admission` the call has named these arguments for its producer. */
  | { readonly type: 'add'; readonly tool: string; readonly admission?: Admission }
  | { readonly type: 'bind'; readonly sources: readonly Source[] }
  | { readonly type: 'record'; readonly boundaries?: readonly Boundary[]; readonly ending?: Ending }
);

/**
 * Decides which calls may proceed, from the graph and the journal alone: it has no clock, no randomness and
 * no effects. Its queues only spare it from looking at calls whose situation has not changed, so appending a
 * stored journal to a new scheduler resumes it. `EdgeScheduler` adds the rules of edges.
 */
export class Scheduler {
  readonly journal: Journal = new Journal();
  /** May be replaced between turns, as tools are added. */
  graph: ToolGraph;
  readonly #finals: FinalCalls | undefined;
  /** The calls to judge, because they are new or what they waited for has happened. */
  protected readonly ready = new Queue<Call>();

  constructor(graph: ToolGraph, finals?: FinalCalls) {
    this.graph = graph;
    this.#finals = finals;
  }

  /** Ignores a record about a call that has ended. */
  append(record: JournalRecord): void {
    const { journal } = this;
    // Records have many shapes, so each property of one is read only once.
    const { type, call: index } = record as { type: JournalRecord['type']; call?: number };
    const call = index === undefined ? undefined : journal.calls[index]!;
    if (call?.ending) return;
    journal.append(record);
    if (type === 'planned') {
      const added = journal.calls.at(-1)!;
      this.#finals?.planned(added, this.graph);
      this.planned(added);
    } else if (type === 'renewed') this.planned(call!);
    else if (type === 'ended') this.ended(call!);
  }

  /** Records which results fill a call's parameters. */
  bind({ index: call }: Call, sources: readonly Source[], changed?: boolean): void {
    const positions = sources.map(([arg, { index, tool }]) => [arg, index, tool.name] as const);
    this.append({ type: 'bound', call, sources: positions, changed });
  }

  next(): Action | undefined {
    for (let call; (call = this.ready.shift());) {
      const action = !call.ending && !call.sources && this.judge(call);
      if (action) return action;
    }
    return undefined;
  }

  protected planned(call: Call): void {
    this.ready.push(call);
  }

  /** Gives nothing if the call must wait. */
  protected judge(call: Call, sources: readonly Source[] = []): Action | undefined {
    return this.#finals?.holds(call, this.graph) ? undefined : { type: 'bind', call, sources };
  }

  protected ended(call: Call): void {
    for (const final of this.#finals?.ended(call) ?? []) this.ready.push(final);
  }
}
