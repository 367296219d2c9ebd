import type { Scheduler } from '../graph/scheduler.js';
import type { Interrupt } from '../host.js';
import type { Claim, Store } from '../stores/store.js';

/** Keeps one run's journal and its stored copy in step. It uses the store in order, one operation at a time. */
export class Ledger {
  readonly #id: string;
  readonly #store: Store;
  readonly #scheduler: Scheduler;
  #claim: Claim | undefined;
  /** How many records the store has. */
  #saved = 0;
  /** Once one operation fails the journal may be ahead of the store, so every later one fails too. */
  #queue: Promise<void> | undefined;

  constructor(id: string, store: Store, scheduler: Scheduler) {
    this.#id = id;
    this.#store = store;
    this.#scheduler = scheduler;
  }

  /** Claims the run and appends what others have added to it. Returns nothing if there is nothing to do. */
  acquire(): Promise<void> | undefined {
    const { journal } = this.#scheduler;
    if (!this.#queue && journal.header && !this.#store.durable) return undefined;
    return this.enqueue(async () => {
      if (this.#claim) return;
      if (this.#saved > 0 || !journal.header) {
        this.#claim = await this.#store.claim(this.#id, this.#saved);
        for (const record of this.#claim?.records ?? []) this.#scheduler.append(record);
        if (!journal.header || (!this.#claim && journal.open.size > 0)) throw unknownRun(this.#id);
        // A finished run that was evicted is stored afresh if it goes on.
        this.#saved = this.#claim ? this.#saved + this.#claim.records.length : 0;
      }
      if (this.#store.durable) this.#claim ??= await this.#store.create(this.#id, journal.header.threadId);
    });
  }

  /** Resolves when every record so far would survive a crash. Returns nothing if the store would not. */
  flush(): Promise<void> | undefined {
    return this.#store.durable ? this.enqueue(() => this.#save()) : undefined;
  }

  /** Makes room in the store for a run that is about to pause. Resolves to the store's refusal, if any. */
  async reserve(): Promise<unknown> {
    let refusal: unknown;
    await this.enqueue(async () => {
      try {
        this.#claim ??= await this.#store.create(this.#id, this.#scheduler.journal.header.threadId);
      } catch (thrown) {
        refusal = thrown;
      }
    });
    return refusal;
  }

  /** Saves the journal and gives up the claim. */
  release(waiting: readonly Interrupt[] | undefined): Promise<void> | undefined {
    if (!this.#queue) return undefined;
    const free = async (isSaved: boolean): Promise<void> => {
      const claim = this.#claim;
      this.#claim = undefined;
      await claim?.release(
        isSaved ? waiting && (JSON.parse(JSON.stringify(waiting)) as Interrupt[]) : 'unchanged',
      );
    };
    return (this.#queue = this.enqueue(() => this.#save()).then(
      () => free(true),
      async (thrown: unknown) => {
        // The first failure is the one to report.
        await free(false).catch(() => undefined);
        throw thrown;
      },
    ));
  }

  /** A failure also comes out of the next `release`, so a caller need not wait for it. */
  enqueue(operation: () => Promise<void>): Promise<void> {
    const queue = (this.#queue ?? Promise.resolve()).then(operation);
    queue.catch(() => undefined);
    return (this.#queue = queue);
  }

  async #save(): Promise<void> {
    const records = this.#claim ? this.#scheduler.journal.records.slice(this.#saved) : [];
    if (records.length > 0) await this.#claim!.append(records);
    this.#saved += records.length;
  }
}

export function unknownRun(id: string): Error {
  return new Error(`No run "${id}" is stored: it never paused, or it has since been evicted or deleted.`);
}
