// Tools as an MCP client is told of them. It loads without the SDK.

import type { Tool } from '@modelcontextprotocol/server';
import type { ManifestTool } from '../../manifest.js';
import { referenceRule, RESULT_HANDLE, type ToolGraph, USE_RESULTS } from '../../run/index.js';
import type { JsonSchema } from '../../schema/schema.js';
import { shareParts } from '../../schema/share.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { withHandleField } from './output-schema.js';

const HANDLES: JsonSchema = {
  type: 'array',
  items: { type: 'string' },
  description: `The ${RESULT_HANDLE} of each earlier result that this call builds on.`,
};

export function takesHandles(graph: ToolGraph, name: string): boolean {
  const { needs, triggers } = graph.node(name);
  const isDependent = needs.length > 0 || triggers.some(({ timing }) => timing === 'before');
  return isDependent && !graph.entry(name)!.inputSchema.properties?.[USE_RESULTS];
}

/** `output` is the schema that every result meets, if there is one. */
export function toTool(entry: ManifestTool, graph: ToolGraph, output: JsonSchema | undefined): Tool {
  const { name, title, description, inputSchema, destructive, idempotent, openWorld } = entry;
  const rules = graph.node(name).needs.map((edge) => {
    if (edge.kind === 'producerReference') return referenceRule(edge);
    const pass = `pass the ${RESULT_HANDLE} of a call of ${edge.tool} in ${USE_RESULTS}`;
    if (edge.kind === 'reevaluate') return `Review ${edge.tool} first, then ${pass}.`;
    const need = `${edge.kind === 'tool' ? 'Uses the result of' : 'Runs only after'} ${edge.tool}`;
    return graph.mayAdd(edge.tool)
      ? `${need}, which is called for you unless you ${pass}.`
      : `${need}: ${pass}.`;
  });
  const properties = { ...inputSchema.properties, [USE_RESULTS]: HANDLES };
  const input = takesHandles(graph, name) ? { ...inputSchema, properties } : inputSchema;
  return {
    name,
    ...(title && { title }),
    description: [description, ...new Set(rules)].filter(Boolean).join('\n'),
    inputSchema: entry.isForeign ? input : shareParts(input),
    ...(output && { outputSchema: graph.node(name).isNeeded ? withHandleField(output) : output }),
    annotations: {
      readOnlyHint: isReadOnly(entry),
      // `false` promises that the tool only adds, which only its author can say.
      ...((destructive || entry.nonDestructive) && { destructiveHint: destructive }),
      ...(idempotent && { idempotentHint: true }),
      ...(openWorld !== undefined && { openWorldHint: openWorld }),
    },
  } as Tool;
}
