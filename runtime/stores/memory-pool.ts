/** `size` is in characters of JSON. */
export interface Pooled {
  size: number;
  readonly threadId?: string;
  /** When it expires, if it does. */
  readonly until?: number;
}

export function sizeOf(value: unknown): number {
  return JSON.stringify(value).length;
}

/** The runs, threads or values of a memory store, oldest first and bounded. Change it only through `add` and `take`. */
export class Pool<Entry extends Pooled> extends Map<string, Entry> {
  chars = 0;
  readonly #maxChars: number;
  readonly #maxCount: number;
  readonly #onEvict: ((entry: Entry) => void) | undefined;

  constructor(maxChars = Infinity, maxCount = Infinity, onEvict?: (entry: Entry) => void) {
    super();
    this.#maxChars = maxChars;
    this.#maxCount = maxCount;
    this.#onEvict = onEvict;
  }

  take(key: string): Entry | undefined {
    const entry = this.get(key);
    this.delete(key);
    this.chars -= entry?.size ?? 0;
    return entry;
  }

  add(key: string, entry: Entry): void {
    this.take(key);
    this.set(key, entry);
    this.chars += entry.size;
    if (this.size > this.#maxCount) this.#evict(this.keys().next().value!);
    if (this.chars > this.#maxChars) this.sweep(undefined, 0.9 * this.#maxChars);
  }

  /**
   * Drops what has expired or `isDue`. It then evicts down to `goal`, which lies below the bound so that sweeps are
   * rare. Only a thread that has more than an equal share loses anything.
   */
  sweep(isDue?: (entry: Entry) => unknown, goal = Infinity): void {
    const shares = new Map<string | undefined, number>();
    const count = ({ threadId }: Entry, size: number): unknown =>
      shares.set(threadId, (shares.get(threadId) ?? 0) + size);
    for (const [key, entry] of this) {
      if (entry.until! <= Date.now() || isDue?.(entry)) this.take(key);
      else count(entry, entry.size);
    }
    // Without `onEvict` nobody is told of a loss, so only the very largest lose: they get what the others leave of their shares.
    let room = goal;
    let owners = shares.size;
    for (const share of this.#onEvict ? [] : [...shares.values()].sort((one, other) => one - other))
      if (share < room / owners) {
        room -= share;
        owners--;
      }
    for (const [key, entry] of this) {
      if (this.chars <= goal || shares.get(entry.threadId)! <= room / owners) continue;
      count(entry, -entry.size);
      this.#evict(key);
    }
  }

  #evict(key: string): void {
    const entry = this.take(key)!;
    this.#onEvict?.(entry);
  }
}
