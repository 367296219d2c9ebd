import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync } from 'node:fs';
import { basename, delimiter, dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { blocksOf } from '../../support/pages.js';
import { nodeOf } from '../../support/programs.js';
import { repository, scratchFolder, writeFiles } from '../../support/project.js';
import { packTarball } from '../../support/tarball.js';
import { read } from '../../support/processes.js';

/** What the reader types after a prompt such as `[yes/no] `. A pipe does not echo it, as a terminal does. */
const ANSWER = /(?<=\] )\w+$/gm;

// A reader's shell has none of what `npm test` adds to the environment.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
);

/** A newer npm warns of settings in the machine's own .npmrc that an older one took. */
const NPM_WARNING = /^npm warn Unknown \w+ config .*\n/gm;

// Each run has a new folder, and so a cold cache.
test.each(['20', '22', '24', '26'])(
  'the tutorial works word for word on Node %s',
  { timeout: 600_000 },
  (version) => {
    const PATH = dirname(nodeOf(version)) + delimiter + env.PATH;
    const shell = (cwd: string, command: string, input = '') =>
      spawnSync(`${command} 2>&1`, { cwd, env: { ...env, PATH }, input, shell: true, encoding: 'utf8' });
    const home = scratchFolder();
    const tarball = packTarball();
    cpSync(tarball, join(home, 'toolwright', basename(tarball)));
    const cwd = join(home, 'shop');
    mkdirSync(cwd);
    expect(shell(cwd, 'node --version').stdout).toMatch(`v${version}.`);

    const blocks = blocksOf(read(repository, 'docs/tutorial.md'));
    expect(blocks.filter(({ language }) => language === 'console').length).toBeGreaterThan(5);
    for (const { language, text, file } of blocks) {
      const lines = text.trimEnd().split('\n');
      if (language === 'sh') {
        for (const command of lines) {
          const { status, stdout } = shell(cwd, command);
          expect(status, `${command}\n${stdout}`).toBe(0);
        }
      } else if (language === 'console') {
        const shown = text.slice(text.indexOf('\n') + 1);
        const typed = (shown.match(ANSWER) ?? []).map((answer) => `${answer}\n`).join('');
        expect(
          shell(cwd, lines[0].replace(/^\$ /, ''), typed).stdout.replace(NPM_WARNING, ''),
          lines[0],
        ).toBe(shown.replace(ANSWER, ''));
      } else if (language === 'diff') {
        const [before, after] = lines.map((line) => line.slice(1));
        expect(read(cwd, file!)).toContain(before);
        writeFiles(cwd, { [file!]: read(cwd, file!).replace(before, after) });
      } else {
        expect(file, `No file is named for:\n${text}`).toBeDefined();
        writeFiles(cwd, { [file!]: text });
      }
    }
    const { status, stdout } = shell(cwd, 'npx tsc');
    expect([status, stdout.replace(NPM_WARNING, '')]).toEqual([0, '']);
  },
);
