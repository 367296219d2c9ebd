import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, memoryStore, type Store, Swarm } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { serialisingStore } from '../support.js';
import { compile } from '../../support/compile.js';
import { answer, calls, resultsSent, textsSent } from './support.js';

const { module: bank } = await compile(`
  import { type ToolContext, toolify } from 'toolwright';

  export const gates: Record<string, (threadId?: string) => Promise<void> | void> = {};
  export const pay = toolify(async () => (await gates.pay?.(), 'paid'), { permissions: ['write'] });
  export const slow = toolify(async () => (await gates.slow?.(), 'slow'), { permissions: ['read'] });
  export const relay = toolify((context: ToolContext) => gates.relay(context.threadId), { permissions: ['read'] });
  export const close = toolify(() => 'closed', { destructive: true });
  export const cut = toolify((text: string) => ({ ['🎉'.slice(1)]: text.slice(0, 1) }));
`);

type Turns = Parameters<typeof scriptedModel>[0];
const thread = { threadId: 'thread' };
const ok = { text: 'Ok.' };
const never = () => new Promise<never>(() => {});

function agentOf(store: Store, turns: Turns, options = {}) {
  const model = scriptedModel(turns);
  const tools = [bank.pay, bank.slow, bank.close, bank.cut];
  return Object.assign(new Agent({ model, tools, store, ...options }), { model });
}

/** The model of a new agent, after one more invocation on the thread. */
async function next(store: Store, options = {}) {
  const agent = agentOf(store, [ok], options);
  await agent.invoke('Next', thread);
  return agent.model;
}

function gate() {
  let open!: () => void;
  let enter!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const entered = new Promise<void>((resolve) => (enter = resolve));
  return { open, entered, wait: () => (enter(), opened) };
}

beforeEach(() => {
  bank.gates.pay = bank.gates.slow = undefined;
});

describe('a tool that invokes its own agent', () => {
  test('on its own thread gets an error, also after a resume', async () => {
    const agent = agentOf(memoryStore(), [calls('slow'), calls('close'), calls('slow'), ok]);
    bank.gates.slow = async () => (await sleep(0), agent.invoke('Again', thread));
    const paused = await agent.invoke('Go', thread);
    const {
      calls: [first, , last],
    } = await agent.resume(paused.id, answer(paused, true));
    for (const { error } of [first, last])
      expect(error!.message).toContain('its own agent on its own thread');
  });

  test('on an unnamed thread gets the error too', async () => {
    const agent = agentOf(memoryStore(), [calls('relay'), ok], { tools: [bank.relay] });
    bank.gates.relay = (threadId) => agent.invoke('Again', { threadId });
    expect((await agent.invoke('Go')).calls[0].error!.message).toContain('its own agent');
  });

  test('is served on another thread, or once the tool has ended', async () => {
    const later = gate();
    let followUp!: Promise<{ text: string }>;
    const agent = agentOf(memoryStore(), [calls('slow'), ok, () => (later.open(), ok), { text: 'Later.' }]);
    bank.gates.slow = () => {
      followUp = later.wait().then(() => agent.invoke('Later', thread));
      return agent.invoke('Aside');
    };
    expect((await agent.invoke('Go', thread)).calls[0].status).toBe('ok');
    expect((await followUp).text).toBe('Later.');
  });
});

test('a call that a crash cut short is not said to wait for a person', async () => {
  const { store, crash } = serialisingStore();
  const { entered, wait } = gate();
  bank.gates.slow = wait;
  void agentOf(store, [calls('slow')]).invoke('Go', thread);
  await entered;
  await crash();
  expect(resultsSent(await next(store))).toEqual(['This call has not finished.']);
});

