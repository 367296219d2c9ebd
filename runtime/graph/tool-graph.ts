import type { ManifestTool, OrderDependency } from '../manifest.js';
import type { Edge } from '../tools/link.js';
import { ensure } from './journal.js';

/** A reevaluate edge, seen from both ends. */
export interface Reevaluation extends Pick<OrderDependency, 'timing' | 'instanceControl'> {
  readonly trigger: string;
  readonly target: string;
}

/** One tool's place in the graph. */
export class ToolNode {
  /** What its calls must satisfy. An `awaitFor` that says `before` is listed at its other end. */
  readonly needs: Edge[] = [];
  readonly triggers: Reevaluation[] = [];
  /** Some edge may reuse its result later in the thread. */
  isRecalled = false;
  /** Some argument must come from one of its results. */
  isReferenced = false;
  /** It waits, however indirectly, for a final tool. */
  followsFinal = false;
}

/** The wiring of a set of tools, from manifest data alone. Throws on a cycle. */
export class ToolGraph {
  readonly entry: (name: string) => ManifestTool | undefined;
  readonly #nodes = new Map<string, ToolNode>();
  readonly #unwired = new ToolNode();

  constructor(edges: Iterable<readonly [string, readonly Edge[]]>, entry: ToolGraph['entry']) {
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

  #connect(name: string, edge: Edge): void {
    const own = ensure(this.#nodes, name, () => new ToolNode());
    const other = ensure(this.#nodes, edge.tool, () => new ToolNode());
    if (edge.kind === 'awaitFor' && edge.timing === 'before') other.needs.push({ ...edge, tool: name });
    else own.needs.push(edge);

    if (edge.kind === 'reevaluate') other.triggers.push({ ...edge, trigger: edge.tool, target: name });
    if (edge.kind === 'producerReference') other.isReferenced = true;
    if (edge.kind === 'tool' && edge.resultScope === 'conversation') other.isRecalled = true;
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
