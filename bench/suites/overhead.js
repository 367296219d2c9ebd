// What a guarded call costs, against a plain one.

import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { valid } from '../lib/generate.js';
import { compare, interleaved, table, target, worker } from '../lib/measure.js';
import { bundle, ours, zod } from '../lib/programs.js';

const input = JSON.stringify(valid(0));

/** `against` is a built checkout of an earlier release. */
export async function call(rounds, { against }) {
  const source = `import { Toolbox } from 'toolwright';
    export default (_, count) => {
      const box = new Toolbox({ tools });
      return async () => {
        let right = 0;
        for (let at = 1; at < count; at++) if ((await box.call('F0_tool0', ${input})) === 'a1') right++;
        return right;
      };
    };`;
  const programs = { toolwright: await ours('call', 10, source) };
  if (against) {
    const dist = join(resolve(against), 'dist');
    const { default: plugin } = await import(pathToFileURL(join(dist, 'plugin/bundlers/esbuild.js')).href);
    const alias = { toolwright: join(dist, 'runtime/index.js') };
    const root = dirname(dirname(programs.toolwright));
    programs.earlier = await bundle(root, 'earlier', `import tools from './src/index.js';\n${source}`, {
      plugins: [plugin()],
      alias,
    });
  }
  const results = measure(programs, 5000, rounds);
  table('One box.call of a plain tool (µs)', results);
  if (against) target('CPU, against the earlier release', results.toolwright.cpu / results.earlier.cpu, 0.4);
}

export async function step(rounds) {
  const loop = (tools) => `import { generateText, stepCountIs, tool, zodSchema } from 'ai';
    const set = ${tools};
    export default (model, maxSteps) => async () => {
      const { steps } = await generateText({ model, tools: set, prompt: 'Go.', stopWhen: stepCountIs(maxSteps) });
      return steps.flatMap((step) => step.toolResults).filter(({ output }) => output === 'a1').length;
    };`;
  const imports = "import { Toolbox } from 'toolwright';\nimport { toAiTools } from 'toolwright/ai';\n";
  // With `zodSchema` the SDK makes the JSON Schema once, and not in every step.
  const withZod =
    "{ F0_tool0: tool({ description: 'Tool 0.', inputSchema: zodSchema(tools[0]), execute: async ({ id }) => id }) }";
  const options = { external: ['ai'] };
  // A set with a write may have to ask for an approval, and so needs more of the SDK's callbacks.
  const withWrite = `${imports}import { dynamicTool } from 'toolwright/dynamic';
    const pay = dynamicTool({ name: 'pay', description: 'Pay.', inputSchema: { type: 'object' }, permissions: ['write'], execute: () => 1 });
    ${loop('{ F0_tool0: toAiTools(new Toolbox({ tools: [...tools, pay] })).F0_tool0 }')}`;
  const programs = {
    toolwright: await ours('step', 1, imports + loop('toAiTools(new Toolbox({ tools }))'), options),
    'toolwright, in a set with a write': await ours('step', 2, withWrite, options),
    zod: await zod('step', 1, loop(withZod), options),
  };
  const results = measure(programs, 500, rounds);
  table('One AI SDK step with one call (µs)', results);
  for (const name of Object.keys(programs).slice(0, 2))
    target(`CPU of ${name}, against the same tool in zod`, results[name].cpu / results.zod.cpu, 1.2);
}

/** A step of a graph on `MemorySaver`, in a new chat and in a long one. Without a durable store, a write loads its checkpoint. */
export async function graph(rounds) {
  const loop = (tool, length) => `import { AIMessage, HumanMessage } from '@langchain/core/messages';
    import { tool } from '@langchain/core/tools';
    import { MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
    import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
    const one = ${tool};
    export default (_, maxSteps) => async () => {
      let step = 0;
      const reply = () => (++step < maxSteps ? [{ id: 'c' + step, name: one.name, args: ${input} }] : []);
      const graph = new StateGraph(MessagesAnnotation)
        .addNode('model', () => ({ messages: [new AIMessage({ content: '', tool_calls: reply() })] }))
        .addNode('tools', new ToolNode([one]))
        .addEdge('__start__', 'model')
        .addConditionalEdges('model', toolsCondition)
        .addEdge('tools', 'model')
        .compile({ checkpointer: new MemorySaver() });
      const chat = Array.from({ length: ${length} }, (_, at) => new HumanMessage('Message ' + at));
      const config = { configurable: { thread_id: crypto.randomUUID() }, recursionLimit: 2 * maxSteps };
      return (await graph.invoke({ messages: chat }, config)).messages.filter(({ text }) => text === 'a1').length;
    };`;
  const imports = `import { memoryStore, Toolbox } from 'toolwright';
    import { dynamicTool } from 'toolwright/dynamic';
    import { toLangChainTools } from 'toolwright/langchain';\n`;
  const first = (tools, store) => `toLangChainTools(new Toolbox({ tools: ${tools}, store: ${store} }))[0]`;
  // A store that only says it is durable leaves a database's own time out.
  const durable = '{ ...memoryStore(), durable: true }';
  const write = `dynamicTool({ name: 'pay', description: 'Pay.', inputSchema: { type: 'object' }, permissions: ['write'], execute: ({ id }) => id })`;
  const withZod = "tool(({ id }) => id, { name: 'F0_tool0', description: 'Tool 0.', schema: tools[0] })";
  const options = { external: ['@langchain/*'] };
  for (const [length, repeats] of [
    [1, 10],
    [500, 1],
  ]) {
    const programs = {
      'toolwright, a read': await ours('graph', 1, imports + loop(first('tools'), length), options),
      'toolwright, a write': await ours('graph', 2, imports + loop(first(`[${write}]`), length), options),
      'toolwright, a write, durable store': await ours(
        'graph',
        10,
        imports + loop(first(`[${write}]`, durable), length),
        options,
      ),
      zod: await zod('graph', 1, loop(withZod, length), options),
    };
    const results = measure(programs, repeats, rounds);
    table(`One LangGraph step with one call, after ${length} of the user's messages (µs)`, results);
    for (const name of Object.keys(programs).slice(0, -1))
      compare(`CPU of ${name}, against a tool in zod`, results[name].cpu / results.zod.cpu);
  }
}

function measure(programs, repeats, rounds) {
  const runs = Object.entries(programs).map(([name, file]) => [
    name,
    [worker('calls'), file, input, 20, 1, repeats],
  ]);
  const results = Object.entries(interleaved(Object.fromEntries(runs), rounds));
  return Object.fromEntries(results.map(([name, { perCall, cpu }]) => [name, { wall: perCall, cpu }]));
}
