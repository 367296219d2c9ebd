// The passwords that people typed. Even a hash of one could be cracked, so no store gets anything of them, and only
// this process can keep them out of the rest of their thread.

import { ensure, keepNewest } from '../maps.js';
import { SecretFinder } from './finder.js';
import type { Keyring, Source } from './keyring.js';
import { readValue, type Secret } from './secret.js';

/** Of the threads in which a password was typed. The one that has gone unused for longest is forgotten first. */
const MAX_THREADS = 10_000;

const byStore = new WeakMap<object, Map<string, SecretFinder>>();

/** The passwords of one run, and of the other runs of its thread. */
export class Passwords implements Source {
  finder = new SecretFinder();
  readonly #typed: Secret[] = [];
  readonly #store: object;
  readonly #threadId: string | undefined;

  constructor(store: object, threadId: string | undefined) {
    this.#store = store;
    this.#threadId = threadId;
  }

  secretsOf(key: string): Secret[] {
    return this.#typed.filter((secret) => secret.key === key);
  }

  /** Takes up the thread's finder, or gives the thread this one. */
  refresh(): void {
    if (this.#threadId === undefined) return;
    const threads = ensure(byStore, this.#store, () => new Map());
    this.finder = threads.get(this.#threadId) ?? this.finder;
    if (this.finder.size > 0) keepNewest(threads, this.#threadId, this.finder, MAX_THREADS);
  }

  add(key: string, value: unknown): void {
    const { secrets } = readValue(key, value, true);
    this.refresh();
    this.finder.add(secrets);
    this.#typed.push(...secrets);
  }
}

/** The passwords of a run. The first use says which thread it is on. */
export function passwordsOf(keyring: Keyring, store: object = keyring, threadId?: string): Passwords {
  const known = keyring.sources.find((source) => source instanceof Passwords);
  const passwords = known ?? new Passwords(store, threadId);
  keyring.join(passwords);
  return passwords;
}
