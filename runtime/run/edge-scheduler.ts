import type { Admission, Ending } from '../call/job.js';
import type { ToolDependency } from '../manifest.js';
import { ensure } from '../maps.js';
import { canonical } from '../schema/canonical.js';
import { identityOf } from '../secrets/sealing.js';
import type { Edge } from '../tool/graph.js';
import { alternativesOf, inputsOf } from '../tool/inputs.js';
import { isReadOnly, isRepeatable } from '../tool/registered-tool.js';
import { accept, ambiguous, candidatesIn, missing, namingsOf, newestOf, unknownHandle } from './inputs.js';
import { type Call, isCounted, Journal, type ToolHistory } from './journal.js';
import { migrateResult } from './migrations.js';
import {
  awaitFor,
  boundaryOf,
  held,
  idleOf,
  isBoundaryDue,
  reevaluate,
  successOf,
  unmetBoundaries,
  type Verdict,
} from './ordering.js';
import type { Boundary, JournalRecord, Planned } from './records.js';
import { type Action, type Recall, Scheduler } from './scheduler.js';
import { Queue } from './slots.js';

/** Holds each call to the edges between its tool and others. */
export class EdgeScheduler extends Scheduler {
  override readonly journal = new EdgeJournal();
  /** The new calls. Each gets its producers before any is judged, so their order in a turn does not matter. */
  readonly #planned = new Queue<Call>();
  readonly #ended = new Queue<Call>();
  /** The calls that wait, by what they wait for. */
  readonly #waiting = new Map<string, Set<Call>>();
  /** What the thread has been asked for, and whether it has answered. */
  readonly #recalls = new Map<string, boolean>();
  readonly #newest = new Map<string, readonly [changes: number, calls: readonly Call[]]>();

  /** Notes that the thread has answered, and that its results are in the journal. */
  recalled({ tool, handle }: Recall): void {
    this.#recalls.set(handle ?? tool, true);
  }

