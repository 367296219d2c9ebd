// The words by which a call names the results that it builds on.

import type { ReferenceDependency, ToolDependency } from '../manifest.js';
import type { Edge, ToolGraph } from '../tool/graph.js';
import { alternativesOf } from '../tool/inputs.js';

/** The field in which a result carries its handle. */
export const RESULT_HANDLE = 'result_handle';

/** The argument in which a call passes the handles that no parameter takes. */
export const USE_RESULTS = 'use_results';

/** How a call may name the result for an edge, which is one of `edges`. */
export function waysToName(edge: ToolDependency, edges: readonly Edge[], graph: ToolGraph): string {
  return alternativesOf(edge, edges)
    .map(
      ({ tool }) =>
        `the ${RESULT_HANDLE} of ${tool}${graph.isRepeatable(tool) ? ' or the arguments to call it with' : ''}`,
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
