// LangGraph runs a step again from its start after a pause or an error. A write that has begun must not begin again.

import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { AIMessage } from '@langchain/core/messages';
import { RunnableLambda } from '@langchain/core/runnables';
import { Command, entrypoint, interrupt, MemorySaver, task } from '@langchain/langgraph';
import { MessagesAnnotation, Send, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { tool } from 'langchain';
import { memoryStore, Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { toLangChainTools } from 'toolwright/langchain';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { compile } from '../../../support/compile.js';

const schema = { type: 'object' };
const config = { configurable: { thread_id: 'a' } };
const empty = { messages: [] };
const yes = ({ __interrupt__: [{ id }] }) => new Command({ resume: { [id]: true } });
const retryPolicy = { initialInterval: 1, jitter: false, logWarning: false };
const codeOf = (call) => call.catch((thrown) => thrown.code ?? Promise.reject(thrown));

function graphOf(node, options = { checkpointer: new MemorySaver() }, nodeOptions = {}) {
  return new StateGraph(MessagesAnnotation)
    .addNode('node', node, nodeOptions)
    .addEdge('__start__', 'node')
    .compile(options);
}

/** Each `open()` gives a mail tool, whose toolbox has a store of its own unless it is given one. */
function mailer(declared = {}, act = async () => undefined) {
  const sent = [];
  const mail = dynamicTool({
    name: 'mail',
    description: 'Mail.',
    inputSchema: schema,
    permissions: ['write'],
    untrusted: false,
    execute: async ({ to }) => (await act(to), sent.push(to), 'sent'),
    ...declared,
  });
  const open = (store?, options?) => toLangChainTools(new Toolbox({ tools: [mail], store }), options)[0];
  return { sent, open };
}

/** The ways in which an app may run `work` as one task. */
const shapes = {
  'a node': (work) => graphOf(work),
  'a subgraph': (work) => graphOf(graphOf(work, {})),
  'a subgraph with its own history': (work) => graphOf(graphOf(work, { checkpointer: true })),
  'an entrypoint': (work) => entrypoint({ name: 'flow', checkpointer: new MemorySaver() }, work),
  'a task': (work) =>
    entrypoint({ name: 'flow', checkpointer: new MemorySaver() }, () => task('a|b', work)()),
};

describe.each(
  Object.keys(shapes).flatMap((shape) => ['sync', 'async', 'exit'].map((durability) => [shape, durability])),
)("%s that stops at the app's own interrupt, under %s,", (shape, durability) => {
  test.each([true, false])(
    'repeats no earlier write and makes each later one, if the store is kept: %s',
    async (isKept) => {
      const { sent, open } = mailer();
      const store = isKept ? memoryStore() : undefined;
      let told;
      const graph = shapes[shape](async () => {
        const mail = open(store);
        const before = await codeOf(mail.invoke({ to: 'before' }));
        interrupt('Go on?');
        told = [before, await mail.invoke({ to: 'after' })];
        return {};
      });
      await graph.invoke(yes(await graph.invoke(empty, { ...config, durability })), {
        ...config,
        durability,
      });
      expect(sent).toEqual(['before', 'after']);
      expect(told).toEqual([isKept ? 'sent' : 'outcome_unknown', 'sent']);
    },
  );
});

const durableStore = () => ({ ...memoryStore(), durable: true });

test('with a durable store, a write in a new step does not load the checkpoint', async () => {
  const { sent, open } = mailer();
  const [mail, checkpointer] = [open(durableStore()), new MemorySaver()];
  const load = vi.spyOn(checkpointer, 'getTuple');
  await graphOf(async () => (load.mockClear(), await mail.invoke({ to: 'a' }), {}), { checkpointer }).invoke(
    empty,
    config,
  );
  expect([sent, load.mock.calls]).toEqual([['a'], []]);
});

describe.each(Object.keys(shapes))('%s whose durable store has lost a write', (shape) => {
  test.each(['an interrupt', 'an error'])('does not repeat it after %s', async (stop) => {
    const { sent, open } = mailer();
    const told = [];
    const graph = shapes[shape](async () => {
      told.push(await codeOf(open(durableStore()).invoke({ to: 'a' })));
      if (stop === 'an interrupt') interrupt('Go on?');
      else if (!told[1]) throw new Error('Down');
      return {};
    });
    const state = await graph.invoke(empty, config).catch(() => null);
    await graph.invoke(state && yes(state), config);
    expect([told, sent]).toEqual([['sent', 'outcome_unknown'], ['a']]);
  });
});

test('a retry policy does not repeat a write that its durable store has lost', async () => {
  const { sent, open } = mailer();
  const told = [];
  const node = async () => {
    if (told.push(await codeOf(open(durableStore()).invoke({ to: 'a' }))) === 1) throw new Error('Down');
    return {};
  };
  await graphOf(node, undefined, { retryPolicy }).invoke(empty, config);
  expect([told, sent]).toEqual([['sent', 'outcome_unknown'], ['a']]);
});

describe('when the store has lost a step', () => {
  test("a ToolNode tells the model that a write's outcome is unknown, and its state shows no receipt", async () => {
    const { sent, open } = mailer();
    const ask = async () => (
      await vi.waitFor(() => expect(sent).toHaveLength(1)),
      String(interrupt('Go on?'))
    );
    const options = { checkpointer: new MemorySaver() };
    const start = () => graphOf(new ToolNode([tool(ask, { name: 'ask', schema }), open()]), options);
    const calls = ['ask', 'mail'].map((name) => ({ id: name, name, args: { to: 'a' } }));
    const first = await start().invoke({ messages: [new AIMessage({ tool_calls: calls })] }, config);
    const state = await start().getState(config);
    expect([Object.keys(state.values), state.next, state.tasks.length]).toEqual([['messages'], ['node'], 1]);
    const { messages } = await start().invoke(yes(first), config);
    expect(sent).toEqual(['a']);
    expect(messages.at(-1).content).toMatch(/^outcome_unknown.*durable store/);
  });

  test('a write that waited is asked about again, and one that was approved is not', async () => {
    const { sent, open } = mailer({ needsApproval: true });
    let mail = open();
    let told;
    const graph = graphOf(
      async () => ((told = await codeOf(mail.invoke({ to: 'a' }))), interrupt('Go on?'), {}),
    );
    const first = await graph.invoke(empty, config);
    const former = mail;
    mail = open();
    const again = await graph.invoke(yes(first), config);
    expect([again.__interrupt__[0].value.kind, sent]).toEqual(['approval', []]);
    const theirs = await graph.invoke(yes(again), config);
    // The first process still has the call, and believes that it waits.
    mail = former;
    expect((await graph.invoke(yes(theirs), config)).__interrupt__).toBeUndefined();
    expect([sent, told]).toEqual([['a'], 'outcome_unknown']);
  });

  test('a write that a crash cut off is not made again', async () => {
    const act = vi.fn(() => new Promise(() => undefined));
    const { open } = mailer({}, act);
    const graph = graphOf(async () => (await open().invoke({}), {}));
    void graph.invoke(empty, { ...config, durability: 'sync' });
    await vi.waitFor(() => expect(act).toHaveBeenCalled());
    await expect(graph.invoke(null, config)).rejects.toMatchObject({ code: 'outcome_unknown' });
    expect(act).toHaveBeenCalledOnce();
  });

  test('the receipt of version 3 stops a write', async () => {
    const { checkpoint, metadata, pendingWrites } = JSON.parse(
      readFileSync(new URL('../frozen/receipt-3.json', import.meta.url), 'utf8'),
    );
    const checkpointer = new MemorySaver();
    const place = await checkpointer.put(
      { configurable: { thread_id: 'a', checkpoint_ns: '' } },
      checkpoint,
      metadata,
    );
    for (const [taskId, ...write] of pendingWrites) await checkpointer.putWrites(place, [write], taskId);
    const { sent, open } = mailer();
    const graph = graphOf(async () => (await open().invoke({ to: 'a' }), {}), { checkpointer });
    await expect(graph.invoke(null, config)).rejects.toMatchObject({ code: 'outcome_unknown' });
    expect(sent).toEqual([]);
  });
});

test('equal calls to toolboxes with different stores each run once', async () => {
  const { sent, open } = mailer();
  const mails = [open(), open()];
  const graph = graphOf(async () => {
    for (const mail of mails) await mail.invoke({ to: 'a' });
    return (interrupt('Go on?'), {});
  });
  await graph.invoke(yes(await graph.invoke(empty, config)), config);
  expect(sent).toEqual(['a', 'a']);
});

test('a receipt is the same whatever private value the arguments hold', async () => {
  const { open } = mailer();
  const checkpointer = new MemorySaver();
  let pin = '4821-0937';
  let told;
  const graph = graphOf(
    async () => {
      told = await codeOf(open(undefined, { privateData: { pin } }).invoke({ to: pin }));
      return (interrupt('Go on?'), {});
    },
    { checkpointer },
  );
  const first = await graph.invoke(empty, config);
  pin = '5555-1212';
  await graph.invoke(yes(first), config);
  expect(told).toBe('outcome_unknown');
});

test('a write does not begin if the checkpointer refuses its receipt', async () => {
  const { sent, open } = mailer();
  const [mail, checkpointer] = [open(), new MemorySaver()];
  const graph = graphOf(
    async () => {
      vi.spyOn(checkpointer, 'putWrites').mockRejectedValueOnce(new Error('Down'));
      return (await mail.invoke({ to: 'a' }), {});
    },
    { checkpointer },
  );
  await expect(graph.invoke(empty, config)).rejects.toThrow(
    "mail did not run, because the graph's checkpointer failed.",
  );
  expect(sent).toEqual([]);
});

describe.each(['a retry policy', 'invoke(null)'])('after an error, %s', (how) => {
  /** Runs a node at most twice. Gives the code or the message of its last error. */
  async function twice(node) {
    const isPolicy = how === 'a retry policy';
    const graph = graphOf(
      async () => (await node(), {}),
      undefined,
      isPolicy ? { retryPolicy: { ...retryPolicy, maxAttempts: 2 } } : {},
    );
    const first = graph.invoke(empty, config);
    return (isPolicy ? first : first.catch(() => graph.invoke(null, config))).then(
      () => undefined,
      (thrown) => thrown.code ?? thrown.message,
    );
  }
  const failsOnce = () => vi.fn().mockRejectedValueOnce(new Error('Down'));

  test('gives each write its first result or error', async () => {
    const flaky = failsOnce();
    const { sent, open } = mailer({}, async (to) => to === 'b' && flaky());
    const mail = open();
    expect(await twice(async () => [await mail.invoke({ to: 'a' }), await mail.invoke({ to: 'b' })])).toBe(
      'tool_failed',
    );
    expect(sent).toEqual(['a']);
  });

  test('does not make a write again that a runnable has made for the node', async () => {
    const { sent, open } = mailer();
    const [mail, after] = [open(), failsOnce()];
    const wrapper = tool(() => mail.invoke({ to: 'a' }), { name: 'wrapper', schema });
    expect([await twice(() => wrapper.invoke({}).then(after)), sent]).toEqual([undefined, ['a']]);
  });

  test('does not make a write that the node itself has repeated', async () => {
    const { sent, open } = mailer({}, failsOnce());
    const [mail, after] = [open(), failsOnce()];
    const send = () => mail.invoke({ to: 'a' });
    expect(await twice(() => send().catch(send).then(after))).toBeUndefined();
    expect(sent).toEqual(['a']);
  });

  test('does not make a write that the node has replaced with another', async () => {
    const { sent, open } = mailer({}, failsOnce());
    const [mail, after] = [open(), failsOnce()];
    const node = () =>
      mail
        .invoke({ to: 'a' })
        .catch(() => mail.invoke({ to: 'b' }))
        .then(after);
    expect([await twice(node), sent]).toEqual([undefined, ['b']]);
  });

  test('does not make a write that timed out', async () => {
    const act = vi.fn(() => new Promise(() => undefined));
    const mail = mailer({ timeoutMs: 1 }, act).open();
    expect(await twice(() => mail.invoke({}))).toBe('outcome_unknown');
    expect(act).toHaveBeenCalledOnce();
  });

  test('does not make a write that a new toolbox knows nothing of', async () => {
    const { sent, open } = mailer();
    const after = failsOnce();
    expect(await twice(() => open().invoke({ to: 'a' }).then(after))).toBe('outcome_unknown');
    expect(sent).toEqual(['a']);
  });
});

test('a retry policy does not ask again about a write that was declined', async () => {
  const { sent, open } = mailer({ needsApproval: true });
  const mail = open();
  const graph = graphOf(async () => (await mail.invoke({ to: 'a' }), {}), undefined, { retryPolicy });
  const [{ id }] = (await graph.invoke(empty, config)).__interrupt__;
  await expect(graph.invoke(new Command({ resume: { [id]: false } }), config)).rejects.toMatchObject({
    code: 'approval_denied',
  });
  expect(sent).toEqual([]);
});

test('an answer does not make a write again that failed before the question', async () => {
  const act = vi.fn().mockRejectedValue(new Error('Down'));
  const mail = mailer({}, act).open();
  const graph = graphOf(async () => (await codeOf(mail.invoke({})), interrupt('Go on?'), {}));
  await graph.invoke(yes(await graph.invoke(empty, config)), config);
  expect(act).toHaveBeenCalledOnce();
});

test("the parallel writes of a step read the graph's state once", async () => {
  const { sent, open } = mailer();
  const [mail, checkpointer] = [open(), new MemorySaver()];
  const reads = vi.spyOn(checkpointer, 'getTuple');
  const graph = new StateGraph(MessagesAnnotation)
    .addNode('node', async (args) => (await mail.invoke(args), {}))
    .addConditionalEdges('__start__', () => ['a', 'b', 'c'].map((to) => new Send('node', { to })))
    .compile({ checkpointer });
  await graph.invoke(empty, { ...config, maxConcurrency: 2 });
  expect(sent).toHaveLength(3);
  expect(reads.mock.calls.filter(([{ configurable }]) => configurable.checkpoint_id)).toHaveLength(1);
});

/** A durable store in which each operation of a claim or a list takes a while. `onAppend` hears of a run's new records. */
function slowStore(onAppend = (_records) => undefined) {
  const store = memoryStore();
  const slow =
    (work) =>
    async (...args) => (await new Promise(setImmediate), work(...args));
  const watch =
    (open) =>
    async (...args) => {
      const claim = await open(...args);
      return claim && { ...claim, append: slow((records) => (onAppend(records), claim.append(records))) };
    };
  const { readThread, appendToThread, create, claim } = store;
  return {
    ...store,
    durable: true,
    readThread: slow(readThread),
    appendToThread: slow(appendToThread),
    create: watch(create),
    claim: watch(claim),
  };
}

test.each([1, 2])(
  'an answer that is sent twice at once to %i toolboxes makes the next write once',
  async (count) => {
    const { sent, open } = mailer();
    const [store, options] = [slowStore(), { checkpointer: new MemorySaver() }];
    const told = [];
    const graphs = Array.from({ length: count }, () => {
      const mail = open(store);
      return graphOf(
        async () => (interrupt('Go on?'), told.push(await mail.invoke({ to: 'a' })), {}),
        options,
      );
    });
    const first = await graphs[0].invoke(empty, config);
    await Promise.all([0, count - 1].map((at) => graphs[at].invoke(yes(first), config)));
    expect([sent, told]).toEqual([['a'], ['sent', 'sent']]);
  },
);

test.each(['start', 'receipt'])(
  'a write that is aborted while its %s is stored is made later',
  async (moment) => {
    const { sent, open } = mailer();
    const [abort, checkpointer, ended] = [new AbortController(), new MemorySaver(), []];
    const store = slowStore((records) => {
      if (moment === 'start' && records.some(({ type }) => type === 'started')) abort.abort();
    });
    const putWrites = checkpointer.putWrites.bind(checkpointer);
    checkpointer.putWrites = (place, writes, ...rest) => {
      if (writes[0][0] === '__toolwright_write__') abort.abort();
      return putWrites(place, writes, ...rest);
    };
    const mail = open(store, {
      onEvent: ({ type, error }) => type === 'call_end' && ended.push(error?.message),
    });
    const graph = graphOf(async () => (await mail.invoke({ to: 'a' }), {}), { checkpointer });
    await expect(graph.invoke(empty, { ...config, signal: abort.signal })).rejects.toThrow(/abort/i);
    await vi.waitFor(() => expect([ended, sent]).toEqual([['mail was aborted before it ran.'], []]));
    await graph.invoke(null, config);
    expect(sent).toEqual(['a']);
  },
);

test('a decline counts although a deploy has had the approval asked for again', async () => {
  const store = memoryStore();
  let { open } = mailer({ needsApproval: true });
  const graph = graphOf(async () => (await open(store).invoke({}), {}));
  const [{ id }] = (await graph.invoke(empty, config)).__interrupt__;
  ({ open } = mailer({ permissions: ['delete'] }));
  expect((await graph.invoke(null, config)).__interrupt__[0].id).not.toBe(id);
  await expect(graph.invoke(new Command({ resume: { [id]: false } }), config)).rejects.toMatchObject({
    code: 'approval_denied',
  });
});

test('a branch that outlives its attempt does not repeat the write of the next', async () => {
  const { sent, open } = mailer();
  const mail = open();
  let release;
  let late;
  const node = async () => {
    if (late) return (await mail.invoke({ to: 'a' }), release(), await late, {});
    late = new Promise((resolve) => (release = resolve)).then(() => mail.invoke({ to: 'a' }));
    throw new Error('Down');
  };
  await graphOf(node, undefined, { retryPolicy }).invoke(empty, config);
  expect(sent).toEqual(['a']);
  await expect(late).resolves.toBe('sent');
});

test.each([true, false])(
  'a late branch does not double a write inside a lambda, if it comes first: %s',
  async (isFirst) => {
    const { sent, open } = mailer();
    const mail = open();
    const send = () => RunnableLambda.from((args) => mail.invoke(args)).invoke({ to: 'a' });
    let release;
    let late;
    const node = async () => {
      if (late) {
        for (const step of isFirst ? [release, () => late, send] : [send, release, () => late]) await step();
        return {};
      }
      late = new Promise((resolve) => (release = resolve)).then(send);
      throw new Error('Down');
    };
    await graphOf(node, undefined, { retryPolicy }).invoke(empty, config);
    expect(sent).toEqual(['a']);
  },
);

test('a lambda makes two equal writes after a resume', async () => {
  const { sent, open } = mailer();
  const mail = open();
  const send = () => RunnableLambda.from((args) => mail.invoke(args)).invoke({ to: 'a' });
  const graph = graphOf(async () => (interrupt('Go on?'), await send(), await send(), {}));
  await graph.invoke(yes(await graph.invoke(empty, config)), config);
  expect(sent).toEqual(['a', 'a']);
});

test("a retry policy does not repeat the writes of a failed call's agent", async () => {
  const { module } = await compile(`
    import { Agent, dependsOnAgent, toolify } from 'toolwright';
    import { scriptedModel } from 'toolwright/testing';
    export const done: string[] = [];
    const refund = toolify(() => done.push('refund'), { permissions: ['write'] });
    const turns = [{ calls: [{ tool: 'refund' }] }, { text: 'Done.' }];
    const billing = new Agent({ name: 'billing', model: scriptedModel([...turns, ...turns]), tools: [refund] });
    const report = toolify((text: string): string => { throw new Error(text); }, { use: [dependsOnAgent(billing, 'text')] });
    export const desk = new Agent({ name: 'desk', model: scriptedModel([]), tools: [report] });`);
  const [report] = toLangChainTools(module.desk);
  const graph = graphOf(async () => (await report.invoke({}), {}), undefined, { retryPolicy });
  await expect(graph.invoke(empty, config)).rejects.toThrow('Done.');
  expect(module.done).toEqual(['refund']);
});

describe("a replayed write keeps its place among the node's own questions", () => {
  /** The write to `slow` ends only after the graph has first paused. Gives that pause, once the write has been delivered. */
  async function pause(nodeOf) {
    const [held, delivered] = [[], []];
    const gate = new Promise((resolve) => held.push(resolve));
    const { sent, open } = mailer({}, async (to) => to === 'slow' && gate);
    const mail = open();
    const graph = graphOf(nodeOf(async (to) => void (await mail.invoke({ to }), delivered.push(to))));
    // The write seems to take a minute, so that only a question can end its wait within the test.
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => vi.useRealTimers());
    const state = await graph.invoke(empty, config);
    vi.setSystemTime(Date.now() + 60_000);
    held[0]();
    await vi.waitFor(() => expect(delivered).toContain('slow'));
    return { graph, state, sent };
  }

  test.each(['a write', 'a timer'])('so an answer reaches the branch that asked after %s', async (work) => {
    const answers = {};
    const { graph, state, sent } = await pause((send) => async () => {
      const ask = (name) => (answers[name] = interrupt(name));
      const quick = () => (work === 'a write' ? send('quick') : setTimeout(20));
      await Promise.all([send('slow').then(() => ask('slow')), quick().then(() => ask('quick'))]);
      return {};
    });
    const next = await graph.invoke(yes(state), config);
    const [{ id, value }] = next.__interrupt__;
    expect([state.__interrupt__[0].value, value]).toEqual(['quick', 'slow']);
    await graph.invoke(new Command({ resume: { [id]: false } }), config);
    expect([answers, sent.filter((to) => to === 'slow')]).toEqual([{ quick: true, slow: false }, ['slow']]);
  });

  test('but waits no longer than it first took for one that does not come', async () => {
    const { sent, open } = mailer({}, () => setTimeout(20));
    const mail = open();
    const calls: Promise<unknown>[] = [];
    const graph = graphOf(async () => {
      calls.push(mail.invoke({ to: 'a' }));
      await setTimeout(1);
      if (calls.length === 1) interrupt('Go on?');
      return (await Promise.all(calls), {});
    });
    const state = await graph.invoke(empty, config);
    await Promise.all(calls);
    expect([(await graph.invoke(yes(state), config)).__interrupt__, sent]).toEqual([undefined, ['a']]);
  });
});
