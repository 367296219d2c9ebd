import { PassThrough } from 'node:stream';
import { Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { serveStdio } from 'toolwright/mcp';
import { describe, expect, test, vi } from 'vitest';
import { accept, OLD, open, textOf, using, WAYS } from './connect.js';
import { compileShop } from './shop.js';

const openShop = await compileShop();

describe.each(WAYS)('%s, %s', (way, version) => {
  async function start(onForm?, options = {}) {
    const shop = openShop(options);
    const connection = await open(shop.box, way, version, onForm);
    // The client checks results against the schemas that it has listed.
    const { tools } = await connection.client.listTools();
    return { ...shop, ...connection, tool: (name) => tools.find((tool) => tool.name === name)! };
  }

  test('lists tools with their schemas, and annotations from permissions', async () => {
    const { box, client, tool } = await start();
    const { inputSchema, outputSchema } = box.tools[0];
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    expect(tool('SHOP_lookup')).toEqual({
      name: 'SHOP_lookup',
      description: 'Find an order.',
      inputSchema,
      outputSchema: {
        ...outputSchema,
        properties: { ...outputSchema.properties, result_handle: { type: 'string' } },
      },
      annotations: { readOnlyHint: true },
    });
    expect(tool('SHOP_ship').annotations).toEqual({ readOnlyHint: false });
    expect(tool('SHOP_erase').annotations).toEqual({ readOnlyHint: false, destructiveHint: true });
  });

  test('gives structured content, mirrored as text', async () => {
    const { call } = await start();
    const order = await call('SHOP_lookup', { id: '7' });
    const names = await call('SHOP_names');
    expect(order.structuredContent).toEqual({
      id: '7',
      placed: '1970-01-01T00:00:00.000Z',
      result_handle: expect.any(String),
    });
    expect(names.structuredContent).toEqual(version === OLD ? { result: ['a', 'b'] } : ['a', 'b']);
    expect(textOf(names)).toBe('["a","b"]');
    for (const result of [order, await call('SHOP_tree')]) {
      expect(JSON.parse(textOf(result))).toEqual(result.structuredContent);
    }
  });

  test('promises no schema that a result could break', async () => {
    const { call, tool } = await start(undefined, { privateData: { token: 'hunter22' } });
    expect(tool('SHOP_maybe').outputSchema).toBeUndefined();
    expect(textOf(await call('SHOP_maybe'))).toBe('SHOP_maybe gave no result.');
    expect(textOf(await call('SHOP_mailbox'))).toMatch(/ran, so do not repeat.*{{private:token}}@example/);
  });

  test('reports failures as tool errors', async () => {
    const { call } = await start(undefined, { limits: { maxArgumentBytes: 100 } });
    const failed = (text) => ({ isError: true, content: [{ text: expect.stringMatching(text) }] });
    expect(await call('SHOP_fail')).toMatchObject(failed(/^tool_failed: Out of stock\.$/));
    expect(await call('SHOP_lookup', { id: 7 })).toMatchObject(failed(/^invalid_arguments/));
    expect(await call('SHOP_lookup', { id: 'x'.repeat(200) })).toMatchObject(failed(/^limit_exceeded/));
    await expect(call('SHOP_nothing')).rejects.toThrow(/no tool named SHOP_nothing/);
  });

  test('passes a cancellation to the tool, and goes on serving', async () => {
    const { call, log } = await start();
    const controller = new AbortController();
    const hanging = call('SHOP_hang', {}, { signal: controller.signal });
    await expect.poll(() => log, { timeout: 20_000 }).toEqual(['started']);
    controller.abort(new Error('Stop.'));
    await expect(hanging).rejects.toThrow('Stop.');
    await expect.poll(() => log, { timeout: 20_000 }).toEqual(['started', 'aborted']);
    expect((await call('SHOP_lookup', { id: '7' })).isError).toBeUndefined();
  });

  test('asks with forms of the inferred types', async () => {
    const answers = { name: 'Ada', age: 36, agrees: true, size: '2', email: 'ada@example.com' };
    const forms = {};
    const { call } = await start(({ message, requestedSchema: { properties, required } }) => {
      const [field] = Object.keys(properties);
      forms[message] = [properties[field], required.length];
      return field in answers
        ? { action: 'accept', content: { [field]: answers[field] } }
        : { action: 'decline' };
    });
    expect((await call('SHOP_survey')).structuredContent).toEqual({ ...answers, size: 2 });
    expect(forms).toEqual({
      'Name?': [{ type: 'string' }, 1],
      'Age?': [{ type: 'number' }, 1],
      'Agree?': [{ type: 'boolean' }, 1],
      'Size?': [{ type: 'string', enum: ['1', '2'] }, 1],
      'Email?': [{ type: 'string', format: 'email' }, 1],
      'Note?': [{ type: 'string' }, 0],
    });
  });

  test('asks again after a bad answer, and says why', async () => {
    const onForm = vi.fn(accept(5)).mockImplementationOnce(accept(0));
    const { call, log } = await start(onForm);
    await call('SHOP_tip');
    expect(onForm.mock.calls[1][0].message).toMatch(/\b1\b.*How much\?/s);
    expect(log).toEqual(['tip 5']);
  });

  test('gives up after three bad answers', async () => {
    const onForm = vi.fn(accept(0));
    const { call, log } = await start(onForm);
    expect(textOf(await call('SHOP_tip'))).toMatch(/^invalid_answer/);
    expect([onForm.mock.calls.length, log]).toEqual([3, []]);
  });

  test('never calls a producer that asks a question unasked', async () => {
    const { call } = await start(accept(3));
    expect(textOf(await call('SHOP_thank'))).toMatch(/^dependency_missing/);
    expect((await call('SHOP_thank', using(await call('SHOP_tip')))).structuredContent).toEqual({
      thanks: 3,
    });
  });

  test('keeps the approvals of parallel calls apart', async () => {
    const { call, log } = await start((form) => accept(form.message.includes('"b"'))(form));
    const results = await Promise.all(['a', 'b', 'c'].map((id) => call('SHOP_erase', { id })));
    expect(results.map((result) => textOf(result).split(':')[0])).toEqual([
      'approval_denied',
      'Done.',
      'approval_denied',
    ]);
    expect(log).toEqual(['erase b']);
  });

  test("tells the model a person's reason, and does not ask again after an always", async () => {
    const contents = [
      { approve: false, reason: 'Wrong order.' },
      { approve: true, always: true, reason: '' },
    ];
    const onForm = vi.fn(() => ({ action: 'accept', content: contents.shift() }));
    const { call, log } = await start(onForm);
    expect(textOf(await call('SHOP_erase', { id: '6' }))).toMatch(/^approval_denied: .*Wrong order\.$/);
    for (const id of ['7', '8']) await call('SHOP_erase', { id });
    expect([log, onForm.mock.calls.length]).toEqual([['erase 7', 'erase 8'], 2]);
    const [[{ message, requestedSchema }]] = onForm.mock.calls;
    expect(message).toBe('Allow SHOP_erase?\nid: "6"');
    expect(Object.keys(requestedSchema.properties)).toEqual(['approve', 'always', 'reason']);
  });

  test('never runs the old arguments for an answer that tries to edit them', async () => {
    const { call, log } = await start(() => ({
      action: 'accept',
      content: { approve: true, args: '{"id":"8"}' },
    }));
    expect(textOf(await call('SHOP_erase', { id: '7' }))).toMatch(/^approval_denied: .* cannot edit/);
    expect(log).toEqual([]);
  });

  test.each(['decline', 'cancel'])('runs nothing when the person chooses to %s', async (action) => {
    const { call, log } = await start(() => ({ action }));
    expect(textOf(await call('SHOP_erase', { id: '7' }))).toMatch(/^approval_denied/);
    expect(textOf(await call('SHOP_tip'))).toMatch(/declined to answer/);
    expect(log).toEqual([]);
  });

  test('runs nothing for a client that cannot elicit', async () => {
    const { call, log } = await start();
    for (const result of [await call('SHOP_erase', { id: '7' }), await call('SHOP_tip')]) {
      expect(result.isError).toBe(true);
      expect(textOf(result)).toMatch(/does not support elicitation forms, so it did not run/);
    }
    expect(log).toEqual([]);
  });

  test('never asks for a password', async () => {
    const onForm = vi.fn(accept('hunter22'));
    const { call, log } = await start(onForm);
    expect(textOf(await call('SHOP_login'))).toMatch(/password must not go through an MCP form/);
    expect(onForm).not.toHaveBeenCalled();
    expect(log).toEqual([]);
  });

  test('tells the host of a store that fails, and not the client', async () => {
    const memory = openShop().box.store;
    const [put, create] = [vi.fn(memory.put), vi.fn(memory.create)];
    const onError = vi.fn();
    const { box } = openShop({ store: { ...memory, durable: true, put, create } });
    const { call } = await open(box, way, version, accept(true), { onError });
    await call('SHOP_names');
    expect([put.mock.calls, create.mock.calls]).toEqual([[], []]);
    put.mockRejectedValue(new Error('Cannot reach db.internal.'));
    expect(textOf(await call('SHOP_lookup', { id: '8' }))).toMatch(/^{"id":"8","placed":"[^"]*"}$/);
    create.mockRejectedValueOnce(new Error('Cannot reach db.internal.'));
    expect(textOf(await call('SHOP_ship', { order: { id: '8' } }))).toMatch(
      /^outcome_unknown: [^.]*\. Do not repeat/,
    );
    expect(onError.mock.calls).toMatchObject(Array(2).fill([{ message: 'Cannot reach db.internal.' }]));
    put.mockImplementation(memory.put);
    const order = await call('SHOP_lookup', { id: '7' });
    expect((await call('SHOP_cancel', using(order))).structuredContent).toEqual({ cancelled: '7' });
    for (const [id] of create.mock.calls) expect(await memory.claim(id, 0)).toBeUndefined();
  });

  test("leaves questions to the toolbox's own handler", async () => {
    const onForm = vi.fn(accept(true));
    const { call } = await start(onForm, { onInterrupt: () => false });
    expect(textOf(await call('SHOP_erase', { id: '7' }))).toMatch(/^approval_denied/);
    expect(onForm).not.toHaveBeenCalled();
  });
});

test.each([
  ['in the tick in which it began', (cancel) => cancel()],
  ['later', setImmediate],
])('on stdio, a plain call is stopped by a cancellation that comes %s', async (_when, schedule) => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const send = (message) =>
    input.emit('data', Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`));
  const reason = await new Promise((resolve) => {
    function execute(_args, { signal }) {
      signal.addEventListener('abort', () => resolve(signal.reason));
      schedule(() => send({ method: 'notifications/cancelled', params: { requestId: 1, reason: 'Stop.' } }));
      return new Promise(() => undefined);
    }
    const tools = [dynamicTool({ name: 'wait', inputSchema: {}, permissions: ['read'], execute })];
    serveStdio(new Toolbox({ tools }), { input, output });
    send({ id: 1, method: 'tools/call', params: { name: 'wait' } });
  });
  input.end();
  expect(reason).toBe('Stop.');
});
