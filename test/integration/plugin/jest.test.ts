import { beforeAll, expect, test } from 'vitest';
import { run } from '../../plugin/support/hosts.js';
import { scratchFolder, writeFiles } from '../../support/project.js';
import { packTarball } from '../../support/tarball.js';
import { startWatching, succeed } from '../../support/processes.js';
import { jestProject, size } from './support/jest-project.js';

let root: string;

const jest = (args: string[] = [], env = {}) =>
  run(root, ['node_modules/jest/bin/jest.js', '--cacheDirectory', 'node_modules/.cache/jest', ...args], {
    env,
  });

beforeAll(() => {
  root = scratchFolder();
  writeFiles(root, jestProject);
  succeed(root, 'npm', [
    'install',
    '--no-audit',
    '--no-fund',
    '--prefer-offline',
    'jest@30',
    'run@2',
    packTarball(),
    packTarball('./runtime'),
  ]);
}, 900_000);

test('the preset runs a CommonJS project in workers, with mocks and coverage', async () => {
  const { status, stdout, stderr } = await jest(['--maxWorkers', '2', '--coverage']);
  expect(status, stderr).toBe(0);
  expect(stderr).toContain('8 passed, 8 total');
  expect(stdout).toMatch(/shop\.ts +\| +100 /);
});

test('an unchanged project starts no TypeScript, and a change to a type is seen', async () => {
  const outcome = async () => {
    const { status, stderr } = await jest(['size', '--runInBand'], { NODE_DEBUG: 'child_process' });
    return { status, startsTypeScript: stderr.includes('--api'), stderr };
  };
  expect(await outcome()).toMatchObject({ status: 0 });
  expect(await outcome()).toMatchObject({ status: 0, startsTypeScript: false });
  writeFiles(root, size(`'small' | 'medium'`));
  expect(await outcome()).toMatchObject({
    status: 1,
    startsTypeScript: true,
    stderr: expect.stringContaining('medium'),
  });
  writeFiles(root, size('symbol'));
  expect((await jest(['size'])).stderr).toMatch(/src.s\w+\.ts:\d+:\d+ - error not_json/);
});

test('watch mode sees a change to a type, also in one process', async () => {
  writeFiles(root, size(`'small' | 'large'`));
  const related = await jest(['--listTests', '--findRelatedTests', 'src/size.ts']);
  expect(related.stdout).toContain('size.test.js');
  const args = ['node_modules/jest/bin/jest.js', 'size', '--watchAll', '--runInBand'];
  const watcher = startWatching(root, args);
  const resize = (type: string) => () => writeFiles(root, size(type));
  await watcher.after(undefined, '1 passed');
  expect(await watcher.afterRepeating(resize(`'small' | 'medium'`), '1 failed')).toContain('medium');
  await watcher.afterRepeating(resize(`'small' | 'large'`), '1 passed');
});

test('a syntax error is named with its place', async () => {
  writeFiles(root, { ...size(`'small'`), 'test/broken.test.ts': '\nconst = 1;' });
  expect((await jest(['broken'])).stderr).toMatch(/broken\.test\.ts:2:\d+ - error/);
});
