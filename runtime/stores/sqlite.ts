import { fileURLToPath } from 'node:url';
import {
  DESCRIBES_RUN,
  type Hold,
  isLapsed,
  type RunRow,
  sqlStore,
  storeFailure,
  type Tables,
  toWaitingRun,
} from './sql-store.js';
import { checkerOf, type SigningOptions } from './signing.js';
import { Database, loadDriver } from './sqlite-database.js';
import { Holders } from './sqlite-holders.js';
import { keyBeside } from './sqlite-key.js';
import { NO_THREAD, type Store, UNTRUSTED_LIST } from './store.js';
import { retentionOf, type RetentionOptions } from './sweeper.js';

/** A store in one SQLite file. */
export interface SqliteStore extends Store {
  /** Closes the file. Runs that are under way fail, and can be resumed as after a crash. */
  close(): void;
}

type Row = RunRow & { readonly holder: string | null };

const OF_LIST = 'FROM toolwright_items WHERE thread_id = $1 AND list = $2';

/**
 * Keeps runs and threads in the SQLite file at `path`, which is created if need be. Processes on one
 * machine may share it. Needs Node 22.13 or later.
 */
export function sqliteStore(
  path: string | URL,
  options: RetentionOptions & SigningOptions = {},
): SqliteStore {
  const retention = retentionOf(options);
  const checker = checkerOf(options, () => keyBeside(file, database));
  const driver = loadDriver();
  const file = path instanceof URL ? fileURLToPath(path) : path;
  // SQLite would take an empty path for a temporary database, and lose every run.
  if (!file || typeof file !== 'string') throw new TypeError('sqliteStore needs the path of a file.');
  const name = `The SQLite store at ${file}`;
  let database: Database;
  try {
    database = new Database(driver, file);
  } catch (error) {
    throw storeFailure(name, 'open its file', error);
  }
  const holders = new Holders(driver, file);
  let isOpen = true;
  return {
    ...sqlStore(tablesOf(name, database, holders), retention),
    checker,
    close() {
      if (!isOpen) return;
      isOpen = false;
      holders.close();
      database.close();
    },
  };
}

