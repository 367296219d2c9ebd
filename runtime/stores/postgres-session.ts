/** The part of a `pg` client that the store uses. */
export interface PostgresClient {
  query(sql: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  on(event: 'error', listener: (error: Error) => void): unknown;
  off(event: 'error', listener: (error: Error) => void): unknown;
  release(destroy?: boolean): void;
}

/** The part of a `pg` `Pool` that the store uses. */
export interface PostgresPool {
  connect(): Promise<PostgresClient>;
  query(sql: string, values?: unknown[]): Promise<{ rows: unknown[] }>;
  on(event: 'error', listener: (error: Error) => void): unknown;
  listenerCount(event: 'error'): number;
  readonly options?: { readonly max?: number | undefined };
  readonly totalCount: number;
  readonly idleCount: number;
  readonly waitingCount: number;
}

/** Seeded with the table's identity, so that stores in different schemas never meet. */
export function lockKey(runId: string): string {
  return `hashtextextended(${runId}, 'toolwright_runs'::regclass::oid::bigint)`;
}

/**
 * One connection, which holds an advisory lock for each run that a store is working on. Postgres lets
 * them go when the connection ends, so a dead holder needs no timeout. A connection for each run would
 * let a few slow tools drain the pool.
 */
export class Session {
  /** Why the connection, and with it every lock, is gone. */
  lost: Error | undefined;
  /** Operations and claims that need the connection. */
  users = 0;
  readonly #pool: PostgresPool;
  readonly #client: Promise<PostgresClient>;
  /** Postgres grants a connection the same lock twice. */
  readonly #locked = new Set<string>();
  #last: Promise<unknown>;
  #isClosed = false;

  constructor(pool: PostgresPool) {
    this.#pool = pool;
    this.#client = pool.connect().then((client) => {
      client.on('error', this.#lose);
      return client;
    });
    this.#last = this.#client.catch(this.#lose);
  }

  /** Uses a spare connection if there is one, but never waits for one: the pool's users may be waiting for us. */
  async query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    await this.#client;
    this.#checkConnection();
    const { options, totalCount, idleCount, waitingCount } = this.#pool;
    const hasSpare = (options?.max ?? 0) - totalCount + idleCount > waitingCount;
    return hasSpare ? ((await this.#pool.query(sql, values)).rows as Row[]) : this.#queryOwn(sql, values);
  }

  async tryLock(runId: string): Promise<boolean> {
    if (this.#locked.has(runId)) return false;
    this.#locked.add(runId);
    let isLocked = false;
    try {
      const sql = `SELECT 1 WHERE pg_try_advisory_lock(${lockKey('$1')})`;
      return (isLocked = (await this.#queryOwn(sql, [runId])).length > 0);
    } finally {
      if (!isLocked) this.#locked.delete(runId);
    }
  }

  async unlock(runId: string): Promise<void> {
    await this.#queryOwn(`SELECT pg_advisory_unlock(${lockKey('$1')})`, [runId]).catch(this.#lose);
    this.#locked.delete(runId);
  }

  /** Gives the connection back. A lost one is destroyed, so that no lock can stay on it. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#client.then(
      (client) => {
        if (!this.lost) client.off('error', this.#lose);
        client.release(this.lost !== undefined);
      },
      () => {}, // Whoever wanted the connection has been told.
    );
  }

  #queryOwn<Row>(sql: string, values: unknown[] | undefined): Promise<Row[]> {
    const result = this.#last.then(async () => {
      const client = await this.#client;
      this.#checkConnection();
      return (await client.query(sql, values)).rows as Row[];
    });
    this.#last = result.catch(() => {});
    return result;
  }

  #checkConnection(): void {
    if (this.lost) throw new Error(`the connection was lost (${this.lost.message})`, { cause: this.lost });
  }

  readonly #lose = (error: Error): void => {
    this.lost ??= error;
    this.close();
  };
}
