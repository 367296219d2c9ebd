// Which results a call of a tool may name, and the words by which it names them.

import type { ReferenceDependency, ToolDependency } from '../manifest.js';
import type { Edge, ToolGraph } from './graph.js';
import { isRepeatable } from './registered-tool.js';

/** Starts the `arg` of an edge that fills no parameter, and only makes the runtime call its producer. */
export const UNLABELLED = '~';

/** The edges among `edges` of which any one will do for `edge`. Without a list of producers that is `edge` alone. */
export function alternativesOf<One extends Edge>(edge: One, edges: readonly Edge[]): One[] {
  const listOf = (one: Edge): unknown => (one as ToolDependency).anyOf ?? one;
  return edges.filter((other) => listOf(other) === listOf(edge)) as One[];
}

/** The edges whose parameters a call of the tool may name. */
export function inputsOf(graph: ToolGraph, name: string): ToolDependency[] {
  return graph
    .node(name)
    .needs.filter((edge): edge is ToolDependency => edge.kind === 'tool' && edge.arg[0] !== UNLABELLED);
}

/** Whether the tool's calls may pass `use_results`. */
export function takesHandles(graph: ToolGraph, name: string): boolean {
  const { needs, triggers } = graph.node(name);
  return !!(needs[0] ?? triggers[0]) && !graph.entry(name)!.inputSchema.properties?.use_results;
}

/** Whether the runtime can call the tool at any time for a consumer that says nothing about it. */
export function needsNoInput(graph: ToolGraph, name: string): boolean {
  if (!isRepeatable(graph.entry(name)) || graph.entry(name)!.inputSchema.required?.length) return false;
  return inputsOf(graph, name).every(({ tool, anyOf }) => !anyOf && needsNoInput(graph, tool));
}

/** The field in which a result carries its handle. */
export const RESULT_HANDLE = 'result_handle';

/** The argument in which a call passes the handles that no parameter takes. */
export const USE_RESULTS = 'use_results';

/** How a call may name the result for an edge, which is one of `edges`. */
export function waysToName(edge: ToolDependency, edges: readonly Edge[], graph: ToolGraph): string {
  return alternativesOf(edge, edges)
    .map(
      ({ tool }) =>
        `the ${RESULT_HANDLE} of ${tool}${isRepeatable(graph.entry(tool)) ? ' or the arguments to call it with' : ''}`,
    )
    .join(', or ');
}

/** `edges` are the alternatives of one reference. */
export function referenceRule(edges: readonly ReferenceDependency[]): string {
  const sources = edges.map(
    ({ from, tool }) => `${from ? `the ${from} of` : 'a value from'} a result of ${tool}`,
  );
  return `${edges[0]!.path} must be ${sources.join(', or ')}.`;
}

export function isHandleList(value: unknown): value is string[] {
  return Array.isArray(value) && value.every((handle) => typeof handle === 'string');
}
