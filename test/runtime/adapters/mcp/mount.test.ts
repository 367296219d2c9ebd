import { mkdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { mount } from 'toolwright/mcp';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { repository, scratchFolder } from '../../../support/project.js';
import { accept, connect, NEW, OLD, textOf, using } from './connect.js';
import { compileShop } from './shop.js';

const openShop = await compileShop();
const { module } = await compile(
  `import { toolify } from 'toolwright'; export const late = toolify(() => 1);`,
);

const newServer = () => new McpServer({ name: 'own', version: '1' });
const pong = () => ({ content: [{ type: 'text' as const, text: 'pong' }] });

describe.each([OLD, NEW])('%s', (version) => {
  function serve(prepare: (server: McpServer) => void) {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const factory = () => {
      const server = newServer();
      prepare(server);
      return server;
    };
    const served = serveStdio(factory, { transport: new StdioServerTransport(input, output) });
    onTestFinished(() => served.close());
    return connect(new StdioServerTransport(output, input), version, accept(true));
  }

  test("serves a toolbox beside the server's own tools, with handles, forms and late tools", async () => {
    const { box } = openShop();
    const { client, call, received } = await serve((server) => {
      server.registerTool('before', {}, pong);
      mount(server, box);
      server.registerTool('after', {}, pong);
    });
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(['before', 'after', ...box.tools.map(({ name }) => name)]);
    expect(textOf(await call('after'))).toBe('pong');
    expect((await call('SHOP_names')).structuredContent).toEqual(
      version === OLD ? { result: ['a', 'b'] } : ['a', 'b'],
    );
    const order = await call('SHOP_lookup', { id: '7' });
    expect((await call('SHOP_cancel', using(order))).structuredContent).toEqual({ cancelled: '7' });

    if (version === NEW) await client.listen({ toolsListChanged: true });
    box.addTool(module.late);
    await expect.poll(() => JSON.stringify(received), { timeout: 20_000 }).toContain('tools/list_changed');
  });

  test('takes grants from the caller, and hides everything from one that is refused', async () => {
    let caller: object | undefined = { grants: ['read'] };
    const { client, call } = await serve((server) => mount(server, openShop().box, { caller: () => caller }));
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('SHOP_erase');
    expect(textOf(await call('SHOP_erase', { id: '7' }))).toMatch(/^permission_denied/);
    await expect(call('absent')).rejects.toThrow(/no tool named absent/);
    caller = undefined;
    expect((await client.listTools()).tools).toEqual([]);
    await expect(call('SHOP_names')).rejects.toThrow(/no tool named/);
  });
});

test('handles and forms outlive a server that lasts for one request', async () => {
  const { box } = openShop();
  const handler = createMcpHandler(() => {
    const server = newServer();
    mount(server, box);
    return server;
  });
  const fetch = (url, init) => handler.fetch(new Request(url, init));
  const { call } = await connect(
    new StreamableHTTPClientTransport(new URL('http://127.0.0.1/mcp'), { fetch }),
    NEW,
    accept(true),
  );
  const order = await call('SHOP_lookup', { id: '7' });
  expect((await call('SHOP_cancel', using(order))).structuredContent).toEqual({ cancelled: '7' });
});

test('refuses a name that the server has', () => {
  const server = newServer();
  server.registerTool('SHOP_lookup', {}, pong);
  expect(() => mount(server, openShop().box)).toThrow('Duplicate tool name SHOP_lookup');
});

test("the example file server shows images, reports progress and keeps to the client's roots", async () => {
  const top = realpathSync(scratchFolder());
  const root = join(top, 'my notes');
  mkdirSync(root);
  writeFileSync(join(top, 'outside.txt'), 'needle');
  writeFileSync(join(root, 'a.txt'), 'hay\nneedle\n');
  writeFileSync(join(root, 'b.png'), 'abc');
  symlinkSync(join(top, 'outside.txt'), join(root, 'link.txt'));

  const client = new Client({ name: 'test', version: '1' }, { capabilities: { roots: {} } });
  client.setRequestHandler('roots/list', () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
  const args = ['--import', 'toolwright/register', 'src/server.ts', top];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    cwd: join(repository, 'examples/file-server'),
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = (name, args, options?) => client.callTool({ name: `FILES_${name}`, arguments: args }, options);

  expect((await client.readResource({ uri: 'files://roots' })).contents).toMatchObject([{ text: root }]);
  expect(textOf(await call('read', { path: 'a.txt' }))).toBe('hay\nneedle\n');
  expect((await call('view', { path: 'b.png' })).content).toEqual([
    { type: 'image', data: 'YWJj', mimeType: 'image/png' },
  ]);
  const seen: number[] = [];
  const { onmessage } = transport;
  transport.onmessage = (message) => {
    if (message.method === 'notifications/progress') seen.push(message.params.progress);
    onmessage!(message);
  };
  const found = await call('search', { path: '.', text: 'needle' }, { onprogress() {} });
  expect([found.structuredContent, seen]).toEqual([
    { matches: [{ file: join(root, 'a.txt'), line: 2 }] },
    [1, 2],
  ]);
  for (const path of ['../outside.txt', 'link.txt'])
    expect(textOf(await call('read', { path }))).toContain('outside the roots');
  await call('create', { path: 'c.txt', text: 'new' });
  expect((await call('create', { path: 'c.txt', text: 'other' })).isError).toBe(true);
  expect(readFileSync(join(root, 'c.txt'), 'utf8')).toBe('new');
});
