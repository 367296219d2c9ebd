import type { JournalRecord } from '../run/records.js';
import type { Interrupt } from '../host.js';
import type { Json } from '../schema/schema.js';
import type { Checker } from '../secrets/finder.js';

/** Holds the index of a framework's paused calls for the runs without a thread, and so counts as their thread. */
export const NO_THREAD = 'toolwright:framework-calls';

/** Begins the name of each list that marks a thread as having read untrusted text. Only `deleteThread` drops those. */
export const UNTRUSTED_LIST = 'untrusted';

/** The key of a value that changes each time the thread is deleted, for runs that the store does not keep. */
export function deletionKey(threadId: string): string {
  return `deleted:${threadId}`;
}

/** A run that was last written in the middle of its work, or with a call in doubt. */
export interface UnsettledRun {
  readonly id: string;
  readonly records: readonly JournalRecord[];
}

/** A call that has not ended, with its redacted arguments. */
export interface WaitingCall {
  readonly tool: string;
  readonly args: Readonly<Record<string, unknown>>;
}

/** Which waiting runs to list. A run must pass every filter that is given. */
export interface WaitingFilter {
  readonly threadId?: string;
  readonly agent?: string;
  /** One of its calls or questions is of this tool. */
  readonly tool?: string;
  /** Leaves out the runs whose approvals have expired, and those that only a framework or an MCP client can answer. */
  readonly resumable?: boolean;
  /** Defaults to no limit. */
  readonly limit?: number;
}

/** A run that has calls left. */
export interface WaitingRun {
  readonly id: string;
  readonly threadId: string | undefined;
  /** The agent whose invocation it is. */
  readonly agent: string | undefined;
  /** Those that have not ended. */
  readonly calls: readonly WaitingCall[];
  /** Empty when it waits for no answer, as after a crash. */
  readonly interrupts: readonly Interrupt[];
  readonly updatedAt: Date;
}

/** Which runs to list. A run must pass every filter that is given. */
export interface RunFilter {
  readonly id?: string;
  readonly threadId?: string;
  /** Only the runs that have calls left. */
  readonly waiting?: boolean;
  /** Defaults to 50. */
  readonly limit?: number;
  readonly offset?: number;
}

/** A run as `store.runs` lists it. */
export interface StoredRun {
  readonly id: string;
  readonly threadId: string | undefined;
  /** A run is `running` while a live process holds it, and otherwise `waiting` if it has calls left. */
  readonly status: 'running' | 'waiting' | 'ended';
  readonly interrupts: readonly Interrupt[];
  readonly updatedAt: Date;
}

/** The sole right to add to one run's journal. */
export interface Claim {
  /** The stored records, from the position that was asked for. */
  readonly records: readonly JournalRecord[];
  /**
   * Adds all or none, and resolves once they are safe. Rejects if the claim has been lost. A full store
   * rejects a run's first records with a `ToolError`, and the pause fails.
   */
  append(records: readonly JournalRecord[]): Promise<void>;
  /**
   * `waiting` holds the run's open questions, as JSON; without it the run has no calls left. After a failure
   * it is `'unchanged'`, which leaves the run as a crash would. With `discard`, a run that has no calls left is
   * deleted, as nobody will ask for it again.
   */
  release(waiting?: readonly Interrupt[] | 'unchanged', discard?: boolean): Promise<void>;
}

/** Keeps runs and threads. All that it is given is redacted JSON, which neither side changes afterwards. */
export interface Store {
  /**
   * Whether it outlives the process. If so it gets every run, and each call's start before its body.
   * If not it gets the records only of the runs that pause.
   */
  readonly durable: boolean;
  /** Whether several machines may use it, so that a process cannot assume that all of it belongs to its own user. */
  readonly shared?: boolean;
  /** Makes the checks of redacted values. Without it they are plain checksums, against which guesses can be tested. */
  readonly checker?: Checker;

  /** Adds an empty run, already claimed. `isUnnamed` says that the runtime made up the thread's id. */
  create(id: string, threadId: string | undefined, isUnnamed?: boolean): Promise<Claim>;
  /**
   * Waits while anyone alive holds the run, and takes over from a holder that has died. Resolves to
   * `undefined` if there is no such run.
   */
  claim(id: string, from: number): Promise<Claim | undefined>;
  /** The runs that have calls left and no live holder, oldest first. */
  waiting(filter?: WaitingFilter): Promise<WaitingRun[]>;
  /** Lists runs, beginning with the one that was written last. */
  runs(filter?: RunFilter): Promise<StoredRun[]>;
  /** A run's records, without a claim. There are none if there is no such run. */
  readRun(id: string): Promise<readonly JournalRecord[]>;

  /**
   * A thread is a set of named lists: its messages, and results that later invocations may use. Gives a
   * list's items in order, or only its `last` ones.
   */
  readThread(threadId: string, list: string, last?: number): Promise<readonly Json[]>;
  /**
   * Adds to the end of a list, then drops all but its last `keep` items. With `runId` it does nothing if that
   * run has been deleted, so a deleted thread does not come back.
   */
  appendToThread(
    threadId: string,
    list: string,
    items: readonly Json[],
    keep: number,
    runId?: string,
  ): Promise<void>;
  /**
   * Waits until no other run has the lock on a list, or `signal` aborts. The run must be claimed, and keeps the
   * lock as long as that claim. Gives the thread's other runs that the list may be behind on, oldest first.
   */
  lock(threadId: string, list: string, runId: string, signal?: AbortSignal): Promise<UnsettledRun[]>;
  /** Deletes a thread's lists, its values and its runs, waiting ones too. */
  deleteThread(threadId: string): Promise<void>;
  /**
   * Deletes the runs and threads last written before `before`, except waiting runs, their threads and untrusted
   * marks. A run whose approvals have all expired no longer waits. It also deletes the values that have expired.
   */
  prune(before: Date): Promise<void>;

  /** Keeps a value in place of any under that key. It is gone after `until`, or when its thread is deleted. */
  put(key: string, value: Json, until: Date, threadId?: string): Promise<void>;
  /** Gives the value of each key, or `undefined` where there is none. */
  get(keys: readonly string[]): Promise<(Json | undefined)[]>;
}
