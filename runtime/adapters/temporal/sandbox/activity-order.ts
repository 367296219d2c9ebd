import { type CancellationScope, condition } from '@temporalio/workflow';

/**
 * Puts the activities that become due together in an order that depends only on what they are for. A replay
 * must schedule them as the history has them, and the order in which they arrive here could change with any
 * `await` that a later release adds.
 */
export class ActivityOrder {
  readonly #scope: CancellationScope;
  readonly #counts = new Map<string, number>();
  #due: { readonly purpose: string; readonly go: (activityId: string) => void }[] = [];

  /** `scope` must not be cancellable. */
  constructor(scope: CancellationScope) {
    this.#scope = scope;
  }

  /** Resolves to the activity's id, with which a replay would notice if it did differ. */
  join(purpose: string): Promise<string> {
    if (this.#due.length === 0) void this.#scope.run(() => this.#release());
    return new Promise((go) => this.#due.push({ purpose, go }));
  }

  async #release(): Promise<void> {
    // A condition is tried at once, and next when the workflow has nothing else left to do.
    let tries = 0;
    await condition(() => tries++ > 0);
    const due = this.#due.sort((a, b) => Number(a.purpose > b.purpose) - Number(a.purpose < b.purpose));
    this.#due = [];
    for (const { purpose, go } of due) {
      const count = (this.#counts.get(purpose) ?? 0) + 1;
      this.#counts.set(purpose, count);
      go(`${purpose} ${count}`);
    }
  }
}
