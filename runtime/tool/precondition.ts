// Enforces one precondition. A bundle has this file only if one of its tools uses the marker.

import type { CompiledPrecondition, Precondition } from '../compiled.js';
import { ToolError } from '../errors.js';

export function enforcerOf({ rule, check }: CompiledPrecondition): Precondition {
  return async (given, context, { name, dependencies }, isAsking) => {
    const args = { ...given };
    let needsAnswer = false;
    // A check that reaches for an answer which a person has yet to give is stopped, and runs again when it has come.
    for (const edge of isAsking ? dependencies : []) {
      if (edge.kind !== 'interrupt' || Object.hasOwn(args, edge.arg)) continue;
      const get = (): never => {
        needsAnswer = true;
        throw new Error(`Nobody has answered ${edge.arg} yet.`);
      };
      Object.defineProperty(args, edge.arg, { get, enumerable: true });
    }

    let why = 'does not hold';
    let options: ErrorOptions | undefined;
    try {
      if ((await check(args, context)) === true) return;
    } catch (cause) {
      // What was thrown may quote a result that is withheld or untrusted, so only the host gets it.
      [why, options] = ['could not be checked', { cause }];
    }
    if (!needsAnswer)
      throw new ToolError(
        'precondition_failed',
        `${name} did not run, as this rule ${why}: ${rule}`,
        options,
      );
  };
}

/** Turns the refusal above, which speaks to a model, into a sentence for a person. Any other message gives nothing. */
export function ruleIn(message: string): string | undefined {
  const [, isUnchecked, rule] =
    /^\S+ did not run, as this rule (?:(could not be checked)|does not hold): (.*)/s.exec(message) ?? [];
  return isUnchecked ? `This rule could not be checked: ${rule}` : rule;
}
