// The origin of a type that is inferred from an initializer.

import {
  type CallExpression,
  isArrayLiteralExpression,
  isAssertionExpression,
  isCallExpression,
  isExportAssignment,
  isIdentifier,
  isObjectLiteralExpression,
  isPropertyAccessExpression,
  isShorthandPropertyAssignment,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Ask } from '../project/requests.js';
import { annotationOf } from '../project/syntax.js';
import { leaf, NO_ORIGIN, NO_SCOPE, type Origin, relaxed, type Scope } from './origin.js';
import { unwrap } from './trace-inference.js';
import { isConstrained } from './trace-constraints.js';
import type { Tracer } from './trace-members.js';

/** Expressions with the type of their operand. Of the assertions, only `as const` gets this far. */
const TRANSPARENT: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.ParenthesizedExpression,
  SyntaxKind.NonNullExpression,
  SyntaxKind.SatisfiesExpression,
  SyntaxKind.AsExpression,
  SyntaxKind.TypeAssertionExpression,
]);

/** Declarations whose annotation is their own type, and not that of a result. */
export const HOLDERS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.VariableDeclaration,
  SyntaxKind.PropertySignature,
  SyntaxKind.PropertyDeclaration,
]);

/** For a declaration without an annotation, or an expression. */
export function* valueOrigin(tracer: Tracer, node: Node, scope: Scope): Ask<Origin> {
  const source = sourceOf(node);
  const traced = yield* tracer.within(source, () => expressionOrigin(tracer, source, scope));
  const [first] = traced;
  if (traced.length === 1 && first?.kind === 'value' && first.literal) return [{ ...first, node }];
  // The checker may have narrowed the value, and left out the member that a tag was meant for.
  return (yield* isConstrained(tracer, traced)) ? relaxed(traced, false) : leaf({ kind: 'value', node });
}

/** For a parameter without an annotation. */
export function* defaultOrigin(tracer: Tracer, parameter: Node, scope: Scope): Ask<Origin> {
  const origin = yield* valueOrigin(tracer, parameter, scope);
  return (yield* isConstrained(tracer, origin)) ? origin : NO_ORIGIN;
}

function sourceOf(node: Node): Node {
  if (isShorthandPropertyAssignment(node)) return node.name;
  if (isExportAssignment(node)) return node.expression;
  const { initializer, name } = node as { initializer?: Node; name?: Node };
  // `{ n = DEFAULT } = {}` has its type from the pattern.
  const isEmpty = !initializer || (isObjectLiteralExpression(initializer) && !initializer.properties.length);
  return isEmpty && name?.kind === SyntaxKind.ObjectBindingPattern ? name : (initializer ?? node);
}

function* expressionOrigin(tracer: Tracer, node: Node, scope: Scope): Ask<Origin> {
  if (isAssertionExpression(node) && node.type.getText() !== 'const')
    return yield* tracer.origin(node.type, scope);
  if (TRANSPARENT.has(node.kind))
    return yield* expressionOrigin(tracer, (node as Node & { expression: Node }).expression, scope);
  if (
    isObjectLiteralExpression(node) ||
    isArrayLiteralExpression(node) ||
    node.kind === SyntaxKind.ObjectBindingPattern
  ) {
    return leaf({ kind: 'value', node, literal: node });
  }
  if (isCallExpression(node)) return yield* callOrigin(tracer, node, scope);
  const declaration = yield* declarationNamed(tracer, node);
  // The default of a destructured variable is only a part of its type.
  if (!declaration || declaration.kind === SyntaxKind.BindingElement) return NO_ORIGIN;
  const annotation = annotationOf(declaration);
  if (!annotation) return yield* valueOrigin(tracer, declaration, NO_SCOPE);
  const isHolder = HOLDERS.has(declaration.kind) || declaration.kind === SyntaxKind.Parameter;
  return isHolder ? yield* tracer.origin(annotation, NO_SCOPE) : NO_ORIGIN;
}

function* callOrigin(tracer: Tracer, call: CallExpression, scope: Scope): Ask<Origin> {
  const [argument] = call.arguments;
  if (argument && call.expression.getText() === 'Object.freeze')
    return yield* expressionOrigin(tracer, argument, scope);
  const node = yield* declarationNamed(tracer, call.expression);
  return node ? yield* unwrap(tracer, 'ReturnType', leaf({ kind: 'value', node })) : NO_ORIGIN;
}

/** Nothing for an overloaded function, since only the checker knows which signature is meant. */
function* declarationNamed({ symbols }: Tracer, node: Node): Ask<Node | undefined> {
  if (!isIdentifier(node) && !isPropertyAccessExpression(node)) return undefined;
  const symbol = yield* symbols.valueNamed(node);
  if (!symbol || symbols.isBuiltIn(symbol)) return undefined;
  // A branded type and its constructor often share a name.
  const values = symbols
    .declarationsOf(symbol)
    .filter(({ kind }) => kind !== SyntaxKind.TypeAliasDeclaration);
  return values.length === 1 ? values[0] : undefined;
}