/** A holder is tested only in a `write`. Otherwise it could finish between the reading of its row and that test. */
function tablesOf(name: string, database: Database, holders: Holders): Tables {
  const write = async <Result>(work: () => Result): Promise<Result> => database.transaction('write', work);
  const query: Tables['query'] = async (sql, ...values) =>
    database.transaction(sql.startsWith('SELECT') ? 'read' : 'write', () => database.query(sql, ...values));

  /** A write that may take a lock on the run. If the transaction fails to commit, the lock is released. */
  async function holding<Result>(run: string, work: (take: () => Hold) => Result): Promise<Result> {
    let holder: string | undefined;
    try {
      return await write(() => work(() => holdOf(run, (holder = holders.add()))));
    } catch (error) {
      if (holder) holders.remove(holder);
      throw error;
    }
  }

  function holdOf(run: string, holder: string): Hold {
    const touch = `UPDATE toolwright_runs SET interrupts = '[]', written_at = $3 WHERE id = $1 AND holder = $2
      RETURNING (SELECT coalesce(max(position) + 1, 0) FROM toolwright_records WHERE run_id = id) AS length`;
    return {
      holder,
      query,
      append: (records) =>
        write(() => {
          const [row] = database.query<{ length: number }>(touch, run, holder, Date.now());
          for (const [at, record] of row ? records.entries() : [])
            database.query(
              'INSERT INTO toolwright_records VALUES ($1, $2, $3)',
              run,
              row!.length + at,
              record,
            );
          return !!row;
        }),
      unlock: async () => holders.remove(holder),
    };
  }

  function rowOf(run: string): Row | undefined {
    return database.query<Row>('SELECT * FROM toolwright_runs WHERE id = $1', run)[0];
  }

  function describing({ id }: Row): string[] {
    const sql = `SELECT record FROM toolwright_records WHERE run_id = $1 AND ${DESCRIBES_RUN} ORDER BY position`;
    return database.query<{ record: string }>(sql, id).map(({ record }) => record);
  }

  return {
    name,
    owner: database,
    query,
    create: (run, thread) =>
      holding(run, (take) => {
        const hold = take();
        const sql = 'INSERT INTO toolwright_runs VALUES ($1, $2, $3, NULL, $4)';
        database.query(sql, run, thread, hold.holder, Date.now());
        return hold;
      }),
    claim: (run) =>
      holding(run, (take) => {
        const row = rowOf(run);
        if (!row) return undefined;
        if (holders.isAlive(row.holder)) return 'held';
        if (row.holder) holders.remove(row.holder);
        const hold = take();
        database.query('UPDATE toolwright_runs SET holder = $2 WHERE id = $1', run, hold.holder);
        return hold;
      }),
    waiting: (thread, filter) =>
      write(() => {
        const sql = `SELECT * FROM toolwright_runs WHERE interrupts IS NOT NULL AND ($1 IS NULL OR thread_id = $1)
          ORDER BY written_at, rowid`;
        const runs = [];
        for (const row of database.query<Row>(sql, thread)) {
          if (runs.length >= (filter.limit ?? Infinity)) break;
          if (holders.isAlive(row.holder)) continue;
          const run = toWaitingRun(row, describing(row), filter);
          if (run) runs.push(run);
        }
        return runs;
      }),
    async runs(where, values, page) {
      // The search may be too long to hold the write lock, so the rows that name a holder are read again under it.
      const sql = `SELECT * FROM toolwright_runs WHERE ${where} ORDER BY written_at DESC, rowid DESC ${page}`;
      return (await query<Row>(sql, ...values)).flatMap((found) => {
        if (!found.holder) return { ...found, is_held: false };
        return database.transaction('write', () => {
          const row = rowOf(found.id);
          return row ? { ...row, is_held: holders.isAlive(row.holder) } : [];
        });
      });
    },
    async readItems(...values) {
      const sql = `SELECT item ${OF_LIST} ORDER BY position DESC LIMIT $3`;
      return (await query<{ item: string }>(sql, ...values)).reverse();
    },
    appendItems: (thread, list, items, keep, run) =>
      write(() => {
        if (run !== null && !rowOf(run)) return;
        const touch = `INSERT INTO toolwright_threads VALUES ($1, $2, $3) ON CONFLICT DO UPDATE SET written_at = $3`;
        database.query(touch, thread, list, Date.now());
        const end = `SELECT coalesce(max(position) + 1, 0) AS length ${OF_LIST}`;
        let { length } = database.query<{ length: number }>(end, thread, list)[0]!;
        for (const item of items)
          database.query(
            'INSERT INTO toolwright_items VALUES ($1, $2, $3, $4)',
            thread,
            list,
            length++,
            item,
          );
        if (length > keep) database.query(`DELETE ${OF_LIST} AND position < $3`, thread, list, length - keep);
      }),
    tryLock: (...values) =>
      write(() => {
        const other = `SELECT held.holder FROM toolwright_turns AS held JOIN toolwright_runs AS run ON id = run_id
          WHERE held.thread_id = $1 AND list = $2 AND id <> $3 AND run.holder = held.holder`;
        if (database.query<Row>(other, ...values).some(({ holder }) => holders.isAlive(holder))) return false;
        const take =
          'INSERT OR REPLACE INTO toolwright_turns SELECT $1, $2, id, holder FROM toolwright_runs WHERE id = $3';
        database.query(take, ...values);
        return true;
      }),
    prune: (before) =>
      write(() => {
        const old = `SELECT * FROM toolwright_runs
          WHERE written_at < $1 AND (interrupts IS NULL OR interrupts LIKE '%"expiresAt"%')`;
        for (const run of database.query<Row>(old, +before)) {
          const isOver = !run.interrupts || isLapsed(run, describing(run));
          if (isOver && !holders.isAlive(run.holder))
            database.query('DELETE FROM toolwright_runs WHERE id = $1', run.id);
        }
        database.query(
          `DELETE FROM toolwright_threads WHERE list NOT LIKE '${UNTRUSTED_LIST}%' AND thread_id IN (
             SELECT thread_id FROM toolwright_threads GROUP BY thread_id HAVING max(written_at) < $1
             EXCEPT SELECT coalesce(thread_id, '${NO_THREAD}') FROM toolwright_runs
               WHERE interrupts IS NOT NULL OR holder IS NOT NULL)`,
          +before,
        );
        database.query('DELETE FROM toolwright_values WHERE expires_at <= $1', Date.now());
        holders.sweep();
      }),
  };
}
