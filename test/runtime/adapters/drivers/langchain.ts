import { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { AIMessage } from '@langchain/core/messages';
import { convertToOpenAITool } from '@langchain/core/utils/function_calling';
import { Command, MemorySaver, MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import { createAgent } from 'langchain';
import { toLangChainTools } from 'toolwright/langchain';
import { type Call, type Driver, sharedSets, withHandles, withIds } from '../driver.js';

for (const name of ['LANGSMITH_TRACING', 'LANGSMITH_TRACING_V2', 'LANGCHAIN_TRACING', 'LANGCHAIN_TRACING_V2'])
  delete process.env[name];

/** Plays the first step that the messages do not hold yet, so a replayed checkpoint gets the same reply. */
export class ScriptedChat extends BaseChatModel {
  requests = [];
  offered = [];

  constructor(private readonly steps: (Call & { id: string })[][]) {
    super({});
  }

  _llmType() {
    return 'scripted';
  }

  bindTools(tools) {
    this.offered = tools.map((tool) => convertToOpenAITool(tool).function);
    return this;
  }

  async _generate(messages) {
    this.requests.push(messages);
    const step = this.steps[messages.filter(({ type }) => type === 'ai').length] ?? [];
    const calls = step.map(({ id, tool, args }) => ({ id, name: tool, args: withHandles(args, messages) }));
    return { generations: [{ text: '', message: new AIMessage({ content: '', tool_calls: calls }) }] };
  }
}

/** The text of each tool message, by call id. */
export function langChainResults(messages) {
  const results = messages.filter(({ type }) => type === 'tool');
  return Object.fromEntries(results.map((message) => [message.tool_call_id, message.text]));
}

/** The graph that people write by hand, where one task runs all of a step's calls. */
export function toolNodeGraph({ model, tools, checkpointer }) {
  return new StateGraph(MessagesAnnotation)
    .addNode('model', async ({ messages }) => ({ messages: [await model.bindTools(tools).invoke(messages)] }))
    .addNode('tools', new ToolNode(tools))
    .addEdge('__start__', 'model')
    .addConditionalEdges('model', toolsCondition)
    .addEdge('tools', 'model')
    .compile({ checkpointer });
}

function driver(createGraph): Driver {
  const setOf = sharedSets(toLangChainTools);
  return async (job) => {
    const { steps, person } = job;
    const script = withIds(steps, job.prefix);
    const model = new ScriptedChat(script);
    const graph = createGraph({
      model,
      tools: setOf(job).map((tool) =>
        Object.create(tool, { name: { value: (job.prefix ?? '') + tool.name } }),
      ),
      checkpointer: new MemorySaver(),
    });
    const config = { configurable: { thread_id: job.threadId ?? crypto.randomUUID() }, context: job.context };

    let state = await graph.invoke(
      { messages: [{ role: 'user', content: job.prompt ?? 'Refund order 7.' }] },
      config,
    );
    while (state.__interrupt__?.length) {
      const answers = state.__interrupt__.map(({ id, value }) => [
        id,
        value.kind === 'approval' ? person.approve(value.args) : person.answer(value),
      ]);
      state = await graph.invoke(new Command({ resume: Object.fromEntries(answers) }), config);
    }

    const results = langChainResults(model.requests.at(-1));
    return {
      tools: model.offered.map((tool) => ({ ...tool, inputSchema: tool.parameters })),
      results: script.flat().map(({ id }) => results[id]),
      received: JSON.stringify([model.offered, model.requests]),
    };
  };
}

export const langChainDrivers = {
  'LangChain, createAgent': driver(createAgent),
  'LangGraph, ToolNode': driver(toolNodeGraph),
};
