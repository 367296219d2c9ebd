import { ToolError } from '../errors.js';
import type { JournalRecord } from '../run/records.js';
import type { Interrupt } from '../host.js';
import { ensure } from '../maps.js';
import type { Json } from '../schema/schema.js';
import { after, DELETION_MS } from './lifetimes.js';
import { Pool, type Pooled, sizeOf } from './memory-pool.js';
import { memoryThreads } from './memory-threads.js';
import { type Claim, deletionKey, NO_THREAD, type Store, type StoredRun } from './store.js';
import { hasLapsed, matches, waitingRun } from './waiting.js';

/** The bounds of a memory store. */
export interface MemoryStoreOptions {
  /** No waiting run is ever evicted: beyond this many, a new pause fails its calls. Defaults to 10,000. */
  readonly maxWaitingRuns?: number;
  /** Resumed runs that are kept, so that a repeated `resume` gets its outcome. Defaults to 1,000. */
  readonly maxFinishedRuns?: number;
  /**
   * The size of the named threads together, as JSON, and that of the waiting runs. Unnamed threads and finished runs
   * may each take a quarter as much. Defaults to 128 million.
   */
  readonly maxChars?: number;
  /** Of named threads, and of unnamed ones. By default only the unnamed are limited in number, to 1,000. */
  readonly maxThreads?: number;
  /** The size of all values together, as JSON. Defaults to 64 million. */
  readonly maxValueChars?: number;
}

interface KeptRun extends Pooled {
  readonly records: JournalRecord[];
  /** The open questions. Absent when the run has no call left to finish. */
  interrupts?: readonly Interrupt[];
  writtenAt: number;
  /** Settles when the run's claim is released. Absent if nobody has claimed the run. */
  released?: Promise<void>;
  /** Settles when its claim has its thread's lock. */
  lock?: Promise<unknown>;
}

/** Describes the runs that have stored any records. */
function stored(runs: Iterable<[string, KeptRun]>): StoredRun[] {
  return [...runs].flatMap(([id, { size, threadId, interrupts, writtenAt, released }]): StoredRun | [] => {
    const status = released ? 'running' : interrupts ? 'waiting' : 'ended';
    return size ? { id, threadId, status, interrupts: interrupts ?? [], updatedAt: new Date(writtenAt) } : [];
  });
}

