import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { blocksOf } from '../../support/pages.js';
import { repository, scratchFolder, writeFiles } from '../../support/project.js';
import { packTarball } from '../../support/tarball.js';
import { read } from '../../support/processes.js';

/** What the reader types after a prompt such as `[yes/no] `. A pipe does not echo it, as a terminal does. */
const ANSWER = /(?<=\] )\w+$/gm;

// A reader's shell has none of what `npm test` adds to the environment.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache)$)/.test(name)),
);

function shell(cwd: string, command: string, input = '') {
  return spawnSync(`${command} 2>&1`, { cwd, env, input, shell: true, encoding: 'utf8' });
}

test('the tutorial works word for word', { timeout: 600_000 }, () => {
  const home = scratchFolder();
  const tarball = packTarball();
  cpSync(tarball, join(home, 'toolwright', basename(tarball)));
  const cwd = join(home, 'shop');
  mkdirSync(cwd);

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
      expect(shell(cwd, lines[0].replace(/^\$ /, ''), typed).stdout, lines[0]).toBe(
        shown.replace(ANSWER, ''),
      );
    } else if (language === 'diff') {
      const [before, after] = lines.map((line) => line.slice(1));
      expect(read(cwd, file!)).toContain(before);
      writeFiles(cwd, { [file!]: read(cwd, file!).replace(before, after) });
    } else {
      expect(file, `No file is named for:\n${text}`).toBeDefined();
      writeFiles(cwd, { [file!]: text });
    }
  }
  expect(shell(cwd, 'npx tsc')).toMatchObject({ stdout: '', status: 0 });
});
