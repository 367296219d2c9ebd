// Every host behind one interface: make a call, and answer its approval in a later request. All that a client or a
// framework keeps between the two is plain JSON, so an answer can be replayed, or sent to another process.

import { Command, MemorySaver } from '@langchain/langgraph';
import { Agent as OpenAiAgent, RunState } from '@openai/agents';
import { createAgent } from 'langchain';
import { Agent, Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { toLangChainTools } from 'toolwright/langchain';
import { createHandler } from 'toolwright/mcp';
import { rejectCall, toAgentsTools } from 'toolwright/openai-agents';
import { scriptedModel } from 'toolwright/testing';
import type { Call } from '../driver.js';
import { aiModel, aiResults, aiTurn } from '../drivers/ai.js';
import { langChainResults, ScriptedChat, toolNodeGraph } from '../drivers/langchain.js';
import { agentsModel, agentsResults, runner } from '../drivers/openai-agents.js';
import { post } from '../mcp/connect.js';

export interface Decision {
  approve: boolean;
  reason?: string;
  args?: object;
}

/** A request ends with a text for the model, or with a prompt for a person and what the client keeps meanwhile. */
export type Reply = { told?: string; prompt?: string; saved? };

/** By default calls are numbered, as some servers do, so that every conversation has the same ids. */
export type Step = Call & { id?: string };

export interface Request {
  /** The last step is the call that the reply is about. */
  steps: Step[];
  threadId?: string;
  /** Both are absent in the first request. */
  saved?;
  decision?: Decision;
}

/** Starts a process with a toolbox's options. */
export type Host = (options) => (request: Request) => Promise<Reply>;

const scriptOf = (steps: Step[]) => steps.map((call, at) => [{ id: `call_${at}_`, ...call }]);
const lastId = (steps: Step[]) => scriptOf(steps).at(-1)![0].id;

function replyOf({ id, interrupts: [ask] }, told: string): Reply {
  return ask ? { prompt: ask.prompt, saved: { id, ask: ask.id } } : { told };
}

const toolbox: Host = (options) => {
  const box = new Toolbox(options);
  return async ({ steps, threadId, saved, decision }) => {
    const outcome = await (saved
      ? box.resume(saved.id, { [saved.ask]: decision })
      : box.run(steps, { threadId }));
    const { error, output } = outcome.calls[steps.length - 1];
    return replyOf(outcome, error ? `${error.code}: ${error.message}` : String(output));
  };
};

const agent: Host = (options) => {
  const play = ({ prompt }) => {
    const { role, content } = prompt.at(-1);
    return role === 'user' ? { calls: JSON.parse(content[0].text) } : { text: JSON.stringify(content) };
  };
  const clerk = new Agent({ ...options, name: 'clerk', model: scriptedModel(Array(200).fill(play)) });
  return async ({ steps, threadId, saved, decision }) => {
    const outcome = await (saved
      ? clerk.resume(saved.id, { [saved.ask]: decision })
      : clerk.invoke(JSON.stringify(steps), { threadId }));
    return replyOf(outcome, outcome.text || JSON.stringify(outcome.calls.map(({ error }) => error)));
  };
};

const mcp: Host = (options) => {
  const caller = ({ headers }) => ({ id: headers.get('authorization') });
  const box = new Toolbox(options);
  const [known, unknown] = [{ caller }, {}].map((who) => createHandler(box, { ...who, onError() {} }));
  return async ({ steps, threadId, saved, decision }) => {
    const { tool: name, args } = steps.at(-1)!;
    const inputResponses = saved && { approve: { action: 'accept', content: decision } };
    const params = { name, arguments: args, requestState: saved, inputResponses };
    const send = (url, init) => (threadId ? known : unknown).fetch(new Request(url, init));
    const { result, error } = await post('http://127.0.0.1/mcp', threadId, params, send);
    if (!result?.requestState) return { told: error?.message ?? result.content[0].text };
    return { prompt: result.inputRequests.approve.params.message, saved: result.requestState };
  };
};

/** The AI SDK and OpenAI Agents show only the model's arguments, so an app takes the prompt from an event. */
function listening(threadId: string | undefined) {
  const prompts: string[] = [];
  const onEvent = (event) => event.type === 'interrupt' && prompts.push(event.interrupt.prompt);
  return { prompts, options: { threadId, onEvent } };
}

/** These frameworks have no edit, so an app can only change the call in what it has saved. */
function edited(text: string, { args }: Call, decision: Decision, quote = (json: string) => json) {
  return text.replaceAll(quote(JSON.stringify(args)), quote(JSON.stringify(decision.args ?? args)));
}

const ai: Host = (boxOptions) => {
  const box = new Toolbox(boxOptions);
  return async ({ steps, threadId, saved, decision }) => {
    const { prompts, options } = listening(threadId);
    let messages = [{ role: 'user', content: 'Go.' }];
    if (saved) {
      const { approve: approved, reason } = decision!;
      const response = { type: 'tool-approval-response', approvalId: saved.approvalId, approved, reason };
      const history = JSON.parse(edited(JSON.stringify(saved.messages), steps.at(-1)!, decision!));
      messages = [...history, { role: 'tool', content: [response] }];
    }
    const model = aiModel(scriptOf(steps));
    const turn = await aiTurn({ model, tools: toAiTools(box, options), messages });
    const approvalId = turn.approvals[0]?.approvalId;
    if (approvalId) return { prompt: prompts.at(-1), saved: { messages: turn.messages, approvalId } };
    return { told: aiResults(turn.messages)[lastId(steps)] };
  };
};

const openAi =
  (reject): Host =>
  (boxOptions) => {
    const box = new Toolbox(boxOptions);
    return async ({ steps, threadId, saved, decision }) => {
      const { prompts, options } = listening(threadId);
      const tools = toAgentsTools(box, options);
      const desk = new OpenAiAgent({ name: 'Desk', model: agentsModel(scriptOf(steps)), tools });
      const state =
        saved && (await RunState.fromString(desk, edited(saved, steps.at(-1)!, decision!, JSON.stringify)));
      for (const ask of state?.getInterruptions() ?? []) {
        if (decision!.approve) state.approve(ask);
        else await reject(state, ask, { message: decision!.reason });
      }
      const result = await runner.run(desk, state ?? 'Go.');
      if (result.interruptions[0]) return { prompt: prompts.at(-1), saved: result.state.toString() };
      return { told: agentsResults(result.history)[lastId(steps)] };
    };
  };

/** A checkpointer's contents are bytes, which are kept as text. */
const asText = (_key, value) =>
  value instanceof Uint8Array ? { text: Buffer.from(value).toString() } : value;
const asBytes = (_key, value) => (value?.text === undefined ? value : new TextEncoder().encode(value.text));

const graph =
  (createGraph): Host =>
  (options) => {
    const tools = toLangChainTools(new Toolbox(options));
    return async ({ steps, threadId, saved, decision }) => {
      const kept = JSON.parse(JSON.stringify(saved?.checkpoints ?? {}), asBytes);
      const checkpointer = Object.assign(new MemorySaver(), kept);
      const state = await createGraph({
        model: new ScriptedChat(scriptOf(steps)),
        tools,
        checkpointer,
      }).invoke(saved ? new Command({ resume: { [saved.ask]: decision } }) : { messages: 'Go.' }, {
        configurable: { thread_id: threadId },
      });
      const [ask] = state.__interrupt__ ?? [];
      if (!ask) return { told: langChainResults(state.messages)[lastId(steps)] };
      const { storage, writes } = checkpointer;
      const checkpoints = JSON.parse(JSON.stringify({ storage, writes }, asText));
      return { prompt: ask.value.prompt, saved: { ask: ask.id, checkpoints } };
    };
  };

export const hosts = {
  Toolbox: toolbox,
  Agent: agent,
  MCP: mcp,
  'AI SDK': ai,
  'OpenAI Agents': openAi((state, ...rest) => state.reject(...rest)),
  'OpenAI Agents with rejectCall': openAi(rejectCall),
  createAgent: graph(createAgent),
  ToolNode: graph(toolNodeGraph),
};
