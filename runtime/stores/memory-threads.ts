import type { Json } from '../schema/schema.js';
import { keepNewest } from '../maps.js';

interface Thread {
  readonly lists: Map<string, Json[]>;
  readonly writtenAt: number;
}

export function lastOf(items: readonly Json[], count: number): Json[] {
  return items.slice(Math.max(0, items.length - count));
}

/** The threads of a memory store. One that is pinned is neither evicted nor pruned, and does not count. */
export class MemoryThreads {
  readonly #limit: number;
  /** Least recently used first. */
  readonly #recent = new Map<string, Thread>();
  readonly #pinned = new Map<string, { count: number; thread: Thread | undefined }>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  read(id: string, list: string): readonly Json[] {
    const thread = this.#get(id);
    if (thread) this.#set(id, thread);
    return thread?.lists.get(list) ?? [];
  }

  append(id: string, list: string, items: readonly Json[], keep: number): void {
    const lists = this.#get(id)?.lists ?? new Map<string, Json[]>();
    const all = lists.get(list) ?? [];
    for (const item of items) all.push(item);
    lists.set(list, all.length > keep ? lastOf(all, keep) : all);
    this.#set(id, { lists, writtenAt: Date.now() });
  }

  delete(id: string): void {
    const pin = this.#pinned.get(id);
    if (pin) pin.thread = undefined;
    this.#recent.delete(id);
  }

  prune(before: Date): void {
    for (const [id, { writtenAt }] of this.#recent) if (writtenAt < +before) this.#recent.delete(id);
  }

  /** The thread need not exist yet. Each pin takes one `unpin`. */
  pin(id: string): void {
    this.#pinned.set(id, { count: (this.#pinned.get(id)?.count ?? 0) + 1, thread: this.#get(id) });
    this.#recent.delete(id);
  }

  unpin(id: string): void {
    const pin = this.#pinned.get(id)!;
    if (--pin.count > 0) return;
    this.#pinned.delete(id);
    if (pin.thread) this.#set(id, pin.thread);
  }

  #get(id: string): Thread | undefined {
    return this.#pinned.get(id)?.thread ?? this.#recent.get(id);
  }

  #set(id: string, thread: Thread): void {
    const pin = this.#pinned.get(id);
    if (pin) pin.thread = thread;
    else keepNewest(this.#recent, id, thread, this.#limit);
  }
}
