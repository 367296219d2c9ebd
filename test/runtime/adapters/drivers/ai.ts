import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { MockLanguageModelV3 } from 'ai-6/test';
import { MockLanguageModelV4 } from 'ai/test';
import { toAiTools, withContext } from 'toolwright/ai';
import { type Call, type Driver, onInterrupt, people, sharedSets, withHandles, withIds } from '../driver.js';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** Plays the first step that the prompt does not hold yet, so a replayed history gets the same reply. */
export function aiModel(steps: (Call & { id: string })[][], Model = MockLanguageModelV4) {
  const reply = ({ prompt }) => {
    const step = steps[prompt.filter(({ role }) => role === 'assistant').length] ?? [];
    const content = step.map(({ id, tool, args }) => ({
      type: 'tool-call',
      toolCallId: id,
      toolName: tool,
      input: JSON.stringify(withHandles(args, prompt)),
    }));
    return { content, finishReason: { unified: step.length ? 'tool-calls' : 'stop' }, usage, warnings: [] };
  };
  return new Model({
    doGenerate: async (request) => reply(request),
    doStream: async (request) => {
      const { content, finishReason } = reply(request);
      const chunks = [...content, { type: 'finish', finishReason, usage }];
      return { stream: ai7.simulateReadableStream({ chunks, chunkDelayInMs: 5 }) };
    },
  });
}

/** Runs the SDK's loop until it stops. Gives the history and the approvals that it waits for. */
export async function aiTurn(options, loop?) {
  const result = await (loop ?? ai7.generateText)({ stopWhen: ai7.stepCountIs(20), ...options });
  const added = (await result.responseMessages) ?? (await result.response).messages;
  const approvals = (await result.content).filter(({ type }) => type === 'tool-approval-request');
  const messages = [...options.messages, ...added];
  const answered = (approve: (args: object) => boolean) => [
    ...messages,
    {
      role: 'tool',
      content: approvals.map(({ approvalId, toolCall }) => ({
        type: 'tool-approval-response',
        approvalId,
        approved: approve(toolCall.input),
      })),
    },
  ];
  return { messages, approvals, answered };
}

/** The text of each tool result in a history, by call id. */
export function aiResults(messages) {
  const parts = messages.filter(({ role }) => role === 'tool').flatMap(({ content }) => content);
  const text = ({ type, value = type }) =>
    type === 'content' ? value[0].text : typeof value === 'string' ? value : JSON.stringify(value);
  return Object.fromEntries(
    parts.filter(({ output }) => output).map((part) => [part.toolCallId, text(part.output)]),
  );
}

function driver(loop, Model): Driver {
  const setOf = sharedSets(toAiTools);
  return async (job) => {
    const { steps, person } = job;
    const script = withIds(steps, job.prefix);
    const model = aiModel(script, Model);
    const named = Object.entries(setOf(job, { onInterrupt }));
    const tools = Object.fromEntries(named.map(([name, tool]) => [(job.prefix ?? '') + name, tool]));
    const settings = withContext(tools, job.context);
    const run = (messages) => people.run(person, () => aiTurn({ model, tools, messages, ...settings }, loop));

    let turn = await run([{ role: 'user', content: job.prompt ?? 'Refund order 7.' }]);
    while (turn.approvals.length > 0) turn = await run(turn.answered(person.approve));

    const requests = [...model.doGenerateCalls, ...model.doStreamCalls];
    const results = aiResults(requests.at(-1).prompt);
    return {
      tools: requests[0].tools,
      results: script.flat().map(({ id }) => results[id]),
      received: JSON.stringify(requests),
    };
  };
}

export const aiDrivers = {
  'AI SDK 7, generateText': driver(ai7.generateText, MockLanguageModelV4),
  'AI SDK 7, streamText': driver(ai7.streamText, MockLanguageModelV4),
  'AI SDK 6, generateText': driver(ai6.generateText, MockLanguageModelV3),
  'AI SDK 6, streamText': driver(ai6.streamText, MockLanguageModelV3),
};
