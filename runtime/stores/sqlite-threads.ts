// The threads, locks and values of the SQLite store. Each function must be called inside a transaction.

import type { Json } from '../schema/schema.js';
import { selectUnsettled, toCount, toKey, toUnsettledRuns, toValueKey } from './rows.js';
import type { Database } from './sqlite-database.js';
import type { Holders } from './sqlite-holders.js';
import type { UnsettledRun } from './store.js';

const OF_LIST = 'FROM toolwright_items WHERE thread_id = ? AND list = ?';

export function readItems(database: Database, threadId: string, list: string, last?: number): Json[] {
  const sql = `SELECT item ${OF_LIST} ORDER BY position DESC LIMIT ?`;
  const rows = database.query<{ item: string }>(sql, toKey(threadId), toKey(list), toCount(last));
  return rows.map(({ item }) => JSON.parse(item) as Json).toReversed();
}

export function appendItems(
  database: Database,
  threadId: string,
  list: string,
  items: readonly Json[],
  keep: number,
  runId?: string,
): void {
  if (runId !== undefined && !database.query('SELECT 1 FROM toolwright_runs WHERE id = ?', toKey(runId))[0])
    return;
  const key = [toKey(threadId), toKey(list)];
  database.query(
    'INSERT INTO toolwright_threads VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET written_at = excluded.written_at',
    ...key,
    Date.now(),
  );
  const [last] = database.query<{ position: number | null }>(
    `SELECT max(position) AS position ${OF_LIST}`,
    ...key,
  );
  let length = (last!.position ?? -1) + 1;
  for (const item of items)
    database.query(
      'INSERT INTO toolwright_items VALUES (?, ?, ?, ?)',
      ...key,
      length++,
      JSON.stringify(item),
    );
  if (length > keep) database.query(`DELETE ${OF_LIST} AND position < ?`, ...key, length - keep);
}

export function tryLock(
  database: Database,
  holders: Holders,
  threadId: string,
  list: string,
  runId: string,
): UnsettledRun[] | 'held' {
  const [thread, run] = [toKey(threadId), toKey(runId)];
  const [other] = database.query<{ holder: string }>(
    `SELECT held.holder FROM toolwright_turns AS held JOIN toolwright_runs AS run ON id = run_id
     WHERE held.thread_id = ? AND list = ? AND id <> ? AND run.holder = held.holder`,
    thread,
    toKey(list),
    run,
  );
  if (other && holders.isAlive(other.holder)) return 'held';
  const take =
    'INSERT OR REPLACE INTO toolwright_turns SELECT ?, ?, id, holder FROM toolwright_runs WHERE id = ?';
  database.query(take, thread, toKey(list), run);
  return toUnsettledRuns(database.query(selectUnsettled('?', '?'), thread, run));
}

export function putValue(database: Database, key: string, value: Json, until: Date, threadId?: string): void {
  const row = [
    toValueKey(key),
    threadId === undefined ? null : toKey(threadId),
    +until,
    JSON.stringify(value),
  ];
  database.query('INSERT OR REPLACE INTO toolwright_values VALUES (?, ?, ?, ?)', ...row);
}

export function getValue(database: Database, key: string): Json | undefined {
  const sql = 'SELECT value FROM toolwright_values WHERE key = ? AND expires_at > ?';
  const [row] = database.query<{ value: string }>(sql, toValueKey(key), Date.now());
  return row && (JSON.parse(row.value) as Json);
}
