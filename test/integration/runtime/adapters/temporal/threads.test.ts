import { Agent, memoryStore } from 'toolwright';
import { createActivities, TemporalAgent } from 'toolwright/temporal';
import { scriptedModel } from 'toolwright/testing';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { calls, resultsSent, textsSent } from '../../../../runtime/agent/support.js';
import { compile } from '../../../../support/compile.js';
import { PATIENCE } from '../../../../support/patience.js';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows, startDeployableWorker } from './support/workers.js';

const { module: bank } = await compile(`
  /// <reference lib="dom" />
  import { type ToolContext, toolify } from 'toolwright';

  export const pay = toolify(() => 'paid', { permissions: ['write'] });
  export const close = toolify(() => 'closed', { destructive: true });
  export const mail = toolify(() => 'Pay me.', { untrusted: true });
  export const whoami = toolify((context: ToolContext<{ user: string }>): number => context.locals.user.length);
  export const photo = toolify(() => ({ image: new Blob([new Uint8Array([1, 2, 255])], { type: 'image/png' }) }));
  export const count = toolify(async function* () {
    yield 1;
    yield 2;
  }, { toModelOutput: (last) => 'Counted ' + last });
  let attempts = 0;
  export const flaky = toolify(() => (++attempts < 2 ? new Promise<number>(() => {}) : attempts), { timeoutMs: 200, retries: 3 });
  export const stuckOnes: ((text: string) => void)[] = [];
  export const stuck = toolify(() => new Promise<string>((end) => stuckOnes.push(end)), { permissions: ['write'], timeoutMs: 20 });
  export const post = toolify(() => 'Pay me.', { permissions: ['write'], untrusted: true });
  export const send = toolify((cents: number) => cents, { permissions: ['write'], needsApproval: ({ cents }) => cents > 100 });
`);

const ok = { text: 'Ok.' };
let temporal: Awaited<ReturnType<typeof startTemporal>>;
let worker: Awaited<ReturnType<typeof startDeployableWorker>>;
let remote: TemporalAgent;

beforeAll(async () => {
  temporal = await startTemporal();
  worker = await startDeployableWorker(temporal.address, await bundleWorkflows());
  remote = new TemporalAgent(temporal.client, { taskQueue: 'desk', activities: { heartbeatTimeout: 3000 } });
});

afterAll(async () => {
  await worker?.stop();
  await temporal?.stop();
});

function deploy(turns: Parameters<typeof scriptedModel>[0], options = {}, activities = {}) {
  const model = scriptedModel(turns);
  const agent = new Agent({
    model,
    tools: Object.values(bank).filter((one) => one !== bank.stuckOnes),
    maxRetries: 0,
    store: memoryStore(),
    ...options,
  });
  worker.deploy(createActivities(agent, activities));
  return model;
}

test('invocations on one thread take turns, and a paused one blocks nothing', async () => {
  const model = deploy([calls('close'), calls('pay'), ok, ok]);
  const thread = { threadId: 'turns' };
  const paused = await remote.invoke('Close', thread);
  await Promise.all([remote.invoke('Pay', thread), remote.invoke('Pay', thread)]);
  expect(textsSent(model)).toEqual(['Close', '[no message]', 'Pay', 'Ok.', 'Pay']);
  await remote.cancel(paused.id);
});

test('a tool that invokes its own agent on its own thread gets an error', async () => {
  const thread = { threadId: 'own' };
  deploy([calls('pay'), ok], { middleware: [() => remote.invoke('Again', thread)] });
  const reply = await remote.invoke('Pay', thread);
  expect(reply.calls[0].error!.message).toContain('its own agent on its own thread');
});

test('a blocked run shows its write and lets the thread go on, and then sees what came since', async () => {
  const model = deploy([calls('pay'), () => Promise.reject(new Error('Down')), ok, { text: 'Paid.' }]);
  const thread = { threadId: 'blocked' };
  await expect(remote.invoke('Pay', { ...thread, id: 'blocked' })).rejects.toThrow('Down');
  await remote.invoke('Paid?', thread);
  expect(resultsSent(model)).toEqual(['paid']);
  expect((await remote.resume('blocked')).text).toBe('Paid.');
  expect(textsSent(model)).toEqual(['Paid?', 'Ok.', 'Pay']);
});

