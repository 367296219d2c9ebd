import { memoryStore, DryRunOutcome, Toolbox, ToolError } from 'toolwright';
import { createActivities, TemporalToolbox } from 'toolwright/temporal';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows, compileDesk, REFUND, startDeployableWorker } from './support/workers.js';

const EXTRAS = `
import { memoryStore, dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, toolify, type ToolContext } from 'toolwright';

export const seen: unknown[] = [];

export const echo = toolify((text: string) => (seen.push(text), text));

export const leak = toolify((key: string): string => {
  throw new Error('401 for ' + key, { cause: new Error(btoa(key)) });
}, { use: [dependsOnPrivateData('paymentsKey', 'key')] });

export const signIn = toolify((pin: string) => (seen.push(pin), 'Signed in with ' + pin), {
  use: [dependsOnInterrupt('pin', { prompt: 'PIN?', inputType: 'password' })],
});

export const mail = toolify((to: string) => (seen.push(to), to), {
  use: [dependsOnInterrupt('to', { prompt: 'To?', inputType: 'email' })],
});

export const count = toolify((many: number) => many, {
  use: [dependsOnInterrupt('many', { prompt: 'How many?', handler: (_prompt, { error }) => (error ? '3' : 'some') })],
});

export const hang = toolify((context: ToolContext) => new Promise<void>((resolve) => {
  seen.push('started');
  context.signal.addEventListener('abort', () => (seen.push('aborted'), resolve()));
}), { permissions: ['write'] });

export const choose = toolify((colour: string) => colour);

export const paint = toolify((colour: string) => 'Painted ' + colour, {
  use: [dependsOnTool(choose, 'colour', { resultScope: 'conversation' })],
});

export const extras = [echo, leak, signIn, mail, count, hang, choose, paint];
`;

const privateData = { paymentsKey: 'sk-live-51Hq7-payments', owner: 'owner@secret.example' };
const PIN = 'correct-horse-battery';
const activities = { heartbeatTimeout: 3000 };

let temporal: Awaited<ReturnType<typeof startTemporal>>;
let desk;
let backend;
let runs: TemporalToolbox;
let worker: Awaited<ReturnType<typeof startDeployableWorker>>;
const events: unknown[] = [];
const ownData = new Map<string, () => Record<string, unknown>>();

function deploy(module, options = {}) {
  const tools = [...module.deskTools(backend), ...(module.extras ?? [])];
  const box = new Toolbox({
    tools,
    privateData,
    store: memoryStore(),
    onEvent: (event) => events.push(event),
    ...options,
  });
  worker.deploy(createActivities(box, { privateData: ({ id }) => ownData.get(id)?.() }));
}

beforeAll(async () => {
  temporal = await startTemporal();
  worker = await startDeployableWorker(temporal.address, await bundleWorkflows());
  desk = (await compileDesk(EXTRAS)).module;
  runs = new TemporalToolbox(temporal.client, { taskQueue: 'desk', privateData, activities });
});

afterAll(async () => {
  await worker?.stop();
  await temporal?.stop();
});

beforeEach(() => {
  backend = new desk.Backend();
  desk.seen.length = events.length = 0;
  deploy(desk);
});

async function untilApproval(options = {}) {
  const asked = await runs.run(REFUND, options);
  return runs.resume(asked.id, answer(asked, 'card'));
}

