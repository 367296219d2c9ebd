// Every write is one statement, so it is atomic without a transaction that would tie up a connection.

import { randomUUID } from 'node:crypto';
import { after, RECEIPT_MS } from './lifetimes.js';
import { type Link, linkOf, RunLock } from './postgres-link.js';
import { lockKey, type PostgresPool } from './postgres-session.js';
import {
  DESCRIBES_RUN,
  type Hold,
  isLapsed,
  type RunRow,
  sqlStore,
  type Tables,
  toCount,
  toWaitingRun,
} from './sql-store.js';
import { checkerOf, type SigningOptions } from './signing.js';
import { NO_THREAD, type Store, UNTRUSTED_LIST } from './store.js';
import { retentionOf, type RetentionOptions } from './sweeper.js';
import { ADAPTERS_RUN } from './waiting.js';

type DescribedRow = RunRow & { readonly records: readonly string[] };

const IS_UNHELD = `(holder IS NULL OR ${lockKey('id')} NOT IN (
  SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())))`;

const RUN_COLUMNS =
  'id, thread_id, interrupts, floor(extract(epoch FROM written_at) * 1000)::text AS written_at';

const UNHELD_WAITING = `
  SELECT ${RUN_COLUMNS},
    ARRAY(SELECT record FROM toolwright_records WHERE run_id = id AND ${DESCRIBES_RUN} ORDER BY position) AS records
  FROM toolwright_runs AS run WHERE interrupts IS NOT NULL AND ${IS_UNHELD}`;

// Matching the holder shuts out a process that has lost its lock and does not know yet. Matching the length makes it safe
// to send again.
const APPEND = `
  WITH run AS (
    UPDATE toolwright_runs SET length = length + cardinality($3::text[]), interrupts = '[]', written_at = now()
    WHERE id = $1 AND holder = $2 AND length = $4 RETURNING length - cardinality($3::text[]) AS start
  ), added AS (
    INSERT INTO toolwright_records
    SELECT $1, start + ordinal - 1, record FROM run, unnest($3::text[]) WITH ORDINALITY AS new (record, ordinal)
  ) SELECT 1 FROM run`;

const READ_THREAD = `
  SELECT item FROM toolwright_items WHERE thread_id = $1 AND list = $2 AND position >= (
    SELECT greatest(start, length - $3::bigint) FROM toolwright_threads WHERE thread_id = $1 AND list = $2
  ) ORDER BY position`;

// The list's own row hands out positions, so writers go one at a time. One that had to wait cannot see the
// items of the one before and leaves them for the next to drop, which is why a reader goes by `start`. The receipt makes it
// safe to send again.
const APPEND_TO_THREAD = `
  WITH receipt AS (
    INSERT INTO toolwright_values SELECT $6, $1, $7, 'true'
    WHERE $5::text IS NULL OR EXISTS (SELECT FROM toolwright_runs WHERE id = $5 FOR KEY SHARE)
    ON CONFLICT DO NOTHING RETURNING 1
  ), head AS (
    INSERT INTO toolwright_threads AS old (thread_id, list, start, length)
    SELECT $1, $2, greatest(0, cardinality($3::text[]) - $4::bigint), cardinality($3::text[]) FROM receipt
    ON CONFLICT (thread_id, list) DO UPDATE SET written_at = now(), length = old.length + excluded.length,
      start = greatest(old.start, old.length + excluded.length - $4::bigint)
    RETURNING start, length - cardinality($3::text[]) - 1 AS last
  ), dropped AS (
    DELETE FROM toolwright_items WHERE thread_id = $1 AND list = $2 AND position < (SELECT start FROM head)
  ) INSERT INTO toolwright_items SELECT $1, $2, last + ordinal, item
    FROM head, unnest($3::text[]) WITH ORDINALITY AS new (item, ordinal) WHERE last + ordinal >= start`;

// Gives no row if the run has been deleted.
const READ_LOCK = `
  SELECT held.holder, EXISTS (
    SELECT FROM toolwright_runs WHERE id = held.run_id AND id <> $3 AND holder = held.holder AND NOT ${IS_UNHELD}
  ) AS is_held
  FROM toolwright_runs AS own LEFT JOIN toolwright_turns AS held ON held.thread_id = $1 AND list = $2
  WHERE own.id = $3`;

// Gives no row if the lock has changed hands since it was read.
const TAKE_LOCK = `
  INSERT INTO toolwright_turns AS old SELECT $1, $2, id, holder FROM toolwright_runs WHERE id = $3 FOR KEY SHARE
  ON CONFLICT (thread_id, list) DO UPDATE SET run_id = excluded.run_id, holder = excluded.holder
  WHERE old.holder = $4 RETURNING 1`;

const PRUNE = `
  WITH runs AS (DELETE FROM toolwright_runs WHERE interrupts IS NULL AND written_at < $1 AND ${IS_UNHELD}),
    expired AS (DELETE FROM toolwright_values WHERE expires_at <= $2)
  DELETE FROM toolwright_threads WHERE written_at < $1 AND list NOT LIKE '${UNTRUSTED_LIST}%' AND thread_id IN (
    SELECT thread_id FROM toolwright_threads GROUP BY thread_id HAVING max(written_at) < $1
    EXCEPT SELECT coalesce(thread_id, '${NO_THREAD}') FROM toolwright_runs
      WHERE interrupts IS NOT NULL OR NOT ${IS_UNHELD})`;

