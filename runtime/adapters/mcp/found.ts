// What each caller's searches have found. It is in the store, so that any process can list it.

import type { Core } from '../../run/index.js';

/** Far more than a tool list shows, so that dropping old entries here seldom reorders that list. */
const KEPT = 5000;

export async function readFound({ store }: Core, caller: string | undefined): Promise<string[]> {
  return (await store.readThread(...placeOf(caller))) as string[];
}

export function addFound({ store }: Core, caller: string | undefined, names: string[]): Promise<void> {
  return store.appendToThread(...placeOf(caller), names, KEPT);
}

/** Nothing tells anonymous callers apart, so they share a list. */
function placeOf(caller: string | undefined): [threadId: string, key: string] {
  return caller === undefined ? ['mcp', 'mcp1 found by anyone'] : [caller, 'mcp1 found'];
}
