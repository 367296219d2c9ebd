import { type Node, SyntaxKind } from 'typescript/ast';
import type { Ask } from '../project/requests.js';
import { listed, unwrap } from '../project/syntax.js';
import type { Flow } from './flow.js';
import { memberOf } from './members.js';
import { isKnownModule } from './table.js';
import type { Timing } from './timing.js';
import {
  isOpaque,
  type Value,
  argumentsOf,
  type Call,
  calleeOf,
  flatMap,
  isFunction,
  type Parts,
  type Values,
} from './values.js';

/** The functions among the arguments of a call, also inside an options object. */
export function* callbacksOf(flow: Flow, { node, frame }: Call): Ask<Values> {
  const values = yield* flatMap(listed(argumentsOf(node)), (written) => offered(flow, written, frame));
  return values.filter((one) =>
    one.kind === 'library'
      ? isKnownModule(one.module) && !one.made && (one.names.at(-1) ?? 'default') !== 'default'
      : one.kind === 'written' && isFunction(one.node),
  );
}

/** The functions among the arguments whose code cannot be read, as in `ids.map(client.remove)`. */
export function* unfollowedCallbacksOf(
  flow: Flow,
  timing: Timing,
  { node, frame }: Call,
): Ask<{ expression: Node; value: Value }[]> {
  const isUnread = (one: Value): boolean =>
    one.kind === 'library' ? !isKnownModule(one.module) : isOpaque(one);
  const takesFunctionFirst = TAKES_FUNCTION.test((unwrap(calleeOf(node)) as Parts).name?.text ?? '');
  return yield* flatMap(listed(argumentsOf(node)).entries(), function* ([index, expression]) {
    if (unwrap(expression).kind === SyntaxKind.ObjectLiteralExpression) return [];
    const value = (yield* offered(flow, expression, frame)).find(isUnread);
    if (!value) return [];
    return (takesFunctionFirst && index === 0) || (yield* timing.isFunction(expression))
      ? [{ expression, value }]
      : [];
  });
}

/** The first argument of these is a function, also where its type is `any`. */
const TAKES_FUNCTION = /^(?:map|flatMap|forEach|then|catch|finally)$/;

/** The result of a call is not looked into, as that call is followed in its own right. */
function* offered(flow: Flow, written: Parts, frame: Call['frame']): Ask<Values> {
  const { kind } = unwrap(written);
  if (
    kind === SyntaxKind.CallExpression &&
    (unwrap(calleeOf(unwrap(written))) as Parts).name?.text !== 'bind'
  )
    return [];
  const own = yield* flow.of(written, frame);
  return kind === SyntaxKind.ObjectLiteralExpression ? yield* memberOf(flow, own, undefined) : own;
}
