// An invocation is a list of these. They are plain JSON, hold no private value, and outlive a deploy: a
// released version never changes meaning.

import type { Admission, Ending, Question, ReadAnswer } from '../call/job.js';
import type { Interrupt } from '../host.js';
import type { Json } from '../schema/schema.js';
import type { Sealed } from '../secrets/sealed.js';

/** Version 3 has named inputs and write marks. `migrations.ts` reads the earlier ones. */
export const JOURNAL_VERSION = 3;

/** Changes with every write. A thread keeps a text. A run without one uses the position of its last write. */
export type Mark = string | number | undefined;

export interface Opened {
  readonly type: 'opened';
  readonly version: number;
  readonly threadId?: string;
  readonly dryRun: boolean;
  readonly grants: number;
  /** The name of the agent that began the run. No other agent or toolbox may resume it. */
  readonly agent?: string;
  /** The run began with `locals`, so a resume must give them too. */
  readonly hasLocals?: true;
  /** It is one call of a loop that is not ours, so its thread gives it no result that it has not named. */
  readonly standsAlone?: true;
  /** How long the thread's untrusted mark counts. Defaults to no limit. */
  readonly untrustedForMs?: number;
  /** Begins the idempotency keys of its calls, in place of the run's id. */
  readonly key?: string;
}

export interface Planned extends Omit<Admission, 'error'> {
  readonly type: 'planned';
  readonly turn: number;
  readonly tool: string;
  readonly id?: string;
  readonly hash?: string;
  /** A checksum of its tool's permissions, flags and edges. Absent before version 3. */
  readonly safeguards?: number;
  /** The runtime added this call, so the planner does not see its result. */
  readonly added?: true;
  /** The position of the requested call that this one was added for. Ordering edges do not count such a call. */
  readonly for?: number;
  /** This call repeats a reading that is out of date, so its references are not checked again. */
  readonly again?: true;
  /** Its handle, in place of the tool's name and the call's number. */
  readonly handle?: string;
  /** Its number is above this, as the thread has shown a model that many handles of the tool already. */
  readonly after?: number;
  /**
   * It ended in another run, and is here to feed consumers: as a call of this invocation (`true`), as one of an
   * `earlier` invocation, or only as an `input` of such a call.
   */
  readonly replayed?: true | 'earlier' | 'input';
}

export interface Boundary {
  readonly type: 'boundary';
  readonly trigger: string;
  readonly target: string;
  readonly timing: 'before' | 'after';
}

/** `call` and `source` are positions among the `planned` records. */
export type CallRecord = { readonly call: number } & (
  | /** Its dependencies are met. If it is bound again to values that have `changed`, its approval lapses. */
    {
      readonly type: 'bound';
      readonly sources: readonly (readonly [arg: string, source: number, producer: string])[];
      readonly changed?: boolean;
    }
  | {
      readonly type: 'supplied';
      readonly arg: string;
      readonly value?: Sealed;
      readonly untrusted?: readonly string[];
    }
  /** The questions that its delegate waits on now. */
  | { readonly type: 'relayed'; readonly interrupts: readonly Interrupt[] }
  /** `mark` is the write mark under which an approval's plan was made. */
  | { readonly type: 'asked'; readonly question: Question; readonly mark?: Mark }
  /** Never written for a password. */
  | ({ readonly type: 'answered'; readonly id: string; readonly by?: string } & Omit<ReadAnswer, 'error'>)
  /** A deploy has changed its tool's safeguards, so it meets its edges anew, and its approval lapses. */
  | ({ readonly type: 'renewed' } & Pick<Planned, 'hash' | 'safeguards'>)
  /** With `writes`, it may change what other tools read. A reading has the write `mark` under which it is taken. */
  | { readonly type: 'started'; readonly writes?: true; readonly mark?: Mark }
  /** The host lets a call in doubt start once more. */
  | { readonly type: 'retried' }
  /** Its error shows the planner the result of `source`, which the runtime had added. */
  | { readonly type: 'shown'; readonly source: number }
  /** The result of `source` is no longer offered to this call's tool. */
  | { readonly type: 'withdrawn'; readonly producer: string; readonly source: number }
  | { readonly type: 'ended'; readonly ending: Ending }
);

/** The one result of a tool that a thread kept before version 3. With neither `ok` nor `ambiguous`, it failed. */
export interface LatestResult extends Pick<Ending, 'output' | 'untrusted'> {
  readonly hash: string;
  readonly ok?: true;
  readonly ambiguous?: true;
  readonly handle?: string;
  readonly key?: string;
  readonly added?: true;
  readonly spentBy?: readonly string[];
}

export type JournalRecord =
  | Opened
  | Planned
  | Boundary
  | CallRecord
  /** Only before version 3, where the source -1 stands for this result. */
  | { readonly type: 'recalled'; readonly tool: string; readonly result: LatestResult | null }
  /** The planner was given text of these untrusted tools by the agent that it works for. */
  | { readonly type: 'exposed'; readonly sources: readonly string[] }
  /** The run has private values of its own under these keys. */
  | { readonly type: 'reserved'; readonly keys: readonly string[] }
  /** State of whatever drives the invocation, such as an agent. The last value of a key counts. */
  | { readonly type: 'noted'; readonly key: string; readonly value: Json };
