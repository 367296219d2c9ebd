import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { toolwright } from '../support/cli.js';
import { compilerOptions, createProject, repository, scratchFolder, writeFiles } from '../support/project.js';

const pages = [
  'README.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(repository, 'docs'), { recursive: true, encoding: 'utf8' }).map(
    (name) => `docs/${name}`,
  ),
]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(join(repository, path), 'utf8') }));

/** A block marked `continued` belongs to the one before it. */
function examplesIn(text: string) {
  const examples: string[] = [];
  for (const [, continued, code] of text.matchAll(/^```ts( continued)?\n([^]*?)^```/gm)) {
    examples.push((continued ? examples.pop() : '') + code);
  }
  return examples;
}

test("the README's example prints and shows what the README says", () => {
  const [{ text }] = pages;
  const cwd = createProject({ 'orders.ts': examplesIn(text)[0] });
  expect(text).toContain(toolwright(['inspect'], cwd).stdout.split('\n\n')[0]);
  rmSync(join(cwd, 'tsconfig.json'));
  const { stdout } = spawnSync(process.execPath, ['--import', 'toolwright/register', 'orders.ts'], {
    cwd,
    encoding: 'utf8',
  });
  expect(stdout).toBe('42 to card for "late", paid with {{private:paymentsKey}}\n');
  expect(text).toContain(`// ${stdout}`);
});

test('every TypeScript example type-checks and compiles', () => {
  const examples = pages.flatMap(({ path, text }) =>
    examplesIn(text).map((code, index) => [`project/${path.replaceAll('/', '-')}-${index}.ts`, code]),
  );
  expect(examples.length).toBeGreaterThan(10);
  const root = scratchFolder();
  const cwd = join(root, 'project');
  writeFiles(root, {
    ...Object.fromEntries(examples),
    'project/package.json': JSON.stringify({ name: 'shop', type: 'module' }),
    'project/tsconfig.json': JSON.stringify({
      compilerOptions: {
        ...compilerOptions,
        noUncheckedIndexedAccess: true,
        types: ['node'],
        moduleDetection: 'force',
        noEmit: true,
      },
    }),
  });
  symlinkSync(join(repository, 'node_modules'), join(root, 'node_modules'), 'junction');
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(repository, join(cwd, 'node_modules/toolwright'), 'junction');
  symlinkSync(join(repository, 'runtime'), join(cwd, 'node_modules/toolwright-runtime'), 'junction');

  expect(spawnSync(join(repository, 'node_modules/.bin/tsc'), { cwd, encoding: 'utf8' })).toMatchObject({
    stdout: '',
    status: 0,
  });
  expect(toolwright(['check'], cwd)).toMatchObject({ stderr: '', status: 0 });
});

test('every link between pages leads somewhere, and the README lists every page', () => {
  const links = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!\w+:|#)([^)#]+)/g)].map(([, target]) => join(dirname(path), target)),
  );
  expect(links.filter((link) => !existsSync(join(repository, link)))).toEqual([]);
  const [readme, ...others] = pages;
  expect(others.map(({ path }) => path).filter((path) => !readme.text.includes(`](${path})`))).toEqual([]);
});
