import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { Toolbox } from 'toolwright';
import { mount } from 'toolwright/mcp';
import { toolSearch } from 'toolwright/search';
import { expect, test, vi } from 'vitest';
import { accept, connect, listen, NEW, OLD, open, overHttp, textOf, using, WAYS } from '../mcp/connect.js';
import { namesOf, REFUND, tools } from './desk.js';

const listed = async ({ client }) => namesOf((await client.listTools()).tools);

test.each(WAYS)('over %s %s a search adds to the list, and says so', async (way, version) => {
  const peer = await open(new Toolbox({ tools }), way, version, accept(true), { offer: toolSearch() });
  const { client, call } = peer;
  const changed = vi.fn();
  client.setNotificationHandler('notifications/tools/list_changed', changed);
  if (version === NEW) await client.listen({ toolsListChanged: true });
  expect(await listed(peer)).toEqual(['search_tools']);
  await call('search_tools', { query: 'money back' });
  await call('search_tools', { query: 'forecast' });
  expect(await listed(peer)).toEqual(['search_tools', ...REFUND, 'weather']);
  await vi.waitFor(() => expect(changed).toHaveBeenCalled(), 10_000);
  expect(textOf(await call('refund', using(await call('findOrder', { id: '7' }))))).toBe('refunded 7');
});

test('each caller has its own list within its grants, from any server on the store', async () => {
  const caller = ({ headers }: Request) => {
    const id = headers.get('authorization')!;
    return { id, grants: id === 'guest' ? ['read'] : undefined };
  };
  const { store } = new Toolbox();
  const serve = () => listen(new Toolbox({ tools, store }), { offer: toolSearch(), caller });
  const [one, other] = [await serve(), await serve()];
  const [admin, guest] = [
    await connect(overHttp(one, 'admin'), NEW),
    await connect(overHttp(one, 'guest'), NEW),
  ];
  for (const { call } of [admin, guest]) await call('search_tools', { query: 'erase payroll' });
  expect(await listed(guest)).toEqual(['search_tools']);
  expect(JSON.stringify(guest.received)).not.toContain('wipePayroll');
  expect(await listed(await connect(overHttp(other, 'admin'), NEW))).toContain('wipePayroll');
  expect(await listed(await connect(overHttp(other, 'third'), NEW))).toEqual(['search_tools']);
});

test('anonymous callers can search, and a server of the same toolbox without the offer is as it was', async () => {
  const box = new Toolbox({ tools });
  const anyone = await connect(overHttp(await listen(box, { offer: toolSearch() })), NEW);
  await anyone.call('search_tools', { query: 'forecast' });
  expect(await listed(anyone)).toEqual(['search_tools', 'weather']);
  const plain = await open(box, 'stdio', NEW);
  expect(await listed(plain)).toHaveLength(tools.length);
  await expect(plain.call('search_tools', { query: 'forecast' })).rejects.toThrow('unknown_tool');
});

test("mounted, it leaves the server's own tools listed", async () => {
  const mcp = new McpServer({ name: 'own', version: '1.0.0' });
  mcp.registerTool('ping', {}, () => ({ content: [] }));
  mount(mcp, new Toolbox({ tools }), { offer: toolSearch() });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await mcp.connect(far);
  const peer = await connect(near, OLD);
  await peer.call('search_tools', { query: 'forecast' });
  expect(await listed(peer)).toEqual(['ping', 'search_tools', 'weather']);
});
