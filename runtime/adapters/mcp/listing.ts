// Tools as an MCP client is told of them. It loads without the SDK.

import type { Tool } from '@modelcontextprotocol/server';
import type { ManifestTool } from '../../manifest.js';
import { definitionOf, type ToolGraph } from '../../run/index.js';
import { type Target, toDialect, toolNameFor } from '../../schema/dialects/index.js';
import type { JsonSchema } from '../../schema/schema.js';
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
