// The manifest data that a workflow needs for one turn. It goes into the history, so it is kept small.

import type { Engine, LocalRun } from '../../../call/engine.js';
import type { Admission } from '../../../call/executor.js';
import { failureOf } from '../../../call/output.js';
import type { Sealed } from '../../../graph/records.js';
import type { ManifestTool } from '../../../manifest.js';
import { missingTool } from '../../../tools/link.js';
import { type Plan, toCount, type ToolFacts, type WireCall } from '../protocol.js';

export function planTurn(engine: Engine, run: LocalRun, calls: readonly WireCall[]): Plan {
  const { byName, edges, missing } = engine.registry.links;
  const names = new Set(calls.map(({ tool }) => tool).filter((name) => byName.has(name)));
  for (const name of names) if (missing.has(name)) throw missingTool(name, missing.get(name)!);
  for (const name of names) for (const edge of engine.graph.node(name).needs) names.add(edge.tool);

  const { settings, slots } = run.driver;
  return {
    tools: [...names].map((name) => factsOf(engine, run, name)),
    edges: [...edges],
    admissions: calls.map((call) => (byName.has(call.tool) ? admit(run, call) : {})),
    grants: settings.grants,
    approve: settings.approve,
    approvalTtlMs: toCount(settings.approvalTtlMs),
    hasHandler: !!settings.onInterrupt,
    maxConcurrency: toCount(slots.count),
  };
}

function admit({ executor }: LocalRun, { tool, args = null, marks }: WireCall): Admission {
  try {
    return executor.admit(tool, executor.vault.open({ json: args, marks } as Sealed));
  } catch (thrown) {
    return { error: failureOf(thrown, executor.vault).error };
  }
}

function factsOf(engine: Engine, { executor, driver }: LocalRun, name: string): ToolFacts {
  const { entry, injected } = engine.registry.links.byName.get(name)!.data;
  return {
    entry: outline(entry),
    forms: executor.questionsOf(name).map((question) => ({
      question,
      schema: injected![question.arg!]!.schema,
      isHandled: !!(executor.handlerOf(name, { ...question, id: '' }) ?? driver.settings.onInterrupt),
    })),
    bare: entry.inputSchema.required?.length ? {} : executor.admit(name, undefined),
  };
}

/** Without prose, and of the schemas only the names of the required arguments. */
export function outline({
  outputSchema: _output,
  metadata: _metadata,
  ...entry
}: ManifestTool): ManifestTool {
  return {
    ...entry,
    description: '',
    inputSchema: { required: entry.inputSchema.required },
    dependencies: entry.dependencies.map((edge) =>
      edge.kind === 'interrupt' ? { ...edge, prompt: '' } : edge,
    ),
  };
}
