import { edges } from './edges.js';
import { type Edge, ToolGraph } from './graph.js';
import type { RegisteredTool } from './registered-tool.js';

export interface Links {
  readonly byName: ReadonlyMap<string, RegisteredTool>;
  /** The edges of each tool that has any, by the tool's name. */
  readonly edges: ReadonlyMap<string, readonly Edge[]>;
  /** For each tool that needs one which is not registered, the error that says so. */
  readonly missing: ReadonlyMap<string, () => Error>;
  readonly graph: ToolGraph;
}

export function link(tools: readonly RegisteredTool[]): Links {
  const byName = new Map<string, RegisteredTool>();
  for (const tool of tools) {
    const other = byName.get(tool.name);
    if (other) throw new Error(`Duplicate tool name ${tool.name}: ${other.entry.id} and ${tool.entry.id}.`);
    byName.set(tool.name, tool);
  }

  const { linked, missing } = edges?.resolve(tools, byName) ?? withoutEdges(tools);
  const graph = new ToolGraph(linked, (name) => byName.get(name)?.entry, [...byName.keys()]);
  return { byName, edges: linked, missing, graph };
}

/** A tool that reached a bundle unseen must not run without its edges. */
function withoutEdges(tools: readonly RegisteredTool[]): {
  linked: Links['edges'];
  missing: Links['missing'];
} {
  const tool = tools.find(
    (one) => !one.origin.hasNoEdges && one.entry.dependencies.some(({ kind }) => kind !== 'privateData'),
  );
  if (tool)
    throw new Error(
      `${tool.name} has an edge, and this bundle was built without any. Make toolwright external.`,
    );
  return { linked: new Map(), missing: new Map() };
}
