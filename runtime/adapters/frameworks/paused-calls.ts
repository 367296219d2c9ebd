// A framework knows a call only by its own id. This index, kept in the store, leads from that id back to the
// run, so that another set of tools, in this process or another, goes on with the same call.

import { NO_THREAD, type Store } from '../../stores/store.js';

const VERSION = 1;
// Spread over lists, so that one look-up reads little.
const LISTS = 256;
const KEPT_PER_LIST = 200;

export type CallAddress = { readonly run: string; readonly call: number };

type Entry = CallAddress & { readonly version: number; readonly key: string };

export class PausedCalls {
  readonly #store: Store;
  readonly #thread: string;

  constructor(store: Store, threadId: string | undefined) {
    this.#store = store;
    this.#thread = threadId ?? NO_THREAD;
  }

  add(key: string, address: CallAddress): Promise<void> {
    const entry: Entry = { version: VERSION, key, ...address };
    return this.#store.appendToThread(this.#thread, listOf(key), [entry], KEPT_PER_LIST);
  }

  async find(key: string): Promise<CallAddress | undefined> {
    const entries = (await this.#store.readThread(this.#thread, listOf(key))) as readonly Entry[];
    return entries.findLast((entry) => entry.version === VERSION && entry.key === key);
  }
}

function listOf(key: string): string {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (hash * 31 + key.charCodeAt(at)) % LISTS;
  return `framework-calls:${hash}`;
}
