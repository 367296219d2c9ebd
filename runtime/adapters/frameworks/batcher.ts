/** How long a batch stays open for an item that it lacks. */
const PATIENCE_MS = 250;

/** Frameworks start the calls of one step one by one, a moment apart. This brings them together again. */
export class Batcher<Item, Result> {
  readonly #work: (items: readonly Item[]) => Promise<readonly Result[]>;
  readonly #isComplete: (items: readonly Item[]) => boolean;
  #open: { items: Item[]; close: () => void; results: Promise<readonly Result[]> } | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** `work` gives one result per item, in order. */
  constructor(
    work: (items: readonly Item[]) => Promise<readonly Result[]>,
    isComplete: (items: readonly Item[]) => boolean = () => true,
  ) {
    this.#work = work;
    this.#isComplete = isComplete;
  }

  async add(item: Item): Promise<Result> {
    if (!this.#open) {
      const items: Item[] = [];
      let close!: () => void;
      const results = new Promise<void>((resolve) => (close = resolve)).then(() => this.#work(items));
      this.#open = { items, close, results };
    }
    const { items, results } = this.#open;
    const at = items.push(item) - 1;
    this.#after(0, () =>
      this.#mayClose(items) ? this.#close() : this.#after(PATIENCE_MS, () => this.#close()),
    );
    return (await results)[at]!;
  }

  #mayClose(items: readonly Item[]): boolean {
    try {
      return this.#isComplete(items);
    } catch {
      // Thrown from a timer, it would end the process. `work` meets the same fault, and has callers to tell.
      return true;
    }
  }

  #after(delay: number, then: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(then, delay);
  }

  #close(): void {
    this.#open!.close();
    this.#open = undefined;
  }
}
