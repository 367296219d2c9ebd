import { all, type API } from 'typescript/sync';

/**
 * Work that asks the compiler process. Each question is a round trip, so work is written as generators, and
 * all the questions that are open at one time travel together.
 */
// oxlint-disable-next-line typescript/no-explicit-any -- each request has a response type of its own
export type Ask<T> = Generator<unknown, T, any>;

type Batchable = Parameters<API['batch']>[0];

/** Does the work for every item side by side. The results keep the order of the items. */
export function* each<Item, T>(
  items: readonly Item[],
  work: (item: Item, index: number) => Ask<T>,
): Ask<T[]> {
  if (items.length <= 1) return items.length === 0 ? [] : [yield* work(items[0]!, 0)];
  // In slices, because `all` takes its work as arguments.
  if (items.length > SLICE) {
    const starts = Array.from({ length: Math.ceil(items.length / SLICE) }, (_, index) => index * SLICE);
    const slices = yield* each(starts, (start) =>
      each(items.slice(start, start + SLICE), (item, index) => work(item, start + index)),
    );
    return slices.flat(1) as T[];
  }
  return (yield* all(...(items.map(work) as Batchable[]))) as T[];
}

const SLICE = 4096;

export function answer<T>(api: API, work: Ask<T>): T {
  return api.batch(work as Batchable)[0] as T;
}

const PENDING = Symbol('pending');

/** Remembers answers, and lets work that asks the same thing in the same round share one question. */
export class Memo<Key, Value> {
  readonly #values = new Map<Key, Value | typeof PENDING>();

  /** `work` must not come back to the same key. */
  *get(key: Key, work: () => Ask<Value>): Ask<Value> {
    // An empty group of requests waits for the next round.
    while (this.#values.get(key) === PENDING) yield [];
    if (this.#values.has(key)) return this.#values.get(key) as Value;
    this.#values.set(key, PENDING);
    const value = yield* work();
    this.#values.set(key, value);
    return value;
  }
}
