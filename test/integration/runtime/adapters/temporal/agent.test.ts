import { Agent, memoryStore, Swarm, Toolbox } from 'toolwright';
import { createActivities, TemporalAgent } from 'toolwright/temporal';
import { scriptedModel } from 'toolwright/testing';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { z } from 'zod';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows, compileDesk, REFUND, startDeployableWorker } from './support/workers.js';

const EXTRAS = `
import { schema, toolify } from 'toolwright';

export const trip = schema<{ from: Date }>();
export const audit = toolify(() => 'audited', { alwaysExecute: true });
export const summary = toolify((text: string) => ({ text, at: new Date(0) }), { finalTool: true });
`;

const privateData = { paymentsKey: 'sk-live-51Hq7-payments' };
const usage = { inputTokens: 10, outputTokens: 2 };
const SCRIPT = [
  { calls: REFUND, usage },
  { text: 'Refunded.', usage },
];

let temporal: Awaited<ReturnType<typeof startTemporal>>;
let worker: Awaited<ReturnType<typeof startDeployableWorker>>;
let remote: TemporalAgent;
let desk;
let backend;

function deploy(turns: Parameters<typeof scriptedModel>[0], options = {}) {
  const model = scriptedModel(turns);
  const agent = new Agent({
    model,
    tools: desk.deskTools(backend),
    privateData,
    maxRetries: 0,
    store: memoryStore(),
    ...options,
  });
  worker.deploy(createActivities(agent));
  return { agent, model };
}

beforeAll(async () => {
  temporal = await startTemporal();
  worker = await startDeployableWorker(temporal.address, await bundleWorkflows());
  desk = (await compileDesk(EXTRAS)).module;
  const activities = { heartbeatTimeout: 3000 };
  remote = new TemporalAgent(temporal.client, { taskQueue: 'desk', privateData, activities });
});

afterAll(async () => {
  await worker?.stop();
  await temporal?.stop();
});

beforeEach(() => {
  backend = new desk.Backend();
});

const sent = (model) => model.requests.map(({ abortSignal: _signal, ...request }) => request);

test('replies, and asks its model, just as it does in one process', async () => {
  const options = { instructions: 'Be brief.', modelSettings: { temperature: 0 } };
  const here = deploy(SCRIPT, { ...options, tools: desk.deskTools(new desk.Backend()) });
  const there = deploy(SCRIPT, options);
  let local = await here.agent.invoke('Refund order 7', { threadId: 't' });
  let reply = await remote.invoke('Refund order 7', { threadId: 't', id: local.id });
  for (const value of ['card', true]) {
    expect(reply).toEqual(local);
    const answers = answer(reply, value);
    local = await here.agent.resume(local.id, answers);
    [reply] = await Promise.all([remote.resume(reply.id, answers), remote.resume(reply.id, answers)]);
  }
  expect(reply).toEqual(local);
  expect(reply).toMatchObject({ status: 'completed', text: 'Refunded.', usage: { totalTokens: 24 } });
  expect(sent(there.model)).toEqual(sent(here.model));
  expect(backend.refunds).toHaveLength(1);
});

test('runs what is owed, and the final tool last', async () => {
  deploy([{ calls: [{ tool: 'summary', args: { text: 'Done' } }] }], { tools: [desk.summary, desk.audit] });
  const reply = await remote.invoke('Sum up', { forceFinalTool: true });
  expect(reply).toMatchObject({ stopReason: 'final_tool', result: { text: 'Done', at: new Date(0) } });
  expect(reply.calls.map(({ tool }) => tool)).toEqual(['summary', 'audit']);
});

test("keeps a thread's messages in the agent's store", async () => {
  const { model } = deploy([{ text: 'Hello.' }, { text: 'Again.' }]);
  const { threadId } = await remote.invoke('First');
  await remote.invoke('Second', { threadId });
  expect(JSON.stringify(model.requests[1].prompt)).toMatch(/First.*Hello\..*Second/);
});

test("takes images and files, and keeps the workers' secrets out of the thread", async () => {
  const { agent, model } = deploy([{ text: 'A cat.' }], { privateData: { key: 'sk-only-on-workers-1' } });
  const photo = new Blob([new Uint8Array([1, 2, 255])], { type: 'image/png' });
  const notes = new File([`${privateData.paymentsKey} sk-only-on-workers-1`], 'a.txt', {
    type: 'text/plain',
  });
  await remote.invoke({ role: 'user', content: [photo, notes] }, { threadId: 'files' });
  const files = ['AQL/', btoa('{{private:paymentsKey}} {{private:key}}')];
  for (const seen of [model.requests[0].prompt, await agent.store.readThread('files', 'messages:agent')])
    for (const file of files) expect(JSON.stringify(seen)).toContain(`"${file}"`);
});

