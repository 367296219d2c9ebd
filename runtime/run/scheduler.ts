import type { Admission, Ending } from '../call/job.js';
import { ensure } from '../maps.js';
import type { ToolGraph } from '../tool/graph.js';
import { type Call, Journal, type Source } from './journal.js';
import type { Verdict } from './ordering.js';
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

const OTHERS_ENDED = 'all but the final tools';

/**
 * Decides which calls may proceed, from the graph and the journal alone: it has no clock, no randomness and
 * no effects. Its queues only spare it from looking at calls whose situation has not changed, so appending a
 * stored journal to a new scheduler resumes it. `EdgeScheduler` adds the rules of edges.
 */
export class Scheduler {
  readonly journal: Journal = new Journal();
  /** May be replaced between turns, as tools are added. */
  graph: ToolGraph;
  readonly #finalLast: boolean;
  readonly #planned = new Queue<Call>();
  readonly #ready = new Queue<Call>();
  readonly #waiting = new Map<string, Set<Call>>();
  readonly #openBeforeFinal = new Set<Call>();

  /** With `finalLast`, a final tool waits for every call that does not wait for it. */
  constructor(graph: ToolGraph, finalLast = false) {
    this.graph = graph;
    this.#finalLast = finalLast;
  }

  /** Ignores a record about a call that has ended. */
  append(record: JournalRecord): void {
    const { journal } = this;
    if ('call' in record && journal.calls[record.call]!.ending) return;
    journal.append(record);
    if (record.type === 'planned') {
      const call = journal.calls.at(-1)!;
      this.#planned.push(call);
      if (this.#finalLast && !this.graph.runsLast(record.tool)) this.#openBeforeFinal.add(call);
    } else if (record.type === 'renewed') {
      this.#planned.push(journal.calls[record.call]!);
    } else if (record.type === 'ended') {
      const call = journal.calls[record.call]!;
      if (this.#openBeforeFinal.delete(call) && this.#openBeforeFinal.size === 0) this.wake(OTHERS_ENDED);
      this.ended(call);
    }
  }

  /** Records which results fill a call's parameters. */
  bind({ index: call }: Call, sources: readonly Source[], changed?: boolean): void {
    const positions = sources.map(([arg, { index, tool }]) => [arg, index, tool.name] as const);
    this.append({ type: 'bound', call, sources: positions, changed });
  }

  /** Every new call gets its producers before any is judged, so their order in a turn does not matter. */
  next(): Action | undefined {
    for (let call; (call = this.#planned.first); this.#ready.push(this.#planned.shift()!)) {
      const action = !call.ending && !call.sources && this.provide(call);
      if (action) return action === 'wait' ? undefined : action;
    }
    for (let call; (call = this.#ready.shift());) {
      if (call.ending || call.sources) continue;
      const [sources, verdicts] = this.judge(call);
      if (this.#openBeforeFinal.size > 0 && this.graph.entry(call.tool.name)?.finalTool)
        verdicts.push({ until: [OTHERS_ENDED] });
      const ending = verdicts.find((verdict): verdict is Ending => !!verdict && 'status' in verdict);
      if (ending) return { type: 'record', call, ending };
      const wait = verdicts.find(Boolean) as Exclude<Verdict, Ending>;
      if (!wait) return { type: 'bind', call, sources };
      for (const key of wait.until) ensure(this.#waiting, key, () => new Set()).add(call);
    }
    return undefined;
  }

  /** What must be done for a new call before any call is judged. */
  protected provide(_call: Call): Action | 'wait' | undefined {
    return undefined;
  }

  /** The results that would fill a call's parameters, and what each of its edges says of it. */
  protected judge(_call: Call): [Source[], Verdict[]] {
    return [[], []];
  }

  protected ended(_call: Call): void {}

  protected wake(key: string): void {
    for (const call of this.#waiting.get(key) ?? []) this.#ready.push(call);
    this.#waiting.delete(key);
  }
}
