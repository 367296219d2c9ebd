// The runtime's messages tell a model what to do next. These are what the person in a chat reads in their place.

import { type CallError, type ErrorCode, ToolError } from '../../errors.js';
import { isUnknownRun } from '../../run/index.js';
import { ruleIn } from '../../tool/precondition.js';
import { unmatchedErrors } from '../frameworks/tool-set.js';

const TEXTS: Partial<Record<ErrorCode, string>> = {
  approval_denied: 'This was not approved, so it was not done.',
  permission_denied: 'This is not allowed here.',
  limit_exceeded: 'This was over a limit, so it was not done.',
  dependency_stale: 'What this rests on has changed, so it was not done.',
  timeout: 'This took too long, and was stopped.',
  aborted: 'This was stopped.',
  outcome_unknown: 'This may or may not have been done. Check before you try again.',
};

/** For an answer that finds no waiting call. That call may have run earlier, so the text does not say that it did not. */
const GONE = 'This is no longer waiting for an answer. Send a new message.';

/** The message of such an error quotes what a tool threw or returned. */
export const QUOTING: readonly ErrorCode[] = ['tool_failed', 'dependency_failed', 'invalid_output'];

/**
 * Gives the reason why a call failed, or why an answer found no run, as a sentence for the user. It gives `undefined`
 * for any other error, and for one whose message may quote anything, such as what a database threw.
 */
export function reasonForUser(error: unknown): string | undefined {
  if (isUnknownRun(error)) return GONE;
  if (!(error instanceof ToolError)) return undefined;
  if (unmatchedErrors.has(error)) return GONE;
  const { code, message, cause } = error;
  return forPerson({ code, message: message.replace(`${code}: `, '') }, cause);
}

/** A call's error as a sentence for the user. If the tool threw it as `cause`, its author's own words are kept. */
export function forPerson(
  { code, message }: Pick<CallError, 'code' | 'message'>,
  cause: unknown,
): string | undefined {
  if (QUOTING.includes(code)) return undefined;
  const rule = ruleIn(message);
  if (rule) return rule;
  return cause === undefined ? (TEXTS[code] ?? 'This could not be done as it was asked for.') : message;
}
