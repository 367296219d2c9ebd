import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { imports } from '../../support/analyse.js';
import { toolwright } from '../../support/cli.js';
import { createProject, repository } from '../../support/project.js';

const call = (args: string[], input = '') =>
  toolwright(['call', 'examples/support-desk/src/desk.ts', ...args], repository, input);

const refund = ['BILLING_refund', 'BILLING_quote', '{"reason":"late"}', 'ORDERS_lookup', '{"id":"7"}'];

test('prints the output as JSON', () => {
  const { status, stdout } = call(['ORDERS_lookup', '{"id":"8"}']);
  expect([status, JSON.parse(stdout)]).toMatchObject([0, { id: '8', placedAt: '2026-01-15T16:05:00.000Z' }]);
});

test('asks its questions, and hides the secret', () => {
  const { status, stdout, stderr } = call(refund, 'credit\nyes\n');
  expect(stderr).toContain('Refund to?');
  expect([status, JSON.parse(stdout)]).toMatchObject([
    0,
    { amount: 6300, method: 'credit', gatewayLog: expect.stringContaining('{{private:paymentsKey}}') },
  ]);
  expect(call(refund, 'credit\nno\n')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('approval_denied'),
  });
});

test('--dry-run prints the plan', () => {
  const { status, stdout } = call([...refund, '--dry-run'], 'card\n');
  expect([status, JSON.parse(stdout).plans]).toMatchObject([
    0,
    [{ operation: 'refund', target: 'orders/7' }],
  ]);
});

test('says what is wrong', () => {
  expect(call(['ORDERS_lookup', '{"id":7}'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('invalid_arguments'),
  });
  expect(call(['ORDERS_lokup'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean "ORDERS_lookup"?'),
  });
  const root = createProject({ 'none.ts': 'export default 1;' });
  expect(toolwright(['call', 'none.ts', 'a'], root)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('must export a toolbox'),
  });
  expect(toolwright(['call', 'gone.ts', 'a'], root)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no file gone.ts'),
  });
});

test.each([[`'{id:7}'`], ['{id:7}'], [`'{id:`, `7}'`]])(
  'says how to quote when a Windows shell has made %s of the JSON',
  (...words) => {
    const { status, stderr } = call(['ORDERS_lookup', ...words]);
    expect(status).toBe(2);
    expect(stderr).toMatch(/cmd\.exe +"\{\\"id\\":\\"7\\"\}"/);
  },
);

test('takes the arguments from a file, and reads files that PowerShell saved as UTF-16', () => {
  const root = createProject({ 'list.json': '[]' });
  const save = (name, text) => writeFileSync(join(root, name), `\uFEFF${text}\r\n`, 'utf16le');
  save(
    'box.ts',
    `${imports}// Café €\r\nexport default new Toolbox({ tools: [function echo(text: string) { return text; }] });`,
  );
  save('args.json', '{ "text": "é 7" }');
  expect(toolwright(['call', 'box.ts', 'echo', 'args.json'], root)).toMatchObject({
    status: 0,
    stdout: '"é 7"\n',
  });
  expect(toolwright(['call', 'box.ts', 'echo', 'list.json'], root).stderr).toContain(
    'does not hold a JSON object',
  );

  const { stdout } = toolwright(['manifest'], root);
  expect(JSON.parse(stdout).tools).toHaveLength(1);
  save('manifest.json', stdout);
  expect(toolwright(['inspect', 'manifest.json'], root)).toEqual(toolwright(['inspect'], root));
});

test('ends when the call does, although the program keeps a connection open', () => {
  const root = createProject({
    'box.ts': `${imports}declare function setInterval(work: () => void, ms: number): void;
      setInterval(() => {}, 1000);
      export default new Toolbox({ tools: [function ping() { return 'pong'; }] });`,
  });
  expect(toolwright(['call', 'box.ts', 'ping'], root)).toMatchObject({ status: 0, stdout: '"pong"\n' });
});

const noisy = {
  'box.ts': `${imports}declare function setInterval(work: () => void, ms: number): void;
    setInterval(() => {}, 1000);
    console.log('connected');
    function repeat(times: number) { console.log('working'); return 'x'.repeat(times); }
    const leak = toolify((key: string) => {
      throw new Error('refused ' + key);
    }, { use: [dependsOnPrivateData('k', 'key')] });
    export default new Toolbox({ tools: [repeat, leak], privateData: { k: 'sk-4242' } });`,
};

test('keeps what the program logs out of the JSON, and writes all of a long result', () => {
  expect(toolwright(['call', 'box.ts', 'repeat', '{"times":500000}'], createProject(noisy))).toEqual({
    status: 0,
    stdout: `"${'x'.repeat(500_000)}"\n`,
    stderr: 'connected\nworking\n',
  });
});

test('shows where a tool threw, without the secret', () => {
  const { status, stderr } = toolwright(['call', 'box.ts', 'leak'], createProject(noisy));
  expect(status).toBe(1);
  expect(stderr).toMatch(/refused \{\{private:k\}\}\n +at .*box\.ts:7:/);
  expect(stderr).not.toContain('sk-4242');
});

test.each([
  [['box.ts', 'repaet'], 'Did you mean "repeat"?'],
  [['box.ts', 'repeat', '1', '2'], 'After repeat comes 1, which is neither a JSON object'],
  [['box.ts', 'repeat', '{times:1}'], 'After repeat comes {times:1}, which is neither a JSON object'],
  [['.', 'repeat'], 'There is no file .'],
])('ends on the mistake in %j, although the program keeps a connection open', (args, message) => {
  expect(toolwright(['call', ...args], createProject(noisy))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
