// A 2025 client whose requests reach several instances, and a server that dies during a write.

import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { memoryStore, Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { createHandler } from 'toolwright/mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { accept, connect, listen, OLD, post, textOf, using } from './connect.js';
import { compileShop } from './shop.js';

const openShop = await compileShop();

function instance(options = {}, handlerOptions = {}) {
  const { box, log } = openShop(options);
  const handler = createHandler(box, handlerOptions);
  onTestFinished(handler.close);
  return { handler, log };
}

/** `pick` chooses the instance for each request, by its body. */
function through(pick: (body: string) => { handler }) {
  const fetch = (url, init) => pick(init.body ?? '').handler.fetch(new Request(url, init));
  const reconnectionScheduler = (reconnect) => void setTimeout(() => reconnect(), 10);
  return new StreamableHTTPClientTransport(new URL('http://127.0.0.1/mcp'), { fetch, reconnectionScheduler });
}

test('after a redeploy with nothing stored, a client goes on, forms included', async () => {
  let current = instance();
  const { client, call } = await connect(
    through(() => current),
    OLD,
    accept(true),
  );
  await current.handler.close();
  current = instance();
  const [{ tools }, erased] = await Promise.all([client.listTools(), call('SHOP_erase', { id: '7' })]);
  expect([tools.length > 0, erased.isError, current.log]).toEqual([true, undefined, ['erase 7']]);
});

test.each([true, false])('a form that is open across two redeploys takes its answer, %s', async (yes) => {
  const store = memoryStore();
  const start = () => instance({ store }, { caller: () => ({ id: 'ann' }) });
  let [current, asked] = [start(), 0];
  const events: string[] = [];
  async function onForm(form) {
    asked++;
    for (const deploy of [1, 2]) {
      const old = current;
      current = start();
      await old.handler.close();
      await vi.waitFor(() => expect(events).toHaveLength(1 + deploy));
    }
    return accept(yes)(form);
  }
  const { call } = await connect(
    through(() => current),
    OLD,
    onForm,
  );
  const text = textOf(await call('SHOP_erase', { id: '7' }, { onresumptiontoken: (id) => events.push(id) }));
  expect([text.startsWith('approval_denied'), asked, current.log]).toEqual([!yes, 1, yes ? ['erase 7'] : []]);
});

test('a client without forms is still known as one', async () => {
  let current = instance();
  const { call } = await connect(
    through(() => current),
    OLD,
  );
  current = instance();
  expect(textOf(await call('SHOP_erase', { id: '7' }))).toContain('does not support elicitation');
});

test('on one store, a handle is good on any instance, and a session that was ended stays ended', async () => {
  const store = memoryStore();
  const transport = through(() => instance({ store }));
  const { call } = await connect(transport, OLD);
  const order = await call('SHOP_lookup', { id: '7' });
  expect((await call('SHOP_ship', using(order))).structuredContent).toEqual({ shipped: '7' });
  const stranger = await connect(
    through(() => instance({ store })),
    OLD,
  );
  expect((await stranger.call('SHOP_ship', using(order))).isError).toBe(true);

  const headers = { accept: 'text/event-stream', 'mcp-session-id': transport.sessionId! };
  const statusOn = async ({ handler }) =>
    (await handler.fetch(new Request('http://127.0.0.1/mcp', { headers }))).status;
  const holder = instance({ store });
  expect(await statusOn(holder)).toBe(200);
  await transport.terminateSession();
  expect([await statusOn(instance({ store })), await statusOn(holder)]).toEqual([404, 404]);
});

test("an answer that reaches another instance goes to its own form, and not to that instance's", async () => {
  const store = memoryStore();
  const [one, other] = [instance({ store }), instance({ store })];
  let asked = 0;
  async function onForm(form) {
    asked++;
    await vi.waitFor(() => expect(asked).toBe(2));
    return accept(form.message.includes('drop'))(form);
  }
  const { call } = await connect(
    through((body) => (/"id":"keep"|"approve":true/.test(body) ? other : one)),
    OLD,
    onForm,
  );
  const results = await Promise.all(['drop', 'keep'].map((id) => call('SHOP_erase', { id })));
  expect(results.map(({ isError }) => !!isError)).toEqual([false, true]);
  expect([one.log, other.log]).toEqual([['erase drop'], []]);
});

test("a cancellation that reaches another instance stops its own call, and no other session's", async () => {
  const signals = {};
  const execute = ({ who }, { signal }) => new Promise(() => (signals[who] = signal));
  const tools = [dynamicTool({ name: 'wait', inputSchema: {}, permissions: ['read'], execute })];
  const store = memoryStore();
  const [one, other] = [0, 1].map(() => ({ handler: createHandler(new Toolbox({ tools, store })) }));
  onTestFinished(() => Promise.all([one.handler.close(), other.handler.close()]));
  const abort = new AbortController();
  for (const [who, signal] of [['ben'], ['ann', abort.signal]]) {
    const { call } = await connect(
      through((body) => (body.includes('cancelled') ? other : one)),
      OLD,
    );
    call('wait', { who }, { signal }).catch(() => undefined);
  }
  await vi.waitFor(() => expect(Object.keys(signals)).toHaveLength(2));
  abort.abort();
  await vi.waitFor(() => expect(signals.ann.aborted).toBe(true), 10_000);
  expect(signals.ben.aborted).toBe(false);
});

test('a call that is cancelled on another instance while its form is open waits no longer', async () => {
  const store = memoryStore();
  const [one, other] = [instance({ store }), instance({ store })];
  const abort = new AbortController();
  const onForm = () => new Promise(() => abort.abort());
  const { call } = await connect(
    through((body) => (body.includes('cancelled') ? other : one)),
    OLD,
    onForm,
  );
  await expect(call('SHOP_erase', { id: '7' }, { signal: abort.signal })).rejects.toThrow();
  await vi.waitFor(async () => expect(await store.waiting()).toEqual([]), 10_000);
  expect([one.log, other.log]).toEqual([[], []]);
});

test("an answer that passes through the store is kept there without its caller's secrets", async () => {
  const store = memoryStore();
  const put = vi.spyOn(store, 'put');
  const caller = () => ({ id: 'ann', privateData: { pin: 'ann-secret-pin' } });
  const [one, other] = [instance({ store }, { caller }), instance({ store }, { caller })];
  const { call } = await connect(
    through((body) => (body.includes('"action"') ? other : one)),
    OLD,
    () => ({ action: 'accept', content: { approve: false, reason: 'Try ann-secret-pin' } }),
  );
  expect(textOf(await call('SHOP_erase', { id: '7' }))).toContain('Try {{private:pin}}');
  expect(JSON.stringify(put.mock.calls)).not.toContain('ann-secret-pin');
});

test('a client that repeats its approval after a crash is told that the write is in doubt', async () => {
  const inner = memoryStore();
  let claim;
  const store = { ...inner, durable: true, claim: async (id, from) => (claim = await inner.claim(id, from)) };
  const execute = vi.fn(async () => {
    await claim.release('unchanged');
    return new Promise(() => undefined);
  });
  const tools = [dynamicTool({ name: 'pay', inputSchema: {}, destructive: true, execute })];
  const send = async (params) =>
    post(
      await listen(new Toolbox({ tools, store }), { caller: () => ({ id: 'ann' }), onError() {} }),
      'ann',
      { name: 'pay', ...params },
    );

  const { requestState } = (await send({})).result;
  const approval = {
    requestState,
    inputResponses: { approve: { action: 'accept', content: { approve: true } } },
  };
  send(approval).catch(() => undefined);
  await vi.waitFor(() => expect(execute).toHaveBeenCalled());
  for (const _again of [1, 2]) expect(textOf((await send(approval)).result)).toMatch(/^outcome_unknown: /);
  expect(execute).toHaveBeenCalledOnce();
});
