import { Agent, memoryStore, type Store, Swarm, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { PATIENCE } from '../../support/patience.js';

const { module } = await compile(`
  import { dependsOnInterrupt, dependsOnPrivateData, dependsOnTool, toolify, type ToolContext } from 'toolwright';

  export const world = { keys: [] as string[], reads: 0, mailed: [] as unknown[], gate: Promise.resolve() };

  export const read = toolify(() => ++world.reads);
  export const pay = toolify(async (cents: number, context: ToolContext): Promise<{ receipt: string; at: Date }> => {
    world.keys.push(context.idempotencyKey);
    await world.gate;
    return { receipt: 'r-' + cents, at: new Date(0) };
  }, { permissions: ['write'], destructive: true });
  export const mail = toolify((paid: { receipt: string; at: Date }) => void world.mailed.push(paid),
    { permissions: ['write'], use: [dependsOnTool(pay, 'paid')] });
  export const comment = toolify((text?: string) => text ?? 'none',
    { use: [dependsOnInterrupt('text', { prompt: 'Comment?' })] });
  export const login = toolify((key: string, /** @format password */ password: string) => key + ' ' + password,
    { destructive: true, use: [dependsOnPrivateData('key', 'key'), dependsOnInterrupt('password', { prompt: 'Password?' })] });
`);
const { world, read, pay, mail, comment, login } = module;
const job = [{ tool: 'pay', args: { cents: 5 } }, { tool: 'mail' }];

/** A durable store whose writes can be made to fail. A new toolbox on it stands for a new process. */
function setUp() {
  const data = memoryStore();
  const disk = { written: [] as { type: string }[], failsOn: '' };
  const guard = (claim) =>
    claim && {
      ...claim,
      async append(records) {
        if (records.some(({ type }) => type === disk.failsOn)) throw new Error('The disk failed.');
        disk.written.push(...records);
        await claim.append(JSON.parse(JSON.stringify(records)));
      },
    };
  const store: Store = {
    ...data,
    durable: true,
    create: (id, threadId) => data.create(id, threadId).then(guard),
    claim: (id, from) => data.claim(id, from).then(guard),
  };
  const restart = (options = {}) =>
    new Toolbox({
      tools: [read, pay, mail, comment, login],
      store,
      privateData: { key: 'api-key-1234' },
      ...options,
    });
  return { disk, store, restart };
}

/** A run whose payment was made and never recorded. */
async function inDoubt(calls = job, options = {}) {
  const { disk, store, restart } = setUp();
  const { id, interrupts } = await restart(options).run(calls);
  disk.failsOn = 'ended';
  await expect(restart().resume(id, { [interrupts[0].id]: true })).rejects.toThrow('The disk failed.');
  disk.failsOn = '';
  return { id, disk, store, restart };
}

beforeEach(() => void Object.assign(world, { keys: [], reads: 0, mailed: [], gate: Promise.resolve() }));
afterEach(() => void vi.useRealTimers());

describe('after a crash', () => {
  test('a read-only call runs again', async () => {
    const { disk, store, restart } = setUp();
    disk.failsOn = 'ended';
    await expect(restart().run([{ tool: 'read' }])).rejects.toThrow('The disk failed.');
    disk.failsOn = '';
    const [{ id }] = await store.waiting();
    expect((await restart().resume(id)).calls).toMatchObject([{ status: 'ok', output: 2 }]);
  });

  test('a body whose start could not be stored was not entered', async () => {
    const { disk, restart } = setUp();
    disk.failsOn = 'started';
    await expect(restart({ destructive: 'allow' }).run([...job, { tool: 'read' }])).rejects.toThrow(
      'The disk failed.',
    );
    expect([world.keys, world.reads]).toEqual([[], 0]);
  });

  test('an answer from a handler is kept', async () => {
    const { disk, store, restart } = setUp();
    disk.failsOn = 'started';
    const run = restart({ onInterrupt: () => true }).run(job, { answeredBy: 'user-1' });
    await expect(run).rejects.toThrow('The disk failed.');
    disk.failsOn = '';
    const [{ id }] = await store.waiting();
    expect((await restart().resume(id)).calls[0]).toMatchObject({ status: 'ok', approvedBy: 'user-1' });
  });

  test('a writing call stays outcome_unknown, and its consumer waits', async () => {
    const { id, store, restart } = await inDoubt();
    for (const box of [restart(), restart()]) {
      expect(await box.resume(id)).toMatchObject({
        status: 'failed',
        calls: [{ error: { code: 'outcome_unknown', retryable: false } }, { status: 'waiting' }],
      });
    }
    await store.prune(new Date(Date.now() + 1000));
    expect(await store.waiting()).toMatchObject([{ id }]);
    expect(world.keys).toHaveLength(1);
  });
});

describe('a call in doubt', () => {
  test('is retried once under the same key, however many ask', async () => {
    const { id, restart } = await inDoubt();
    const box = restart();
    const outcomes = await Promise.all([box, box, restart()].map((one) => one.retry(id, 'pay#1')));
    expect(outcomes.map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
    expect(world.keys).toEqual([world.keys[0], world.keys[0]]);
    expect(world.mailed).toHaveLength(1);
  });

  test('is in doubt again if its retry is interrupted', async () => {
    const { id, disk, restart } = await inDoubt();
    disk.failsOn = 'ended';
    await expect(restart().retry(id, 'pay#1')).rejects.toThrow('The disk failed.');
    disk.failsOn = '';
    expect((await restart().resume(id)).calls[0].error?.code).toBe('outcome_unknown');
    expect(world.keys).toHaveLength(2);
  });

  test('takes a settled output as a result: projected, redacted and passed on', async () => {
    const { id, disk, restart } = await inDoubt();
    const paid = { receipt: 'api-key-1234', at: new Date(7) };
    const outcome = await restart().settle(id, 'pay#1', { output: { ...paid, extra: 1 } });
    expect(outcome.calls[0].output).toEqual({ ...paid, receipt: '{{private:key}}' });
    expect(await restart().settle(id, 'pay#1', { error: 'Too late.' })).toEqual(outcome);
    expect([world.mailed, world.keys.length]).toEqual([[paid], 1]);
    expect(JSON.stringify(disk.written)).not.toContain('api-key-1234');
  });

  test('can be settled as failed, or cancelled', async () => {
    const failed = await inDoubt();
    expect(
      (await failed.restart().settle(failed.id, 'pay#1', { error: 'Never arrived.' })).calls,
    ).toMatchObject([
      { error: { code: 'tool_failed', message: 'Never arrived.' } },
      { error: { code: 'dependency_failed' } },
    ]);
    const { id, store, restart } = await inDoubt();
    expect((await restart().cancel(id)).calls[0].error?.message).toContain('may have taken effect');
    expect(await store.waiting()).toEqual([]);
  });

  test('stays so after a decision that makes no sense', async () => {
    const { id, restart } = await inDoubt();
    const box = restart();
    await expect(box.settle(id, 'pay#1', { output: { receipt: 1 } })).rejects.toMatchObject({
      code: 'invalid_output',
    });
    await expect(box.settle(id, 'pay#1', {} as never)).rejects.toThrow('either { output } or { error }');
    for (const callId of ['pay#2', 'mail#1'])
      await expect(box.retry(id, callId)).rejects.toThrow(`No call "${callId}"`);
    await expect(restart({ tools: [] }).retry(id, 'pay#1')).rejects.toThrow('pay is gone');
    expect((await box.resume(id)).calls[0].error?.code).toBe('outcome_unknown');
  });

  test('is decided without answering the questions of others', async () => {
    const { id, restart } = await inDoubt([...job, { tool: 'comment' }]);
    expect(await restart().retry(id, 'pay#1')).toMatchObject({
      status: 'paused',
      interrupts: [{ tool: 'comment' }],
    });
  });

  test('is not one that is still running', async () => {
    const box = setUp().restart({ destructive: 'allow' });
    let finish!: () => void;
    world.gate = new Promise<void>((resolve) => (finish = resolve));
    const invocation = box.begin();
    const running = invocation.run(job);
    await vi.waitFor(() => expect(world.keys).toHaveLength(1), PATIENCE);
    const decisions = [
      box.retry(invocation.id, 'pay#1'),
      box.settle(invocation.id, 'pay#1', { error: 'No.' }),
    ];
    setImmediate(finish);
    for (const outcome of await Promise.all([running, ...decisions]))
      expect(outcome.status).toBe('completed');
    expect(world.keys).toHaveLength(1);
  });
});

describe('an approval', () => {
  test('records who gave it first, and nobody for a refusal', async () => {
    const { disk, restart } = setUp();
    const { id, interrupts } = await restart().run([job[0], job[0]]);
    const [first, second] = interrupts.map((interrupt) => interrupt.id);
    await restart().resume(id, { [first]: true }, { answeredBy: 'user-1' });
    const { calls } = await restart().resume(
      id,
      { [first]: true, [second]: false },
      { answeredBy: 'user-2' },
    );
    expect(calls.map((call) => call.approvedBy)).toEqual(['user-1', undefined]);
    expect(disk.written.filter(({ type }) => type === 'answered')).toMatchObject([
      { by: 'user-1' },
      { by: 'user-2' },
    ]);
  });

  test.each([
    [1000, 1, undefined],
    [1001, 0, { code: 'approval_denied', message: expect.stringContaining('expired') }],
  ])('that lasts 1000 ms, given after %i, pays %i times in any process', async (delay, payments, error) => {
    vi.useFakeTimers({ toFake: ['Date'], now: 0 });
    const { restart } = setUp();
    const { id, interrupts } = await restart({ approvalTtlMs: 1000 }).run(job);
    expect(interrupts[0].expiresAt).toBe('1970-01-01T00:00:01.000Z');
    vi.setSystemTime(delay);
    const { calls } = await restart({ destructive: 'allow' }).resume(id, { [interrupts[0].id]: true });
    expect([world.keys.length, calls[0].error && { ...calls[0].error, retryable: undefined }]).toEqual([
      payments,
      error,
    ]);
  });

  test('expires while a handler thinks, but not for a retry', async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: 0 });
    const { id, restart } = await inDoubt(job, { approvalTtlMs: 1000 });
    const slow = restart({ approvalTtlMs: 1000, onInterrupt: () => !!vi.setSystemTime(5000) });
    expect((await slow.run(job)).calls[0].error?.message).toContain('expired');
    expect((await restart().retry(id, 'pay#1')).status).toBe('completed');
  });

  test("of a swarm's member has the swarm's expiry, and records who gave it", async () => {
    vi.useFakeTimers({ toFake: ['Date'], now: 0 });
    const { disk, store } = setUp();
    const done = { text: 'Done.' };
    const payer = new Agent({
      name: 'payer',
      tools: [pay],
      model: scriptedModel([{ calls: [job[0]] }, done]),
    });
    const model = scriptedModel([{ calls: [{ tool: 'payer' }] }, done]);
    const swarm = new Swarm({ agents: [payer], model, store, approvalTtlMs: 1000 });
    const { id, interrupts } = await swarm.invoke('Pay');
    expect(interrupts[0].expiresAt).toBe('1970-01-01T00:00:01.000Z');
    await swarm.resume(id, { [interrupts[0].id]: true }, { answeredBy: 'user-1' });
    expect(JSON.stringify(disk.written)).toContain('"by":"user-1"');
    expect(world.keys).toHaveLength(1);
  });

  test.each([0, -1, NaN, '1h'])('cannot last %s', (approvalTtlMs) => {
    expect(() => setUp().restart({ approvalTtlMs })).toThrow('approvalTtlMs must be');
  });
});

test('a password is never stored, so another process asks for it again', async () => {
  const { disk, store, restart } = setUp();
  const { id, interrupts } = await restart().run([{ tool: 'login' }]);
  const password = { [interrupts[0].id]: 'correct horse' };
  const [approval] = (await restart().resume(id, password)).interrupts;
  const listed = await store.waiting();
  const box = restart();
  expect((await box.resume(id, { [approval.id]: true })).interrupts).toEqual(interrupts);
  expect((await box.resume(id, password)).calls[0].output).toBe('{{private:key}} {{private:password}}');
  expect(JSON.stringify([disk.written, listed])).not.toMatch(/horse|api-key/);
});

test('a run can be cancelled after its tools are gone', async () => {
  const { store, restart } = setUp();
  const { id } = await restart().run(job);
  expect((await restart({ tools: [] }).cancel(id)).calls.map((call) => call.error?.code)).toEqual([
    'aborted',
    'aborted',
  ]);
  expect(await store.waiting()).toEqual([]);
});