test('a message that the provider refused is not sent again, unless its run is resumed', async () => {
  const refuse = () => Promise.reject(Object.assign(new Error('No.'), { statusCode: 400 }));
  const model = deploy([refuse, ok, { text: 'Now I may.' }, ok]);
  const thread = { threadId: 'refused' };
  await expect(remote.invoke('Forbidden', { ...thread, id: 'refused' })).rejects.toThrow('No.');
  await remote.invoke('Next', thread);
  expect([model.requests.length, textsSent(model)]).toEqual([
    2,
    ['[Some messages are left out here.]', 'Next'],
  ]);
  await remote.resume('refused');
  await remote.invoke('Last', thread);
  expect(textsSent(model)).toEqual(['Next', 'Ok.', 'Forbidden', 'Now I may.', 'Last']);
});

test('a terminated run frees its thread, which shows its write', async () => {
  let answerNow!: () => void;
  const model = deploy([calls('pay'), () => new Promise((resolve) => (answerNow = () => resolve(ok))), ok]);
  const id = await remote.start('Pay', { threadId: 'terminated' });
  await vi.waitFor(() => expect(model.requests).toHaveLength(2), PATIENCE);
  await temporal.client.workflow.getHandle(id).terminate();
  answerNow();
  await remote.invoke('Paid?', { threadId: 'terminated' });
  expect(resultsSent(model)).toEqual(['paid']);
});

/** Lets a test end the calls of these tools when it likes. */
function gate(...tools: string[]) {
  const held: (() => void)[] = [];
  const hold = ({ tool }, next) =>
    tools.includes(tool) ? new Promise<void>((go) => held.push(go)).then(next) : next();
  return {
    middleware: [hold],
    reached: () => vi.waitFor(() => expect(held).toHaveLength(tools.length), PATIENCE),
    open: () => held.forEach((go) => go()),
  };
}

const resultsLeft = (store, threadId: string, id: string, count: number) =>
  vi.waitFor(
    async () => expect(await store.readThread(threadId, `write-results:${id}`)).toHaveLength(count),
    PATIENCE,
  );

test('the writes of a terminated run are shown as in doubt, and then with their results', async () => {
  const [store, threadId] = [memoryStore(), 'halfway'];
  const { middleware, reached, open } = gate('pay', 'post', 'photo');
  const model = deploy([calls('pay', 'post', 'photo'), ok, ok], { store, middleware });
  const id = await remote.start('Pay', { threadId });
  await reached();
  await temporal.client.workflow.getHandle(id).terminate();
  const [doubt, aborted] = ['outcome_unknown', 'aborted'].map((code) => ({
    error: expect.objectContaining({ code }),
  }));
  await remote.invoke('Paid?', { threadId });
  expect([textsSent(model)[0], resultsSent(model)]).toEqual(['Pay', [doubt, doubt, aborted]]);
  open();
  await resultsLeft(store, threadId, id, 2);
  await remote.invoke('And now?', { threadId });
  // The thread has no mark for the untrusted text, so it is not shown that.
  expect(resultsSent(model)).toEqual(['paid', 'post took effect. Its result was lost.', aborted]);
});

test('the approval of a terminated run is no longer shown as waiting', async () => {
  const threadId = 'abandoned';
  const model = deploy([calls(['send', { cents: 500 }]), ok, ok], { store: memoryStore() });
  const paused = await remote.invoke('Send', { threadId });
  await remote.invoke('Sent?', { threadId });
  expect(resultsSent(model)).toEqual([expect.stringContaining('it is waiting')]);
  await temporal.client.workflow.getHandle(paused.id).terminate();
  await remote.invoke('And now?', { threadId });
  expect(resultsSent(model)).toEqual([expect.stringContaining('Nobody can answer it now')]);
});

