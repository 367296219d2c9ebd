import type { Json } from '../schema/schema.js';
import { UNTRUSTED_LIST } from './store.js';

interface Thread {
  readonly lists: Map<string, Json[]>;
  writtenAt: number;
  isUnnamed?: boolean;
  pins: number;
}

function lastOf(items: readonly Json[], count: number): Json[] {
  return items.slice(Math.max(0, items.length - count));
}

/**
 * The threads of a memory store. Named and unnamed ones are bounded apart. One that is pinned is neither
 * evicted nor pruned, and does not count.
 */
export class MemoryThreads {
  readonly #limit: number;
  /** Least recently used first. */
  readonly #named = new Map<string, Thread>();
  readonly #unnamed = new Map<string, Thread>();
  readonly #pinned = new Map<string, Thread>();
  /** What is left of the threads that were evicted with an untrusted mark, whose conversation may go on elsewhere. */
  readonly #marked = new Map<string, Thread>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  read(id: string, list: string, last = Infinity): Json[] {
    return this.#use(id, ({ lists }) => lastOf(lists.get(list) ?? [], last));
  }

  append(id: string, list: string, items: readonly Json[], keep: number): void {
    this.#use(id, (thread) => {
      const all = thread.lists.get(list) ?? [];
      for (const item of items) all.push(item);
      thread.lists.set(list, all.length > keep ? lastOf(all, keep) : all);
      thread.writtenAt = Date.now();
    });
  }

  delete(id: string): void {
    this.#use(id, ({ lists }) => lists.clear());
  }

  prune(before: Date): void {
    for (const pool of [this.#named, this.#unnamed])
      for (const [id, { writtenAt }] of pool) if (writtenAt < +before) this.#evict(pool, id);
  }

  /** The thread need not exist yet. Each pin takes one `unpin`. */
  pin(id: string, isUnnamed?: boolean): void {
    this.#use(id, (thread) => {
      thread.pins++;
      thread.isUnnamed = isUnnamed ?? thread.isUnnamed;
    });
  }

  unpin(id: string): void {
    this.#use(id, (thread) => thread.pins--);
  }

  #evict(pool: Map<string, Thread>, id: string): void {
    const thread = pool.get(id)!;
    pool.delete(id);
    for (const [list, items] of thread.lists) {
      if (list.startsWith(UNTRUSTED_LIST) && !thread.isUnnamed) items.splice(0, items.length - 1);
      else thread.lists.delete(list);
    }
    if (thread.lists.size > 0) this.#marked.set(id, thread);
  }

  /** Takes a thread out, and puts it back where it belongs after `work`, unless it is empty. */
  #use<Result>(id: string, work: (thread: Thread) => Result): Result {
    const pool = [this.#pinned, this.#named, this.#unnamed, this.#marked].find((one) => one.has(id));
    const thread: Thread = pool?.get(id) ?? { lists: new Map(), writtenAt: 0, pins: 0 };
    pool?.delete(id);
    const result = work(thread);
    const home = thread.pins > 0 ? this.#pinned : thread.isUnnamed ? this.#unnamed : this.#named;
    if (thread.pins > 0 || thread.lists.size > 0) home.set(id, thread);
    if (thread.pins === 0 && home.size > this.#limit) this.#evict(home, home.keys().next().value!);
    return result;
  }
}
