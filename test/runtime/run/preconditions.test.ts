import { Agent, precondition, Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, gate, idle, preamble } from '../support.js';

const {
  module: m,
  tool,
  manifest,
} = await compile(`${preamble}
export const state: any = {};
const lookup = toolify((id: string) => ({ id, status: state.status as string }));
const ship = toolify(() => { state.status = 'shipped'; }, { permissions: ['write'] });
const cancel = toolify((order: { id: string; status: string }) => { state.status = 'cancelled'; return order.id; }, {
  destructive: true,
  use: [dependsOnTool(lookup, 'order'), precondition('The order is pending.', ({ order }) => order.status === 'pending')],
});
const judge = toolify(() => 'ran', { permissions: ['read'], use: [precondition('The judge agrees.', async (_args, context) => state.judge(context))] });
const spend = toolify(async (cents: number) => { await state.wait; return (state.left -= cents); }, {
  permissions: ['write'],
  use: [precondition('There is enough left.', async ({ cents }) => cents <= state.left)],
});
const nest = toolify(async (): Promise<number> => state.during(), { permissions: ['write'], use: [precondition('Always.', () => true)] });
const slow = toolify(async () => { await state.wait; });
const isModest = (args: { tip: number }) => args.tip < 10;
const pay = toolify((bill: number, tip: number, dryRun: boolean) => dryRun ? new DryRunOutcome({ tool: 'pay' }) : bill + tip, {
  permissions: ['write'],
  use: [dependsOnInterrupt('tip'), dryRunCapable,
    precondition('The tip is modest.', isModest), precondition('The bill is positive.', ({ bill }) => bill > 0)],
});

@toolset({ use: [precondition('It is mine.', ({ owner }) => owner === 'me')] })
export class Files {
  @toolify read(owner: string) { return owner; }
  @toolify @precondition('It is small.', ({ size }) => size < 9) grow(owner: string, size: number) { return size; }
}
@precondition('The office is open.', () => state.isOpen)
@toolset
export class Office extends Files {
  @toolify print(owner: string) { return owner; }
}
export const tools = [lookup, ship, cancel, judge, spend, nest, slow, pay, new Files(), new Office()];
`);

const box = new Toolbox({ tools: m.tools });
const cancelling: [string, unknown] = ['cancel', { order: { id: '7' } }];
beforeEach(() => {
  Object.assign(m.state, { status: 'pending', left: 100, isOpen: true, wait: undefined });
});

test('a call that breaks a rule gets its words, and nobody is asked', async () => {
  m.state.status = 'shipped';
  const outcome = await box.run(calls(cancelling));
  expect(outcome.interrupts).toEqual([]);
  expect(outcome.calls[0].error).toEqual({
    code: 'precondition_failed',
    message: 'cancel did not run, as this rule does not hold: The order is pending.',
    retryable: false,
  });
});

test.each([false, undefined, null, 1, 'true', {}])('a check that gives %j does not pass', async (verdict) => {
  m.state.judge = () => verdict;
  await expect(box.call('judge')).rejects.toMatchObject({ code: 'precondition_failed' });
});

test('a check is given the context, and runs once for a call that has not waited', async () => {
  const seen: unknown[] = [];
  m.state.judge = ({ locals }) => seen.push(locals) > 0;
  expect(await box.call('judge', {}, { locals: 'ada' })).toBe('ran');
  expect(seen).toEqual(['ada']);
});

test('what a check throws refuses the call, and reaches only the host', async () => {
  m.state.judge = () => Promise.reject(new Error('row 12 is locked'));
  const error = await box.call('judge').catch((thrown) => thrown);
  expect(error.message).toBe('judge did not run, as this rule could not be checked: The judge agrees.');
  expect(error.cause.cause.message).toBe('row 12 is locked');
});

test('it runs again, on a fresh reading, after an approval', async () => {
  const paused = await box.run(calls(cancelling), { threadId: 'fresh' });
  await box.call('ship', {}, { threadId: 'fresh' });
  expect(endings(await box.resume(paused.id, answers(paused, true)))[0]).toBe('precondition_failed');
  expect(m.state.status).toBe('shipped');
});

test('a declined call ends as declined', async () => {
  const paused = await box.run(calls(cancelling));
  m.state.status = 'shipped';
  expect(endings(await box.resume(paused.id, answers(paused, false)))[0]).toBe('approval_denied');
});

test('it runs again after waiting for a slot', async () => {
  const { promise, open } = gate();
  Object.assign(m.state, { wait: promise, judge: () => m.state.isOpen });
  const running = box.run(calls('slow', 'judge'), { maxConcurrency: 1 });
  await idle();
  m.state.isOpen = false;
  open();
  expect(endings(await running)).toEqual(['ok', 'precondition_failed']);
});

test('two writes cannot both pass a check that only one should', async () => {
  const outcome = await box.run(calls(['spend', { cents: 80 }], ['spend', { cents: 70 }]));
  expect([endings(outcome), m.state.left]).toEqual([['ok', 'precondition_failed'], 20]);
});

test('a write with a precondition can call another on its own thread', async () => {
  const thread = { threadId: 'nested' };
  m.state.during = () => box.call('spend', { cents: 1 }, thread);
  expect(await box.call('nest', {}, thread)).toBe(99);
});

test('only a check that needs an answer waits for it', async () => {
  expect(endings(await box.run(calls(['pay', { bill: 0 }])))).toEqual(['precondition_failed']);
  const tipping = (tip: number) => box.call('pay', { bill: 5 }, { onInterrupt: () => tip });
  expect(await tipping(2)).toBe(7);
  await expect(tipping(20)).rejects.toThrow('The tip is modest.');
});

test('it holds in a dry run', async () => {
  const outcome = await box.run(calls(['pay', { bill: 0 }]), { dryRun: true });
  expect(endings(outcome)).toEqual(['precondition_failed']);
});

test("a toolset's rules come first, and hold for every tool of its subclasses", async () => {
  await expect(box.call('FILES_grow', { owner: 'you', size: 99 })).rejects.toThrow('It is mine.');
  await expect(box.call('OFFICE_grow', { owner: 'me', size: 99 })).rejects.toThrow('It is small.');
  await expect(box.call('OFFICE_print', { owner: 'you' })).rejects.toThrow('It is mine.');
  m.state.isOpen = false;
  await expect(box.call('OFFICE_read', { owner: 'me' })).rejects.toThrow('The office is open.');
  expect(await box.call('FILES_read', { owner: 'me' })).toBe('me');
  expect(tool('OFFICE_grow').preconditions).toEqual(['It is mine.', 'The office is open.', 'It is small.']);
  expect(manifest.toolsets[0].preconditions).toEqual([{ rule: 'It is mine.', reads: ['owner'] }]);
});

test('a model is told the rules, and they hold in another framework', async () => {
  const model = scriptedModel([{ text: 'Hello.' }]);
  await new Agent({ model, tools: [new m.Files()] }).invoke('Hello.');
  expect(model.requests[0].tools![1].description).toBe('It runs only if:\n- It is mine.\n- It is small.');
  const { FILES_read: read } = toAiTools(box);
  expect(read.description).toContain('It is mine.');
  await expect(read.execute({ owner: 'you' }, { toolCallId: '1', messages: [] })).rejects.toMatchObject({
    code: 'precondition_failed',
  });
});

test('a marker that was not compiled says so', () => {
  expect(() => precondition('Always.', () => true)).toThrow('was not compiled');
});
