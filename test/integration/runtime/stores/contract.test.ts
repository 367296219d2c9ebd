import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { postgresStore } from 'toolwright/postgres';
import { afterAll, describe, expect, test } from 'vitest';
import { contract } from '../../../runtime/stores/contract.js';
import { startPostgres } from '../../../support/postgres.js';
import { program } from '../../../support/programs.js';
import { scratchFolder } from '../../../support/project.js';

const postgres = await startPostgres();
afterAll(() => postgres.stop());

describe.each(Object.keys(contract))('a store %s', (name) => {
  test.each(['new folder/läufe.db', ':memory:'])('SQLite in %s', async (file) => {
    const path = file === ':memory:' ? file : join(scratchFolder(), file);
    const script = join(import.meta.dirname, 'sqlite-contract.ts');
    expect((await promisify(execFile)(program('node'), [script, name, path])).stdout).toBe('passed\n');
  });

  test.each([
    ['pools of 1', 1],
    ['pools of 10', 10],
    ['serializable as the default', 10],
    ['what looks like a pooler', 1],
  ])('Postgres with %s', async (setting, max) => {
    const options = setting.includes('serializable')
      ? '-c default_transaction_isolation=serializable'
      : undefined;
    const connectionString = await postgres.createDatabase();
    const pools: pg.Pool[] = [];
    await contract[name](() => {
      pools.push(new pg.Pool({ connectionString, max, options }));
      if (setting.includes('pooler'))
        pools.at(-1)!.on('connect', (client) => Object.assign(client, { processID: 0 }));
      return postgresStore(pools.at(-1)!);
    });
    // A connection that was never given back would hang this.
    await Promise.all(pools.map((pool) => pool.end()));
  });
});
