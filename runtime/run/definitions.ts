// Tools as a model is told of them. A bare toolbox does not import this file.

import { takesHandles, USE_RESULTS } from '../call/admit.js';
import type { ManifestTool } from '../manifest.js';
import { ensure } from '../maps.js';
import type { JsonSchema } from '../schema/schema.js';
import { shareParts } from '../schema/share.js';
import { type Edge, missingTool } from '../tool/link.js';
import type { Permissions } from '../tool/permissions.js';
import type { Core } from './core.js';
import { checkGrants } from './planning.js';
import { referenceRule } from './references.js';
import type { ToolGraph } from './tool-graph.js';

/** Shared between callers: copy it for a framework that changes what it is given. */
export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  /** The entry's, with `use_results` if the tool has producers, and repeated parts shared. */
  readonly inputSchema: JsonSchema;
  readonly entry: ManifestTool;
}

const USE_RESULTS_SCHEMA: JsonSchema = {
  type: 'array',
  items: { type: 'string' },
  description: 'To pick among the results that this tool uses: the result_handle of each one to use.',
};

const lists = new WeakMap<ToolGraph, Map<number, readonly ToolDefinition[]>>();

/**
 * The granted tools, in the order of registration. It gives the same list for the same grants until a tool is
 * added, so that prompt caches hit. Throws if a tool lacks a producer.
 */
export function definitionsOf(core: Core, grants?: Permissions): readonly ToolDefinition[] {
  const { graph, registry } = core;
  const flags = core.grants(grants);
  const byGrants = ensure(lists, graph, () => new Map());
  return ensure(byGrants, flags, () =>
    registry.tools
      .filter((tool) => !checkGrants(tool.entry, flags))
      .map((tool) => {
        const producer = registry.links.missing.get(tool.name);
        if (producer !== undefined) throw missingTool(tool.name, producer);
        return definitionOf(tool.entry, graph);
      }),
  );
}

export function definitionOf(entry: ManifestTool, graph: ToolGraph): ToolDefinition {
  const { name } = entry;
  const rules = new Set(graph.node(name).needs.map(ruleOf));
  const properties = { ...entry.inputSchema.properties, [USE_RESULTS]: USE_RESULTS_SCHEMA };
  const inputSchema = takesHandles({ entry }) ? { ...entry.inputSchema, properties } : entry.inputSchema;
  return {
    name,
    description: [entry.description, ...rules].filter(Boolean).join('\n'),
    inputSchema: entry.isForeign ? inputSchema : shareParts(inputSchema),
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
