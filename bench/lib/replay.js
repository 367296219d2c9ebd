// Plays the retail tasks' calls as a model would make them, one in each step, through one of three hosts.

import assert from 'node:assert/strict';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { generateText, jsonSchema, stepCountIs } from 'ai';
import { build } from 'esbuild';
import toolwright from '../../dist/plugin/bundlers/esbuild.js';
import { toAiTools } from '../../dist/runtime/adapters/ai.js';
import { serveStdio } from '../../dist/runtime/adapters/mcp/index.js';
import { scriptedModel } from '../../dist/runtime/adapters/testing.js';
import { Agent, Toolbox } from '../../dist/runtime/index.js';
import { scratch } from './generate.js';

const MAX_STEPS = 50;
const threadId = 'customer';

function chat(model, tools) {
  const messages = [];
  return async (content) => {
    messages.push({ role: 'user', content });
    const { steps } = await generateText({ model, tools, messages, stopWhen: stepCountIs(MAX_STEPS) });
    messages.push(...new Set(steps.flatMap(({ response }) => response.messages)));
  };
}

/** Each gives a function that sends one user message, and may give one that ends the conversation. */
export const hosts = {
  Agent(model, options) {
    const agent = new Agent({ ...options, model, maxSteps: MAX_STEPS });
    return { say: (text) => agent.invoke(text, { threadId }) };
  },

  async MCP(model, options) {
    const [input, output] = [new PassThrough(), new PassThrough()];
    const server = serveStdio(new Toolbox(options), { input, output });
    const client = new Client({ name: 'replay', version: '1' });
    // With its streams crossed, the server's transport serves a client too.
    await client.connect(new StdioServerTransport(output, input));
    const tools = (await client.listTools()).tools.map(({ name, description, inputSchema }) => {
      async function execute(args) {
        const { content, isError } = await client.callTool({ name, arguments: args });
        const text = content.map((part) => part.text).join('\n');
        if (isError) throw new Error(text);
        return text;
      }
      return [name, { description, inputSchema: jsonSchema(inputSchema), execute }];
    });
    return {
      say: chat(model, Object.fromEntries(tools)),
      end: () => client.close().then(() => server.close()),
    };
  },

  'AI SDK': (model, options) => ({
    say: chat(model, toAiTools(new Toolbox(options), { threadId, approvals: 'onInterrupt' })),
  }),
};

/** `argsOf` gives a call's arguments from the call and all that the model has read. */
async function replay(host, tools, dialogue, argsOf) {
  const counts = { bodies: 0, approvals: 0 };
  /** For each call, its error or else nothing. */
  const errors = [];
  const step =
    (call) =>
    ({ prompt }) => {
      const results = prompt.at(-1).role === 'tool' ? prompt.at(-1).content : [];
      for (const { output } of results)
        errors.push(output.type.startsWith('error') ? JSON.stringify(output.value) : undefined);
      return call ? { calls: [{ tool: call.tool, args: argsOf(call, prompt) }] } : { text: 'Anything else?' };
    };
  const model = scriptedModel(dialogue.flatMap((calls) => [...calls.map(step), step()]));
  const { say, end } = await host(model, {
    tools,
    middleware: [(_call, next) => (counts.bodies++, next())],
    onInterrupt: () => ++counts.approvals > 0,
  });
  for (const _calls of dialogue) await say('Please go on.');
  await end?.();
  return { ...counts, errors, requests: model.requests };
}

const isWrite = ({ tool }) => /^(cancel|modify|return|exchange)_/.test(tool);

/** For each version of the toolset, how a model writes a call of the data. */
const versions = {
  plain: ({ args }) => args,
  edges(call) {
    if (!isWrite(call)) return call.args;
    const { order_id, user_id, ...args } = call.args;
    return order_id ? { order: { order_id }, ...args } : { user: { user_id }, ...args };
  },
  rules(call, prompt) {
    const { order_id, user_id, ...args } = call.args;
    if (!order_id && !user_id) return args;
    const results = JSON.stringify(prompt.filter(({ role }) => role === 'tool'));
    const customer = results.match(/find_user_id_by_\w+#[\w.-]+/g)?.at(-1);
    if (!isWrite(call)) return { ...call.args, customer };
    return { customer, ...(order_id && { order: { order_id, customer } }), ...args };
  },
};

export async function compiled() {
  const outfile = join(scratch, 'retail/index.mjs');
  await build({
    absWorkingDir: fileURLToPath(new URL('../retail', import.meta.url)),
    entryPoints: ['index.ts'],
    outfile,
    bundle: true,
    alias: { toolwright: '../../dist/runtime/index.js' },
    format: 'esm',
    platform: 'node',
    plugins: [toolwright({ manifest: false })],
  });
  return import(pathToFileURL(outfile));
}

/** By version, how each task went. Each starts from a copy of the records. */
export async function play(
  host,
  toolsets,
  { dialogues, users, orders, products },
  names = Object.keys(versions),
) {
  const played = {};
  for (const version of names) {
    played[version] = [];
    for (const dialogue of dialogues) {
      const records = { ...structuredClone({ users, orders }), products };
      const task = await replay(
        host,
        toolsets[version](new toolsets.Shop(records)),
        dialogue,
        versions[version],
      );
      assert.equal(task.errors.length, dialogue.flat().length);
      played[version].push({ ...task, records });
    }
  }
  return played;
}
