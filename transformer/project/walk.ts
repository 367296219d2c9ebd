// TypeScript sends a syntax tree as a table with one record for each node, in source order, and its client makes an
// object of a record when that is first reached. Searching the table spares making one for every node on the way.

import { type Node, SyntaxKind } from 'typescript/ast';

/** What the client keeps on its nodes and does not declare. A test holds this to the version that is installed. */
interface Remote {
  readonly index: number;
  readonly view: DataView;
  readonly nodes: readonly unknown[];
  readonly _offsetNodes: number;
  getOrCreateNodeAtIndex(index: number): Node;
}

const RECORD_BYTES = 28;
const PARENT_OFFSET = 16;

/**
 * Visits the nodes of these kinds in source order, from the root itself down. Where `visit` gives `false`, that node's
 * children are passed over. It does not recurse, as generated code can nest deeper than the call stack allows.
 */
export function walk(
  root: Node | undefined,
  kinds: ReadonlySet<SyntaxKind>,
  visit: (node: Node) => boolean | void,
): void {
  if (!root) return;
  const file = root.getSourceFile() as unknown as Remote;
  const { view, nodes, _offsetNodes: start } = file;
  const first = (root as unknown as Remote).index;
  let passed = nodes.length;
  for (let index = first; index < nodes.length; index += 1) {
    const at = start + index * RECORD_BYTES;
    // A node's descendants follow it, so they end at the first record whose parent comes before it.
    const parent = view.getUint32(at + PARENT_OFFSET, true);
    if (parent >= passed) continue;
    if (parent < first && index > first) return;
    const kind: SyntaxKind = view.getInt32(at, true);
    const isPassed =
      kind === SyntaxKind.JSDoc || (kinds.has(kind) && visit(file.getOrCreateNodeAtIndex(index)) === false);
    passed = isPassed ? index : nodes.length;
  }
}

const EVERY_KIND = new Set(Object.values(SyntaxKind) as SyntaxKind[]);

/** The nodes of these kinds, or of every kind if none is named, in source order, from the root itself down. */
export function nodesIn<Found extends Node>(root: Node | undefined, ...kinds: Found['kind'][]): Found[] {
  const found: Node[] = [];
  walk(root, kinds.length > 0 ? new Set(kinds) : EVERY_KIND, (node) => void found.push(node));
  return found as Found[];
}
