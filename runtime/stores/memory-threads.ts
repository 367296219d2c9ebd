import { ensure } from '../maps.js';
import type { Json } from '../schema/schema.js';
import { checkOf } from '../secrets/finder.js';
import { Pool, type Pooled, sizeOf } from './memory-pool.js';
import { NO_THREAD, UNTRUSTED_LIST } from './store.js';

interface Thread extends Pooled {
  readonly threadId: string;
  readonly lists: Map<string, Json[]>;
  writtenAt: number;
  isUnnamed?: boolean;
  /** What was evicted of it before its deletion no longer counts. */
  isDeleted?: boolean;
  /** How many runs need it. While there are any it is neither evicted nor pruned. */
  pins: number;
}

/** What a thread takes besides its items, roughly. */
const OVERHEAD = 500;

/**
 * The threads of a memory store. Named and unnamed ones are bounded apart.
 *
 * An evicted named thread must never pass for a new one, however many there have been. So a Bloom filter of 16 MB notes
 * which of its lists held messages or an untrusted mark, and such a list begins again with a stub: `{ run: '' }` for the
 * messages, and a mark for each untrusted tool. The filter can only err by giving a stub to a new thread, which after
 * five million evicted lists happens to one in 50,000.
 */
export class MemoryThreads {
  /** The threads that a run needs. They count towards the size of the waiting runs. */
  readonly pinned = new Pool<Thread>();
  readonly #named: Pool<Thread>;
  readonly #unnamed: Pool<Thread>;
  #filter: Uint8Array | undefined;
  /** By the tool that a mark names, and under `undefined` for messages. */
  readonly #stubs = new Map<string | undefined, { source: string; run: string; at: number }>();

  constructor(maxChars: number, maxThreads?: number) {
    this.#unnamed = new Pool(maxChars / 4, maxThreads ?? 1000);
    this.#named = new Pool(maxChars, maxThreads, ({ threadId, lists }) => {
      for (const [list, items] of lists)
        if (list.startsWith(UNTRUSTED_LIST) || list.startsWith('messages:'))
          for (const { source } of items as { source?: string }[]) {
            this.#stubs.set(source, { source: source!, run: '', at: Date.now() });
            this.#isNoted(`${threadId} ${list} ${source}`, 1);
          }
    });
  }

  read(threadId: string, list: string): Json[] {
    return this.#use(threadId, (thread) => thread.lists.get(list) ?? this.#stubsOf(thread, list));
  }

  append(threadId: string, list: string, items: readonly Json[], keep: number): void {
    this.#use(threadId, (thread) => {
      const all = ensure(thread.lists, list, () => this.#stubsOf(thread, list));
      for (const item of items) {
        thread.size += sizeOf(item);
        all.push(item);
      }
      for (const item of all.splice(0, all.length - keep)) thread.size -= sizeOf(item);
      thread.writtenAt = Date.now();
    });
  }

  pin(change: 1 | -1, threadId = NO_THREAD, isUnnamed?: boolean): void {
    this.#use(threadId, (thread) => {
      thread.pins += change;
      thread.isUnnamed = isUnnamed ?? thread.isUnnamed;
    });
  }

  /** Empties a thread. Unless it `isDeleted` its conversation may go on, so its untrusted marks stay. */
  clear(threadId: string, isDeleted?: boolean): void {
    this.#use(threadId, (thread) => {
      const { lists } = thread;
      for (const list of lists.keys()) if (isDeleted || !list.startsWith(UNTRUSTED_LIST)) lists.delete(list);
      thread.size = OVERHEAD + sizeOf([...lists]);
      thread.isDeleted ||= isDeleted && !!this.#filter;
    });
  }

  prune(before: Date): void {
    for (const [threadId, { writtenAt }] of [...this.#named, ...this.#unnamed])
      if (writtenAt < +before) this.clear(threadId);
  }

  /** Gives `work` the thread, which need not exist yet, and makes it the most recently used. */
  #use<Result>(threadId: string, work: (thread: Thread) => Result): Result {
    const thread: Thread = this.pinned.take(threadId) ??
      this.#named.take(threadId) ??
      this.#unnamed.take(threadId) ?? { threadId, size: OVERHEAD, lists: new Map(), writtenAt: 0, pins: 0 };
    const result = work(thread);
    if (thread.pins || thread.lists.size || thread.isDeleted)
      (thread.pins ? this.pinned : thread.isUnnamed ? this.#unnamed : this.#named).add(threadId, thread);
    return result;
  }

  #stubsOf({ threadId, isDeleted }: Thread, list: string): Json[] {
    return [...this.#stubs].flatMap(([source, stub]) =>
      !isDeleted && this.#isNoted(`${threadId} ${list} ${source}`, 0) ? stub : [],
    );
  }

  /** Whether the filter has all eight bits of a key. With a `bit` of 1 it is given them first. */
  #isNoted(key: string, bit: 0 | 1): boolean {
    const filter = (this.#filter ??= new Uint8Array(2 ** 24));
    return [0, 1, 2, 3, 4, 5, 6, 7].every(
      (nth) => (filter[checkOf(nth + key) >>> 8]! |= bit << nth) & (1 << nth),
    );
  }
}
