import type { Session } from './postgres-session.js';
import { checkSchemaVersion, SCHEMA_VERSION } from './rows.js';

const UNDEFINED_TABLE = '42P01';

// Statements sent together are one transaction, and the lock makes processes that start together take turns.
// JSON is kept as text, because jsonb reorders keys and refuses NUL.
const SCHEMA = `
  SELECT pg_advisory_xact_lock(hashtextextended('toolwright_schema', 0));
  DO $$ BEGIN
    IF EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'toolwright_schema')
      THEN RETURN;
    END IF;
    CREATE TABLE toolwright_schema (version integer NOT NULL);
    INSERT INTO toolwright_schema VALUES (${SCHEMA_VERSION});
    CREATE TABLE toolwright_runs (
      id text PRIMARY KEY,
      thread_id text,
      holder text,
      interrupts text, -- NULL while the run has no call to finish
      length integer NOT NULL DEFAULT 0,
      written_at timestamptz NOT NULL DEFAULT now()
    );
    CREATE INDEX toolwright_runs_thread ON toolwright_runs (thread_id);
    CREATE INDEX toolwright_runs_waiting ON toolwright_runs (written_at) WHERE interrupts IS NOT NULL;
    CREATE TABLE toolwright_records (
      run_id text NOT NULL REFERENCES toolwright_runs ON DELETE CASCADE,
      position integer NOT NULL,
      record text NOT NULL,
      PRIMARY KEY (run_id, position)
    );
    CREATE TABLE toolwright_threads (
      thread_id text NOT NULL,
      list text NOT NULL,
      items text[] NOT NULL,
      written_at timestamptz NOT NULL DEFAULT now(),
      PRIMARY KEY (thread_id, list)
    );
  END $$`;

/** Creates the tables if they are missing, and refuses those of a newer Toolwright. */
export async function checkSchema(session: Session): Promise<void> {
  const read = (): Promise<{ version: unknown }[]> => session.query('SELECT version FROM toolwright_schema');
  const rows = await read().catch(async (error: { code?: string }) => {
    if (error.code !== UNDEFINED_TABLE) throw error;
    await session.query(SCHEMA);
    return read();
  });
  checkSchemaVersion(Number(rows[0]?.version ?? 0));
}
