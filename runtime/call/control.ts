import type { Listener } from './events.js';

/** What a call has of the request that made it. None of it is stored. */
export interface JobControl {
  readonly runId: string;
  /** Aborted when the call is. Its signal is slow to make, so leave it alone unless it is needed. */
  readonly abort: AbortController;
  readonly listeners: readonly Listener[];
  readonly locals?: unknown;
  /** This is the dry run that gives an approval its plan, which has no hooks and no events. */
  readonly isPreview?: boolean;
}
