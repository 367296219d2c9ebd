import { type CancellationScope, sleep, workflowInfo } from '@temporalio/workflow';
import { MAX_PAYLOAD_BYTES } from '../pieces.js';
import { quiet } from './pacing.js';

/** The size to allow for the command around an activity's arguments. */
const COMMAND_BYTES = 500;

interface Due {
  readonly purpose: string;
  readonly bytes: number;
  readonly go: (activityId: string) => void;
}

/**
 * Puts the activities that become due together in an order that depends only on what they are for. A replay
 * must schedule them as the history has them, and the order in which they arrive here could change with any
 * `await` that a later release adds. It also holds back those that Temporal would not take yet.
 */
export class ActivityOrder {
  readonly #scope: CancellationScope;
  /** Absent for a run of 0.1.0, which held nothing back. */
  readonly #maxPending: number | undefined;
  readonly #counts = new Map<string, number>();
  #due: Due[] = [];
  readonly #queue: Due[] = [];
  #pending = 0;
  /** What the current workflow task has scheduled. All of it goes in one message, which may have 4 MB. */
  #task = { historyLength: 0, bytes: 0 };
  #isSleeping = false;

  /** `scope` must not be cancellable. */
  constructor(scope: CancellationScope, maxPending: number | undefined) {
    this.#scope = scope;
    this.#maxPending = maxPending;
  }

  /** How many activities are scheduled and have not ended. */
  get pending(): number {
    return this.#pending;
  }

  /** Gives `schedule` the activity's id, with which a replay would notice if it did differ. */
  async run<Result>(
    purpose: string,
    bytes: number,
    schedule: (activityId: string) => Promise<Result>,
  ): Promise<Result> {
    if (this.#due.length === 0) void this.#scope.run(() => this.#sort());
    const activityId = await new Promise<string>((go) =>
      this.#due.push({ purpose, bytes: bytes + COMMAND_BYTES, go }),
    );
    try {
      return await schedule(activityId);
    } finally {
      this.#pending--;
      this.#release();
    }
  }

  async #sort(): Promise<void> {
    await quiet();
    this.#due.sort((a, b) => Number(a.purpose > b.purpose) - Number(a.purpose < b.purpose));
    for (const due of this.#due) this.#queue.push(due);
    this.#due = [];
    this.#release();
  }

  #release(): void {
    const { historyLength } = workflowInfo();
    if (this.#task.historyLength !== historyLength) this.#task = { historyLength, bytes: 0 };
    while (this.#queue[0] && this.#mayGo(this.#queue[0])) {
      const { purpose, bytes, go } = this.#queue.shift()!;
      const count = (this.#counts.get(purpose) ?? 0) + 1;
      this.#counts.set(purpose, count);
      this.#pending++;
      this.#task.bytes += bytes;
      go(`${purpose} ${count}`);
    }
    if (this.#queue[0] && this.#pending < this.#maxPending! && !this.#isSleeping)
      void this.#scope.run(() => this.#nextTask());
  }

  #mayGo({ bytes }: Due): boolean {
    if (this.#maxPending === undefined) return true;
    const fitsTask = this.#task.bytes === 0 || this.#task.bytes + bytes <= MAX_PAYLOAD_BYTES;
    return fitsTask && this.#pending < this.#maxPending;
  }

  async #nextTask(): Promise<void> {
    this.#isSleeping = true;
    await sleep(1);
    this.#isSleeping = false;
    this.#release();
  }
}
