import { beforeAll, expect, test } from 'vitest';
import { changesBetween } from '../../../dist/plugin/cli/diff/tools.js';
import { analyse, imports } from '../../support/analyse.js';
import { toolwright } from '../../support/cli.js';
import { scratchFolder, writeFiles } from '../../support/project.js';

const cases: [before: string, after: string, changes: string[]][] = [
  ['(a: string) => 1', '(a: string) => 2', []],
  ['(a: string) => 1', '(a: string, b?: number) => 1', ['compatible: contract changed']],
  ['(a: string) => 1', '(a: string, b: number) => 1', ['breaking: input b is now required']],
  ['(a: string, b?: 1) => 1', '(a: string) => 1', ['breaking: input b no longer accepts this property']],
  ["(a: 'x' | 'y') => 1", "(a: 'x') => 1", ['breaking: input a no longer accepts "y"']],
  ["(a: 'x' | 'y') => 1", '(a: string | null) => 1', ['compatible: contract changed']],
  [
    '(a: { n: number }[]) => 1',
    '(a: { n: string }[]) => 1',
    ['breaking: input a[].n no longer accepts any number'],
  ],
  [
    '(/** @maximum 9 */ a: number) => 1',
    '(/** @maximum 5 */ a: number) => 1',
    ['breaking: input a no longer accepts values that break maximum 5'],
  ],
  [
    '(/** @maximum 5 @integer */ a: number) => 1',
    '(/** @maximum 9 */ a: number) => 1',
    ['compatible: contract changed'],
  ],
  [
    '(t: Tree<string | number>) => 1',
    '(t: Tree<string>) => 1',
    ['breaking: input t.value no longer accepts any number'],
  ],
  ['() => ({ a: 1 })', '() => ({ a: 1, b: 2 })', ['compatible: contract changed']],
  ['() => ({ a: 1, b: 2 })', '() => ({ a: 1 })', ['breaking: result.b may now be missing']],
  ['(): string => ""', '(): string | null => null', ['breaking: result may now be null']],
  ['() => 1', "() => 1, { permissions: ['read', 'export'] }", ['access: gains the permission export']],
  [
    "() => 1, { permissions: ['write'], destructive: true }",
    "() => 1, { permissions: ['write'] }",
    ['access: now writes without approval'],
  ],
  [
    '() => 1',
    "(k: string) => 1, { use: [dependsOnPrivateData('ssn', 'k')] }",
    ['access: gains the secret ssn'],
  ],
  [
    '() => 1',
    "(n: number) => 1, { use: [dependsOnTool('other', 'n', { resultScope: 'conversation' })] }",
    ['breaking: now needs a result of other'],
  ],
  ['() => 1', "() => 1, { name: 'renamed' }", ['breaking: renamed to renamed']],
  ['() => {}', "() => void fetch('/')", ['access: gains the effect http_read']],
  ["() => void fetch('/')", '() => {}', []],
  ['() => 1, { untrusted: true }', '() => 1', ['access: is no longer untrusted']],
  ['() => 1, { withhold: true }', '() => 1', ['access: no longer withholds its result']],
  ['() => 1', '() => 1, { withhold: true }', ['breaking: now withholds its result']],
  ['() => 1', '() => 1, { openWorld: true }', ['access: now reaches the open world']],
  ['() => 1, { openWorld: true }', '() => 1', ['access: is no longer guarded as openWorld']],
  [
    '() => 1, { needsApproval: true }',
    '() => 1, { needsApproval: () => true }',
    ['access: needs approval less often'],
  ],
  ['() => 1', '() => 1, { needsApproval: true }', ['compatible: needs approval more often']],
  [
    '() => 1, { timeoutMs: 5 }',
    "() => 1, { title: 'One', retries: 2 }",
    ['compatible: title is now "One"', 'compatible: has no timeoutMs now', 'compatible: retries is now 2'],
  ],
  [
    '() => 1, { destructive: true }',
    '() => 1, { destructive: true, needsApproval: true }',
    [
      'compatible: needs approval more often',
      'compatible: calls that wait for approval will be asked about again',
    ],
  ],
];

let manifests;
beforeAll(() => {
  manifests = [0, 1].map((side) => {
    const tools = cases.map((one, index) => `export const t${index} = toolify(${String(one[side])});`);
    return analyse({
      'a.ts': `${imports}interface Tree<T> { value: T; kids: Tree<T>[] }\n${tools.join('\n')}`,
    }).manifest;
  });
});

test.each(cases.map((one, index) => [...one, index] as const))(
  '%s → %s',
  (_before, _after, expected, index) => {
    const changes = changesBetween(manifests[0], manifests[1]).filter(({ tool }) => tool === `t${index}`);
    expect(changes.map(({ kind, text }) => `${kind}: ${text}`)).toEqual(expected);
  },
);

test('the exit code is for CI', () => {
  const cwd = scratchFolder();
  const pick = (...names: string[]) =>
    JSON.stringify({ ...manifests[1], tools: manifests[1].tools.filter(({ name }) => names.includes(name)) });
  writeFiles(cwd, {
    'one.json': pick('t0'),
    'moved.json': pick('t0').replace('a.ts', 'src/b.ts'),
    'two.json': pick('t0', 't1'),
    'secret.json': pick('t0', 't15'),
    'newer.json': '{ "version": 2 }',
    'other.json': '[',
  });
  const diff = (...files: string[]) => toolwright(['diff', ...files], cwd);
  expect(diff('one.json', 'moved.json')).toMatchObject({ status: 0, stdout: 'No changes.\n' });
  expect(diff('one.json', 'two.json')).toMatchObject({
    status: 0,
    stdout: 'Compatible changes:\n  t1: added\n',
  });
  expect(diff('two.json', 'one.json')).toMatchObject({
    status: 1,
    stdout: 'Breaking changes:\n  t1: removed\n',
  });
  expect(diff('one.json', 'secret.json')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('t15: gains the secret ssn'),
  });
  expect(diff('one.json', 'newer.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('newer Toolwright'),
  });
  expect(diff('one.json', 'other.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('other.json as JSON'),
  });
});
