import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { freePort } from '../../../support/ports.js';
import { repository, scratchFolder } from '../../../support/project.js';
import { packTarball } from '../../../support/tarball.js';
import { succeed } from '../../../support/processes.js';

/** For `vi.waitFor`: a dev server compiles a route when it is first asked for. */
export const COMPILING = { timeout: 120_000, interval: 250 };

/** A folder with the example's dependencies. Apps in folders below it share them. */
export function installNext() {
  const home = scratchFolder();
  cpSync(join(repository, 'examples/next-chat/package.json'), join(home, 'package.json'));
  succeed(home, 'npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', packTarball()]);
  return home;
}

export function appFolder(home: string, name: string) {
  mkdirSync(join(home, name));
  return join(home, name);
}

/** Starts `next`. It is ended with the test, together with the workers that it has started. */
function next(app: string, args: string[], node: string) {
  // Vitest's own NODE_ENV would be taken for the app's.
  const env = {
    PATH: process.env.PATH,
    HOME: scratchFolder(),
    NO_COLOR: '1',
    NEXT_TELEMETRY_DISABLED: '1',
    NODE_OPTIONS: `--import=${new URL('loopback-only.js', import.meta.url).href}`,
  };
  const child = spawn(node, ['../node_modules/next/dist/bin/next', ...args], {
    cwd: app,
    env,
    detached: true,
  });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  onTestFinished(async () => {
    if (child.exitCode === null) process.kill(-child.pid!, 'SIGKILL');
    await closed;
  });
  return { closed, output: () => output };
}

export async function nextBuild(app: string, flags: string[] = [], node = process.execPath) {
  const { closed, output } = next(app, ['build', ...flags], node);
  const [status] = await closed;
  return { status, output: output() };
}

/** `args` begin with `dev` or `start`. */
export async function nextServer(app: string, args: string[], node = process.execPath) {
  const port = await freePort();
  const { output } = next(app, [...args, '--hostname', '127.0.0.1', '--port', String(port)], node);
  await vi.waitFor(() => expect(output()).toContain('Ready in'), COMPILING);
  return { url: `http://127.0.0.1:${port}`, output };
}
