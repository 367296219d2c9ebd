import { unlessAborted } from '../abortable.js';
import { ToolError } from '../errors.js';
import type { Interrupt } from '../host.js';
import { ensure } from '../maps.js';
import type { JournalRecord } from '../run/records.js';
import type { Fields } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import { after, DELETION_MS } from './lifetimes.js';
import { type Claim, deletionKey, NO_THREAD, type Store, type StoredRun, UNTRUSTED_LIST } from './store.js';
import { hasLapsed, matches, waitingRun } from './waiting.js';

/** The bounds of a memory store. */
export interface MemoryStoreOptions {
  /** No waiting run is ever evicted: beyond this many, a new pause fails its calls. Defaults to 10,000. */
  readonly maxWaitingRuns?: number;
  /** Resumed runs that are kept, so that a repeated `resume` gets its outcome. Defaults to 1,000. */
  readonly maxFinishedRuns?: number;
  /**
   * The size of the named threads together, as JSON, and that of the waiting runs with their threads. Unnamed threads and finished runs
   * may each take a quarter as much. Defaults to 128 million.
   */
  readonly maxChars?: number;
  /** Of named threads, and of unnamed ones. By default only their size is limited. */
  readonly maxThreads?: number;
  /** The size of all values together, as JSON. Defaults to 64 million. */
  readonly maxValueChars?: number;
}

interface KeptRun extends Pooled {
  readonly id: string;
  readonly records: JournalRecord[];
  /** The open questions. Absent when the run has no call left to finish. */
  interrupts?: readonly Interrupt[];
  writtenAt: number;
  /** Settles when the run's claim is released. Absent if nobody has claimed the run. */
  released?: Promise<void>;
  /** Settles when its claim has its thread's lock. */
  lock?: Promise<true>;
}

/** Leaves out the runs that have stored no records. */
function stored(runs: Iterable<[string, KeptRun]>): KeptRun[] {
  return [...runs].flatMap(([, run]) => (run.size ? run : []));
}

function describe({ id, threadId, interrupts = [], writtenAt }: KeptRun): Omit<StoredRun, 'status'> {
  return { id, threadId, interrupts, updatedAt: new Date(writtenAt) };
}

