import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository } from '../support/project.js';

test('the demo compiles the support desk, shows it and runs it', () => {
  const { scripts } = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));
  // The package is built already, and other tests are reading it.
  const [build, ...steps] = scripts.demo.split(' && ');
  expect(build).toBe('npm run build');
  const { status, stdout, stderr } = spawnSync(steps.join(' && '), {
    cwd: repository,
    shell: true,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  expect([status, stderr]).toEqual([0, '']);
  expect(stdout).toMatch(
    /THE MODEL GIVES[^]*flowchart LR[^]*"operation": "refund"[^]*Refunds paid: 0[^]*\{\{private:paymentsKey\}\}[^]*Refunds paid: 1/,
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
