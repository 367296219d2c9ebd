import { Client } from '@temporalio/client';
import { Agent, memoryStore, ModelError, Toolbox } from 'toolwright';
import { createActivities, TemporalAgent, TemporalToolbox } from 'toolwright/temporal';
import { scriptedModel } from 'toolwright/testing';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { compile } from '../../../../support/compile.js';
import { resultsSent } from '../../../../runtime/agent/support.js';
import { PATIENCE } from '../../../../support/patience.js';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows, startDeployableWorker } from './support/workers.js';

const { module: tools } = await compile(`
  import { dependsOnTool, toolify } from 'toolwright';

  export const log: string[] = [];
  export const text = toolify((length: number) => (log.push('text'), 'é"'.repeat(length / 2)), { permissions: ['write'] });
  export const measure = toolify((given: string, n: number) => given.length + n, { use: [dependsOnTool(text, 'given')] });
  export const size = toolify((given: string) => given.length);
  export const erase = toolify(() => 'erased', { destructive: true });
`);
const { text, measure, size, erase } = tools;

/** Far below the default, so that a test can reach it. */
const PENDING = 110;

let temporal: Awaited<ReturnType<typeof startTemporal>>;
let worker: Awaited<ReturnType<typeof startDeployableWorker>>;
let remote: TemporalToolbox;

beforeAll(async () => {
  temporal = await startTemporal({ 'limit.numPendingActivities.error': PENDING });
  // In debug mode a workflow task has no time limit, which a large one would reach on a loaded machine.
  worker = await startDeployableWorker(temporal.address, await bundleWorkflows(), true);
  remote = new TemporalToolbox(temporal.client, within());
});

afterAll(async () => {
  await worker?.stop();
  await temporal?.stop();
});

const within = (limits = {}) => ({
  taskQueue: 'desk',
  serverLimits: { pendingActivities: PENDING, ...limits },
});
const describeRun = (id: string) => temporal.client.workflow.getHandle(id).describe();

function deploy(options = {}) {
  worker.deploy(createActivities(new Toolbox({ tools: [text, measure, size, erase], ...options })));
}

async function listed() {
  const states = [];
  for await (const state of remote.waiting()) states.push(state);
  return states;
}

test('results that are too large together reach the host, in a pause and at the end', async () => {
  deploy();
  const calls = [1, 2, 3].map(() => ({ tool: 'text', args: { length: 400_000 } }));
  const paused = await remote.run([...calls, { tool: 'erase' }]);
  const lengths = ({ calls: ended }) => ended.map(({ output }) => output?.length);
  expect(lengths(paused)).toEqual([400_000, 400_000, 400_000, undefined]);
  const state = await remote.state(paused.id);
  expect([lengths(state), state.interrupts]).toEqual([lengths(paused), paused.interrupts]);
  const ended = await remote.resume(paused.id, answer(paused, true));
  expect(lengths(ended)).toEqual([400_000, 400_000, 400_000, 6]);
  expect(lengths(await remote.wait(paused.id))).toEqual(lengths(ended));
});

test.each([
  ['is over the limit', 1_200_000, 1],
  ['fits, with more consumers than one message holds', 600_000, 4],
])('a result that %s reaches them and the host', async (_name, length, count) => {
  deploy();
  const consumers = Array.from({ length: count }, (_, n) => ({ tool: 'measure', args: { n } }));
  const [produced, ...measured] = (await remote.run([{ tool: 'text', args: { length } }, ...consumers]))
    .calls;
  expect(produced.output === 'é"'.repeat(length / 2)).toBe(true);
  expect(measured.map(({ output }) => output)).toEqual(consumers.map(({ args }) => length + args.n));
});

test('a write whose large result is lost on the way is in doubt, and is not repeated', async () => {
  deploy({ store: { ...memoryStore(), put: async () => undefined } });
  tools.log.length = 0;
  const { id, calls } = await remote.run([{ tool: 'text', args: { length: 1_200_000 } }]);
  expect(calls[0].error?.code).toBe('outcome_unknown');
  await remote.cancel(id);
  expect(tools.log).toEqual(['text']);
});

test('a conversation over the limit goes on, sends each piece once, and stays in its thread', async () => {
  const ask = (length: number) => ({ calls: [{ tool: 'text', args: { length } }] });
  const model = scriptedModel([ask(1_100_000), ask(2), { text: 'Done.' }, { text: 'Again.' }]);
  worker.deploy(
    createActivities(
      new Agent({ model, tools: [text], store: memoryStore(), limits: { maxResultChars: 2e6 } }),
    ),
  );
  const agent = new TemporalAgent(temporal.client, within());
  const first = await agent.invoke('Write.', { threadId: 'long' });
  const second = await agent.invoke('Go on.', { threadId: 'long' });
  expect([first.text, second.text]).toEqual(['Done.', 'Again.']);
  for (const { prompt } of model.requests.slice(1))
    expect(JSON.stringify(prompt).length).toBeGreaterThan(1_650_000);
  const sizeOf = async ({ id }) => (await describeRun(id)).historySize;
  // In pieces the result has 3.3 MB. It comes in once, and goes out once as a prompt and once as an exchange.
  expect(await sizeOf(first)).toBeLessThan(4 * 3_300_000);
  expect(await sizeOf(second)).toBeLessThan(100_000);
});

