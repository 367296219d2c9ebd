// The line between a run, which sees only redacted JSON, and whatever needs code or private data.

import type { CallError } from '../errors.js';
import type { Ending, Question, Sealed } from '../graph/records.js';
import type { HookPayload, InterruptHandler } from '../host.js';

/** Everything about one call that its body needs. Plain JSON, so it can be sent to another process. */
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

export interface Result extends Ending {
  /** The parameters whose injected values were refused, or `true` if the tool did not say which. */
  readonly rejected?: readonly string[] | true;
  /** What the body threw, redacted. It is not journalled. */
  readonly cause?: unknown;
}

export interface Admission {
  readonly args?: Sealed;
  readonly useResults?: readonly string[];
  readonly error?: CallError;
}

export interface JobControl {
  /** Aborted when the call is. Its signal is slow to make, so leave it alone unless it is needed. */
  readonly abort: AbortController;
  /** Absent for the dry run that gives an approval its plan, which calls no hook. */
  readonly onHookError?: (stage: HookPayload['stage'], message: string) => void;
}

export interface Executor {
  /** Applies the limits to a call's arguments, then repairs and validates them. */
  admit(tool: string, args: unknown): Admission;
  /** Refuses a job that lacks private data, or whose injected values do not fit their parameters. */
  check(job: Job): Result | undefined | Promise<Result | undefined>;
  /** What a tool asks a person, in order. */
  questionsOf(tool: string): Omit<Question, 'id'>[];
  handlerOf(tool: string, question: Question): InterruptHandler | undefined;
  /** Converts and validates an answer. */
  readAnswer(tool: string, question: Question, answer: unknown): { value?: Sealed; error?: CallError };
  /**
   * Hooks, body, projection and redaction. It does not reject. `paused` means that another process ran the
   * body and was lost, which leaves the call in doubt.
   */
  execute(job: Job, control: JobControl): Promise<Result | 'paused'>;
  /** A redacted copy for the host. */
  show(sealed: Sealed): unknown;
  redactText(text: string): string;
}
