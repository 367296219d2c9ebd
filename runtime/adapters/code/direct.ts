// The tools that a model must call itself. A script cannot review a result for a `reevaluate` edge, and the agent's
// loop must see the calls of a final or an `alwaysExecute` tool.

import type { Core, ToolDefinition } from '../../run/index.js';

export function isForScripts({ graph, registry }: Core): (tool: { readonly name: string }) => boolean {
  return ({ name }) => {
    const { finalTool, alwaysExecute } = graph.entry(name) ?? {};
    const { needs, triggers } = graph.node(name);
    const isReviewed = triggers.length > 0 || needs.some(({ kind }) => kind === 'reevaluate');
    return !(finalTool || alwaysExecute || isReviewed || registry.own.has(name));
  };
}

/** Those tools, and all that edges join them to, so that no result has to cross from a script. */
export function listedDirectly(granted: readonly ToolDefinition[], core: Core): ToolDefinition[] {
  const { graph } = core;
  const isScripted = isForScripts(core);
  const names = new Set(granted.filter((tool) => !isScripted(tool)).map(({ name }) => name));
  const consumers = granted.filter(({ name }) => graph.node(name).needs[0]);
  for (const name of names)
    for (const other of consumers)
      if (graph.node(other.name).needs.some(({ tool }) => tool === name)) names.add(other.name);
  for (const name of names) for (const { tool } of graph.node(name).needs) names.add(tool);
  return granted.filter(({ name }) => names.has(name));
}