describe('a run', () => {
  test.each([false, true])('gives what a toolbox gives at each step, with dryRun: %s', async (dryRun) => {
    const box = new Toolbox({ tools: desk.deskTools(new desk.Backend()), privateData });
    let local = await box.run(REFUND, { dryRun });
    let remote = await runs.run(REFUND, { dryRun, id: local.id });
    for (const value of dryRun ? ['card'] : ['card', true]) {
      expect(remote).toEqual(local);
      remote = await runs.resume(remote.id, answer(remote, value));
      local = await box.resume(local.id, answer(local, value));
    }
    expect(remote).toEqual(local);
    expect(remote.status).toBe('completed');
    expect(remote.calls[0].output instanceof DryRunOutcome).toBe(dryRun);
    expect((remote.calls[2].output as { placedAt: unknown }).placedAt).toBeInstanceOf(Date);
    expect(backend.refunds).toHaveLength(dryRun ? 0 : 1);
  });

  test('reports bad calls as a toolbox does', async () => {
    const calls = [
      { tool: 'nope' },
      { tool: 'ORDERS_lookup', args: { id: [] } },
      { tool: 'ORDERS_search', args: '{"filter":' },
      { tool: 'TICKETS_open', args: { subject: 'Late' } },
      { tool: 'BILLING_quote', args: { reason: 'late' } },
    ];
    const local = await new Toolbox({ tools: desk.deskTools(backend) }).run(calls, { grants: ['read'] });
    expect(await runs.run(calls, { grants: ['read'], id: local.id })).toEqual(local);
    expect(local.calls[3].error!.code).toBe('permission_denied');
  });

  test('starts once for one id', async () => {
    const start = () => runs.run([{ tool: 'echo', args: { text: 'once' } }], { id: 'only' });
    const [first, second] = await Promise.all([start(), start()]);
    expect([second, await start()]).toEqual([first, first]);
    expect(desk.seen).toEqual(['once']);
  });

  test("tells the worker's onEvent of each body", async () => {
    const { id } = await runs.run([{ tool: 'echo', args: { text: 'hello' } }]);
    expect(events).toMatchObject([
      { type: 'call_start', runId: id, tool: 'echo', args: { text: 'hello' } },
      { type: 'call_end', runId: id, status: 'ok', output: 'hello' },
    ]);
  });

  test("uses a thread's results from the toolbox's store", async () => {
    await runs.run([{ tool: 'choose', args: { colour: 'red' } }], { threadId: 't' });
    expect((await runs.run([{ tool: 'paint' }], { threadId: 't' })).calls[0].output).toBe('Painted red');
    expect((await runs.run([{ tool: 'paint' }], { threadId: 'u' })).status).toBe('failed');
  });

  test('can be started and answered with Temporal alone', async () => {
    const options = { taskQueue: 'desk', workflowId: 'plain', args: [{ calls: [{ tool: 'mail' }] }] };
    const handle = await temporal.client.workflow.start('toolwrightRun', options);
    const answers = answer(await handle.executeUpdate('toolwright.wait'), 'to@example.com');
    await handle.executeUpdate('toolwright.resume', { args: [{ answers }] });
    expect(await handle.result()).toMatchObject({
      status: 'completed',
      calls: [{ output: 'to@example.com' }],
    });
  });

  test('that does not exist, or is asked for wrongly, gives a clear error', async () => {
    await expect(runs.resume('nothing')).rejects.toThrow('Temporal has no run "nothing"');
    await expect(runs.state('nothing')).rejects.toThrow('Temporal has no run "nothing"');
    await expect(runs.run([{ tool: desk.echo }])).rejects.toThrow('gives its tool by name');
    await expect(runs.run([], { maxConcurrency: 0 })).rejects.toThrow('maxConcurrency must be');
    const cycle: unknown[] = [];
    cycle.push(cycle);
    await expect(runs.run([{ tool: 'echo', args: cycle }])).rejects.toThrow('hold a cycle');
    const args = [{ version: 2, calls: [] }];
    await temporal.client.workflow.start('toolwrightRun', { taskQueue: 'desk', workflowId: 'newer', args });
    await expect(runs.wait('newer')).rejects.toThrow('newer Toolwright');
  });
});

