import { Toolbox } from 'toolwright';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { compile } from '../../../support/compile.js';
import { accept, listen, NEW, OLD, open, post, textOf, using } from './connect.js';

const { module } = await compile(`
import { dependsOnAwaitFor, dependsOnReevaluate, dependsOnTool, toolify, toolset } from 'toolwright';

type Nested = Nested[];

@toolset({ prefix: 'b' })
export class Bank {
  funds = 100;
  isUp = true;
  log: string[] = [];

  @toolify
  async balance(): Promise<number> {
    if (!this.isUp) throw new Error('Down.');
    return this.funds;
  }

  @toolify({ permissions: ['write'] })
  @dependsOnTool(() => Bank.prototype.balance, 'balance')
  async withdraw(amount: number, balance: number): Promise<void> {
    if (amount > balance) throw new Error('Too much.');
    for (let tick = 0; tick < 200; tick++) await null;
    this.funds -= amount;
  }

  @toolify({ permissions: ['write'], destructive: true })
  @dependsOnTool(() => Bank.prototype.balance, 'balance')
  wire(amount: number, balance: number): void { this.funds -= amount; }

  @toolify
  account(id: string, page: number = 1): { id: string } { return { id }; }

  @toolify
  @dependsOnTool(() => Bank.prototype.account, 'from')
  @dependsOnTool(() => Bank.prototype.account, 'to')
  route(from: { id: string }, to: { id: string }): string { return from.id + '>' + to.id; }

  @toolify
  @dependsOnTool(() => Bank.prototype.route, 'route', { resultScope: 'conversation' })
  explain(route: string): string { return route; }

  @toolify({ permissions: ['write'] })
  audit(year: number): void { if (!this.isUp) throw new Error('Down.'); }

  @toolify({ permissions: ['write'] })
  @dependsOnAwaitFor(() => Bank.prototype.audit, { timing: 'after', instanceControl: 'each' })
  file(copies: number): void { this.log.push('file'); }

  @toolify({ permissions: ['write'] })
  @dependsOnAwaitFor(() => Bank.prototype.balance, { timing: 'after', instanceControl: 'all' })
  report(): void { this.log.push('report'); }

  @toolify
  nested(): Nested { return [[[]]]; }

  @toolify
  @dependsOnReevaluate(() => Bank.prototype.nested, { timing: 'after', instanceControl: 'each' })
  judge(): void {}

  @toolify({ permissions: ['write'] })
  launch(target: string): void { this.log.push('launch'); }

  @toolify
  @dependsOnReevaluate(() => Bank.prototype.launch, { timing: 'before', instanceControl: 'each' })
  review(): void {}
}`);

const HOUR = 60 * 60 * 1000;

const codeOf = (result) => (result.isError ? textOf(result).split(':')[0] : 'ok');

