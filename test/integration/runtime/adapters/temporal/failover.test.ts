import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from '@temporalio/worker';
import { TemporalAgent, TemporalToolbox } from 'toolwright/temporal';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { scratchFolder } from '../../../../support/project.js';
import { startTemporal } from './support/server.js';
import { answer, bundleWorkflows, compileDesk, REFUND } from './support/workers.js';

const privateData = { paymentsKey: 'sk-live-51Hq7-payments', orderId: 'ord-4821x' };
const signingKey = 'k'.repeat(32);
const NOTE = { tool: 'TICKETS_note', args: { ticketId: 't-9', text: 'Sorry' } };
// Long enough that a busy machine does not make a living worker look dead.
const options = { taskQueue: 'desk', activities: { heartbeatTimeout: 8000 } };

let temporal: Awaited<ReturnType<typeof startTemporal>>;
let workflowBundle: { code: string };
let folder: string;
let desk: string;
let runs: TemporalToolbox;
const workers = new Set<ChildProcess>();

/** The example's payment gateway is told which call this is. */
function withContext(text: string) {
  return text
    .replace('dryRun: boolean,', `dryRun: boolean, context: import('toolwright').ToolContext,`)
    .replace('quote.amount, method);', 'quote.amount, method, context);');
}

async function spawnWorker() {
  const settings = { address: temporal.address, folder, desk, calls: REFUND, privateData, signingKey };
  const child = fork(join(import.meta.dirname, 'support/desk-worker.js'), [JSON.stringify(settings)], {
    execArgv: [],
  });
  workers.add(child);
  const exited = once(child, 'exit').then(() => workers.delete(child));
  await Promise.race([once(child, 'message'), exited]);
}

const killAt = (step: string) => writeFileSync(join(folder, step), '');

function visits(step: string) {
  const lines = readFileSync(join(folder, 'steps'), 'utf8').trim().split('\n');
  return lines.map((line) => JSON.parse(line)).filter((visit) => visit.step === step);
}

/** Answers the refund's question, then approves it. */
async function approve(client: TemporalToolbox | TemporalAgent, asked) {
  const paused = await client.resume(asked.id, answer(asked, 'card'));
  return client.resume(paused.id, answer(paused, true));
}

async function expectSoundHistory(id: string) {
  const history = await temporal.client.workflow.getHandle(id).fetchHistory();
  await Worker.runReplayHistory({ workflowBundle }, history, id);
  for (const text of [await temporal.historyText(id), await temporal.databaseText()]) {
    expect(text.includes('Gooseneck kettle')).toBe(true);
    expect(text.includes(privateData.paymentsKey)).toBe(false);
  }
}

beforeAll(async () => {
  temporal = await startTemporal();
  workflowBundle = await bundleWorkflows();
  folder = scratchFolder();
  writeFileSync(join(folder, 'workflows.js'), workflowBundle.code);
  desk = (await compileDesk('', withContext)).outfile;
  runs = new TemporalToolbox(temporal.client, options);
});

beforeEach(async () => {
  writeFileSync(join(folder, 'steps'), '');
  await Promise.all(Array.from({ length: 2 - workers.size }, spawnWorker));
  expect(workers.size).toBe(2);
});

afterAll(async () => {
  await Promise.all([...workers].map((child) => (child.kill('SIGKILL'), once(child, 'exit'))));
  await temporal?.stop();
});

test("a worker restores a client's short private value only if they have one signing key", async () => {
  const call = { tool: 'ORDERS_lookup', args: { id: privateData.orderId } };
  const lookUp = async (key?: string) => {
    const client = new TemporalToolbox(temporal.client, { ...options, privateData, signingKey: key });
    const { id, calls } = await client.run([call]);
    expect(await temporal.historyText(id)).not.toContain(privateData.orderId);
    return calls[0].error?.message;
  };
  // The backend knows no such order, and quotes the id that it was given.
  expect(await lookUp(signingKey)).toMatch(/no order \{\{private:orderId\}\}/i);
  expect(await lookUp()).toContain('signingKey');
  expect(await lookUp(`${signingKey}2`)).toContain('signingKey');
});

test('a read whose worker is killed runs again on the other, which finishes the run', async () => {
  killAt('BILLING_quote');
  const outcome = await approve(runs, await runs.run(REFUND));
  expect(outcome.status).toBe('completed');

  const [killed, survivor, ...more] = visits('BILLING_quote').map(({ pid }) => pid);
  expect([...workers].map(({ pid }) => pid)).toEqual([survivor]);
  expect([killed === survivor, more]).toEqual([false, []]);
  expect(visits('ORDERS_lookup')).toHaveLength(1);
  expect(visits('pay')).toMatchObject([{ pid: survivor }]);
  await expectSoundHistory(outcome.id);
});

test('a model call whose worker is killed is made again on the other', async () => {
  killAt('model');
  const agent = new TemporalAgent(temporal.client, options);
  const reply = await approve(agent, await agent.invoke('Refund order 7'));
  expect(reply).toMatchObject({ status: 'completed', text: 'Refunded.' });

  const [survivor] = [...workers].map(({ pid }) => pid);
  expect(visits('model').map(({ pid }) => pid === survivor)).toEqual([false, true, true]);
  expect(visits('pay')).toHaveLength(1);
  await expectSoundHistory(reply.id);
});

test('a write whose worker is killed is outcome_unknown, until it is retried under the same key', async () => {
  killAt('pay');
  const lost = await approve(runs, await runs.run(REFUND));
  expect(lost.status).toBe('failed');
  expect(lost.calls[0].error!.code).toBe('outcome_unknown');
  expect(await runs.resume(lost.id)).toEqual(lost);
  expect(visits('pay')).toHaveLength(1);

  const retry = () => runs.retry(lost.id, lost.calls[0].id);
  const outcomes = [...(await Promise.all([retry(), retry()])), await retry()];
  expect(outcomes.map(({ status }) => status)).toEqual(['completed', 'completed', 'completed']);
  const [first, second, ...more] = visits('pay');
  expect(first.idempotencyKey).toBe(`${lost.id}.0`);
  expect([second.idempotencyKey, second.pid === first.pid, more]).toEqual([first.idempotencyKey, false, []]);
  await expectSoundHistory(lost.id);
});

test('a lost write can be settled, and the calls that need it go on', async () => {
  killAt('TICKETS_open');
  const lost = await runs.run([
    REFUND[2],
    { tool: 'TICKETS_open', args: { subject: 'Late' }, id: 'open' },
    NOTE,
  ]);
  expect(lost.calls.map(({ status, error }) => error?.code ?? status)).toEqual([
    'ok',
    'outcome_unknown',
    'waiting',
  ]);

  await expect(runs.settle(lost.id, 'open', { output: {} })).rejects.toMatchObject({
    code: 'invalid_output',
  });
  await expect(runs.settle(lost.id, 'other', { error: 'No' })).rejects.toThrow('No call "other"');
  await expect(runs.settle(lost.id, 'open', {} as never)).rejects.toThrow('either { output } or { error }');
  const output = { id: 't-9', orderId: '7', subject: 'Late', priority: 'low', status: 'open', notes: [] };
  const settled = await runs.settle(lost.id, 'open', { output });
  expect(settled).toMatchObject({ status: 'completed', calls: [{}, { output }, { status: 'ok' }] });
  expect(await runs.settle(lost.id, 'open', { error: 'Too late' })).toEqual(settled);
  expect(visits('TICKETS_open')).toHaveLength(1);
  await expectSoundHistory(lost.id);
});
