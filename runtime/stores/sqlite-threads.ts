// The threads and values of the SQLite store. Each function must be called inside a transaction.

import type { Json } from '../schema/schema.js';
import { SWEPT_PER_PUT, toCount, toKey, toValueKey } from './rows.js';
import type { Database } from './sqlite-database.js';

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
): void {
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

export function putValue(database: Database, key: string, value: Json, until: Date, threadId?: string): void {
  const expired = `SELECT key FROM toolwright_values WHERE expires_at <= ? LIMIT ${SWEPT_PER_PUT}`;
  database.query(`DELETE FROM toolwright_values WHERE key IN (${expired})`, Date.now());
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
