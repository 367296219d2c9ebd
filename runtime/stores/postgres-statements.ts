// Every write is one statement, so it is atomic without a transaction that would tie up a connection.

import { lockKey } from './postgres-session.js';
import { DESCRIBES_RUN } from './rows.js';
import { NO_THREAD, UNTRUSTED_LIST } from './store.js';

const IS_UNHELD = `(holder IS NULL OR ${lockKey('id')} NOT IN (
  SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())))`;

// Matching the holder shuts out a process that has lost its lock and does not know yet. Matching the length makes it safe
// to send again.
export const APPEND = `
  WITH run AS (
    UPDATE toolwright_runs SET length = length + cardinality($3::text[]), interrupts = '[]', written_at = now()
    WHERE id = $1 AND holder = $2 AND length = $4 RETURNING length - cardinality($3::text[]) AS start
  ), added AS (
    INSERT INTO toolwright_records
    SELECT $1, start + ordinal - 1, record FROM run, unnest($3::text[]) WITH ORDINALITY AS new (record, ordinal)
  ) SELECT 1 FROM run`;

export const HAS_LENGTH = 'SELECT 1 FROM toolwright_runs WHERE id = $1 AND holder = $2 AND length = $3';

const UNHELD_WAITING = `
  SELECT id, thread_id, interrupts, floor(extract(epoch FROM written_at) * 1000)::text AS written_at,
    ARRAY(SELECT record FROM toolwright_records WHERE run_id = id AND ${DESCRIBES_RUN} ORDER BY position) AS records
  FROM toolwright_runs AS run WHERE interrupts IS NOT NULL AND ${IS_UNHELD}`;

export const WAITING = `${UNHELD_WAITING} AND ($1::text IS NULL OR thread_id = $1)
  AND ($3::text IS NULL OR interrupts = '[]' OR id !~ $3) ORDER BY run.written_at LIMIT $2`;

export const MAY_HAVE_LAPSED = `${UNHELD_WAITING} AND written_at < $1 AND interrupts LIKE '%"expiresAt"%'`;

export const DELETE_LAPSED = `DELETE FROM toolwright_runs WHERE id = ANY ($1) AND written_at < $2 AND ${IS_UNHELD}`;

export const RUNS = `
  SELECT id, thread_id, interrupts, floor(extract(epoch FROM written_at) * 1000)::text AS written_at,
    NOT ${IS_UNHELD} AS is_held
  FROM toolwright_runs AS run`;

export const READ_THREAD = `
  SELECT item FROM toolwright_items WHERE thread_id = $1 AND list = $2 AND position >= (
    SELECT greatest(start, length - $3::bigint) FROM toolwright_threads WHERE thread_id = $1 AND list = $2
  ) ORDER BY position`;

// The list's own row hands out positions, so writers go one at a time. One that had to wait cannot see the
// items of the one before and leaves them for the next to drop, which is why a reader goes by `start`.
export const APPEND_TO_THREAD = `
  WITH head AS (
    INSERT INTO toolwright_threads AS old (thread_id, list, start, length)
    SELECT $1, $2, greatest(0, cardinality($3::text[]) - $4::bigint), cardinality($3::text[])
    WHERE $5::text IS NULL OR EXISTS (SELECT FROM toolwright_runs WHERE id = $5 FOR KEY SHARE)
    ON CONFLICT (thread_id, list) DO UPDATE SET written_at = now(), length = old.length + excluded.length,
      start = greatest(old.start, old.length + excluded.length - $4::bigint)
    RETURNING start, length - cardinality($3::text[]) - 1 AS last
  ), dropped AS (
    DELETE FROM toolwright_items WHERE thread_id = $1 AND list = $2 AND position < (SELECT start FROM head)
  ) INSERT INTO toolwright_items SELECT $1, $2, last + ordinal, item
    FROM head, unnest($3::text[]) WITH ORDINALITY AS new (item, ordinal) WHERE last + ordinal >= start`;

// Gives no row if the run has been deleted.
export const READ_LOCK = `
  SELECT held.holder, EXISTS (
    SELECT FROM toolwright_runs WHERE id = held.run_id AND id <> $3 AND holder = held.holder AND NOT ${IS_UNHELD}
  ) AS is_held
  FROM toolwright_runs AS own LEFT JOIN toolwright_turns AS held ON held.thread_id = $1 AND list = $2
  WHERE own.id = $3`;

// Gives no row if the lock has changed hands since it was read.
export const TAKE_LOCK = `
  INSERT INTO toolwright_turns AS old SELECT $1, $2, id, holder FROM toolwright_runs WHERE id = $3 FOR KEY SHARE
  ON CONFLICT (thread_id, list) DO UPDATE SET run_id = excluded.run_id, holder = excluded.holder
  WHERE old.holder = $4 RETURNING 1`;

export const DELETE_RUNS = 'DELETE FROM toolwright_runs WHERE thread_id = $1';

export const DELETE_THREAD = `
  WITH kept AS (DELETE FROM toolwright_values WHERE thread_id = $1)
  DELETE FROM toolwright_threads WHERE thread_id = $1`;

export const PUT = `
  INSERT INTO toolwright_values VALUES ($1, $2, $3, $4) ON CONFLICT (key) DO UPDATE
  SET thread_id = excluded.thread_id, expires_at = excluded.expires_at, value = excluded.value`;

export const GET = 'SELECT key, value FROM toolwright_values WHERE key = ANY ($1) AND expires_at > $2';

export const PRUNE = `
  WITH runs AS (DELETE FROM toolwright_runs WHERE interrupts IS NULL AND written_at < $1 AND ${IS_UNHELD}),
    expired AS (DELETE FROM toolwright_values WHERE expires_at <= $2)
  DELETE FROM toolwright_threads WHERE written_at < $1 AND list NOT LIKE '${UNTRUSTED_LIST}%' AND thread_id IN (
    SELECT thread_id FROM toolwright_threads GROUP BY thread_id HAVING max(written_at) < $1
    EXCEPT SELECT coalesce(thread_id, '${NO_THREAD}') FROM toolwright_runs
      WHERE interrupts IS NOT NULL OR NOT ${IS_UNHELD})`;
