import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { cli } from '../../support/cli.js';
import { program } from '../../support/programs.js';
import { createProject, repository } from '../../support/project.js';

export const installed = join(import.meta.dirname, 'packages/node_modules');

if (!existsSync(installed)) throw new Error('Run `npm ci --prefix test/integration/stacks/packages` first.');

/** A user's project with these of the packages beside this file, and `toolwright-runtime` as a registry would install it. */
export function createStack(files: Record<string, string>, packages: string[]) {
  const root = createProject(files);
  const home = join(root, 'node_modules');
  for (const name of packages) {
    mkdirSync(dirname(join(home, name)), { recursive: true });
    symlinkSync(join(installed, name), join(home, name), 'junction');
  }
  for (const name of ['package.json', 'dist'])
    cpSync(join(repository, 'runtime', name), join(home, 'toolwright-runtime', name), { recursive: true });
  mkdirSync(join(home, '.bin'));
  writeFileSync(join(home, '.bin/toolwright'), `#!/bin/sh\nexec node '${cli}' "$@"\n`, { mode: 0o755 });
  return root;
}

/** Wrangler needs a newer Node than the stock one. Nothing may report its use, look for an update or write at home. */
function optionsFor(cwd: string, env: object) {
  const folders = [
    join(cwd, 'node_modules/.bin'),
    join(installed, '.bin'),
    dirname(program('node')),
    process.env.PATH,
  ];
  return {
    cwd,
    shell: true,
    env: {
      PATH: folders.join(delimiter),
      HOME: join(cwd, 'node_modules/.home'),
      NO_COLOR: '1',
      DO_NOT_TRACK: '1',
      ASTRO_TELEMETRY_DISABLED: '1',
      ASTRO_DISABLE_UPDATE_CHECK: 'true',
      NUXT_TELEMETRY_DISABLED: '1',
      DENO_NO_UPDATE_CHECK: '1',
      npm_config_update_notifier: 'false',
      npm_config_offline: 'true',
      WRANGLER_SEND_METRICS: 'false',
      WRANGLER_SEND_ERROR_REPORTS: 'false',
      WRANGLER_HIDE_BANNER: 'true',
      CLOUDFLARE_CF_FETCH_ENABLED: 'false',
      ...env,
    },
  };
}

/** Runs a line as a script of package.json would. */
export function attempt(cwd: string, line: string) {
  const { status, stdout, stderr } = spawnSync(line, {
    ...optionsFor(cwd, {}),
    encoding: 'utf8',
    timeout: 100_000,
  });
  return { status, stdout, output: stdout + stderr };
}

export function script(cwd: string, line: string) {
  const { status, stdout, output } = attempt(cwd, line);
  expect(status, output).toBe(0);
  return stdout;
}

/** Starts a line that goes on running. It is ended with the test, with all that it has started. */
export function start(cwd: string, line: string, env = {}) {
  const child = spawn(line, { ...optionsFor(cwd, env), detached: true });
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  onTestFinished(async () => {
    if (child.exitCode === null) process.kill(-child.pid!, 'SIGKILL');
    await closed;
  });
  return {
    /** Makes a change, and gives what was printed from then until the awaited text. */
    async after(change: () => void, awaited: string) {
      output = '';
      change();
      await vi.waitFor(() => expect(output).toContain(awaited), { timeout: 90_000 });
      return output;
    },
  };
}

/** The lines that `init` tells the user to add to a JSON file. The tests run those, so that the advice is what is tested. */
export function advised(root: string) {
  const lines = script(root, 'toolwright init').match(/^ {2}".*[^,\n]/gm)!;
  return JSON.parse(`{${lines.join()}}`);
}

export const sizes = (union: string) => `export type Size = ${union};\n`;

/** A tool's parameter, whose type is two imports away. */
export const types = {
  'src/size.ts': sizes(`'S' | 'M'`),
  'src/item.ts': `import type { Size } from './size.js';\nexport interface Item { size: Size }\n`,
};
