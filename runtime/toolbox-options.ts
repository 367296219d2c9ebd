import type { InterruptHandler, Limits, Middleware, PrivateData, ToolEvent } from './host.js';
import type { Store } from './stores/store.js';
import type { Permissions } from './tool/permissions.js';

/** Options of a `Toolbox`. */
export interface ToolboxOptions {
  /**
   * Functions, class tools and toolset instances.
   * @toolwright tools
   */
  readonly tools?: readonly object[];
  readonly privateData?: PrivateData;
  /** A tool that needs more is not offered, and is refused if called. Defaults to everything. */
  readonly grants?: Permissions;
  /** Whether a destructive call needs approval (the default), just runs, or cannot be registered. */
  readonly destructive?: 'ask' | 'allow' | 'deny';
  /**
   * Once a model has read an untrusted tool's text: whether a call that writes, exports or is `openWorld` needs
   * approval (the default), is refused, or just runs.
   */
  readonly untrusted?: 'ask' | 'deny' | 'allow';
  /** How long after it is raised an approval can still let its call go ahead. Defaults to no limit. */
  readonly approvalTtlMs?: number;
  /** Answers the questions that have no handler of their own. Without it they pause the run. */
  readonly onInterrupt?: InterruptHandler;
  /** It is not awaited, and what it throws is ignored. */
  readonly onEvent?: (event: ToolEvent) => unknown;
  /** Wraps every tool's body. The first is the outermost. */
  readonly middleware?: readonly Middleware[];
  /** Defaults to a `memoryStore()` of its own. */
  readonly store?: Store;
  /** How many bodies one invocation runs at once. Defaults to no limit. */
  readonly maxConcurrency?: number;
  readonly limits?: Limits;
}
