import { unlessAborted } from '../abortable.js';
import { ToolError } from '../errors.js';
import type { JournalRecord } from '../run/records.js';
import type { Interrupt } from '../host.js';
import type { Json } from '../schema/schema.js';
import { after, DELETION_MS } from './lifetimes.js';
import { Pool, type Pooled, sizeOf } from './memory-pool.js';
import { MemoryThreads } from './memory-threads.js';
import { type Claim, deletionKey, type Store, type StoredRun } from './store.js';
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
  /** By thread and list. Settles when all who have asked for the lock have had it. */
  const locks = new Map<string, Promise<unknown>>();
  const threads = new MemoryThreads(maxChars, options.maxThreads);
  const values = new Pool<Pooled & { readonly text: string }>(maxValueChars);

  /** Ends a run's hold on its thread. It stays among the finished if `isKept`. */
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
