import { expect, test } from 'vitest';
import { imports } from '../support/analyse.js';
import { toolwright } from '../support/cli.js';
import { createProject, repository } from '../support/project.js';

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

test('ends when the call does, although the program keeps a connection open', () => {
  const root = createProject({
    'box.ts': `${imports}declare function setInterval(work: () => void, ms: number): void;
      setInterval(() => {}, 1000);
      export default new Toolbox({ tools: [function ping() { return 'pong'; }] });`,
  });
  expect(toolwright(['call', 'box.ts', 'ping'], root)).toMatchObject({ status: 0, stdout: '"pong"\n' });
});
