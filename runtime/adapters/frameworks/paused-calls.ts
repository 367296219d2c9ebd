// A framework cannot say which run a call paused in. This index, kept in the store, leads back to it from what the
// framework does know, so that any set of tools, in this process or another, goes on with the same call.

import { isUnknownRun, type Session, type SessionOptions } from '../../run/index.js';
import { NO_THREAD, type Store } from '../../stores/store.js';
import { LIFETIME_MS } from './history.js';
import type { Host } from './tool-set.js';

/** Begins the id of each run that is a framework's step. */
export const STEP_PREFIX = 'step-';

// Spread over lists, so that one look-up reads little.
const LISTS = 256;
const KEPT_PER_LIST = 200;

export type PausedCall = {
  /** In version 1 the key is the framework's call id, and in version 2 a digest. */
  readonly version: 1 | 2;
  readonly key: string;
  readonly run: string;
  readonly call: number;
  /** A digest of what its approval would act on. */
  readonly binding?: string;
  /** The results that it may have been given, as a history shows them. */
  readonly results?: readonly string[];
  /** Digests of the user's last message and of the request's context, where the key could be guessed. */
  readonly origin?: { readonly prompt: string; readonly context: string };
  /** Of a script: the ids of the approvals that it waits for. */
  readonly asks?: readonly string[];
};

const sweptAt = new WeakMap<Store, number>();

export async function addPaused(host: Host, call: Omit<PausedCall, 'version'>): Promise<void> {
  const { core, options } = host;
  await core.store.appendToThread(
    options.threadId ?? NO_THREAD,
    listOf(call.key),
    [{ version: 2, ...call }],
    KEPT_PER_LIST,
  );
  if (Date.now() > (sweptAt.get(core.store) ?? 0) + 3600_000) await cancelAbandoned(host, 0);
}

/** Oldest first. */
export async function findPaused(
  { core, options }: Host,
  version: 1 | 2,
  key: string,
): Promise<PausedCall[]> {
  const list = (await core.store.readThread(options.threadId ?? NO_THREAD, listOf(key))) as PausedCall[];
  return list.filter((call) => call.version === version && call.key === key);
}

export async function reopen(
  { core }: Host,
  run: string,
  options: SessionOptions = {},
): Promise<Session | undefined> {
  try {
    return await core.reopen(run, options, async (session) => session);
  } catch (thrown) {
    if (isUnknownRun(thrown)) return undefined;
    throw thrown;
  }
}

/** No framework reports an abandoned approval. So this cancels the steps past their lifetime, and the oldest `share`. */
export async function cancelAbandoned(host: Host, share: number): Promise<void> {
  const { store, options } = host.core;
  sweptAt.set(store, Date.now());
  const cutoff = Date.now() - Math.max(LIFETIME_MS, options.approvalTtlMs ?? 0);
  const steps = (await store.waiting()).filter(
    ({ id, interrupts }) => id.startsWith(STEP_PREFIX) && interrupts[0],
  );
  for (const { id } of steps.filter(({ updatedAt }, at) => at < steps.length * share || +updatedAt < cutoff))
    await (await reopen(host, id))?.resume({}, AbortSignal.abort());
}

function listOf(key: string): string {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (hash * 31 + key.charCodeAt(at)) % LISTS;
  return `framework-calls:${hash}`;
}
