// A graph on LangGraph's Postgres checkpointer. Each turn is a new process, which has only the database to go by.

import { execFileSync } from 'node:child_process';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { startPostgres } from '../../../support/postgres.js';

const { root } = await compile(
  `import { toolify } from 'toolwright';

  export const refunds: string[] = [];
  export const refund = toolify((order: string) => (refunds.push(order), 'Refunded.'), { destructive: true });`,
  ['@langchain/core', '@langchain/langgraph', '@langchain/langgraph-checkpoint-postgres', 'pg'],
);

// The node refunds an order, and asks for a note either after that or beside it.
const script = `
  import { Command, interrupt, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
  import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
  import pg from 'pg';
  import { Toolbox } from 'toolwright';
  import { toLangChainTools } from 'toolwright/langchain';
  import { postgresStore } from 'toolwright/postgres';
  import { refund, refunds } from './dist/main.js';

  const { url, resume, isParallel, isHeld, isDurable = true, isApproved } = JSON.parse(process.argv[1]);
  const pool = new pg.Pool({ connectionString: url, allowExitOnIdle: true });
  const checkpointer = new PostgresSaver(pool);
  await checkpointer.setup();
  const box = new Toolbox({ tools: [refund], ...(isDurable && { store: postgresStore(pool) }) });
  const [tool] = toLangChainTools(box, isApproved ? { approvals: 'onInterrupt', onInterrupt: () => true } : {});

  const notes = [];
  const pay = () => tool.invoke({ type: 'tool_call', id: 'a', args: { order: '7' } });
  const note = async () => notes.push((await (isHeld && new Promise(() => {})), interrupt('Note?')));
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('desk', async () => {
      const [message] = isParallel ? await Promise.all([pay(), note()]) : [await pay(), await note()];
      return { messages: [message] };
    })
    .addEdge('__start__', 'desk')
    .compile({ checkpointer });

  const config = { configurable: { thread_id: 't' } };
  const state = await graph.invoke(resume ? new Command({ resume }) : { messages: [] }, config);
  const { next } = await graph.getState(config);
  // A call goes on after the app's interrupt has ended the invocation.
  process.on('exit', () =>
    console.log(JSON.stringify({ shown: state.__interrupt__?.[0], told: state.messages[0]?.text, next, notes, refunds })),
  );`;

let server;
beforeAll(async () => {
  server = await startPostgres();
});
afterAll(() => server.stop());

async function threadOf(settings = {}) {
  const url = await server.createDatabase();
  return (more = {}) => {
    const args = ['--input-type=module', '-e', script, JSON.stringify({ url, ...settings, ...more })];
    return JSON.parse(execFileSync(process.execPath, args, { cwd: root, encoding: 'utf8', stdio: 'pipe' }));
  };
}

const byId = ({ shown }, answer: unknown) => ({ resume: { [shown.id]: answer } });

test("an approved write runs once, although the node's own question makes it run again", async () => {
  const turn = await threadOf();
  expect(turn()).toMatchObject({ shown: { value: { kind: 'approval' } }, next: ['desk'], refunds: [] });
  expect(turn({ resume: true })).toMatchObject({ shown: { value: 'Note?' }, notes: [], refunds: ['7'] });
  expect(turn({ resume: 'Noted.' })).toEqual({ told: 'Refunded.', next: [], notes: ['Noted.'], refunds: [] });
});

test('a write is not repeated after a restart has lost the memory store', async () => {
  const turn = await threadOf({ isDurable: false, isApproved: true });
  const first = turn();
  expect(first.refunds).toEqual(['7']);
  expect(turn(byId(first, 'Noted.'))).toMatchObject({
    told: expect.stringContaining('may have run'),
    refunds: [],
  });
});

test("a call's yes without an id does not reach a parallel question that asks sooner on the resume", async () => {
  const turn = await threadOf({ isParallel: true });
  expect(turn({ isHeld: true }).shown.value.kind).toBe('approval');
  const turns = [turn({ resume: true })];
  expect(turns[0]).toMatchObject({ shown: { value: 'Note?' }, next: ['desk'], notes: [] });
  turns.push(turn(byId(turns[0], 'Noted.')));
  // The call has taken the yes only if it read the checkpoint before the app's question was saved there.
  if (turns[1].shown) turns.push(turn(byId(turns[1], true)));
  expect(turns.at(-1)).toMatchObject({ told: 'Refunded.', notes: ['Noted.'] });
  expect(turns.flatMap(({ refunds }) => refunds)).toEqual(['7']);
});
