import type { ToolGraph } from './graph.js';

/** Whether the tool is a final tool or waits for one. */
export function runsLast(graph: ToolGraph, name: string): boolean {
  return graph.node(name).followsFinal || graph.entry(name)?.finalTool === true;
}
