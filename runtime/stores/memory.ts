import { ToolError } from '../errors.js';
import type { JournalRecord } from '../run/records.js';
import type { Interrupt } from '../host.js';
import { keepNewest } from '../maps.js';
import { MemoryThreads } from './memory-threads.js';
import { MemoryValues } from './memory-values.js';
import { type Claim, deletionKey, inAYear, NO_THREAD, type Store } from './store.js';

/** The bounds of a memory store. */
export interface MemoryStoreOptions {
  /** No waiting run is ever evicted: beyond this many, a new pause fails its calls. Defaults to 10,000. */
  readonly maxWaitingRuns?: number;
  /** Resumed runs that are kept, so that a repeated `resume` gets its outcome. Defaults to 1,000. */
  readonly maxFinishedRuns?: number;
  /**
   * The least recently used goes first, but never that of a waiting run. As many again are kept of the threads
   * that no caller has named. Defaults to 1,000.
   */
  readonly maxThreads?: number;
  /** The size of all values together, as JSON. The oldest goes first. Defaults to 64 million. */
  readonly maxValueChars?: number;
}

interface StoredRun {
  readonly threadId: string | undefined;
  readonly records: JournalRecord[];
  /** Absent while it has no call to finish. */
  interrupts?: readonly Interrupt[];
  writtenAt: number;
  /** Present while it is claimed. */
  released?: Promise<void>;
  /** Settles when its claim has its thread's lock. */
  lock?: Promise<unknown>;
}

/** The default store. It lives and dies with the process. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const { maxWaitingRuns = 10_000, maxFinishedRuns = 1000, maxThreads = 1000 } = options;
  /** Claimed, and without records. Such a run takes no room, and is forgotten when it is released. */
  const empty = new Map<string, StoredRun>();
  const waiting = new Map<string, StoredRun>();
  const finished = new Map<string, StoredRun>();
  /** By thread and list. Settles when all who have asked for the lock have had it. */
  const locks = new Map<string, Promise<unknown>>();
  const threads = new MemoryThreads(maxThreads);
  const values = new MemoryValues(options.maxValueChars ?? 64e6);

  function letGo(id: string, run: StoredRun): boolean {
    const wasActive = [empty, waiting].some((runs) => runs.get(id) === run && runs.delete(id));
    if (wasActive) threads.unpin(run.threadId ?? NO_THREAD);
    return wasActive;
  }

  function take(id: string, run: StoredRun, from: number, isUnnamed?: boolean): Claim {
    let unlock: () => void;
    run.released = new Promise((resolve) => (unlock = resolve));
    finished.delete(id);
    if (!waiting.has(id)) threads.pin(run.threadId ?? NO_THREAD, isUnnamed);
    (run.records[0] ? waiting : empty).set(id, run);
    return {
      records: run.records.slice(from),
      async append(records) {
        if ((waiting.get(id) ?? empty.get(id)) !== run) throw new Error(`The run ${id} was deleted.`);
        if (empty.has(id) && waiting.size >= maxWaitingRuns) {
          const advice = 'Resume or cancel some, or raise maxWaitingRuns.';
          throw new ToolError('limit_exceeded', `${waiting.size} runs are already waiting. ${advice}`);
        }
        for (const record of records) run.records.push(record);
        empty.delete(id);
        keepNewest(waiting, id, run, Infinity);
        run.interrupts = [];
        run.writtenAt = Date.now();
      },
      async release(interrupts, discard) {
        if (interrupts !== 'unchanged') run.interrupts = interrupts;
        run.released = run.lock = undefined;
        if (!run.records[0]) letGo(id, run);
        else if (!run.interrupts && letGo(id, run) && !discard)
          keepNewest(finished, id, run, maxFinishedRuns);
        unlock();
      },
    };
  }

  /** Resolves when the claims that asked for this lock earlier have been released. */
  async function queueFor(key: string, { released }: StoredRun): Promise<void> {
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
      take(id, { threadId, records: [], writtenAt: Date.now() }, 0, isUnnamed),
    async claim(id, from) {
      for (let run; (run = waiting.get(id) ?? finished.get(id)); await run.released) {
        if (!run.released) return take(id, run, from);
      }
      return undefined;
    },
    async waiting() {
      return [...waiting].flatMap(([id, { threadId, interrupts, writtenAt, released }]) =>
        released || !interrupts ? [] : [{ id, threadId, interrupts, updatedAt: new Date(writtenAt) }],
      );
    },
    runs: async ({ id: wanted, threadId: thread, waiting: isOpen, limit = 50, offset = 0 } = {}) =>
      [...finished, ...waiting]
        .filter(
          ([id, run]) =>
            (wanted ?? id) === id && (thread ?? run.threadId) === run.threadId && (!isOpen || run.interrupts),
        )
        .sort(([, one], [, other]) => one.writtenAt - other.writtenAt)
        .reverse()
        .slice(offset, offset + limit)
        .map(([id, { threadId, interrupts, writtenAt, released }]) => ({
          id,
          threadId,
          status: released ? 'running' : interrupts ? 'waiting' : 'ended',
          interrupts: interrupts ?? [],
          updatedAt: new Date(writtenAt),
        })),
    readRun: async (id) => (waiting.get(id) ?? finished.get(id))?.records.slice() ?? [],
    readThread: async (...args) => threads.read(...args),
    async appendToThread(threadId, list, items, keep, runId) {
      if (runId === undefined || [empty, waiting, finished].some((runs) => runs.has(runId)))
        threads.append(threadId, list, items, keep);
    },
    async lock(threadId, list, runId, signal) {
      const own = empty.get(runId) ?? waiting.get(runId);
      if (!own || signal?.aborted) return [];
      let wake!: () => void;
      const aborted = new Promise<void>((resolve) =>
        signal?.addEventListener('abort', (wake = () => resolve())),
      );
      await Promise.race([(own.lock ??= queueFor(JSON.stringify([threadId, list]), own)), aborted]);
      signal?.removeEventListener('abort', wake);
      const unsettled = [];
      for (const [id, run] of signal?.aborted ? [] : waiting)
        if (run.threadId === threadId && run !== own && run.interrupts?.length === 0)
          unsettled.push({ id, records: [...run.records] });
      return unsettled;
    },
    async deleteThread(threadId) {
      threads.delete(threadId);
      values.sweep(threadId);
      for (const [id, run] of [...empty, ...waiting]) if (run.threadId === threadId) letGo(id, run);
      for (const [id, run] of finished) if (run.threadId === threadId) finished.delete(id);
      values.put(deletionKey(threadId), crypto.randomUUID(), inAYear(), undefined);
    },
    async prune(before) {
      for (const [id, run] of finished) if (run.writtenAt < +before) finished.delete(id);
      threads.prune(before);
      values.sweep();
    },
    put: async (key, value, until, threadId) => values.put(key, value, until, threadId),
    get: async (keys) => keys.map((key) => values.get(key)),
  };
}
