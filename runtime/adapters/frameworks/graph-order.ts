import { sleep } from '../../abortable.js';
import type { Host, Underway } from '../../run/alone.js';
import type { TaskConfig } from './graph-checkpoints.js';
import { noteOnce } from './tickets.js';

/** How many of the app's `interrupt()` calls came before a call's result, and how long that call took. */
type Overtaking = { readonly interrupts: number; readonly ms: number };

/**
 * Follows the app's own `interrupt()` calls in one execution of a task. LangGraph matches them to their answers by
 * order, even if the answers have ids. A replayed write is ready at once, so its branch could ask sooner than it first
 * did, and take the answer of another branch. Its result therefore waits for the `interrupt()` calls that overtook it.
 */
export class GraphOrder {
  /** How often a retry policy has begun the node again, and so reset the count of its `interrupt()` calls. */
  retries = 0;
  #interrupts: number;
  readonly #waiting = new Map<AbortController, number>();

  constructor({ __pregel_scratchpad: pad }: TaskConfig) {
    this.#interrupts = pad.interruptCounter + 1;
    Object.defineProperty(pad, 'interruptCounter', {
      get: () => this.#interrupts - 1,
      set: (position: number) => {
        this.#interrupts = position + 1;
        if (position < 0) this.retries++;
        for (const [waiter, awaited] of this.#waiting) if (awaited <= this.#interrupts) waiter.abort();
      },
    });
  }

  /** Notes the start of a call. Its result may be given once the function that is returned has resolved. */
  begin(host: Host): (ended: Underway) => Promise<void> {
    const [before, start] = [this.#interrupts, Date.now()];
    return async ({ session, status }) => {
      const key = `overtaken:${status.index}`;
      const earlier = session.noted(key) as Overtaking | undefined;
      if (earlier) return this.#waitFor(earlier);
      if (this.#interrupts <= before) return;
      const overtaking: Overtaking = { interrupts: this.#interrupts, ms: Date.now() - start };
      // The write has ended, so a store that fails now must not make it look as if it had failed.
      await noteOnce(host, { run: session.id, call: status.index }, key, overtaking).catch(() => undefined);
    };
  }

  /** Waits no longer than the call first took, since the node may not ask this time. */
  async #waitFor({ interrupts, ms }: Overtaking): Promise<void> {
    if (interrupts <= this.#interrupts) return;
    const waiter = new AbortController();
    this.#waiting.set(waiter, interrupts);
    await sleep(ms, waiter.signal);
    this.#waiting.delete(waiter);
  }
}
