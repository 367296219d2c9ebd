// An invocation is a list of these. They are plain JSON, hold no private value, and outlive a deploy: a
// released version never changes meaning.

import type { Ending, Question } from '../call/job.js';
import type { Interrupt } from '../host.js';
import type { Json } from '../schema/schema.js';
import type { Sealed } from '../secrets/sealed.js';

/** Version 2 has replayed calls, reserved keys, labels and the rules of freshness. A run keeps its version to its end. */
export const JOURNAL_VERSION = 2;

/** The latest outcome of a producer in a thread. With neither `ok` nor `ambiguous`, it failed. */
export interface ThreadResult {
  readonly hash: string;
  readonly ok?: true;
  readonly ambiguous?: true;
  readonly output?: Sealed;
  readonly untrusted?: readonly string[];
  readonly handle?: string;
  /** The call's idempotency key, which no other result has. */
  readonly key?: string;
  /** The runtime added the call. */
  readonly added?: true;
  /** The writing tools that have acted on it. */
  readonly spentBy?: readonly string[];
}

/** Stands for a result from the thread where a call's index is expected. */
export const RECALLED = -1;

/** Which call's result fills a parameter. */
export type Source = readonly [arg: string, call: number, producer: string];

export interface Opened {
  readonly type: 'opened';
  readonly version: number;
  readonly threadId?: string;
  readonly dryRun: boolean;
  readonly grants: number;
  /** What the thread's earlier invocations supply, where that is less than both results and references. */
  readonly threadGives?: 'references' | 'nothing';
}

export interface Planned {
  readonly type: 'planned';
  readonly turn: number;
  readonly tool: string;
  readonly id?: string;
  readonly hash?: string;
  /** Valid and repaired. Absent when the call was refused before they were read. */
  readonly args?: Sealed;
  readonly useResults?: readonly string[];
  /** By the runtime. */
  readonly added?: true;
  /** Its handle, in place of the tool's name and the call's number. */
  readonly handle?: string;
  /** Its number is above this, as the thread has shown a model that many handles of the tool already. */
  readonly after?: number;
  /** It ended in another run, and is here to feed consumers. Without a hash it is not on record. */
  readonly replayed?: true;
}

export interface Boundary {
  readonly type: 'boundary';
  readonly trigger: string;
  readonly target: string;
  readonly timing: 'before' | 'after';
}

/** `call` is the position of a call among the `planned` records. */
export type CallRecord = { readonly call: number } & (
  | /** Its dependencies are met. */
    { readonly type: 'bound'; readonly sources: readonly Source[] }
  | {
      readonly type: 'supplied';
      readonly arg: string;
      readonly value?: Sealed;
      readonly untrusted?: readonly string[];
    }
  /** The questions that its delegate waits on now. */
  | { readonly type: 'relayed'; readonly interrupts: readonly Interrupt[] }
  | { readonly type: 'asked'; readonly question: Question }
  /** Never written for a password. */
  | { readonly type: 'answered'; readonly id: string; readonly value?: Sealed; readonly by?: string }
  /** With `writes`, it may change what other tools read. */
  | { readonly type: 'started'; readonly writes?: true }
  /** The host lets a call in doubt start once more. */
  | { readonly type: 'retried' }
  /** The result of `source` is no longer offered to this call's tool. */
  | { readonly type: 'withdrawn'; readonly producer: string; readonly source: number }
  | { readonly type: 'ended'; readonly ending: Ending }
);

export type JournalRecord =
  | Opened
  | Planned
  | Boundary
  | CallRecord
  | { readonly type: 'recalled'; readonly tool: string; readonly result: ThreadResult | null }
  /** The replayed calls before this belong to an earlier invocation. */
  | { readonly type: 'invocation' }
  /** The planner was given text of these untrusted tools by the agent that it works for. */
  | { readonly type: 'exposed'; readonly sources: readonly string[] }
  /** The run has private values of its own under these keys. */
  | { readonly type: 'reserved'; readonly keys: readonly string[] }
  /** State of whatever drives the invocation, such as an agent. The last value of a key counts. */
  | { readonly type: 'noted'; readonly key: string; readonly value: Json };
