// The runtime's messages tell a model what to do next. These are what the person in a chat reads in their place.

import type { CallError, ErrorCode } from '../../errors.js';

const TEXTS: Partial<Record<ErrorCode, string>> = {
  permission_denied: 'This is not allowed here.',
  limit_exceeded: 'This was over a limit, so it was not done.',
  dependency_stale: 'What this rests on has changed, so it was not done.',
  timeout: 'This took too long, and was stopped.',
  aborted: 'This was stopped.',
  outcome_unknown: 'This may or may not have been done. Check before you try again.',
};

/** `cause` is what the tool threw, if it did. Its author then chose the words. */
export function forPerson({ code, message }: CallError, cause: unknown): string {
  const [, isUnchecked, rule] =
    /^\S+ did not run, as this rule (?:(could not be checked)|does not hold): (.*)/s.exec(message) ?? [];
  if (rule) return isUnchecked ? `This rule could not be checked: ${rule}` : rule;
  return cause === undefined ? (TEXTS[code] ?? 'This could not be done as it was asked for.') : message;
}
