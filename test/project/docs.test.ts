import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { toolwright } from '../support/cli.js';
import { blocksOf } from '../support/pages.js';
import { compilerOptions, createProject, repository, scratchFolder, writeFiles } from '../support/project.js';
import { node } from '../support/processes.js';

const pages = [
  'README.md',
  'CHANGELOG.md',
  'CONTRIBUTING.md',
  ...readdirSync(join(repository, 'docs'), { recursive: true, encoding: 'utf8' }).map(
    (name) => `docs/${name}`,
  ),
]
  .filter((path) => path.endsWith('.md'))
  .map((path) => ({ path, text: readFileSync(join(repository, path), 'utf8') }));

/** A page's examples as `[file name, code]`. A block marked `continued` belongs to the one before it. */
function examplesIn(page: string) {
  const examples: [string, string][] = [];
  for (const { language, text, file } of blocksOf(page)) {
    if (language === 'ts') examples.push([file ?? `${examples.length}.ts`, text]);
    if (language === 'ts continued') examples.at(-1)![1] += text;
  }
  return examples;
}

describe("the README's example", () => {
  const [{ text: readme }] = pages;
  const [[, loop], [, source]] = examplesIn(readme);
  const [error, table] = blocksOf(readme).filter(({ language }) => language === 'text');

  test("runs in the AI SDK's loop, where the refund waits for approval", () => {
    const cwd = createProject({
      'orders.ts': source,
      'loop.ts': loop,
      'main.ts': `import { scriptedModel } from 'toolwright/testing';
        import { ask } from './loop.js';
        const model = scriptedModel([
          { calls: [{ tool: 'ORDERS_lookup', args: { id: '7' } }] },
          { calls: [{ tool: 'ORDERS_refund', args: { reason: 'late', order: { id: '7' } } }] },
        ]);
        const { steps } = await ask(model, 'Refund order 7.');
        console.log(steps.flatMap(({ content }) => content.map(({ type }) => type)).join());`,
    });
    rmSync(join(cwd, 'tsconfig.json'));
    symlinkSync(join(repository, 'node_modules/ai'), join(cwd, 'node_modules/ai'), 'junction');
    expect(node(cwd, '--import', 'toolwright/register', 'main.ts')).toBe(
      'tool-call,tool-result,tool-call,tool-approval-request\n',
    );
  });

  test('has the table that the README shows', () => {
    const { status, stdout } = toolwright(['inspect'], createProject({ 'orders.ts': source }));
    expect([status, `${stdout.split('\n\n')[0]}\n`]).toEqual([0, table.text]);
  });

  test('fails to build with the mistake, as the README shows', () => {
    const [, mistake] = /Change `lookup` to return `(.*?)`/.exec(readme)!;
    const cwd = createProject({ 'orders.ts': source.replace('Promise<Order>', mistake) });
    const { status, stderr } = toolwright(['check'], cwd);
    // The README breaks the message over two lines, and leaves out the fix.
    expect([status, stderr.split('  Fix:')[0]]).toEqual([1, error.text.replace('\n', ' ')]);
  });
});

test('every TypeScript example type-checks and compiles', () => {
  const examples = pages.flatMap(({ path, text }) =>
    examplesIn(text).map(([file, code]) => [`project/${path.replaceAll('/', '-')}/${file}`, code]),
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

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path: string) {
  const prose = readFileSync(join(repository, path), 'utf8').replace(/^```[^]*?^```/gm, '');
  return [...prose.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link leads to a file, and to a heading that it has', () => {
  const broken = pages.flatMap(({ path, text }) =>
    [...text.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(path), file) : path;
      const isSound = existsSync(join(repository, target)) && (!anchor || anchorsOf(target).includes(anchor));
      return isSound ? [] : `${path}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test("the README's table lists every page once", () => {
  const [readme, ...others] = pages;
  const listed = [...readme.text.split('## Docs')[1].matchAll(/\]\((.*?)\)/g)].map(([, path]) => path);
  expect(new Set(listed)).toEqual(new Set(others.map(({ path }) => path)));
  expect(listed).toHaveLength(others.length);
});
