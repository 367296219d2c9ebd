import { readFileSync } from 'node:fs';
import { Command, interrupt, MemorySaver } from '@langchain/langgraph';
import { Agent, RunState, tool as agentsTool } from '@openai/agents';
import { createAgent, tool as langChainTool } from 'langchain';
import { toLangChainTools } from 'toolwright/langchain';
import { toAgentsTools } from 'toolwright/openai-agents';
import { beforeAll, expect, test } from 'vitest';
import { ScriptedChat } from './drivers/langchain.js';
import { agentsModel, runner } from './drivers/openai-agents.js';
import { call, compileSamples } from './samples.js';

// The framework pauses on a plain tool, so that its state has only what 0.1.0 left in it.

let open;
beforeAll(async () => {
  open = await compileSamples();
});

const frozen = JSON.parse(readFileSync(new URL('frozen/framework-calls-1.json', import.meta.url), 'utf8'));
const script = [[{ ...call('remove', { path: 'a' }), id: frozen.entry.key }]];
const plain = { name: 'FILES_remove', description: 'Removes.' };
const schema = { type: 'object', properties: {}, required: [], additionalProperties: true };

async function pausedBefore(threadId?: string) {
  const { box, files } = open();
  const paused = await box.run(script[0], { threadId });
  await box.store.appendToThread(
    threadId ?? frozen.thread,
    frozen.list,
    [{ ...frozen.entry, run: paused.id }],
    1,
  );
  return { box, files, paused };
}

test('OpenAI Agents goes on with a call that version 1 paused', async () => {
  const { box, files } = await pausedBefore();
  const agentWith = (tools) => new Agent({ name: 'Files', model: agentsModel(script), tools });
  const before = agentsTool({
    ...plain,
    parameters: schema,
    strict: false,
    needsApproval: true,
    execute: () => '',
  });
  const { state } = await runner.run(agentWith([before]), 'Go.');

  const agent = agentWith(toAgentsTools(box));
  const restored = await RunState.fromString(agent, state.toString());
  restored.approve(restored.getInterruptions()[0]);
  await runner.run(agent, restored);
  expect([files.log, await box.store.waiting()]).toEqual([['remove a'], []]);
});

test('LangGraph goes on with a call that version 1 paused', async () => {
  const { box, files, paused } = await pausedBefore('a');
  const [checkpointer, config] = [new MemorySaver(), { configurable: { thread_id: 'a' } }];
  const agentWith = (tools) => createAgent({ model: new ScriptedChat(script), tools, checkpointer });
  let task;
  const ask = (_args, { configurable }) => (
    (task = configurable.checkpoint_ns),
    interrupt(paused.interrupts[0])
  );
  const before = await agentWith([langChainTool(ask, { ...plain, schema })]).invoke(
    { messages: 'Go.' },
    config,
  );
  const claim = await box.store.claim(paused.id, 0);
  await claim.append([{ type: 'noted', key: `langgraph:${task}`, value: paused.interrupts }]);
  await claim.release(paused.interrupts);

  const resume = { [before.__interrupt__[0].id]: true };
  const state = await agentWith(toLangChainTools(box)).invoke(new Command({ resume }), config);
  expect([state.__interrupt__, files.log, await box.store.waiting()]).toEqual([undefined, ['remove a'], []]);
});