describe('a call that ended is in the thread', () => {
  test('after a crash, once and in its place, also when the run is resumed later', async () => {
    const { store, crash } = serialisingStore();
    const asked = gate();
    void agentOf(store, [calls('pay'), () => asked.wait().then(never)]).invoke('Pay', thread);
    await asked.entered;
    await crash();
    expect(resultsSent(await next(store))).toEqual(['paid']);
    expect(textsSent(await next(store))).toEqual(['Pay', '[no message]', 'Next', 'Ok.', 'Next']);
    expect(textsSent(await next(store, { maxHistory: 1 }))).toEqual(['Next', 'Ok.', 'Next']);

    const [{ id }] = await store.waiting();
    await agentOf(store, [{ text: 'Done.' }]).resume(id);
    const model = await next(store);
    expect(resultsSent(model)).toEqual(['paid']);
    expect(textsSent(model).slice(-3)).toEqual(['Pay', 'Done.', 'Next']);
  });

  test('after a crash while another call of its step ran', async () => {
    const { store, crash, written } = serialisingStore();
    bank.gates.slow = never;
    void agentOf(store, [calls('pay', 'slow')]).invoke('Pay', thread);
    await vi.waitFor(() => expect(written.join()).toContain('paid'));
    await crash();
    expect(resultsSent(await next(store))).toEqual(['paid', expect.stringContaining('not finished')]);
  });

  test.each(['goes on', 'is cancelled'])('of a member, after its swarm crashed and %s', async (fate) => {
    const { store, crash } = serialisingStore();
    const swarmOf = (member: Agent) =>
      new Swarm({ agents: [member], store, model: scriptedModel([calls(['agent', { prompt: 'Pay' }]), ok]) });
    const asked = gate();
    void swarmOf(agentOf(store, [calls('pay'), () => asked.wait().then(never)])).invoke('Pay', thread);
    await asked.entered;
    await crash();
    const member = agentOf(store, [ok]);
    if (fate === 'is cancelled') await swarmOf(member).cancel((await store.waiting())[0].id);
    await swarmOf(member).invoke('Pay', thread);
    expect(resultsSent(member.model)).toEqual(['paid']);
  });

  test.each([true, false])(
    'or has not run, if its thread could not be told of it (durable: %s)',
    async (durable) => {
      const store = { ...memoryStore(), durable };
      const broken = { ...store, appendToThread: () => Promise.reject(new Error('No space')) };
      await expect(agentOf(broken, [calls('pay'), ok]).invoke('Pay', thread)).rejects.toThrow('No space');
      const [{ id }] = await store.waiting();
      expect((await agentOf(store, [ok]).resume(id)).calls).toMatchObject([{ output: 'paid' }]);
      expect(resultsSent(await next(store))).toEqual(['paid']);
    },
  );

  test.each([true, false])('after the thread could not be written (durable: %s)', async (durable) => {
    const store = { ...memoryStore(), durable };
    const appendToThread = (threadId, list, ...rest) =>
      list === 'writes'
        ? store.appendToThread(threadId, list, ...rest)
        : Promise.reject(new Error('No space'));
    const broken = { ...store, appendToThread };
    await expect(agentOf(broken, [calls('pay'), ok]).invoke('Pay', thread)).rejects.toThrow('No space');
    expect(textsSent(await next(store))).toEqual(['Pay', 'Ok.', 'Next']);

    const [{ id }] = await store.waiting();
    expect((await agentOf(store, []).resume(id)).text).toBe('Ok.');
    expect(await store.waiting()).toEqual([]);
    expect(resultsSent(await next(store))).toEqual(['paid']);
  });

  test('after its end could not be written to the journal', async () => {
    const store = { ...memoryStore(), durable: true };
    async function create(id: string, threadId?: string) {
      const claim = await store.create(id, threadId);
      const append = (records) =>
        JSON.stringify(records).includes('paid')
          ? Promise.reject(new Error('No space'))
          : claim.append(records);
      return { ...claim, append };
    }
    const agent = agentOf({ ...store, create }, [calls('pay'), ok]);
    await expect(agent.invoke('Pay', thread)).rejects.toThrow('No space');
    expect(resultsSent(await next(store))).toEqual(['paid']);
  });

  test('when it was aborted and ended late, and is in doubt until then', async () => {
    const store = memoryStore();
    const paying = gate();
    bank.gates.pay = paying.wait;
    const abort = new AbortController();
    const reply = agentOf(store, [calls('pay')]).invoke('Pay', { ...thread, signal: abort.signal });
    await paying.entered;
    abort.abort();
    await reply;
    expect(resultsSent(await next(store))).toMatchObject([{ error: { code: 'outcome_unknown' } }]);
    paying.open();
    await vi.waitFor(async () => expect(resultsSent(await next(store))).toEqual(['paid']));
  });
});

