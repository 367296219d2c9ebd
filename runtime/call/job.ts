// What goes into one call and what comes out. It is all redacted JSON, so a journal can keep it and another
// process can be sent it.

import { type CallError, callError, type ErrorCode } from '../errors.js';
import type { Interrupt } from '../host.js';
import type { Sealed } from '../secrets/sealed.js';

/** The verdict on a call's arguments. */
export interface Admission {
  /** Valid and repaired. */
  readonly args?: Sealed;
  readonly useResults?: readonly string[];
  readonly error?: CallError;
}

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

export type Question = Pick<
  Interrupt,
  'id' | 'kind' | 'arg' | 'prompt' | 'inputType' | 'choices' | 'optional' | 'expiresAt' | 'untrusted'
> & {
  readonly plan?: Sealed;
};

/** A person's answer as a value of the parameter's type. With neither field it was left blank. */
export interface ReadAnswer {
  readonly value?: Sealed;
  readonly error?: CallError;
}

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
}

export interface Result extends Ending {
  /** The parameters whose injected values were refused, or `true` if the tool did not say which. */
  readonly rejected?: readonly string[] | true;
  /** What the body threw, redacted. It is not journalled. */
  readonly cause?: unknown;
  /** Of a write that timed out: how its body does end. The call is in doubt until then. */
  readonly late?: Promise<Result>;
}

export function failure(code: ErrorCode, message: string, retryable = false): Ending {
  return { status: 'error', error: callError(code, message, retryable) };
}

/** The error of a write of which nobody knows whether it took effect. */
export function unknownOutcome(tool: string): Ending {
  const message = `${tool} started and may have taken effect, but how it ended is not known. Do not repeat it; tell the user.`;
  return failure('outcome_unknown', message);
}

export function needsAgent(tool: string): Result {
  return failure('dependency_missing', `${tool} depends on an agent, so only an Agent can run it.`);
}
