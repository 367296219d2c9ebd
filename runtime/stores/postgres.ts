import { randomUUID } from 'node:crypto';
import type { JournalRecord } from '../run/records.js';
import type { Json } from '../schema/schema.js';
import { checkSchema } from './postgres-schema.js';
import { type PostgresPool, Session } from './postgres-session.js';
import * as SQL from './postgres-statements.js';
import {
  CLAIM_LOST,
  pageOfRuns,
  type RunRow,
  selectUnsettled,
  storeFailure,
  toUnsettledRuns,
  toCount,
  toKey,
  toStoredRun,
  toValueKey,
  toWaitingRun,
  type WaitingRow,
  whileHeld,
} from './rows.js';
import { type Claim, deletionKey, inAYear, type Store, type UnsettledRun } from './store.js';

/**
 * Keeps runs and threads in Postgres, for any number of processes and machines. `pool` is a `Pool` of the
 * `pg` package, and stays yours to end. The tables are created on first use.
 */
export function postgresStore(pool: PostgresPool): Store {
  if (typeof pool?.idleCount !== 'number') {
    throw new TypeError('postgresStore needs a Pool of the pg package: new pg.Pool({ connectionString }).');
  }
  // Without a listener, an idle connection that breaks would end the process. The pool replaces it.
  if (pool.listenerCount('error') === 0) pool.on('error', () => {});
  let current: Session | undefined;

  function leave(session: Session): void {
    if (--session.users > 0) return;
    if (current === session) current = undefined;
    session.close();
  }

  async function explained<Result>(action: string, work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw storeFailure('The Postgres store', action, error);
    }
  }

  /** The version is checked every time, as a newer deploy may share the database. */
  function operate<Result>(action: string, work: (session: Session) => Promise<Result>): Promise<Result> {
    if (!current || current.lost) current = new Session(pool);
    const session = current;
    session.users++;
    return explained(action, async () => {
      await checkSchema(session);
      return work(session);
    }).finally(() => leave(session));
  }

  function query<Row>(action: string, sql: string, ...values: unknown[]): Promise<Row[]> {
    return operate(action, (session) => session.query<Row>(sql, values));
  }

  /** Locks a run. `enter` then writes the holder to its row and gives its records, if there is such a run. */
  async function hold(
    session: Session,
    key: string,
    enter: (holder: string) => Promise<JournalRecord[] | undefined>,
  ): Promise<Claim | 'held' | undefined> {
    if (!(await session.tryLock(key))) return 'held';
    const holder = randomUUID();
    let records: JournalRecord[] | undefined;
    try {
      records = await enter(holder);
      return records && claimOf(session, key, holder, records);
    } finally {
      if (!records) await session.unlock(key);
    }
  }

  function claimOf(session: Session, key: string, holder: string, records: JournalRecord[]): Claim {
    let isReleased = false;
    session.users++;
    return {
      records,
      append: (added) =>
        explained(`add to the run ${key}`, async () => {
          const texts = added.map((record) => JSON.stringify(record));
          const rows = isReleased ? [] : await session.query(SQL.APPEND, [key, holder, texts]);
          if (rows.length === 0) throw new Error(CLAIM_LOST);
        }),
      async release(waiting, discard) {
        if (isReleased) return;
        isReleased = true;
        const sql = 'UPDATE toolwright_runs SET holder = NULL, interrupts = $3 WHERE id = $1 AND holder = $2';
        const values = [key, holder, waiting ? JSON.stringify(waiting) : null];
        try {
          if (discard && !waiting)
            await explained(`delete the run ${key}`, () =>
              session.query('DELETE FROM toolwright_runs WHERE id = $1 AND holder = $2', [key, holder]),
            );
          // A row may go on naming a holder whose lock is gone, just as after a crash.
          else if (waiting !== 'unchanged')
            await explained(`release the run ${key}`, () => session.query(sql, values));
        } finally {
          await session.unlock(key);
          leave(session);
        }
      },
    };
  }

  function tryClaim(key: string, from: number): Promise<Claim | 'held' | undefined> {
    return operate(`claim the run ${key}`, (session) =>
      hold(session, key, async (holder) => {
        const take = 'UPDATE toolwright_runs SET holder = $2 WHERE id = $1 RETURNING 1';
        if ((await session.query(take, [key, holder])).length === 0) return undefined;
        // The records are read in a separate statement, whose snapshot includes the previous holder's last write.
        return recordsOf(session, key, from);
      }),
    );
  }

  function tryLock(thread: string, list: string, run: string): Promise<UnsettledRun[] | 'held'> {
    return operate('lock a thread', async (session) => {
      const [lock] = await session.query<{ holder: string | null; is_held: boolean }>(SQL.READ_LOCK, [
        thread,
        list,
        run,
      ]);
      if (!lock) return [];
      if (lock.is_held || !(await session.query(SQL.TAKE_LOCK, [thread, list, run, lock.holder]))[0])
        return 'held';
      return toUnsettledRuns(await session.query(selectUnsettled('$1', '$2'), [thread, run]));
    });
  }

  async function put(key: string, value: Json, until: Date, threadId?: string): Promise<void> {
    const thread = threadId === undefined ? null : toKey(threadId);
    await query('keep a value', SQL.PUT, toValueKey(key), thread, +until, JSON.stringify(value), Date.now());
  }

  return {
    durable: true,
    create: (id, threadId) =>
      operate('start a run', async (session) => {
        const claim = await hold(session, toKey(id), async (holder) => {
          const row = [toKey(id), threadId === undefined ? null : toKey(threadId), holder];
          await session.query('INSERT INTO toolwright_runs VALUES ($1, $2, $3)', row);
          return [];
        });
        if (typeof claim !== 'object') throw new Error(`the run ${id} exists already`);
        return claim;
      }),
    claim: (id, from) => whileHeld(() => tryClaim(toKey(id), from)),
    waiting: async () => (await query<WaitingRow>('list the waiting runs', SQL.WAITING)).map(toWaitingRun),
    async runs(filter = {}) {
      const [clauses, ...values] = pageOfRuns(filter, (nth) => `$${nth}`, 'id');
      const rows = await query<RunRow & { is_held: boolean }>(
        'list the runs',
        `${SQL.RUNS} ${clauses}`,
        ...values,
      );
      return rows.map((row) => toStoredRun(row, row.is_held));
    },
    readRun: (id) => operate('read a run', (session) => recordsOf(session, toKey(id), 0)),
    async readThread(threadId, list, last) {
      const values = [toKey(threadId), toKey(list), toCount(last)];
      const rows = await query<{ item: string }>('read a thread', SQL.READ_THREAD, ...values);
      return rows.map(({ item }) => JSON.parse(item) as Json);
    },
    async appendToThread(threadId, list, items, keep, runId) {
      const texts = items.map((item) => JSON.stringify(item));
      const values = [
        toKey(threadId),
        toKey(list),
        texts,
        toCount(keep),
        runId === undefined ? null : toKey(runId),
      ];
      await query('add to a thread', SQL.APPEND_TO_THREAD, ...values);
    },
    lock: (threadId, list, runId, signal) =>
      whileHeld(() => (signal?.aborted ? [] : tryLock(toKey(threadId), toKey(list), toKey(runId)))),
    async deleteThread(threadId) {
      // What could write to the thread is stopped first, so that the last statement sees all that was written.
      await put(deletionKey(threadId), randomUUID(), inAYear());
      await query('delete a thread', SQL.DELETE_RUNS, toKey(threadId));
      await query('delete a thread', SQL.DELETE_THREAD, toKey(threadId));
    },
    async prune(before) {
      await query('prune', SQL.PRUNE, before, Date.now());
    },
    put,
    async get(keys) {
      const wanted = keys.map(toValueKey);
      const rows = await query<{ key: string; value: string }>('read values', SQL.GET, wanted, Date.now());
      const found = new Map(rows.map(({ key, value }) => [key, JSON.parse(value) as Json]));
      return wanted.map((key) => found.get(key));
    },
  };
}

async function recordsOf(session: Session, key: string, from: number): Promise<JournalRecord[]> {
  const sql = 'SELECT record FROM toolwright_records WHERE run_id = $1 AND position >= $2 ORDER BY position';
  const rows = await session.query<{ record: string }>(sql, [key, from]);
  return rows.map(({ record }) => JSON.parse(record) as JournalRecord);
}
