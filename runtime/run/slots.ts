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

/** First in, first out, in constant time, which `Array#shift` is not on long arrays. */
export class Queue<Item> {
  #items: Item[] = [];
  #head = 0;

  get first(): Item | undefined {
    return this.#items[this.#head];
  }

  push(item: Item): void {
    this.#items.push(item);
  }

  shift(): Item | undefined {
    const item = this.first;
    if (++this.#head >= this.#items.length) {
      this.#items = [];
      this.#head = 0;
    }
    return item;
  }
}
