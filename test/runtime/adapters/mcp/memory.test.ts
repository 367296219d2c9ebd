import { PassThrough } from 'node:stream';
import { createHandler, serveStdio } from 'toolwright/mcp';
import { Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { expect, onTestFinished, test, vi } from 'vitest';
import { heapUsed } from '../../../support/heap.js';
import { accept, connect, listen, NEW, OLD, open, overHttp, using } from './connect.js';
import { compileShop } from './shop.js';

const openShop = await compileShop();

const range = (length: number) => Array.from({ length }, (_, index) => index + 1);

test('a result is kept for as long as a waiting call needs it', async () => {
  const { call } = await open(openShop().box, 'stdio', NEW, async (form) => {
    await call('SHOP_lookup', { id: 'first' });
    return accept(true)(form);
  });
  const order = await call('SHOP_lookup', { id: 'first' });
  expect((await call('SHOP_cancel', using(order))).structuredContent).toEqual({ cancelled: 'first' });
});

test('memory does not grow with the number of calls', async () => {
  const { box, log } = openShop();
  const { call, received } = await open(box, 'stdio', OLD, accept(true));
  async function work(rounds: number) {
    for (const round of range(rounds)) {
      const id = String(round % 5).padEnd(500, '.');
      const calls = range(25).flatMap(() => ['SHOP_lookup', 'SHOP_erase'].map((name) => call(name, { id })));
      await Promise.all([...calls, ...range(25).flatMap(() => [call('SHOP_ship'), call('SHOP_fail')])]);
    }
    expect(log.splice(0)).toHaveLength(rounds * 25);
    received.length = 0;
    return heapUsed();
  }
  // The heap also holds the code that V8 optimises, which grows by 1.5 MB over the first 5,000 calls and then settles.
  const before = await work(50);
  // These 4,000 calls take over 5 MB if they are kept.
  expect((await work(40)) - before).toBeLessThan(1_000_000);
});

test('the least recently used of too many sessions is closed, unless it has a call under way', async () => {
  const { box, log } = openShop();
  const handler = createHandler(box);
  onTestFinished(handler.close);
  const send = (message, session?) =>
    handler.fetch(
      new Request('http://127.0.0.1/mcp', {
        method: 'POST',
        headers: {
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
          ...(session && { 'mcp-session-id': session }),
        },
        body: JSON.stringify({ jsonrpc: '2.0', id: crypto.randomUUID(), ...message }),
      }),
    );
  const params = { protocolVersion: OLD, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const begin = async () => (await send({ method: 'initialize', params })).headers.get('mcp-session-id');
  const [busy, idle] = [await begin(), await begin()];
  const headers = { accept: 'text/event-stream', 'mcp-session-id': idle };
  const stream = await handler.fetch(new Request('http://127.0.0.1/mcp', { headers }));
  await send({ method: 'tools/call', params: { name: 'SHOP_hang' } }, busy);
  for (const _ of range(1001)) await begin();
  // The stream ends with its connection, and the session's next request takes it up again.
  await stream.text();
  expect((await send({ method: 'ping' }, idle)).status).toBe(200);
  expect(log).toEqual(['started']);
});

test('a session that has been idle for a day is closed with its calls, and can be taken up again', async () => {
  const { box, log } = openShop();
  const { call } = await connect(overHttp(await listen(box)), OLD);
  call('SHOP_hang').catch(() => undefined);
  await vi.waitFor(() => expect(log).toEqual(['started']));
  vi.setSystemTime(Date.now() + 25 * 60 * 60 * 1000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await call('SHOP_lookup', { id: '7' })).isError).toBeUndefined();
  expect(log).toEqual(['started', 'aborted']);
});

test('on stdio, calls that follow each other within one tick leave no result behind', async () => {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const execute = ({ n }) => Buffer.alloc(1e6, `file ${n} `).toString();
  const inputSchema = { type: 'object', properties: { n: { type: 'number' } } };
  const tools = [dynamicTool({ name: 'read', inputSchema, permissions: ['read'], execute })];
  serveStdio(new Toolbox({ tools, limits: { maxResultChars: 2e6 } }), { input, output });
  let answered = (_chunk?) => {};
  output.on('data', (chunk) => answered(chunk));
  const call = (id: number) =>
    new Promise<Buffer>((resolve) => {
      answered = resolve;
      const params = { name: 'read', arguments: { n: id } };
      input.write(`${JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params })}\n`);
    });

  expect((await call(0)).length).toBeGreaterThan(1e6);
  const before = heapUsed();
  for (let id = 1; id <= 40; id++) await call(id);
  expect(heapUsed() - before).toBeLessThan(15e6);
  input.end();
});
