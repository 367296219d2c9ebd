import { type Node, SyntaxKind } from 'typescript/ast';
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
  isFunction,
  type Parts,
  type Values,
} from './values.js';

/** The functions among the arguments of a call, also inside an options object. */
export interface Callbacks {
  readonly followed: Value[];
  /** All that the arguments may be, functions or not. */
  readonly given: Value[];
  /** Those whose code cannot be read, as in `ids.map(client.remove)`. */
  readonly unfollowed: { readonly expression: Node; readonly value: Value }[];
}

export function callbacksOf(flow: Flow, timing: Timing, { node, frame }: Call): Callbacks {
  const callbacks: Callbacks = { followed: [], given: [], unfollowed: [] };
  for (const [index, expression] of listed(argumentsOf(node)).entries()) {
    const mustBeFunction =
      index === 0 && TAKES_FUNCTION.test((unwrap(calleeOf(node)) as Parts).name?.text ?? '');
    const values = offered(flow, expression, frame, mustBeFunction);
    callbacks.given.push(...values);
    callbacks.followed.push(...values.filter(isFollowed));
    const value = values.find(isUnread);
    if (!value || unwrap(expression).kind === SyntaxKind.ObjectLiteralExpression) continue;
    if (mustBeFunction || timing.isFunction(expression)) callbacks.unfollowed.push({ expression, value });
  }
  return callbacks;
}

const isFollowed = (one: Value): boolean =>
  one.kind === 'library'
    ? isKnownModule(one.module) && !one.made && (one.names.at(-1) ?? 'default') !== 'default'
    : one.kind === 'written' && isFunction(one.node);

const isUnread = (one: Value): boolean =>
  one.kind === 'library'
    ? !isKnownModule(one.module) || (one.module === 'language' && one.names.at(-1) === 'default')
    : isOpaque(one);

/** The first argument of these is a function, also where its type is `any`. */
const TAKES_FUNCTION = /^(?:map|flatMap|forEach|then|catch|finally)$/;

/** The result of a call is looked into only where it must be a function, since that is slow. */
function offered(flow: Flow, written: Parts, frame: Call['frame'], mustBeFunction: boolean): Values {
  const { kind } = unwrap(written);
  if (
    kind === SyntaxKind.CallExpression &&
    !mustBeFunction &&
    (unwrap(calleeOf(unwrap(written))) as Parts).name?.text !== 'bind'
  )
    return [];
  // Following a text back through all its callers is slow, and can lead to no function.
  if (kind === SyntaxKind.Identifier && flow.names.isText(written)) return [];
  const own = flow.of(written, frame);
  return kind === SyntaxKind.ObjectLiteralExpression ? memberOf(flow, own, undefined) : own;
}
