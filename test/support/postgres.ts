import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { freePort } from './ports.js';
import { program } from './programs.js';

// Postgres refuses to run as root, so then it runs as `nobody`.
const account = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined;

/** The rows of one statement, on a connection of its own. */
export async function sql(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** A throwaway Postgres on loopback. Call `stop` when done. `wrapper` is a command that runs the server's. */
export async function startPostgres(wrapper: string[] = []) {
  const folder = mkdtempSync(join(tmpdir(), 'toolwright-postgres-'));
  if (account) chownSync(folder, account.uid, account.gid);
  const options = { ...account, cwd: folder };
  const init = ['-D', folder, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '--no-sync'];
  execFileSync(program('initdb'), init, options);
  const port = await freePort();
  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  let databases = 0;

  async function launch() {
    // The tests kill processes and never the machine, so nothing needs to reach the disk itself.
    const flags = ['-D', folder, '-p', String(port), '-h', '127.0.0.1', '-k', '', '-c', 'fsync=off'];
    const [command, ...args] = [...wrapper, program('postgres'), ...flags];
    const child = spawn(command, args, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    const exited = once(child, 'exit');
    let log = '';
    child.stderr.on('data', (chunk) => (log += chunk));
    while (!log.includes('ready to accept connections')) {
      if (child.exitCode !== null) throw new Error(`Postgres did not start:\n${log}`);
      await sleep(20);
    }
    return { child, exited };
  }

  let server = await launch();

  /** Ends the server with no checkpoint, as a crash would. */
  async function crash() {
    server.child.kill('SIGQUIT');
    await server.exited;
  }

  return {
    pid: () => server.child.pid!,
    crash,
    async restart() {
      server = await launch();
    },
    /** The URL of a new, empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await sql(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** All that a database holds, as SQL. */
    dump(url: string, ...flags: string[]) {
      return execFileSync(program('pg_dump'), [...flags, url], { encoding: 'utf8', maxBuffer: Infinity });
    },
    async stop() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