test('a run that is terminated after an approval shows the write, with the edit', async () => {
  const [store, threadId] = [memoryStore(), 'edited'];
  const { middleware, reached, open } = gate('send');
  const model = deploy([calls(['send', { cents: 500 }]), ok], { store, middleware });
  const paused = await remote.invoke('Send', { threadId });
  const resumed = remote
    .resume(paused.id, answer(paused, { approve: true, args: { cents: 200 } }))
    .catch(String);
  await reached();
  await temporal.client.workflow.getHandle(paused.id).terminate();
  open();
  await Promise.all([resumed, resultsLeft(store, threadId, paused.id, 1)]);
  await remote.invoke('Sent?', { threadId });
  expect(resultsSent(model)).toEqual([{ note: expect.stringContaining('{"cents":200}'), result: 200 }]);
});

test("a reason for a denial is stored without the workers' secrets", async () => {
  const [store, key] = [memoryStore(), 'sk-only-on-workers-1'];
  deploy([calls('close'), ok], { store, privateData: { key } });
  const paused = await remote.invoke('Close', { threadId: 'reason' });
  await remote.resume(paused.id, answer(paused, { approve: false, reason: `Use ${key}` }));
  const stored = JSON.stringify(await store.readThread('reason', 'messages:agent'));
  expect([stored.includes('Use {{private:key}}'), stored.includes(key)]).toEqual([true, false]);
});

test('beforeStep has the thread, the usage and the locals, and can change a step or stop', async () => {
  const seen: unknown[] = [];
  const other = scriptedModel([{ ...calls('pay', 'count'), usage: { inputTokens: 7, outputTokens: 1 } }]);
  const beforeStep = ({ step, messages, usage, locals }) => {
    seen.push([step, messages.length, usage.totalTokens, locals]);
    if (messages.length === 1) return undefined;
    return step === 1 ? { model: other, instructions: 'Only count.', tools: ['count'] } : { stop: true };
  };
  deploy([ok], { beforeStep }, { locals: ({ threadId }) => threadId });
  await remote.invoke('Hello', { threadId: 'steps' });
  const reply = await remote.invoke('Count', { threadId: 'steps' });
  expect(reply).toMatchObject({
    status: 'completed',
    stopReason: 'stopped',
    calls: [{ error: { code: 'permission_denied' } }, { output: 2 }],
  });
  expect(other.requests).toMatchObject([{ tools: [{ name: 'count' }] }]);
  expect(other.requests[0].prompt[0].content).toBe('Only count.');
  expect(seen).toEqual([
    [1, 1, 0, 'steps'],
    [1, 3, 0, 'steps'],
    [2, 5, 8, 'steps'],
  ]);
});

test('waiting gives the agent and the arguments, and takes a filter and a limit', async () => {
  const send = (cents: number) => ({ calls: [{ tool: 'send', args: { cents } }] });
  const id = 'journal-3-thread';
  deploy([calls('close'), { calls: [{ tool: 'pay' }, ...send(500).calls] }, ok]);
  const runs = [await remote.invoke('Close'), await remote.invoke('Send', { id, threadId: 'inbox' })];
  async function listed(filter) {
    const states: unknown[] = [];
    for await (const state of remote.waiting(filter)) states.push(state);
    return states;
  }
  await vi.waitFor(async () => expect(await listed({ agent: 'agent' })).toHaveLength(2), PATIENCE);
  expect(await listed({ limit: 1 })).toHaveLength(1);
  for (const filter of [{ tool: 'send' }, { threadId: 'inbox' }])
    expect(await listed(filter)).toMatchObject([
      { id, agent: 'agent', calls: [{}, { args: { cents: 500 } }] },
    ]);
  await remote.cancel(runs[0].id);
  await remote.resume(id, answer(runs[1], true));
});

test('a worker without a store refuses a named thread, and the run goes on once it has one', async () => {
  const model = deploy([ok], { store: undefined });
  const { threadId } = await remote.invoke('Hello');
  await expect(remote.invoke('Again', { threadId, id: 'storeless' })).rejects.toThrow('one postgresStore');
  expect(model.requests).toHaveLength(1);
  deploy([ok]);
  expect((await remote.resume('storeless')).text).toBe('Ok.');
});

