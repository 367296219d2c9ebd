import { type Ending, failure } from '../call/job.js';
import { clip } from '../errors.js';
import type { Call } from './journal.js';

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

export function dependencyMissing(call: Call, producer: string): Ending {
  const { name } = call.tool;
  const advice = `Call ${producer}, then ${name} again; both may be in one turn.`;
  return failure('dependency_missing', `${name} needs a result of ${producer}. ${advice}`, true);
}

export function dependencyFailed(call: Call, cause: Call): Ending {
  if (!cause.planned.hash) return dependencyMissing(call, cause.tool.name);
  const { error, untrusted } = cause.ending!;
  const { code, message, retryable } = error!;
  // A dependency's own `dependency_failed` message is left out, or the message would grow at each link of a chain.
  const reason = code === 'dependency_failed' ? code : `${code}: ${clip(message, 300)}`;
  const ending = failure(
    'dependency_failed',
    `${call.tool.name} did not run because ${cause.handle} failed (${reason}). ` +
      `It needs a successful call of ${cause.tool.name}.`,
    retryable,
  );
  return untrusted ? { ...ending, untrusted } : ending;
}