test('a run that cannot be read is listed as blocked, beside the others', async () => {
  deploy();
  const paused = await remote.run([{ tool: 'erase' }]);
  const broken = await remote.run([{ tool: 'erase' }]);
  const { getHandle } = Object.getPrototypeOf(temporal.client.workflow);
  const spy = vi.spyOn(temporal.client.workflow, 'getHandle').mockImplementation((id) => {
    const handle = getHandle.call(temporal.client.workflow, id);
    return id === broken.id ? { ...handle, query: () => handle.query('unknown') } : handle;
  });
  await vi.waitFor(async () => {
    const statuses = new Map((await listed()).map(({ id, status }) => [id, status]));
    expect([statuses.get(paused.id), statuses.get(broken.id)]).toEqual(['paused', 'blocked']);
  }, PATIENCE);
  spy.mockRestore();
  await remote.cancel(broken.id);
  await remote.cancel(paused.id);
});

test('more calls than may be pending are resumed in batches', async () => {
  deploy();
  const paused = await remote.run(Array.from({ length: PENDING + 10 }, () => ({ tool: 'erase' })));
  const approvals = Object.fromEntries(paused.interrupts.map(({ id }) => [id, true]));
  const { id, calls } = await remote.resume(paused.id, approvals);
  expect(calls.filter(({ output }) => output === 'erased')).toHaveLength(PENDING + 10);

  const { events } = await temporal.client.workflow.getHandle(id).fetchHistory();
  // The server would have failed a workflow task that scheduled too many.
  expect(events!.filter((event) => event.workflowTaskFailedEventAttributes)).toEqual([]);
  // Each batch after the first waits for a timer: one as the calls set out, and one as they are resumed.
  expect(events!.filter((event) => event.timerFiredEventAttributes)).toHaveLength(2);
});

test('a large request that broke off can be sent again under its id, and is not mixed with another', async () => {
  const model = scriptedModel([{ text: 'Read.' }]);
  worker.deploy(createActivities(new Agent({ model })));
  const breaking = {
    signal: (input, next) => (input.args[0] > 0 ? Promise.reject(new Error('reset')) : next(input)),
  };
  const broken = new Client({
    connection: temporal.client.connection,
    interceptors: { workflow: [breaking] },
  });
  const [first, other] = ['a', 'b'].map((letter) => letter.repeat(2_100_000));
  await expect(new TemporalAgent(broken, within()).start(first, { id: 'resent' })).rejects.toThrow('reset');
  const agent = new TemporalAgent(temporal.client, within());
  for (const prompt of [other, 'Short'])
    await expect(agent.invoke(prompt, { id: 'resent' })).rejects.toThrow('taken by another request');
  expect((await agent.invoke(first, { id: 'resent' })).text).toBe('Read.');
  expect(JSON.stringify(model.requests[0].prompt).includes('bbb')).toBe(false);
});

test('a large request that has timed out can be sent again under its id, and then runs once', async () => {
  deploy();
  // Ten minutes are too long to wait, so a worker of its own has workflows that give up after one millisecond.
  const { code } = await bundleWorkflows();
  const hasty = code.replace(/(PARTIAL_REQUEST_MS = )[^;]+/, (_all, start) => `${start}1`);
  const broken = new Client({
    connection: temporal.client.connection,
    interceptors: { workflow: [{ signal: () => Promise.reject(new Error('reset')) }] },
  });
  const other = await startDeployableWorker(temporal.address, { code: hasty }, true, 'hasty');
  const calls = [
    { tool: 'text', args: { length: 2 } },
    { tool: 'size', args: { given: 'a'.repeat(2_100_000) } },
  ];
  const id = 'timed-out';
  try {
    await expect(new TemporalToolbox(broken, { taskQueue: 'hasty' }).start(calls, { id })).rejects.toThrow(
      'reset',
    );
    await expect(remote.wait(id)).rejects.toThrow('did not send the whole request');
  } finally {
    await other.stop();
  }
  tools.log.length = 0;
  for (const _ of ['again', 'once more'])
    expect((await remote.run(calls, { id })).calls.map(({ output }) => output)).toEqual(['é"', 2_100_000]);
  expect(tools.log).toEqual(['text']);
});

test("an agent is not given the toolbox's run that has its id", async () => {
  deploy();
  await remote.run([{ tool: 'size', args: { given: '' } }], { id: 'plain' });
  const agent = new TemporalAgent(temporal.client, within());
  await expect(agent.invoke('Hello', { id: 'plain' })).rejects.toThrow('taken by another request');
});

