import { AsyncLocalStorage } from 'node:async_hooks';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { compileCrowd } from './crowd.js';
import { compileDesk, lookup, quote, refund, SECRET } from './desk.js';
import type { Driver } from './driver.js';

function personWho(approves: boolean) {
  return { answer: vi.fn((_question) => 'credit'), approve: vi.fn(() => approves) };
}

/** What every adapter must do with the support desk. */
export function contract(drivers: Record<string, Driver>) {
  let openDesk, openCrowd;
  beforeAll(async () => {
    [openDesk, openCrowd] = await Promise.all([compileDesk(), compileCrowd()]);
  });

  describe.each(Object.entries(drivers))('%s', (adapter, drive) => {
    test('offers granted tools, without their hidden parameters', async () => {
      const { box } = openDesk({ grants: ['read'] });
      const { tools } = await drive({ box, steps: [[lookup]], person: personWho(true) });
      expect(tools.map(({ name }) => name)).not.toContain('BILLING_refund');
      const offered = tools.find(({ name }) => name === 'BILLING_quote')!;
      expect(Object.keys(offered.inputSchema.properties)).toEqual(['reason', 'use_results']);
      expect(offered.description).toContain('ORDERS_lookup');
    });

    test.each([
      ['in an earlier step', [[lookup], [quote]], 1],
      ['first in the same step', [[lookup, quote]], 1],
      ['last in the same step', [[quote, lookup]], 0],
    ])('injects the result of a producer called %s', async (_order, steps, position) => {
      const { results } = await drive({ box: openDesk().box, steps, person: personWho(true) });
      expect(JSON.parse(results[position])).toMatchObject({ orderId: '7', amount: 6300 });
    });

    test.each([
      ['step by step', [[lookup], [quote], [refund]], 2],
      ['all at once, backwards', [[refund, quote, lookup]], 0],
    ])('asks, pays once and keeps the secret: %s', async (_order, steps, position) => {
      const { box, backend } = openDesk();
      const person = personWho(true);
      const { results, received } = await drive({ box, steps, person });

      expect(person.answer.mock.calls).toMatchObject([
        [{ prompt: expect.stringContaining('Refund to?'), choices: ['card', 'credit'] }],
      ]);
      expect(person.approve).toHaveBeenCalledOnce();
      expect(backend.refunds).toMatchObject([
        { amount: 6300, method: 'credit', gatewayLog: expect.stringContaining(SECRET) },
      ]);
      expect(JSON.parse(results[position]).gatewayLog).toBe('POST /refunds?key={{private:paymentsKey}} 201');
      expect(received).toContain('{{private:paymentsKey}}');
      expect(received).not.toContain(SECRET);
    });

    test('does not run a destructive call that is refused', async () => {
      const { box, backend } = openDesk();
      const person = personWho(false);
      const { results } = await drive({ box, steps: [[lookup, quote], [refund]], person });
      expect(person.approve).toHaveBeenCalledOnce();
      expect(backend.refunds).toEqual([]);
      expect(results[2]).toMatch(/denied|not approved/);
    });

    test('keeps the secret out of an error', async () => {
      const { box, backend } = openDesk({ destructive: 'allow' });
      backend.pay = (key) => {
        throw new Error(`401 for key ${key}`);
      };
      const steps = [[lookup, quote], [refund]];
      const { results, received } = await drive({ box, steps, person: personWho(false) });
      expect(results[2]).toContain('401 for key {{private:paymentsKey}}');
      expect(received).not.toContain(SECRET);
    });

    test('tells the model what is wrong with a call', async () => {
      const { box, backend } = openDesk();
      const person = personWho(true);
      const forged = { ...refund, args: { quote: { orderId: '7', amount: 1e6 } } };
      const steps = [[quote], [{ ...lookup, args: { id: 7 } }], [forged]];
      const { results } = await drive({ box, steps, person });
      expect(results[0]).toMatch(/dependency_missing.*ORDERS_lookup/s);
      expect(results[1]).toMatch(/invalid_arguments.*string/s);
      expect(results[2]).toMatch(/invalid_arguments.*quote/s);
      expect(person.approve).not.toHaveBeenCalled();
      expect(backend.refunds).toEqual([]);
    });

    test('lets the model pick among results', async () => {
      const picked = { ...quote, args: { ...quote.args, use_results: ['ORDERS_lookup#2'] } };
      const steps = [[lookup], [{ ...lookup, args: { id: '8' } }], [quote], [picked]];
      const { results } = await drive({ box: openDesk().box, steps, person: personWho(true) });
      // An MCP call sees no result but those that it names.
      const advice = adapter.startsWith('MCP')
        ? /dependency_missing.*use_results/s
        : /dependency_ambiguous.*ORDERS_lookup#\w+ {"id":"8"}/s;
      expect(results[2]).toMatch(advice);
      expect(JSON.parse(results[3])).toMatchObject({ orderId: '8' });
    });

    test('lets nothing cross among 50 interleaved users whose calls and ids are all the same', async () => {
      const context = new AsyncLocalStorage<string>();
      const { box, closed } = openCrowd(() => context.getStore());
      const [account, balance, close] = [
        { tool: 'account', args: { kind: 'savings' } },
        { tool: 'balance', args: {} },
        { tool: 'close', args: {} },
      ];
      const users = Array.from({ length: 50 }, (_, at) => ({ name: `user-${at}.`, approves: at % 5 > 0 }));
      const steps = [[account], [balance], [close], [balance]];
      const transcripts = await Promise.all(
        users.map(({ name, approves }) =>
          context.run(name, () => drive({ box, steps, person: personWho(approves) })),
        ),
      );

      users.forEach(({ name, approves }, at) => {
        const { results, received } = transcripts[at];
        expect(new Set(received.match(/user-\d+\./g))).toEqual(new Set([name]));
        expect(results[1]).toContain(`${name} asked by ${name}`);
        expect(results[2]).toMatch(approves ? `${name} closed by ${name}` : /denied|not approved/);
      });
      const approvers = users.filter(({ approves }) => approves);
      expect(new Set(closed)).toEqual(new Set(approvers.map(({ name }) => `${name} closed by ${name}`)));
      expect(closed).toHaveLength(approvers.length);
    }, 60_000);

    test('changes nothing in a dry run, and asks for no approval', async () => {
      const { box, backend } = openDesk();
      const person = personWho(true);
      const { results } = await drive({ box, steps: [[lookup, quote], [refund]], person, dryRun: true });
      const shown = JSON.parse(results[2]);
      expect((adapter.startsWith('MCP') ? shown : shown.outcome).plans).toMatchObject([
        { operation: 'refund', target: 'orders/7' },
      ]);
      expect(person.approve).not.toHaveBeenCalled();
      expect(backend.refunds).toEqual([]);
    });
  });
}
