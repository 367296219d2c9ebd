import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import type { JournalRecord } from '../run/records.js';
import { after, DELETION_MS } from './lifetimes.js';
import {
  CLAIM_LOST,
  DESCRIBES_RUN,
  isLapsed,
  pageOfRuns,
  type RunRow,
  storeFailure,
  toKey,
  toStoredRun,
  toWaitingRun,
  type WaitingRow,
  whileHeld,
} from './rows.js';
import { Database, loadDriver } from './sqlite-database.js';
import { Holders } from './sqlite-holders.js';
import { appendItems, getValue, putValue, readItems, tryLock } from './sqlite-threads.js';
import { type Claim, deletionKey, NO_THREAD, UNTRUSTED_LIST, type Store } from './store.js';
import { retentionOf, type RetentionOptions, sweep } from './sweeper.js';
import { matches } from './waiting.js';

/** A store in one SQLite file. */
export interface SqliteStore extends Store {
  /** Closes the file. Runs that are under way fail, and can be resumed as after a crash. */
  close(): void;
}

interface Held {
  readonly holder: string | null;
}

/**
 * Keeps runs and threads in the SQLite file at `path`, which is created if need be. Processes on one
 * machine may share it. Needs Node 22.13 or later.
 */
export function sqliteStore(path: string | URL, options: RetentionOptions = {}): SqliteStore {
  const retention = retentionOf(options);
  const driver = loadDriver();
  const file = path instanceof URL ? fileURLToPath(path) : path;
  // SQLite would take an empty path for a temporary database, and lose every run.
  if (!file || typeof file !== 'string') throw new TypeError('sqliteStore needs the path of a file.');
  const database = explained('open its file', () => new Database(driver, file));
  const holders = new Holders(driver, file);
  let isOpen = true;

  function explained<Result>(action: string, work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      throw storeFailure(`The SQLite store at ${file}`, action, error);
    }
  }

  function read<Result>(action: string, work: () => Result): Result {
    return explained(action, () => database.transaction('read', work));
  }

  function write<Result>(action: string, work: () => Result): Result {
    return explained(action, () => database.transaction('write', work));
  }

  /** A write that may take a holder's lock. If the transaction fails to commit, the lock is released. */
  function writeHolding<Result>(action: string, work: (hold: () => string) => Result): Result {
    let holder: string | undefined;
    try {
      return write(action, () => work(() => (holder = holders.add())));
    } catch (error) {
      if (holder) holders.remove(holder);
      throw error;
    }
  }

  function claimOf(key: string, holder: string, records: JournalRecord[]): Claim {
    return {
      records,
      async append(added) {
        write(`add to the run ${key}`, () => {
          const [run] = database.query<{ length: number }>(
            `UPDATE toolwright_runs SET interrupts = '[]', written_at = ? WHERE id = ? AND holder = ? RETURNING
               (SELECT coalesce(max(position) + 1, 0) FROM toolwright_records WHERE run_id = id) AS length`,
            Date.now(),
            key,
            holder,
          );
          if (!run) throw new Error(CLAIM_LOST);
          for (const [offset, record] of added.entries()) {
            const row = [key, run.length + offset, JSON.stringify(record)];
            database.query('INSERT INTO toolwright_records VALUES (?, ?, ?)', ...row);
          }
        });
      },
      async release(waiting, discard) {
        // A row may go on naming a holder whose lock is gone, just as after a crash.
        const sql = 'UPDATE toolwright_runs SET holder = NULL, interrupts = ? WHERE id = ? AND holder = ?';
        const interrupts = waiting ? JSON.stringify(waiting) : null;
        try {
          if (discard && !waiting)
            write(`delete the run ${key}`, () =>
              database.query('DELETE FROM toolwright_runs WHERE id = ? AND holder = ?', key, holder),
            );
          else if (waiting !== 'unchanged')
            write(`release the run ${key}`, () => database.query(sql, interrupts, key, holder));
        } finally {
          holders.remove(holder);
        }
      },
    };
  }

  function recordsOf(key: string, from: number): JournalRecord[] {
    const sql = 'SELECT record FROM toolwright_records WHERE run_id = ? AND position >= ? ORDER BY position';
    return database
      .query<{ record: string }>(sql, key, from)
      .map(({ record }) => JSON.parse(record) as JournalRecord);
  }

  function tryClaim(key: string, from: number): Claim | 'held' | undefined {
    return writeHolding(`claim the run ${key}`, (hold) => {
      const [run] = database.query<Held>('SELECT holder FROM toolwright_runs WHERE id = ?', key);
      if (!run) return undefined;
      if (holders.isAlive(run.holder)) return 'held';
      if (run.holder) holders.remove(run.holder);
      const holder = hold();
      database.query('UPDATE toolwright_runs SET holder = ? WHERE id = ?', holder, key);
      return claimOf(key, holder, recordsOf(key, from));
    });
  }

  function describing({ id }: WaitingRow): string[] {
    const sql = `SELECT record FROM toolwright_records WHERE run_id = ? AND ${DESCRIBES_RUN} ORDER BY position`;
    return database.query<{ record: string }>(sql, id).map(({ record }) => record);
  }

  async function prune(before: Date): Promise<void> {
    write('prune', () => {
      const old = `SELECT * FROM toolwright_runs
        WHERE written_at < ? AND (interrupts IS NULL OR interrupts LIKE '%"expiresAt"%')`;
      for (const run of database.query<Held & WaitingRow>(old, +before)) {
        const isOver = !run.interrupts || isLapsed(run, describing(run));
        if (isOver && !holders.isAlive(run.holder))
          database.query('DELETE FROM toolwright_runs WHERE id = ?', run.id);
      }
      database.query(
        `DELETE FROM toolwright_threads WHERE list NOT LIKE '${UNTRUSTED_LIST}%' AND thread_id IN (
           SELECT thread_id FROM toolwright_threads GROUP BY thread_id HAVING max(written_at) < ?
           EXCEPT SELECT coalesce(thread_id, '${NO_THREAD}') FROM toolwright_runs
             WHERE interrupts IS NOT NULL OR holder IS NOT NULL)`,
        +before,
      );
      database.query('DELETE FROM toolwright_values WHERE expires_at <= ?', Date.now());
      holders.sweep();
    });
  }

  return {
    durable: true,
    async create(id, threadId) {
      await sweep(database, retention, prune);
      return writeHolding('start a run', (hold) => {
        const holder = hold();
        const row = [toKey(id), threadId === undefined ? null : toKey(threadId), holder, Date.now()];
        database.query(`INSERT INTO toolwright_runs VALUES (?, ?, ?, NULL, ?)`, ...row);
        return claimOf(toKey(id), holder, []);
      });
    },
    claim: (id, from) => whileHeld(() => tryClaim(toKey(id), from)),
    async waiting(filter = {}) {
      const sql = `SELECT * FROM toolwright_runs WHERE interrupts IS NOT NULL AND (? IS NULL OR thread_id = ?)
        ORDER BY written_at, rowid`;
      const thread = filter.threadId === undefined ? null : toKey(filter.threadId);
      // This takes the write lock, or a holder could finish between the reading of its row and the test of its lock.
      return write('list the waiting runs', () => {
        const runs = [];
        for (const row of database.query<WaitingRow & Held>(sql, thread, thread)) {
          if (runs.length >= (filter.limit ?? Infinity)) break;
          const run = !holders.isAlive(row.holder) && toWaitingRun(row, describing(row));
          if (run && matches(run, filter)) runs.push(run);
        }
        return runs;
      });
    },
    async runs(filter = {}) {
      const select = (clauses: string, ...values: (string | number)[]): (RunRow & Held)[] =>
        database.query(`SELECT * FROM toolwright_runs AS run ${clauses}`, ...values);
      return read('list the runs', () => select(...pageOfRuns(filter, () => '?', 'rowid'))).flatMap((row) => {
        if (!row.holder) return toStoredRun(row, false);
        // As in `waiting`, a holder can be tested only under the write lock. The search above is too long to hold that.
        return write('list the runs', () =>
          select('WHERE id = ?', row.id).map((held) => toStoredRun(held, holders.isAlive(held.holder))),
        );
      });
    },
    readRun: async (id) => read('read a run', () => recordsOf(toKey(id), 0)),
    readThread: async (...args) => read('read a thread', () => readItems(database, ...args)),
    appendToThread: async (...args) => write('add to a thread', () => appendItems(database, ...args)),
    lock: (threadId, list, runId, signal) =>
      whileHeld(() =>
        signal?.aborted
          ? []
          : write('lock a thread', () => tryLock(database, holders, threadId, list, runId)),
      ),
    async deleteThread(threadId) {
      write('delete a thread', () => {
        for (const table of ['runs', 'threads', 'values'])
          database.query(`DELETE FROM toolwright_${table} WHERE thread_id = ?`, toKey(threadId));
        putValue(database, deletionKey(threadId), randomUUID(), after(DELETION_MS));
      });
    },
    prune,
    async put(...args) {
      await sweep(database, retention, prune);
      write('keep a value', () => putValue(database, ...args));
    },
    get: async (keys) => read('read values', () => keys.map((key) => getValue(database, key))),
    close() {
      if (!isOpen) return;
      isOpen = false;
      holders.close();
      database.close();
    },
  };
}