/** The default store. It lives and dies with the process. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const { maxWaitingRuns = 10_000, maxFinishedRuns = 1000, maxChars = 128e6, maxValueChars = 64e6 } = options;
  /** The runs that are claimed or waiting. A run without records takes no room, and is forgotten on release. */
  const active = new Pool<KeptRun>();
  const finished = new Pool<KeptRun>(maxChars / 4, maxFinishedRuns);
  /** By thread and list, a promise that settles when every run that has asked for that lock has released it. */
  const locks = new Map<string, Promise<unknown>>();
  const threads = new MemoryThreads(maxChars, options.maxThreads);
  const values = new Pool<Pooled & { readonly text: string }>(maxValueChars);

  /** Ends a run's hold on its thread. With `isKept` the run joins the finished ones, and otherwise it is forgotten. */
  function letGo(run: KeptRun, isKept?: unknown): void {
    const { id } = run;
    if (active.get(id) !== run) return;
    active.take(id);
    threads.pin(-1, run.threadId);
    if (isKept) finished.add(id, run);
  }

  function isFull(size: number): boolean {
    const isAtCount = active.size > maxWaitingRuns && stored(active).length >= maxWaitingRuns;
    return isAtCount || active.chars + threads.pinned.chars + size > maxChars;
  }

  function find(id: string): KeptRun | undefined {
    return active.get(id) ?? finished.get(id);
  }

  function retireLapsed(): void {
    for (const run of active.values())
      if (!run.released && hasLapsed(run.records, run.interrupts)) letGo(run, true);
  }

  function take(run: KeptRun, from: number, isUnnamed?: boolean): Claim {
    const { id } = run;
    let unlock: () => void;
    run.released = new Promise((resolve) => (unlock = resolve));
    if (!active.has(id)) {
      finished.take(id);
      threads.pin(1, run.threadId, isUnnamed);
      active.add(id, run);
    }
    return {
      records: run.records.slice(from),
      async append(records) {
        if (active.get(id) !== run) throw new Error(`The run ${id} was deleted.`);
        const size = sizeOf(records);
        if (!run.size && isFull(size)) {
          retireLapsed();
          if (isFull(size))
            throw new ToolError(
              'limit_exceeded',
              'Too many runs are waiting. Resume or cancel some, or raise maxWaitingRuns or maxChars.',
            );
        }
        for (const record of records) run.records.push(record);
        active.take(id);
        run.size += size;
        active.add(id, run);
        run.interrupts = [];
        run.writtenAt = Date.now();
      },
      async release(interrupts, discard) {
        if (interrupts !== 'unchanged') run.interrupts = interrupts;
        run.released = run.lock = undefined;
        if (!run.size || !run.interrupts) letGo(run, run.size && !discard);
        unlock();
      },
    };
  }

  /** A value is kept as text, so that nobody can change it. */
  async function put(key: string, value: Json, until: Date, threadId?: string): Promise<void> {
    const text = JSON.stringify(value);
    const size = key.length + text.length;
    if (size > 0.9 * maxValueChars)
      throw new ToolError('limit_exceeded', `A value of ${size} characters is too large for maxValueChars.`);
    values.add(key, { text, size, until: +until, threadId });
  }

  /** Resolves when the claims that asked for this lock earlier have been released. */
  async function queueFor(key: string, { released }: KeptRun): Promise<true> {
    const earlier = locks.get(key);
    const all: Promise<unknown> = Promise.all([earlier, released]).then(
      () => locks.get(key) === all && locks.delete(key),
    );
    locks.set(key, all);
    await earlier;
    return true;
  }

  return {
    durable: false,
    create: async (id, threadId, isUnnamed = false) =>
      take({ id, threadId, records: [], size: 0, writtenAt: 0 }, 0, isUnnamed),
    async claim(id, from) {
      let run;
      while ((run = find(id))?.released) await run.released;
      return run && take(run, from);
    },
    waiting: async (filter = {}) =>
      stored(active)
        .flatMap((run) =>
          run.released || (filter.resumable && hasLapsed(run.records, run.interrupts))
            ? []
            : waitingRun(describe(run), run.records),
        )
        .filter((run) => matches(run, filter))
        .slice(0, filter.limit),
    runs: async ({ id, threadId, waiting, limit = 50, offset = 0 } = {}) =>
      stored([...finished, ...active])
        .filter(
          (run) =>
            (id ?? run.id) === run.id &&
            (threadId ?? run.threadId) === run.threadId &&
            (!waiting || run.interrupts),
        )
        .sort((one, other) => one.writtenAt - other.writtenAt)
        .reverse()
        .slice(offset, offset + limit)
        .map((run) => ({
          ...describe(run),
          status: run.released ? 'running' : run.interrupts ? 'waiting' : 'ended',
        })),
    readRun: async (id) => find(id)?.records.slice() ?? [],
    readThread: async (threadId, list, last = Infinity) =>
      last ? threads.read(threadId, list).slice(-last) : [],
    async appendToThread(threadId, list, items, keep, runId) {
      if (runId === undefined || find(runId)) threads.append(threadId, list, items, keep);
    },
    async lock(threadId, list, runId, signal) {
      const own = active.get(runId);
      const wait = (): Promise<true> => (own!.lock ??= queueFor(JSON.stringify([threadId, list]), own!));
      if (!own || !(await unlessAborted(wait, signal))) return [];
      return stored(active).flatMap((run) =>
        run.threadId === threadId && run !== own && run.interrupts?.length === 0
          ? { id: run.id, records: run.records.slice() }
          : [],
      );
    },
    async deleteThread(threadId) {
      threads.clear(threadId, true);
      for (const run of active.values()) if (run.threadId === threadId) letGo(run);
      for (const pool of [finished, values]) pool.sweep((entry) => entry.threadId === threadId);
      await put(deletionKey(threadId), crypto.randomUUID(), after(DELETION_MS));
    },
    async prune(before) {
      retireLapsed();
      finished.sweep((run) => run.writtenAt < +before);
      threads.prune(before);
      values.sweep();
    },
    put,
    get: async (keys) =>
      keys.map((key) => {
        const entry = values.get(key);
        return entry && entry.until! > Date.now() ? (JSON.parse(entry.text) as Json) : undefined;
      }),
  };
}

