import { setTimeout as sleep } from 'node:timers/promises';

/** The part of a `pg` client that the store uses. */
export interface PostgresClient {
  /** The server's process as the handshake named it. A pooler makes one up. */
  readonly processID?: number | null;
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
  on(event: 'acquire', listener: (client: PostgresClient) => void): unknown;
  listenerCount(event: 'error'): number;
  readonly options?: { readonly max?: number | undefined };
  readonly ending?: boolean;
  readonly totalCount: number;
  readonly idleCount: number;
  readonly waitingCount: number;
}

/** By client, whether it leads straight to the server. */
const direct = new WeakMap<PostgresClient, boolean>();

const RETRIED = ['40001', '40P01'];
const MAX_TRIES = 50;

/** Where `serializable` is the default, a statement that meets another is undone, and must simply be sent again. */
async function retrying<Row>(send: () => Promise<{ rows: unknown[] }>): Promise<Row[]> {
  for (let tries = 1; ; tries++) {
    try {
      return (await send()).rows as Row[];
    } catch (error) {
      if (tries === MAX_TRIES || !RETRIED.includes((error as { code: string }).code)) throw error;
      await sleep(Math.random() * 5 * tries);
    }
  }
}

/** Whether a failure is of the connection or of a server that is restarting, rather than of the statement. */
export function isOutage(error: unknown): boolean {
  const { severity, code = '' } = error as { severity?: string; code?: string };
  return !severity || /^(?:08|57P|25P03)/.test(code);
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
  /** Each is called when the connection is lost. */
  readonly onLoss = new Set<() => void>();
  readonly #pool: PostgresPool;
  readonly #client: Promise<PostgresClient>;
  /** Postgres grants a connection the same lock twice. */
  readonly #locked = new Set<string>();
  #last: Promise<unknown>;
  #isClosed = false;
  /** Behind a pooler a transaction is always open, as that alone keeps the same server connection, and its locks. */
  #isPinned = false;

  constructor(pool: PostgresPool) {
    this.#pool = pool;
    this.#client = pool.connect().then(async (client) => {
      client.on('error', this.#lose);
      await this.#pin(client).catch(this.#lose);
      return client;
    });
    this.#last = this.#client.catch(this.#lose);
  }

  /**
   * Uses a spare connection if there is one, but never waits for one: the pool's users may be waiting for us. Behind a
   * pooler none is known to be spare, as sessions like this one may have pinned all of the server's.
   */
  async query<Row>(sql: string, values?: unknown[]): Promise<Row[]> {
    await this.#client;
    this.#checkConnection();
    const { options, totalCount, idleCount, waitingCount } = this.#pool;
    const hasSpare = !this.#isPinned && (options?.max ?? 0) - totalCount + idleCount > waitingCount;
    return hasSpare ? retrying(() => this.#pool.query(sql, values)) : this.#queryOwn(sql, values);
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
      async (client) => {
        if (!this.lost) await this.#last;
        if (this.#isPinned && !this.lost) await client.query('COMMIT').catch(this.#lose);
        if (!this.lost) client.off('error', this.#lose);
        client.release(this.lost !== undefined);
      },
      () => {}, // Whoever wanted the connection has been told.
    );
  }

  async #pin(client: PostgresClient): Promise<void> {
    if (!direct.has(client)) {
      const [{ pid }] = (await client.query('SELECT pg_backend_pid() AS pid')).rows as [{ pid: number }];
      direct.set(client, pid === client.processID);
    }
    this.#isPinned = !direct.get(client);
    if (this.#isPinned) await client.query('BEGIN ISOLATION LEVEL READ COMMITTED');
  }

  #queryOwn<Row>(sql: string, values: unknown[] | undefined): Promise<Row[]> {
    const result = this.#last.then(async () => {
      const client = await this.#client;
      this.#checkConnection();
      return retrying<Row>(async () => {
        try {
          return await client.query(sql, values);
        } catch (error) {
          if (isOutage(error)) this.#lose(error as Error);
          throw error;
        } finally {
          if (this.#isPinned && !this.lost) await client.query('COMMIT AND CHAIN').catch(this.#fail);
        }
      });
    });
    this.#last = result.catch(() => {});
    return result;
  }

  #checkConnection(): void {
    if (this.lost) throw new Error(`the connection was lost (${this.lost.message})`, { cause: this.lost });
  }

  readonly #lose = (error: Error): void => {
    if (this.lost) return;
    this.lost = error;
    this.close();
    for (const listener of this.onLoss) listener();
  };

  readonly #fail = (error: Error): never => {
    this.#lose(error);
    throw error;
  };
}