describe('answers', () => {
  test('that are bad are refused, and leave no trace', async () => {
    const asked = await runs.run(REFUND);
    const refusal = await runs.resume(asked.id, answer(asked, 'cheque')).catch((error) => error);
    expect(refusal).toBeInstanceOf(ToolError);
    expect(refusal).toMatchObject({
      code: 'invalid_answer',
      message: expect.stringContaining('card, credit'),
    });
    await expect(runs.resume(asked.id, { ...answer(asked, 'card'), other: 1 })).rejects.toThrow(
      'no interrupt',
    );
    expect(await temporal.historyText(asked.id)).not.toMatch(/cheque|toolwright\.resume/);
    expect(await runs.wait(asked.id)).toEqual(asked);
  });

  test('that are repeated or concurrent run nothing again', async () => {
    const paused = await untilApproval();
    const approve = () => runs.resume(paused.id, answer(paused, true));
    const outcomes = await Promise.all([approve(), approve(), approve()]);
    outcomes.push(await approve(), await runs.resume(paused.id, answer(paused, false)));
    expect(outcomes).toEqual(Array(5).fill(outcomes[0]));
    expect(outcomes[0].status).toBe('completed');
    expect(backend.refunds).toHaveLength(1);
  });

  test('record who approved, and approvals expire', async () => {
    deploy(desk, { approvalTtlMs: 3_600_000 });
    const paused = await untilApproval();
    expect(Date.parse(paused.interrupts[0].expiresAt!)).toBeGreaterThan(Date.now());
    const approved = await runs.resume(paused.id, answer(paused, true), { answeredBy: 'user-12' });
    expect(approved.calls[0]).toMatchObject({ status: 'ok', approvedBy: 'user-12' });

    backend = new desk.Backend();
    deploy(desk, { approvalTtlMs: 1 });
    const stale = await untilApproval();
    expect((await runs.resume(stale.id, answer(stale, true))).calls[0].error!.message).toContain('expired');
    expect(backend.refunds).toEqual([]);
  });

  test('are put down to the person who gave them, however they overlap', async () => {
    const paused = await untilApproval();
    const [, approved] = await Promise.all([
      runs.resume(paused.id, {}, { answeredBy: 'onlooker' }),
      runs.resume(paused.id, answer(paused, true), { answeredBy: 'approver' }),
      runs.resume(paused.id, {}, { answeredBy: 'onlooker' }),
    ]);
    expect(approved.calls[0].approvedBy).toBe('approver');
  });

  test('may decline', async () => {
    const paused = await untilApproval();
    expect(paused.interrupts[0].plan).toBeInstanceOf(DryRunOutcome);
    const { calls } = await runs.resume(paused.id, answer(paused, 'no'));
    expect(calls[0].error!.code).toBe('approval_denied');
    expect(backend.refunds).toEqual([]);
  });

  test("come from a tool's handler or the toolbox's, on a worker", async () => {
    expect((await runs.run([{ tool: 'count' }])).calls[0].output).toBe(3);
    deploy(desk, { onInterrupt: (_prompt, { plan }) => (plan instanceof DryRunOutcome ? true : 'credit') });
    expect((await runs.run(REFUND)).status).toBe('completed');
    expect(backend.refunds).toMatchObject([{ method: 'credit' }]);
  });

  test('that are awaited can be queried and listed', async () => {
    const { id, calls, interrupts } = await untilApproval({ threadId: 'listed' });
    const state = { id, threadId: 'listed', status: 'paused', calls, interrupts };
    expect(await runs.state(id)).toEqual(state);
    const list = async () => {
      const states: unknown[] = [];
      for await (const one of runs.waiting()) states.push(one);
      return states;
    };
    await expect.poll(list, { timeout: 30_000 }).toContainEqual(state);
    await runs.cancel(id);
    expect(await list()).not.toContainEqual(expect.objectContaining({ id }));
  });
});

describe('cancelling', () => {
  test('ends a paused run for good', async () => {
    const paused = await untilApproval();
    const cancelled = await runs.cancel(paused.id);
    expect(cancelled).toMatchObject({ status: 'failed', interrupts: [] });
    expect(cancelled.calls[0].error!.code).toBe('aborted');
    expect((await temporal.client.workflow.getHandle(paused.id).describe()).status.name).toBe('CANCELLED');
    expect(await runs.resume(paused.id, answer(paused, true))).toEqual(cancelled);
    expect(await runs.cancel(paused.id)).toEqual(cancelled);
    expect(backend.refunds).toEqual([]);
  });

  test('ends a run that has planned nothing yet', async () => {
    ownData.set('early', () => {
      throw new Error('Not yet');
    });
    const id = await runs.start(REFUND, { id: 'early' });
    const box = new Toolbox({ tools: desk.deskTools(backend), privateData });
    const { calls } = await box.run(REFUND, { signal: AbortSignal.abort() });
    expect(await runs.cancel(id)).toEqual({ id, status: 'failed', calls: calls.slice(0, 3), interrupts: [] });
  });

  test("reaches a running tool's signal", async () => {
    const id = await runs.start([{ tool: 'hang' }]);
    const waiting = runs.wait(id);
    await expect.poll(() => desk.seen, { timeout: 30_000 }).toEqual(['started']);
    expect((await runs.state(id)).status).toBe('running');
    const cancelled = await runs.cancel(id);
    expect(cancelled.calls[0].error!.message).toContain('may have taken effect');
    expect(await waiting).toEqual(cancelled);
    await expect.poll(() => desk.seen, { timeout: 30_000 }).toEqual(['started', 'aborted']);
  });
});

