import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';
import { memoryStore } from 'toolwright';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { compileCrowd } from './crowd.js';
import { compileDesk, lookup, quote, refund, refundAtOnce, SECRET } from './desk.js';
import { compileOrders } from './orders.js';
import type { Driver } from './driver.js';

function personWho(approves: boolean) {
  return { answer: vi.fn((_question) => 'credit'), approve: vi.fn(() => approves) };
}

/** What every adapter must do with the support desk. */
export function contract(drivers: Record<string, Driver>) {
  let openDesk, openCrowd, openOrders;
  beforeAll(async () => {
    [openDesk, openCrowd, openOrders] = await Promise.all([compileDesk(), compileCrowd(), compileOrders()]);
  });

  describe.each(Object.entries(drivers))('%s', (adapter, drive) => {
    test('offers granted tools, without their hidden parameters', async () => {
      const { box } = openDesk({ grants: ['read'] });
      const { tools } = await drive({ box, steps: [[lookup]], person: personWho(true) });
      expect(tools.map(({ name }) => name)).not.toContain('BILLING_refund');
      const offered = tools.find(({ name }) => name === 'BILLING_quote')!;
      expect(Object.keys(offered.inputSchema.properties)).toEqual(['reason', 'order', 'policy']);
      expect(offered.inputSchema.required).toEqual(expect.arrayContaining(['reason', 'order']));
      expect(offered.inputSchema.properties.order.description).toContain('ORDERS_lookup');
    });

    test.each([
      ['by its handle', [[lookup], [quote]], 1],
      [
        'by its handle in use_results',
        [[lookup], [{ ...quote, args: { reason: 'late', use_results: ['ORDERS_lookup#1'] } }]],
        1,
      ],
      ['by its arguments', [[{ ...quote, args: refundAtOnce.args.quote }]], 0],
    ])('injects the result of a producer that is named %s', async (_way, steps, position) => {
      const { results } = await drive({ box: openDesk().box, steps, person: personWho(true) });
      expect(JSON.parse(results[position])).toMatchObject({ orderId: '7', amount: 6300 });
    });

    test.each([
      ['step by step', [[lookup], [quote], [refund]], 2],
      ['in one call', [[refundAtOnce]], 0],
    ])('asks, pays once and keeps the secret: %s', async (_order, steps, position) => {
      const { box, backend } = openDesk();
      const person = personWho(true);
      const { results, received } = await drive({ box, steps, person, threadId: 'chat' });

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

    test('gives the store no digest against which a private value in the arguments could be guessed', async () => {
      const store = memoryStore();
      const writes = [vi.spyOn(store, 'put'), vi.spyOn(store, 'appendToThread')];
      const digests = vi.spyOn(crypto.subtle, 'digest');
      onTestFinished(() => digests.mockRestore());
      const appended = [];
      const watched = (claim) =>
        claim && { ...claim, append: (records) => (appended.push(records), claim.append(records)) };
      const { box, backend } = openDesk({
        privateData: { paymentsKey: SECRET, order: 'ord-4821' },
        store: {
          ...store,
          create: (...args) => store.create(...args).then(watched),
          claim: (...args) => store.claim(...args).then(watched),
        },
      });
      backend.order = (id) => ({ ...backend.orders[0], id });
      const order = { id: 'ord-4821' };
      const steps = [
        [{ ...lookup, args: order }],
        [quote],
        [{ ...refund, args: { quote: { reason: 'late', order } } }],
      ];
      await drive({ box, steps, person: personWho(true), threadId: 'chat' });
      expect(backend.refunds).toMatchObject([{ orderId: order.id }]);

      const stored = JSON.stringify([appended, writes.map((spy) => spy.mock.calls)]);
      const hashed = digests.mock.calls.map(([, bytes]) => new TextDecoder().decode(bytes));
      // The id of a LangGraph task is random, and the store never gets it.
      const guessable = hashed.filter((text) => text.includes(order.id) && !/tools:[\da-f-]{36}/.test(text));
      const hashOf = (text) => createHash('sha256').update(text).digest('hex').slice(0, 32);
      expect(stored).toContain('{{private:order}}');
      expect([order.id, ...guessable.map(hashOf)].filter((one) => stored.includes(one))).toEqual([]);
    });

    test('does not run a destructive call that is refused', async () => {
      const { box, backend } = openDesk();
      const person = personWho(false);
      const { results } = await drive({ box, steps: [[lookup], [quote], [refund]], person });
      expect(person.approve).toHaveBeenCalledOnce();
      expect(backend.refunds).toEqual([]);
      expect(results[2]).toMatch(/denied|not approved/);
    });

    test('keeps the secret out of an error', async () => {
      const { box, backend } = openDesk({ destructive: 'allow' });
      backend.pay = (key) => {
        throw new Error(`401 for key ${key}`);
      };
      const steps = [[lookup], [quote], [refund]];
      const { results, received } = await drive({ box, steps, person: personWho(false) });
      expect(results[2]).toContain('401 for key {{private:paymentsKey}}');
      expect(received).not.toContain(SECRET);
    });

    test('tells the model what is wrong with a call', async () => {
      const { box, backend } = openDesk();
      const person = personWho(true);
      const forged = { ...refund, args: { quote: { orderId: '7', amount: 1e6 } } };
      const steps = [[{ ...quote, args: { reason: 'late' } }], [{ ...lookup, args: { id: 7 } }], [forged]];
      const { results } = await drive({ box, steps, person });
      expect(results[0]).toMatch(/dependency_missing.*ORDERS_lookup/s);
      expect(results[1]).toMatch(/invalid_arguments.*string/s);
      expect(results[2]).toMatch(/invalid_arguments.*quote/s);
      expect(person.approve).not.toHaveBeenCalled();
      expect(backend.refunds).toEqual([]);
    });

    test('lets the model pick among results', async () => {
      const [unnamed, picked] = [{}, { order: 'ORDERS_lookup#2' }].map((named) => ({
        ...quote,
        args: { reason: 'late', ...named },
      }));
      const steps = [[lookup], [{ ...lookup, args: { id: '8' } }], [unnamed], [picked]];
      const { results } = await drive({ box: openDesk().box, steps, person: personWho(true) });
      expect(results[2]).toMatch(/dependency_missing.*order/s);
      expect(JSON.parse(results[3])).toMatchObject({ orderId: '8' });
    });

    test('lets nothing cross among 50 interleaved users whose calls and ids are all the same', async () => {
      const context = new AsyncLocalStorage<string>();
      const { box, closed } = openCrowd(() => context.getStore());
      const [account, balance, close] = [
        { tool: 'account', args: { kind: 'savings' } },
        { tool: 'balance', args: { of: 'account#1' } },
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

    // The 2025 protocol of MCP wraps what is no object.
    const paid = (texts: string[]) => texts.map((text) => text.replace(/^{"result":(\d+)}$/, '$1'));
    const look = (id: string) => ({ tool: 'lookup', args: { id } });
    const payBack = (cents: number, order: unknown) => ({ tool: 'payBack', args: { cents, order } });
    const [page, send] = [
      { tool: 'page', args: {} },
      { tool: 'send', args: {} },
    ];
    const isRefused = /denied|not approved/;

    test.each([undefined, 'chat'])('pays no more than one lookup allows, in thread %s', async (threadId) => {
      const { box, shop } = openOrders();
      const twice = (order) => [payBack(60, order), payBack(60, order)];
      const steps = [[look('a')], twice('lookup#1'), twice({ id: 'b' }), [payBack(60, 'lookup#2')]];
      const results = paid((await drive({ box, steps, person: personWho(false), threadId })).results);
      expect(results.slice(1, 3).sort()).toEqual([
        '60',
        expect.stringMatching(/dependency_stale.*"left":40/s),
      ]);
      expect([results.slice(3, 5).sort(), results[5]]).toEqual([['40', '60'], '40']);
      expect(shop.paid).toEqual({ a: 100, b: 100 });
    });

    test('takes a handle from a summary of the history, but only in its own thread', async () => {
      const { box } = openOrders();
      const job = { box, person: personWho(false), threadId: 'chat' };
      const prompt = `So far: ${(await drive({ ...job, steps: [[look('a')]] })).results[0]}`;
      const steps = [[payBack(1, 'lookup#1')]];
      expect((await drive({ ...job, steps, prompt, threadId: 'other' })).results[0]).toContain(
        'dependency_missing',
      );
      expect(paid((await drive({ ...job, steps, prompt })).results)).toEqual(['1']);
    });

    test.each([
      ['pruned', () => 'Go on.'],
      ['summarised', (text) => `The page says: ${text}`],
    ])(
      'asks before a write once untrusted text has been read, though the history was %s',
      async (_how, shorten) => {
        const { box, shop } = openOrders({ hasPage: true });
        const job = { box, person: personWho(false), threadId: 'chat' };
        const prompt = shorten((await drive({ ...job, steps: [[page]] })).results[0]);
        expect((await drive({ ...job, steps: [[send]], prompt })).results[0]).toMatch(isRefused);
        expect(shop.sent).toBe(0);
        await drive({ ...job, steps: [[send]], threadId: 'other' });
        expect(shop.sent).toBe(1);
      },
    );

    test.each([undefined, 'chat'])(
      'keeps its guards under names of the app, in thread %s',
      async (threadId) => {
        const { box, shop } = openOrders({ hasPage: true });
        const person = {
          ...personWho(true),
          approve: vi.fn().mockReturnValueOnce(false).mockReturnValue(true),
        };
        const steps = [[page, look('a')], [send], [payBack(5, 'lookup#1')]];
        const results = paid((await drive({ box, steps, person, threadId, prefix: 'my_' })).results);
        expect([results[2], results[3], shop.sent]).toEqual([expect.stringMatching(isRefused), '5', 0]);
      },
    );

    test('changes nothing in a dry run, and asks for no approval', async () => {
      const { box, backend } = openDesk();
      const person = personWho(true);
      const { results } = await drive({ box, steps: [[lookup], [quote], [refund]], person, dryRun: true });
      const shown = JSON.parse(results[2]);
      expect((adapter.startsWith('MCP') ? shown : shown.outcome).plans).toMatchObject([
        { operation: 'refund', target: 'orders/7' },
      ]);
      expect(person.approve).not.toHaveBeenCalled();
      expect(backend.refunds).toEqual([]);
    });
  });
}
