import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, vi } from 'vitest';

/** Starts a watcher for the length of one test. What it gives waits for a text in the output that is new. */
export function watching(root: string, program: string, args: string[]) {
  const child = spawn(program, args, { cwd: root, env: { ...process.env, NO_COLOR: '1' } });
  const ended = once(child, 'exit');
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (output += data));
  /** A watcher may not be listening yet, so `edit` is repeated until it is seen. */
  return async (text: string, edit = () => {}) => {
    output = '';
    for (let tries = 1; ; tries += 1) {
      edit();
      try {
        return await vi.waitFor(() => expect(output).toContain(text), 5000 * tries);
      } catch (error) {
        if (tries === 4) throw error;
      }
    }
  };
}
