import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import pg from 'pg';
import { Toolbox } from 'toolwright';
import { postgresStore } from 'toolwright/postgres';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { JOURNAL_VERSION } from '../../../../runtime/run/records.js';
import { sql, startPostgres } from '../../../support/postgres.js';
import { program } from '../../../support/programs.js';
import { repository, scratchFolder } from '../../../support/project.js';
import { buildDesk, databases, deployment, deskJob, type Host, pauseAtApproval } from './hosts.js';

const { postgres, kinds } = await databases();
const desk = await buildDesk();

const refunds = (effects: { tool: string }[]) =>
  effects.filter(({ tool }) => tool === 'BILLING_refund').length;

describe('a full disk gives a clear error, and the run goes on once there is room', () => {
  /** A disk of 4 MB that only the process started by `wrapper` has. */
  function smallDisk() {
    const folder = mkdtempSync(join(tmpdir(), 'toolwright-disk-'));
    chmodSync(folder, 0o755);
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const mount = 'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"';
    return {
      folder,
      wrapper: ['unshare', '--map-current-user', '--keep-caps', '--mount', 'sh', '-c', mount, folder],
    };
  }

  async function check(
    host: Host,
    paid: () => number,
    disk: { fill(): unknown; free(): unknown },
    message: RegExp,
  ) {
    const approval = await pauseAtApproval(host);
    const waiting = await host.waiting();
    await disk.fill();
    // Too large for any room that is left in the database's own pages.
    const answeredBy = randomBytes(200_000).toString('hex');
    await expect(host.ask('resume', ...approval, { answeredBy })).rejects.toThrow(message);
    expect(paid()).toBe(0);
    expect(await host.waiting()).toEqual(waiting);
    await disk.free();
    expect((await host.ask('resume', ...approval)).status).toBe('completed');
    expect(paid()).toBe(1);
  }

  test('on SQLite', async () => {
    const { folder, wrapper } = smallDisk();
    const { start, entries } = deployment(desk, join(folder, 'runs.db'));
    const host = start({ wrapper });
    const filler = `/proc/${host.pid}/root${folder}/filler`;
    const disk = {
      fill: () => expect(() => writeFileSync(filler, Buffer.alloc(5e6))).toThrow('ENOSPC'),
      free: () => rmSync(filler),
    };
    await check(
      host,
      () => refunds(entries('effect')),
      disk,
      /^The SQLite store at .*runs\.db could not .*disk is full/,
    );
  });

  test('on Postgres', async () => {
    const { folder, wrapper } = smallDisk();
    const server = await startPostgres(wrapper);
    onTestFinished(() => server.stop());
    const url = await server.createDatabase();
    await sql(url, `CREATE TABLESPACE small LOCATION '${folder}'`);
    await sql(url, 'ALTER ROLE postgres SET default_tablespace = small');
    const { start, entries } = deployment(desk, url);
    const disk = {
      async fill() {
        await sql(url, 'CREATE TABLE filler (n integer)');
        await expect(sql(url, 'INSERT INTO filler SELECT generate_series(1, 1e6)')).rejects.toThrow(
          'No space',
        );
        // Postgres grows a file by several pages at once, so some room may be left.
        await sql(url, `COPY (SELECT generate_series(1, 1e6)) TO '${folder}/filler'`).catch(() => {});
      },
      free: () => sql(url, 'TRUNCATE filler'),
    };
    await check(
      start(),
      () => refunds(entries('effect')),
      disk,
      /^The Postgres store could not .*No space left on device/,
    );
  });
});

describe.each(kinds)('on $name', ({ create, execute }) => {
  test('a newer schema is refused, by a new process and by a running one, and left whole', async () => {
    const { start, entries, location } = deployment(desk, await create());
    const running = start();
    const approval = await pauseAtApproval(running);
    const waiting = await running.waiting();
    await execute(location, 'UPDATE toolwright_schema SET version = 3');
    for (const host of [running, start()]) {
      for (const [method, ...args] of [
        ['resume', ...approval],
        ['run', deskJob('8')],
        ['deleteThread', 'thread'],
        ['waiting'],
      ]) {
        await expect(host.ask(method as string, ...args)).rejects.toThrow(
          /version 3.*reads version 2\. Upgrade/,
        );
      }
    }
    await execute(location, 'UPDATE toolwright_schema SET version = 2');
    expect(await running.waiting()).toEqual(waiting);
    expect((await running.ask('resume', ...approval)).status).toBe('completed');
    expect(refunds(entries('effect'))).toBe(1);
  });

  test('a run with a newer journal is refused and left whole', async () => {
    const { start, location } = deployment(desk, await create());
    const approval = await pauseAtApproval(start());
    await execute(
      location,
      `UPDATE toolwright_records SET record = replace(record, '"version":${JOURNAL_VERSION}', '"version":${JOURNAL_VERSION + 1}')`,
    );
    const host = start();
    const waiting = await host.waiting();
    await expect(host.ask('resume', ...approval)).rejects.toThrow('newer Toolwright');
    expect(await host.waiting()).toEqual(waiting);
  });
});

