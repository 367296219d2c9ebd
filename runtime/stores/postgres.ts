import { randomUUID } from 'node:crypto';
import type { JournalRecord } from '../run/records.js';
import { after, DELETION_MS } from './lifetimes.js';
import type { Json } from '../schema/schema.js';
import { linkOf, RunLock } from './postgres-link.js';
import type { PostgresPool, Session } from './postgres-session.js';
import * as SQL from './postgres-statements.js';
import {
  CLAIM_LOST,
  isLapsed,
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
import { type Claim, deletionKey, type Store, type UnsettledRun } from './store.js';
import { retentionOf, type RetentionOptions, sweep } from './sweeper.js';
import { ADAPTERS_RUN, matches } from './waiting.js';

/** The records that were asked for, and how many the run has in all. */
type Entered = [records: JournalRecord[], stored: number];

type DescribedRow = WaitingRow & { readonly records: readonly string[] };

/**
 * Keeps runs and threads in Postgres, for any number of processes and machines. `pool` is a `Pool` of the
 * `pg` package, and stays yours to end. The tables are created on first use.
 */
export function postgresStore(pool: PostgresPool, options: RetentionOptions = {}): Store {
  if (typeof pool?.idleCount !== 'number') {
    throw new TypeError('postgresStore needs a Pool of the pg package: new pg.Pool({ connectionString }).');
  }
  const retention = retentionOf(options);
  const link = linkOf(pool);

  async function explained<Result>(action: string, work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      throw storeFailure('The Postgres store', action, error);
    }
  }

  function operate<Result>(action: string, work: (session: Session) => Promise<Result>): Promise<Result> {
    return explained(action, () => link.operate(work));
  }

  function query<Row>(action: string, sql: string, ...values: unknown[]): Promise<Row[]> {
    return operate(action, (session) => session.query<Row>(sql, values));
  }

  /** Locks a run. `enter` then writes the holder to its row and gives its records, if there is such a run. */
  async function hold(
    session: Session,
    key: string,
    enter: (holder: string) => Promise<Entered | undefined>,
  ): Promise<Claim | 'held' | undefined> {
    if (!(await session.tryLock(key))) return 'held';
    const holder = randomUUID();
    let entered: Entered | undefined;
    try {
      entered = await enter(holder);
      return entered && claimOf(new RunLock(link, session, key), key, holder, ...entered);
    } finally {
      if (!entered) await session.unlock(key);
    }
  }

  function claimOf(
    lock: RunLock,
    key: string,
    holder: string,
    records: JournalRecord[],
    stored: number,
  ): Claim {
    let isReleased = false;
    const send = (action: string, sql: string, values: unknown[]): Promise<unknown> =>
      explained(`${action} the run ${key}`, () => lock.use((session) => session.query(sql, values)));
    return {
      records,
      append: (added) =>
        explained(`add to the run ${key}`, async () => {
          const texts = added.map((record) => JSON.stringify(record));
          // An earlier try may have been stored although its reply was lost.
          const [row] = await lock.use(async (session) => {
            const rows = await session.query(SQL.APPEND, [key, holder, texts, stored]);
            return rows[0] ? rows : session.query(SQL.HAS_LENGTH, [key, holder, stored + texts.length]);
          });
          if (!row) throw new Error(CLAIM_LOST);
          stored += texts.length;
        }),
      async release(waiting, discard) {
        if (isReleased) return;
        isReleased = true;
        const sql = 'UPDATE toolwright_runs SET holder = NULL, interrupts = $3 WHERE id = $1 AND holder = $2';
        const values = [key, holder, waiting ? JSON.stringify(waiting) : null];
        try {
          if (discard && !waiting)
            await send('delete', 'DELETE FROM toolwright_runs WHERE id = $1 AND holder = $2', [key, holder]);
          // A row may go on naming a holder whose lock is gone, just as after a crash.
          else if (waiting !== 'unchanged') await send('release', sql, values);
        } finally {
          await lock.release();
        }
      },
    };
  }

  function tryClaim(key: string, from: number): Promise<Claim | 'held' | undefined> {
    return operate(`claim the run ${key}`, (session) =>
      hold(session, key, async (holder) => {
        const take = 'UPDATE toolwright_runs SET holder = $2 WHERE id = $1 RETURNING length';
        const [run] = await session.query<{ length: number }>(take, [key, holder]);
        if (!run) return undefined;
        // The records are read in a separate statement, whose snapshot includes the previous holder's last write.
        return [await recordsOf(session, key, from), run.length];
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
    await query('keep a value', SQL.PUT, toValueKey(key), thread, +until, JSON.stringify(value));
    pruneIfDue();
  }

  function prune(before: Date): Promise<void> {
    return operate('prune', async (session) => {
      const rows = await session.query<DescribedRow>(SQL.MAY_HAVE_LAPSED, [before]);
      const lapsed = rows.filter((row) => isLapsed(row, row.records)).map(({ id }) => id);
      if (lapsed[0] !== undefined) await session.query(SQL.DELETE_LAPSED, [lapsed, before]);
      await session.query(SQL.PRUNE, [before, Date.now()]);
    });
  }

  /** Prunes in the background, so no request waits. If a sweep fails, the next one does its work. */
  function pruneIfDue(): void {
    sweep(pool, retention, prune)?.catch(() => {});
  }

  return {
    durable: true,
    create: (id, threadId) =>
      operate('start a run', async (session) => {
        const claim = await hold(session, toKey(id), async (holder) => {
          const row = [toKey(id), threadId === undefined ? null : toKey(threadId), holder];
          await session.query('INSERT INTO toolwright_runs VALUES ($1, $2, $3)', row);
          return [[], 0];
        });
        if (typeof claim !== 'object') throw new Error(`the run ${id} exists already`);
        pruneIfDue();
        return claim;
      }),
    claim: (id, from) => whileHeld(() => tryClaim(toKey(id), from)),
    async waiting(filter = {}) {
      const { threadId, agent, tool, limit, resumable } = filter;
      const values = [
        threadId === undefined ? null : toKey(threadId),
        toCount((agent ?? tool) === undefined ? limit : undefined),
        resumable ? ADAPTERS_RUN.source : null,
      ];
      const rows = await query<DescribedRow>('list the waiting runs', SQL.WAITING, ...values);
      return rows
        .map((row) => toWaitingRun(row, row.records))
        .filter((run) => matches(run, filter))
        .slice(0, limit);
    },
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
      await put(deletionKey(threadId), randomUUID(), after(DELETION_MS));
      await query('delete a thread', SQL.DELETE_RUNS, toKey(threadId));
      await query('delete a thread', SQL.DELETE_THREAD, toKey(threadId));
    },
    prune,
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