/** The default store. It lives and dies with the process. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const { maxWaitingRuns = 10_000, maxFinishedRuns = 1000, maxChars = 128e6, maxValueChars = 64e6 } = options;
  /** The runs that are claimed or waiting. A run without records takes no room, and is forgotten on release. */
  const active = new Pool<KeptRun>();
  const finished = new Pool<KeptRun>(maxChars / 4, maxFinishedRuns);
  /** By thread and list. Settles when all who have asked for the lock have had it. */
  const locks = new Map<string, Promise<unknown>>();
  const threads = memoryThreads(maxChars, options.maxThreads);
  const values = new Pool<Pooled & { readonly text: string }>(maxValueChars);

  /** Ends a run's hold on its thread. It stays among the finished if `isKept`. */
  function letGo(id: string, run: KeptRun, isKept?: unknown): void {
    if (active.get(id) !== run) return;
    active.take(id);
    threads.use(run.threadId ?? NO_THREAD, (thread) => thread.pins--);
    if (isKept) finished.add(id, run);
  }

  function isFull(size: number): boolean {
    const isAtCount = active.size > maxWaitingRuns && stored(active).length >= maxWaitingRuns;
    return isAtCount || active.chars + size > maxChars;
  }

  function find(id: string): KeptRun | undefined {
    return active.get(id) ?? finished.get(id);
  }

  function retireLapsed(): void {
    for (const [id, run] of active) if (!run.released && hasLapsed(run.interrupts)) letGo(id, run, true);
  }

  function take(id: string, run: KeptRun, from: number, isUnnamed?: boolean): Claim {
    let unlock: () => void;
    run.released = new Promise((resolve) => (unlock = resolve));
    if (!active.has(id)) {
      finished.take(id);
      threads.use(run.threadId ?? NO_THREAD, (thread) => {
        thread.pins++;
        thread.isUnnamed = isUnnamed ?? thread.isUnnamed;
      });
      active.add(id, run);
    }
    return {
      records: run.records.slice(from),
      async append(records) {
        if (active.get(id) !== run) throw new Error(`The run ${id} was deleted.`);
        const size = sizeOf(records);
        if (!run.size && isFull(size)) {
          retireLapsed();
          const advice = 'Resume or cancel some, or raise maxWaitingRuns or maxChars.';
          if (isFull(size)) throw new ToolError('limit_exceeded', `Too many runs are waiting. ${advice}`);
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
        if (!run.size || !run.interrupts) letGo(id, run, run.size && !discard);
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
  async function queueFor(key: string, { released }: KeptRun): Promise<void> {
    const earlier = locks.get(key);
    const all: Promise<unknown> = Promise.all([earlier, released]).then(
      () => locks.get(key) === all && locks.delete(key),
    );
    locks.set(key, all);
    await earlier;
  }

  return {
    durable: false,
    create: async (id, threadId, isUnnamed = false) =>
      take(id, { threadId, records: [], size: 0, writtenAt: Date.now() }, 0, isUnnamed),
    async claim(id, from) {
      for (let run; (run = find(id)); await run.released) {
        if (!run.released) return take(id, run, from);
      }
      return undefined;
    },
    waiting: async (filter = {}) =>
      stored(active)
        .flatMap(({ status, ...run }) => (status === 'waiting' ? waitingRun(run, find(run.id)!.records) : []))
        .filter((run) => matches(run, filter))
        .slice(0, filter.limit),
    runs: async ({ id, threadId, waiting, limit = 50, offset = 0 } = {}) =>
      stored([...finished, ...active])
        .filter(
          (run) =>
            (id ?? run.id) === run.id &&
            (threadId ?? run.threadId) === run.threadId &&
            (!waiting || find(run.id)!.interrupts),
        )
        .sort((one, other) => +one.updatedAt - +other.updatedAt)
        .reverse()
        .slice(offset, offset + limit),
    readRun: async (id) => find(id)?.records.slice() ?? [],
    readThread: async (threadId, list, last = Infinity) =>
      threads.use(threadId, ({ lists }) => (last ? lists.get(list)?.slice(-last) : undefined) ?? []),
    async appendToThread(threadId, list, items, keep, runId) {
      if (runId !== undefined && !find(runId)) return;
      threads.use(threadId, (thread) => {
        const all = ensure(thread.lists, list, () => []);
        for (const item of items) {
          thread.size += sizeOf(item);
          all.push(item);
        }
        for (const item of all.splice(0, all.length - keep)) thread.size -= sizeOf(item);
        thread.writtenAt = Date.now();
      });
    },
    async lock(threadId, list, runId, signal) {
      const own = active.get(runId);
      if (!own || signal?.aborted) return [];
      let wake!: () => void;
      const aborted = new Promise<void>((resolve) =>
        signal?.addEventListener('abort', (wake = () => resolve())),
      );
      await Promise.race([(own.lock ??= queueFor(JSON.stringify([threadId, list]), own)), aborted]);
      signal?.removeEventListener('abort', wake);
      const unsettled = [];
      for (const [id, run] of signal?.aborted ? [] : active)
        if (run.threadId === threadId && run !== own && run.interrupts?.length === 0)
          unsettled.push({ id, records: [...run.records] });
      return unsettled;
    },
    async deleteThread(threadId) {
      threads.use(threadId, (thread) => {
        thread.lists.clear();
        thread.size = 0;
      });
      for (const [id, run] of active) if (run.threadId === threadId) letGo(id, run);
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