interface Thread extends Pooled {
  readonly threadId: string;
  readonly lists: Map<string, Json[]>;
  writtenAt: number;
  isUnnamed?: boolean;
  /** How many runs need it. While there are any it is neither evicted nor pruned. */
  pins: number;
}

/** What a thread takes besides its items, roughly. */
const OVERHEAD = 500;

/** What is left of an evicted thread: the JSON of its shortened lists. */
type Remains = Pooled & { readonly text: string };

/**
 * The threads of a memory store. Named and unnamed ones are bounded apart. An evicted thread leaves remains, from which
 * it begins again: its untrusted marks, and `{ run: '' }` in place of its messages.
 */
class MemoryThreads {
  /** The threads that a run needs. They count towards the size of the waiting runs. */
  readonly pinned = new Pool<Thread>();
  readonly #named: Pool<Thread>;
  readonly #unnamed: Pool<Thread>;
  readonly #remains: Pool<Remains>;
  /** The remains of named threads that have an untrusted mark. They are never evicted, as a client may hold the text. */
  readonly #marked = new Pool<Remains>();

  constructor(maxChars: number, maxThreads?: number) {
    const leave = ({ threadId, lists, isUnnamed }: Thread): void => {
      let pool = this.#remains;
      for (const [list, items] of lists)
        if (list.startsWith(UNTRUSTED_LIST)) {
          // The last mark of each tool is enough.
          lists.set(list, [...new Map(items.map((mark) => [(mark as Fields).source, mark])).values()]);
          if (!isUnnamed) pool = this.#marked;
        } else if (list.startsWith('messages:')) lists.set(list, [{ run: '' }]);
        else lists.delete(list);
      const text = JSON.stringify([...lists]);
      if (lists.size) pool.add(threadId, { text, size: threadId.length + text.length });
    };
    this.#named = new Pool(maxChars, maxThreads, leave);
    this.#unnamed = new Pool(maxChars / 4, maxThreads, leave);
    this.#remains = new Pool(maxChars / 16);
  }

  read(threadId: string, list: string): Json[] {
    return this.#use(threadId, (thread) => thread.lists.get(list) ?? []);
  }

