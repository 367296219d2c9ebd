import { ToolError } from '../errors.js';
import type { JournalRecord } from '../run/records.js';
import type { Interrupt } from '../host.js';
import { keepNewest } from '../maps.js';
import { lastOf, MemoryThreads } from './memory-threads.js';
import { MemoryValues } from './memory-values.js';
import { type Claim, NO_THREAD, type Store } from './store.js';

/** The bounds of a memory store. */
export interface MemoryStoreOptions {
  /** No waiting run is ever evicted: beyond this many, a new pause fails its calls. Defaults to 10,000. */
  readonly maxWaitingRuns?: number;
  /** Resumed runs that are kept, so that a repeated `resume` gets its outcome. Defaults to 1,000. */
  readonly maxFinishedRuns?: number;
  /** The least recently used goes first, but never that of a waiting run. Defaults to 1,000. */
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
}

/** The default store. It lives and dies with the process. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const { maxWaitingRuns = 10_000, maxFinishedRuns = 1000, maxThreads = 1000 } = options;
  const waiting = new Map<string, StoredRun>();
  const finished = new Map<string, StoredRun>();
  const threads = new MemoryThreads(maxThreads);
  const values = new MemoryValues(options.maxValueChars ?? 64e6);

  function stopWaiting(id: string, run: StoredRun): boolean {
    const wasWaiting = waiting.get(id) === run && waiting.delete(id);
    if (wasWaiting) threads.unpin(run.threadId ?? NO_THREAD);
    return wasWaiting;
  }

  function take(id: string, run: StoredRun, from: number): Claim {
    let unlock: () => void;
    run.released = new Promise((resolve) => (unlock = resolve));
    finished.delete(id);
    if (!waiting.has(id)) threads.pin(run.threadId ?? NO_THREAD);
    waiting.set(id, run);
    return {
      records: run.records.slice(from),
      async append(records) {
        if (waiting.get(id) !== run) throw new Error(`The run ${id} was deleted.`);
        for (const record of records) run.records.push(record);
        keepNewest(waiting, id, run, Infinity);
        run.interrupts = [];
        run.writtenAt = Date.now();
      },
      async release(interrupts, discard) {
        if (interrupts !== 'unchanged') run.interrupts = interrupts;
        run.released = undefined;
        if (!run.interrupts && stopWaiting(id, run) && !discard)
          keepNewest(finished, id, run, maxFinishedRuns);
        unlock();
      },
    };
  }

  return {
    durable: false,
    async create(id, threadId) {
      if (waiting.size >= maxWaitingRuns) {
        const advice = 'Resume or cancel some, or raise maxWaitingRuns.';
        throw new ToolError('limit_exceeded', `${waiting.size} runs are already waiting. ${advice}`);
      }
      return take(id, { threadId, records: [], writtenAt: Date.now() }, 0);
    },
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
    readThread: async (threadId, list, last = Infinity) => lastOf(threads.read(threadId, list), last),
    appendToThread: async (threadId, list, items, keep) => threads.append(threadId, list, items, keep),
    async deleteThread(threadId) {
      threads.delete(threadId);
      values.sweep(threadId);
      for (const [id, run] of waiting) if (run.threadId === threadId) stopWaiting(id, run);
      for (const [id, run] of finished) if (run.threadId === threadId) finished.delete(id);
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