test('gives a typed answer, after a pause and a correction', async () => {
  const texts = ['{"from":1}', '{"from":"2030-01-01T00:00:00Z"}'].map((text) => ({ text }));
  const { model } = deploy([SCRIPT[0], ...texts]);
  const output = desk.trip;
  const asked = await remote.invoke('Plan', { output });
  const paused = await remote.resume(asked.id, answer(asked, 'card'));
  const reply = await remote.resume(paused.id, answer(paused, true), { output });
  expect([paused.result, reply.result]).toEqual([undefined, { from: new Date('2030-01-01') }]);
  expect((await remote.wait(reply.id)).result).toEqual({ from: '2030-01-01T00:00:00Z' });
  expect(model.requests[0].prompt[0].content).toContain('"required":["from"]');
  expect(JSON.stringify(model.requests[2].prompt.at(-1))).toMatch(/does not fit.*from/);
});

test('throws for an answer that fits the JSON Schema but not the schema', async () => {
  deploy([{ text: '{"result":3}' }]);
  const output = z.number().refine((n) => n % 2 === 0, 'must be even');
  await expect(remote.invoke('Pick', { output })).rejects.toThrow('must be even');
});

test('stops at maxSteps', async () => {
  deploy([{ calls: [REFUND[2]] }], { maxSteps: 1 });
  expect(await remote.invoke('Look')).toMatchObject({ status: 'failed', stopReason: 'max_steps' });
});

test("keeps secrets in the prompt, the model's words, its errors and its settings out of the history", async () => {
  const { paymentsKey } = privateData;
  const fail = () => Promise.reject(Object.assign(new Error(`Bad key ${paymentsKey}`), { statusCode: 401 }));
  const modelSettings = { headers: { authorization: 'Bearer provider-token' } };
  const { model } = deploy([{ calls: [REFUND[2]] }, fail, { text: `It is ${paymentsKey}` }], {
    modelSettings,
  });

  const id = await remote.start(`My key is ${paymentsKey}`);
  await expect(remote.wait(id)).rejects.toThrow('failed with HTTP 401: Bad key {{private:paymentsKey}}');
  expect((await remote.state(id)).status).toBe('blocked');
  const reply = await remote.resume(id);
  expect(reply).toMatchObject({ status: 'completed', text: 'It is {{private:paymentsKey}}', calls: [{}] });

  for (const text of [await temporal.historyText(id), await temporal.databaseText()]) {
    expect(text.includes('My key is {{private:paymentsKey}}')).toBe(true);
    expect([paymentsKey, 'provider-token'].filter((secret) => text.includes(secret))).toEqual([]);
  }
  expect(JSON.stringify(model.requests)).not.toContain(paymentsKey);
});

test('can be cancelled while paused, or while its model thinks', async () => {
  let thinking: AbortSignal | undefined;
  deploy([SCRIPT[0], ({ abortSignal }) => new Promise(() => (thinking = abortSignal))]);
  const paused = await remote.invoke('Refund order 7');
  const cancelled = await remote.cancel(paused.id);
  expect(cancelled).toMatchObject({ status: 'failed', stopReason: 'aborted' });
  expect(cancelled.calls[0].error!.code).toBe('aborted');

  const id = await remote.start('Think');
  await expect.poll(() => thinking, { timeout: 30_000 }).toBeDefined();
  expect((await remote.cancel(id)).stopReason).toBe('aborted');
  await expect.poll(() => thinking!.aborted, { timeout: 30_000 }).toBe(true);
});

test('says what it cannot do', async () => {
  const { agent } = deploy([]);
  await expect(remote.invoke('Go', { forceFinalTool: true })).rejects.toThrow('needs a finalTool');
  await expect(remote.invoke(' ')).rejects.toThrow('empty message');
  expect(() => createActivities(new Swarm({ agents: [agent] }))).toThrow('works with other agents');
  worker.deploy(createActivities(new Toolbox()));
  await expect(remote.invoke('Go')).rejects.toThrow('Give createActivities an Agent');
});
