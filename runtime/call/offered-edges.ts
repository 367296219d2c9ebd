// What a model is told of a tool's edges. A build that sees no edge leaves this out.

import type { ManifestTool } from '../manifest.js';
import { canonical } from '../schema/canonical.js';
import type { JsonSchema } from '../schema/schema.js';
import { mapChildren } from '../schema/share.js';
import type { Edge, ToolGraph } from '../tool/graph.js';
import {
  alternativesOf,
  inputsOf,
  needsNoInput,
  referenceRule,
  RESULT_HANDLE,
  takesHandles,
  USE_RESULTS,
} from '../tool/inputs.js';
import { isRepeatable } from '../tool/registered-tool.js';

/** Producers that lie deeper are offered by handle only, as their schemas multiply at each level. */
const MAX_NESTING = 3;

export const edges = { describe } as { describe: typeof describe } | undefined;

/** The sentences that go with the tool's description, and its schema with the inputs that a call may name. */
function describe(
  { name, inputSchema: own }: ManifestTool,
  graph: ToolGraph,
  standsAlone: boolean,
): { rules: (string | undefined)[]; inputSchema: JsonSchema } {
  const { needs } = graph.node(name);
  const rules = [...new Set(needs.map((edge) => ruleOf(edge, needs, graph, standsAlone)))];
  const $defs = { ...own.$defs };
  const whole = withInputs(name, own, { graph, standsAlone, $defs }, MAX_NESTING);
  return { rules, inputSchema: whole !== own && Object.keys($defs)[0] ? { ...whole, $defs } : whole };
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
  const inputs = inputsOf(graph, name);
  const offersHandles = standsAlone && followedBy(graph, name).length > 0 && takesHandles(graph, name);
  if (!inputs[0] && !offersHandles) return own;

  const properties = { ...own.properties };
  const required = [...(own.required ?? [])];
  for (const edge of inputs) {
    const { arg, tool, anyOf } = edge;
    const producers = alternativesOf(edge, inputs).map((one) => one.tool);
    if (tool !== producers[0]) continue;
    const handle: JsonSchema = { type: 'string' };
    const calls = producers.flatMap((one) =>
      depth > 0 && isRepeatable(graph.entry(one)) ? argumentsOf(one, writing, depth - 1) : [],
    );
    // Arguments that two producers take would name neither.
    const args = calls.filter(
      (one) => !calls.some((other) => other !== one && canonical(other) === canonical(one)),
    );
    const description = `${producers.join(' or ')} ${args[0] ? 'args or ' : ''}${RESULT_HANDLE}`;
    properties[arg] = { ...(args[0] ? { anyOf: [...args, handle] } : handle), description };
    if (standsAlone && (anyOf || !needsNoInput(graph, tool))) required.push(arg);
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
  const isInput = (tool: string): boolean => inputsOf(graph, name).some((edge) => edge.tool === tool);
  const others = needs.filter(({ kind, tool }) => kind === 'reevaluate' || !isInput(tool));
  const held = triggers.some(({ timing }) => timing === 'before') ? [`a held call of ${name}`] : [];
  return [...new Set(others.map(({ tool }) => tool)), ...held];
}

/** A `dependsOnTool` edge needs no words here, as its parameter says all. */
function ruleOf(
  edge: Edge,
  needs: readonly Edge[],
  graph: ToolGraph,
  standsAlone: boolean,
): string | undefined {
  const { kind, tool } = edge;
  const pass = `pass its ${RESULT_HANDLE} in ${USE_RESULTS}`;
  if (kind === 'tool') return undefined;
  if (kind === 'producerReference') return referenceRule(alternativesOf(edge, needs));
  if (kind === 'reevaluate' && standsAlone) return `Review ${tool} first, then ${pass}.`;
  if (kind === 'reevaluate')
    return `Call this only in a later turn than ${edge.timing === 'after' ? 'the result' : 'your first call'} of ${tool}.`;
  if (!standsAlone) return `Runs only after ${tool}: call that in this turn or an earlier one.`;
  return `Runs only after ${tool}${needsNoInput(graph, tool) ? `, which is called for you unless you` : ':'} ${pass}.`;
}
