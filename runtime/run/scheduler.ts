import type { Admission, Ending } from '../call/job.js';
import type { ToolDependency } from '../manifest.js';
import { ensure } from '../maps.js';
import { identityOf } from '../secrets/sealing.js';
import type { Edge, ToolGraph } from '../tool/graph.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { accept, ambiguous, candidatesIn, missing, namingsOf, newestOf, unknownHandle } from './inputs.js';
import { type Call, Journal, namingKey, type Source, type ToolHistory } from './journal.js';
import {
  awaitFor,
  boundaryOf,
  held,
  idleOf,
  isBoundaryDue,
  reevaluate,
  successOf,
  unmetBoundaries,
} from './ordering.js';
import type { Verdict } from './ordering.js';
import { Queue } from './queue.js';
import type { Boundary, JournalRecord } from './records.js';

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
 * stored journal to a new scheduler resumes it.
 */
export class Scheduler {
  readonly journal = new Journal();
  /** May be replaced between turns, as tools are added. */
  graph: ToolGraph;
  readonly #finalLast: boolean;
  readonly #ended = new Queue<Call>();
  readonly #planned = new Queue<Call>();
  readonly #ready = new Queue<Call>();
  readonly #waiting = new Map<string, Set<Call>>();
  /** What the thread has been asked for, and whether it has answered. */
  readonly #recalls = new Map<string, boolean>();
  readonly #newest = new Map<string, readonly [changes: number, calls: readonly Call[]]>();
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
      const { name, successes, open } = call.tool;
      this.#ended.push(call);
      if (this.#openBeforeFinal.delete(call) && this.#openBeforeFinal.size === 0) this.#wake(OTHERS_ENDED);
      if (this.#waiting.size === 0) return;
      this.#wake(call.handle);
      this.#wake(successOf(name, successes));
      if (open === 0) this.#wake(idleOf(name));
    }
  }

  /** Records which results fill a call's parameters. */
  bind({ index: call }: Call, sources: readonly Source[], changed?: boolean): void {
    const positions = sources.map(([arg, { index, tool }]) => [arg, index, tool.name] as const);
    this.append({ type: 'bound', call, sources: positions, changed });
  }

  /** Notes that the thread has answered, and that its results are in the journal. */
  recalled({ tool, handle }: Recall): void {
    this.#recalls.set(handle ?? tool, true);
  }

