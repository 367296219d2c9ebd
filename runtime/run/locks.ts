// Locks on a thread, across the processes of one store. A tool may run while its own run holds one. If it asked for that
// lock too, each would wait for the other, and only the async context tells it from another user who simply has to wait.

import type { Store } from '../stores/store.js';

export interface Lock {
  /** Runs a tool's body, and lets all that it calls know that the lock is held. */
  readonly within?: <Value>(work: () => Promise<Value>) => Promise<Value>;
  readonly release: () => Promise<void>;
}

/** Names a lock: where its thread is kept, the thread, and what it guards. */
export type LockKey = readonly [place: unknown, threadId: string | undefined, name?: string];

/** Gives nothing to a caller that holds the lock already. It stops waiting when `signal` aborts. */
export async function lockThread(
  store: Store,
  threadId: string,
  name: string,
  signal?: AbortSignal,
  isUnnamed?: boolean,
): Promise<Lock | undefined> {
  const key: LockKey = [store, threadId, `lock ${name}`];
  if (isHolding(key)) return undefined;
  // A lock belongs to a claimed run, so that it ends when its process dies. This run stays empty.
  const id = crypto.randomUUID();
  const claim = await store.create(id, threadId, isUnnamed);
  const release = (): Promise<void> => claim.release(undefined, true);
  try {
    await store.lock(threadId, name, id, signal);
  } catch (thrown) {
    await release();
    throw thrown;
  }
  return { within: (work) => holding(key, work), release };
}

interface Body {
  readonly key: LockKey;
  readonly outer: Body | undefined;
  isRunning: boolean;
}

/** What is used of `AsyncLocalStorage`, which the core cannot import. */
interface AsyncContext {
  getStore(): Body | undefined;
  run<Value>(body: Body, work: () => Value): Value;
  disable(): void;
}

let context: AsyncContext | undefined;
let running = 0;
/** Without an async context, as in a browser, a body is known only until it first waits. */
let entered: Body | undefined;

/** Runs a tool's body, and notes for all that it calls which lock its run holds. */
export async function holding<Value>(key: LockKey, work: () => Promise<Value>): Promise<Value> {
  const hooks = context ? undefined : globalThis.process?.getBuiltinModule?.('node:async_hooks');
  if (hooks) context = new hooks.AsyncLocalStorage<Body>();
  const body = { key, outer: context?.getStore() ?? entered, isRunning: true };
  if (!context)
    try {
      entered = body;
      return work();
    } finally {
      entered = body.outer;
    }
  running++;
  try {
    return await context.run(body, work);
  } finally {
    body.isRunning = false;
    // Before Node 24, a context that is in use slows down every promise of the process.
    if (--running === 0 && Number.parseInt(process.versions.node) < 24) context.disable();
  }
}

function isHolding(wanted: LockKey): boolean {
  for (let body = context?.getStore() ?? entered; body; body = body.outer)
    if (body.isRunning && body.key.every((part, at) => part === wanted[at])) return true;
  return false;
}

/** Throws if a tool invokes an agent on the thread that its own agent has locked, which would wait for ever. */
export function refuseOwnLock(wanted: LockKey): void {
  if (!isHolding(wanted)) return;
  throw new Error(
    `A tool cannot invoke, resume or cancel its own agent on its own thread: that would wait for the tool to end. ` +
      `Use another threadId, or an agent with another name.`,
  );
}
