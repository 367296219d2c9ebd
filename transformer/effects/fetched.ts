// Whether the result of a function is made from the answer to a request.

import { type Node, SyntaxKind } from 'typescript/ast';
import { nodesIn, walk } from '../project/walk.js';
import { CALLS, isAppend, isAssignment, outlineOf } from './outline.js';
import type { Parts } from './values.js';

/** The parts of a response that hold no text of the server's choice. */
const WORDLESS = /^(?:ok|status|statusCode|length)$/;

const COLLECTS = /^(?:push|unshift|add|set)$/;

const SOURCES: ReadonlySet<SyntaxKind> = new Set([
  ...CALLS,
  SyntaxKind.Identifier,
  SyntaxKind.PropertyAccessExpression,
  SyntaxKind.PrefixUnaryExpression,
]);

const TRANSFERS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.VariableDeclaration,
  SyntaxKind.ForOfStatement,
  SyntaxKind.CallExpression,
  SyntaxKind.BinaryExpression,
]);

/** `requests` are its calls that make a request. Its variables are followed by their names. */
export function returnsFetched(owner: Parts, requests: ReadonlySet<Node>): boolean {
  const names = new Set<string>();
  const isFetched = (expression: Node): boolean => {
    let found = false;
    walk(expression, SOURCES, (node: Parts) => {
      const { kind, parent } = node;
      if (kind === SyntaxKind.PropertyAccessExpression && WORDLESS.test(node.name!.text!)) return false;
      if (kind === SyntaxKind.PrefixUnaryExpression) return false;
      const isLabel =
        (parent as Parts).name === node && parent.kind !== SyntaxKind.ShorthandPropertyAssignment;
      found ||= requests.has(node) || (kind === SyntaxKind.Identifier && !isLabel && names.has(node.text!));
      return !found;
    });
    return found;
  };

  let open = transfersIn(owner);
  for (let before = Infinity; open.length < before;) {
    before = open.length;
    open = open.filter(([target, source]) => {
      if (!isFetched(source)) return true;
      for (const { text } of nodesIn<Parts>(target, SyntaxKind.Identifier)) names.add(text!);
      return false;
    });
  }
  return outlineOf(owner).results.some(isFetched);
}

/** Each place where a value goes into a variable, in source order. */
function transfersIn(owner: Parts): [target: Node, source: Node][] {
  const found: [Node, Node][] = [];
  walk(owner.body, TRANSFERS, (node: Parts) => {
    const { kind, name, initializer, expression } = node;
    if (kind === SyntaxKind.VariableDeclaration && initializer) found.push([name!, initializer]);
    else if (kind === SyntaxKind.ForOfStatement) found.push([initializer!, expression!]);
    else if (
      kind === SyntaxKind.CallExpression &&
      expression!.expression &&
      COLLECTS.test(expression!.name?.text ?? '')
    )
      found.push([expression!.expression, node]);
    else if (isAppend(node) || isAssignment(node)) found.push([node.left, node.right]);
  });
  return found.sort(([a], [b]) => a.pos - b.pos);
}