/**
 * Keeps runs and threads in Postgres, for any number of processes and machines. `pool` is a `Pool` of the
 * `pg` package, and stays yours to end. The tables are created on first use.
 */
export function postgresStore(pool: PostgresPool, options: RetentionOptions & SigningOptions = {}): Store {
  if (typeof pool?.idleCount !== 'number') {
    throw new TypeError('postgresStore needs a Pool of the pg package: new pg.Pool({ connectionString }).');
  }
  return {
    ...sqlStore(tablesOf(linkOf(pool)), retentionOf(options)),
    shared: true,
    checker: checkerOf(options),
  };
}

function tablesOf(link: Link): Tables {
  const query: Tables['query'] = (sql, ...values) => link.operate((session) => session.query(sql, values));

  /** Locks a run. `enter` then writes the holder to its row and gives its `length`, if there is such a run. */
  function hold(run: string, enter: string, ...values: unknown[]): Promise<Hold | 'held' | undefined> {
    const holder = randomUUID();
    return link.operate(async (session) => {
      if (!(await session.tryLock(run))) return 'held';
      let row: { length: number } | undefined;
      try {
        [row] = await session.query<{ length: number }>(enter, [run, holder, ...values]);
        return row && holdOf(new RunLock(link, session, run), run, holder, row.length);
      } finally {
        if (!row) await session.unlock(run);
      }
    });
  }

  return {
    name: 'The Postgres store',
    owner: link,
    query,
    async create(run, thread) {
      // An earlier try may have been stored although its reply was lost.
      const sql = `INSERT INTO toolwright_runs AS run VALUES ($1, $3, $2)
        ON CONFLICT (id) DO UPDATE SET holder = $2 WHERE run.holder = $2 RETURNING length`;
      const held = await hold(run, sql, thread);
      if (typeof held !== 'object') throw new Error(`the run ${run} exists already`);
      return held;
    },
    claim: (run) => hold(run, 'UPDATE toolwright_runs SET holder = $2 WHERE id = $1 RETURNING length'),
    async waiting(thread, filter) {
      const { agent, tool, limit, resumable } = filter;
      const sql = `${UNHELD_WAITING} AND ($1::text IS NULL OR thread_id = $1)
        AND ($3::text IS NULL OR interrupts = '[]' OR id !~ $3) ORDER BY run.written_at LIMIT $2`;
      // Only the records tell whether a run passes the rest of the filter, so the search widens until enough do.
      for (let count = (agent ?? tool) === undefined ? limit : undefined; ; count! *= 4) {
        const rows = await query<DescribedRow>(
          sql,
          thread,
          toCount(count),
          resumable ? ADAPTERS_RUN.source : null,
        );
        const runs = rows.flatMap((row) => toWaitingRun(row, row.records, filter) ?? []);
        if (rows.length !== count || runs.length >= limit!) return runs.slice(0, limit);
      }
    },
    runs(where, values, page) {
      const sql = `SELECT ${RUN_COLUMNS}, NOT ${IS_UNHELD} AS is_held FROM toolwright_runs AS run
        WHERE ${where} ORDER BY run.written_at DESC, id DESC ${page}`;
      return query(sql, ...values);
    },
    readItems: (...values) => query(READ_THREAD, ...values),
    appendItems(...values) {
      const receipt = [randomUUID(), +after(RECEIPT_MS)];
      return link.operate((session) => session.query(APPEND_TO_THREAD, [...values, ...receipt]));
    },
    async tryLock(...values) {
      const [lock] = await query<{ holder: string | null; is_held: boolean }>(READ_LOCK, ...values);
      return !lock || (!lock.is_held && !!(await query(TAKE_LOCK, ...values, lock.holder))[0]);
    },
    prune: (before) =>
      link.operate(async (session) => {
        const expiring = `${UNHELD_WAITING} AND written_at < $1 AND interrupts LIKE '%"expiresAt"%'`;
        const rows = await session.query<DescribedRow>(expiring, [before]);
        const lapsed = rows.filter((row) => isLapsed(row, row.records)).map(({ id }) => id);
        const remove = `DELETE FROM toolwright_runs WHERE id = ANY ($1) AND written_at < $2 AND ${IS_UNHELD}`;
        if (lapsed.length > 0) await session.query(remove, [lapsed, before]);
        await session.query(PRUNE, [before, Date.now()]);
      }),
  };
}

/** `length` is how many records the run has. */
function holdOf(lock: RunLock, run: string, holder: string, length: number): Hold {
  return {
    holder,
    query: (sql, ...values) => lock.use((session) => session.query(sql, values)),
    async append(records) {
      const end = length + records.length;
      const isAdded = await lock.use(async (session) => {
        if ((await session.query(APPEND, [run, holder, records, length]))[0]) return true;
        // An earlier try may have been stored although its reply was lost.
        const sql = 'SELECT 1 FROM toolwright_runs WHERE id = $1 AND holder = $2 AND length = $3';
        return !!(await session.query(sql, [run, holder, end]))[0];
      });
      if (isAdded) length = end;
      return isAdded;
    },
    unlock: () => lock.release(),
  };
}