  override next(): Action | undefined {
    for (let call; (call = this.#ended.first); this.#ended.shift()) {
      const due = this.graph.node(call.tool.name).triggers.find((edge) => isBoundaryDue(edge, this.journal));
      if (due) return { type: 'record', call, boundaries: [boundaryOf(due)] };
    }
    for (let call; (call = this.#planned.first); this.ready.push(this.#planned.shift()!)) {
      const action = !call.ending && !call.sources && (this.#hold(call) ?? this.#producerFor(call));
      if (!action) continue;
      if (action.type !== 'recall') return action;
      // No call is judged until the thread has answered.
      if (this.#recalls.has(action.handle ?? action.tool)) return undefined;
      this.#recalls.set(action.handle ?? action.tool, false);
      return action;
    }
    return super.next();
  }

  protected override planned(call: Call): void {
    this.#planned.push(call);
  }

  protected override ended(call: Call): void {
    const { name, successes, open } = this.journal.tool(call.tool.name);
    super.ended(call);
    this.#ended.push(call);
    this.#wake(call.handle);
    this.#wake(successOf(name, successes));
    if (open === 0) this.#wake(idleOf(name));
  }

  #wake(key: string): void {
    for (const call of this.#waiting.get(key) ?? []) this.ready.push(call);
    this.#waiting.delete(key);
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
    // To call one producer of a list unasked would be a guess.
    if (handle !== undefined || edge.anyOf || !isReadOnly(entry) || entry.inputSchema.required?.length)
      return undefined;

    const last = history.all.at(-1) ?? (isLasting ? history.earlier.at(-1) : undefined);
    if (!last) return { type: 'add', call, tool };
    const isEarlier = last.planned.replayed === 'earlier';
    if (!last.ending || (!isEarlier && (last.isShown || last.endedAt > call.turn.at))) return undefined;
    // What the runtime added in an earlier turn may have failed, or been given results that the planner has moved on from.
    const isSpent = last.ending.error || (!last.isShown && inputsOf(graph, tool)[0]);
    return isSpent && (isRepeatable(graph.entry(tool)) || !last.started)
      ? { type: 'add', call, tool }
      : undefined;
  }

  /** The call whose result `call` gets for an edge that it has named by `handle`, or not at all. */
  protected resolve(call: Call, edge: ToolDependency, handle: string | undefined): Call | Verdict {
    const { journal, graph } = this;
    const { name } = call.tool;
    const histories = alternativesOf(edge, graph.node(name).needs).map(({ tool }) => journal.tool(tool));
    const isLasting = edge.resultScope === 'conversation';
    const busy = histories.find(({ open }) => open > 0);
    if (handle === undefined && busy) return { until: [idleOf(busy.name)] };
    const found =
      handle === undefined
        ? candidatesIn(
            histories
              .map((history) => this.#newestOf(history, isLasting))
              .reduce((all, more) => all.concat(more)),
            new Set(histories.flatMap((history) => [...journal.withdrawn(name, history.name)])),
          )
        : this.#withHandle(edge.tool, handle, isLasting);
    const [only, other] = found;
    if (other) return ambiguous(call, edge, found);
    if (handle !== undefined) return only ? this.take(call, only) : unknownHandle(name, handle);
    // A result that the runtime fetched with the arguments that another consumer named is not offered to this one.
    const isOthers = ({ planned, isShown }: Call): boolean =>
      !isShown &&
      !!(
        planned.inputs ??
        Object.keys(planned.args?.json ?? {}).some((key) => !graph.entry(planned.tool)!.fixed?.includes(key))
      );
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

  #producerFor(call: Call): Action | undefined {
    const [namings, , needs] = namingsOf(call.planned, this.graph.node(call.tool.name).needs);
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

  protected override judge(call: Call): Action | undefined {
    const { name } = call.tool;
    const [namings, spare, needs] = namingsOf(call.planned, this.graph.node(name).needs);
    // A parameter with a list of producers has several edges, and gets only one result.
    const sources = new Map<string, Call>();
    const verdicts = needs.map((edge): Verdict => {
      const naming = namings.get(edge);
      let found: Call | Verdict;
      if (typeof naming === 'object')
        found = this.take(call, this.journal.named.get(namingKey(call, edge.tool, naming))!);
      else found = edge.kind === 'tool' ? this.resolve(call, edge, naming) : this.order(call, edge);
      if (!found || !('planned' in found)) return found;
      if (edge.kind === 'tool') sources.set(edge.arg, found);
      return undefined;
    });
    const stray = spare.find(
      (handle) => !needs.some(({ kind, tool }) => kind !== 'tool' && this.#withHandle(tool, handle, true)[0]),
    );
    if (stray !== undefined) verdicts.unshift(unknownHandle(name, stray));
    const ending = verdicts.find((verdict): verdict is Ending => !!verdict && 'status' in verdict);
    if (ending) return { type: 'record', call, ending };
    const wait = verdicts.find(Boolean) as Exclude<Verdict, Ending>;
    if (!wait) return super.judge(call, [...sources]);
    for (const key of wait.until) ensure(this.#waiting, key, () => new Set()).add(call);
    return undefined;
  }

  /** The calls that a handle may mean. A host's invocations each number handles from 1, so a thread may have several. */
  #withHandle(tool: string, handle: string, isLasting: boolean): readonly Call[] {
    const { byHandle, earlier } = this.journal.tool(tool);
    const own = byHandle.get(handle);
    if (own || !(isLasting || this.journal.header.standsAlone)) return own ? [own] : [];
    // A failure shows no handle, so a later call may be given its number, and the handle then means that call.
    const newest = newestOf(
      earlier.filter((call) => call.handle === handle),
      this.graph,
    );
    return newest.filter((call) => !call.ending!.error || call === newest.at(-1));
  }

  /** A tool's results that no equal call has replaced. The list is cached, as thousands of consumers may ask for it. */
  #newestOf({ name, all, earlier, changes }: EdgeHistory, isLasting: boolean): readonly Call[] {
    const key = `${name} ${isLasting}`;
    if (this.#newest.get(key)?.[0] !== changes)
      this.#newest.set(key, [changes, newestOf(isLasting ? [...earlier, ...all] : [...all], this.graph)]);
    return this.#newest.get(key)![1];
  }
}

/** What edges also ask about a tool. */
export interface EdgeHistory extends ToolHistory {
  /** The counted calls, and also those that the runtime made for a single consumer. */
  readonly all: Call[];
  /** A call that has a handle of its own is also found by its number. */
  readonly byHandle: Map<string, Call>;
  /** Goes up whenever a consumer could get another result than before. */
  changes: number;
  lastSuccessAt: number;
  open: number;
  successes: number;
  /** Calls that gave a plan in place of a result, or were skipped for another's. */
  previews: number;
  skipped: number;
}

/** A journal that also keeps track of what only edges ask about. */
export class EdgeJournal extends Journal {
  /** The calls that consumers have named by their arguments, by `namingKey`. */
  readonly named = new Map<string, Call>();
  readonly #boundaries = new Map<string, number[]>();
  readonly #withdrawn = new Map<string, Set<number>>();

  declare tool: (name: string) => EdgeHistory;

  protected override newHistory(name: string): EdgeHistory {
    return {
      name,
      calls: [],
      earlier: [],
      lastNumber: 0,
      turnedAway: 0,
      all: [],
      byHandle: new Map(),
      changes: 0,
      lastSuccessAt: 0,
      open: 0,
      successes: 0,
      previews: 0,
      skipped: 0,
    };
  }

  /** When each boundary of one reevaluate edge accrued. */
  boundaries({ trigger, target, timing }: Omit<Boundary, 'type'>): number[] {
    return ensure(this.#boundaries, `${trigger} ${target} ${timing}`, () => []);
  }

  /** The calls of `producer` whose results `consumer` has rejected. */
  withdrawn(consumer: string, producer: string): Set<number> {
    return ensure(this.#withdrawn, `${consumer} ${producer}`, () => new Set());
  }

  override append(record: JournalRecord): void {
    super.append(record);
    if (record.type === 'planned') this.tool(record.tool).open++;
    if (record.type === 'ended') this.#count(this.calls[record.call]!);
    if (record.type === 'supplied') {
      const call = this.calls[record.call]!;
      (call.supplied ??= new Map()).set(record.arg, record.value);
      call.suppliedLabels = [...(call.suppliedLabels ?? []), ...(record.untrusted ?? [])];
    }
    if (record.type === 'shown') {
      const source = this.calls[record.source]!;
      source.isShown = true;
      this.tool(source.tool.name).changes++;
    }
    if (record.type === 'boundary') this.boundaries(record).push(this.records.length);
    if (record.type === 'withdrawn')
      this.withdrawn(this.calls[record.call]!.tool.name, record.producer).add(record.source);
    if (record.type === 'recalled' && record.result?.ok) {
      const { ending, ...planned } = migrateResult(record.tool, record.result)[0]!;
      this.create(
        { ...planned, type: 'planned', turn: -1, replayed: 'earlier' },
        -1,
        this.records.length,
      ).ending = ending;
    }
    if (record.type === 'planned' && record.for !== undefined && !record.again)
      this.named.set(namingKey(this.calls.at(-1)!, record.tool, record), this.calls.at(-1)!);
  }

  protected override create(planned: Planned, index: number, at: number): Call {
    const call = super.create(planned, index, at);
    const tool = this.tool(planned.tool);
    tool.changes++;
    if (planned.replayed === 'earlier') tool.earlier.push(call);
    if (typeof planned.replayed === 'string') return call;
    tool.all.push(call);
    tool.byHandle.set(call.handle, call);
    if (isCounted(planned)) tool.byHandle.set(`${tool.name}#${tool.lastNumber}`, call);
    return call;
  }

  /** Adds a call that has just ended to the counts of its tool. */
  #count({ planned, ending, endedAt }: Call): void {
    const tool = this.tool(planned.tool);
    const { status, isPlan } = ending!;
    tool.open--;
    if (status === 'skipped' || isPlan) tool.previews++;
    if (!isCounted(planned)) return;
    if (status === 'skipped') tool.skipped++;
    if (status !== 'ok') return;
    tool.successes++;
    tool.lastSuccessAt = endedAt;
  }
}

/** Equal for the equal calls that one requested call names, at any depth. `call` is that one, or one made for it. */
function namingKey(call: Call, tool: string, { args, inputs, useResults }: Admission): string {
  return `${call.planned.for ?? call.index} ${tool} ${identityOf(args)} ${canonical([inputs, useResults])}`;
}