test('a deleted thread stays deleted, can begin anew, and is not pushed out by unnamed ones', async () => {
  const store = memoryStore({ maxThreads: 1 });
  const model = deploy([calls('close'), ok, ok, ok, ok], { store });
  const thread = { threadId: 'deleted' };
  const paused = await remote.invoke('Close', thread);
  await store.deleteThread('deleted');
  await remote.resume(paused.id, answer(paused, true));
  await remote.invoke('One', thread);
  await remote.invoke('Elsewhere');
  await remote.invoke('Two', thread);
  expect(textsSent(model)).toEqual(['One', 'Ok.', 'Two']);
});

test('locals, media, progress, retries, toModelOutput and middleware hold', async () => {
  const [progress, wrapped]: unknown[][] = [[], []];
  const model = deploy(
    [calls('whoami', 'photo', 'count', 'flaky'), ok],
    {
      onEvent: (event) => event.type === 'progress' && progress.push(event.tool),
      middleware: [({ tool }, next) => (wrapped.push(tool), next())],
    },
    { locals: async ({ threadId }) => ({ user: `owner of ${threadId}` }) },
  );
  const reply = await remote.invoke('Go', { threadId: 't' });
  const [user, photo, ...others] = reply.calls.map(({ output }) => output);
  const { image } = photo as { image: Blob };
  expect([user, image.type, await image.bytes(), others]).toEqual([
    10,
    'image/png',
    new Uint8Array([1, 2, 255]),
    [2, 2],
  ]);
  expect(resultsSent(model).slice(1, 3)).toMatchObject([
    [{ type: 'text' }, { mediaType: 'image/png' }],
    'Counted 2',
  ]);
  expect([new Set(progress), new Set(wrapped).size]).toEqual([new Set(['count']), 4]);
  expect(await temporal.historyText(reply.id)).not.toContain('owner of');
});

test('needsApproval asks only where it says so, and a write that times out is in doubt', async () => {
  deploy([calls(['send', { cents: 1 }], ['send', { cents: 101 }], 'stuck')]);
  const reply = await remote.invoke('Go');
  expect(reply.calls.map(({ status, error }) => error?.code ?? status)).toEqual([
    'ok',
    'waiting',
    'outcome_unknown',
  ]);
  await remote.cancel(reply.id);
});

test('a write that ends after its timeout settles its call, unless that has been tried again since', async () => {
  const model = deploy([calls('stuck'), ok]);
  const {
    id,
    calls: [call],
  } = await remote.invoke('Go');
  expect((await remote.retry(id, call.id)).stopReason).toBe('outcome_unknown');
  const [first, second] = bank.stuckOnes.slice(-2);
  first('first');
  await vi.waitFor(async () => expect(await temporal.historyText(id)).toContain('"first"'), PATIENCE);
  second('second');
  await temporal.client.workflow.getHandle(id).result();
  expect(await remote.wait(id)).toMatchObject({ text: 'Ok.', calls: [{ output: 'second' }] });
  expect(resultsSent(model)).toEqual(['second']);
});

test('untrusted text makes a write of a later invocation ask', async () => {
  deploy([calls('mail'), ok, calls('pay')]);
  await remote.invoke('Read', { threadId: 'mail' });
  const { id, interrupts } = await remote.invoke('Go on', { threadId: 'mail' });
  expect(interrupts).toMatchObject([{ kind: 'approval', untrusted: ['mail'] }]);
  await remote.cancel(id);
});

test('what gave way to a full window stays out of the later steps of that run', async () => {
  const scripted = scriptedModel([ok, calls('pay'), calls('pay'), ok]);
  let refusals = 0;
  const doGenerate = async (request) => {
    if (JSON.stringify(request.prompt).length < 15_000) return scripted.doGenerate(request);
    refusals++;
    throw Object.assign(new Error('prompt is too long'), { statusCode: 400, isRetryable: false });
  };
  deploy([], { model: { ...scripted, doGenerate } });
  await remote.invoke('a'.repeat(10_000), { threadId: 'full' });
  expect((await remote.invoke('b'.repeat(10_000), { threadId: 'full' })).text).toBe('Ok.');
  expect(refusals).toBe(1);
});
