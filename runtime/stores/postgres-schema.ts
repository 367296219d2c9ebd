import type { Session } from './postgres-session.js';
import { checkSchemaVersion, SCHEMA_VERSION } from './sql-store.js';

const UNDEFINED_TABLE = '42P01';

// JSON is kept as text, because jsonb reorders keys and refuses NUL.
const CREATE_VERSION_1 = `
  CREATE TABLE toolwright_schema (version integer NOT NULL);
  INSERT INTO toolwright_schema VALUES (1);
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
  );`;

// Gives each item of a thread its own row, and adds locks and values. The first ALTER locks the table, so
// an older process cannot add to a list after it has been copied.
const MIGRATE_TO_VERSION_2 = `
  UPDATE toolwright_schema SET version = 2;
  ALTER TABLE toolwright_threads
    ADD COLUMN start bigint NOT NULL DEFAULT 0, -- the position of the first item that is kept
    ADD COLUMN length bigint NOT NULL DEFAULT 0;
  CREATE TABLE toolwright_items (
    thread_id text NOT NULL,
    list text NOT NULL,
    position bigint NOT NULL,
    item text NOT NULL,
    PRIMARY KEY (thread_id, list, position),
    FOREIGN KEY (thread_id, list) REFERENCES toolwright_threads ON DELETE CASCADE
  );
  INSERT INTO toolwright_items SELECT thread_id, list, ordinal - 1, item
    FROM toolwright_threads, unnest(items) WITH ORDINALITY AS kept (item, ordinal);
  UPDATE toolwright_threads SET length = cardinality(items), items = '{}';
  ALTER TABLE toolwright_threads DROP COLUMN items;
  CREATE TABLE toolwright_turns (
    thread_id text NOT NULL,
    list text NOT NULL,
    run_id text NOT NULL REFERENCES toolwright_runs ON DELETE CASCADE,
    holder text NOT NULL, -- the turn lasts while this is the run's holder, and alive
    PRIMARY KEY (thread_id, list)
  );
  CREATE INDEX toolwright_turns_run ON toolwright_turns (run_id);
  CREATE INDEX toolwright_runs_unsettled ON toolwright_runs (thread_id) WHERE interrupts = '[]';
  CREATE TABLE toolwright_values (
    key text PRIMARY KEY,
    thread_id text,
    expires_at bigint NOT NULL,
    value text NOT NULL
  );
  CREATE INDEX toolwright_values_thread ON toolwright_values (thread_id) WHERE thread_id IS NOT NULL;
  CREATE INDEX toolwright_values_expiry ON toolwright_values (expires_at);`;

// Statements sent together are one transaction. The lock makes processes that start together wait for each other,
// and the isolation level lets the second one see what the first has done.
const MIGRATE = `
  SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SELECT pg_advisory_xact_lock(hashtextextended('toolwright_schema', 0));
  DO $$ BEGIN
    IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = ANY (current_schemas(false))
      AND tablename = 'toolwright_schema') THEN ${CREATE_VERSION_1}
    END IF;
    IF EXISTS (SELECT FROM toolwright_schema WHERE version = 1) THEN
      -- The new tables belong beside the old ones, which need not be first in the search path.
      PERFORM set_config('search_path', relnamespace::regnamespace::text, true)
        FROM pg_class WHERE oid = 'toolwright_schema'::regclass;
      ${MIGRATE_TO_VERSION_2}
    END IF;
  END $$`;

/** Creates the tables if they are missing, migrates older ones, and refuses those of a newer Toolwright. */
export async function checkSchema(session: Session): Promise<void> {
  const read = async (): Promise<number> =>
    Number((await session.query<{ version: unknown }>('SELECT version FROM toolwright_schema'))[0]?.version);
  const version = await read().catch((error: { code?: string }) => {
    if (error.code !== UNDEFINED_TABLE) throw error;
    return 0;
  });
  if (version < SCHEMA_VERSION) await session.query(MIGRATE);
  checkSchemaVersion(version < SCHEMA_VERSION ? await read() : version);
}
