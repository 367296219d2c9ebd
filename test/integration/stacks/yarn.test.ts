import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tool } from '../../plugin/support/projects.js';
import { succeed } from '../../support/processes.js';
import { program } from '../../support/programs.js';
import { compilerOptions, repository, scratchFolder, writeFiles } from '../../support/project.js';
import { packTarball } from '../../support/tarball.js';
import { installed } from './support.js';

test("under Yarn's Plug'n'Play the message names the setting to use, and that setting works", () => {
  const root = scratchFolder();
  writeFiles(root, {
    'package.json': JSON.stringify({
      name: 'shop',
      type: 'module',
      dependencies: { toolwright: `file:${packTarball()}` },
    }),
    'tsconfig.json': JSON.stringify({ compilerOptions }),
    'yarn.lock': '',
    'app.ts': `${tool('ping')}\nexport const answer = ping();`,
  });
  const env = {
    ...process.env,
    YARN_NPM_REGISTRY_SERVER: succeed(repository, 'npm', ['config', 'get', 'registry']).trim(),
    YARN_GLOBAL_FOLDER: scratchFolder(),
    YARN_ENABLE_TELEMETRY: 'false',
    YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
  };
  function yarn(...args: string[]) {
    const script = join(installed, '@yarnpkg/cli-dist/bin/yarn.js');
    const { status, stdout, stderr } = spawnSync(program('node'), [script, ...args], {
      cwd: root,
      env,
      encoding: 'utf8',
    });
    return { status, output: stdout + stderr };
  }

  const installing = yarn('install');
  expect(installing.status, installing.output).toBe(0);
  const refused = yarn('toolwright', 'check');
  expect(refused).toEqual({ status: 1, output: expect.stringContaining('plug_n_play') });
  expect(yarn('toolwright', 'build').output).toContain('plug_n_play');
  expect(yarn('node', '--import', 'toolwright/register', 'app.ts').output).toContain('plug_n_play');

  writeFiles(root, { '.yarnrc.yml': /`(nodeLinker: .*?)`/.exec(refused.output)![1] });
  expect(yarn('install').status).toBe(0);
  expect(yarn('node', '--import', 'toolwright/register', 'app.ts')).toEqual({ status: 0, output: '' });
});
