// The manifest data that a workflow needs for one turn. It goes into the history, so it is kept small.

import { isToolError, messageOf } from '../../../errors.js';
import type { ManifestTool } from '../../../manifest.js';
import type { Core } from '../../../run/index.js';
import { type Admission, mayHoldText } from '../../../run/remote.js';
import type { Sealed } from '../../../secrets/sealed.js';
import { deletionKey } from '../../../stores/store.js';
import { type Plan, toCount, type ToolFacts, type WireCall } from '../protocol.js';
import { type ActivityContext, Refusal } from './context.js';

/** The plan of a turn, with what a run must know of its thread. */
export async function planTurn(context: ActivityContext, calls: readonly WireCall[]): Promise<Plan> {
  const { core, executor, run } = context;
  const [deletion] = run.threadId ? await core.store.get([deletionKey(run.threadId)]) : [];
  try {
    return { ...planOf(context, calls), deletion };
  } catch (thrown) {
    throw new Refusal(executor.vault.redactText(messageOf(thrown)));
  }
}

export function planOf(context: ActivityContext, calls: readonly WireCall[]): Plan {
  const { core } = context;
  const { byName, edges } = core.registry.links;
  const named = core.named(calls).flatMap(({ tool }) => (byName.has(tool) ? tool : []));

  const { destructive, untrusted, approvalTtlMs, onInterrupt, maxConcurrency } = core.options;
  return {
    tools: withProducers(core, named).map((name) => factsOf(context, name)),
    edges: [...edges],
    admissions: calls.map((call) => (byName.has(call.tool) ? admit(context, call) : {})),
    grants: core.grants(),
    approve: destructive !== 'allow',
    untrusted,
    approvalTtlMs: toCount(approvalTtlMs),
    hasHandler: !!onInterrupt,
    maxConcurrency: toCount(maxConcurrency),
    maxResultChars: toCount(core.limits.maxResultChars),
  };
}

/** These tools, and all that their calls may need. */
export function withProducers({ graph }: Core, tools: readonly string[]): string[] {
  const names = new Set(tools);
  for (const name of names) for (const edge of graph.node(name).needs) names.add(edge.tool);
  return [...names];
}

function admit({ executor, locals }: ActivityContext, { tool, args = null, marks }: WireCall): Admission {
  try {
    return executor.admit(tool, executor.vault.open({ json: args, marks } as Sealed), locals);
  } catch (thrown) {
    if (!isToolError(thrown)) throw thrown;
    return { error: { code: thrown.code, message: thrown.message, retryable: thrown.retryable } };
  }
}

function factsOf({ core, executor, locals }: ActivityContext, name: string): ToolFacts {
  const { spec, origin } = core.registry.links.byName.get(name)!;
  const { entry, injected } = spec;
  return {
    writesPrompt: origin.live.approvalPrompt ? true : undefined,
    entry: outline(entry),
    forms: executor.questionsOf(name).map((question) => ({
      question,
      schema: injected![question.arg!]!.schema,
      isHandled: !!(executor.handlerOf(name, { ...question, id: '' }) ?? core.options.onInterrupt),
    })),
    bare: entry.inputSchema.required?.length ? {} : executor.admit(name, undefined, locals),
  };
}

/** Without prose. Of the schemas it keeps the required arguments' names, and whether a result may hold text. */
export function outline(whole: ManifestTool): ManifestTool {
  const { metadata: _metadata, mcpMeta: _mcpMeta, ...entry } = whole;
  return {
    ...entry,
    outputSchema: entry.outputSchema && (mayHoldText(whole) ? {} : { type: 'null' }),
    description: '',
    inputSchema: { required: entry.inputSchema.required },
    dependencies: entry.dependencies.map((edge) =>
      edge.kind === 'interrupt' ? { ...edge, prompt: '' } : edge,
    ),
  };
}