  append(threadId: string, list: string, items: readonly Json[], keep: number): void {
    this.#use(threadId, (thread) => {
      const all = ensure(thread.lists, list, () => []);
      for (const item of items) {
        thread.size += sizeOf(item);
        all.push(item);
      }
      for (const item of all.splice(0, all.length - keep)) thread.size -= sizeOf(item);
      thread.writtenAt = Date.now();
    });
  }

  pin(change: 1 | -1, threadId = NO_THREAD, isUnnamed?: boolean): void {
    this.#use(threadId, (thread) => {
      thread.pins += change;
      thread.isUnnamed = isUnnamed ?? thread.isUnnamed;
    });
  }

  /** Empties a thread. Unless it `isDeleted` its conversation may go on, so its untrusted marks stay. */
  clear(threadId: string, isDeleted?: boolean): void {
    this.#use(threadId, (thread) => {
      const { lists } = thread;
      for (const list of lists.keys()) if (isDeleted || !list.startsWith(UNTRUSTED_LIST)) lists.delete(list);
      thread.size = OVERHEAD + sizeOf([...lists]);
    });
  }

  prune(before: Date): void {
    for (const [threadId, { writtenAt }] of [...this.#named, ...this.#unnamed])
      if (writtenAt < +before) this.clear(threadId);
  }

  /** Gives `work` the thread, which need not exist yet, and makes it the most recently used. */
  #use<Result>(threadId: string, work: (thread: Thread) => Result): Result {
    const thread: Thread =
      this.pinned.take(threadId) ??
      this.#named.take(threadId) ??
      this.#unnamed.take(threadId) ??
      this.#begin(threadId);
    const result = work(thread);
    if (thread.pins || thread.lists.size)
      (thread.pins ? this.pinned : thread.isUnnamed ? this.#unnamed : this.#named).add(threadId, thread);
    return result;
  }

  #begin(threadId: string): Thread {
    const text = (this.#marked.take(threadId) ?? this.#remains.take(threadId))?.text;
    const lists = new Map<string, Json[]>(text && JSON.parse(text));
    return { threadId, size: OVERHEAD + (text?.length ?? 0), lists, writtenAt: 0, pins: 0 };
  }
}

/** `size` is in characters of JSON. */
interface Pooled {
  size: number;
  readonly threadId?: string;
  /** When it expires, if it does. */
  readonly until?: number;
}

function sizeOf(value: unknown): number {
  return JSON.stringify(value).length;
}

/** The runs, threads or values of a memory store, oldest first and bounded. Change it only through `add` and `take`. */
class Pool<Entry extends Pooled> extends Map<string, Entry> {
  chars = 0;
  readonly #maxChars: number;
  readonly #maxCount: number;
  readonly #onEvict: ((entry: Entry) => void) | undefined;

  constructor(maxChars = Infinity, maxCount = Infinity, onEvict?: (entry: Entry) => void) {
    super();
    this.#maxChars = maxChars;
    this.#maxCount = maxCount;
    this.#onEvict = onEvict;
  }

  take(key: string): Entry | undefined {
    const entry = this.get(key);
    this.delete(key);
    this.chars -= entry?.size ?? 0;
    return entry;
  }

  add(key: string, entry: Entry): void {
    this.take(key);
    this.set(key, entry);
    this.chars += entry.size;
    if (this.size > this.#maxCount) this.#evict(this.keys().next().value!);
    // Evicting to a tenth below the bound makes sweeps rare.
    if (this.chars > this.#maxChars) this.sweep(undefined, 0.9 * this.#maxChars);
  }

  /**
   * Drops the entries that have expired or are `isDue`, and then evicts the oldest until the pool's size is down to
   * `goal`. Only a thread that holds more than an equal share of `goal` loses entries.
   */
  sweep(isDue?: (entry: Entry) => unknown, goal = Infinity): void {
    const shares = new Map<string | undefined, number>();
    const count = ({ threadId }: Entry, size: number): unknown =>
      shares.set(threadId, (shares.get(threadId) ?? 0) + size);
    for (const [key, entry] of this) {
      if (entry.until! <= Date.now() || isDue?.(entry)) this.take(key);
      else count(entry, entry.size);
    }
    // An eviction without `onEvict` goes unannounced, so it should hit few threads. The room that small threads leave
    // unused is therefore shared out among the large ones.
    let room = goal;
    let owners = shares.size;
    for (const share of this.#onEvict ? [] : [...shares.values()].sort((one, other) => one - other))
      if (share < room / owners) {
        room -= share;
        owners--;
      }
    for (const [key, entry] of this) {
      if (this.chars <= goal || shares.get(entry.threadId)! <= room / owners) continue;
      count(entry, -entry.size);
      this.#evict(key);
    }
  }

  #evict(key: string): void {
    const entry = this.take(key)!;
    this.#onEvict?.(entry);
  }
}
