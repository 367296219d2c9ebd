// Turns the code of an edit into syntax nodes. The user's own expressions keep their nodes, and with them their
// source positions and what the checker knows of them, such as which names are imports.

import type { Code, Span } from '../../transformer/index.js';
import type { ClassLike, Context, Node, Range, TypeScript } from './classic.js';

export interface Generation {
  readonly ts: TypeScript;
  readonly context: Context;
  readonly keptNode: (span: Span) => Node;
}

export function expressionOf(code: Code, generation: Generation): Node {
  const statement = parse(['export default ', ...code], generation);
  return (statement as Node & { readonly expression: Node }).expression;
}

export function classMembersOf(code: Code, generation: Generation): readonly Node[] {
  return (parse(['class Generated {', ...code, '}'], generation) as ClassLike).members;
}

function parse(code: Code, { ts, context, keptNode }: Generation): Node {
  const kept = new Map<string, Span>();
  const parts = code.map((part, index) => {
    if (typeof part === 'string') return part;
    kept.set(`toolwright$kept${index}`, part);
    return `toolwright$kept${index}`;
  });
  const statement = ts.createSourceFile('generated.ts', parts.join(''), ts.ScriptTarget.Latest)
    .statements[0]!;
  detach(ts, statement);

  function substitute(node: Node): Node {
    // The placeholder of a method in an object literal reads as a shorthand property.
    const name = ts.isShorthandPropertyAssignment(node) ? node.name : node;
    const span = ts.isIdentifier(name) ? kept.get(name.text) : undefined;
    return span ? keptNode(span) : ts.visitEachChild(node, substitute, context);
  }
  return substitute(statement);
}

const NOWHERE: Range = { pos: -1, end: -1 };

/** Otherwise the printer would look for a node's text and comments at its position in the user's file. */
function detach(ts: TypeScript, node: Node): void {
  Object.assign(node, NOWHERE);
  node.flags |= ts.NodeFlags.Synthesized;
  if (ts.isStringLiteral(node)) node.singleQuote = node.text.includes('"');
  ts.forEachChild(
    node,
    (child) => detach(ts, child),
    (children) => Object.assign(children, NOWHERE).forEach((child) => detach(ts, child)),
  );
}
