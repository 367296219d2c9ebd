import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository } from '../support/project.js';

test('the demo compiles the support desk, shows it and runs an agent on it', () => {
  const { scripts } = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));
  const { status, stdout, stderr } = spawnSync(scripts.demo, {
    cwd: repository,
    shell: true,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /THE MODEL GIVES[^]*Customer:[^]*ORDERS_lookup \{"id":"7"\}[^]*Refund to\?[^]*Allow BILLING_refund[^]*Agent: Sorry[^]*\{\{private:paymentsKey\}\}[^]*Refunds paid: 1\. The model saw the payments key: no/,
  );
  expect(stdout).not.toContain('4242');
});

test('the support desk type-checks', () => {
  const tsc = spawnSync(join(repository, 'node_modules/.bin/tsc'), ['-p', 'examples/support-desk'], {
    cwd: repository,
    encoding: 'utf8',
  });
  expect(tsc).toMatchObject({ stdout: '', status: 0 });
});

test('the example of search and code mode pauses its script, and sends no reminder twice', () => {
  const { status, stdout, stderr } = spawnSync(
    'node examples/many-tools/build.js && node examples/many-tools/dist/demo.js',
    {
      cwd: repository,
      shell: true,
      encoding: 'utf8',
    },
  );
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(
    /search_tools, run_code[^]*INVOICES_list\(\)[^]*Allow INVOICES_writeOff[^]*Reminded: 99, 199, 299, 399, 499\. Written off: 499\./,
  );
  expect(stdout).not.toContain('ROOMS');
});
