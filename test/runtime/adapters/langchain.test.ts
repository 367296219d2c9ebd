import { setTimeout } from 'node:timers/promises';
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { createAgent } from 'langchain';
import { toLangChainTools } from 'toolwright/langchain';
import { beforeAll, expect, test, vi } from 'vitest';
import { withIds } from './driver.js';
import { langChainResults, ScriptedChat, toolNodeGraph } from './drivers/langchain.js';
import { compileOrders } from './orders.js';
import { call, compileSamples } from './samples.js';

let open;
beforeAll(async () => {
  open = await compileSamples();
});

const input = { messages: [{ role: 'user', content: 'Go.' }] };
const thread = (id) => ({ configurable: { thread_id: id } });
const resultsOf = ({ messages }) => Object.values(langChainResults(messages));

/** Answers the first interrupt that a state shows. */
const answering = ({ __interrupt__: [{ id }] }, answer: unknown = true) =>
  new Command({ resume: { [id]: answer } });

function agentOf(tools, steps, checkpointer?) {
  return createAgent({ model: new ScriptedChat(withIds(steps)), tools, checkpointer });
}

test('a ToolNode asks about its calls in their order, whichever is ready first', async () => {
  const { box } = open();
  const { create } = box.store;
  let delay = 30;
  box.store.create = (...args) => setTimeout(Math.max((delay -= 15), 0)).then(() => create(...args));
  const model = new ScriptedChat(withIds([['a', 'b'].map((path) => call('remove', { path }))]));
  const graph = toolNodeGraph({ model, tools: toLangChainTools(box), checkpointer: new MemorySaver() });
  expect((await graph.invoke(input, thread('a'))).__interrupt__[0].value.args).toEqual({ path: 'a' });
});

test('without a checkpointer, onInterrupt takes approvals too', async () => {
  const { box, files } = open({ onInterrupt: (_prompt, { args }) => args.path === 'b' });
  const steps = [[call('remove', { path: 'a' }), call('remove', { path: 'b' })]];
  const { messages } = await agentOf(toLangChainTools(box), steps).invoke(input);
  expect(messages.filter(({ type }) => type === 'tool')).toMatchObject([
    { status: 'error', content: expect.stringContaining('approval_denied') },
    { status: 'success' },
  ]);
  expect(files.log).toEqual(['remove b']);
});

test('with neither, a destructive call fails and says why', async () => {
  const { box, files } = open();
  const state = await agentOf(toLangChainTools(box), [[call('remove', { path: 'a' })]]).invoke(input);
  expect(resultsOf(state)).toEqual([expect.stringContaining('onInterrupt')]);
  expect(files.log).toEqual([]);
});

test('an onInterrupt that gives no answer lets the graph pause', async () => {
  const { box, files } = open({ onInterrupt: (_prompt, { args }) => args.path === 'a' || undefined });
  const steps = [[call('remove', { path: 'a' })], [call('remove', { path: 'b' })]];
  const agent = agentOf(toLangChainTools(box, { approvals: 'onInterrupt' }), steps, new MemorySaver());
  const paused = await agent.invoke(input, thread('a'));
  expect(paused.__interrupt__).toMatchObject([{ value: { args: { path: 'b' } } }]);
  await agent.invoke(answering(paused), thread('a'));
  expect(files.log).toEqual(['remove a', 'remove b']);
});

test("a request without the run's context leaves the approval open", async () => {
  const { box, files } = open();
  const agent = agentOf(toLangChainTools(box), [[call('remove', { path: 'a' })]], new MemorySaver());
  const signedIn = { ...thread('a'), context: { user: 'ada' } };
  const paused = await agent.invoke(input, signedIn);
  expect((await agent.invoke(null, thread('a'))).__interrupt__).toEqual(paused.__interrupt__);
  const refused = await agent.invoke(answering(paused), thread('a'));
  expect([refused.__interrupt__[0].value.error.message, files.log]).toEqual([
    expect.stringContaining('locals'),
    [],
  ]);
  await agent.invoke(answering(refused), signedIn);
  expect(files.log).toEqual(['remove a']);
});

test('a password never goes through the checkpointer', async () => {
  const run = (options) =>
    agentOf(toLangChainTools(open().box, options), [[call('unlock')]], new MemorySaver()).invoke(
      input,
      thread('a'),
    );
  const refused = await run({});
  expect(refused.__interrupt__).toBeUndefined();
  expect(resultsOf(refused)).toEqual([expect.stringContaining('onInterrupt')]);
  expect(resultsOf(await run({ onInterrupt: () => 'open sesame' }))).toEqual([
    'unlocked with {{private:password}}',
  ]);
});

test('invoked by hand, a tool gets only the result that it names', async () => {
  const tools = toLangChainTools(open({ onInterrupt: () => 2 }).box);
  const invoke = (toolCall, config?) =>
    tools.find(({ name }) => name === toolCall.name)!.invoke(toolCall, config);
  const copy = { type: 'tool_call', id: '1', name: 'FILES_copy', args: { path: 'a' } } as const;
  const total = { ...copy, id: '2', name: 'FILES_total', args: {} };
  const copies = JSON.parse((await invoke(copy, thread('a'))).content).result_handle;
  expect((await invoke(total, thread('a'))).content).toContain('dependency_missing');
  expect((await invoke({ ...total, args: { copies } }, thread('a'))).content).toBe('2');
});

