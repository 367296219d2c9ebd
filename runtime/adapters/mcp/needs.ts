// What one call needs of earlier ones, and how the handles that it passes meet that.

import { callError, type CallError, clip } from '../../errors.js';
import { isHandleList, RESULT_HANDLE, type ToolGraph, USE_RESULTS } from '../../run/index.js';
import { isReadOnly } from '../../tool/registered-tool.js';
import { toolOf } from './handles.js';
import { takesHandles } from './listing.js';

export interface Needs {
  /** Without the handles. */
  readonly args: unknown;
  readonly handles: readonly string[];
  /** The handles that are good for one call of this tool only, as an `each` edge pairs calls. */
  readonly paired: readonly string[];
  /** The tools that it must follow and has no handle of, where the runtime may call them. */
  readonly gates: readonly string[];
  /** If it writes: the tools that the runtime will call for it, directly or not. */
  readonly readings: readonly string[];
}

export function needsOf(graph: ToolGraph, name: string, given: Record<string, unknown>): Needs {
  if (!graph.isWired(name)) return { args: given, handles: [], paired: [], gates: [], readings: [] };
  const { [USE_RESULTS]: passed, ...rest } = given;
  // A malformed list stays among the arguments, which the run then refuses.
  const hasHandles = takesHandles(graph, name) && isHandleList(passed ?? []);
  const handles = hasHandles ? ((passed ?? []) as string[]) : [];
  const { needs, triggers } = graph.node(name);
  const isPaired = (tool: string): boolean =>
    tool === name
      ? triggers.some((edge) => edge.timing === 'before' && edge.instanceControl === 'each')
      : needs.some(
          (edge) => edge.tool === tool && edge.kind === 'awaitFor' && edge.instanceControl === 'each',
        );

  const [added, gates] = [new Set([name]), new Set<string>()];
  for (const consumer of added) {
    for (const { kind, tool } of graph.node(consumer).needs) {
      if (!graph.mayAdd(tool) || handles.some((handle) => toolOf(handle) === tool)) continue;
      if (kind === 'awaitFor') gates.add(tool);
      if (kind === 'awaitFor' || kind === 'tool') added.add(tool);
    }
  }
  return {
    args: hasHandles ? rest : given,
    handles,
    paired: handles.filter((handle) => isPaired(toolOf(handle))),
    gates: [...gates],
    readings: isReadOnly(graph.entry(name)!) ? [] : [...added].slice(1),
  };
}

export function badHandle(name: string, handle: string): CallError {
  const message =
    `${name} cannot use ${clip(handle, 120)}: it is unknown, expired, used up, or replaced by a later call. ` +
    `Call its tool again, and pass the new ${RESULT_HANDLE} in ${USE_RESULTS}.`;
  return callError('dependency_missing', message, true);
}

/** Rewords the error of an unmet edge for an MCP client, which passes handles and has no turns. */
export function explain(
  error: CallError,
  graph: ToolGraph,
  name: string,
  handles: readonly string[],
): CallError {
  const isReference = error.code === 'invalid_reference';
  if (!isReference && !['dependency_missing', 'await_pending', 'reevaluate_required'].includes(error.code))
    return error;
  const lacking = graph.node(name).needs.filter(({ kind, tool }) => {
    if (handles.some((handle) => toolOf(handle) === tool)) return false;
    return kind === 'producerReference' ? isReference : kind === 'reevaluate' || !graph.mayAdd(tool);
  });
  const tools = [...new Set(lacking.map(({ tool }) => tool))].join(' and ');
  if (!tools) return error;
  const pass = `pass ${USE_RESULTS}: [the ${RESULT_HANDLE} of ${tools}]`;
  if (isReference) return { ...error, message: `${error.message} If it is one, ${pass}.` };
  const message = `${name} needs a result of ${tools}. Call that if you have not, then call ${name} again and ${pass}.`;
  return callError('dependency_missing', message, true);
}
