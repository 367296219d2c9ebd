// What a run shares with the other runs of its thread: the write mark, the untrusted mark and lasting approvals.
// `EdgeMemory` adds results.

import type { Json } from '../schema/schema.js';
import { NO_THREAD, type Store, UNTRUSTED_LIST } from '../stores/store.js';
import { mayWrite } from '../tool/registered-tool.js';
import { type Call, shownLabels } from './journal.js';
import type { Lock } from './locks.js';
import type { Mark } from './records.js';
import type { Run } from './run.js';
import { Slots } from './slots.js';

export type Threads = Pick<Store, 'readThread' | 'appendToThread'>;

/** How many readings of untrusted text a thread remembers. */
const MAX_EXPOSURES = 100;

/**
 * The agent that reads a run's results. An inner agent has its own untrusted mark, since a text reaches the outer
 * agent only through the inner one's result.
 */
export interface Reader {
  readonly name: string;
  readonly isInner?: boolean;
}

type Exposure = { readonly source: string; readonly run: string; readonly at: number };

export class Memory {
  protected readonly run: Run;
  /** The thread's write mark as this run last saw or set it. */
  #mark: Promise<string> | undefined;
  readonly #writer = new Slots(1);

  constructor(run: Run) {
    this.run = run;
  }

  /**
   * The write mark, which changes whenever a write starts or ends. With `mayBeOld` it may be the last one that this
   * run saw. That is safe to record on a new reading, which at worst is then taken again.
   */
  markOf(_call: Call, mayBeOld?: boolean): Mark | Promise<Mark> {
    const { journal, ledger, threads } = this.run;
    const threadId = this.#writeThread;
    if (!threadId) return journal.lastWriteAt;
    if (!mayBeOld || !this.#mark)
      this.#mark = ledger.enqueue(
        async () => ((await threads.readThread(threadId, 'writes'))[0] ?? '') as string,
      );
    return this.#mark;
  }

  /** Changes the write mark before a write starts. The write waits for this, so a failing store leaves nothing in doubt. */
  starting(call: Call): Promise<unknown> | undefined {
    return this.#isWrite(call) ? this.wrote() : undefined;
  }

  ended(call: Call): void {
    this.exposed(shownLabels(call));
    if (call.writes && this.#isWrite(call)) void this.wrote();
  }

  /** Waits until no other write of this run or its thread is between checking its readings and its own end. */
  async lock(signal: AbortSignal): Promise<Lock | undefined> {
    const { setup, ledger } = this.run;
    const threadId = this.#writeThread;
    await this.#writer.take();
    const give = (): void => this.#writer.give();
    const lock = threadId ? await setup.lock?.(threadId, 'writes', signal) : undefined;
    // The next write must find the marks that this one has queued.
    return {
      ...lock,
      release: async () => (lock ? ledger.alongside(lock.release).then(give, give) : give()),
    };
  }

  /** Tells the thread that a person has approved all calls of the tool, for as long as its safeguards stay the same. */
  allow(call: Call): void {
    this.append(`allowed:${call.tool.name}`, call.planned.safeguards ?? 0, 1);
  }

  async isAllowed({ tool, planned }: Call): Promise<boolean> {
    if (tool.isAllowed || !this.run.journal.header.threadId) return !!tool.isAllowed;
    return (await this.read(`allowed:${tool.name}`))[0] === planned.safeguards;
  }

  /** Queues the thread's untrusted mark. A dry run's texts count too, as they stay in the thread's messages. */
  exposed(sources: readonly string[]): void {
    if (this.run.journal.header.threadId && sources[0])
      void this.run.ledger.enqueue(() => this.label(sources));
  }

  /** Tells the thread at once that the planner has read text of these tools. */
  label(sources: readonly string[]): Promise<void> {
    const { id, journal, threads, setup } = this.run;
    const list = UNTRUSTED_LIST + (setup.reader?.isInner ? `:${setup.reader.name}` : '');
    const items = sources.map((source): Exposure => ({ source, run: id, at: Date.now() }));
    return threads.appendToThread(journal.header.threadId!, list, items, MAX_EXPOSURES);
  }

  /** The untrusted tools whose text this run's planner has from the thread's other invocations. */
  async exposures(): Promise<string[]> {
    const { id, journal, setup } = this.run;
    const { threadId, untrustedForMs = Infinity } = journal.header;
    if (!threadId) return [];
    const lists = [
      await this.read(UNTRUSTED_LIST),
      setup.reader ? await this.read(`${UNTRUSTED_LIST}:${setup.reader.name}`) : [],
    ];
    return (lists as Exposure[][]).flatMap((list) =>
      list.flatMap(({ source, run, at }, nth) => {
        // This run's own marks may have pushed the others' out of a full list, so its oldest one stands for those.
        const isOther = !`${id}/`.startsWith(`${run}/`) || (!nth && list.length >= MAX_EXPOSURES);
        return isOther && at > Date.now() - untrustedForMs ? source : [];
      }),
    );
  }

  protected wrote(): Promise<unknown> | undefined {
    const { id, journal, threads, ledger } = this.run;
    const threadId = this.#writeThread;
    if (!threadId) return undefined;
    const mark = `${id}.${journal.records.length}`;
    const append = (): Promise<void> => threads.appendToThread(threadId, 'writes', [mark], 1);
    this.#mark = ledger.alongside(append).then(() => mark);
    // A failure also comes out when the run is let go.
    this.#mark.catch(() => undefined);
    return this.#mark;
  }

  read(list: string): Promise<readonly Json[]> {
    return this.run.threads.readThread(this.run.journal.header.threadId!, list);
  }

  append(list: string, item: Json, keep: number): void {
    const { journal, ledger, threads } = this.run;
    const { threadId, dryRun } = journal.header;
    if (threadId && !dryRun) void ledger.enqueue(() => threads.appendToThread(threadId, list, [item], keep));
  }

  /**
   * The thread that holds the write mark and the write lock. Any two calls that stand alone without an owner may come
   * from one user and reach one record, so they all share a thread for this.
   */
  get #writeThread(): string | undefined {
    const { threadId, standsAlone } = this.run.journal.header;
    return threadId ?? (standsAlone && NO_THREAD);
  }

  /** A call of an agent or a script is not marked as a write here, because its inner run marks each write in it. */
  #isWrite({ tool }: Call): boolean {
    return mayWrite(this.run.scheduler.graph.entry(tool.name));
  }
}
