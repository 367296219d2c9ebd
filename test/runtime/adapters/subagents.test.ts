// The part of the contract that needs each framework's own way to call an agent as a tool.

import { Agent } from '@openai/agents';
import { jsonSchema, tool as aiTool } from 'ai';
import { createAgent, tool as langChainTool } from 'langchain';
import { toAiTools } from 'toolwright/ai';
import { toLangChainTools } from 'toolwright/langchain';
import { toAgentsTools } from 'toolwright/openai-agents';
import { describe, expect, test, vi } from 'vitest';
import { withIds } from './driver.js';
import { aiModel, aiTurn } from './drivers/ai.js';
import { ScriptedChat } from './drivers/langchain.js';
import { mcpDrivers } from './drivers/mcp.js';
import { agentsModel, runner } from './drivers/openai-agents.js';
import { compileOrders } from './orders.js';

const openOrders = await compileOrders();
const messages = [{ role: 'user', content: 'Go.' }];
const schema = { type: 'object', properties: { input: { type: 'string' } } };

// Each runs the boss's steps. In them, `worker0` is a sub-agent that takes the first of the workers' scripts.
const bosses = {
  'AI SDK'(box, options, boss, workers) {
    const tools = toAiTools(box, options);
    const run = (steps, more) =>
      aiTurn({ model: aiModel(withIds(steps)), tools: { ...tools, ...more }, messages });
    const asTool = (steps) =>
      aiTool({ inputSchema: jsonSchema(schema), execute: () => run(steps, {}).then(() => 'Done.') });
    return run(boss, Object.fromEntries(workers.map((steps, at) => [`worker${at}`, asTool(steps)])));
  },
  'OpenAI Agents'(box, options, boss, workers) {
    const tools = toAgentsTools(box, options);
    const agentOf = (name, steps, more = []) => {
      const script = withIds(steps).map((step) => step.map((call) => ({ ...call, id: name + call.id })));
      return new Agent({ name, model: agentsModel(script), tools: [...tools, ...more] });
    };
    const asTool = (steps, at) =>
      agentOf(`worker${at}`, steps).asTool({ toolName: `worker${at}`, toolDescription: 'Works.' });
    return runner.run(agentOf('boss', boss, workers.map(asTool)), 'Go.');
  },
  LangChain(box, options, boss, workers) {
    const tools = toLangChainTools(box, options);
    const run = (steps, more = []) =>
      createAgent({ model: new ScriptedChat(withIds(steps)), tools: [...tools, ...more] }).invoke({
        messages,
      });
    const asTool = (steps, at) =>
      langChainTool(() => run(steps).then(() => 'Done.'), { name: `worker${at}`, schema });
    return run(boss, workers.map(asTool));
  },
  // A client's sub-agents are the same caller as their boss.
  async MCP(box, { threadId = 'client' }, boss, workers) {
    const run = (steps) => mcpDrivers['MCP 2026-07-28, HTTP']({ box, steps, threadId });
    for (const step of boss)
      await Promise.all(step.map((call) => run(workers[/^worker(\d)/.exec(call.tool)?.[1]] ?? [[call]])));
  },
};

describe.each(Object.entries(bosses))('%s', (_name, run) => {
  const call = (tool: string, args = {}) => ({ tool, args });
  const worker = (at: number) => call(`worker${at}`, { input: 'Work.' });

  describe.each([undefined, 'chat'])('in thread %s', (threadId) => {
    test("a sub-agent acts on the order that it names, and never on another's", async () => {
      const { box, shop } = openOrders();
      const refund = (id, cents) => [
        [call('lookup', { id })],
        [call('payBack', { cents, order: 'lookup#1' })],
      ];
      const workers = [refund('a', 1), refund('b', 2), [[call('send')], [call('payBack', { cents: 50 })]]];
      await run(box, { threadId }, [[call('lookup', { id: 'c' })], [0, 1, 2].map(worker)], workers);
      expect(shop.paid).toEqual({ a: 1, b: 2 });
    });

    test.each([
      [
        'the boss, with a sub-agent in between',
        [[call('page')], [worker(0)], [call('send')]],
        [[call('lookup', { id: 'a' })]],
      ],
      ['the boss before a sub-agent writes', [[call('page')], [worker(0)]], [[call('send')]]],
      ['a sub-agent', [[worker(0)], [call('send')]], [[call('page')]]],
    ])('a write needs approval after untrusted text was read by %s', async (_who, boss, steps) => {
      const onInterrupt = vi.fn(() => false);
      const { box, shop } = openOrders({ hasPage: true, onInterrupt });
      await run(box, { threadId, approvals: 'onInterrupt' }, boss, [steps]);
      expect([shop.sent, onInterrupt.mock.calls.length]).toEqual([0, 1]);
    });
  });
});
