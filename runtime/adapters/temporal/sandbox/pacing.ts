import { CancellationScope, condition, sleep } from '@temporalio/workflow';
import type { Scope } from '../../../run/remote.js';

const CALLS_PER_TASK = 100;

/**
 * Lets the calls of a large turn or resume set out a batch at a time. Promises are slow in the sandbox, and Temporal
 * gives up on a workflow task that takes more than a few seconds.
 */
export function inBatches(): Scope {
  const timers = new CancellationScope({ cancellable: false });
  let batch: Promise<void> = Promise.resolve();
  let count = 0;
  return (work) => {
    if (++count % CALLS_PER_TASK === 0) batch = batch.then(() => timers.run(() => sleep(1)));
    return batch.then(work);
  };
}

/** Resolves when the workflow has nothing else left to do in this task. */
export function quiet(): Promise<void> {
  // A condition is tried at once, and next when no promise is left to run.
  let tries = 0;
  return condition(() => tries++ > 0);
}
