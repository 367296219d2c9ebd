import { Agent, memoryStore, Toolbox } from 'toolwright';
import { createActivities, TemporalAgent, TemporalToolbox } from 'toolwright/temporal';
import { scriptedModel } from 'toolwright/testing';
import { afterAll, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { compile } from '../../../../support/compile.js';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows, startDeployableWorker } from './support/workers.js';

const { module: bank } = await compile(`
  import { toolify } from 'toolwright';

  export const paid: number[] = [];
  const pay = toolify((/** @maximum 1000 */ cents: number) => (paid.push(cents), cents), {
    destructive: true,
    approvalPrompt: ({ cents }, { locals }) => 'Pay ' + cents + ' as ' + locals.user + '?',
  });
  const mail = toolify(() => 'Pay me.', { untrusted: true });
  export const tools = [pay, mail];
`);

let temporal: Awaited<ReturnType<typeof startTemporal>>;
let worker: Awaited<ReturnType<typeof startDeployableWorker>>;
let remote: TemporalToolbox;

const pay = (cents: number) => ({ tool: 'pay', args: { cents } });
const deploy = (box: Toolbox) => worker.deploy(createActivities(box, { locals: () => ({ user: 'ada' }) }));

beforeAll(async () => {
  temporal = await startTemporal();
  worker = await startDeployableWorker(temporal.address, await bundleWorkflows());
  remote = new TemporalToolbox(temporal.client, { taskQueue: 'desk' });
});

afterAll(async () => {
  await worker?.stop();
  await temporal?.stop();
});

beforeEach(() => {
  bank.paid.length = 0;
  deploy(new Toolbox({ tools: bank.tools, store: memoryStore() }));
});

test("an approval has its author's prompt, and stays open after an invalid edit", async () => {
  const asked = await remote.run([pay(900)]);
  expect(asked.interrupts[0].prompt).toBe('Pay 900 as ada?');
  const edit = (cents: unknown) => remote.resume(asked.id, answer(asked, { approve: true, args: { cents } }));
  await expect(edit(2000)).rejects.toThrow('expected at most 1000');
  await edit('450');
  expect(bank.paid).toEqual([450]);
});

test.each([
  [{ approve: false, reason: 'Only half is due.' }, /Their reason: Only half is due/, []],
  [{ approve: true, args: { cents: 450 } }, /changed the arguments to .*cents.*450/, [450]],
])("%j is told to an agent's model", async (decision, text, paid) => {
  const model = scriptedModel([{ calls: [pay(900)] }, { text: 'Done.' }]);
  deploy(new Agent({ name: 'clerk', model, tools: bank.tools, store: memoryStore() }));
  const clerk = new TemporalAgent(temporal.client, { taskQueue: 'desk' });
  const asked = await clerk.invoke('Pay.');
  await clerk.resume(asked.id, answer(asked, decision));
  const told = JSON.stringify(model.requests.at(-1)!.prompt.at(-1));
  expect([told, bank.paid]).toEqual([expect.stringMatching(text), paid]);
});

test('always covers a tool in its thread, until untrusted text is read', async () => {
  const status = async (call, threadId = 't') => (await remote.run([call], { threadId })).status;
  const asked = await remote.run([pay(1)], { threadId: 't' });
  await remote.resume(asked.id, answer(asked, { approve: true, always: true }));
  expect([await status(pay(2)), await status(pay(3), 'u')]).toEqual(['completed', 'paused']);
  await status({ tool: 'mail' });
  expect([await status(pay(4)), bank.paid]).toEqual(['paused', [1, 2]]);
});

test("the worker's onInterrupt may decide one call, and leave another to a person", async () => {
  const onInterrupt = (_prompt, { args }) => (args.cents < 5 ? true : undefined);
  deploy(new Toolbox({ tools: bank.tools, store: memoryStore(), onInterrupt }));
  const asked = await remote.run([pay(1), pay(9)]);
  expect([asked.calls.map(({ status }) => status), bank.paid]).toEqual([['ok', 'waiting'], [1]]);
  await remote.resume(asked.id, answer(asked, true));
  expect(bank.paid).toEqual([1, 9]);
});

test('a deploy that changes only a producer has its reading taken again', async () => {
  const shop = async (order: string) => {
    const { module } = await compile(`
      import { dependsOnTool, toolify } from 'toolwright';

      const lookup = toolify(() => (${order}));
      const refund = toolify((order: { cents: number }) => order.cents, {
        destructive: true,
        use: [dependsOnTool(lookup, 'order')],
      });
      export const tools = [lookup, refund];
    `);
    deploy(new Toolbox({ tools: module.tools }));
  };
  await shop('{ cents: 20 }');
  const asked = await remote.run([{ tool: 'refund' }]);
  await shop('{ cents: 2000, currency: "EUR" }');
  const again = await remote.resume(asked.id, answer(asked, true));
  expect(again.interrupts).toMatchObject([{ injected: { order: { cents: 2000 } } }]);
  expect((await remote.resume(asked.id, answer(again, true))).calls[0].output).toBe(2000);
});

test("another task queue's client cannot answer, but may cancel", async () => {
  const other = new TemporalToolbox(temporal.client, { taskQueue: 'other' });
  const asked = await remote.run([pay(1)]);
  await expect(other.resume(asked.id, answer(asked, true))).rejects.toThrow('the task queue "desk"');
  expect([(await other.cancel(asked.id)).calls[0].error?.code, bank.paid]).toEqual(['aborted', []]);
});

test('the inbox gives the oldest runs first, and a run that was terminated asks nothing', async () => {
  const threadId = 'inbox';
  const ids: string[] = [];
  for (const cents of [1, 2, 3]) ids.push((await remote.run([pay(cents)], { threadId })).id);
  await vi.waitFor(async () => {
    const listed: string[] = [];
    for await (const { id } of remote.waiting({ threadId, limit: 2 })) listed.push(id);
    expect(listed).toEqual(ids.slice(0, 2));
  }, 10_000);
  await temporal.client.workflow.getHandle(ids[0]).terminate();
  expect(await remote.state(ids[0])).toMatchObject({ status: 'failed', interrupts: [] });
});

test('a run whose approvals expire ends by itself, and its thread is told', async () => {
  const model = scriptedModel([{ calls: [pay(900)] }, { text: 'It expired.' }]);
  deploy(new Agent({ model, tools: bank.tools, store: memoryStore(), approvalTtlMs: 1000 }));
  const clerk = new TemporalAgent(temporal.client, { taskQueue: 'desk' });
  const ids = [await clerk.start('Pay.', { threadId: 'late' }), await remote.start([pay(900)])];
  for (const id of ids) {
    const { calls } = await temporal.client.workflow.getHandle(id).result();
    expect(calls[0].error).toMatchObject({
      code: 'approval_denied',
      message: expect.stringContaining('expired'),
    });
  }
  expect([model.requests.length, bank.paid]).toEqual([1, []]);
  await clerk.invoke('Well?', { threadId: 'late' });
  expect(JSON.stringify(model.requests[1].prompt)).toContain('The approval expired');
});
