import { existsSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { postgresStore } from 'toolwright/postgres';
import { sqliteStore } from 'toolwright/sqlite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { scratchFolder } from '../../support/project.js';

test('on a Node without node:sqlite, sqliteStore says what to use and writes nothing', () => {
  // What Node 20 answers, so that the test means the same on every Node.
  const lookUp = vi.spyOn(process, 'getBuiltinModule').mockReturnValue(undefined);
  onTestFinished(() => lookUp.mockRestore());
  const path = join(scratchFolder(), 'runs.db');
  expect(() => sqliteStore(path)).toThrow(/needs node:sqlite.*Node 22\.13 or later.*postgresStore/);
  expect(existsSync(path)).toBe(false);
});

test.each(['', 'short', 32])('a signingKey of %j is refused', (signingKey) => {
  expect(() => postgresStore(new pg.Pool(), { signingKey } as never)).toThrow('at least 32 characters');
});

test.each([undefined, 'postgres://127.0.0.1/shop', new pg.Client()])(
  'postgresStore takes only a pool (%#)',
  (given) => {
    expect(() => postgresStore(given as never)).toThrow('needs a Pool of the pg package');
  },
);
