// Tools as an MCP client is told of them. It loads without the SDK.

import type { Tool } from '@modelcontextprotocol/server';
import type { ManifestTool } from '../../manifest.js';
import { referenceRule, RESULT_HANDLE, type ToolGraph, USE_RESULTS } from '../../run/index.js';
import type { JsonSchema } from '../../schema/schema.js';
import { isReadOnly } from '../../tool/registered-tool.js';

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

/** Whether a handle can be one more field of such a result. Any other result is wrapped as `result`. */
export function hasRoomForHandle({ type, properties, additionalProperties }: JsonSchema): boolean {
  return type === 'object' && !!properties && !properties[RESULT_HANDLE] && !additionalProperties;
}

/** `output` is the schema that every result meets, if there is one. */
export function toTool(entry: ManifestTool, graph: ToolGraph, output: JsonSchema | undefined): Tool {
  const { name, description, inputSchema } = entry;
  const rules = graph.node(name).needs.map((edge) => {
    if (edge.kind === 'producerReference') return referenceRule(edge);
    const pass = `pass the ${RESULT_HANDLE} of a call of ${edge.tool} in ${USE_RESULTS}`;
    if (edge.kind === 'reevaluate') return `Review ${edge.tool} first, then ${pass}.`;
    const need = `${edge.kind === 'tool' ? 'Uses the result of' : 'Runs only after'} ${edge.tool}`;
    return graph.mayAdd(edge.tool)
      ? `${need}, which is called for you unless you ${pass}.`
      : `${need}: ${pass}.`;
  });
  return {
    name,
    description: [description, ...new Set(rules)].filter(Boolean).join('\n'),
    inputSchema: takesHandles(graph, name) ? withField(inputSchema, USE_RESULTS, HANDLES) : inputSchema,
    ...(output && { outputSchema: graph.node(name).isNeeded ? withHandleField(output) : output }),
    annotations: { readOnlyHint: isReadOnly(entry), destructiveHint: entry.destructive },
  } as Tool;
}

function withField(schema: JsonSchema, name: string, field: JsonSchema): JsonSchema {
  return { ...schema, properties: { ...schema.properties, [name]: field } };
}

function withHandleField(schema: JsonSchema): JsonSchema {
  return withField(hasRoomForHandle(schema) ? schema : wrap(schema), RESULT_HANDLE, { type: 'string' });
}

function wrap(schema: JsonSchema): JsonSchema {
  // Quotes inside a string are escaped, so this text can only be a reference to the root.
  const moved = JSON.stringify(schema).replaceAll('"$ref":"#"', '"$ref":"#/properties/result"');
  const { $defs, ...result } = JSON.parse(moved) as JsonSchema;
  return { type: 'object', properties: { result }, required: ['result'], ...($defs && { $defs }) };
}
