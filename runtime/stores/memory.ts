import { ToolError } from '../errors.js';
import type { JournalRecord } from '../graph/records.js';
import type { Interrupt } from '../host.js';
import type { Json } from '../schema/schema.js';
import type { Claim, Store } from './store.js';

/** The bounds of a memory store. */
export interface MemoryStoreOptions {
  /** No waiting run is ever evicted: beyond this many, a new pause fails its calls. Defaults to 10,000. */
  readonly maxWaitingRuns?: number;
  /** Resumed runs that are kept, so that a repeated `resume` gets its outcome. Defaults to 1,000. */
  readonly maxFinishedRuns?: number;
  /** The least recently used goes first. Defaults to 1,000. */
  readonly maxThreads?: number;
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

interface StoredThread {
  readonly lists: Map<string, readonly Json[]>;
  writtenAt: number;
}

/** The default store. It lives and dies with the process. */
export function memoryStore(options: MemoryStoreOptions = {}): Store {
  const { maxWaitingRuns = 10_000, maxFinishedRuns = 1000, maxThreads = 1000 } = options;
  const waiting = new Map<string, StoredRun>();
  const finished = new Map<string, StoredRun>();
  const threads = new Map<string, StoredThread>();

  function take(id: string, run: StoredRun, from: number): Claim {
    let unlock: () => void;
    run.released = new Promise((resolve) => (unlock = resolve));
    finished.delete(id);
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
      async release(interrupts) {
        if (interrupts !== 'unchanged') run.interrupts = interrupts;
        run.released = undefined;
        if (!run.interrupts && waiting.delete(id)) keepNewest(finished, id, run, maxFinishedRuns);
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
    async readThread(threadId, list) {
      const thread = threads.get(threadId);
      if (thread) keepNewest(threads, threadId, thread, maxThreads);
      return thread?.lists.get(list) ?? [];
    },
    async appendToThread(threadId, list, items, keep) {
      const lists = threads.get(threadId)?.lists ?? new Map<string, readonly Json[]>();
      lists.set(list, [...(lists.get(list) ?? []), ...items].slice(-keep));
      keepNewest(threads, threadId, { lists, writtenAt: Date.now() }, maxThreads);
    },
    async deleteThread(threadId) {
      threads.delete(threadId);
      for (const runs of [waiting, finished]) {
        for (const [id, run] of runs) if (run.threadId === threadId) runs.delete(id);
      }
    },
    async prune(before) {
      const inUse = new Set([...waiting.values()].map((run) => run.threadId));
      for (const [id, run] of finished) if (run.writtenAt < +before) finished.delete(id);
      for (const [id, thread] of threads)
        if (thread.writtenAt < +before && !inUse.has(id)) threads.delete(id);
    },
  };
}

/** Makes `key` the newest entry, and drops the oldest if there are more than `limit`. */
export function keepNewest<Value>(map: Map<string, Value>, key: string, value: Value, limit: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size > limit) map.delete(map.keys().next().value!);
}
