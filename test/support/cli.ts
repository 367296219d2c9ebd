import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { repository } from './project.js';

export const cli = join(repository, 'dist/plugin/cli/main.js');

/** Runs the command as a user would. */
export function toolwright(args: string[], cwd: string, input = '') {
  const { status, stdout, stderr } = spawnSync(process.execPath, [cli, ...args], {
    cwd,
    input,
    encoding: 'utf8',
    timeout: 100_000,
  });
  return { status, stdout, stderr };
}
