// The signing key of a SQLite store whose host gave none. It is kept beside the database, so that a reader or a backup
// of the database does not get it.

import { randomBytes } from 'node:crypto';
import { readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { attempt } from '../schema/kinds.js';
import { type Database, IN_MEMORY } from './sqlite-database.js';

/** Gives nothing to a process that may not read the file, such as one of another user. */
export function keyBeside(databasePath: string, database: Database): string | undefined {
  const key = randomBytes(32).toString('hex');
  if (databasePath === IN_MEMORY) return key;
  const path = (): string => `${realpathSync(databasePath)}-key`;
  const read = (): string | undefined => attempt(() => readFileSync(path(), 'utf8').trim());
  function create(): string {
    // An empty file may be readable by others, so it is removed and made anew with the mode below.
    if (read() === '') rmSync(path());
    writeFileSync(path(), key, { flag: 'wx', mode: 0o600, flush: true });
    return key;
  }
  // Under the database's lock, processes that start together agree on one key.
  return read() || attempt(() => database.transaction('write', () => read() || create()));
}
