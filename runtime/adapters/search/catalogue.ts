import type { ManifestTool } from '../../manifest.js';
import { ensure } from '../../maps.js';
import type { Core, ToolDefinition, ToolGraph } from '../../run/index.js';

const catalogues = new WeakMap<readonly ToolDefinition[], Catalogue>();

/** The tools that can be found under one set of grants. */
class Catalogue {
  readonly entries: readonly ManifestTool[];
  /** An agent's loop asks for these by name. */
  readonly owed: readonly string[];
  readonly #byName: Map<string, ToolDefinition>;
  readonly #graph: ToolGraph;

  constructor(granted: readonly ToolDefinition[], graph: ToolGraph) {
    const byName = new Map(granted.map((tool) => [tool.name, tool]));
    const consumers = new Map<string, string[]>();
    for (const { name } of granted)
      for (const { tool } of graph.node(name).needs) ensure(consumers, tool, () => []).push(name);
    // A tool is hidden if it needs a tool beyond the grants: it could not run, and its description would name that
    // tool.
    const blocked = new Set([...consumers.keys()].filter((name) => !byName.has(name)));
    for (const name of blocked) for (const consumer of consumers.get(name) ?? []) blocked.add(consumer);

    this.entries = granted.filter(({ name }) => !blocked.has(name)).map(({ entry }) => entry);
    this.owed = granted.flatMap(({ name, entry }) => (entry.alwaysExecute || entry.finalTool ? name : []));
    for (const name of blocked) if (!this.owed.includes(name)) byName.delete(name);
    this.#byName = byName;
    this.#graph = graph;
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  /** Those of the names that it has, and after them every tool that they need, however indirectly. */
  withNeeds(names: Iterable<string>): ToolDefinition[] {
    const all = new Set([...names].filter((name) => this.has(name)));
    for (const name of all) for (const { tool } of this.#graph.node(name).needs) all.add(tool);
    return this.pick(all);
  }

  pick(names: Iterable<string>): ToolDefinition[] {
    return [...names].flatMap((name) => this.#byName.get(name) ?? []);
  }
}

export function catalogueOf(granted: readonly ToolDefinition[], { graph }: Core): Catalogue {
  return ensure(catalogues, granted, () => new Catalogue(granted, graph));
}
