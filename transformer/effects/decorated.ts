// A decorator runs once, when its class is defined. Only the functions that it leaves behind run in a call.

import { type Node, SyntaxKind } from 'typescript/ast';
import { listed, unwrap } from '../project/syntax.js';
import { walk } from '../project/walk.js';
import type { Flow } from './flow.js';
import { library } from './names.js';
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

/** The name of the method that a function is given to. */
const takerOf = ({ parent }: Node): string => (isCall(parent) && calleeOf(parent).name?.text) || '';

/** A decorator's second argument is a name or a context, which holds no code to wrap. */
const OF_DECORATOR: Arguments = (index) => [index === 1 ? library('platform', 'context') : DECORATED];

/** What a decorator, or a helper of one, may put on a class. It is unknown where a package is given code to wrap. */
export function leftBy(flow: Flow, code: Written, argument = OF_DECORATOR, seen = new Set<Node>()): Value[] {
  if (seen.has(code.node)) return [];
  seen.add(code.node);
  const frame = frameFor(code, argument);
  const functionsAt = (expression: Node): Value[] => flow.of(expression, frame).filter(isCode);
  const left = outlineOf(code.node).results.flatMap(functionsAt);
  walk((code.node as Parts).body, SEARCHED, (node) => {
    if (isFunction(node)) {
      // The body of a loop runs with the decorator. An initializer runs later, and may leave functions of its own.
      const isLoopBody = /^(?:forEach|map|filter)$/.test(takerOf(node));
      if (!isLoopBody) left.push({ kind: 'written', node, frame });
      return isLoopBody || takerOf(node) === 'addInitializer';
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
