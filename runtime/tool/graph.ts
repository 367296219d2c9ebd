import type { ManifestTool, OrderDependency, ReferenceDependency, ToolDependency } from '../manifest.js';
import { edges } from './edges.js';

/** A dependency on another tool. Once linked, its `tool` is a name rather than an id. */
export type Edge = ToolDependency | OrderDependency | ReferenceDependency;

/** A reevaluate edge, seen from both ends. */
export interface Reevaluation extends Pick<OrderDependency, 'timing' | 'instanceControl'> {
  readonly trigger: string;
  readonly target: string;
}

/** One tool's place in the graph. */
export interface ToolNode {
  /** What its calls must satisfy. An `awaitFor` that says `before` is listed at its other end. */
  readonly needs: Edge[];
  readonly triggers: Reevaluation[];
  /** Some parameter is filled with its result. */
  isProducer?: boolean;
  /** It is a producer that can be repeated, so its results are readings. */
  givesReadings?: boolean;
  /** Another tool's calls depend on its calls, in any way. */
  isNeeded?: boolean;
  /** Some argument must come from one of its results. */
  isReferenced?: boolean;
  /** It waits, however indirectly, for a final tool. */
  followsFinal?: boolean;
}

const UNWIRED: ToolNode = { needs: [], triggers: [] };

/** The wiring of a set of tools, from manifest data alone. Throws on a cycle. */
export class ToolGraph {
  readonly entry: (name: string) => ManifestTool | undefined;
  readonly names: readonly string[];
  /** The tools whose results some edge may reuse later in the thread. */
  readonly recalled = new Set<string>();
  /** Whether any tool's results are readings. */
  hasReadings?: boolean;
  readonly #nodes = new Map<string, ToolNode>();

  constructor(
    linked: Iterable<readonly [string, readonly Edge[]]>,
    entry: ToolGraph['entry'],
    names: readonly string[] = [],
  ) {
    this.names = names;
    this.entry = entry;
    edges?.wire(this, this.#nodes, linked);
  }

  node(name: string): ToolNode {
    return this.#nodes.get(name) ?? UNWIRED;
  }

  /** Whether it is at either end of an edge. */
  isWired(name: string): boolean {
    return this.#nodes.has(name);
  }
}
