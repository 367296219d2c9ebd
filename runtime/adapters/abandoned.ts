// Neither a framework nor an MCP client reports a question that nobody will answer, so such calls are cancelled here.

import { reopenAlone } from '../run/alone.js';
import type { Core } from '../run/index.js';
import type { WaitingRun } from '../stores/store.js';
import { sweep } from '../stores/sweeper.js';

/** A request waits for the sweep that it sets off, so one sweep cancels no more than this. */
const MAX_SWEPT = 100;

/** Cancels the paused calls that `isOwn` picks and that have outlived `lifetimeMs`, whichever process made them. */
export function sweepAbandoned(
  core: Core,
  lifetimeMs: number,
  isOwn: (run: WaitingRun) => boolean,
): Promise<void> | undefined {
  return sweep(core.store, lifetimeMs, async (before) => {
    const old = (await core.store.waiting()).filter((run) => isOwn(run) && run.updatedAt < before);
    await cancelPaused(core, old.slice(0, MAX_SWEPT));
    return old.length > MAX_SWEPT ? 'unfinished' : undefined;
  });
}

export async function cancelPaused(core: Core, runs: readonly WaitingRun[]): Promise<void> {
  for (const { id } of runs)
    await reopenAlone({ core, options: {} }, id, (session) => session.resume(undefined, AbortSignal.abort()));
}
