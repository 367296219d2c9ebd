import { ToolError } from '../errors.js';
import { ensure } from '../maps.js';
import { alternativesOf, type Edge, ToolGraph } from './graph.js';
import type { RegisteredTool } from './registered-tool.js';

export interface Links {
  readonly byName: ReadonlyMap<string, RegisteredTool>;
  /** By the name of each tool that has any. */
  readonly edges: ReadonlyMap<string, readonly Edge[]>;
  /** For each tool that cannot be used, the tool it needs that is not registered. */
  readonly missing: ReadonlyMap<string, string>;
  readonly graph: ToolGraph;
}

export function link(tools: readonly RegisteredTool[]): Links {
  const byName = new Map<string, RegisteredTool>();
  for (const tool of tools) {
    const other = byName.get(tool.name);
    if (other) throw new Error(`Duplicate tool name ${tool.name}: ${other.entry.id} and ${tool.entry.id}.`);
    byName.set(tool.name, tool);
  }

  const edges = new Map<string, Edge[]>();
  const missing = new Map<string, string>();
  let byId: Map<string, RegisteredTool[]> | undefined;
  for (const tool of tools) {
    if (tool.origin.hasNoEdges) continue;
    const linked: Edge[] = [];
    const unlinked: [Edge, string][] = [];
    for (const edge of tool.entry.dependencies) {
      if (!('tool' in edge)) continue;
      const id = edge.tool;
      const written = tool.spec.names?.[id] ?? id;
      const isNamed = !id.includes('#') || tool.spec.byName?.includes(id);
      const candidates = (byId ??= indexById(tools)).get(id) ?? [];
      const target = choose(tool, id, candidates) ?? (isNamed ? byName.get(written) : undefined);
      if (target && byName.get(target.name) === target) linked.push({ ...edge, tool: target.name });
      else if (!target && isNamed) throw missingTool(tool.name, written);
      // An edge that only says "run before X" holds trivially when X is not registered.
      else if (edge.kind !== 'awaitFor' || edge.timing === 'after') unlinked.push([edge, written]);
    }
    for (const [edge, written] of unlinked)
      if (!alternativesOf(edge, linked)[0]) missing.set(tool.name, written);
    if (linked.length > 0) edges.set(tool.name, linked);
  }
  const graph = new ToolGraph(edges, (name) => byName.get(name)?.entry, [...byName.keys()]);
  return { byName, edges, missing, graph };
}

export function missingTool(consumer: string, producer: string): ToolError {
  return new ToolError(
    'dependency_missing',
    `${consumer} depends on ${producer}, which is not registered. Add it.`,
  );
}

function idsOf(tool: RegisteredTool): string[] {
  return [tool.entry.id, ...(tool.spec.aliases ?? [])];
}

function indexById(tools: readonly RegisteredTool[]): Map<string, RegisteredTool[]> {
  const byId = new Map<string, RegisteredTool[]>();
  for (const tool of tools) for (const id of idsOf(tool)) ensure(byId, id, () => []).push(tool);
  return byId;
}

/** A sibling wins even when a filter left it out: another instance's method must not stand in for it. */
function choose(
  consumer: RegisteredTool,
  id: string,
  candidates: readonly RegisteredTool[],
): RegisteredTool | undefined {
  const { siblings } = consumer.origin;
  const chosen =
    candidates.find((tool) => siblings && tool.origin.siblings === siblings) ??
    siblings?.find((tool) => idsOf(tool).includes(id)) ??
    candidates.find((tool) => tool.entry.id === id);
  if (!chosen && candidates.length > 1) {
    const names = candidates.map((tool) => tool.name).join(' or ');
    throw new Error(`${consumer.name} depends on ${id}, which could be ${names}. Name one.`);
  }
  return chosen ?? candidates[0];
}
