import { Agent, RunContext, RunState, tool, toolNamespace } from '@openai/agents';
import { toAgentsTools } from 'toolwright/openai-agents';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { withIds } from './driver.js';
import { agentsModel, agentsResults, runner } from './drivers/openai-agents.js';
import { compileOrders } from './orders.js';
import { call, compileSamples } from './samples.js';

let open;
beforeAll(async () => {
  open = await compileSamples();
});

const agentOf = (box, steps, options?) =>
  new Agent({ name: 'Files', model: agentsModel(withIds(steps)), tools: toAgentsTools(box, options) });
const remove = (path) => call('remove', { path });

test('alwaysApprove covers later calls', async () => {
  const { box, files } = open();
  const agent = agentOf(box, [[remove('a')], [remove('b')]]);
  const { state, interruptions } = await runner.run(agent, 'Go.');
  state.approve(interruptions[0], { alwaysApprove: true });
  expect((await runner.run(agent, state)).finalOutput).toBe('Done.');
  expect(files.log).toEqual(['remove a', 'remove b']);
});

test('alwaysApprove covers the later runs of its thread, and of no other', async () => {
  const { box, files } = open();
  const agentIn = (threadId: string, path: string) => agentOf(box, [[remove(path)]], { threadId });
  const agent = agentIn('ada', 'a');
  const { state, interruptions } = await runner.run(agent, 'Go.');
  state.approve(interruptions[0], { alwaysApprove: true });
  await runner.run(agent, state);
  await runner.run(agentIn('ada', 'b'), 'Go.');
  await runner.run(agentIn('ben', 'c'), 'Go.');
  expect(files.log).toEqual(['remove a', 'remove b']);
});

test("alwaysApprove runs a call that is equal to another run's, and leaves that one waiting", async () => {
  const { box, files } = open();
  const agent = agentOf(box, [[remove('a')], [remove('b')]]);
  const other = await runner.run(agent, 'Go.');
  other.state.approve(other.interruptions[0]);
  await runner.run(agent, other.state);
  const { state, interruptions } = await runner.run(agent, 'Go.');
  state.approve(interruptions[0], { alwaysApprove: true });
  await runner.run(agent, state);
  expect(files.log).toEqual(['remove a', 'remove a', 'remove b']);
  expect(await box.store.waiting()).toHaveLength(1);
});

test('after untrusted text, onInterrupt is asked about a tool that was always approved', async () => {
  const onInterrupt = vi.fn(() => false);
  const { box, shop } = (await compileOrders())({ hasPage: true, onInterrupt });
  const send = { tool: 'send', args: {} };
  const agent = agentOf(box, [[{ tool: 'page', args: {} }], [send], [send]], { threadId: 'ada' });
  const { state, interruptions } = await runner.run(agent, 'Go.');
  state.approve(interruptions[0], { alwaysApprove: true });
  await runner.run(agent, state);
  expect([shop.sent, onInterrupt.mock.calls.length]).toEqual([1, 1]);
});

test('an approval in a state that has lost its requests runs nothing, and says how to restore it', async () => {
  const { box, files } = open();
  const agent = agentOf(box, [[remove('a')]]);
  const saved = (await runner.run(agent, 'Go.')).state.toString();
  const approve = async (contextStrategy) => {
    const state = await RunState.fromStringWithContext(agent, saved, new RunContext(), { contextStrategy });
    state.approve(state.getInterruptions()[0]);
    return Object.values(agentsResults((await runner.run(agent, state)).history));
  };
  expect([await approve('replace'), files.log]).toEqual([
    [expect.stringContaining("without contextStrategy: 'replace'")],
    [],
  ]);
  await approve('merge');
  expect(files.log).toEqual(['remove a']);
});

describe.each([
  ['fromString', (agent, saved) => RunState.fromString(agent, saved)],
  ['fromStringWithContext', (agent, saved) => RunState.fromStringWithContext(agent, saved, new RunContext())],
])('in a state from %s, state.reject is final', (_name, restore) => {
  /** Pauses on the removal of a and on `others`. `answer` gives a copy of the state a verdict for each call. */
  async function pause(others: object[], settings = {}, options?) {
    const { box, files } = open(options);
    const agent = agentOf(box, [[remove('a'), ...others]]).clone(settings);
    const saved = (await runner.run(agent, 'Go.')).state.toString();
    async function answer(...verdicts: string[]) {
      const state = await restore(agent, saved);
      for (const [at, verdict] of verdicts.entries()) state[verdict](state.getInterruptions()[at]);
      return runner.run(agent, state);
    }
    return { box, files, answer };
  }

  test('if the run pauses again for another call', async () => {
    const { files, answer } = await pause([remove('b')]);
    expect((await answer('reject')).interruptions).toHaveLength(1);
    await answer('approve', 'approve');
    expect(files.log).toEqual(['remove b']);
  });

  test('before an approved call of the same step runs', async () => {
    const wrap = vi.fn((_call, next) => next());
    const { files, answer } = await pause([remove('b')], {}, { middleware: [wrap] });
    wrap.mockImplementationOnce((_call, next) => answer('approve').then(next));
    await answer('reject', 'approve');
    expect(files.log).toEqual(['remove b']);
  });

  test('if the run ends without another step', async () => {
    const { box, files, answer } = await pause([], { toolUseBehavior: 'stop_on_first_tool' });
    await answer('reject');
    await vi.waitFor(async () => expect(await box.store.waiting()).toEqual([]));
    await answer('approve');
    expect(files.log).toEqual([]);
  });
});