test('a run is waited for while Temporal takes no update, as its workflow tasks keep failing', async () => {
  deploy();
  const { code } = await bundleWorkflows();
  const broken = code.replace(/async function toolwrightRun\(input\) \{/, '$& throw new Error("Not yet");');
  const failing = await startDeployableWorker(temporal.address, { code: broken }, true, 'late');
  const refusals: unknown[] = [];
  const noting = {
    startUpdate: (input, next) => next(input).catch((error) => (refusals.push(error), Promise.reject(error))),
  };
  const client = new Client({ connection: temporal.client.connection, interceptors: { workflow: [noting] } });
  const late = new TemporalToolbox(client, { taskQueue: 'late' });
  const id = await late.start([{ tool: 'size', args: { given: 'abc' } }]);
  const attempt = async () => (await describeRun(id)).raw.pendingWorkflowTask?.attempt;
  await vi.waitFor(async () => expect(await attempt()).toBeGreaterThan(2), PATIENCE);
  const outcome = late.wait(id);
  await vi.waitFor(() => expect(refusals).not.toEqual([]), PATIENCE);
  await failing.stop();
  const mended = await startDeployableWorker(temporal.address, { code }, true, 'late');
  mended.deploy(createActivities(new Toolbox({ tools: [size] })));
  try {
    expect((await outcome).calls[0].output).toBe(3);
  } finally {
    await mended.stop();
  }
});

test('a request over the limit arrives whole', async () => {
  const model = scriptedModel([{ text: 'A wall.' }]);
  worker.deploy(createActivities(new Agent({ model })));
  const photo = new Blob([new Uint8Array(1_599_999).fill(7)], { type: 'image/png' });
  await new TemporalAgent(temporal.client, within()).invoke({ role: 'user', content: [photo] });
  expect(JSON.stringify(model.requests[0].prompt).includes(`"${'BwcH'.repeat(533_333)}"`)).toBe(true);
});

test.each([
  ['events', { historyEvents: 150 }, 2],
  ['bytes', { historyBytes: 150_000 }, 4000],
])(
  'an agent ends before its history has too many %s, and its thread goes on',
  async (threadId, limits, length) => {
    const write = { calls: [{ tool: 'text', args: { length } }] };
    const turn = ({ prompt }) => (prompt.at(-1).content[0].text === 'Go on.' ? { text: 'Done.' } : write);
    const model = scriptedModel(Array(20).fill(turn));
    worker.deploy(createActivities(new Agent({ model, tools: [text], store: memoryStore() })));
    tools.log.length = 0;
    const agent = new TemporalAgent(temporal.client, within(limits));
    const error = await agent.invoke('Write.', { threadId }).catch((thrown) => thrown);
    expect([error instanceof ModelError, error.message]).toEqual([
      true,
      expect.stringContaining("near Temporal's limits"),
    ]);
    await agent.invoke('Go on.', { threadId });
    expect(tools.log.length).toBeGreaterThan(1);
    expect(resultsSent(model).filter((value) => !(value as { error?: object }).error)).toHaveLength(
      tools.log.length,
    );
  },
);

test('the calls that a history has no room for fail without running', async () => {
  deploy({ maxConcurrency: 1 });
  tools.log.length = 0;
  const small = new TemporalToolbox(temporal.client, within({ historyEvents: 100 }));
  const { id, calls } = await small.run(Array(20).fill({ tool: 'text', args: { length: 2 } }));
  const refused = calls.filter(({ error }) => error?.code === 'limit_exceeded');
  expect(refused[0].error!.message).toMatch(/^text did not run.*100 events/);
  expect(tools.log).toHaveLength(20 - refused.length);
  expect((await describeRun(id)).historyLength).toBeLessThanOrEqual(100);
});

test('results that would overflow the history together end their calls, and not the run', async () => {
  deploy();
  const small = new TemporalToolbox(temporal.client, within({ historyBytes: 1e6 }));
  const { id, calls } = await small.run(Array(8).fill({ tool: 'text', args: { length: 100_000 } }));
  expect(new Set(calls.map(({ status, error }) => error?.code ?? status))).toEqual(
    new Set(['ok', 'outcome_unknown']),
  );
  expect((await describeRun(id)).historySize).toBeLessThan(1e6);
  await small.cancel(id);
});

test('a result that the history has no room for is left in the store', async () => {
  deploy();
  const small = new TemporalToolbox(temporal.client, within({ historyBytes: 1e6 }));
  const { id, calls } = await small.run([{ tool: 'text', args: { length: 1_200_000 } }]);
  expect(calls[0].error?.code).toBe('outcome_unknown');
  expect((await describeRun(id)).historySize).toBeLessThan(1e6);
  await small.cancel(id);
});
