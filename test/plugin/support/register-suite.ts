import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { createProject, repository, writeFiles } from '../../support/project.js';
import { startWatching } from '../../support/processes.js';
import { run } from './hosts.js';
import {
  awkwardProject,
  DECORATED_OUTPUT,
  decoratedProject,
  FAILING_LINE,
  smallProject,
  tool,
} from './projects.js';

/** What `node --import toolwright/register` does on every version of Node. */
export function registerSuite(program: string) {
  const start = (root: string, file: string, env = {}) =>
    run(root, ['--import', 'toolwright/register', file], { program, env });

  test('runs the awkward project, with true stack traces', async () => {
    const root = awkwardProject();
    writeFiles(root, {
      'src/data.json': '{ "size": 3 }',
      'src/app.ts': `import data from './data.json';
import { main } from './main';
import { CURRENCY } from 'domain/order.js';
console.log(JSON.stringify({ ...(await main()), data, CURRENCY }));`,
    });
    const { status, stdout, stderr } = await start(root, 'src/app.ts');
    expect([status, stderr]).toEqual([0, '']);
    const { stack, ...rest } = JSON.parse(stdout);
    expect(rest).toMatchObject({ results: [{ id: '7' }, '<b>é', 1], data: { size: 3 }, CURRENCY: '€' });
    expect(stack.split('\n')[1]).toContain(`${join(root, 'src/my orders.ts')}:${FAILING_LINE}:`);
  });

  test.each(['standard', 'legacy'] as const)(
    "keeps another library's %s decorators working",
    async (mode) => {
      expect(await start(decoratedProject(mode), 'src/main.ts')).toEqual({
        status: 0,
        stdout: DECORATED_OUTPUT,
        stderr: '',
      });
    },
  );

  test('may be imported while the runtime is loading', async () => {
    const root = createProject({
      'tool.ts': `${tool('first')}\nconsole.log('loaded');`,
      'main.mjs': `await Promise.all([import('toolwright/register'), import('toolwright')]);
await import('./tool.ts');`,
    });
    expect(await run(root, ['main.mjs'], { program })).toEqual({ status: 0, stdout: 'loaded\n', stderr: '' });
  });

  test('needs no tsconfig and no module type, and runs CommonJS and JavaScript beside it', async () => {
    const root = createProject({
      'package.json': '{}',
      'one.ts': tool('one', 'n: number | null'),
      'old.cts': `const { basename } = require('node:path');\nexport const name: string = basename(__filename);`,
      'app.mjs': `import { Toolbox } from 'toolwright';
import { name } from './old.cjs';
import { one } from './one.js';
console.log(name, await new Toolbox({ tools: [one] }).call('one', { n: null }));`,
    });
    rmSync(join(root, 'tsconfig.json'));
    expect(await start(root, 'app.mjs')).toEqual({ status: 0, stdout: 'old.cts 1\n', stderr: '' });
  });

  test('prints every error plainly, runs nothing and fails; TOOLWRIGHT_TSCONFIG names another project', async () => {
    const root = smallProject({
      'src/a.ts': tool('a', 'key: symbol'),
      'src/b.ts': tool('b', 'key: symbol'),
      'src/app.ts': `console.log('ran');`,
      'app.json': '{ "files": ["src/app.ts"] }',
    });
    const { status, stdout, stderr } = await start(root, 'src/app.ts');
    expect([status, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(/^src.a\.ts:3:\d+ - error not_json.*Fix: .*\nsrc.b\.ts:3:\d+ - error not_json/s);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect((await start(root, 'src/app.ts', { TOOLWRIGHT_TSCONFIG: 'app.json' })).stdout).toBe('ran\n');
  });

  test('a second run starts no other process, and a change to a type or the tsconfig is seen', async () => {
    const root = createProject({
      'size.ts': `export type Size = 'a' | 'b';`,
      'pick.ts': `import type { Size } from './size.js';\n${tool('pick', 'size: Size')}`,
      'app.ts': `import { Toolbox } from 'toolwright';
import { pick } from './pick.js';
class Fields { declared?: number }
console.log(new Toolbox({ tools: [pick] }).tools[0].inputSchema.properties.size.enum, 'declared' in new Fields());`,
    });
    const printed = async () => {
      const { stdout, stderr } = await start(root, 'app.ts', { NODE_DEBUG: 'child_process' });
      return [stdout.trim(), /CHILD_PROCESS \d+: spawn/.test(stderr)];
    };
    expect(await printed()).toEqual([`[ 'a', 'b' ] true`, true]);
    expect(await printed()).toEqual([`[ 'a', 'b' ] true`, false]);
    writeFiles(root, { 'size.ts': `export type Size = 'a' | 'c';` });
    expect(await printed()).toEqual([`[ 'a', 'c' ] true`, true]);
    writeFiles(root, { 'tsconfig.json': '{ "compilerOptions": { "useDefineForClassFields": false } }' });
    expect(await printed()).toEqual([`[ 'a', 'c' ] false`, true]);
  });

  test('--watch restarts after a change to a file of types, also one that mends an error', async () => {
    const root = createProject({
      'size.ts': `export type Size = 'a' | 'b';`,
      'app.ts': `import { Toolbox } from 'toolwright';\nimport type { Size } from './size.js';\n${tool('pick', 'size: Size')}
console.log(new Toolbox({ tools: [pick] }).tools[0].inputSchema.properties.size.enum.join());`,
    });
    const watcher = startWatching(root, ['--watch', '--import', 'toolwright/register', 'app.ts'], program);
    const size = (type: string) => () => writeFiles(root, { 'size.ts': `export type Size = ${type};` });
    expect(await watcher.after(undefined, 'Completed running')).toContain('a,b');
    expect(await watcher.afterRepeating(size('symbol'), 'Failed running')).toContain('not_json');
    expect(await watcher.afterRepeating(size(`'a' | 'c'`), 'Completed running')).toContain('a,c');
  });

  test('leaves CommonJS packages their own `require`, and lets a .cts file require another', async () => {
    const root = createProject({
      'node_modules/old/index.js': `exports.facts = [typeof require.cache, typeof require.extensions, require('./n.json')];`,
      'node_modules/old/n.json': '7',
      'size.cts': 'export const size: number = 3;',
      'sized.cts': `export const sizes: number[] = [require('./size.cts').size];`,
      'app.ts': `import { facts } from 'old';\nimport { sizes } from './sized.cjs';\nconsole.log(...facts, ...sizes);`,
    });
    expect(await start(root, 'app.ts')).toEqual({ status: 0, stdout: 'object object 7 3\n', stderr: '' });
  });

  test('refuses a marker in JavaScript that the project does not list', async () => {
    const root = createProject({ 'app.ts': `import './one.js';`, 'one.js': tool('one') });
    const { status, stderr } = await start(root, 'app.ts');
    expect([status, stderr]).toEqual([1, expect.stringMatching(/^\S+one\.js uses toolify.*\n\n$/)]);
  });

  test('names the place of a syntax error', async () => {
    const { status, stderr } = await start(createProject({ 'app.ts': '\nconst = 1;' }), 'app.ts');
    expect([status, stderr]).toEqual([1, expect.stringContaining('app.ts:2:')]);
  });

  test('importWithTools gives the module, or rejects with the diagnostics', async () => {
    const files = [
      createProject({ 'a.ts': tool('good') }),
      createProject({ 'a.ts': tool('bad', 'key: symbol') }),
    ];
    const script = `import { importWithTools } from '${pathToFileURL(join(repository, 'dist/plugin/register/install.js')).href}';
for (const file of ${JSON.stringify(files.map((root) => join(root, 'a.ts')))})
  console.log(await importWithTools(file).then(({ good }) => good(), ({ code, message }) => code + ' ' + message));`;
    const { stdout } = await run(files[0], ['--input-type=module', '-e', script], { program });
    expect(stdout).toMatch(/^1\ncompile_failed .*not_json/);
  });
}
