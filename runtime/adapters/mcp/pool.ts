interface Member {
  isBusy(): boolean;
  close(): void;
}

const MAX_MEMBERS = 1000;
const MAX_IDLE_MS = 24 * 60 * 60 * 1000;

/** What a server keeps for its callers. It is swept as it is used, so it needs no timer. */
export class Pool<Value extends Member> {
  /** Least recently used first. */
  readonly #members = new Map<string, { value: Value; usedAt: number }>();

  get(key: string): Value | undefined {
    this.#sweep();
    const value = this.peek(key);
    return value && this.set(key, value);
  }

  /** Does not count as a use. */
  peek(key: string): Value | undefined {
    return this.#members.get(key)?.value;
  }

  set(key: string, value: Value): Value {
    this.#members.delete(key);
    this.#sweep(1);
    this.#members.set(key, { value, usedAt: Date.now() });
    return value;
  }

  delete(key: string): void {
    const member = this.#members.get(key);
    this.#members.delete(key);
    member?.value.close();
  }

  close(): void {
    for (const key of this.#members.keys()) this.delete(key);
  }

  /** One caller's arrival never aborts another's call, so a busy member goes only once it is stale. */
  #sweep(room = 0): void {
    const staleBefore = Date.now() - MAX_IDLE_MS;
    for (const [key, { value, usedAt }] of this.#members) {
      const isStale = usedAt < staleBefore;
      if (!isStale && this.#members.size + room <= MAX_MEMBERS) return;
      if (isStale || !value.isBusy()) this.delete(key);
    }
  }
}
