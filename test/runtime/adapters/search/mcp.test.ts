import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { mount } from 'toolwright/mcp';
import { toolSearch } from 'toolwright/search';
import { expect, test } from 'vitest';
import { accept, connect, listen, NEW, OLD, open, overHttp, textOf, WAYS } from '../mcp/connect.js';
import { namesOf, REFUND, tools } from './desk.js';

const listed = async ({ client }) => namesOf((await client.listTools()).tools);

const search = async ({ call }, query: string) =>
  (await call('search_tools', { query })).structuredContent.tools;

test.each(WAYS)(
  'over %s %s what a search finds is called through call_tool, and the list stays',
  async (way, version) => {
    const peer = await open(new Toolbox({ tools }), way, version, accept(true), { offer: toolSearch() });
    const { client, call, received } = peer;
    if (version === NEW) await client.listen({ toolsListChanged: true });
    const found = await search(peer, 'money back');
    expect(namesOf(found)).toEqual(REFUND);
    expect(found[0].inputSchema.required).toContain('order');
    const refunded = await call('call_tool', { name: 'refund', arguments: { order: { id: '7' } } });
    expect(textOf(refunded)).toBe('refunded 7');
    expect(await listed(peer)).toEqual(['search_tools', 'call_tool']);
    expect(JSON.stringify(received)).not.toContain('list_changed');
  },
);

test('a search and call_tool keep within the grants, and a bad call says what is wrong', async () => {
  const caller = () => ({ id: 'guest', grants: ['read'] });
  const guest = await connect(
    overHttp(await listen(new Toolbox({ tools }), { offer: toolSearch(), caller })),
    NEW,
  );
  expect(await search(guest, 'erase payroll')).toEqual([]);
  expect((await guest.client.listTools()).tools[1].annotations).toEqual({ readOnlyHint: true });
  const refusal = async (args) => textOf(await guest.call('call_tool', args));
  expect(await refusal({ name: 'wipePayroll' })).toMatch(/^permission_denied/);
  expect(await refusal({ name: 'call_tool' })).toMatch(/^unknown_tool/);
  expect(await refusal({ name: 'weather', city: 'Oslo' })).toMatch(/^invalid_arguments: .* under arguments/);
});

test("an MCP App's own tool is listed for its view, and a model can neither find nor call it", async () => {
  const mcpMeta = { ui: { visibility: ['app'] } };
  const buy = dynamicTool({ name: 'buy', inputSchema: {}, mcpMeta, execute: () => 'bought' });
  const peer = await open(new Toolbox({ tools: [buy] }), 'stdio', NEW, undefined, { offer: toolSearch() });
  expect(await listed(peer)).toEqual(['search_tools', 'call_tool', 'buy']);
  expect(await search(peer, 'buy')).toEqual([]);
  expect(textOf(await peer.call('call_tool', { name: 'buy' }))).toMatch(/^unknown_tool/);
  expect(textOf(await peer.call('buy'))).toBe('bought');
});

test.each([
  ['Réserver un hôtel', 'reserver'],
  ['Reserver un hotel', 'HÔTEL'],
  ['Zapłać fakturę', 'zaplac'],
  ['Straße suchen', 'strasse'],
  ['Κράτηση δωματίου', 'κρατηση'],
])('"%s" is found by "%s"', async (description, query) => {
  const box = new Toolbox({
    tools: [dynamicTool({ name: 'x', description, inputSchema: {}, execute() {} })],
  });
  expect(
    namesOf(await search(await open(box, 'stdio', NEW, undefined, { offer: toolSearch() }), query)),
  ).toEqual(['x']);
});

test('a server of the same toolbox without the offer is as it was', async () => {
  const box = new Toolbox({ tools });
  await listen(box, { offer: toolSearch() });
  const plain = await open(box, 'stdio', NEW);
  expect(await listed(plain)).toHaveLength(tools.length);
  for (const name of ['search_tools', 'call_tool'])
    await expect(plain.call(name)).rejects.toThrow('unknown_tool');
});

test("mounted, it leaves the server's own tools listed", async () => {
  const mcp = new McpServer({ name: 'own', version: '1.0.0' });
  mcp.registerTool('ping', {}, () => ({ content: [] }));
  mount(mcp, new Toolbox({ tools }), { offer: toolSearch() });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await mcp.connect(far);
  const peer = await connect(near, OLD);
  await peer.call('search_tools', { query: 'forecast' });
  expect(await listed(peer)).toEqual(['ping', 'search_tools', 'call_tool']);
});
