import { Agent, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
export const bank = { cents: 100, isDown: false };
const WRITE = ['write'] as const;
const THREAD = { resultScope: 'conversation' } as const;
function take(cents: number) { bank.cents -= cents; return cents; }
const balance = toolify(() => { log.push('balance'); if (bank.isDown) throw new Error('down'); return bank.cents; });
const account = toolify((id: string) => ({ id, cents: bank.cents }));
const deposit = toolify(() => void (bank.cents += 5), { permissions: WRITE });
const show = toolify((cents: number) => cents, { use: [dependsOnTool(balance, 'cents')] });
const showLater = toolify((cents: number) => cents, { use: [dependsOnTool(balance, 'cents', THREAD)] });
const drain = toolify((cents: number) => take(cents), { permissions: WRITE, use: [dependsOnTool(balance, 'cents')] });
const empty = toolify((of: { cents: number }) => take(of.cents), { permissions: WRITE, use: [dependsOnTool(account, 'of')] });
const emptyLater = toolify((of: { cents: number }) => take(of.cents), { permissions: WRITE, use: [dependsOnTool(account, 'of', THREAD)] });
const close = toolify((of: { cents: number }) => take(of.cents), { destructive: true, use: [dependsOnTool(account, 'of')] });
const afterBalance = toolify(() => 'ran', { use: [dependsOnAwaitFor(balance)] });
const upload = toolify((body: string, meta: { tag: string }) => body.length);
const share = toolify((size: number) => size, { use: [dependsOnTool(upload, 'size')] });
export const tools = [balance, account, deposit, show, showLater, drain, empty, emptyLater, close, afterBalance, upload, share];
`);

const account: [string, unknown] = ['account', { id: 'a' }];
let box: Toolbox;
beforeEach(() => {
  box = new Toolbox({ tools: m.tools });
  m.log.length = 0;
  Object.assign(m.bank, { cents: 100, isDown: false });
});

describe('a producer that the runtime added', () => {
  it('is reused until a write has ended', async () => {
    const invocation = box.begin();
    const show = async () => (await invocation.run(calls('show'))).calls[0].output;
    expect([await show(), await show()]).toEqual([100, 100]);
    await invocation.run(calls('deposit'));
    expect(await show()).toBe(105);
    expect(m.log).toEqual(['balance', 'balance']);
  });

  it('runs again after it failed', async () => {
    const invocation = box.begin();
    m.bank.isDown = true;
    expect(endings(await invocation.run(calls('show')))).toEqual(['dependency_failed', 'tool_failed']);
    m.bank.isDown = false;
    expect((await invocation.run(calls('show'))).calls[0].output).toBe(100);
  });

  it('is not recalled from the thread once the thread has written', async () => {
    const thread = { threadId: 't' };
    const show = () => box.call('showLater', {}, thread);
    expect([await show(), await show()]).toEqual([100, 100]);
    await box.call('deposit', {}, thread);
    expect([await show(), await show()]).toEqual([105, 105]);
    expect(m.log).toHaveLength(2);
  });

  it('lets only one of three overlapping turns act on its reading', async () => {
    const invocation = box.begin();
    const outcomes = await Promise.all([1, 2, 3].map(() => invocation.run(calls('drain'))));
    expect(outcomes.map((outcome) => endings(outcome)[0])).toEqual([
      'ok',
      'dependency_stale',
      'dependency_stale',
    ]);
    expect(m.bank.cents).toBe(0);
  });
});

describe('a reading that a write has acted on', () => {
  it('is stale for that tool until it is read again or picked', async () => {
    const invocation = box.begin();
    await invocation.run(calls(account, 'empty'));
    expect((await invocation.run(calls('empty'))).calls[0].error).toMatchObject({
      code: 'dependency_stale',
      retryable: true,
      message: expect.stringContaining('use_results: ["account#1"]'),
    });
    expect((await invocation.run(calls('empty', account))).calls[0].output).toBe(0);
    expect((await invocation.run([{ tool: 'empty', useResults: ['account#1'] }])).calls[0].output).toBe(100);
  });

  it('is stale in later invocations of the thread too', async () => {
    const run = (...turn) => box.run(turn, { threadId: 't' });
    await run(...calls(account));
    expect(endings(await run({ tool: 'emptyLater' }))).toEqual(['ok']);
    expect(endings(await run({ tool: 'emptyLater' }))).toEqual(['dependency_stale']);
    expect(endings(await run({ tool: 'emptyLater', useResults: ['account#1'] }))).toEqual(['ok']);
    await run(...calls(account));
    expect((await run({ tool: 'emptyLater' })).calls[0].output).toBe(-100);
  });

  it('is spent by a call that waits for approval, and not by one that was declined', async () => {
    const invocation = box.begin();
    const asked = await invocation.run(calls(account, 'close'));
    expect(asked.interrupts[0].prompt).toBe('Allow close with {"of":{"id":"a","cents":100}}?');
    expect(endings(await invocation.run(calls('close')))).toEqual(['dependency_stale']);
    await box.resume(asked.id, answers(asked, false));
    expect((await invocation.run(calls('close'))).status).toBe('paused');
  });
});

it('does not let an old success pass a gate whose latest call failed', async () => {
  const invocation = box.begin();
  await invocation.run(calls('balance'));
  m.bank.isDown = true;
  await invocation.run(calls('balance'));
  expect(endings(await invocation.run(calls('afterBalance')))).toEqual(['dependency_failed']);
});

it('lists choices by where they differ', async () => {
  const body = 'same '.repeat(100);
  const upload = (end: string, tag: string): [string, unknown] => [
    'upload',
    { body: body + end, meta: { tag } },
  ];
  const { calls: ended } = await box.run(
    calls('share', upload('one', 'x'), upload('two', 'x'), upload('two', 'y')),
  );
  expect(ended[0].error!.message).toMatch(/#1 .*one".*#2 .*two".*"tag":"x".*#3 .*two".*"tag":"y"/);
});

it("never gives a new result the handle that a model saw in the thread's past", async () => {
  const look = (id: string) => ({ calls: [{ tool: 'account', args: { id } }] });
  const stale = { calls: [{ tool: 'empty', args: { use_results: ['account#1'] } }] };
  const model = scriptedModel([look('a'), { text: 'A.' }, look('b'), stale, { text: 'No.' }]);
  const agent = new Agent({ model, tools: m.tools });
  const { threadId } = await agent.invoke('Find a.');
  expect(endings(await agent.invoke('Find b, and empty a.', { threadId }))).toEqual([
    'ok',
    'dependency_missing',
  ]);
  expect(JSON.stringify(model.requests.at(-1)).match(/"result_handle":"[^"]+"/g)).toEqual([
    '"result_handle":"account#1"',
    '"result_handle":"account#2"',
  ]);
});
