// Finds the tool at the other end of each edge, and builds the graph's nodes. A build that sees no edge leaves this out.

import { ToolError } from '../errors.js';
import { ensure } from '../maps.js';
import type { Edge, ToolGraph, ToolNode } from './graph.js';
import { alternativesOf } from './inputs.js';
import { isRepeatable, type RegisteredTool } from './registered-tool.js';
import type { Links } from './registry.js';
import { runsLast } from './runs-last.js';

const all = { resolve, wire };

export const edges = all as typeof all | undefined;

function resolve(
  tools: readonly RegisteredTool[],
  byName: Links['byName'],
): { linked: Links['edges']; missing: Links['missing'] } {
  const byTool = new Map<string, Edge[]>();
  const missing = new Map<string, () => Error>();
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
      if (!alternativesOf(edge, linked)[0]) missing.set(tool.name, () => missingTool(tool.name, written));
    if (linked.length > 0) byTool.set(tool.name, linked);
  }
  return { linked: byTool, missing };
}

function missingTool(consumer: string, producer: string): ToolError {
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

/**
 * The tool that an edge's id means. A method of the consumer's own instance wins even if a filter left it out, since
 * another instance's method must not stand in for it.
 */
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
    throw new Error(`${consumer.name} depends on ${id}, which could be ${names}. Refer to one of them.`);
  }
  return chosen ?? candidates[0];
}

function wire(
  graph: ToolGraph,
  nodes: Map<string, ToolNode>,
  linked: Iterable<readonly [string, readonly Edge[]]>,
): void {
  for (const [name, list] of linked) for (const edge of list) connect(graph, nodes, name, edge);
  sort(graph, nodes);
}

function connect(graph: ToolGraph, nodes: Map<string, ToolNode>, name: string, edge: Edge): void {
  const fresh = (): ToolNode => ({ needs: [], triggers: [] });
  const own = ensure(nodes, name, fresh);
  const other = ensure(nodes, edge.tool, fresh);
  const isReversed = edge.kind === 'awaitFor' && edge.timing === 'before';
  if (isReversed) other.needs.push({ ...edge, tool: name });
  else own.needs.push(edge);
  (isReversed ? own : other).isNeeded = true;

  if (edge.kind === 'reevaluate') other.triggers.push({ ...edge, trigger: edge.tool, target: name });
  if (edge.kind === 'producerReference') other.isReferenced = true;
  if (edge.kind !== 'tool') return;
  other.isProducer = true;
  other.givesReadings = isRepeatable(graph.entry(edge.tool));
  graph.hasReadings ||= other.givesReadings;
  if (edge.resultScope === 'conversation') graph.recalled.add(edge.tool);
}

/**
 * Finds the tools that follow a final one, and throws on a cycle, which the compiler cannot see if it runs through a
 * name. The walk keeps its own stack, as a chain may be too long for recursion.
 */
function sort(graph: ToolGraph, nodes: ReadonlyMap<string, ToolNode>): void {
  const done = new Set<string>();
  for (const start of nodes.keys()) {
    const path = [start];
    const onPath = new Set(path);
    for (let name; (name = path.at(-1)) !== undefined;) {
      const node = graph.node(name);
      const awaited = node.needs.filter((edge) => edge.kind !== 'reevaluate' || edge.timing === 'after');
      const next = awaited.find((edge) => !done.has(edge.tool))?.tool;
      if (next === undefined) {
        node.followsFinal = awaited.some((edge) => runsLast(graph, edge.tool));
        done.add(name);
        onPath.delete(path.pop()!);
      } else if (onPath.has(next)) {
        throw new Error(`Tools form a cycle: ${[...path.slice(path.indexOf(next)), next].join(' -> ')}.`);
      } else {
        path.push(next);
        onPath.add(next);
      }
    }
  }
}
