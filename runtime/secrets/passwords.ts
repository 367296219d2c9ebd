// A typed password is never stored, so only this process can keep it out of the rest of its thread.

import { ensure, keepNewest } from '../maps.js';
import { SecretFinder } from './finder.js';

/** Of the threads in which a password was typed. The one that has gone unused for longest is forgotten first. */
const MAX_THREADS = 10_000;

const byStore = new WeakMap<object, Map<string, SecretFinder>>();

/** A thread, wherever in this process it is used. */
export interface ThreadAddress {
  readonly store: object;
  readonly id: string;
}

export function passwordsOf({ store, id }: ThreadAddress, mayCreate?: boolean): SecretFinder | undefined {
  const finder = byStore.get(store)?.get(id) ?? (mayCreate ? new SecretFinder() : undefined);
  if (finder)
    keepNewest(
      ensure(byStore, store, () => new Map()),
      id,
      finder,
      MAX_THREADS,
    );
  return finder;
}