test('a file that is no database is named and left alone', async () => {
  const path = join(scratchFolder(), 'notes.txt');
  const text = 'Not a database, but worth keeping.\n'.repeat(100);
  writeFileSync(path, text);
  await expect(deployment(desk, path).start().waiting()).rejects.toThrow(
    /notes\.txt could not open.*not a database/,
  );
  expect(readFileSync(path, 'utf8')).toBe(text);
});

test('prune leaves alone what others have put among the lock files', () => {
  const path = join(scratchFolder(), 'runs.db');
  const foreign = join(`${path}-locks`, '.DS_Store');
  mkdirSync(dirname(foreign));
  writeFileSync(foreign, 'not a database');
  const script = `import { sqliteStore } from 'toolwright/sqlite';
    await sqliteStore(process.argv[1]).prune(new Date());`;
  execFileSync(program('node'), ['--input-type=module', '-e', script, path], { cwd: repository });
  expect(readFileSync(foreign, 'utf8')).toBe('not a database');
});

describe('a lost connection', () => {
  const terminate = `SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid()`;

  function connect(connectionString: string) {
    const pool = new pg.Pool({ connectionString, max: 1 });
    onTestFinished(() => pool.end());
    return postgresStore(pool);
  }

  test('to a server that crashed gives a clear error, and the same process goes on after its restart', async () => {
    const { start, entries } = deployment(desk, await postgres.createDatabase());
    const host = start();
    const approval = await pauseAtApproval(host);
    await postgres.crash();
    try {
      await expect(host.ask('resume', ...approval)).rejects.toThrow(
        /^The Postgres store could not claim .*ECONNREFUSED/,
      );
    } finally {
      await postgres.restart();
    }
    expect((await host.ask('resume', ...approval)).status).toBe('completed');
    expect(refunds(entries('effect'))).toBe(1);
  });

  test('in the middle of a refund is made again, and the refund is recorded', async () => {
    const url = await postgres.createDatabase();
    const { createTools, privateData } = await import(pathToFileURL(desk).href);
    const effects: { tool: string }[] = [];
    const tools = createTools((effect) => {
      effects.push(effect);
      if (effect.tool === 'BILLING_refund') execFileSync(program('psql'), [url, '-c', terminate]);
    });
    const box = new Toolbox({ tools, privateData, store: connect(url), destructive: 'allow' });
    const { id, interrupts } = await box.run(deskJob('7'));
    const answers = { [interrupts[0].id]: 'card' };
    expect((await box.resume(id, answers)).status).toBe('completed');
    expect(await box.store.waiting()).toEqual([]);
    expect(refunds(effects)).toBe(1);
  });

  test('that its process has not noticed yet cannot write over the next holder', async () => {
    const url = await postgres.createDatabase();
    const pool = new pg.Pool({ connectionString: url, max: 1 });
    onTestFinished(() => pool.end());
    const client = await pool.connect();
    client.release();
    const first = await postgresStore(pool).create('run', undefined);
    await client.query('SELECT pg_advisory_unlock_all()');
    const store = connect(url);
    await (await store.claim('run', 0))!.release([]);
    await expect(first.append([{ type: 'started', call: 0 }])).rejects.toThrow('taken over');
    await first.release();
    expect(await store.waiting()).toMatchObject([{ id: 'run' }]);
  });

  /** A store whose connection is lost once, between a statement that holds `words` and its reply. */
  async function losingReplyTo(words: string) {
    const url = await postgres.createDatabase();
    const pool = new pg.Pool({ connectionString: url, max: 1 });
    onTestFinished(() => pool.end());
    const store = postgresStore(pool);
    await store.waiting();
    const client = await pool.connect();
    const query = client.query.bind(client);
    vi.spyOn(client, 'query').mockImplementation(async (text: string, values) => {
      const result = await query(text, values);
      if (text.includes(words)) await query('SELECT pg_terminate_backend(pg_backend_pid())');
      return result;
    });
    client.release();
    return store;
  }

  test('is made again for a new run whose row was stored without a reply', async () => {
    const store = await losingReplyTo('INSERT INTO toolwright_runs');
    await (await store.create('run', 'thread')).release();
    expect(await store.runs()).toMatchObject([{ id: 'run' }]);
  });

  test('is made again for items that were stored without a reply, and they are added once', async () => {
    const store = await losingReplyTo('INSERT INTO toolwright_items');
    for (const items of [
      [1, 2],
      [1, 2],
    ])
      await store.appendToThread('thread', 'list', items, 10);
    expect(await store.readThread('thread', 'list')).toEqual([1, 2, 1, 2]);
  });

  test('that breaks as the pool hands it out does not end the process', async () => {
    const pool = new pg.Pool({ connectionString: await postgres.createDatabase(), max: 1 });
    onTestFinished(() => pool.end());
    const store = postgresStore(pool);
    const client = await pool.connect();
    expect(() => client.emit('error', new Error('Connection terminated'))).not.toThrow();
    client.release(true);
    expect(await store.waiting()).toEqual([]);
  });

  test('to a server that restarts is waited for, and the run stays locked afterwards', async () => {
    const url = await postgres.createDatabase();
    const record = (value: string) => ({ type: 'noted', key: 'note', value }) as const;
    const first = await connect(url).create('run', undefined);
    await first.append([record('first')]);
    await postgres.crash();
    await Promise.all([first.append([record('second')]), postgres.restart()]);
    const store = connect(url);
    expect(await store.waiting()).toEqual([]);
    await first.release([]);
    const last = (await store.claim('run', 0))!;
    await last.release();
    expect(last.records).toEqual([record('first'), record('second')]);
  });
});

