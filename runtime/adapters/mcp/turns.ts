import type { Core, SessionOptions } from '../../run/index.js';

/** Does `work` while no other request of the caller has its turn, in any process on the store. */
export async function inTurn<Value>(
  { store }: Core,
  { threadId = 'mcp', signal }: SessionOptions,
  work: () => Promise<Value>,
): Promise<Value> {
  // A turn belongs to a claimed run, so that it ends when its process dies. This run stays empty.
  const id = crypto.randomUUID();
  const claim = await store.create(id, threadId);
  try {
    await store.takeTurn(threadId, 'mcp1 writes', id, signal);
    return await work();
  } finally {
    await claim.release(undefined, true);
  }
}
