import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';
import { toolwright } from '../../support/cli.js';
import { createProject, repository, scratchFolder } from '../../support/project.js';

const desk = join(repository, 'examples/support-desk');

const broken = {
  'a.ts': `${imports}export const a = toolify((n: symbol) => 1);`,
  'b.ts': `${imports}export const b = toolify((key: string) => 1, { use: [dependsOnPrivateData('k', 'kye')] });`,
};

describe('check and manifest', () => {
  test('pass a sound project, found by -p or from inside it', () => {
    expect(toolwright(['check', '-p', desk], repository)).toMatchObject({
      status: 0,
      stdout: 'Checked 9 tools: no errors.\n',
    });
    expect(toolwright(['check'], join(desk, 'src')).status).toBe(0);
  });

  test('manifest prints the manifest and nothing else, also with warnings', () => {
    const { root, manifestText } = analyse({
      'a.ts': `${imports}export const a = toolify((/** @minimum 1 */ n: number) => n);`,
    });
    const { status, stdout, stderr } = toolwright(
      ['manifest', '-p', 'tsconfig.json', '--target', 'anthropic'],
      root,
    );
    expect([status, stdout]).toEqual([0, manifestText]);
    expect(stderr).toContain('warning provider_loses');
  });

  test.each(['check', 'manifest', 'inspect', 'graph'])('%s reports every error and fails', (command) => {
    const { status, stdout, stderr } = toolwright([command], createProject(broken));
    expect([status, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(
      /a\.ts:2:27 - error not_json[^]*b\.ts:2:\d+ - error unknown_argument[^]*Did you mean "key"\?[^]*Found 2 errors/,
    );
  });
});

test('help and mistakes in the command line', () => {
  const cwd = scratchFolder();
  expect(toolwright(['--help'], cwd)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('toolwright diff OLD.json NEW.json'),
  });
  expect(toolwright(['check', '--help'], cwd)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('-p TSCONFIG'),
  });
  expect(toolwright(['help', 'check'], cwd)).toEqual(toolwright(['check', '--help'], cwd));
  const mistakes = [
    [['chekc'], 'Did you mean "check"?'],
    [['check', '--fast'], "Unknown option '--fast'"],
    [['check', '-p', desk, '--target', 'opnai'], 'Did you mean "openai"?'],
    [['check'], 'no tsconfig.json'],
    [['build'], 'npx tsc --init'],
    [['inspect', 'tools.ts'], 'tools.ts is a source file'],
    [['build', 'tools.ts'], 'tools.ts is a source file'],
    [['check', '-p', 'tools.ts'], 'tools.ts is a source file'],
    [['graph', '-p', desk, '--out', '.'], 'Cannot write .'],
    [['init', join(desk, 'tsconfig.json')], 'There is no directory'],
    [['diff', 'one.json'], 'An argument is missing'],
  ] as const;
  for (const [args, message] of mistakes) {
    expect(toolwright([...args], cwd)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  }
  expect(toolwright(['check', '-p', 'gone.json'], cwd)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('does not exist'),
  });
});

test('inspect shows what the model gives and what is hidden, from a project or a manifest', () => {
  const { stdout } = toolwright(['inspect'], desk);
  expect(stdout).toMatch(/^ORDERS_search +filter +- +read +- +\d+ B\n +limit\?$/m);
  expect(stdout).toMatch(
    /^BILLING_refund +quote: \{ reason, order, policy \} or handle +quote ← BILLING_quote +write +- +\d+ B\n +key ← secret paymentsKey +\(destructive\)/m,
  );
  const file = join(scratchFolder(), 'saved manifest.json');
  writeFileSync(file, `\uFEFF${toolwright(['manifest'], desk).stdout.replaceAll('\n', '\r\n')}`);
  expect(toolwright(['inspect', file], repository).stdout).toBe(stdout);
});

test('graph prints Mermaid in which a prompt stays text', () => {
  const root = createProject({
    'a.ts': `${imports}export const first = toolify(() => 1);
      export const second = toolify((n: number, ok: boolean) => n, {
        use: [dependsOnTool(first, 'n'), dependsOnInterrupt('ok', { prompt: 'Sure"] --> <b>%%\\nend' }), dependsOnAwaitFor('other', { timing: 'before' })] });`,
  });
  expect(toolwright(['graph'], root).stdout.split('\n')).toEqual([
    'flowchart LR',
    '  n0["first"]',
    '  n1["second"]',
    '  n2[/"Sure#34;#93; --#62; #60;b#62;#37;#37;#10;end"/]',
    '  n3[["other"]]',
    '  n0 -->|"n"| n1',
    '  n2 -->|"ok"| n1',
    '  n1 -.->|"await each"| n3',
    '',
  ]);
});

test('graph writes the page to a file that is named as one', () => {
  const file = join(scratchFolder(), 'graph.html');
  toolwright(['graph', '--out', file], desk);
  expect(readFileSync(file, 'utf8')).toBe(toolwright(['graph', '--html'], desk).stdout);
});
