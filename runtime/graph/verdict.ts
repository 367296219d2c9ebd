import { callError, type ErrorCode } from '../errors.js';
import type { Call } from './journal.js';
import type { Ending } from './records.js';

/** Nothing can be decided until one of these happens. */
export interface Wait {
  readonly until: readonly string[];
}

/** What one edge says of a call. `undefined` lets it pass. */
export type Verdict = Ending | Wait | undefined;

export const SKIPPED: Ending = { status: 'skipped' };

// The things to wait for. A call's handle stands for its end.
export const idleOf = (tool: string): string => `${tool} idle`;
export const successOf = (tool: string, count: number): string => `${tool} ${count}`;

export function failure(code: ErrorCode, message: string, retryable = false): Ending {
  return { status: 'error', error: callError(code, message, retryable) };
}

export function dependencyFailed(call: Call, cause: Call): Ending {
  const { code, message, retryable } = cause.ending!.error!;
  // Quoting a quotation would make the message grow along a chain.
  const reason = code === 'dependency_failed' ? code : `${code}: ${clip(message, 300)}`;
  return failure(
    'dependency_failed',
    `${call.tool.name} did not run because ${cause.handle} failed (${reason}). ` +
      `It needs a successful call of ${cause.tool.name}.`,
    retryable,
  );
}

/** Only for text that is already redacted: half a secret would not be found. */
export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
