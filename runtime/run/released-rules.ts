// Temporal replays a workflow from its start, and it must schedule the same activities as it did then. So a workflow
// that began under journal version 1 or 2 decides by the rules of its release. Nothing else uses this file.

import { failure } from '../call/job.js';
import type { ToolDependency } from '../manifest.js';
import type { Json } from '../schema/schema.js';
import { identityOf } from '../secrets/sealing.js';
import type { Edge, ToolGraph } from '../tool/graph.js';
import { isReadOnly } from '../tool/registered-tool.js';
import { type EdgeHistory, EdgeScheduler } from './edge-scheduler.js';
import { ambiguous, candidatesIn, missing, newestOf, unknownHandle } from './inputs.js';
import { type Call, type Journal, shownLabels, type ToolHistory } from './journal.js';
import { EdgeMemory } from './kept.js';
import { idleOf, type Verdict } from './ordering.js';
import type { LatestResult, Mark } from './records.js';
import type { Action, Recall } from './scheduler.js';

const MAX_KEPT = 100;

const hasFreshness = ({ header }: Journal): boolean => header.version > 1;

/** Undefined until the thread has been asked. */
function latestOf({ records }: Journal, tool: string): LatestResult | null | undefined {
  for (const record of records) if (record.type === 'recalled' && record.tool === tool) return record.result;
  return undefined;
}

function mayAdd(graph: ToolGraph, tool: string): boolean {
  const entry = graph.entry(tool);
  return !!entry && isReadOnly(entry) && !entry.inputSchema.required?.length;
}

function candidatesOf(graph: ToolGraph, { calls }: ToolHistory, withdrawn?: ReadonlySet<number>): Call[] {
  const shown = calls.map((call) => ({ ...call, isShown: true, identity: identityOf(call.planned.args) }));
  const newest = newestOf(shown, graph);
  return candidatesIn(newest, withdrawn).map(({ index }) => calls.find((call) => call.index === index)!);
}

export class ReleasedScheduler extends EdgeScheduler {
  override namedResults(): Call[] {
    return [];
  }

  protected override prepare(
    call: Call,
    { tool, resultScope }: ToolDependency,
    handle?: string,
  ): Action | undefined {
    const { journal, graph } = this;
    const last = journal.tool(tool).calls.at(-1);
    if (!last && resultScope === 'conversation') {
      const latest = latestOf(journal, tool);
      if (journal.header.threadId && latest === undefined) return { type: 'recall', call, tool };
      if (latest?.ok && !(latest.added && journal.lastWriteAt)) return undefined;
    }
    const isDue = !last || (handle === undefined && this.#isOutdated(last, call));
    return isDue && mayAdd(graph, tool) ? { type: 'add', call, tool } : undefined;
  }

  protected override resolve(call: Call, edge: ToolDependency, handle: string | undefined): Call | Verdict {
    const { journal, graph } = this;
    const { name } = call.tool;
    const history = journal.tool(edge.tool);
    const recalled = edge.resultScope === 'conversation' ? history.earlier[0] : undefined;
    if (handle !== undefined) {
      const isRecalled = recalled && latestOf(journal, edge.tool)!.handle === handle;
      const picked = history.byHandle.get(handle) ?? (isRecalled ? recalled : undefined);
      return picked ? this.take(call, picked) : unknownHandle(name, handle);
    }
    if (history.open > 0) return { until: [idleOf(edge.tool)] };
    const candidates = candidatesOf(graph, history, journal.withdrawn(name, edge.tool));
    if (candidates[1]) return ambiguous(call, edge, candidates);
    const source = candidates[0] ?? recalled;
    if (!source) return missing(name, edge, graph);
    const found = this.take(call, source);
    if (found !== source || !this.#isSpent(call, source)) return found;
    const message = `${name} has already acted on that result of ${edge.tool}. Call ${edge.tool} again, then ${name}.`;
    return failure('dependency_stale', message, true);
  }

  protected override order(call: Call, edge: Exclude<Edge, ToolDependency>): Verdict {
    const other = this.journal.tool(edge.tool);
    if (hasFreshness(this.journal) || edge.kind !== 'awaitFor') return super.order(call, edge);
    const isMet =
      edge.instanceControl === 'each'
        ? other.successes >= call.rank
        : other.successes > 0 && other.open === 0;
    return isMet ? undefined : super.order(call, edge);
  }

  #isOutdated(last: Call, consumer: Call): boolean {
    if (!last.ending || last.endedAt > consumer.turn.at || !last.planned.added) return false;
    if (!hasFreshness(this.journal)) return last.tool.turnedAway === last.tool.calls.length;
    return !!last.ending.error || this.journal.lastWriteAt > last.plannedAt;
  }

  /** Whether the same writing tool was given this reading in an earlier turn. */
  #isSpent({ tool, turn }: Call, source: Call): boolean {
    const { journal, graph } = this;
    if (!hasFreshness(journal) || journal.header.dryRun) return false;
    if (isReadOnly(graph.entry(tool.name)!) || !isReadOnly(graph.entry(source.tool.name)!)) return false;
    if (source.index < 0 && latestOf(journal, source.tool.name)!.spentBy?.includes(tool.name)) return true;
    const first = tool.calls.find(
      ({ sources, started, ending }) => sources?.some(([, one]) => one === source) && (started || !ending),
    );
    return !!first && first.turn !== turn;
  }
}

