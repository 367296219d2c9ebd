import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { PATIENCE } from '../../support/patience.js';
import { writeFiles } from '../../support/project.js';

export const BUNDLERS = ['esbuild', 'vite', 'rollup', 'rolldown', 'webpack', 'rspack'];

const SCRIPT = fileURLToPath(new URL('bundle.js', import.meta.url));

interface Run {
  errors: string[];
  warnings: string[];
}

/** Runs a program to its end. One that does not end by itself fails the test. */
export function run(cwd: string, args: string[], { program = process.execPath, env = {} } = {}) {
  return new Promise<{ status: number; stdout: string; stderr: string }>((resolve, reject) => {
    const options = { cwd, timeout: 100_000, env: { ...process.env, NO_COLOR: '1', ...env } };
    execFile(program, args, options, (error, stdout, stderr) => {
      if (error?.killed) reject(new Error(`It did not end.\n${stdout}${stderr}`));
      else resolve({ status: error ? Number(error.code) : 0, stdout, stderr });
    });
  });
}

export async function bundle(host: string, root: string, settings = {}): Promise<Run> {
  const { status, stdout, stderr } = await run(root, [SCRIPT, host, JSON.stringify(settings)]);
  expect(status, stderr).toBe(0);
  return JSON.parse(stdout);
}

export function watch(host: string, root: string) {
  const child = spawn(process.execPath, [SCRIPT, host, '{"watch":true}'], {
    cwd: root,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  onTestFinished(() => void child.kill());
  const runs: Run[] = [];
  createInterface(child.stdout).on('line', (line) => runs.push(JSON.parse(line)));
  return {
    last: () => runs.at(-1),
    /** Saves the files until the check passes: a watcher does not say when it has taken up a new file. */
    async save(files: Record<string, string>, check: () => void) {
      runs.length = 0;
      await vi.waitFor(() => {
        writeFiles(root, files);
        return vi.waitFor(check, { ...PATIENCE, timeout: 2000 });
      }, PATIENCE);
    },
    /** Closes the watcher, and gives the exit code. */
    async close() {
      child.stdin.end();
      return (await once(child, 'exit'))[0];
    },
  };
}

export const manifestText = (root: string) =>
  readFileSync(join(root, 'dist/toolwright.manifest.json'), 'utf8');

export const bundleText = (root: string) => readFileSync(join(root, 'dist/main.js'), 'utf8');
