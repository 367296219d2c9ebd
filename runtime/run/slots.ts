import { Queue } from './queue.js';

/** Holds the number of bodies that run at once to `maxConcurrency`. */
export class Slots {
  #free: number;
  readonly #queue = new Queue<() => void>();

  constructor(count: number) {
    this.#free = count;
  }

  /** Each take needs a `give`. Returns nothing when a slot was free. */
  take(): Promise<void> | undefined {
    return this.#free-- > 0 ? undefined : new Promise((resolve) => this.#queue.push(resolve));
  }

  give(): void {
    this.#free++;
    this.#queue.shift()?.();
  }
}
