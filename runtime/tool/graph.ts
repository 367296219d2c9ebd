import type { ManifestTool, OrderDependency, ReferenceDependency, ToolDependency } from '../manifest.js';
import { ensure } from '../maps.js';
import { isReadOnly } from './registered-tool.js';

/** A dependency on another tool. Once linked, its `tool` is a name rather than an id. */
export type Edge = ToolDependency | OrderDependency | ReferenceDependency;

/** Starts the `arg` of an edge that fills no parameter, and only makes the runtime call its producer. */
export const UNLABELLED = '~';

/** A reevaluate edge, seen from both ends. */
export interface Reevaluation extends Pick<OrderDependency, 'timing' | 'instanceControl'> {
  readonly trigger: string;
  readonly target: string;
}

/** The edges among `edges` of which any one will do for `edge`. Without a list of producers that is `edge` alone. */
export function alternativesOf<One extends Edge>(edge: One, edges: readonly Edge[]): One[] {
  const listOf = (one: Edge): unknown => (one as ToolDependency).anyOf ?? one;
  return edges.filter((other) => listOf(other) === listOf(edge)) as One[];
}

/** Whether the runtime may call the tool unasked: it only reads, and waits for nobody. */
export function isRepeatable(entry: ManifestTool | undefined): boolean {
  if (!entry || !isReadOnly(entry) || entry.idempotent === false || entry.needsApproval) return false;
  return !entry.dependencies.some(({ kind }) => kind === 'interrupt' || kind === 'agent');
}

/** One tool's place in the graph. */
export class ToolNode {
  /** What its calls must satisfy. An `awaitFor` that says `before` is listed at its other end. */
  readonly needs: Edge[] = [];
  readonly triggers: Reevaluation[] = [];
  /** Some parameter is filled with its result. */
  declare isProducer?: boolean;
  /** Another tool's calls depend on its calls, in any way. */
  declare isNeeded?: boolean;
  /** Some argument must come from one of its results. */
  declare isReferenced?: boolean;
  /** It waits, however indirectly, for a final tool. */
  declare followsFinal?: boolean;
}

/** The wiring of a set of tools, from manifest data alone. Throws on a cycle. */
export class ToolGraph {
  readonly entry: (name: string) => ManifestTool | undefined;
  readonly names: readonly string[];
  /** The tools whose results some edge may reuse later in the thread. */
  readonly recalled = new Set<string>();
  readonly #nodes = new Map<string, ToolNode>();
  readonly #unwired = new ToolNode();

  constructor(
    edges: Iterable<readonly [string, readonly Edge[]]>,
    entry: ToolGraph['entry'],
    names: readonly string[] = [],
  ) {
    this.names = names;
    this.entry = entry;
    for (const [name, list] of edges) for (const edge of list) this.#connect(name, edge);
    this.#sort();
  }

  node(name: string): ToolNode {
    return this.#nodes.get(name) ?? this.#unwired;
  }

  /** Whether it is at either end of an edge. */
  isWired(name: string): boolean {
    return this.#nodes.has(name);
  }

  /** The edges whose parameters a call of the tool may name. */
  inputsOf(name: string): ToolDependency[] {
    return this.node(name).needs.filter(
      (edge): edge is ToolDependency => edge.kind === 'tool' && edge.arg[0] !== UNLABELLED,
    );
  }

  /** Whether its calls may pass `use_results`. */
  takesHandles(name: string): boolean {
    const { needs, triggers } = this.node(name);
    return !!(needs[0] ?? triggers[0]) && !this.entry(name)!.inputSchema.properties?.use_results;
  }

  /** Whether the runtime may call it again, or with a consumer's arguments. Its results are called readings. */
  isRepeatable(name: string): boolean {
    return isRepeatable(this.entry(name));
  }

  #connect(name: string, edge: Edge): void {
    const own = ensure(this.#nodes, name, () => new ToolNode());
    const other = ensure(this.#nodes, edge.tool, () => new ToolNode());
    const isReversed = edge.kind === 'awaitFor' && edge.timing === 'before';
    if (isReversed) other.needs.push({ ...edge, tool: name });
    else own.needs.push(edge);
    (isReversed ? own : other).isNeeded = true;

    if (edge.kind === 'reevaluate') other.triggers.push({ ...edge, trigger: edge.tool, target: name });
    if (edge.kind === 'producerReference') other.isReferenced = true;
    if (edge.kind === 'tool') other.isProducer = true;
    if (edge.kind === 'tool' && edge.resultScope === 'conversation') this.recalled.add(edge.tool);
  }

  /** The compiler cannot see a cycle that runs through a name. The walk keeps its own stack: chains are long. */
  #sort(): void {
    const done = new Set<string>();
    for (const start of this.#nodes.keys()) {
      const path = [start];
      const onPath = new Set(path);
      for (let name; (name = path.at(-1)) !== undefined;) {
        const node = this.node(name);
        const awaited = node.needs.filter((edge) => edge.kind !== 'reevaluate' || edge.timing === 'after');
        const next = awaited.find((edge) => !done.has(edge.tool))?.tool;
        if (next === undefined) {
          node.followsFinal = awaited.some((edge) => this.runsLast(edge.tool));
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

  /** Whether it is a final tool or waits for one. */
  runsLast(name: string): boolean {
    return this.node(name).followsFinal || this.entry(name)?.finalTool === true;
  }
}

/** Whether the runtime can call the tool at any time for a consumer that says nothing about it. */
export function needsNoInput(graph: ToolGraph, name: string): boolean {
  if (!graph.isRepeatable(name) || graph.entry(name)!.inputSchema.required?.length) return false;
  return graph.inputsOf(name).every(({ tool, anyOf }) => !anyOf && needsNoInput(graph, tool));
}
