import { defineSignal, setHandler } from '@temporalio/workflow';
import { ensure } from '../../../maps.js';
import type { Ending } from '../../../run/remote.js';
import { LATE_SIGNAL } from '../protocol.js';
import type { Workers } from './workers.js';

interface Delivery {
  readonly arrived: Promise<unknown>;
  readonly arrive: (result: unknown) => void;
}

/** The results of writes that ended after their `timeoutMs`, and so after their activities. */
export class LateResults {
  /** Is told just before a call gets such a result. */
  onArrival: (() => void) | undefined;
  readonly #workers: Workers;
  /** By activity. The signal may come before the activity's own result does. */
  readonly #deliveries = new Map<string, Delivery>();
  /** By idempotency key, the activity whose result is awaited. */
  readonly #awaited = new Map<string, string>();

  constructor(workers: Workers) {
    this.#workers = workers;
    setHandler(defineSignal<[string, unknown]>(LATE_SIGNAL), (id, result) =>
      this.#deliveryOf(id).arrive(result),
    );
  }

  /** Stays pending if no result comes, which leaves the call in doubt. */
  expect(key: string, activityId: string): Promise<Ending> {
    this.#awaited.set(key, activityId);
    return new Promise((resolve) => {
      const fetch = async (sent: unknown): Promise<void> => {
        const result = await this.#workers.whole('execute', sent, { about: activityId });
        if (this.#awaited.get(key) !== activityId) return;
        this.onArrival?.();
        resolve(result as Ending);
      };
      this.#deliveryOf(activityId)
        .arrived.then(fetch)
        .catch(() => undefined);
    });
  }

  /** Once a call is tried again, how an earlier attempt ended no longer says how the call did. */
  forget(key: string): void {
    this.#awaited.delete(key);
  }

  #deliveryOf(activityId: string): Delivery {
    return ensure(this.#deliveries, activityId, () => {
      let arrive!: Delivery['arrive'];
      return { arrived: new Promise((resolve) => (arrive = resolve)), arrive };
    });
  }
}
