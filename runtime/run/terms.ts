// What one request brings to a run. None of it is stored, and none of it outlives that request.

import type { Ending, Job, Listener } from '../call/job.js';
import type { CallError } from '../errors.js';
import type { Answers, Interrupt, InterruptHandler } from '../host.js';
import type { ManifestTool } from '../manifest.js';
import type { Sealed } from '../secrets/sealed.js';
import type { Call } from './journal.js';

/** Stands in the place of an ending for a call that must wait for a resume. */
export const PAUSED = 'paused';

export interface Terms {
  /** The request's grants. They narrow those that the run began with. */
  readonly grants: number;
  /** Destructive calls need approval. */
  readonly approve: boolean;
  /** Defaults to `ask`. */
  readonly untrusted?: 'ask' | 'deny' | 'allow';
  /** The id of a call that a person has approved in advance. That does not waive the untrusted rule. */
  readonly waivedFor?: string;
  /** While it is on, that call and every write stop before their bodies, for a host that must first know what they ask. */
  readonly hold?: { readonly callId: string | undefined; readonly isOn: boolean };
  readonly approvalTtlMs?: number;
  /** Redacted. */
  readonly answeredBy?: string;
  readonly locals?: unknown;
  readonly onInterrupt?: InterruptHandler;
  /**
   * Whether the run pauses on a question that has no handler of its own. By default it does when there is no
   * `onInterrupt`. A question that neither pauses nor has anyone to ask fails its call.
   */
  readonly pauses?: (question: Interrupt, hasHandler: boolean) => boolean;
  /** Wraps each entry into a body. `mayHaveActed` is true if that is the body of a real write. */
  readonly around?: (
    body: () => Promise<Ending | undefined>,
    path: { readonly entry: ManifestTool; readonly mayHaveActed: boolean },
  ) => Promise<Ending | undefined>;
  readonly listeners: readonly Listener[];
  readonly delegate?: (call: Call, signal: AbortSignal, arg?: string) => Promise<Ending | typeof PAUSED>;
}

/** Work that an agent does for a call: filling a `dependsOnAgent` parameter, or standing in for the body. */
export interface Delegation {
  /** The call's position in its run. */
  readonly call: number;
  /** Absent for the body. */
  readonly arg?: string;
  readonly job: Job;
  readonly signal: AbortSignal;
  /** The untrusted tools whose text may be in what the agent is asked. */
  readonly untrusted: readonly string[];
  /** The answers of the resume that woke the call. They are not redacted, and never stored. */
  readonly answers?: Answers;
  /** Why its questions will get no answer. With the code `aborted`, none of its work is wanted any more. */
  readonly refusal?: CallError;
  readonly locals?: unknown;
}

/** What came of it, redacted. With `interrupts`, even none, the call waits and asks again after each resume. */
export interface Delegated {
  readonly value?: Sealed;
  /** The value is a dry run's plan. */
  readonly isPlan?: true;
  readonly error?: CallError;
  readonly untrusted?: readonly string[];
  readonly interrupts?: readonly Interrupt[];
}
