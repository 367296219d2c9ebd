import { Agent, Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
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
const slowly = toolify(async (of: { cents: number }) => { for (let tick = 0; tick < 50; tick++) await null; return take(of.cents); },
  { permissions: WRITE, use: [dependsOnTool(account, 'of')] });
const rename = toolify((of: { id: string }) => of.id, { permissions: WRITE, use: [dependsOnTool(account, 'of')] });
const half = toolify((of: { cents: number }) => of.cents / 2, { use: [dependsOnTool(account, 'of')] });
const pay = toolify((cents: number) => take(cents), { permissions: WRITE, use: [dependsOnTool(half, 'cents')] });
const draft = toolify(() => (log.push('draft'), bank.cents), { idempotent: false });
const send = toolify((text: number) => text, { permissions: WRITE, use: [dependsOnTool(draft, 'text')] });
const sweep = toolify((dryRun: boolean) => dryRun ? new DryRunOutcome({ tool: 'sweep', plans: [{ operation: 'take', target: 'all', after: bank.cents }] }) : take(bank.cents),
  { destructive: true, use: [dryRunCapable] });
const byMail = toolify((mail: string) => ({ cents: bank.cents }));
const forward = toolify((of: { cents: number }) => take(of.cents), { permissions: WRITE, use: [dependsOnTool(byMail, 'of')] });
export const hooks = { inner: async (): Promise<unknown> => undefined };
const outer = toolify((of: { id: string }) => hooks.inner(), { permissions: WRITE, use: [dependsOnTool(account, 'of')] });
export const tools = [byMail, forward, slowly, rename, half, pay, draft, send, sweep, outer, balance, account, deposit, show, showLater, drain, empty, emptyLater, close, afterBalance, upload, share];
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

  it('is taken again for each of three overlapping writes', async () => {
    const invocation = box.begin();
    const outcomes = await Promise.all([1, 2, 3].map(() => invocation.run(calls('drain'))));
    expect(outcomes.map((outcome) => outcome.calls[0].output)).toEqual([100, 0, 0]);
  });
});

describe('a reading that a write has come after', () => {
  const thread = { threadId: 't' };
  const of = { id: 'a' };

  it('refuses any write with the new result, whose handle then works', async () => {
    const invocation = box.begin();
    await invocation.run(calls(account));
    await invocation.run(calls('deposit'));
    const [{ error }] = (await invocation.run(calls(['empty', { of: 'account#1' }]))).calls;
    expect(error).toMatchObject({ code: 'dependency_stale', retryable: true });
    const shown = JSON.parse(/now gives (.*)/.exec(error!.message)![1]);
    expect(shown.result).toEqual({ id: 'a', cents: 105 });
    expect((await invocation.run(calls(['empty', { of: shown.result_handle }]))).calls[0].output).toBe(105);
  });

  it('is refused only once for a write that names nothing', async () => {
    const invocation = box.begin();
    await invocation.run(calls(account, 'empty'));
    expect(endings(await invocation.run(calls('empty')))[0]).toBe('dependency_stale');
    expect((await invocation.run(calls('empty'))).calls[0].output).toBe(0);
  });

  it('lets a write go on if what its type declares is unchanged, and still refuses one that would see the change', async () => {
    const invocation = box.begin();
    await invocation.run(calls(account));
    await invocation.run(calls('deposit'));
    expect(endings(await invocation.run(calls('rename')))[0]).toBe('ok');
    expect(endings(await invocation.run(calls('empty')))[0]).toBe('dependency_stale');
  });

  it('outdates what was worked out from it later', async () => {
    const invocation = box.begin();
    for (const turn of [account, 'empty', 'half']) await invocation.run(calls(turn));
    expect((await invocation.run(calls('pay'))).calls[0].error!.message).toContain(
      'half now gives {"result":0',
    );
    expect(m.bank.cents).toBe(0);
  });

  it('is out of date in later invocations of the thread too, and only there', async () => {
    await box.run(calls(account), thread);
    await box.run(calls('deposit'), { threadId: 'other' });
    expect(await box.call('emptyLater', {}, thread)).toBe(100);
    await expect(box.call('emptyLater', {}, thread)).rejects.toMatchObject({ code: 'dependency_stale' });
    expect(await box.call('emptyLater', {}, thread)).toBe(5);
  });

  it('fails the write if it cannot be taken again', async () => {
    const invocation = box.begin();
    await invocation.run(calls('balance'));
    await invocation.run(calls('deposit'));
    m.bank.isDown = true;
    expect(endings(await invocation.run(calls('drain')))[0]).toBe('dependency_failed');
  });

  it('is never taken again if its tool cannot be repeated', async () => {
    const invocation = box.begin();
    for (const turn of ['draft', 'deposit']) await invocation.run(calls(turn));
    expect([(await invocation.run(calls('send'))).calls[0].output, m.log]).toEqual([100, ['draft']]);
  });

  it("lets one owner's writes go one at a time", async () => {
    const outcome = await box.run(calls(account, 'slowly', 'slowly'));
    expect(endings(outcome).slice(1, 3)).toEqual(['ok', 'dependency_stale']);
    m.bank.cents = 100;
    const other = new Toolbox({ tools: m.tools, store: box.store });
    const taken = await Promise.all([box, other, box].map((one) => one.call('slowly', { of }, thread)));
    expect(taken.toSorted((a, b) => a - b)).toEqual([0, 0, 100]);
  });

  it('does not keep a write from making another on its own thread', async () => {
    m.hooks.inner = () => box.call('empty', { of }, thread);
    expect(await box.call('outer', { of }, thread)).toBe(100);
  });

  it.each([
    ['reading', ['close', { of }]],
    ['plan', 'sweep'],
  ])('has the person asked again if the %s that they approved has changed', async (_name, call) => {
    const asked = await box.run(calls(call), thread);
    await box.run(calls(['rename', { of }]), thread);
    expect((await box.resume(asked.id)).interrupts).toEqual(asked.interrupts);
    await box.run(calls('deposit'), thread);
    const again = await box.resume(asked.id, answers(asked, true));
    expect([again.status, m.bank.cents]).toEqual(['paused', 105]);
    expect(JSON.stringify(again.interrupts)).toContain('105');
    expect((await box.resume(asked.id, answers(asked, true))).status).toBe('paused');
    expect((await box.resume(asked.id, answers(again, true))).calls[0].output).toBe(105);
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

describe('calls of a framework that have no thread', () => {
  /** Gives what the model is shown. */
  async function execute(name: string, input: object) {
    const tool = toAiTools(box)[name];
    const toolCallId = crypto.randomUUID();
    const output = await tool.execute!(input, { toolCallId, messages: [] } as never);
    return (await tool.toModelOutput!({ toolCallId, input, output })) as {
      value?: { result_handle?: string };
    };
  }

  it.each([
    ['other arguments', 'slowly', { id: 'A' }],
    ['another producer', 'forward', { mail: 'a@example.org' }],
  ])('do not act twice on one record that they reach by %s', async (_, tool, of) => {
    await Promise.all([execute('slowly', { of: { id: 'a' } }), execute(tool, { of })]);
    expect(m.bank.cents).toBe(0);
  });

  it.each([
    ['was given another reading', 'forward', { of: { mail: 'a@example.org' } }, 0],
    ['has no edge', 'deposit', {}, 105],
  ])('find a handle out of date after a write that %s', async (_, tool, args, cents) => {
    const of = (await execute('account', { id: 'a' })).value!.result_handle;
    await execute(tool, args);
    await expect(execute('empty', { of })).rejects.toThrow('a result that you saw has changed');
    expect(m.bank.cents).toBe(cents);
  });
});
