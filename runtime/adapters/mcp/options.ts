import type { PrivateData } from '../../host.js';
import type { OfferOption } from '../../run/index.js';
import type { Target } from '../../schema/dialects/index.js';
import type { Permissions } from '../../tool/permissions.js';

/** Options of `serveStdio` and `createHandler`. */
export interface McpOptions extends OfferOption {
  /** What the server calls itself. Defaults to `toolwright`. */
  readonly name?: string;
  /** Defaults to `0.0.0`. */
  readonly version?: string;
  /** Given to the client, for its model. */
  readonly instructions?: string;
  /** Writes the names and input schemas in this provider's dialect, for a client that passes them on unchanged. */
  readonly target?: Target;
  /** Makes every call a dry run. */
  readonly dryRun?: boolean;
  /** What tools read as `context.locals`, unless the caller has its own. */
  readonly locals?: unknown;
  /** Told of a fault outside any tool, such as a store's, which the client is not shown. Defaults to `console.error`. */
  readonly onError?: (error: unknown) => void;
}

/** Who is making a request, in the host's judgement. */
export interface Caller {
  /** Handles, references and open questions are good only for requests with this id. It is their `threadId`. */
  readonly id: string;
  /** Narrows the toolbox's grants, and never widens them. */
  readonly grants?: Permissions;
  /** Looked up before the toolbox's. */
  readonly privateData?: PrivateData;
  /** What tools read as `context.locals`. */
  readonly locals?: unknown;
}