test('a tool in a namespace can be approved', async () => {
  const { box, files } = open();
  const tools = toolNamespace({ name: 'disk', description: 'Files.', tools: toAgentsTools(box) });
  const scripted = agentsModel(withIds([[remove('a')]]));
  async function getResponse(request) {
    const { usage, output } = await scripted.getResponse(request);
    return { usage, output: output.map((item) => (item.callId ? { ...item, namespace: 'disk' } : item)) };
  }
  const agent = new Agent({ name: 'Files', model: { getResponse }, tools });
  const { state, interruptions } = await runner.run(agent, 'Go.');
  state.approve(interruptions[0]);
  await runner.run(agent, state);
  expect(files.log).toEqual(['remove a']);
});

test('approvals can be given one at a time', async () => {
  const { box, files } = open();
  const agent = agentOf(box, [[remove('a'), remove('b')]]);
  let result = await runner.run(agent, 'Go.');
  result.state.approve(result.interruptions[1]);
  result = await runner.run(agent, result.state);
  expect(files.log).toEqual(['remove b']);

  result.state.approve(result.interruptions[0]);
  await runner.run(agent, result.state);
  expect(files.log).toEqual(['remove b', 'remove a']);
  expect(await box.store.waiting()).toEqual([]);
});

test.each([false, true])('a rejection ends the waiting call (alwaysReject: %s)', async (alwaysReject) => {
  const { box } = open();
  const agent = agentOf(box, [[remove('a')]]);
  const { state, interruptions } = await runner.run(agent, 'Go.');
  expect(await box.store.waiting()).toHaveLength(1);
  state.reject(interruptions[0], { alwaysReject });
  await runner.run(agent, state);
  expect(await box.store.waiting()).toEqual([]);
});

test("a rejection leaves another user's call that has the same id", async () => {
  const { box, files } = open();
  const pause = async (path: string) => {
    const agent = agentOf(box, [[remove(path)]]);
    const saved = (await runner.run(agent, 'Go.')).state.toString();
    return async (verdict: string) => {
      const state = await RunState.fromString(agent, saved);
      state[verdict](state.getInterruptions()[0]);
      await runner.run(agent, state);
    };
  };
  const [ada, ben] = [await pause('a'), await pause('b')];
  await ada('reject');
  await ben('approve');
  expect(files.log).toEqual(['remove b']);
});

test('a rejection that comes again, or is of a tool of the app, ends no other call with its id', async () => {
  const { box, files } = open();
  const own = tool({
    name: 'own',
    description: '',
    parameters: { type: 'object' },
    strict: false,
    needsApproval: true,
    execute() {},
  });
  const pause = async (step) => {
    const agent = agentOf(box, [[step]]);
    agent.tools.push(own);
    const saved = (await runner.run(agent, 'Go.')).state.toString();
    return async (verdict: string) => {
      const state = await RunState.fromString(agent, saved);
      state[verdict](state.getInterruptions()[0]);
      await runner.run(agent, state);
    };
  };
  const [ada, cleo] = [await pause(remove('a')), await pause({ tool: 'own', args: {} })];
  await cleo('reject');
  expect(await box.store.waiting()).toHaveLength(1);
  await ada('reject');
  const ben = await pause(remove('b'));
  await ada('reject');
  await ada('approve');
  await ben('approve');
  expect(files.log).toEqual(['remove b']);
});

test('invoking a destructive tool directly does not get round the approval', async () => {
  const { box, files } = open();
  const [tool] = toAgentsTools(box);
  expect(await tool.invoke(new RunContext(), '{"path":"a"}')).toContain('onInterrupt');
  expect(files.log).toEqual([]);
});

test('an abort reaches the tool', async () => {
  const { box, files } = open();
  const abort = new AbortController();
  files.onWait = vi.fn(() => abort.abort());
  await runner.run(agentOf(box, [[call('wait')]]), 'Go.', { signal: abort.signal }).catch(() => undefined);
  expect(files.onWait.mock.calls[0][0].aborted).toBe(true);
});
