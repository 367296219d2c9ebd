import { execFileSync } from 'node:child_process';
import pg from 'pg';
import { postgresStore } from 'toolwright/postgres';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { replaySuite } from '../../../runtime/adapters/replay.js';
import { compile } from '../../../support/compile.js';
import { startPostgres } from '../../../support/postgres.js';
import { program } from '../../../support/programs.js';

let server;
const pools: pg.Pool[] = [];

beforeAll(async () => {
  server = await startPostgres();
});
afterEach(() => Promise.all(pools.splice(0).map((pool) => pool.end())));
afterAll(() => server.stop());

// Each toolbox has its own pool, so they share nothing but the database.
replaySuite(async () => {
  const connectionString = await server.createDatabase();
  return () => {
    const pool = new pg.Pool({ connectionString });
    pools.push(pool);
    return postgresStore(pool);
  };
});

test('an approval reaches another process through SQLite, and acts once', async () => {
  const { root } = await compile(
    `import { generateText, type ModelMessage } from 'ai';
    import { dependsOnTool, Toolbox, toolify } from 'toolwright';
    import { toAiTools } from 'toolwright/ai';
    import { sqliteStore } from 'toolwright/sqlite';
    import { scriptedModel } from 'toolwright/testing';

    let refunds = 0;
    const lookup = toolify((id: string) => 'order ' + id);
    const refund = toolify((order: string) => (refunds++, 'Refunded ' + order),
      { destructive: true, use: [dependsOnTool(lookup, 'order')] });

    export async function turn(messages: ModelMessage[]) {
      const calls = messages.length === 1 ? [{ tool: 'refund', args: { order: { id: '7' } } }] : [];
      const tools = toAiTools(new Toolbox({ tools: [lookup, refund], store: sqliteStore('runs.db') }));
      const { responseMessages, content } = await generateText({ model: scriptedModel([{ calls }]), tools, messages });
      return { refunds, added: responseMessages, approval: content.find(({ type }) => type === 'tool-approval-request') };
    }`,
    ['ai'],
  );
  const script = `import { turn } from './dist/main.js';
    console.log(JSON.stringify(await turn(JSON.parse(process.argv[1]))));`;
  function turn(messages: object[]) {
    const args = ['--input-type=module', '-e', script, JSON.stringify(messages)];
    return JSON.parse(execFileSync(program('node'), args, { cwd: root, encoding: 'utf8' }));
  }

  const request = { role: 'user', content: 'Refund order 7.' };
  const { added, approval, refunds } = turn([request]);
  const response = { type: 'tool-approval-response', approvalId: approval.approvalId, approved: true };
  const history = [request, ...added, { role: 'tool', content: [response] }];
  const [first, replayed] = [turn(history), turn(history)];
  expect([refunds, first.refunds, replayed.refunds]).toEqual([0, 1, 0]);
  expect(first.added[0].content[0].output.value).toBe('Refunded order 7');
  expect(replayed.added).toEqual(first.added);
});
