import { ensure } from '../maps.js';
import type { Fields } from '../schema/kinds.js';
import type { Json } from '../schema/schema.js';
import { Pool, type Pooled, sizeOf } from './memory-pool.js';
import { NO_THREAD, UNTRUSTED_LIST } from './store.js';

interface Thread extends Pooled {
  readonly threadId: string;
  readonly lists: Map<string, Json[]>;
  writtenAt: number;
  isUnnamed?: boolean;
  /** How many runs need it. While there are any it is neither evicted nor pruned. */
  pins: number;
}

/** What a thread takes besides its items, roughly. */
const OVERHEAD = 500;

/** What is left of an evicted thread: the JSON of its shortened lists. */
type Remains = Pooled & { readonly text: string };

/**
 * The threads of a memory store. Named and unnamed ones are bounded apart. An evicted thread leaves remains, from which
 * it begins again: its untrusted marks, and `{ run: '' }` in place of its messages.
 */
export class MemoryThreads {
  /** The threads that a run needs. They count towards the size of the waiting runs. */
  readonly pinned = new Pool<Thread>();
  readonly #named: Pool<Thread>;
  readonly #unnamed: Pool<Thread>;
  readonly #remains: Pool<Remains>;
  /** The remains of named threads that have an untrusted mark. They are never evicted, as a client may hold the text. */
  readonly #marked = new Pool<Remains>();

  constructor(maxChars: number, maxThreads?: number) {
    const leave = ({ threadId, lists, isUnnamed }: Thread): void => {
      let pool = this.#remains;
      for (const [list, items] of lists)
        if (list.startsWith(UNTRUSTED_LIST)) {
          // The last mark of each tool is enough.
          lists.set(list, [...new Map(items.map((mark) => [(mark as Fields).source, mark])).values()]);
          if (!isUnnamed) pool = this.#marked;
        } else if (list.startsWith('messages:')) lists.set(list, [{ run: '' }]);
        else lists.delete(list);
      const text = JSON.stringify([...lists]);
      if (lists.size) pool.add(threadId, { text, size: threadId.length + text.length });
    };
    this.#named = new Pool(maxChars, maxThreads, leave);
    this.#unnamed = new Pool(maxChars / 4, maxThreads, leave);
    this.#remains = new Pool(maxChars / 16);
  }

  read(threadId: string, list: string): Json[] {
    return this.#use(threadId, (thread) => thread.lists.get(list) ?? []);
  }

  append(threadId: string, list: string, items: readonly Json[], keep: number): void {
    this.#use(threadId, (thread) => {
      const all = ensure(thread.lists, list, () => []);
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
    });
  }

  prune(before: Date): void {
    for (const [threadId, { writtenAt }] of [...this.#named, ...this.#unnamed])
      if (writtenAt < +before) this.clear(threadId);
  }

  /** Gives `work` the thread, which need not exist yet, and makes it the most recently used. */
  #use<Result>(threadId: string, work: (thread: Thread) => Result): Result {
    const thread: Thread =
      this.pinned.take(threadId) ??
      this.#named.take(threadId) ??
      this.#unnamed.take(threadId) ??
      this.#begin(threadId);
    const result = work(thread);
    if (thread.pins || thread.lists.size)
      (thread.pins ? this.pinned : thread.isUnnamed ? this.#unnamed : this.#named).add(threadId, thread);
    return result;
  }

  #begin(threadId: string): Thread {
    const text = (this.#marked.take(threadId) ?? this.#remains.take(threadId))?.text;
    const lists = new Map<string, Json[]>(text && JSON.parse(text));
    return { threadId, size: OVERHEAD + (text?.length ?? 0), lists, writtenAt: 0, pins: 0 };
  }
}