test('behind a pooler a store needs no second connection, which the pooler may not have', async () => {
  const pool = new pg.Pool({ connectionString: await postgres.createDatabase(), max: 10 });
  pool.on('connect', (client) => Object.assign(client, { processID: 0 }));
  onTestFinished(() => pool.end());
  const store = postgresStore(pool);
  const claim = await store.create('run', 'thread');
  await Promise.all([1, 2, 3].map((item) => store.appendToThread('thread', 'list', [item], 10)));
  expect(pool.totalCount).toBe(1);
  await claim.release();
});

test('the stores of one pool share a connection, which leaves the others to the tools', async () => {
  const pool = new pg.Pool({ connectionString: await postgres.createDatabase(), max: 2 });
  onTestFinished(() => pool.end());
  const claims = await Promise.all(['a', 'b', 'c'].map((id) => postgresStore(pool).create(id, undefined)));
  expect((await pool.query('SELECT 1 AS one')).rows).toEqual([{ one: 1 }]);
  for (const claim of claims) await claim.release();
});

describe('a retention prunes by itself, and spares untrusted marks', () => {
  const use = `async (store) => {
    const { setTimeout: sleep } = await import('node:timers/promises');
    for (const list of ['messages', 'untrusted']) await store.appendToThread('old', list, [1], 10);
    for (let n = 0; n < 500 && (await store.readThread('old', 'messages'))[0]; n++, await sleep(20))
      await (await store.create('run ' + n, undefined)).release();
    console.log(JSON.stringify([await store.readThread('old', 'messages'), await store.readThread('old', 'untrusted')]));
    process.exit();
  }`;
  const run = (script: string, location: string) =>
    execFileSync(program('node'), ['--input-type=module', '-e', script, location], {
      cwd: repository,
      encoding: 'utf8',
    });

  test('on SQLite, where stale lock files go too', () => {
    const path = join(scratchFolder(), 'runs.db');
    const stale = join(`${path}-locks`, crypto.randomUUID());
    mkdirSync(dirname(stale));
    writeFileSync(stale, '');
    const script = `import { sqliteStore } from 'toolwright/sqlite';
      await (${use})(sqliteStore(process.argv[1], { retention: 100 }));`;
    expect([run(script, path), existsSync(stale)]).toEqual(['[[],[1]]\n', false]);
  });

  test('on Postgres, beside a store on the same pool that has none', async () => {
    const script = `import pg from 'pg'; import { postgresStore } from 'toolwright/postgres';
      const pool = new pg.Pool({ connectionString: process.argv[1] });
      await postgresStore(pool).put('key', 1, new Date());
      await (${use})(postgresStore(pool, { retention: 100 }));`;
    expect(run(script, await postgres.createDatabase())).toBe('[[],[1]]\n');
  });
});