describe.each([OLD, NEW])('%s', (version) => {
  async function start(onForm?) {
    const bank = new module.Bank();
    const { client, call } = await open(new Toolbox({ tools: [bank] }), 'stdio', version, onForm);
    // The client checks results against the schemas that it has listed.
    await client.listTools();
    const code = async (name, args?) => codeOf(await call(name, args));
    return { bank, call, code };
  }

  test('a consumer gets the results whose handles it passes, in order, and no other', async () => {
    const { call } = await start();
    const [a, b] = [await call('B_account', { id: 'a' }), await call('B_account', { id: 'b' })];
    const [there, back] = [await call('B_route', using(a, b)), await call('B_route', using(b, a))];
    expect(there.content).toEqual([
      { type: 'text', text: 'a>b' },
      { type: 'text', text: JSON.stringify({ result_handle: using(there).use_results[0] }) },
    ]);
    expect(textOf(await call('B_explain', using(there)))).toBe('a>b');
    expect(textOf(await call('B_explain', using(back)))).toBe('b>a');
    expect(textOf(await call('B_route'))).toMatch(/^dependency_missing.*B_account/);
  });

  test('a result that is no object is wrapped, and meets its schema', async () => {
    const { call } = await start();
    const result_handle = expect.any(String);
    expect((await call('B_balance')).structuredContent).toEqual({ result: 100, result_handle });
    expect((await call('B_nested')).structuredContent).toEqual({ result: [[[]]], result_handle });
    expect((await call('B_audit', { year: 1 })).structuredContent).toEqual({ result_handle });
  });

  test('a handle that is malformed, altered or of the wrong tool runs nothing', async () => {
    const { bank, call, code } = await start();
    const [handle] = using(await call('B_balance')).use_results;
    for (const given of ['', 'x'.repeat(1e5), `${handle}x`, 'B_balance#\0', 'B_balance#1'])
      expect(await code('B_withdraw', { amount: 1, use_results: [given] })).toBe('dependency_missing');
    const other = using(await call('B_account', { id: 'a' }));
    expect(await code('B_withdraw', { amount: 1, ...other })).toBe('dependency_missing');
    expect(await code('B_withdraw', { amount: 1, use_results: handle })).toBe('invalid_arguments');
    expect(bank.funds).toBe(100);
  });

  test('a handle ends with an equal call, also one that fails', async () => {
    const { bank, call, code } = await start();
    const first = await call('B_account', { id: 'a', page: 1 });
    await call('B_account', { page: 1, id: 'a' });
    expect(textOf(await call('B_route', using(first)))).toMatch(
      /^dependency_missing.*replaced by a later call/,
    );
    const green = await call('B_audit', { year: 1 });
    bank.isUp = false;
    await call('B_audit', { year: 1 });
    expect(await code('B_file', { copies: 1, ...using(green) })).toBe('dependency_missing');
  });

  test('a handle lasts an hour, or 30 days for conversation scope', async () => {
    const { call, code } = await start();
    const account = await call('B_account', { id: 'a' });
    const route = await call('B_route', using(account, account));
    onTestFinished(() => void vi.useRealTimers());
    vi.setSystemTime(Date.now() + HOUR + 1000);
    expect(await code('B_route', using(account, account))).toBe('dependency_missing');
    expect(await code('B_explain', using(route))).toBe('ok');
    vi.setSystemTime(Date.now() + 30 * 24 * HOUR);
    expect(await code('B_explain', using(route))).toBe('dependency_missing');
  });

  test('a tool that the runtime may call runs afresh for each consumer', async () => {
    const { bank, code } = await start();
    bank.isUp = false;
    expect([await code('B_withdraw', { amount: 100 }), await code('B_report')]).toEqual([
      'dependency_failed',
      'dependency_failed',
    ]);
    bank.isUp = true;
    expect([await code('B_withdraw', { amount: 100 }), await code('B_report')]).toEqual(['ok', 'ok']);
    expect(await code('B_withdraw', { amount: 100 })).toBe('tool_failed');
  });

  test('parallel writes do not act on the same reading', async () => {
    const { bank, code } = await start();
    const codes = await Promise.all([1, 2, 3].map(() => code('B_withdraw', { amount: 100 })));
    expect([codes, bank.funds]).toEqual([['ok', 'tool_failed', 'tool_failed'], 0]);
  });

  test.each([
    [100, ['approval_denied', 'approval_denied', 'ok']],
    [0, ['ok', 'ok', 'ok']],
  ])(
    'writes of %i that waited for approval are asked about again if their reading has changed',
    async (amount, expected) => {
      const onForm = vi.fn(async (form) => {
        await vi.waitUntil(() => onForm.mock.calls.length >= 3, 20_000);
        return accept(form.message.includes('balance: 100'))(form);
      });
      const { bank, code } = await start(onForm);
      const codes = await Promise.all([1, 2, 3].map(() => code('B_wire', { amount })));
      expect([codes.sort(), bank.funds]).toEqual([expected, 100 - amount]);
    },
  );

  test('an `each` edge takes a handle for one call that starts', async () => {
    const { bank, call, code } = await start();
    expect(textOf(await call('B_file', { copies: 1 }))).toMatch(/^dependency_missing.*use_results.*B_audit/);
    const audit = using(await call('B_audit', { year: 1 }));
    expect(await code('B_file', audit)).toBe('invalid_arguments');
    const codes = await Promise.all([1, 2, 3].map((copies) => code('B_file', { copies, ...audit })));
    expect([codes, bank.log]).toEqual([['ok', 'dependency_missing', 'dependency_missing'], ['file']]);
  });

  test('a tool that must review a result needs its handle', async () => {
    const { call, code } = await start();
    const nested = await call('B_nested');
    expect(textOf(await call('B_judge'))).toMatch(/^dependency_missing.*B_nested/);
    expect(await code('B_judge', using(nested))).toBe('ok');
  });

  test('a held call gives the handle that lets it through, once', async () => {
    const { bank, call, code } = await start();
    const held = textOf(await call('B_launch', { target: 'a' }));
    const use_results = JSON.parse(/^reevaluate_required.*use_results: (\[.*\])/.exec(held)![1]);
    expect(await code('B_review')).toBe('dependency_missing');
    expect(await code('B_review', { use_results })).toBe('ok');
    const launched = await call('B_launch', { target: 'b', use_results });
    expect(await code('B_review', using(launched))).toBe('ok');
    expect(await code('B_launch', { target: 'c', use_results })).not.toBe('ok');
    expect(await code('B_launch', { target: 'c', ...using(launched) })).toBe('reevaluate_required');
    expect(bank.log).toEqual(['launch']);
  });
});

test('readings are equal whether or not their arguments spell out a default', async () => {
  const { module: till } = await compile(`
    import { dependsOnTool, toolify } from 'toolwright';
    export const state = { funds: 100 };
    interface View { /** @default "eur" */ currency?: string }
    const balance = toolify((view: View, account = 'main') => state.funds);
    const withdraw = toolify((amount: number, funds: number) => {
      if (amount > funds) throw new Error('Too much.');
      state.funds -= amount;
    }, { permissions: ['write'], use: [dependsOnTool(balance, 'funds')] });
    export const tools = [balance, withdraw];
  `);
  const url = await listen(new Toolbox({ tools: till.tools }));
  const call = async (name, args) => (await post(url, undefined, { name, arguments: args })).result;
  const seen = await call('balance', { view: {} });
  const funds = { view: { currency: 'eur' }, account: 'main' };
  expect(codeOf(await call('withdraw', { amount: 60, funds }))).toBe('ok');
  expect(codeOf(await call('withdraw', { amount: 60, ...using(seen) }))).toBe('dependency_stale');
  expect(till.state.funds).toBe(40);
});
