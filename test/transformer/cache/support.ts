import childProcess from 'node:child_process';
import { onTestFinished, vi } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';

/** What a new process would get. */
export function compileOnce(root: string, options = {}) {
  const compiler = new Compiler({ directory: root, ...options });
  try {
    return compiler.compile();
  } finally {
    compiler.close();
  }
}

/** Gives a function that says whether some work starts TypeScript's process. */
export function watchProcesses() {
  const spawn = vi.spyOn(childProcess, 'spawn');
  onTestFinished(() => spawn.mockRestore());
  return (work: () => unknown) => {
    spawn.mockClear();
    work();
    return spawn.mock.calls.length > 0;
  };
}
