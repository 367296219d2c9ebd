import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';

/** Runs a program to its end. That is when its pipes close, so a process left behind would hang the test. */
export function run(cwd: string, command: string, args: string[]) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd, encoding: 'utf8' });
  if (error) throw error;
  return { status, stdout, output: stdout + stderr };
}

/** The standard output of a program that must succeed. */
export function succeed(cwd: string, command: string, args: string[]) {
  const { status, stdout, output } = run(cwd, command, args);
  expect(status, output).toBe(0);
  return stdout;
}

export const node = (cwd: string, ...args: string[]) => succeed(cwd, process.execPath, args);

export const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

/** Starts a watching build, which is ended with the test. */
export function startWatching(cwd: string, args: string[], program = process.execPath) {
  const child = spawn(program, args, { cwd });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  onTestFinished(async () => {
    child.kill();
    await closed;
  });
  return {
    /** Makes a change, and gives what the build after it printed. */
    async after(change = () => {}, awaited = 'Watching for file changes') {
      output = '';
      change();
      const isIdle = () => output.includes(awaited);
      await vi.waitUntil(() => isIdle() || child.exitCode !== null, { timeout: 90_000 });
      expect(child.exitCode, output).toBeNull();
      return output;
    },
    /** For a watcher that never says when it has begun to listen. */
    afterRepeating(change: () => void, awaited: string): Promise<string> {
      const again = setInterval(change, 15_000);
      return this.after(change, awaited).finally(() => clearInterval(again));
    },
    /** `tsc -b` says that it is watching just before it starts to, so it can miss a change made at once. */
    afterFirst(change: () => void): Promise<string> {
      const again = setInterval(() => args.includes('-b') && output === '' && change(), 5000);
      return this.after(change).finally(() => clearInterval(again));
    },
  };
}
