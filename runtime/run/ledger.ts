import type { Interrupt } from '../host.js';
import type { Claim, Store } from '../stores/store.js';
import type { Scheduler } from './scheduler.js';

/** Where a run's journal is kept: in a store, or inside the journal of another run. */
export type Keeper = Pick<Store, 'durable' | 'create' | 'claim'>;

export interface Keeping {
  /** Without a keeper nothing is saved or locked, as where Temporal keeps the run. */
  readonly keeper?: Keeper;
  /** When the store gets the run. By default a durable one gets it at once, and any other only if it pauses. */
  readonly isStored?: 'always' | 'onPause';
  /** The runtime made up the thread's id. */
  readonly isUnnamed?: boolean;
}

const UNKNOWN_RUN = 'UnknownRunError';

/** Begins the id of a run that is deleted once it has no calls left, whichever process finishes it. */
export const DISPOSABLE = 'disposable-';

export function unknownRun(id: string): Error {
  const error = new Error(
    `No run "${id}" is stored: it never paused, or it has since been evicted or deleted.`,
  );
  return Object.assign(error, { name: UNKNOWN_RUN });
}

export function isUnknownRun(thrown: unknown): boolean {
  return (thrown as Error | undefined)?.name === UNKNOWN_RUN;
}

/** Keeps one run's journal and its stored copy in step. It uses the store in order, one operation at a time. */
export class Ledger {
  readonly #id: string;
  readonly #scheduler: Scheduler;
  readonly #keeper: Keeper | undefined;
  readonly #options: Keeping;
  /** Whether the run's records go to the store. Until a run pauses, only a durable store gets them. */
  #isKept = false;
  #claim: Claim | undefined;
  /** How many records the store has. */
  #saved = 0;
  /** The last queued operation. Once one fails the journal may be ahead of the store, so every later one fails too. */
  #queue: Promise<unknown> | undefined;

  constructor(id: string, scheduler: Scheduler, options: Keeping) {
    this.#id = id;
    this.#scheduler = scheduler;
    this.#keeper = options.keeper;
    this.#options = options;
  }

  /** Whether the store knows the run, unless it has been deleted. */
  get isKnown(): boolean {
    return !!this.#claim || this.#saved > 0;
  }

  /** Claims the run and appends what others have added to it. Returns nothing if there is nothing to do. */
  acquire(): Promise<void> | undefined {
    const { journal } = this.#scheduler;
    const isWatched = !!this.#keeper && this.#options.isStored !== 'onPause';
    const isEager = isWatched && this.#isDurable;
    // Any store must know of a run on a thread, to give it its lock and to stop it once the thread is deleted.
    const isEarly = (): boolean => isEager || (isWatched && !!journal.header.threadId);
    if (!this.#queue && journal.header && !isEarly()) return undefined;
    return this.enqueue(async () => {
      if (this.#claim) return;
      if (this.#saved > 0 || !journal.header) {
        this.#claim = await this.#keeper!.claim(this.#id, this.#saved);
        for (const record of this.#claim?.records ?? []) this.#scheduler.append(record);
        if (!journal.header || (!this.#claim && journal.open.size > 0)) throw unknownRun(this.#id);
        // A finished run that was evicted is stored afresh if it goes on.
        this.#saved = this.#claim ? this.#saved + this.#claim.records.length : 0;
      }
      this.#isKept = isEager || this.#saved > 0;
      if (isEarly()) await this.#create();
    });
  }

  /** Resolves when every record so far would survive a crash. Returns nothing if the store is not durable. */
  flush(): Promise<void> | undefined {
    // Saves only the records that exist now. A later record may queue a write to its thread, which must be stored
    // first.
    const { length } = this.#scheduler.journal.records;
    return this.#isDurable ? this.enqueue(() => this.#save(length)) : undefined;
  }

  /** Makes room in the store for a run that is about to pause. Resolves to the store's refusal, if any. */
  async reserve(): Promise<unknown> {
    let refusal: unknown;
    await this.enqueue(() => this.#keep().catch((thrown: unknown) => void (refusal = thrown)));
    return refusal;
  }

  /**
   * Queues a write to the run's thread. Unlike other operations it is tried even after an earlier one has failed. If
   * it fails itself, the run is stored unfinished, so that the next invocation can make up for it.
   */
  alongside(write: () => Promise<void>): Promise<void> {
    if (!this.#keeper) return write();
    const earlier = this.#queue;
    this.#queue = earlier?.catch(() => undefined);
    return this.enqueue(async () => {
      try {
        await write();
      } catch (thrown) {
        await earlier;
        await this.#keep()
          .then(() => this.#save())
          .catch(() => undefined);
        throw thrown;
      }
      await earlier;
    });
  }

  /** Saves the journal and gives up the claim. */
  release(waiting: readonly Interrupt[] | undefined): Promise<void> | undefined {
    if (!this.#queue) return undefined;
    const free = async (isSaved: boolean): Promise<void> => {
      const claim = this.#claim;
      this.#claim = undefined;
      await claim?.release(
        isSaved ? waiting && (JSON.parse(JSON.stringify(waiting)) as Interrupt[]) : 'unchanged',
        this.#id.startsWith(DISPOSABLE),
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

  /** Queues an operation on the store. Its failure also comes out of the next `release`, so nobody need wait for it. */
  enqueue<Value>(operation: () => Promise<Value>): Promise<Value> {
    const queue = (this.#queue ?? Promise.resolve()).then(operation);
    queue.catch(() => undefined);
    this.#queue = queue;
    return queue;
  }

  get #isDurable(): boolean {
    return !!this.#keeper?.durable || this.#options.isStored === 'always';
  }

  async #create(): Promise<void> {
    const { threadId } = this.#scheduler.journal.header;
    this.#claim ??= await this.#keeper?.create(this.#id, threadId, this.#options.isUnnamed);
  }

  async #keep(): Promise<void> {
    if (this.#isKept) return;
    await this.#create();
    await this.#save(undefined, true);
    this.#isKept = true;
  }

  async #save(end?: number, isKept = this.#isKept): Promise<void> {
    const records = this.#claim && isKept ? this.#scheduler.journal.records.slice(this.#saved, end) : [];
    if (records.length > 0) await this.#claim!.append(records);
    this.#saved += records.length;
  }
}