describe('a deploy', () => {
  const changeRefund = (text: string) => text.replace(`'card' | 'credit'`, `'card' | 'credit' | 'cash'`);

  test("that changed a pending tool's question asks again, and one that changed its description does not", async () => {
    const paused = await untilApproval();
    const other = await untilApproval();
    deploy((await compileDesk('', changeRefund)).module);
    const again = await runs.resume(paused.id, answer(paused, true));
    expect(again.interrupts).toMatchObject([{ choices: ['card', 'credit', 'cash'] }]);
    expect(backend.refunds).toEqual([]);
    await runs.cancel(paused.id);

    deploy((await compileDesk('', (text) => text.replace('Pay the quoted', 'Pay out the'))).module);
    expect((await runs.resume(other.id, answer(other, true))).status).toBe('completed');
  });

  test('between two activities blocks the run, and does not leave a write in doubt', async () => {
    const changed = (
      await compileDesk('', (text) =>
        text.replace('PermissionFlag.WRITE })', 'PermissionFlag.WRITE, idempotent: true })'),
      )
    ).module;
    deploy(desk, { onEvent: () => deploy(changed) });
    const id = await runs.start([REFUND[2], { tool: 'TICKETS_open', args: { subject: 'Late' } }]);
    await expect(runs.wait(id)).rejects.toThrow(/^TICKETS_open has changed/);
    expect(await runs.state(id)).toMatchObject({
      status: 'blocked',
      reason: expect.stringContaining('intact'),
    });
    deploy(desk);
    expect((await runs.resume(id)).status).toBe('completed');
    expect(backend.tickets).toHaveLength(1);
  });

  test('that narrowed the grants is obeyed', async () => {
    const paused = await untilApproval();
    deploy(desk, { grants: ['read'] });
    expect((await runs.resume(paused.id, answer(paused, true))).calls[0].error!.code).toBe(
      'permission_denied',
    );
  });
});

describe('private data', () => {
  async function expectHidden(id: string, ...secrets: string[]) {
    const history = await temporal.historyText(id);
    expect(history).toContain('{{private:');
    for (const secret of secrets)
      for (const form of [secret, btoa(secret)]) expect(history).not.toContain(form);
  }

  test('stays out of results and errors', async () => {
    const paused = await untilApproval();
    const { calls } = await runs.resume(paused.id, answer(paused, true));
    expect(backend.refunds[0].gatewayLog).toContain(privateData.paymentsKey);
    expect(calls[0].output).toMatchObject({ gatewayLog: 'POST /refunds?key={{private:paymentsKey}} 201' });
    await expectHidden(paused.id, privateData.paymentsKey);

    const failed = await runs.run([{ tool: 'leak' }]);
    expect(failed.calls[0].error!.message).toBe('401 for {{private:paymentsKey}}: {{private:paymentsKey}}');
    await expectHidden(failed.id, privateData.paymentsKey);
  });

  test('in arguments and answers reaches the tool, and not the history', async () => {
    const text = `Use ${privateData.paymentsKey}`;
    const asked = await runs.run([{ tool: 'echo', args: JSON.stringify({ text }) }, { tool: 'mail' }]);
    await expect(runs.resume(asked.id, answer(asked, privateData.paymentsKey))).rejects.toThrow(
      'email address',
    );
    await runs.resume(asked.id, answer(asked, privateData.owner));
    expect(desk.seen).toEqual([text, privateData.owner]);
    await expectHidden(asked.id, ...Object.values(privateData));
  });

  test('holds a password, which is refused as an answer', async () => {
    const asked = await runs.run([{ tool: 'signIn' }]);
    await expect(runs.resume(asked.id, answer(asked, PIN))).rejects.toThrow('private value "pin"');
    ownData.set(asked.id, () => ({ pin: PIN }));
    const { calls } = await runs.resume(asked.id, answer(asked, true));
    expect(desk.seen).toEqual([PIN]);
    expect(calls[0].output).toBe('Signed in with {{private:pin}}');
    await expectHidden(asked.id, PIN);
  });

  test('that cannot be fetched blocks the run without quoting the error', async () => {
    ownData.set('vault', () => {
      throw new Error(`No entry for ${PIN}`);
    });
    await expect(runs.run(REFUND, { id: 'vault' })).rejects.toThrow("could not get this run's private data");
    ownData.clear();
    expect((await runs.resume('vault')).status).toBe('paused');
    expect(await temporal.historyText('vault')).not.toContain(PIN);
  });

  test("stays out of a store's error", async () => {
    const readThread = () => Promise.reject(new Error(`Cannot connect with ${privateData.paymentsKey}`));
    deploy(desk, { store: { ...memoryStore(), readThread } });
    const once = new TemporalToolbox(temporal.client, { taskQueue: 'desk', activities: { maxAttempts: 1 } });
    const id = await once.start([{ tool: 'paint' }], { threadId: 't' });
    await expect(once.wait(id)).rejects.toThrow('Cannot connect with {{private:paymentsKey}}');
    expect((await once.cancel(id)).calls[0].error!.code).toBe('aborted');
    await expectHidden(id, privateData.paymentsKey);
  });

  test("is nowhere in the server's database", async () => {
    const paused = await untilApproval();
    await runs.resume(paused.id, answer(paused, true));
    const stored = await temporal.databaseText();
    expect(stored.includes('POST /refunds?key={{private:paymentsKey}}')).toBe(true);
    expect([...Object.values(privateData), PIN].filter((secret) => stored.includes(secret))).toEqual([]);
  });
});
