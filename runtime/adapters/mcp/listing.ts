// Tools as an MCP client is told of them. This file imports only types of the SDK, so it loads where that is not installed.

import type { Tool } from '@modelcontextprotocol/server';
import type { ManifestTool } from '../../manifest.js';
import { definitionOf, type Rendered, type ToolDefinition, type ToolGraph } from '../../run/index.js';
import { type Target, toDialect, toolNameFor } from '../../schema/dialects/index.js';
import type { Json, JsonSchema } from '../../schema/schema.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { withHandleField, withReadableTuples } from './output-schema.js';

/** `output` is the schema that every result meets, if there is one. */
export function toTool(
  entry: ManifestTool,
  graph: ToolGraph,
  output: JsonSchema | undefined,
  target?: Target,
): Tool {
  const { name, title, destructive, idempotent, openWorld, isForeign, mcpMeta } = entry;
  const { description, inputSchema } = definitionOf(entry, graph, true);
  return {
    name: toolNameFor(name, target),
    ...(title && { title }),
    description,
    inputSchema: target ? toDialect(inputSchema, target, isForeign).schema : withReadableTuples(inputSchema),
    ...(output && { outputSchema: graph.node(name).isNeeded ? withHandleField(output) : output }),
    annotations: {
      readOnlyHint: isReadOnly(entry),
      // `destructiveHint: false` promises that the tool only adds, so it is sent only if the author wrote that.
      ...((destructive || entry.nonDestructive) && { destructiveHint: destructive }),
      ...(idempotent && { idempotentHint: true }),
      ...(openWorld !== undefined && { openWorldHint: openWorld }),
    },
    ...(mcpMeta && { _meta: mcpMeta }),
  } as Tool;
}

/**
 * A server's tool list must not change because of a call. So under `toolSearch` a search gives whole definitions, and
 * the model calls what it has found through this one fixed tool.
 */
export const CALL_TOOL = 'call_tool';

/** Its hints are those of the most harmful tool behind it. */
export function callTool(granted: readonly ToolDefinition[]): Tool {
  return {
    name: CALL_TOOL,
    description: 'Call a tool that search_tools has found. Such tools are never added to your list.',
    inputSchema: {
      type: 'object',
      properties: {
        name: { type: 'string', description: 'The name of the tool.' },
        arguments: {
          type: 'object',
          additionalProperties: true,
          description: 'What its inputSchema asks for.',
        },
      },
      required: ['name'],
      additionalProperties: false,
    },
    annotations: { readOnlyHint: granted.every(({ entry }) => isReadOnly(entry)) },
  };
}

export function searchResult(found: readonly Tool[]): Rendered {
  const tools = found.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const value = { tools, advice: `Call these with ${CALL_TOOL}.` } as Json;
  return { value, output: value, media: [] };
}

/**
 * An MCP App is a view that a client shows for a tool. The tool's `_meta.ui` names the view, and says who may call the
 * tool.
 */
type Meta = { readonly ui?: { readonly visibility?: unknown } } | undefined;

export function belongsToApp(meta: unknown): boolean {
  return !!(meta as Meta)?.ui;
}

/** False for a tool that only the view may call, such as the one behind a button that confirms a purchase. */
export function isForModels(meta: unknown): boolean {
  const visibility = (meta as Meta)?.ui?.visibility;
  return !Array.isArray(visibility) || visibility.includes('model');
}
