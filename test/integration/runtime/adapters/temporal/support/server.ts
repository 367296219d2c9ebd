import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection } from '@temporalio/client';
import { vi } from 'vitest';
import { PATIENCE } from '../../../../../support/patience.js';
import { freePort } from '../../../../../support/ports.js';
import { program } from '../../../../../support/programs.js';
import { scratchFolder } from '../../../../../support/project.js';

/** A throwaway Temporal server on loopback, with its data in a SQLite file. Call `stop` when done. */
export async function startTemporal(settings: Record<string, number> = {}) {
  const folder = scratchFolder();
  const port = await freePort();
  const flags = ['--headless', '--ip', '127.0.0.1', '--port', String(port), '--db-filename', 'temporal.db'];
  const config = Object.entries({ 'frontend.enableServerVersionCheck': false, ...settings }).flatMap(
    ([key, value]) => ['--dynamic-config-value', `${key}=${value}`],
  );
  const child = spawn(program('temporal'), ['server', 'start-dev', ...flags, ...config], { cwd: folder });
  const exited = once(child, 'exit');
  let log = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (log += chunk));
  while (!log.includes(`:${port}`)) {
    if (child.exitCode !== null) throw new Error(`Temporal did not start:\n${log}`);
    await sleep(50);
  }
  const address = `127.0.0.1:${port}`;
  const connection = await Connection.connect({ address });
  const client = new Client({ connection, identity: 'client' });
  const readFiles = () => readdirSync(folder).map((name) => readFileSync(join(folder, name), 'latin1'));

  return {
    address,
    client,
    /** A run's history as text, with every payload decoded. */
    async historyText(id: string) {
      return textOf(await client.workflow.getHandle(id).fetchHistory());
    },
    /** Every byte that the server has written, its log included. */
    databaseText() {
      // The server goes on writing, and its journal comes and goes: only a reading that repeats is whole.
      return vi.waitFor(() => {
        const text = readFiles().join('');
        if (text !== readFiles().join('')) throw new Error('The database keeps changing.');
        return log + text;
      }, PATIENCE);
    },
    async stop() {
      await connection.close();
      child.kill('SIGKILL');
      await exited;
    },
  };
}

function textOf(value: unknown): string {
  if (value instanceof Uint8Array) return new TextDecoder().decode(value);
  return typeof value === 'object' && value ? Object.values(value).map(textOf).join('\n') : String(value);
}