describe('invocations on one thread', () => {
  test('take turns in the order of their arrival', async () => {
    const agent = agentOf(memoryStore(), [calls('pay'), ok, ok, ok]);
    await Promise.all(['A', 'B', 'C'].map((prompt) => agent.invoke(prompt, thread)));
    expect(textsSent(agent.model)).toEqual(['A', 'Ok.', 'B', 'Ok.', 'C']);
  });

  test('do not wait for a paused one, whose resume waits for them', async () => {
    const paying = gate();
    bank.gates.pay = paying.wait;
    const agent = agentOf(memoryStore(), [calls('close'), calls('pay'), ok, ok]);
    const paused = await agent.invoke('Close', thread);
    const second = agent.invoke('Pay', thread);
    await paying.entered;
    const resumed = agent.resume(paused.id, answer(paused, true));
    setTimeout(paying.open, 20);
    await Promise.all([second, resumed]);
    expect(resultsSent(agent.model)).toEqual(['paid', 'closed']);
  });

  test('stop waiting when aborted, and never wait for another agent', async () => {
    const store = memoryStore();
    const paying = gate();
    bank.gates.pay = paying.wait;
    const first = agentOf(store, [calls('pay'), ok]).invoke('Pay', thread);
    await paying.entered;
    const signal = AbortSignal.timeout(10);
    expect((await agentOf(store, []).invoke('Pay', { ...thread, signal })).stopReason).toBe('aborted');
    expect(textsSent(await next(store, { name: 'other' }))).toEqual(['Next']);
    paying.open();
    await first;
  });
});

test.each([true, false])(
  'a thread that is deleted meanwhile stays deleted (durable: %s)',
  async (durable) => {
    const store = { ...memoryStore(), durable };
    bank.gates.pay = () => store.deleteThread('thread');
    await Promise.allSettled([agentOf(store, [calls('pay'), ok]).invoke('Pay', thread)]);
    expect(textsSent(await next(store))).toEqual(['Next']);
  },
);

test('invocations without a thread push no named one out of memory', async () => {
  const store = memoryStore({ maxThreads: 1 });
  await next(store);
  for (const prompt of ['A', 'B']) await agentOf(store, [ok]).invoke(prompt);
  expect(textsSent(await next(store))).toEqual(['Next', 'Ok.', 'Next']);
});

test('maxHistory reads only the end of a thread, and counts an invocation that paused once', async () => {
  const store = memoryStore();
  for (let count = 0; count < 20; count++) await next(store);
  const agent = agentOf(store, [calls('close'), calls('close'), { text: 'Closed.' }]);
  let reply = await agent.invoke('Close', thread);
  while (reply.status === 'paused') reply = await agent.resume(reply.id, answer(reply, true));
  const readThread = vi.fn(store.readThread);
  const model = await next({ ...store, readThread }, { maxHistory: 2 });
  expect(textsSent(model)).toEqual(['Next', 'Ok.', 'Close', 'Closed.', 'Next']);
  expect(readThread.mock.calls.flatMap(([, list, last]) => (list === 'messages:agent' ? last : []))).toEqual([
    3, 6,
  ]);
});

test('a model is sent only well-formed text', async () => {
  const turns = [calls(['cut', { text: '🎉\ud83c' }]), { text: '\udf89' }, ok];
  const agent = agentOf(memoryStore(), turns, { instructions: '\ud83c' });
  for (const prompt of ['\ud83c🎉', 'Next']) await agent.invoke(prompt, thread);
  expect(textsSent(agent.model)).toEqual(['\ufffd', '\ufffd🎉', '\ufffd', 'Next']);
  expect(JSON.stringify(agent.model.requests)).not.toMatch(/\\ud[89a-f]/);
});

test.each(['', 'same'])('calls that a server names "%s" have unique ids in the thread', async (id) => {
  const store = memoryStore();
  const step = { calls: [{ tool: 'pay', id }] };
  const agent = agentOf(store, [step, ok, step, ok]);
  const replies = [await agent.invoke('A', thread), await agent.invoke('B', thread)];
  expect(replies[0].calls[0].id).not.toBe(replies[1].calls[0].id);

  // This one cannot see which ids are taken.
  await agentOf(store, [step, ok], { maxHistory: 0 }).invoke('C', thread);
  const { prompt } = (await next(store)).requests[0];
  const ids = [...JSON.stringify(prompt).matchAll(/"toolCallId":"(\w+)"/g)].map(([, found]) => found);
  expect(ids).toEqual([...new Set(ids)].flatMap((one) => [one, one]));
  expect(ids).toHaveLength(6);
});