export class ReleasedMemory extends EdgeMemory {
  override markOf({ mark }: Call): Mark {
    return mark;
  }

  override async isAllowed({ tool }: Call): Promise<boolean> {
    return !!tool.isAllowed;
  }

  override async lock(): Promise<undefined> {
    return undefined;
  }

  override starting({ sources, tool }: Call): undefined {
    const { id, journal, scheduler } = this.run;
    for (const [, source] of hasFreshness(journal) ? sources! : []) {
      const { name } = source.tool;
      const key = source.index < 0 ? latestOf(journal, name)!.key : `${id}.${source.index}`;
      if (scheduler.graph.recalled.has(name))
        this.append(`spent:${name}`, [key ?? null, tool.name], MAX_KEPT);
    }
  }

  override ended(call: Call): void {
    const { tool, writes } = call;
    const { journal, graph } = this.run.scheduler;
    this.exposed(shownLabels(call));
    if (graph.recalled.has(tool.name) && (tool as EdgeHistory).open === 0 && tool.calls[0]) {
      const [only, other] = candidatesOf(graph, tool) as [Call, Call?];
      const { hash, added } = only.planned;
      const { status, output, untrusted } = only.ending!;
      const success = {
        ok: true,
        output,
        untrusted,
        added,
        handle: only.handle,
        key: `${this.run.id}.${only.index}`,
      };
      this.append(
        `latest:${tool.name}`,
        { hash, ...(other ? { ambiguous: true } : status === 'ok' && success) } as Json,
        1,
      );
      if (added && hasFreshness(journal)) this.append(`outdated:${tool.name}`, false, 1);
    }
    this.keepReferable(call);
    for (const name of writes && hasFreshness(journal) ? graph.recalled : [])
      if (!graph.entry(name) || mayAdd(graph, name)) this.append(`outdated:${name}`, true, 1);
  }

  override async exposures(): Promise<string[]> {
    return hasFreshness(this.run.journal) ? super.exposures() : [];
  }

  override async recall({ tool }: Recall): Promise<void> {
    this.run.scheduler.append({ type: 'recalled', tool, result: await this.#latest(tool) });
  }

  async #latest(tool: string): Promise<LatestResult | null> {
    const { journal, graph } = this.run.scheduler;
    const latest = (await this.read(`latest:${tool}`)).at(-1) as unknown as LatestResult | undefined;
    if (!latest || latest.hash !== graph.entry(tool)!.hash) return null;
    if (!latest.ok || !hasFreshness(journal)) return latest;
    const spent = (await this.read(`spent:${tool}`)) as [string | null, string][];
    const spentBy = spent.filter(([key]) => key === (latest.key ?? null)).map(([, writer]) => writer);
    const isOutdated = latest.added && (spentBy[0] ?? (await this.read(`outdated:${tool}`)).at(-1));
    return isOutdated ? null : { ...latest, spentBy };
  }
}
