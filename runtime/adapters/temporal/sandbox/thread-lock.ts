// Temporal lets only one workflow at a time have an id. So the lock on a thread is a child workflow named after
// the thread, which ends with its parent at the latest.

import {
  CancellationScope,
  type ChildWorkflowHandle,
  condition,
  defineSignal,
  setHandler,
  startChild,
} from '@temporalio/workflow';
import { LOCK_WORKFLOW } from '../protocol.js';

const RELEASE = defineSignal('toolwright.release');
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 30_000;

/** Temporal limits the length of an id. Threads whose ids differ only after this wait for each other needlessly. */
const MAX_THREAD_CHARS = 200;

/** Stays open while an invocation has its thread's lock. */
export async function holdToolwrightTurn(): Promise<void> {
  let isReleased = false;
  setHandler(RELEASE, () => void (isReleased = true));
  await condition(() => isReleased);
}

export class ThreadLock {
  readonly #workflowId: string;
  readonly #isStopped: () => boolean;
  #held: ChildWorkflowHandle<typeof holdToolwrightTurn> | undefined;
  #queue: Promise<void> = Promise.resolve();

  constructor(taskQueue: string, threadId: string, isStopped: () => boolean) {
    const name = JSON.stringify(threadId.slice(0, MAX_THREAD_CHARS));
    this.#workflowId = `toolwright-turn ${taskQueue} ${name}`;
    this.#isStopped = isStopped;
  }

  /** Resolves when it has the lock, or its run has been stopped. */
  take(): Promise<void> {
    return this.#inOrder(async () => {
      for (
        let wait = FIRST_WAIT_MS;
        !this.#held && !this.#isStopped();
        wait = Math.min(2 * wait, LONGEST_WAIT_MS)
      ) {
        try {
          this.#held = await startChild(LOCK_WORKFLOW, { workflowId: this.#workflowId });
        } catch (thrown) {
          if ((thrown as Error).name !== 'WorkflowExecutionAlreadyStartedError') throw thrown;
          await condition(this.#isStopped, wait);
        }
      }
    });
  }

  release(): Promise<void> {
    return this.#inOrder(async () => {
      const held = this.#held;
      this.#held = undefined;
      // If somebody has terminated it, the lock is free already.
      if (held) await Promise.allSettled([held.signal(RELEASE), held.result()]);
    });
  }

  #inOrder(step: () => Promise<void>): Promise<void> {
    return (this.#queue = this.#queue.then(() => CancellationScope.nonCancellable(step)));
  }
}
