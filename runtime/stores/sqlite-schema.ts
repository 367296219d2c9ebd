import type { Json } from '../schema/schema.js';
import type { Database } from './sqlite-database.js';

function createVersion1(database: Database): void {
  database.execute(`
    CREATE TABLE toolwright_schema (version INTEGER NOT NULL);
    INSERT INTO toolwright_schema VALUES (1);
    CREATE TABLE toolwright_runs (
      id TEXT PRIMARY KEY,
      thread_id TEXT,
      holder TEXT,
      interrupts TEXT, -- NULL while the run has no call to finish
      written_at INTEGER NOT NULL
    );
    CREATE INDEX toolwright_runs_thread ON toolwright_runs (thread_id);
    CREATE INDEX toolwright_runs_waiting ON toolwright_runs (written_at) WHERE interrupts IS NOT NULL;
    CREATE TABLE toolwright_records (
      run_id TEXT NOT NULL REFERENCES toolwright_runs ON DELETE CASCADE,
      position INTEGER NOT NULL,
      record TEXT NOT NULL,
      PRIMARY KEY (run_id, position)
    );
    CREATE TABLE toolwright_threads (
      thread_id TEXT NOT NULL,
      list TEXT NOT NULL,
      items TEXT NOT NULL,
      written_at INTEGER NOT NULL,
      PRIMARY KEY (thread_id, list)
    )`);
}

/** Gives each item of a thread its own row, and adds locks and values. */
function migrateToVersion2(database: Database): void {
  database.execute(`
    UPDATE toolwright_schema SET version = 2;
    CREATE TABLE toolwright_items (
      thread_id TEXT NOT NULL,
      list TEXT NOT NULL,
      position INTEGER NOT NULL,
      item TEXT NOT NULL,
      PRIMARY KEY (thread_id, list, position),
      FOREIGN KEY (thread_id, list) REFERENCES toolwright_threads ON DELETE CASCADE
    );
    CREATE TABLE toolwright_turns (
      thread_id TEXT NOT NULL,
      list TEXT NOT NULL,
      run_id TEXT NOT NULL REFERENCES toolwright_runs ON DELETE CASCADE,
      holder TEXT NOT NULL, -- the turn lasts while this is the run's holder, and alive
      PRIMARY KEY (thread_id, list)
    );
    CREATE INDEX toolwright_turns_run ON toolwright_turns (run_id);
    CREATE INDEX toolwright_runs_unsettled ON toolwright_runs (thread_id) WHERE interrupts = '[]';
    CREATE TABLE toolwright_values (
      key TEXT PRIMARY KEY,
      thread_id TEXT,
      expires_at INTEGER NOT NULL,
      value TEXT NOT NULL
    );
    CREATE INDEX toolwright_values_thread ON toolwright_values (thread_id) WHERE thread_id IS NOT NULL;
    CREATE INDEX toolwright_values_expiry ON toolwright_values (expires_at)`);
  // One list at a time, since all of them together may not fit in memory.
  const lists = database.query<{ thread_id: string; list: string }>(
    'SELECT thread_id, list FROM toolwright_threads',
  );
  for (const { thread_id: thread, list } of lists) {
    const sql = 'SELECT items FROM toolwright_threads WHERE thread_id = $1 AND list = $2';
    const items = JSON.parse(database.query<{ items: string }>(sql, thread, list)[0]!.items) as Json[];
    for (const [position, item] of items.entries()) {
      const row = [thread, list, position, JSON.stringify(item)];
      database.query('INSERT INTO toolwright_items VALUES ($1, $2, $3, $4)', ...row);
    }
  }
  database.execute('ALTER TABLE toolwright_threads DROP COLUMN items');
}

/** Each takes the tables from the version that is its index to the next. A new file goes through all. */
export const MIGRATIONS = [createVersion1, migrateToVersion2];
