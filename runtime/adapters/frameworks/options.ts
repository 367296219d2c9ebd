import type { RunOptions } from '../../host.js';
import { type Target, TARGETS } from '../../schema/dialects/index.js';

/** Options of a set of tools for another framework: those of the invocation behind it, and two more. */
export interface FrameworkOptions extends RunOptions {
  /** Who is asked to approve a destructive call: the framework's own flow (the default), or `onInterrupt`. */
  readonly approvals?: 'framework' | 'onInterrupt';
  /** Writes the schemas in this provider's dialect, and strict where it allows. */
  readonly target?: Target;
}

export function checkOptions({ approvals = 'framework', target }: FrameworkOptions): void {
  if (!['framework', 'onInterrupt'].includes(approvals)) {
    throw new TypeError(`approvals must be 'framework' or 'onInterrupt'.`);
  }
  if (target !== undefined && !TARGETS.includes(target)) {
    throw new TypeError(`target must be one of ${TARGETS.join(', ')}.`);
  }
}
