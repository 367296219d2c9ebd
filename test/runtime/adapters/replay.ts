import { Command, MemorySaver } from '@langchain/langgraph';
import { Agent, RunState } from '@openai/agents';
import { createAgent } from 'langchain';
import { toAiTools } from 'toolwright/ai';
import { toLangChainTools } from 'toolwright/langchain';
import { toAgentsTools } from 'toolwright/openai-agents';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { compileDesk, lookup, quote, refund, refundAtOnce } from './desk.js';
import { withIds } from './driver.js';
import { aiModel, aiResults, aiTurn } from './drivers/ai.js';
import { langChainResults, ScriptedChat, toolNodeGraph } from './drivers/langchain.js';
import { agentsModel, agentsResults, runner } from './drivers/openai-agents.js';

// Each `pause` runs a job up to its approval. It gives a function that approves, with any set of tools.

const ai = {
  toTools: toAiTools,
  async pause(script, tools) {
    const model = aiModel(script);
    const turn = await aiTurn({ model, tools, messages: [{ role: 'user', content: 'Go.' }] });
    const history = JSON.stringify(turn.answered(() => true));
    return async (tools) =>
      aiResults((await aiTurn({ model, tools, messages: JSON.parse(history) })).messages);
  },
};

const agents = {
  toTools: toAgentsTools,
  async pause(script, tools) {
    const agentWith = (tools) => new Agent({ name: 'Desk', model: agentsModel(script), tools });
    const { state, interruptions } = await runner.run(agentWith(tools), 'Go.');
    state.approve(interruptions[0]);
    const saved = state.toString();
    return async (tools) => {
      const agent = agentWith(tools);
      return agentsResults((await runner.run(agent, await RunState.fromString(agent, saved))).history);
    };
  },
};

const langChain = (createGraph) => ({
  toTools: toLangChainTools,
  async pause(script, tools) {
    const checkpointer = new MemorySaver();
    const config = { configurable: { thread_id: 'desk' } };
    const graph = createGraph({ model: new ScriptedChat(script), tools, checkpointer });
    const state = await graph.invoke({ messages: [{ role: 'user', content: 'Go.' }] }, config);
    const saved = structuredClone({ storage: checkpointer.storage, writes: checkpointer.writes });
    const resume = { [state.__interrupt__[0].id]: true };
    return async (tools) => {
      const copy = Object.assign(new MemorySaver(), structuredClone(saved));
      const again = createGraph({ model: new ScriptedChat(script), tools, checkpointer: copy });
      return langChainResults((await again.invoke(new Command({ resume }), config)).messages);
    };
  },
});

/** `createStorage` gives a new, empty place for runs, as a function that connects a store to it. */
export function replaySuite(createStorage) {
  let openDesk;
  beforeAll(async () => {
    openDesk = await compileDesk();
  });

  describe.each([
    ['AI SDK', ai],
    ['OpenAI Agents', agents],
    ['LangChain, createAgent', langChain(createAgent)],
    ['LangGraph, ToolNode', langChain(toolNodeGraph)],
  ])('%s', (_name, { toTools: toAnyTools, pause }) => {
    const toTools = (box, options = {}) => toAnyTools(box, { threadId: 'desk', ...options });

    describe.each([
      ['a call that passes a handle', [[lookup], [quote], [refund]]],
      ['a call that names arguments', [[refundAtOnce]]],
    ])('an approval in %s', (_shape, steps) => {
      async function paused() {
        const onEvent = vi.fn();
        const connect = await createStorage();
        const desk = openDesk({ onInterrupt: () => 'card', onEvent, store: connect() });
        const script = withIds(steps);
        const tools = toTools(desk.box);
        const approve = await pause(script, tools);
        expect(desk.backend.refunds).toEqual([]);
        const receipt = async (tools) => (await approve(tools))[script.flat().at(-1)!.id];
        const events = (wanted) =>
          onEvent.mock.calls.map(([event]) => event).filter(({ type }) => type === wanted);
        return { ...desk, connect, tools, receipt, events };
      }

      test('is raised with what it is bound to', async () => {
        const { events } = await paused();
        expect(events('interrupt').at(-1).interrupt).toMatchObject({
          kind: 'approval',
          plan: { plans: [{ after: { amount: 6300, method: 'card' } }] },
        });
      });

      test("is not in the toolbox's inbox, where nobody could answer it", async () => {
        const { box } = await paused();
        expect([await box.waiting(), await box.store.waiting()]).toEqual([[], [expect.anything()]]);
      });

      test('acts once when replayed, with the same tools or new ones', async () => {
        const { box, backend, tools, receipt, events } = await paused();
        const first = await receipt(tools);
        expect(first).toContain('rf-1');
        expect(await receipt(tools)).toBe(first);
        expect(await receipt(toTools(box))).toBe(first);
        expect(backend.refunds).toHaveLength(1);
        expect(
          events('call_start')
            .map(({ tool }) => tool)
            .toSorted((a, b) => a.localeCompare(b)),
        ).toEqual(['BILLING_quote', 'BILLING_refund', 'ORDERS_lookup', 'refund_policy']);
        expect(await box.store.waiting()).toEqual([]);
      });

      test('acts once when given several times at once, also to another toolbox on the store', async () => {
        const { box, backend, connect, tools, receipt } = await paused();
        const other = openDesk({ store: connect() });
        const receipts = await Promise.all([tools, tools, toTools(box), toTools(other.box)].map(receipt));
        expect(receipts).toEqual(Array(4).fill(expect.stringContaining('rf-1')));
        expect([...backend.refunds, ...other.backend.refunds]).toHaveLength(1);
      });

      test('is carried out by another toolbox on the store', async () => {
        const { connect, receipt } = await paused();
        const other = openDesk({ store: connect() });
        expect(await receipt(toTools(other.box))).toContain('rf-1');
        expect(other.backend.refunds).toMatchObject([{ amount: 6300, method: 'card' }]);
      });

      test('acts once without a thread too', async () => {
        const { box, backend } = openDesk({ onInterrupt: () => 'card', store: (await createStorage())() });
        const approve = await pause(withIds(steps), toAnyTools(box));
        await Promise.all([approve(toAnyTools(box)), approve(toAnyTools(box))]);
        await approve(toAnyTools(box));
        expect([backend.refunds.length, await box.store.waiting()]).toEqual([1, []]);
      });

      test('does nothing where the run is lost, in another thread or in a dry run', async () => {
        const { box, backend, receipt } = await paused();
        const restarted = openDesk({ onInterrupt: () => 'card' });
        expect(String(await receipt(toTools(restarted.box)))).not.toContain('rf-1');
        expect(String(await receipt(toTools(box, { threadId: 'another' })))).not.toContain('rf-1');
        expect(String(await receipt(toTools(box, { dryRun: true })))).not.toContain('rf-1');
        expect([...backend.refunds, ...restarted.backend.refunds]).toEqual([]);
      });
    });
  });
}
