import type { Json } from '../schema/schema.js';
import { Pool, type Pooled } from './memory-pool.js';
import { UNTRUSTED_LIST } from './store.js';

export interface Thread extends Pooled {
  readonly threadId: string;
  readonly lists: Map<string, Json[]>;
  writtenAt: number;
  isUnnamed?: boolean;
  /** The runs that need it. While there are any it is neither evicted nor pruned, and does not count. */
  pins: number;
}

/** The message that tells an agent's model that the thread's earlier messages were evicted. */
const LOST: Json = {
  version: 1,
  run: '',
  messages: [
    {
      role: 'user',
      content: [{ type: 'text', text: '[The earlier messages were lost. Tell the user so.]' }],
    },
  ],
};

/** What a thread takes besides its items, roughly. */
const OVERHEAD = 500;

export interface MemoryThreads {
  /** Gives `work` the thread, which need not exist yet, and makes it the most recently used. */
  use<Result>(id: string, work: (thread: Thread) => Result): Result;
  prune(before: Date): void;
}

/** The threads of a memory store. Named and unnamed ones are bounded apart. */
export function memoryThreads(maxChars: number, maxThreads?: number): MemoryThreads {
  /** The threads that eviction skips: those with an open run, and the stubs of evicted ones. */
  const spared = new Pool<Thread>();
  const named = new Pool<Thread>(maxChars, maxThreads, (thread) => strip(thread, true));
  const unnamed = new Pool<Thread>(maxChars / 4, maxThreads ?? 1000);

  /** The conversation may go on, so its untrusted mark stays, and its model is told if the messages `areLost`. */
  function strip(thread: Thread, areLost?: boolean): true {
    const { lists } = thread;
    for (const [list, items] of lists) {
      if (list.startsWith(UNTRUSTED_LIST)) lists.set(list, items.slice(-1));
      else if (areLost && list.startsWith('messages:')) lists.set(list, [LOST]);
      else lists.delete(list);
    }
    if (lists.size > 0) spared.add(thread.threadId, { ...thread, size: OVERHEAD });
    return true;
  }

  return {
    use(threadId, work) {
      const thread: Thread = spared.take(threadId) ??
        named.take(threadId) ??
        unnamed.take(threadId) ?? { threadId, size: OVERHEAD, lists: new Map(), writtenAt: 0, pins: 0 };
      const result = work(thread);
      if (thread.pins || thread.lists.size)
        (thread.pins ? spared : thread.isUnnamed ? unnamed : named).add(threadId, thread);
      return result;
    },
    prune(before) {
      unnamed.sweep((thread) => thread.writtenAt < +before);
      named.sweep((thread) => thread.writtenAt < +before && strip(thread));
    },
  };
}
