import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { ensure } from '../maps.js';
import { checkSchemaVersion, type Value } from './sql-store.js';
import { MIGRATIONS } from './sqlite-schema.js';

interface Statement {
  all(values: Record<string, Value>): unknown[];
}

/** The part of `DatabaseSync` in use. The types of Node 20, which the package supports, have none. */
export interface Connection {
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

export type Driver = new (path: string, options?: { readOnly: boolean }) => Connection;

export const IN_MEMORY = ':memory:';

const BUSY_TIMEOUT_MS = 30_000;
const SQLITE_BUSY = 5;

/** Asked for at run time, so that importing the module works on every Node and in every bundler. */
export function loadDriver(): Driver {
  const sqlite = process.getBuiltinModule('node:sqlite') as { DatabaseSync: Driver } | undefined;
  if (sqlite) return sqlite.DatabaseSync;
  throw new Error(
    `sqliteStore needs node:sqlite, which Node ${process.versions.node} does not provide. ` +
      'Use Node 22.13 or later, or postgresStore from toolwright/postgres.',
  );
}

export function isBusy(error: unknown): boolean {
  // The higher bits of an extended code say why.
  return (((error as { errcode?: number }).errcode ?? 0) & 0xff) === SQLITE_BUSY;
}

/** An open database with the store's tables. */
export class Database {
  readonly #connection: Connection;
  readonly #statements = new Map<string, Statement>();

  constructor(driver: Driver, path: string) {
    if (path !== IN_MEMORY) mkdirSync(dirname(path), { recursive: true });
    this.#connection = new driver(path);
    try {
      this.#prepareFile();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Each of `values` must have a placeholder: `$1`, `$2` and so on. */
  query<Row>(sql: string, ...values: Value[]): Row[] {
    const statement = ensure(this.#statements, sql, () => this.#connection.prepare(sql));
    return statement.all(Object.fromEntries(values.map((value, at) => [`$${at + 1}`, value]))) as Row[];
  }

  execute(statements: string): void {
    this.#connection.exec(statements);
  }

  /** The version is checked every time, as a newer deploy may share the file. */
  transaction<Result>(mode: 'read' | 'write', work: () => Result): Result {
    return this.#atomically(mode, () => {
      checkSchemaVersion(this.#versionOfTables());
      return work();
    });
  }

  close(): void {
    this.#connection.close();
  }

  #prepareFile(): void {
    // FULL, because a call's start must outlive a power cut once its body is entered.
    this.#connection.exec(`
      PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS};
      PRAGMA synchronous = FULL;
      PRAGMA foreign_keys = ON;
      PRAGMA secure_delete = ON;`);
    if (MIGRATIONS[this.#version()]) {
      // The version is read again under the lock, as another process may have been first.
      this.#atomically('write', () => {
        for (const migrate of MIGRATIONS.slice(this.#version())) migrate(this);
      });
    }
    checkSchemaVersion(this.#version());
    // SQLite does not wait for this change by itself when processes open a new file together.
    for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ;) {
      try {
        return this.#connection.exec('PRAGMA journal_mode = WAL');
      } catch (error) {
        if (!isBusy(error) || Date.now() > deadline) throw error;
      }
    }
  }

  /** Zero for a file without the tables. */
  #version(): number {
    const hasTables = this.query(`SELECT 1 FROM sqlite_schema WHERE name = 'toolwright_schema'`).length > 0;
    return hasTables ? this.#versionOfTables() : 0;
  }

  #versionOfTables(): number {
    return Number(this.query<{ version: unknown }>('SELECT version FROM toolwright_schema')[0]?.version);
  }

  #atomically<Result>(mode: 'read' | 'write', work: () => Result): Result {
    this.#connection.exec(mode === 'write' ? 'BEGIN IMMEDIATE' : 'BEGIN');
    try {
      const result = work();
      this.#connection.exec('COMMIT');
      return result;
    } catch (error) {
      try {
        this.#connection.exec('ROLLBACK');
      } catch {
        // After some failures, a full disk among them, SQLite has rolled back already.
      }
      throw error;
    }
  }
}
