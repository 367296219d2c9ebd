// The results that a thread keeps for its later invocations, and what has happened to them since.

import type { Json } from '../schema/schema.js';
import type { Store } from '../stores/store.js';
import { hasFreshness } from './freshness.js';
import { type Call, shownLabels } from './journal.js';
import type { Ledger } from './ledger.js';
import { RECALLED, type ThreadResult } from './records.js';
import type { Scheduler } from './scheduler.js';

export type Threads = Pick<Store, 'readThread' | 'appendToThread'>;

/** How many of one producer's results can still be referred to, and how many writes on them are remembered. */
const MAX_KEPT = 100;

/** Each inner agent has its own list of what it has read, since that reaches other agents only through its results. */
export interface Reader {
  readonly name: string;
  readonly isInner?: boolean;
}

/** Where a thread is a caller and no conversation, nothing tells when the client's model has forgotten a text. */
const CALLER_MEMORY_MS = 60 * 60 * 1000;

type Exposure = { readonly source: string; readonly run: string; readonly at: number };

export class ThreadResults {
  readonly #runId: string;
  readonly #scheduler: Scheduler;
  readonly #ledger: Ledger;
  readonly #threads: Threads;
  readonly #reader: Reader | undefined;

  constructor(runId: string, scheduler: Scheduler, ledger: Ledger, threads: Threads, reader?: Reader) {
    this.#runId = runId;
    this.#scheduler = scheduler;
    this.#ledger = ledger;
    this.#threads = threads;
    this.#reader = reader;
  }

  /** When a write starts, notes in the thread that it has acted on the read-only results that it was given. */
  started({ writes, sources, tool }: Call): void {
    const { journal, graph } = this.#scheduler;
    if (!writes || journal.header.threadGives || !hasFreshness(journal)) return;
    for (const [, source, producer] of sources!) {
      if (!graph.recalled.has(producer)) continue;
      const key = source === RECALLED ? journal.tool(producer).recalled!.key : `${this.#runId}.${source}`;
      this.#append(`spent:${producer}`, [[key ?? null, tool.name]], MAX_KEPT);
    }
  }

  ended(call: Call): void {
    const { tool, ending, writes } = call;
    this.exposed(shownLabels(call));
    const { journal, graph, producers } = this.#scheduler;
    const { threadId, threadGives } = journal.header;
    if (!threadId || threadGives === 'nothing') return;
    if (graph.recalled.has(tool.name) && !threadGives && tool.open === 0) {
      const [only, other] = producers.candidates(tool) as [Call, Call?];
      const { hash, added } = only.planned;
      const { status, output, untrusted } = only.ending!;
      const success = {
        ok: true,
        output,
        untrusted,
        added,
        handle: only.handle,
        key: `${this.#runId}.${only.index}`,
      };
      const latest = { hash, ...(other ? { ambiguous: true } : status === 'ok' && success) };
      this.#append(`latest:${tool.name}`, [latest as Json], 1);
      if (added && hasFreshness(journal)) this.#append(`outdated:${tool.name}`, [false], 1);
    }
    if (graph.node(tool.name).isReferenced && ending!.output) {
      this.#append(`results:${tool.name}`, [ending!.output.json], MAX_KEPT);
    }
    if (!writes || threadGives || !hasFreshness(journal)) return;
    for (const name of graph.recalled) {
      // A Temporal workflow knows only the tools that it has used.
      if (!graph.entry(name) || graph.mayAdd(name)) this.#append(`outdated:${name}`, [true], 1);
    }
  }

  /** A dry run's texts count too, as they stay in the thread's messages. */
  exposed(sources: readonly string[]): void {
    if (this.#scheduler.journal.header.threadId && sources[0])
      void this.#ledger.enqueue(() => this.label(sources));
  }

  /** Tells the thread at once that the planner has read text of these tools. */
  label(sources: readonly string[]): Promise<void> {
    const list = this.#reader?.isInner ? `untrusted:${this.#reader.name}` : 'untrusted';
    const items = sources.map((source): Exposure => ({ source, run: this.#runId, at: Date.now() }));
    return this.#threads.appendToThread(this.#scheduler.journal.header.threadId!, list, items, MAX_KEPT);
  }

  /** The untrusted tools whose text this run's planner has from the thread's other invocations. */
  async exposures(): Promise<string[]> {
    const { journal } = this.#scheduler;
    const { threadId, threadGives } = journal.header;
    if (!threadId || !hasFreshness(journal)) return [];
    const common = (await this.#read('untrusted')) as Exposure[];
    const own = this.#reader ? ((await this.#read(`untrusted:${this.#reader.name}`)) as Exposure[]) : [];
    const since = threadGives === 'references' ? Date.now() - CALLER_MEMORY_MS : 0;
    const isOther = (run: string): boolean => !`${this.#runId}/`.startsWith(`${run}/`);
    return [...common, ...own].flatMap(({ source, run, at }) => (at > since && isOther(run) ? source : []));
  }

  /** The producer's latest outcome in the thread, unless its contract has changed or the runtime should call it again. */
  async recall(tool: string): Promise<ThreadResult | null> {
    const { journal, graph } = this.#scheduler;
    const latest = (await this.#read(`latest:${tool}`)).at(-1) as unknown as ThreadResult | undefined;
    if (!latest || latest.hash !== graph.entry(tool)!.hash) return null;
    if (!latest.ok || !hasFreshness(journal)) return latest;
    const spent = (await this.#read(`spent:${tool}`)) as [string | null, string][];
    const spentBy = spent.filter(([key]) => key === (latest.key ?? null)).map(([, writer]) => writer);
    const isOutdated = latest.added && (spentBy[0] ?? (await this.#read(`outdated:${tool}`)).at(-1));
    return isOutdated ? null : { ...latest, spentBy };
  }

  /** The producer's results from the thread's other invocations. */
  async referable(tool: string): Promise<readonly Json[]> {
    const { threadId, threadGives } = this.#scheduler.journal.header;
    return threadId && threadGives !== 'nothing' ? this.#read(`results:${tool}`) : [];
  }

  #read(list: string): Promise<readonly Json[]> {
    return this.#threads.readThread(this.#scheduler.journal.header.threadId!, list);
  }

  #append(list: string, items: Json[], keep: number): void {
    const { threadId, dryRun } = this.#scheduler.journal.header;
    if (threadId && !dryRun)
      void this.#ledger.enqueue(() => this.#threads.appendToThread(threadId, list, items, keep));
  }
}
