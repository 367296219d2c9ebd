import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { expect, onTestFinished, test } from 'vitest';
import { startCommand } from '../../../../runtime/adapters/mcp/command.js';
import { accept, connect, OLD, post, textOf, using } from '../../../../runtime/adapters/mcp/connect.js';
import { program } from '../../../../support/programs.js';
import { createProject } from '../../../../support/project.js';

const TOOLS = `
import { dependsOnTool, Toolbox, toolify } from 'toolwright';
import { sqliteStore } from 'toolwright/sqlite';
declare const process: { getBuiltinModule(name: 'fs'): { appendFileSync(path: string, text: string): void } };

const lookup = toolify((id: string) => ({ id }));
const refund = toolify((order: { id: string }) => process.getBuiltinModule('fs').appendFileSync('paid', order.id), {
  destructive: true,
  use: [dependsOnTool(lookup, 'order')],
});
export default new Toolbox({ tools: [lookup, refund], store: sqliteStore('runs.db') });
`;

const BANK = `
import { dependsOnTool, Toolbox, toolify } from 'toolwright';
import { sqliteStore } from 'toolwright/sqlite';
declare const process: any;
const fs = process.getBuiltinModule('fs');

const balance = toolify((): number => +fs.readFileSync('funds', 'utf8'));
const withdraw = toolify(async (amount: number, funds: number) => {
  if (amount > funds) throw new Error('Too much.');
  await process.getBuiltinModule('timers/promises').setTimeout(300);
  fs.writeFileSync('funds', String(funds - amount));
}, { permissions: ['write'], use: [dependsOnTool(balance, 'funds')] });
export default new Toolbox({ tools: [balance, withdraw], store: sqliteStore('runs.db') });
`;

async function start(root) {
  const server = await startCommand(root, ['tools.ts'], program('node'));
  onTestFinished(server.stop);
  return server;
}

test('parallel writes on two processes do not act on the same reading', async () => {
  const root = createProject({ 'tools.ts': BANK, funds: '100' });
  const [first, second] = [await start(root), await start(root)];
  const replies = await Promise.all(
    [first, second, first].map(({ url }) =>
      post(url, undefined, { name: 'withdraw', arguments: { amount: 100 } }),
    ),
  );
  expect(replies.map(({ result }) => String(result.content[0].text)).sort()).toEqual([
    'Done.',
    'tool_failed: Too much.',
    'tool_failed: Too much.',
  ]);
});

test('a handle and an approval from one process are good on others, once', async () => {
  const root = createProject({ 'tools.ts': TOOLS });
  const [first, second, third] = [await start(root), await start(root), await start(root)];
  const { result: order } = await post(second.url, undefined, { name: 'lookup', arguments: { id: '7' } });
  const refund = { name: 'refund', arguments: using(order) };
  const { requestState, inputRequests } = (await post(first.url, undefined, refund)).result;
  expect(inputRequests.approve.params.message).toContain('"id":"7"');
  first.stop();

  const inputResponses = { approve: { action: 'accept', content: { approve: true } } };
  const replies = await Promise.all(
    [second, third, second, third].map(({ url }) =>
      post(url, undefined, { ...refund, requestState, inputResponses }),
    ),
  );
  expect(replies.flatMap(({ result }) => result?.content ?? [])).toEqual([{ type: 'text', text: 'Done.' }]);
  expect(readFileSync(join(root, 'paid'), 'utf8')).toBe('7');
});

test('a 2025 client whose server dies during an approved write is told that it is in doubt', async () => {
  const dying = TOOLS.replace(
    'order.id)',
    "order.id) ?? (process as any).kill((process as any).pid, 'SIGKILL')",
  );
  const root = createProject({ 'tools.ts': dying.replace('destructive', "permissions: ['write'], $&") });
  const [first, second] = [await start(root), await start(root)];
  const transport = new StreamableHTTPClientTransport(new URL(first.url), {
    fetch: (url, init) => fetch(url, init).catch(() => fetch(second.url, init)),
    reconnectionScheduler: (reconnect) => void setTimeout(() => reconnect(), 10),
  });
  const { call } = await connect(transport, OLD, accept(true));
  expect(textOf(await call('refund', { order: { id: '7' } }))).toMatch(/^outcome_unknown: /);
  expect(readFileSync(join(root, 'paid'), 'utf8')).toBe('7');
});
