import pg from 'pg';
import { postgresStore } from 'toolwright/postgres';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { replaySuite } from '../adapters/replay.js';
import { startPostgres } from '../support/postgres.js';

let server;
const pools: pg.Pool[] = [];

beforeAll(async () => {
  server = await startPostgres();
});
afterEach(() => Promise.all(pools.splice(0).map((pool) => pool.end())));
afterAll(() => server.stop());

// Each toolbox has its own pool, so they share nothing but the database.
replaySuite(async () => {
  const connectionString = await server.createDatabase();
  return () => {
    const pool = new pg.Pool({ connectionString });
    pools.push(pool);
    return postgresStore(pool);
  };
});
