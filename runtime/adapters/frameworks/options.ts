import type { RunOptions } from '../../host.js';
import type { Target } from '../../schema/dialects/index.js';

/** Options of a set of tools for another framework: those of the invocation behind it, and two more. */
export interface FrameworkOptions extends RunOptions {
  /** Who is asked to approve a destructive call: the framework's own flow (the default), or `onInterrupt`. */
  readonly approvals?: 'framework' | 'onInterrupt';
  /** Writes the schemas in this provider's dialect, and strict where it allows. */
  readonly target?: Target;
}
