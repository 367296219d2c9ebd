// Tools as a model is told of them. A bare toolbox does not import this file.

import type { ManifestTool } from '../manifest.js';
import { ensure } from '../maps.js';
import type { JsonSchema } from '../schema/schema.js';
import { mapChildren, shareParts } from '../schema/share.js';
import type { Edge, ToolGraph } from '../tool/graph.js';
import { missingTool } from '../tool/link.js';
import type { Permissions } from '../tool/permissions.js';
import { checkGrants, referenceRule, RESULT_HANDLE, USE_RESULTS } from './admit.js';
import type { Kernel } from './kernel.js';

/** Shared between callers: copy it for a framework that changes what it is given. */
export interface ToolDefinition {
  readonly name: string;
  readonly description: string;
  /** The entry's, with a property for each parameter that a producer fills, and with repeated parts shared. */
  readonly inputSchema: JsonSchema;
  readonly entry: ManifestTool;
}

/** Producers that lie deeper are offered by handle only, as their schemas multiply at each level. */
const MAX_NESTING = 3;

const lists = new WeakMap<ToolGraph, Map<number, readonly ToolDefinition[]>>();

/**
 * The granted tools, in the order of registration. It gives the same list for the same grants until a tool is
 * added, so that prompt caches hit. Throws if a tool lacks a producer.
 */
export function definitionsOf(kernel: Kernel, grants?: Permissions): readonly ToolDefinition[] {
  const { graph, registry } = kernel;
  const flags = kernel.grants(grants);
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

/** With `standsAlone` it is for a host whose calls know nothing of each other, such as an MCP client. */
export function definitionOf(entry: ManifestTool, graph: ToolGraph, standsAlone = false): ToolDefinition {
  const { name } = entry;
  const rules = new Set(graph.node(name).needs.map((edge) => ruleOf(edge, graph, standsAlone)));
  const $defs = { ...entry.inputSchema.$defs };
  const whole = withInputs(name, entry.inputSchema, { graph, standsAlone, $defs }, MAX_NESTING);
  const inputSchema = whole !== entry.inputSchema && Object.keys($defs)[0] ? { ...whole, $defs } : whole;
  return {
    name,
    description: [entry.description, ...rules].filter(Boolean).join('\n'),
    inputSchema: entry.isForeign ? inputSchema : shareParts(inputSchema),
    entry,
  };
}

interface Writing {
  readonly graph: ToolGraph;
  readonly standsAlone: boolean;
  /** Collects the definitions that the producers' schemas refer to. */
  readonly $defs: Record<string, JsonSchema>;
}

/** A tool's own schema, with the properties by which a call names the results that it builds on. */
function withInputs(name: string, own: JsonSchema, writing: Writing, depth: number): JsonSchema {
  const { graph, standsAlone } = writing;
  const inputs = graph.inputsOf(name);
  const offersHandles = standsAlone && followedBy(graph, name).length > 0 && graph.takesHandles(name);
  if (!inputs[0] && !offersHandles) return own;

  const properties = { ...own.properties };
  const required = [...(own.required ?? [])];
  for (const { arg, tool } of inputs) {
    const isOptional = graph.needsNoInput(tool);
    const handle: JsonSchema = { type: 'string' };
    const args = depth > 0 && graph.isRepeatable(tool) && argumentsOf(tool, writing, depth - 1);
    const description = `${tool} ${args ? 'args or ' : ''}${RESULT_HANDLE}`;
    properties[arg] = { ...(args ? { anyOf: [args, handle] } : handle), description };
    if (standsAlone && !isOptional) required.push(arg);
  }
  if (offersHandles) {
    const description = `The ${RESULT_HANDLE} of ${followedBy(graph, name).join(' and of ')}.`;
    properties[USE_RESULTS] = { type: 'array', items: { type: 'string' }, description };
  }
  return { ...own, properties, ...(required[0] && { required }) };
}

/** A producer's arguments without their prose, which the producer's own definition has. */
function argumentsOf(name: string, writing: Writing, depth: number): JsonSchema {
  const { inputSchema, isForeign } = writing.graph.entry(name)!;
  // Someone else's schema may have keywords that mean something else in another place.
  if (isForeign) return { type: 'object' };
  const bare = ({ description: _text, examples: _samples, ...schema }: JsonSchema): JsonSchema =>
    schema.$ref
      ? { $ref: schema.$ref.replace('#/$defs/', () => `#/$defs/${name}_`) }
      : mapChildren(schema, bare);
  const { $defs = {}, ...own } = bare(inputSchema);
  for (const [key, schema] of Object.entries($defs)) writing.$defs[`${name}_${key}`] = schema;
  return withInputs(name, own, writing, depth);
}

/** The tools whose handles a call that stands alone passes in `use_results`, as no parameter takes them. */
function followedBy(graph: ToolGraph, name: string): string[] {
  const { needs, triggers } = graph.node(name);
  const isInput = (tool: string): boolean => graph.inputsOf(name).some((edge) => edge.tool === tool);
  const others = needs.filter(({ kind, tool }) => kind === 'reevaluate' || !isInput(tool));
  const held = triggers.some(({ timing }) => timing === 'before') ? [`a held call of ${name}`] : [];
  return [...new Set(others.map(({ tool }) => tool)), ...held];
}

/** A `dependsOnTool` edge needs no words here, as its parameter says all. */
function ruleOf(edge: Edge, graph: ToolGraph, standsAlone: boolean): string | undefined {
  const { kind, tool } = edge;
  const pass = `pass its ${RESULT_HANDLE} in ${USE_RESULTS}`;
  if (kind === 'tool') return undefined;
  if (kind === 'producerReference') return referenceRule(edge);
  if (kind === 'reevaluate' && standsAlone) return `Review ${tool} first, then ${pass}.`;
  if (kind === 'reevaluate')
    return `Call this only in a later turn than ${edge.timing === 'after' ? 'the result' : 'your first call'} of ${tool}.`;
  if (!standsAlone) return `Runs only after ${tool}: call that in this turn or an earlier one.`;
  return `Runs only after ${tool}${graph.needsNoInput(tool) ? `, which is called for you unless you` : ':'} ${pass}.`;
}