  /** Every new call gets its producers before any is judged, so their order in a turn does not matter. */
  next(): Action | undefined {
    for (let call; (call = this.#ended.first); this.#ended.shift()) {
      const due = this.graph.node(call.tool.name).triggers.find((edge) => isBoundaryDue(edge, this.journal));
      if (due) return { type: 'record', call, boundaries: [boundaryOf(due)] };
    }
    for (let call; (call = this.#planned.first); this.#ready.push(this.#planned.shift()!)) {
      if (call.ending || call.sources) continue;
      const action = this.#hold(call) ?? this.#provide(call);
      if (action?.type === 'recall') {
        if (this.#recalls.has(action.handle ?? action.tool)) return undefined;
        this.#recalls.set(action.handle ?? action.tool, false);
      }
      if (action) return action;
    }
    for (let call; (call = this.#ready.shift());) {
      const action = !call.ending && !call.sources && this.#judge(call);
      if (action) return action;
    }
    return undefined;
  }

  /** The results of `tool` that a call has named. If there are any, its references are checked against those alone. */
  namedResults({ planned, sources = [] }: Call, tool: string): Call[] {
    const passed = planned.useResults?.flatMap((handle) => this.#withHandle(tool, handle, true)) ?? [];
    const isNamed = (arg: string): boolean =>
      !!passed[0] || !!planned.inputs?.some(([named]) => named === arg);
    return [
      ...passed,
      ...sources.flatMap(([arg, call]) => (call.tool.name === tool && isNamed(arg) ? call : [])),
    ];
  }

  /** What must happen before `call` can be given a result that it has named by `handle`, or not at all. */
  protected prepare(call: Call, edge: ToolDependency, handle: string | undefined): Action | undefined {
    const { journal, graph } = this;
    const { tool } = edge;
    const history = journal.tool(tool);
    const { threadId, standsAlone } = journal.header;
    const isLasting = edge.resultScope === 'conversation';
    if (
      isLasting &&
      threadId &&
      !standsAlone &&
      !this.#recalls.get(handle ?? tool) &&
      !history.byHandle.has(handle!)
    )
      return { type: 'recall', call, tool, handle };
    const entry = graph.entry(tool)!;
    if (handle !== undefined || !isReadOnly(entry) || entry.inputSchema.required?.length) return undefined;

    const last = history.all.at(-1) ?? (isLasting ? history.earlier.at(-1) : undefined);
    if (!last) return { type: 'add', call, tool };
    const isEarlier = last.planned.replayed === 'earlier';
    if (!last.ending || (!isEarlier && (last.isShown || last.endedAt > call.turn.at))) return undefined;
    // What the runtime added in an earlier turn may have failed, or been given results that the planner has moved on from.
    const isSpent = last.ending.error || (!last.isShown && graph.inputsOf(tool)[0]);
    return isSpent && (graph.isRepeatable(tool) || !last.started) ? { type: 'add', call, tool } : undefined;
  }

  /** The call whose result `call` gets for an edge that it has named by `handle`, or not at all. */
  protected resolve(call: Call, edge: ToolDependency, handle: string | undefined): Call | Verdict {
    const { journal, graph } = this;
    const { name } = call.tool;
    const history = journal.tool(edge.tool);
    const isLasting = edge.resultScope === 'conversation';
    if (handle === undefined && history.open > 0) return { until: [idleOf(edge.tool)] };
    const found =
      handle === undefined
        ? candidatesIn(this.#newestOf(history, isLasting), journal.withdrawn(name, edge.tool))
        : this.#withHandle(edge.tool, handle, isLasting);
    const [only, other] = found;
    if (other) return ambiguous(call, edge, found);
    if (handle !== undefined) return only ? this.take(call, only) : unknownHandle(name, handle);
    // A call that names one result of a producer means no other, and what another call named is that call's business.
    const isOthers = ({ planned, isShown }: Call): boolean =>
      !isShown && !!(planned.inputs ?? identityOf(planned.args) !== '{}');
    const isUsable =
      only &&
      !(only.planned.replayed === 'earlier' && only.ending!.error) &&
      !(isOthers(only) && only.planned.args) &&
      !call.planned.inputs?.some(([, producer]) => producer === edge.tool);
    return isUsable ? this.take(call, only) : missing(name, edge, graph);
  }

  protected take(call: Call, source: Call): Call | Verdict {
    return source.ending ? accept(call, source, this.journal) : { until: [source.handle] };
  }

  protected order(call: Call, edge: Exclude<Edge, ToolDependency>): Verdict {
    const other = this.journal.tool(edge.tool);
    if (edge.kind === 'producerReference') return other.open > 0 ? { until: [idleOf(edge.tool)] } : undefined;
    if (call.planned.isOrdered) return undefined;
    return edge.kind === 'awaitFor' ? awaitFor(call, edge, other) : reevaluate(call, edge, this.journal);
  }

  #wake(key: string): void {
    for (const call of this.#waiting.get(key) ?? []) this.#ready.push(call);
    this.#waiting.delete(key);
  }

  #hold(call: Call): Action | undefined {
    const unmet = unmetBoundaries(call, this.graph.node(call.tool.name).triggers, this.journal);
    if (unmet.length === 0 || call.planned.isOrdered) return undefined;
    const fresh = unmet.filter(
      (edge) => edge.instanceControl === 'each' || !this.journal.boundaries(edge)[0],
    );
    return {
      type: 'record',
      call,
      boundaries: fresh.map(boundaryOf),
      ending: held(call, 'Review your plan'),
    };
  }

  #provide(call: Call): Action | undefined {
    const { needs } = this.graph.node(call.tool.name);
    const [namings] = namingsOf(call, needs);
    for (const edge of needs) {
      const { tool } = edge;
      const naming = namings.get(edge);
      if (typeof naming === 'object') {
        if (!this.journal.named.has(namingKey(call, tool, naming)))
          return { type: 'add', call, tool, admission: naming };
      } else if (edge.kind === 'tool') {
        const action = this.prepare(call, edge, naming);
        if (action) return action;
      }
    }
    return undefined;
  }

  #judge(call: Call): Action | undefined {
    const { name } = call.tool;
    const { needs } = this.graph.node(name);
    const [namings, spare] = namingsOf(call, needs);
    const sources: Source[] = [];
    const verdicts = needs.map((edge): Verdict => {
      const naming = namings.get(edge);
      let found: Call | Verdict;
      if (typeof naming === 'object')
        found = this.take(call, this.journal.named.get(namingKey(call, edge.tool, naming))!);
      else found = edge.kind === 'tool' ? this.resolve(call, edge, naming) : this.order(call, edge);
      if (!found || !('planned' in found)) return found;
      if (edge.kind === 'tool') sources.push([edge.arg, found]);
      return undefined;
    });
    const stray = spare.find(
      (handle) => !needs.some(({ kind, tool }) => kind !== 'tool' && this.#withHandle(tool, handle, true)[0]),
    );
    if (stray !== undefined) verdicts.unshift(unknownHandle(name, stray));
    if (this.#openBeforeFinal.size > 0 && this.graph.entry(name)?.finalTool)
      verdicts.push({ until: [OTHERS_ENDED] });

    const ending = verdicts.find((verdict): verdict is Ending => !!verdict && 'status' in verdict);
    if (ending) return { type: 'record', call, ending };
    const wait = verdicts.find(Boolean) as Exclude<Verdict, Ending>;
    if (!wait) return { type: 'bind', call, sources };
    for (const key of wait.until) ensure(this.#waiting, key, () => new Set()).add(call);
    return undefined;
  }

  /** A host's invocations each number their handles from 1, so in a thread one handle may stand for several results. */
  #withHandle(tool: string, handle: string, isLasting: boolean): readonly Call[] {
    const { byHandle, earlier } = this.journal.tool(tool);
    const own = byHandle.get(handle);
    if (own || !(isLasting || this.journal.header.standsAlone)) return own ? [own] : [];
    return newestOf(earlier.filter((call) => call.handle === handle));
  }

  /** Remembered, since thousands of consumers may ask about thousands of results. */
  #newestOf({ name, all, earlier, changes }: ToolHistory, isLasting: boolean): readonly Call[] {
    const key = `${name} ${isLasting}`;
    if (this.#newest.get(key)?.[0] !== changes)
      this.#newest.set(key, [changes, newestOf(isLasting ? [...earlier, ...all] : [...all])]);
    return this.#newest.get(key)![1];
  }
}
