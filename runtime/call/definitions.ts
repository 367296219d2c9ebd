// Tools as a model is told of them. A bare toolbox does not import this file.

import { referenceRule } from '../graph/references.js';
import type { ToolGraph } from '../graph/tool-graph.js';
import type { ManifestTool } from '../manifest.js';
import type { JsonSchema } from '../schema/schema.js';
import { type Edge, missingTool } from '../tools/link.js';
import type { Permissions } from '../tools/permissions.js';
import type { RegisteredTool } from '../tools/registered-tool.js';
import { takesHandles, USE_RESULTS } from './admit.js';
import type { Engine } from './engine.js';
import { checkGrants } from './planning.js';

/** Shared between callers: copy it for a framework that changes what it is given. */
export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  /** The entry's, with `use_results` if the tool has producers. */
  readonly inputSchema: JsonSchema;
  readonly entry: ManifestTool;
}

const USE_RESULTS_SCHEMA: JsonSchema = {
  type: 'array',
  items: { type: 'string' },
  // A model that counted calls itself would include those of the thread's earlier invocations.
  description:
    'Only after a dependency_ambiguous error: the handle of the result to use, as that error lists it.',
};

/** Gives the same list for the same grants until a tool is added, so that prompt caches hit. */
export class ToolDefinitions {
  readonly #engine: Engine;
  readonly #byGrants = new Map<number, readonly ToolDefinition[]>();
  #graph: ToolGraph | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** The granted tools, in the order of registration. Throws if one lacks a producer. */
  list(grants?: Permissions): readonly ToolDefinition[] {
    const { graph, registry } = this.#engine;
    if (graph !== this.#graph) this.#byGrants.clear();
    this.#graph = graph;

    const flags = this.#engine.grants(grants);
    let definitions = this.#byGrants.get(flags);
    if (!definitions) {
      const granted = registry.tools.filter((tool) => !checkGrants(tool.entry, flags));
      for (const { name } of granted) {
        const producer = registry.links.missing.get(name);
        if (producer !== undefined) throw missingTool(name, producer);
      }
      this.#byGrants.set(flags, (definitions = granted.map((tool) => define(tool, graph))));
    }
    return definitions;
  }
}

function define(tool: RegisteredTool, graph: ToolGraph): ToolDefinition {
  const { name, entry } = tool;
  const rules = new Set(graph.node(name).needs.map(ruleOf));
  const properties = { ...entry.inputSchema.properties, [USE_RESULTS]: USE_RESULTS_SCHEMA };
  return {
    name,
    description: [entry.description, ...rules].filter(Boolean).join('\n'),
    inputSchema: takesHandles(tool) ? { ...entry.inputSchema, properties } : entry.inputSchema,
    entry,
  };
}

function ruleOf(edge: Edge): string {
  switch (edge.kind) {
    case 'tool':
      return `Uses the result of ${edge.tool}, which is passed in for you: call that in this turn or an earlier one.`;
    case 'producerReference':
      return referenceRule(edge);
    case 'awaitFor':
      return `Runs only after ${edge.tool}: call that in this turn or an earlier one.`;
    case 'reevaluate':
      return `Call this only in a later turn than ${edge.timing === 'after' ? 'the result' : 'your first call'} of ${edge.tool}.`;
  }
}
