// Several askers in one task of a graph. Each answer must reach the question that it was given to, and no other.

import { setTimeout } from 'node:timers/promises';
import { AIMessage } from '@langchain/core/messages';
import { Command, entrypoint, interrupt, MemorySaver, task } from '@langchain/langgraph';
import { MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ToolNode } from '@langchain/langgraph/prebuilt';
import { createAgent, tool } from 'langchain';
import { memoryStore, Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { toLangChainTools } from 'toolwright/langchain';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { withIds } from '../driver.js';
import { ScriptedChat } from '../drivers/langchain.js';
import { call, compileSamples } from '../samples.js';

const open = await compileSamples();
const schema = { type: 'object' };
const config = { configurable: { thread_id: 'a' } };
const warn = vi.spyOn(console, 'warn').mockImplementation(() => undefined);
beforeEach(() => void warn.mockClear());
const removeOf = (box) => toLangChainTools(box)[0];

function graphOf(node, options = { checkpointer: new MemorySaver() }) {
  return new StateGraph(MessagesAnnotation)
    .addNode('node', node)
    .addEdge('__start__', 'node')
    .compile(options);
}

/** A step that calls each tool once, with its name as the path. */
function stepOf(tools: object) {
  const named = Object.entries(tools).map(([name, one]) => Object.create(one, { name: { value: name } }));
  const calls = named.map(({ name }) => ({ id: name, name, args: { path: name } }));
  return [graphOf(new ToolNode(named)), { messages: [new AIMessage({ tool_calls: calls })] }] as const;
}

/** A tool of the app's that hands its work to an agent, which removes a path. */
function subAgentOf(box, path: string) {
  const model = new ScriptedChat(withIds([[call('remove', { path })]]));
  const agent = createAgent({ model, tools: toLangChainTools(box) });
  return tool(() => agent.invoke({ messages: 'Go.' }).then(() => 'Done.'), { name: path, schema });
}

const byId = ({ id }, answer: boolean) => new Command({ resume: { [id]: answer } });

/** Says yes only to the question about one path. Gives the paths that were asked about. */
async function converse(graph, input, wanted: string, asked = [], settle?) {
  let state = await graph.invoke(input, config);
  while (state.__interrupt__?.length && asked.length < 9) {
    const [shown] = state.__interrupt__;
    asked.push(shown.value.args.path);
    state = await graph.invoke(byId(shown, asked.at(-1) === wanted), config);
    await settle?.();
  }
  return asked;
}

describe.each(['a', 'b'])('with a yes to %s', (wanted) => {
  test('two sets with two stores share a ToolNode', async () => {
    const [one, two] = [open(), open()];
    const step = stepOf({ a: removeOf(one.box), b: removeOf(two.box) });
    expect(await converse(...step, wanted)).toEqual(['a', 'b']);
    expect([...one.files.log, ...two.files.log]).toEqual([`remove ${wanted}`]);
  });

  test.each(['a', 'b'])("a ToolNode has the app's own interrupt b, and shows %s first", async (first) => {
    const [asked, ended, answers] = [[], [], new Set()];
    const { box, files } = open({ onEvent: (event) => event.type === 'call_end' && ended.push(event) });
    // The app's tool asks at once, and so before the toolbox, unless it is held back.
    async function theirs(args) {
      if (first === 'a' && !asked[0]) await new Promise(() => undefined);
      return answers.add(interrupt({ args })).size;
    }
    const step = stepOf({ b: tool(theirs, { name: 'b', schema }), a: removeOf(box) });
    // The app's interrupt ends the step at once. A call that was answered goes on meanwhile.
    const settle = () => vi.waitFor(() => expect(ended.length).toBe(+asked.includes('a')));
    await converse(...step, wanted, asked, settle);
    expect(asked.join('')).toBe(first === 'b' ? 'ba' : 'ab');
    expect([[...answers], files.log]).toEqual(wanted === 'a' ? [[false], ['remove a']] : [[true], []]);
  });

  test('a node interrupts before and after a call', async () => {
    const { box, files } = open();
    let answers;
    const ask = (path: string) => interrupt({ args: { path } });
    const graph = graphOf(async () => {
      answers = [
        ask('before'),
        await removeOf(box).invoke({ type: 'tool_call', id: 'a', args: { path: 'a' } }),
        ask('b'),
      ];
      return {};
    });
    expect(await converse(graph, { messages: [] }, wanted)).toEqual(['before', 'a', 'b']);
    expect([answers[0], answers[2]]).toEqual([false, wanted === 'b']);
    expect(files.log).toEqual(wanted === 'a' ? ['remove a'] : []);
  });

  test('two sub-agents ask in one ToolNode, which shows one question at a time', async () => {
    const { box, files } = open();
    const step = stepOf({ a: subAgentOf(box, 'a'), b: subAgentOf(box, 'b') });
    expect(['ab', 'ba']).toContain((await converse(...step, wanted)).join(''));
    expect(files.log).toEqual([`remove ${wanted}`]);
  });

  test('the tasks of an entrypoint ask in turn', async () => {
    const { box, files } = open();
    const step = task('step', (path) =>
      removeOf(box).invoke({ type: 'tool_call', id: path, args: { path } }),
    );
    const flow = entrypoint({ name: 'flow', checkpointer: new MemorySaver() }, async () => {
      for (const path of ['a', 'b']) await step(path);
      return {};
    });
    expect(await converse(flow, {}, wanted)).toEqual(['a', 'b']);
    expect(files.log).toEqual([`remove ${wanted}`]);
  });
});

describe.each([
  { durability: 'async' },
  { durability: 'exit' },
  { durability: 'async', isNested: true },
  { durability: 'exit', isNested: true },
])('with %o', ({ durability, isNested }) => {
  const bareYes = () => new Command({ resume: true });

  /** One node removes the paths a and b. The app asks about `theirs` with an `interrupt()` of its own. */
  function start(theirs?: string) {
    const { box, files } = open();
    const node = async () => {
      for (const path of ['a', 'b']) {
        if (path !== theirs) await removeOf(box).invoke({ path });
        else if (interrupt(path) && !files.log.includes(`remove ${path}`)) files.log.push(`remove ${path}`);
      }
      return {};
    };
    const graph = graphOf(isNested ? graphOf(node, {}) : node);
    const invoke = async (input) => (await graph.invoke(input, { ...config, durability })).__interrupt__?.[0];
    return { invoke, files };
  }

  test.each([undefined, 'a', 'b'])(
    'going on without an answer repeats none, if the app asks %s',
    async (theirs) => {
      const { invoke, files } = start(theirs);
      const first = await invoke({ messages: [] });
      const second = await invoke(byId(first, true));
      expect(await invoke(null)).toEqual(second);
      expect(await invoke(byId(first, true))).toEqual(second);
      expect(files.log).toEqual(['remove a']);
      await invoke(byId(second, true));
      expect(files.log).toEqual(['remove a', 'remove b']);
    },
  );

  test.each([undefined, 'b'])(
    'a yes without an id approves no unseen call, if the app asks %s',
    async (theirs) => {
      const { invoke, files } = start(theirs);
      const first = await invoke({ messages: [] });
      if (!isNested) {
        const second = await invoke(bareYes());
        expect([await invoke(null), files.log]).toEqual([second, ['remove a']]);
        if (!theirs) expect((await invoke(bareYes())).value.error.code).toBe('invalid_answer');
        const last = theirs ? bareYes() : byId(second, true);
        return expect([await invoke(last), files.log]).toEqual([undefined, ['remove a', 'remove b']]);
      }
      const error = { code: 'invalid_answer', message: expect.stringContaining('[interrupt.id]') };
      expect(await invoke(bareYes())).toMatchObject({ id: first.id, value: { ...first.value, error } });
      expect([(await invoke(null)).id, files.log]).toEqual([first.id, []]);
      await invoke(bareYes());
      const second = await invoke(byId(first, true));
      expect([(await invoke(null)).id, files.log]).toEqual([second.id, ['remove a']]);
      expect([await invoke(byId(second, true)), files.log]).toEqual([undefined, ['remove a', 'remove b']]);
    },
  );

  test("a yes without an id to the app's own question approves no call after it", async () => {
    const { invoke, files } = start('a');
    await invoke({ messages: [] });
    const second = await invoke(bareYes());
    expect(second.value).toMatchObject({ args: { path: 'b' } });
    expect(second.value.error).toBeUndefined();
    expect([(await invoke(null)).id, files.log]).toEqual([second.id, ['remove a']]);
  });
});

test('a yes without an id approves none of the calls that a graph shows at once', async () => {
  const { box, files } = open();
  const model = new ScriptedChat(withIds([['a', 'b'].map((path) => call('remove', { path }))]));
  const agent = createAgent({ model, tools: toLangChainTools(box), checkpointer: new MemorySaver() });
  await agent.invoke({ messages: 'Go.' }, config);
  const { __interrupt__: again } = await agent.invoke(new Command({ resume: true }), config);
  expect([again.map(({ value }) => value.error.code), files.log]).toEqual([
    ['invalid_answer', 'invalid_answer'],
    [],
  ]);
});

test.each(['sync', 'async', 'exit'])(
  "under %s, a yes without an id answers only an agent's present step",
  async (durability) => {
    const { box, files } = open();
    const model = new ScriptedChat(withIds(['a', 'b'].map((path) => [call('remove', { path })])));
    const agent = createAgent({ model, tools: toLangChainTools(box), checkpointer: new MemorySaver() });
    const invoke = async (input) => (await agent.invoke(input, { ...config, durability })).__interrupt__?.[0];
    await invoke({ messages: 'Go.' });
    const second = await invoke(new Command({ resume: true }));
    expect([await invoke(null), await invoke(null), files.log]).toEqual([second, second, ['remove a']]);
    expect([await invoke(new Command({ resume: true })), files.log]).toEqual([
      undefined,
      ['remove a', 'remove b'],
    ]);
  },
);

test.each(['async', 'exit'])(
  "under %s, a yes without an id that the app's own tool takes is not kept for a call",
  async (durability) => {
    const { box, files } = open();
    const theirs = tool((args) => String(interrupt({ args })), { name: 'theirs', schema });
    const model = new ScriptedChat(
      withIds([[{ tool: 'theirs', args: { path: 'b' } }, call('remove', { path: 'a' })]]),
    );
    const agent = createAgent({
      model,
      tools: [theirs, ...toLangChainTools(box)],
      checkpointer: new MemorySaver(),
    });
    const invoke = async (input) => (await agent.invoke(input, { ...config, durability })).__interrupt__;
    expect(await invoke({ messages: 'Go.' })).toHaveLength(2);
    await invoke(new Command({ resume: true }));
    for (let again = 0; again < 2; again++)
      expect(await invoke(null)).toMatchObject([{ value: { args: { path: 'a' } } }]);
    expect(files.log).toEqual([]);
  },
);

test("a graph's state names the node that waits for an approval", async () => {
  const { box } = open();
  const theirs = tool(() => 'Done.', { name: 'theirs', schema });
  const model = new ScriptedChat(withIds([[{ tool: 'theirs', args: {} }, call('remove', { path: 'a' })]]));
  const agent = createAgent({
    model,
    tools: [theirs, ...toLangChainTools(box)],
    checkpointer: new MemorySaver(),
  });
  const node = graphOf(async () => (await removeOf(box).invoke({ path: 'a' }), {}));
  const next = [];
  for (const [graph, input] of [
    [agent.graph, { messages: 'Go.' }],
    [node, { messages: [] }],
    stepOf({ a: removeOf(box), b: removeOf(box) }),
    stepOf({ a: theirs, b: removeOf(box) }),
  ]) {
    await graph.invoke(input, config);
    next.push((await graph.getState(config)).next);
  }
  expect(next).toEqual([['tools'], ['node'], ['node'], ['node']]);
});

test("a yes without an id to a cancelled call does not reach the node's next question", async () => {
  const { box } = open();
  const graph = graphOf(async () => {
    await removeOf(box).invoke({ type: 'tool_call', id: 'a', args: { path: 'a' } });
    return (interrupt('Theirs?'), {});
  });
  await graph.invoke({ messages: [] }, config);
  await box.cancel((await box.waiting({ resumable: false }))[0].id);
  for (const input of [new Command({ resume: true }), null])
    expect((await graph.invoke(input, config)).__interrupt__?.[0].value).toBe('Theirs?');
});

describe.each(['sync', 'async', 'exit'])(
  "under %s, a yes without an id to a subgraph's question",
  (durability) => {
    const options = { ...config, durability };

    test('approves nothing through a branch that outlives its execution', async () => {
      const { box, files } = open();
      const sub = graphOf(async () => (interrupt('One?'), interrupt('Two?'), {}), {});
      const branches = [];
      const graph = graphOf(async () => {
        let release;
        const held = new Promise((resolve) => (release = resolve));
        const call = held.then(() => removeOf(box).invoke({ path: 'a' }));
        branches.push({ release, call });
        await Promise.all([sub.invoke({ messages: [] }).then(release), call]);
        return {};
      });
      await graph.invoke({ messages: [] }, options);
      const [two] = (await graph.invoke(new Command({ resume: true }), options)).__interrupt__;
      const [approval] = (await graph.invoke(byId(two, true), options)).__interrupt__;
      branches[1].release();
      await expect(branches[1].call).rejects.toMatchObject({ name: 'GraphInterrupt' });
      expect([approval.value.args, files.log]).toEqual([{ path: 'a' }, []]);
    });

    test('is not kept for a later call', async () => {
      const { box, files } = open();
      const sub = graphOf(async () => (interrupt('Theirs?'), {}), {});
      const other = task('other', () => 1);
      const flow = entrypoint({ name: 'flow', checkpointer: new MemorySaver() }, async () => {
        await sub.invoke({ messages: [] });
        // Once LangGraph has noted a task's result, consuming the value no longer keeps it from being saved.
        await other();
        return removeOf(box).invoke({ path: 'a' });
      });
      await flow.invoke({}, options);
      const [approval] = (await flow.invoke(new Command({ resume: true }), options)).__interrupt__;
      await flow.invoke(null, options);
      expect([approval.value.args, files.log]).toEqual([{ path: 'a' }, []]);
    });
  },
);

describe('a yes without an id to the first of two calls does not approve the second', () => {
  const bareYes = () => new Command({ resume: true });

  async function start(before = async () => undefined) {
    const { box, files } = open();
    const graph = graphOf(async () => {
      await before();
      for (const path of ['a', 'b']) await removeOf(box).invoke({ path });
      return {};
    });
    await graph.invoke({ messages: [] }, config);
    return { graph, files };
  }

  test('if LangGraph saves it after it was erased', async () => {
    const { graph, files } = await start();
    const putWrites = vi.spyOn(graph.checkpointer, 'putWrites');
    await graph.invoke(bareYes(), config);
    await graph.checkpointer.putWrites(...putWrites.mock.calls.find(([, [[, value]]]) => value === true));
    expect([(await graph.invoke(null, config)).__interrupt__?.length, files.log]).toEqual([1, ['remove a']]);
  });

  test('if it is sent twice at once', async () => {
    const waits = [];
    const { graph, files } = await start(() => waits.shift()?.());
    let first;
    // The first request goes on once the second has reached the node, and the second once the first has ended.
    await new Promise((reached) => {
      let release;
      const both = new Promise((resolve) => (release = resolve));
      waits.push(
        () => (reached(), both),
        () => (release(), first),
      );
      first = graph.invoke(bareYes(), config);
    });
    await graph.invoke(bareYes(), config);
    expect(files.log).toEqual(['remove a']);
  });
});

test("the log says why a sub-agent's approval beside a write takes no yes without an id", async () => {
  const { box, files } = open();
  const [remove] = toLangChainTools(box, { approvals: 'onInterrupt', onInterrupt: () => true });
  const [graph, input] = stepOf({ a: subAgentOf(box, 'a'), b: remove });
  await graph.invoke(input, config);
  const [shown] = (await graph.invoke(new Command({ resume: true }), config)).__interrupt__;
  expect([shown.value.args.path, warn.mock.calls]).toEqual([
    'a',
    [[expect.stringContaining('[interrupt.id]')]],
  ]);
  expect(files.log).not.toContain('remove a');
});

test('a step that version 3 marked takes no answer without an id', async () => {
  const { box, files } = open();
  const [graph, input] = stepOf({ a: removeOf(box) });
  await graph.invoke(input, config);
  const { config: place } = await graph.getState(config);
  await graph.checkpointer.putWrites(place, [['__toolwright_by_id__', { version: 3 }]], 'frozen');
  const [shown] = (await graph.invoke(new Command({ resume: true }), config)).__interrupt__;
  expect([shown.value.error.code, files.log]).toEqual(['invalid_answer', []]);
  await graph.invoke(byId(shown, true), config);
  expect(files.log).toEqual(['remove a']);
});

test("a yes without an id to an entrypoint's question is not kept across a task's approval", async () => {
  const { box } = open();
  const remove = task('remove', (args) => removeOf(box).invoke(args));
  const flow = entrypoint({ name: 'flow', checkpointer: new MemorySaver() }, async () => {
    interrupt('First?');
    await remove({ path: 'a' });
    return interrupt('Last?');
  });
  await flow.invoke({}, config);
  const [approval] = (await flow.invoke(new Command({ resume: true }), config)).__interrupt__;
  expect((await flow.invoke(byId(approval, true), config)).__interrupt__?.[0].value).toBe('Last?');
});

test("a refused answer does not make an entrypoint repeat a task of the app's", async () => {
  const { box, files } = open();
  const remove = task('remove', (path) => removeOf(box).invoke({ path }));
  const mail = task('mail', async () => files.log.push('mail'));
  const flow = entrypoint({ name: 'flow', checkpointer: new MemorySaver() }, async () => {
    const removals = [remove('a'), remove('b')];
    await Promise.allSettled(removals);
    await mail();
    return Promise.all(removals);
  });
  await flow.invoke({}, config);
  await flow.invoke(new Command({ resume: true }), config);
  expect(files.log).toEqual(['mail']);
});

describe('with two processes', async () => {
  // The source is a second copy of the package, which like another process knows nothing of the first.
  const [core, adapter] = await Promise.all([
    import('../../../../runtime/index.js'),
    import('../../../../runtime/adapters/langchain.js'),
  ]);

  /** The graph that `build` makes around `remove`, once for each process. */
  function twoOf(build, setOptions?) {
    const { files } = open();
    const [store, options] = [{ ...memoryStore(), durable: true }, { checkpointer: new MemorySaver() }];
    const [here, there] = [
      toLangChainTools(new Toolbox({ tools: [files], store }), setOptions)[0],
      adapter.toLangChainTools(new core.Toolbox({ tools: [files], store }), setOptions)[0],
    ].map((remove) => graphOf(build(remove), options));
    return { here, there, files };
  }

  test("an answer without an id reaches the node's own question, although the other took the approval", async () => {
    const notes = [];
    const { here, there, files } = twoOf((remove) => async () => {
      await remove.invoke({ path: 'a' });
      return (notes.push(interrupt('Note?')), {});
    });
    await there.invoke(byId((await here.invoke({ messages: [] }, config)).__interrupt__[0], true), config);
    await here.invoke(new Command({ resume: 'Noted.' }), config);
    expect([notes, files.log]).toEqual([['Noted.'], ['remove a']]);
  });

  const toolNode = (remove, theirs) => new ToolNode([tool(theirs, { name: 'theirs', schema }), remove]);
  const shapes = {
    'a tool of the same ToolNode': toolNode,
    'a parallel branch': (remove, theirs) => async () => (
      await Promise.all([remove.invoke({ path: 'a' }), theirs()]),
      {}
    ),
  };
  const calls = [
    { id: 'b', name: 'theirs', args: {} },
    { id: 'a', name: 'FILES_remove', args: { path: 'a' } },
  ];
  const input = () => ({ messages: [new AIMessage({ tool_calls: calls })] });

  describe.each(Object.keys(shapes).flatMap((shape) => ['async', 'exit'].map((one) => [shape, one])))(
    '%s of the app, under %s,',
    (shape, durability) => {
      const options = { ...config, durability };

      /** The app asks at once, unless `delayOf` gives a promise for the execution with that number. */
      function start(delayOf?, setOptions?) {
        const answers = [];
        let executions = 0;
        async function theirs() {
          await delayOf?.(executions++);
          return String(answers.push(interrupt('Theirs?')));
        }
        return { ...twoOf((remove) => shapes[shape](remove, theirs), setOptions), answers };
      }

      test.each(['here', 'there'])(
        "does not take a call's yes without an id, if it asks sooner on a resume %s",
        async (where) => {
          const { files, answers, ...graphs } = start(
            (execution) => execution === 0 && new Promise(() => undefined),
          );
          await graphs.here.invoke(input(), options);
          const state = await graphs[where].invoke(new Command({ resume: true }), options);
          expect(state.__interrupt__[0].value).toBe('Theirs?');
          await vi.waitFor(() => expect(warn).toHaveBeenCalledOnce());
          expect((await graphs.here.invoke(null, options)).__interrupt__).toEqual(state.__interrupt__);
          expect([answers, files.log]).toEqual([[], []]);
        },
      );

      test('does not find a refused answer in the checkpoint, if it asks later next time', async () => {
        const approving = { approvals: 'onInterrupt', onInterrupt: () => true };
        const { here, answers } = start((execution) => execution === 2 && setTimeout(20), approving);
        await here.invoke(input(), options);
        await here.invoke(new Command({ resume: true }), options);
        await vi.waitFor(() => expect(warn).toHaveBeenCalledOnce());
        expect([(await here.invoke(null, options)).__interrupt__?.[0].value, answers]).toEqual([
          'Theirs?',
          [],
        ]);
      });

      test('is asked again after an answer without an id, and the log says what to give', async () => {
        const { here, there, files, answers } = start();
        const [shown] = (await here.invoke(input(), options)).__interrupt__;
        expect((await there.invoke(new Command({ resume: true }), options)).__interrupt__).toEqual([shown]);
        await vi.waitFor(() =>
          expect(warn.mock.calls).toEqual([[expect.stringContaining('[interrupt.id]')]]),
        );
        expect((await here.getState(config)).next).toEqual(['node']);
        const state = await there.invoke(byId(shown, false), options);
        expect([state.__interrupt__[0].value.args, answers, files.log]).toEqual([{ path: 'a' }, [false], []]);
      });
    },
  );
});

test("an answer without an id reaches the app's own tool beside a call that cannot ask", async () => {
  const declared = {
    description: 'Stat.',
    inputSchema: schema,
    permissions: ['read'],
    openWorld: false,
    untrusted: true,
  };
  const [stat] = toLangChainTools(
    new Toolbox({ tools: [dynamicTool({ name: 'stat', ...declared, execute: () => 'Big.' })] }),
  );
  const theirs = tool(() => interrupt('Theirs?'), { name: 'theirs', schema });
  const graph = graphOf(new ToolNode([stat, theirs]));
  const calls = [
    { id: 'a', name: stat.name, args: {} },
    { id: 'b', name: 'theirs', args: {} },
  ];
  await graph.invoke({ messages: [new AIMessage({ tool_calls: calls })] }, config);
  expect((await graph.invoke(new Command({ resume: 'Mine.' }), config)).messages.at(-1).text).toBe('Mine.');
});
