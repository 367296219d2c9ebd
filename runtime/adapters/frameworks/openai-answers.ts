// What a tool can learn of the answers in a run of OpenAI Agents. The SDK keeps them for each agent, but a context shows
// them merged, and a tool is told of its agent only when it is asked whether it is enabled.

import type { Agent, RunContext } from '@openai/agents';
import { ensure } from '../../maps.js';

type Answers = ReturnType<RunContext['toJSON']>['approvals'][string];

const agents = new WeakMap<RunContext, Set<Agent>>();
const watched = new WeakSet<Agent>();

/** By a model's call, the name of the agent that executes it. */
export const executors = new WeakMap<object, string>();

export function watch(context: RunContext, agent: Agent): void {
  ensure(agents, context, () => new Set()).add(agent);
  if (watched.has(agent)) return;
  watched.add(agent);
  agent.on('agent_tool_start', (_context, _tool, { toolCall }) => void executors.set(toolCall, agent.name));
}

export function agentsIn(context: RunContext): Agent[] {
  return [...(agents.get(context) ?? [])];
}

/** The answers that all of a run's agents have had for the tools of a name, in any namespace. */
export function answersTo(context: RunContext, name: string): [key: string, Answers][] {
  return Object.entries(context.toJSON().approvals).filter(
    ([key]) => key === name || key.endsWith(`.${name}`),
  );
}

/** One agent's answer. The SDK's types leave out `agent`, and the keys of a deferred tool and of one in a namespace. */
export function answerTo(
  context: RunContext,
  name: string,
  callId: string,
  agent: Agent,
): boolean | undefined {
  const keys = answersTo(context, name).map(([key]) =>
    JSON.stringify(
      key === name ? ['deferred_top_level', name] : ['namespaced', key.slice(0, -name.length - 1), name],
    ),
  );
  return [name, ...keys]
    .map((toolName) => context.isToolApproved({ toolName, callId, agent } as never))
    .find((answer) => answer !== undefined);
}
