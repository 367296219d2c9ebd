// Servers as they really behave: odd lists, results in two forms, refusals, and lists and connections that change.

import { Client, InMemoryTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as OldTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { Agent, Toolbox } from 'toolwright';
import { dynamicTool, importTools } from 'toolwright/dynamic';
import { createHandler } from 'toolwright/mcp';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, it, onTestFinished, vi } from 'vitest';

const about = { name: 'test', version: '1' };
const READ = { readOnlyHint: true };
const listed = (name: string, more = {}) => ({
  name,
  inputSchema: { type: 'object' },
  annotations: { destructiveHint: false },
  ...more,
});
const text = (words: string) => ({ type: 'text', text: words });
const namesOf = (box) => box.tools.map(({ name }) => name);
const ending = async (box, tool: string) => (await box.run([{ tool }])).calls[0];
const boxOf = async (client, options = {}) =>
  new Toolbox({ tools: await importTools(client, { trusted: true }), ...options });

/** A server without an SDK, which may therefore send anything. */
function rawServer(ClientClass, tools, answer = ({ name }) => ({ result: { content: [text(name)] } })) {
  const server = {
    tools,
    page: () => ({ tools: server.tools }),
    connections: [],
    change(next) {
      server.tools = next;
      return server.connections.at(-1).send({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
    },
    connect: async () => {
      const [near, far] = InMemoryTransport.createLinkedPair();
      const capabilities = { tools: { listChanged: true } };
      const replies = {
        initialize: () => ({ result: { protocolVersion: '2025-06-18', capabilities, serverInfo: about } }),
        'tools/list': (params) => ({ result: server.page(params) }),
        'tools/call': answer,
      };
      far.onmessage = ({ id, method, params }) =>
        id === undefined || far.send({ jsonrpc: '2.0', id, ...replies[method](params) });
      server.connections.push(far);
      const client = new ClientClass(about);
      await client.connect(near);
      return client;
    },
  };
  return server;
}

describe.each([
  ['2.x', Client, StreamableHTTPClientTransport],
  ['1.x', OldClient, OldTransport],
])('through the %s client', (_version, ClientClass, Transport) => {
  it('odd tools leave the others usable, and those of an MCP App are left out', async () => {
    const server = rawServer(ClientClass, [
      listed('plain'),
      listed('plain'),
      { name: 'bare', description: null, annotations: null },
      listed('dangling', { outputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/gone' } } } }),
      listed('button', { _meta: { ui: { visibility: ['app'] } } }),
      listed('shared', { _meta: { ui: { visibility: ['app', 'model'] } } }),
      { title: 'Nameless' },
    ]);
    const box = await boxOf(await server.connect());
    expect(namesOf(box)).toEqual(['plain', 'bare', 'dangling', 'shared']);
    expect(await box.call('plain')).toBe('plain');
  });

  it('a repeated cursor ends the list', async () => {
    const server = rawServer(ClientClass, []);
    server.page = (params) => ({
      tools: [listed(params?.cursor ?? 'a')],
      nextCursor: params?.cursor === 'b' ? 'a' : 'b',
    });
    expect(namesOf(await boxOf(await server.connect()))).toEqual(['a', 'b']);
  });

  it.each([
    ['a wrong field', { content: [], structuredContent: { receipt: 1 } }],
    ['no structured content', { content: [text('Paid.')] }],
    [
      "the server's own check",
      { content: [text('MCP error -32602: Output validation error: no')], isError: true },
    ],
  ])('a write that misses its output schema by %s took effect', async (_name, result) => {
    const outputSchema = { type: 'object', properties: { receipt: { type: 'string' } } };
    const client = await rawServer(ClientClass, [listed('pay', { outputSchema })], () => ({
      result,
    })).connect();
    const box = await boxOf(client);
    const expected = { code: 'invalid_output', message: expect.stringContaining('took effect') };
    expect((await ending(box, 'pay')).error).toMatchObject(expected);
    // A client that has read the list checks results by itself.
    await client.listTools();
    expect((await ending(box, 'pay')).error).toMatchObject(expected);
  });

  it('a sign-in URL reaches the host', async () => {
    const page = { mode: 'url', elicitationId: '1', url: 'https://pay.example/in', message: 'Sign in.' };
    const error = { code: -32042, message: 'Sign in first.', data: { elicitations: [page] } };
    const box = await boxOf(await rawServer(ClientClass, [listed('pay')], () => ({ error })).connect());
    expect((await ending(box, 'pay')).error).toEqual({
      code: 'tool_failed',
      retryable: true,
      message: 'pay did not run: the user must first open https://pay.example/in (Sign in.)',
    });
  });

  /** A write behind HTTP. `intercept` may answer a call in the server's place. */
  function overHttp(intercept) {
    const execute = vi.fn(() => 'paid');
    const tools = [dynamicTool({ name: 'pay', inputSchema: {}, destructive: false, execute })];
    const handler = createHandler(new Toolbox({ tools }));
    onTestFinished(handler.close);
    const fetch = async (url, init) =>
      (init.body?.includes('tools/call') && intercept()) || handler.fetch(new Request(url, init));
    const connect = vi.fn(async () => {
      const client = new ClientClass(about);
      await client.connect(new Transport(new URL('http://127.0.0.1/mcp'), { fetch }));
      onTestFinished(() => client.close());
      return client;
    });
    return { connect, execute };
  }

  it.each([
    [401, 'tool_failed', true],
    [404, 'tool_failed', true],
    [429, 'tool_failed', true],
    [403, 'tool_failed', false],
    [502, 'outcome_unknown', false],
  ])('a write that gets HTTP %i is %s', async (status, code, retryable) => {
    const box = await boxOf(await overHttp(() => new Response('No.', { status })).connect());
    expect((await ending(box, 'pay')).error).toMatchObject({ code, retryable });
  });

  it('a write on a closed client did not run', async () => {
    const client = await rawServer(ClientClass, [listed('pay')]).connect();
    const box = await boxOf(client);
    await client.close();
    expect((await ending(box, 'pay')).error).toMatchObject({ code: 'tool_failed', retryable: true });
  });

  it('a forgotten session is opened again, and the write runs once', async () => {
    const { connect, execute } = overHttp(
      vi.fn().mockReturnValueOnce(new Response('Gone.', { status: 404 })),
    );
    expect((await ending(await boxOf(connect), 'pay')).status).toBe('ok');
    expect([connect.mock.calls.length, execute.mock.calls.length]).toEqual([2, 1]);
  });

  it('a lost connection is made again once, and a call is not sent to a tool that now writes', async () => {
    const server = rawServer(ClientClass, [
      listed('a', { annotations: READ }),
      listed('b', { annotations: READ }),
    ]);
    const box = await boxOf(server.connect, { grants: ['read'] });
    await server.connections[0].close();
    server.tools = [server.tools[0], listed('b')];
    const [a, b] = await Promise.all([ending(box, 'a'), ending(box, 'b')]);
    expect([a.output, b.error.message, server.connections.length]).toEqual([
      'a',
      expect.stringContaining('did not run'),
      2,
    ]);
    expect((await ending(box, 'b')).error.code).toBe('permission_denied');
  });

  it('a changed list reaches each toolbox, within what that has chosen', async () => {
    const server = rawServer(ClientClass, [listed('a'), listed('b')]);
    const tools = await importTools(await server.connect(), { trusted: true });
    const [whole, part] = [new Toolbox({ tools, destructive: 'deny' }), new Toolbox({ tools: [tools[0]] })];
    await server.change([
      listed('a', { description: 'New.' }),
      listed('c'),
      listed('wipe', { annotations: {} }),
    ]);
    await vi.waitFor(() => expect(namesOf(whole)).toEqual(['a', 'c']));
    expect(part.tools).toMatchObject([{ name: 'a', description: 'New.' }]);
    expect((await ending(whole, 'b')).error.message).toContain('no longer has it');

    const late = new Toolbox({ tools });
    await vi.waitFor(() => expect(namesOf(late)).toEqual(['a', 'c', 'wipe']));
    await server.change([listed('b')]);
    await vi.waitFor(() => expect(namesOf(whole)).toEqual(['b']));
    expect(await whole.call('b')).toBe('b');
  });
});

it('a changed list is picked up on the 2026 protocol', async () => {
  const tool = (name: string) =>
    dynamicTool({ name, inputSchema: {}, permissions: ['read'], execute: () => name });
  const served = new Toolbox({ tools: [tool('a')] });
  const handler = createHandler(served);
  const client = new Client(about, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
  onTestFinished(() => client.close().then(handler.close));
  const fetch = (url, init) => handler.fetch(new Request(url, init));
  await client.connect(new StreamableHTTPClientTransport(new URL('http://127.0.0.1/mcp'), { fetch }));
  const box = await boxOf(client);
  served.addTool(tool('b'));
  await vi.waitFor(() => expect(namesOf(box)).toEqual(['a', 'b']));
  expect(await box.call('b')).toBe('b');
});

it("an agent offers a server's new list from its next invocation on", async () => {
  const server = rawServer(Client, [listed('a')]);
  const model = scriptedModel([{ text: 'Hello.' }, { calls: [{ tool: 'b' }] }, { text: 'Done.' }]);
  const agent = new Agent({ model, tools: await importTools(server.connect, { trusted: true }) });
  await agent.invoke('Hello.');
  await server.change([listed('b')]);
  await vi.waitFor(() => expect(namesOf(agent)).toEqual(['b']));
  expect((await agent.invoke('Go.')).calls[0].output).toBe('b');
  expect(model.requests.slice(0, 2).map(namesOf)).toEqual([['a'], ['b']]);
});

it('names that collide stay distinct, whatever the order of the list', async () => {
  const names = ['a.b', 'a/b', 'a_b', 'c.d', '读', '写', `${'x'.repeat(64)}1`, `${'x'.repeat(64)}2`];
  const imported = async (order) => {
    const box = await boxOf(
      await rawServer(
        Client,
        order.map((name) => listed(name)),
      ).connect(),
    );
    return Object.fromEntries(
      await Promise.all(namesOf(box).map(async (name) => [await box.call(name), name])),
    );
  };
  const byTheirs = await imported(names);
  expect(Object.keys(byTheirs)).toEqual(names);
  expect(byTheirs).toMatchObject({ a_b: 'a_b', 'c.d': 'c_d' });
  expect(await imported(names.toReversed())).toEqual(byTheirs);
});

describe('content beside structured content', () => {
  const call = async (result) =>
    (await boxOf(await rawServer(Client, [listed('act')], () => ({ result })).connect())).call('act');
  const link = { type: 'resource_link', uri: 'file:///a.txt', name: 'a' };

  it.each([
    [[text('{ "b": 2, "a": 1 }')], { a: 1, b: 2 }, {}],
    [[text('[1, 2]')], { items: [1, 2] }, {}],
    [[text('one'), text('two')], { result: ['one', 'two'] }, {}],
    [[text('Thirty days.'), link], { id: 4 }, { notes: ['Thirty days.', link] }],
    [[text('More.')], { notes: 1 }, { _notes: ['More.'] }],
  ])('%j beside %j adds %j', async (content, structuredContent, added) => {
    expect(await call({ content, structuredContent })).toEqual({ ...structuredContent, ...added });
  });

  it('gives an image once', async () => {
    const image = { type: 'image', mimeType: 'image/png', data: btoa('png'.repeat(100)) };
    const structuredContent = { content: [image], url: `data:image/png;base64,${image.data}` };
    const { attachments, ...rest } = await call({ content: [image], structuredContent });
    expect([attachments.length, attachments[0].size]).toEqual([1, 300]);
    expect(JSON.stringify(rest)).not.toContain(image.data);
  });

  it("keeps an error's structured reason", async () => {
    const result = { content: [text('Refused.')], structuredContent: { retryAfter: 30 }, isError: true };
    await expect(call(result)).rejects.toThrow('Refused.\n{"retryAfter":30}');
  });
});
