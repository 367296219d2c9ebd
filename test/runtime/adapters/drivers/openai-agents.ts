import { Agent, Runner, RunState, setTracingDisabled, Usage } from '@openai/agents';
import { toAgentsTools } from 'toolwright/openai-agents';
import { type Call, type Driver, onInterrupt, people, sharedSets, withHandles, withIds } from '../driver.js';

process.env.OPENAI_AGENTS_DISABLE_TRACING = '1';
setTracingDisabled(true);

export const runner = new Runner({ tracingDisabled: true });

/** Plays the first step that the input does not hold yet, so a replayed state gets the same reply. */
export function agentsModel(steps: (Call & { id: string })[][]) {
  const requests = [];
  const done = {
    type: 'message',
    role: 'assistant',
    status: 'completed',
    content: [{ type: 'output_text', text: 'Done.' }],
  };
  return {
    requests,
    async getResponse(request) {
      requests.push(request);
      const input = JSON.stringify(request.input);
      const output = steps
        .find(([{ id }]) => !input.includes(id))
        ?.map(({ id, tool, args }) => ({
          type: 'function_call',
          callId: id,
          name: tool,
          arguments: JSON.stringify(withHandles(args, input)),
        }));
      return { usage: new Usage(), output: output ?? [done] };
    },
  };
}

/** The text of each tool result among a run's items, by call id. */
export function agentsResults(items) {
  const results = items.filter(({ type }) => type === 'function_call_result');
  return Object.fromEntries(results.map(({ callId, output }) => [callId, [output].flat()[0].text]));
}

const setOf = sharedSets(toAgentsTools);

const drive: Driver = async (job) => {
  const { steps, person } = job;
  const script = withIds(steps, job.prefix);
  const model = agentsModel(script);
  const tools = setOf(job, { onInterrupt }).map((tool) => ({
    ...tool,
    name: (job.prefix ?? '') + tool.name,
  }));
  const agent = new Agent({ name: 'Desk', model, tools });

  const run = (input) => people.run(person, () => runner.run(agent, input, { context: job.context }));
  let result = await run(job.prompt ?? 'Refund order 7.');
  while (result.interruptions.length > 0) {
    const state = await RunState.fromString(agent, result.state.toString());
    for (const request of state.getInterruptions())
      state[person.approve(JSON.parse(request.arguments)) ? 'approve' : 'reject'](request);
    result = await run(state);
  }

  const results = agentsResults(model.requests.at(-1).input);
  return {
    tools: model.requests[0].tools.map((tool) => ({ ...tool, inputSchema: tool.parameters })),
    results: script.flat().map(({ id }) => results[id]),
    received: JSON.stringify(model.requests),
  };
};

export const openAiAgentsDrivers = { 'OpenAI Agents': drive };
