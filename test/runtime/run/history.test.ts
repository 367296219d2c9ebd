import { Toolbox } from 'toolwright';
import { expect, it, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, preamble, serialisingStore } from '../support.js';

const { module: m } = await compile(`${preamble}
const lookup = toolify((id: string) => ({ id, note: 'code-1234' }));
const refund = toolify((order: { id: string }, key: string, method: string) => order.id + ' ' + key, {
  permissions: ['write'], destructive: true,
  use: [dependsOnTool(lookup, 'order'), dependsOnPrivateData('key', 'key'), dependsOnInterrupt('method', { prompt: 'To?' })] });
const hang = toolify(() => new Promise<void>(() => log.push('hang')), { permissions: ['write'] });
export const tools = [lookup, refund, hang];
`);

const privateData = { key: 'sk-live-4242' };

it('history has each call with its inputs and its approver, redacted by what is private now', async () => {
  const box = new Toolbox({ tools: m.tools, privateData });
  const asked = await box.run([{ tool: 'refund', args: { order: { id: '7' } } }], { threadId: 't' });
  const paused = await box.resume(asked.id, answers(asked, 'card'));
  expect(await box.history(asked.id)).toMatchObject({
    status: 'waiting',
    interrupts: [{ kind: 'approval' }],
  });
  await box.resume(asked.id, answers(paused, true), { answeredBy: 'ada' });

  // The tools may have gone since.
  const reader = new Toolbox({ store: box.store, privateData: { code: 'code-1234' } });
  expect(await reader.history(asked.id)).toMatchObject({
    threadId: 't',
    status: 'ended',
    dryRun: false,
    calls: [
      {
        tool: 'refund',
        sources: { order: 1 },
        answers: { method: 'card' },
        approvedBy: 'ada',
        output: '7 {{private:key}}',
      },
      { tool: 'lookup', args: { id: '7' }, status: 'ok', output: { note: '{{private:code}}' } },
    ],
  });
  for (const id of ['absent', undefined]) await expect(box.history(id)).rejects.toThrow(`No run "${id}"`);
});

it('history does not wait for a running write, which is in doubt only once its process is gone', async () => {
  const { store, crash } = serialisingStore();
  const box = new Toolbox({ tools: m.tools, store });
  const invocation = box.begin();
  void invocation.run([{ tool: 'hang' }]);
  await vi.waitUntil(() => m.log.includes('hang'));
  expect(await box.history(invocation.id)).toMatchObject({
    status: 'running',
    calls: [{ isInDoubt: false }],
  });
  await crash();
  expect(await box.history(invocation.id)).toMatchObject({ status: 'waiting', calls: [{ isInDoubt: true }] });
});