test('a node of its own gets each approval for the call that it was given to', async () => {
  const { box, files } = open();
  const [remove] = toLangChainTools(box);
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('clean', async (_state, config) => {
      await remove.invoke({ path: 'a' }, config);
      await Promise.all(['b', 'c'].map((path) => remove.invoke({ path }, config)));
      return {};
    })
    .addEdge('__start__', 'clean')
    .compile({ checkpointer: new MemorySaver() });
  let state = await graph.invoke(input, thread('a'));
  for (const path of ['a', 'b', 'c']) {
    expect(state.__interrupt__).toMatchObject([{ value: { args: { path } } }]);
    state = await graph.invoke(answering(state), thread('a'));
    expect(files.log.at(-1)).toBe(`remove ${path}`);
  }
  expect(files.log).toHaveLength(3);
});

test('a question is asked again after a bad answer', async () => {
  const agent = agentOf(
    toLangChainTools(open().box),
    [[call('copy', { path: 'a' })], [call('total', { copies: 'FILES_copy#1' })]],
    new MemorySaver(),
  );
  const paused = await agent.invoke(input, thread('a'));
  expect(paused.__interrupt__).toMatchObject([
    { value: { kind: 'input', prompt: 'How many?', inputType: 'number' } },
  ]);
  const refused = await agent.invoke(answering(paused, 'many'), thread('a'));
  expect(refused.__interrupt__).toMatchObject([{ value: { error: { code: 'invalid_answer' } } }]);
  expect(resultsOf(await agent.invoke(answering(refused, 4), thread('a')))[1]).toBe('4');
});

test('after the run is lost, the approval is asked for again', async () => {
  const checkpointer = new MemorySaver();
  const steps = [[call('remove', { path: 'a' })]];
  const paused = await agentOf(toLangChainTools(open().box), steps, checkpointer).invoke(input, thread('a'));

  const { box, files } = open();
  const restarted = agentOf(toLangChainTools(box), steps, checkpointer);
  const again = await restarted.invoke(answering(paused), thread('a'));
  expect(again.__interrupt__).toMatchObject([{ value: { kind: 'approval', args: { path: 'a' } } }]);
  expect(files.log).toEqual([]);
  await restarted.invoke(answering(again), thread('a'));
  expect(files.log).toEqual(['remove a']);
});

test.each([createAgent, toolNodeGraph])(
  'a step that is resumed after an abort repeats no write (%#)',
  async (create) => {
    const shutdown = new AbortController();
    const onEvent = ({ type, tool }) => type === 'call_start' && tool === 'payBack' && shutdown.abort();
    const { box, shop } = (await compileOrders())({ onEvent });
    const model = new ScriptedChat(withIds([[{ tool: 'payBack', args: { cents: 5, order: { id: 'a' } } }]]));
    const graph = create({ model, tools: toLangChainTools(box), checkpointer: new MemorySaver() });
    await expect(graph.invoke(input, { ...thread('a'), signal: shutdown.signal })).rejects.toThrow();
    await vi.waitFor(async () => expect([shop.paid, await box.store.waiting()]).toEqual([{ a: 5 }, []]));
    expect([resultsOf(await graph.invoke(null, thread('a'))), shop.paid]).toEqual([['5'], { a: 5 }]);
  },
);

test('a write is not repeated when its node runs again for the approval of another call', async () => {
  const { box, files } = open();
  const steps = [
    [call('remove', { path: 'a' })],
    [call('report', { removal: 'FILES_remove#1' }), call('remove', { path: 'b' })],
  ];
  const graph = toolNodeGraph({
    model: new ScriptedChat(withIds(steps)),
    tools: toLangChainTools(box),
    checkpointer: new MemorySaver(),
  });
  let state = await graph.invoke(input, thread('a'));
  for (const _ of steps) state = await graph.invoke(answering(state), thread('a'));
  expect(files.log).toEqual(['remove a', 'report a', 'remove b']);
});

test('invoked directly, a tool gives its output or throws', async () => {
  const stat = toLangChainTools(open().box).find(({ name }) => name === 'FILES_stat')!;
  expect(await stat.invoke({ tags: ['a'] })).toEqual({ type: 'image', tags: ['a'] });
  await expect(stat.invoke({})).rejects.toMatchObject({ code: 'invalid_arguments' });
});

test('an abort reaches the tool', async () => {
  const { box, files } = open();
  const abort = new AbortController();
  files.onWait = vi.fn(() => abort.abort());
  await expect(
    agentOf(toLangChainTools(box), [[call('wait')]]).invoke(input, { signal: abort.signal }),
  ).rejects.toThrow();
  expect(files.onWait.mock.calls[0][0].aborted).toBe(true);
});
