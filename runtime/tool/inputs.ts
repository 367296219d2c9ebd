// What a call of a tool may name, according to the graph.

import type { ToolDependency } from '../manifest.js';
import type { Edge, ToolGraph } from './graph.js';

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
  if (!graph.isRepeatable(name) || graph.entry(name)!.inputSchema.required?.length) return false;
  return inputsOf(graph, name).every(({ tool, anyOf }) => !anyOf && needsNoInput(graph, tool));
}
