// What goes into one call and what comes out. Apart from `JobControl` it is redacted JSON, so a journal can keep it
// and another process can be sent it.

import { type CallError, callError, type ErrorCode } from '../errors.js';
import type { Interrupt, ToolEvent } from '../host.js';
import type { Sealed } from '../secrets/sealed.js';

/** A call's arguments once they have been read, or why they were refused. */
export interface Admission {
  /** The tool's own arguments, valid and repaired. */
  readonly args?: Sealed;
  /** The redacted arguments of a call that was refused before they were valid. */
  readonly sent?: Sealed;
  readonly inputs?: readonly NamedInput[];
  readonly useResults?: readonly string[];
  /** The handles that the call passed have met its ordering edges already. */
  readonly isOrdered?: true;
  readonly error?: CallError;
}

/** How a call names the result that fills a parameter: by its handle, or by the arguments for the producer. */
export type NamedInput = readonly [arg: string, producer: string, naming: string | Admission];

/** Everything about one call that its body needs. */
export interface Job {
  readonly tool: string;
  readonly callId: string;
  readonly idempotencyKey: string;
  readonly threadId: string | undefined;
  readonly dryRun: boolean;
  readonly args: Sealed;
  /** What tools, agents and people have given so far. `null` stands for no value. */
  readonly injected: readonly (readonly [arg: string, value: Sealed | null])[];
}

export type Listener = (event: ToolEvent) => unknown;

/** The parts of a request that a running call needs. They are never stored. */
export interface JobControl {
  readonly runId: string;
  /** Aborted when the call is. Its signal is slow to make, so leave it alone unless it is needed. */
  readonly abort: AbortController;
  readonly listeners: readonly Listener[];
  readonly locals?: unknown;
  /** This is the dry run that gives an approval its plan, which has no hooks and no events. */
  readonly isPreview?: boolean;
}

/** What an author's rule about approval has of the request. */
export type Asking = Pick<JobControl, 'abort' | 'locals'>;

export type Question = Pick<
  Interrupt,
  'id' | 'kind' | 'arg' | 'prompt' | 'inputType' | 'choices' | 'optional' | 'expiresAt' | 'untrusted'
> & {
  readonly plan?: Sealed;
};

/** A person's answer as a value of the parameter's type. With no field it was left blank. */
export interface ReadAnswer {
  readonly value?: Sealed;
  readonly error?: CallError;
  /** Why an approval was declined, redacted. */
  readonly reason?: string;
  /** The valid arguments that an approval puts in place of the model's. */
  readonly args?: Sealed;
  /** The tool needs no further approval in this thread. */
  readonly always?: true;
}

/** How a call ended. A journal keeps all but the last three fields. */
export interface Ending {
  readonly status: 'ok' | 'error' | 'skipped';
  readonly output?: Sealed;
  /** The declared fields of a result that did not fit. They are for the host, and feed no other tool. */
  readonly salvaged?: Sealed;
  /** What the tool's `toModelOutput` made of the output. */
  readonly shown?: Sealed;
  /** The output is a `DryRunOutcome`. */
  readonly isPlan?: true;
  readonly error?: CallError;
  /** The untrusted tools whose text the output or the error may hold. */
  readonly untrusted?: readonly string[];
  /** A model is shown only the output's handle. */
  readonly withheld?: true;
  /** The arguments that a person put in place of the model's. */
  readonly edited?: Sealed;

  /** The parameters whose injected values were refused, or `true` if the tool did not say which. */
  readonly rejected?: readonly string[] | true;
  /** What the body threw, redacted. */
  readonly cause?: unknown;
  /** Present when a write has timed out. It gives the body's real ending, and until then the call is in doubt. */
  readonly late?: Promise<Ending>;
}

export function failure(code: ErrorCode, message: string, retryable = false): Ending {
  return { status: 'error', error: callError(code, message, retryable) };
}

/** The ending of a write of which nobody knows whether it took effect. */
export function unknownOutcome(tool: string): Ending {
  const message = `${tool} started and may have taken effect, but how it ended is not known. Do not repeat it; tell the user.`;
  return failure('outcome_unknown', message);
}

/** The message is the only record of whether the call ran. LangGraph's adapter reads it to decide on another try. */
export function aborted(tool: string, hasStarted?: boolean): Ending {
  const when = hasStarted ? 'while it ran, and may have taken effect' : 'before it ran';
  return failure('aborted', `${tool} was aborted ${when}.`);
}

export function needsAgent(tool: string): Ending {
  return failure('dependency_missing', `${tool} depends on an agent, so only an Agent can run it.`);
}
