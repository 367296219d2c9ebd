// A class's decorator runs once, when the class is defined. Only the functions that it leaves behind run in a call.

import { type Node, SyntaxKind } from 'typescript/ast';
import { listed, unwrap } from '../project/syntax.js';
import { walk } from '../project/walk.js';
import type { Flow } from './flow.js';
import { isAssignment, isCall, outlineOf } from './outline.js';
import { decoratorMayWrite } from './unfollowed.js';
import {
  type Arguments,
  argumentsOf,
  calleeOf,
  DECORATED,
  frameFor,
  FUNCTIONS,
  isCode,
  isFunction,
  type Parts,
  UNKNOWN,
  type Value,
  type Written,
} from './values.js';

const SEARCHED: ReadonlySet<SyntaxKind> = new Set([
  ...FUNCTIONS,
  SyntaxKind.CallExpression,
  SyntaxKind.BinaryExpression,
]);

/** The callback of a loop over the class's members runs with the decorator. */
const isLoopBody = ({ parent }: Node): boolean =>
  isCall(parent) && /^(?:forEach|map|filter)$/.test(calleeOf(parent).name?.text ?? '');

/** What a decorator, or a helper of one, may put on a class. It is unknown where a package is given the class to wrap. */
export function leftBy(flow: Flow, code: Written, argument: Arguments, seen = new Set<Node>()): Value[] {
  if (seen.has(code.node)) return [];
  seen.add(code.node);
  const frame = frameFor(code, argument);
  const functionsAt = (expression: Node): Value[] => flow.of(expression, frame).filter(isCode);
  const left = outlineOf(code.node).results.flatMap(functionsAt);
  walk((code.node as Parts).body, SEARCHED, (node) => {
    if (isFunction(node)) {
      if (!isLoopBody(node)) left.push({ kind: 'written', node, frame });
      return isLoopBody(node);
    }
    if (isAssignment(node)) left.push(...functionsAt(node.right));
    if (!isCall(node)) return true;
    const [callee, passed] = [unwrap(calleeOf(node)), flow.argumentsAt({ node, frame })];
    const isGivenClass = listed(argumentsOf(node)).some((_, at) => passed(at).includes(DECORATED));
    for (const target of flow.of(callee, frame)) {
      if (isCode(target)) left.push(...leftBy(flow, target, passed, seen));
      else if (isGivenClass && decoratorMayWrite(callee, target, true)) left.push(...UNKNOWN);
    }
    return true;
  });
  return left;
}
