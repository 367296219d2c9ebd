import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startCommand } from '../../../../runtime/adapters/mcp/command.js';
import { post, using } from '../../../../runtime/adapters/mcp/connect.js';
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

test('a handle and an approval from one process are good on others, once', async () => {
  const root = createProject({ 'tools.ts': TOOLS });
  async function start() {
    const server = await startCommand(root, ['tools.ts'], program('node'));
    onTestFinished(server.stop);
    return server;
  }
  const [first, second, third] = [await start(), await start(), await start()];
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
