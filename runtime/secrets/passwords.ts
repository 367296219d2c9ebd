// The passwords that people typed. Even a hash of one could be cracked, so no store gets anything of them, and only
// this process can keep them out of the rest of their thread.

import { ensure } from '../maps.js';
import { SecretFinder } from './finder.js';
import type { Keyring, Source } from './keyring.js';
import { readValue, type Secret } from './secret.js';

/** By store, thread and text. A thread may go on at any time, so none is forgotten. */
const byStore = new WeakMap<object, Map<string, Map<string, Secret>>>();

/** The passwords of one run, and of the other runs of its thread. */
export class Passwords implements Source {
  readonly finder = new SecretFinder();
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

  refresh(): void {
    const shared = byStore.get(this.#store)?.get(this.#threadId!);
    if (shared) this.finder.add([...shared.values()]);
  }

  add(key: string, value: unknown): void {
    const { secrets } = readValue(key, value, true);
    this.finder.add(secrets);
    this.#typed.push(...secrets);
    if (this.#threadId === undefined) return;
    const threads = ensure(byStore, this.#store, () => new Map());
    const shared = ensure(threads, this.#threadId, () => new Map());
    for (const secret of secrets) shared.set(secret.text, secret);
  }
}

/** The passwords of a run. The first use says which thread it is on. */
export function passwordsOf(keyring: Keyring, store: object = keyring, threadId?: string): Passwords {
  const known = keyring.sources.find((source) => source instanceof Passwords);
  const passwords = known ?? new Passwords(store, threadId);
  keyring.join(passwords);
  return passwords;
}
