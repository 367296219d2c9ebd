import type { Ending } from '../call/job.js';
import type { ToolDependency } from '../manifest.js';
import { ensure } from '../maps.js';
import type { Edge } from '../tool/link.js';
import { hasFreshness, isOutdated, staleness } from './freshness.js';
import { type Call, Journal } from './journal.js';
import { awaitFor, held, isBoundaryDue, reevaluate, unmetBoundaries } from './ordering.js';
import { Producers, unknownHandle } from './producers.js';
import { Queue } from './queue.js';
import type { Boundary, JournalRecord, Source } from './records.js';
import type { Reevaluation, ToolGraph } from './tool-graph.js';
import { idleOf, successOf, type Verdict, type Wait } from './verdict.js';

/** What should happen next to `call`, or because of it. The run answers each with a record. */
export type Step = { readonly call: Call } & (
  | { readonly type: 'add'; readonly tool: string }
  | { readonly type: 'recall'; readonly tool: string }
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
  readonly producers = new Producers(this.journal);
  /** May be replaced between turns, as tools are added. */
  graph: ToolGraph;
  readonly #finalLast: boolean;
  readonly #ended = new Queue<Call>();
  readonly #planned = new Queue<Call>();
  readonly #ready = new Queue<Call>();
  readonly #waiting = new Map<string, Set<Call>>();
  readonly #recalling = new Set<string>();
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

  /** Every new call gets its producers before any is judged, so their order in a turn does not matter. */
  next(): Step | undefined {
    for (let call; (call = this.#ended.first); this.#ended.shift()) {
      const due = this.graph.node(call.tool.name).triggers.find((edge) => isBoundaryDue(edge, this.journal));
      if (due) return { type: 'record', call, boundaries: [boundaryOf(due)] };
    }
    for (let call; (call = this.#planned.first); this.#ready.push(this.#planned.shift()!)) {
      if (call.ending || call.sources) continue;
      const step = this.#hold(call) ?? this.#provide(call);
      if (step?.type === 'recall') {
        if (this.#recalling.has(step.tool)) return undefined;
        this.#recalling.add(step.tool);
      }
      if (step) return step;
    }
    for (let call; (call = this.#ready.shift());) {
      const step = !call.ending && !call.sources && this.#judge(call);
      if (step) return step;
    }
    return undefined;
  }

  #wake(key: string): void {
    for (const call of this.#waiting.get(key) ?? []) this.#ready.push(call);
    this.#waiting.delete(key);
  }

  #hold(call: Call): Step | undefined {
    const unmet = unmetBoundaries(call, this.graph.node(call.tool.name).triggers, this.journal);
    if (unmet.length === 0) return undefined;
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

  #provide(call: Call): Step | undefined {
    const { journal, graph } = this;
    const { threadId, threadGives } = journal.header;
    for (const edge of graph.node(call.tool.name).needs) {
      if (edge.kind !== 'tool') continue;
      const { tool } = edge;
      const { calls, recalled, earlier } = journal.tool(tool);
      const last = calls.at(-1);
      if (!last && edge.resultScope === 'conversation') {
        if (threadId && !threadGives && recalled === undefined) return { type: 'recall', call, tool };
        if (recalled?.ok && !(recalled.added && journal.lastWriteAt)) continue;
        if (earlier?.calls.at(-1)!.ending!.status === 'ok') continue;
      }
      const isPicked = call.planned.useResults?.some((handle) => handle.startsWith(`${tool}#`));
      if (graph.mayAdd(tool) && (!last || (!isPicked && isOutdated(last, call, journal))))
        return { type: 'add', call, tool };
    }
    return undefined;
  }

  #judge(call: Call): Step | undefined {
    const sources: Source[] = [];
    const handles = [...(call.planned.useResults ?? [])];
    const { needs } = this.graph.node(call.tool.name);
    const verdicts = needs.map((edge) => {
      if (edge.kind !== 'tool') return this.#order(call, edge);
      const picked = handles.findIndex((handle) => handle.startsWith(`${edge.tool}#`));
      const source = this.producers.source(call, edge, picked < 0 ? undefined : handles.splice(picked, 1)[0]);
      if (typeof source !== 'number') return source;
      sources.push([edge.arg, source, edge.tool]);
      return picked < 0 ? staleness(call, edge.tool, source, this) : undefined;
    });
    // A handle of a tool that the call only follows picks nothing, but does no harm.
    const isOrdering = (handle: string): boolean =>
      needs.some(({ kind, tool }) => kind !== 'tool' && this.journal.tool(tool).byHandle.has(handle));
    const stray = handles.find((handle) => !isOrdering(handle));
    if (stray !== undefined) verdicts.unshift(unknownHandle(call, stray));
    if (this.#openBeforeFinal.size > 0 && this.graph.entry(call.tool.name)?.finalTool) {
      verdicts.push({ until: [OTHERS_ENDED] });
    }

    const ending = verdicts.find((verdict): verdict is Ending => !!verdict && 'status' in verdict);
    if (ending) return { type: 'record', call, ending };
    const wait = verdicts.find((verdict): verdict is Wait => !!verdict);
    if (!wait) return { type: 'bind', call, sources };
    for (const key of wait.until) ensure(this.#waiting, key, () => new Set()).add(call);
    return undefined;
  }

  #order(call: Call, edge: Exclude<Edge, ToolDependency>): Verdict {
    const other = this.journal.tool(edge.tool);
    if (edge.kind === 'producerReference') return other.open > 0 ? { until: [idleOf(edge.tool)] } : undefined;
    if (edge.kind === 'awaitFor') return awaitFor(call, edge, other, hasFreshness(this.journal));
    return reevaluate(call, edge, this.journal);
  }
}

export function boundaryOf({ trigger, target, timing }: Reevaluation): Boundary {
  return { type: 'boundary', trigger, target, timing };
}
