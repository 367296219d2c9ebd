// What the stores on one pool share: a connection for their locks, and the way back after it is lost.

import { setTimeout as sleep } from 'node:timers/promises';
import { ensure } from '../maps.js';
import { checkSchema } from './postgres-schema.js';
import { isOutage, type PostgresPool, Session } from './postgres-session.js';
import { CLAIM_LOST } from './sql-store.js';

/** How long a process that has runs under way waits for the server to come back. */
const PATIENCE_MS = 30_000;
const RETRY_MS = 100;

const links = new WeakMap<PostgresPool, Link>();

const ignore = (): void => {};

export function linkOf(pool: PostgresPool): Link {
  return ensure(links, pool, () => new Link(pool));
}

export class Link {
  /** How many runs are locked. */
  runs = 0;
  readonly #pool: PostgresPool;
  #current: Session | undefined;

  constructor(pool: PostgresPool) {
    this.#pool = pool;
    // Without a listener, an idle connection that breaks would end the process. The pool replaces it.
    if (pool.listenerCount('error') === 0) pool.on('error', ignore);
    // So would one that breaks as it is handed out, before the promise of it lets a session listen.
    pool.on('acquire', (client) => {
      client.off('error', ignore);
      client.on('error', ignore);
    });
  }

  /**
   * Does work that is safe to repeat, on another connection if one is lost. The version is checked every time, as a newer
   * deploy may share the database.
   */
  async operate<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    for (let tries = 0, deadline = Date.now() + PATIENCE_MS; ; tries++) {
      if (!this.#current || this.#current.lost) this.#current = new Session(this.#pool);
      const session = this.#current;
      session.users++;
      try {
        await checkSchema(session);
        return await work(session);
      } catch (error) {
        // The pool may hand out a second broken connection before it hears that they were all cut.
        const isWorthIt = tries < 2 || (this.runs > 0 && Date.now() < deadline && !this.#pool.ending);
        if (!isWorthIt || !(session.lost || isCutOff(error))) throw error;
      } finally {
        this.leave(session);
      }
      await sleep(tries && RETRY_MS);
    }
  }

  leave(session: Session): void {
    if (--session.users > 0) return;
    if (this.#current === session) this.#current = undefined;
    session.close();
  }
}

/** Our own refusals have no `code`, and the driver's failures have one or speak of the connection. */
function isCutOff(error: unknown): boolean {
  const { code, message } = error as { code?: string; message: string };
  return isOutage(error) && (!!code || message.startsWith('Connection terminated'));
}

/** The lock on one run. When its connection is lost, it is taken again on the next. */
export class RunLock {
  readonly #link: Link;
  readonly #key: string;
  #session: Session;
  #regaining: Promise<void> | undefined;
  #isReleased = false;

  /** `session` has just locked the run. */
  constructor(link: Link, session: Session, key: string) {
    this.#link = link;
    this.#key = key;
    this.#session = this.#attach(session);
    link.runs++;
  }

  /** Does work that is safe to repeat, under the lock. */
  async use<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
    for (let tries = 1; ; tries++) {
      if (this.#session.lost) await this.#regain();
      const session = this.#session;
      try {
        return await work(session);
      } catch (error) {
        if (tries === 5 || !(session.lost || isCutOff(error))) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  async release(): Promise<void> {
    this.#isReleased = true;
    await this.#regaining?.catch(() => {});
    this.#link.runs--;
    this.#session.onLoss.delete(this.#onLoss);
    await this.#session.unlock(this.#key);
    this.#link.leave(this.#session);
  }

  #attach(session: Session): Session {
    session.users++;
    session.onLoss.add(this.#onLoss);
    return session;
  }

  /** Until the lock is back, others take the run for abandoned. So that does not wait for its next write. */
  readonly #onLoss = (): void => void (this.#isReleased || this.#regain().catch(() => {}));

  #regain(): Promise<void> {
    return (this.#regaining ??= this.#link
      .operate(async (session) => {
        // The server may take a moment to see that the old connection has gone.
        for (let tries = 1; !(await session.tryLock(this.#key)); tries++) {
          if (tries === 10) throw new Error(CLAIM_LOST);
          await sleep(RETRY_MS);
        }
        this.#link.leave(this.#session);
        this.#session = this.#attach(session);
      })
      .finally(() => (this.#regaining = undefined)));
  }
}
