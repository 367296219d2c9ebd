// Whether a function of the project may change a list or an object that it is handed. It reads syntax, and does not tell
// which list or object a store is into.

import {
  type CallExpression,
  isBinaryExpression,
  isCallExpression,
  isElementAccessExpression,
  isIdentifier,
  isPropertyAccessExpression,
  type NewExpression,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Checker } from 'typescript/sync';
import { isDeclarationFile } from '../project/candidates.js';
import { type Ask, each } from '../project/requests.js';
import { listed, unwrap } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';

/** The methods that put a value into a collection, and `Object.assign`. */
const STORING: ReadonlySet<string> = new Set(['push', 'unshift', 'splice', 'fill', 'set', 'add', 'assign']);

/** What an assignment, `++` or `--` writes to. */
export function targetOf(node: Node): Node | undefined {
  if (isBinaryExpression(node)) {
    const { kind } = node.operatorToken;
    return kind >= SyntaxKind.FirstAssignment && kind <= SyntaxKind.LastAssignment ? node.left : undefined;
  }
  const { operator, operand } = node as { operator?: SyntaxKind; operand?: Node };
  return operator === SyntaxKind.PlusPlusToken || operator === SyntaxKind.MinusMinusToken
    ? operand
    : undefined;
}

/** It follows the calls that a function hands its parameters on to. */
export function* mayStore(checker: Checker, call: CallExpression | NewExpression): Ask<boolean> {
  const callees = new Set(yield* calleeOf(checker, call));
  for (const callee of callees) {
    const nodes = nodesIn(callee);
    if (nodes.some(isStore)) return true;
    const parameters = listed(
      (callee as Node & { parameters: readonly (Node & { name: Node })[] }).parameters,
    );
    const names = new Set(parameters.flatMap(({ name }) => namesIn(name)));
    const onward = nodes.filter(isCallExpression).filter((one) =>
      listed(one.arguments)
        .flatMap(namesIn)
        .some((name) => names.has(name)),
    );
    for (const next of (yield* each(onward, (one) => calleeOf(checker, one))).flat()) callees.add(next);
  }
  return false;
}

function* calleeOf(checker: Checker, call: CallExpression | NewExpression): Ask<Node[]> {
  const { declaration } = yield* checker.getResolvedSignature.gen(call);
  const callee = declaration && !isDeclarationFile(declaration.path) ? declaration.resolve() : undefined;
  return callee ? [callee] : [];
}

function isStore(node: Node): boolean {
  if (isCallExpression(node))
    return isPropertyAccessExpression(node.expression) && STORING.has(node.expression.name.text);
  const target = targetOf(node);
  return (
    target !== undefined &&
    [isPropertyAccessExpression, isElementAccessExpression].some((is) => is(unwrap(target)))
  );
}

function namesIn(node: Node): string[] {
  return nodesIn(node)
    .filter(isIdentifier)
    .map(({ text }) => text);
}
