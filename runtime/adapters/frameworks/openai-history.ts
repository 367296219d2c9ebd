// The results in an OpenAI Agents run that may quote a stranger. They are listed among the run's approvals, so that a
// saved state still has them after a restart.

import { Agent, type AgentInputItem, type RunContext } from '@openai/agents';
import { ensure } from '../../maps.js';
import { sourcesOf } from '../../run/alone.js';
import { addEntry, entriesIn } from './openai-requests.js';
import { type FrameworkHost, ownName, type PastResult } from './tool-set.js';

/** The input that each run's latest agent began with. */
let inputs: WeakMap<RunContext, readonly AgentInputItem[]> | undefined;

/**
 * The SDK shows a tool no history, and an agent announces its input before any of its tools could subscribe. So this
 * listens to every agent.
 */
export function hearInputs(): void {
  if (inputs) return;
  inputs = new WeakMap();
  const agents = Agent.prototype as { emit: (...event: unknown[]) => boolean };
  const { emit } = agents;
  agents.emit = function (...event) {
    const [type, context, , input] = event;
    if (type === 'agent_start') inputs!.set(context as RunContext, (input ?? []) as AgentInputItem[]);
    return emit.apply(this, event);
  };
}

export function resultsIn(context: RunContext): PastResult[] {
  return entriesIn(context).flatMap(({ result }) => (result ? [result] : []));
}

/** The toolboxes that have read each input. `noteInput` is called from every tool's `isEnabled`, before every step. */
const readers = new WeakMap<object, Set<object>>();

/** Lists the results in the agent's input. */
export function noteInput(host: FrameworkHost, context: RunContext): void {
  const input = inputs?.get(context);
  if (!input || readers.get(input)?.has(host.core)) return;
  ensure(readers, input, () => new Set()).add(host.core);
  const results = input.flatMap((item): PastResult[] =>
    item.type === 'function_call_result' ? [[item.callId, item.name]] : [],
  );
  noteResults(host, context, results);
}

export function noteResults(host: FrameworkHost, context: RunContext, results: readonly PastResult[]): void {
  const listed = new Set(resultsIn(context).map(String));
  for (const result of results)
    if (sourcesOf(host.core, ownName(host, result[1]))[0] && !listed.has(String(result)))
      addEntry(context, { result });
}
