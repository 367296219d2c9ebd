// Tools as a model is told of them. A bare toolbox does not import this file.

import type { ManifestTool } from '../manifest.js';
import { ensure, keepNewest } from '../maps.js';
import type { JsonSchema } from '../schema/schema.js';
import { shareParts } from '../schema/share.js';
import type { ToolGraph } from '../tool/graph.js';
import type { Permissions } from '../tool/permissions.js';
import type { RegisteredTool } from '../tool/registered-tool.js';
import { checkGrants } from './admit.js';
import type { Kernel } from './kernel.js';
import { edges } from './offered-edges.js';

/** Shared between callers: copy it for a framework that changes what it is given. */
export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  /** The entry's, with a property for each parameter that a producer fills, and with repeated parts shared. */
  readonly inputSchema: JsonSchema;
  readonly entry: ManifestTool;
}

/** Descriptions that depend on `locals` may differ for every user. */
const MAX_LISTS = 200;

const caches = new WeakMap<
  ToolGraph,
  readonly [customised: RegisteredTool[], lists: Map<string, readonly ToolDefinition[]>]
>();

/**
 * The granted and enabled tools, in the order of registration. Requests that are offered the same get the same list
 * until a tool is added, so that prompt caches hit. Throws if a tool lacks a producer.
 */
export function definitionsOf(
  kernel: Kernel,
  grants?: Permissions,
  locals?: unknown,
): readonly ToolDefinition[] {
  const { graph, registry } = kernel;
  const flags = kernel.grants(grants);
  const [customised, lists] = ensure(caches, graph, () => [
    registry.tools.filter(({ origin }) => origin.describe),
    new Map(),
  ]);
  const descriptions = new Map(customised.map((tool) => [tool, tool.origin.describe!(locals)]));
  const key = JSON.stringify([flags, ...descriptions.values()]);
  const list =
    lists.get(key) ??
    registry.tools.flatMap((tool) => {
      const { name, entry } = tool;
      const description = descriptions.get(tool);
      if (description === null || checkGrants(entry, flags)) return [];
      const lack = registry.links.missing.get(name);
      if (lack) throw lack();
      return definitionOf(description ? { ...entry, description } : entry, graph);
    });
  keepNewest(lists, key, list, MAX_LISTS);
  return list;
}

/** With `standsAlone` it is for a host whose calls know nothing of each other, such as an MCP client. */
export function definitionOf(entry: ManifestTool, graph: ToolGraph, standsAlone = false): ToolDefinition {
  const { name } = entry;
  const { rules, inputSchema } = edges?.describe(entry, graph, standsAlone) ?? {
    rules: [],
    inputSchema: entry.inputSchema,
  };
  if (entry.preconditions) rules.push(['It runs only if:', ...entry.preconditions].join('\n- '));
  return {
    name,
    description: [entry.description, ...rules].filter(Boolean).join('\n'),
    inputSchema: entry.isForeign ? inputSchema : shareParts(inputSchema),
    entry,
  };
}
