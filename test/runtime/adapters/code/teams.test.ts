import * as ai6 from 'ai-6';
import { Agent, memoryStore, Swarm, Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { codeMode } from 'toolwright/code';
import { scriptedModel } from 'toolwright/testing';
import { expect, test } from 'vitest';
import { agentFor, approving, effects, privateData, script, tools } from './office.js';

test("a swarm's script calls a member, whose own script pauses and is settled in other processes", async () => {
  const store = memoryStore();
  function swarm(isFirst = false) {
    const first = (code: string) => (isFirst ? [script(code)] : []);
    const model = scriptedModel([
      ...first(`await tools.wipe({ id: 1 }); return tools.hang()`),
      { text: 'Wiped.' },
    ]);
    const agents = [new Agent({ name: 'clerk', model, tools, privateData, offer: codeMode() })];
    const lead = scriptedModel([...first(`return 'It said: ' + await tools.clerk({})`), { text: 'Done.' }]);
    return new Swarm({ model: lead, agents, store, offer: codeMode() });
  }
  const paused = await swarm(true).invoke('Go.');
  const { calls } = await swarm().resume(paused.id, approving(paused));
  const reply = await swarm().settle(paused.id, calls.at(-1)!.id, { output: 1 });
  expect(reply.calls[0].output).toBe('It said: Wiped.');
  expect(effects).toEqual(['wipe 1', 'hang']);
});

test('a paused script stays intact where its tool has gone', async () => {
  const store = memoryStore();
  const paused = await agentFor([`return tools.wipe({ id: 1 })`], { store }).agent.invoke('Go.');
  const resume = (options) => agentFor([], { store, ...options }).agent.resume(paused.id, approving(paused));
  await expect(resume({ tools: tools.slice(0, 2) })).rejects.toThrow('wipe is gone');
  expect((await resume({})).calls[0].output).toBe(1);
});

test('the scripts of one turn run side by side, and pause apart', async () => {
  const calls = [1, 2].flatMap((id) => script(`await tools.wipe({ id: ${id} }); return ${id}`).calls);
  const { agent } = agentFor([], { model: scriptedModel([{ calls }, { text: 'Done.' }]) });
  const { id, interrupts } = await agent.invoke('Go.');
  const half = await agent.resume(id, { [interrupts[1].id]: true });
  expect(effects).toEqual(['wipe 2']);
  expect((await agent.resume(id, approving(half))).calls.map(({ output }) => output)).toEqual([1, 2]);
});

test("AI SDK 6's streamText takes a script's approval", async () => {
  const set = toAiTools(new Toolbox({ tools, privateData }), { offer: codeMode(), threadId: 'chat' });
  const messages: ai6.ModelMessage[] = [{ role: 'user', content: 'Go.' }];
  async function send(turn) {
    const model = { ...scriptedModel([turn]), specificationVersion: 'v3' };
    const result = ai6.streamText({ model, tools: set, messages });
    messages.push(...(await result.response).messages);
    return (await result.content).find(({ type }) => type === 'tool-approval-request');
  }
  const { approvalId } = await send(script(`await tools.wipe({ id: 1 }); await tools.mark({ text: 'a' })`));
  messages.push({ role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: true }] });
  await send({ text: 'Done.' });
  expect(effects).toEqual(['wipe 1', 'mark a']);
});
