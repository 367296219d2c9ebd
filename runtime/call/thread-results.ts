// The results that a thread keeps for its later invocations.

import type { Call } from '../graph/journal.js';
import type { ThreadResult } from '../graph/records.js';
import type { Scheduler } from '../graph/scheduler.js';
import type { Json } from '../schema/schema.js';
import type { Store } from '../stores/store.js';

/** How many of one producer's results can still be referred to. */
const MAX_REFERABLE = 100;

/** The write that the end of `call` makes to its thread, if any edge could read it. */
export function rememberResult(
  call: Call,
  scheduler: Scheduler,
  store: Store,
): (() => Promise<void>) | undefined {
  const { threadId, dryRun } = scheduler.journal.header;
  const { tool, ending, planned } = call;
  const { isRecalled, isReferenced } = scheduler.graph.node(tool.name);
  if (!threadId || dryRun || !(isRecalled || isReferenced)) return undefined;

  let latest: ThreadResult | undefined;
  if (isRecalled && tool.open === 0) {
    const [only, other] = scheduler.producers.candidates(tool);
    const { status, output } = only!.ending!;
    const verdict = other
      ? ({ ambiguous: true } as const)
      : status === 'ok' && ({ ok: true, output } as const);
    latest = { hash: planned.hash!, ...verdict };
  }
  return async () => {
    if (latest) await store.appendToThread(threadId, `latest:${tool.name}`, [latest as unknown as Json], 1);
    if (isReferenced && ending!.output) {
      await store.appendToThread(threadId, `results:${tool.name}`, [ending!.output.json], MAX_REFERABLE);
    }
  };
}

/** The producer's last word in the thread, unless its contract has changed since. */
export async function recallResult(
  store: Store,
  threadId: string,
  tool: string,
  hash: string,
): Promise<ThreadResult | null> {
  const latest = (await store.readThread(threadId, `latest:${tool}`)).at(-1) as unknown as
    ThreadResult | undefined;
  return latest?.hash === hash ? latest : null;
}

export function referableResults(store: Store, threadId: string, tool: string): Promise<readonly Json[]> {
  return store.readThread(threadId, `results:${tool}`);
}
