// What a tool returns, as far as that decides whether a model would be shown the same through a toolbox.

import * as ast from 'typescript/ast';
import { type Checker, SignatureKind, type Type, TypeFlags } from 'typescript/sync';
import { listed, literalValue, unwrap } from '../../../transformer/project/syntax.js';
import { nodesIn } from '../../../transformer/project/walk.js';
import { ancestorsOf, valueOf } from './sites.js';

export interface Result {
  /** A class in the result that a toolbox refuses, or sends in another way than the SDKs do. */
  readonly oddClass: string | undefined;
  readonly mayBeNothing: boolean;
  readonly isPromised: boolean;
  readonly hasDate: boolean;
  /** The names of its own properties, in any member of a union and in the items of a list. */
  readonly keys: ReadonlySet<string>;
  /** Each result is written out in the function, so it has exactly the fields of its type. */
  readonly isExact: boolean;
}

const ODD_CLASS =
  /^(?:Map|Set|Uint8Array|Buffer|ArrayBuffer|Blob|File|ReadableStream|Async(?:Generator|Iterable\w*))$/;

const SCALAR = TypeFlags.StringLike | TypeFlags.NumberLike | TypeFlags.BooleanLike | TypeFlags.Null;

/** Each type costs a round trip to the checker, and those of API clients have thousands of parts. */
const MAX_TYPES = 150;

const membersOf = (type: Type): readonly Type[] => (type.isUnionType() ? type.getTypes() : [type]);

export function resultOf(checker: Checker, handler: ast.Node): Result {
  const [signature] = checker.getSignaturesOfType(checker.getTypeAtLocation(handler), SignatureKind.Call);
  const returned = signature && checker.getReturnTypeOfSignature(signature);
  const members = membersOf((returned && checker.getAwaitedType(returned)) ?? checker.getAnyType());
  const itemsOf = (type: Type): readonly Type[] =>
    checker.isArrayType(type) ? checker.getTypeArguments(type as never).flatMap(membersOf) : [type];
  const objects = members.flatMap(itemsOf).filter((type) => type.isObjectType() || type.isIntersectionType());

  const seen = new Set(members.flatMap(itemsOf));
  let oddClass: string | undefined;
  for (const type of seen) {
    if (!type.isObjectType()) continue;
    const name = type.getSymbol()?.name ?? '';
    if (ODD_CLASS.test(name)) oddClass = name;
    if (oddClass) break;
    if (seen.size > MAX_TYPES || name === 'Date') continue;
    for (const property of checker.getPropertiesOfType(type))
      for (const part of membersOf(checker.getTypeOfSymbol(property)).flatMap(itemsOf)) seen.add(part);
  }
  return {
    oddClass,
    hasDate: [...seen].some((type) => type.isObjectType() && type.getSymbol()?.name === 'Date'),
    isPromised: !returned || checker.getAwaitedType(returned) !== returned,
    mayBeNothing: members.some(({ flags }) => flags & (TypeFlags.Void | TypeFlags.Undefined)),
    keys: new Set(objects.flatMap((type) => checker.getPropertiesOfType(type).map(({ name }) => name))),
    isExact: returnsOf(handler)?.every((value) => isWrittenOut(checker, value, handler)) ?? false,
  };
}

export type InlineFunction = ast.ArrowFunction | ast.FunctionExpression | ast.MethodDeclaration;

export function isInline(node: ast.Node): node is InlineFunction {
  return ast.isArrowFunction(node) || ast.isFunctionExpression(node) || ast.isMethodDeclaration(node);
}

/** Nothing where they cannot be seen, or where an annotation hides their types. */
function returnsOf(handler: ast.Node): ast.Node[] | undefined {
  if (!isInline(handler) || !handler.body || handler.type) return undefined;
  if (!ast.isBlock(handler.body)) return [handler.body];
  return nodesIn(handler.body)
    .filter(ast.isReturnStatement)
    .filter(
      (one) =>
        ancestorsOf(one).find((outer) => isInline(outer) || ast.isFunctionDeclaration(outer)) === handler,
    )
    .flatMap(({ expression }) => expression ?? []);
}

/** A variable or a call may give a response that was only cast to its type, so only the input is trusted. */
function isWrittenOut(checker: Checker, expression: ast.Node, handler: ast.Node): boolean {
  const node = unwrap(expression);
  const isAll = (parts: readonly ast.Node[]): boolean =>
    parts.every((part) => isWrittenOut(checker, part, handler));
  if (node !== expression && !ast.isParenthesizedExpression(expression)) return false;
  if (ast.isObjectLiteralExpression(node)) return isAll(listed(node.properties).map(valueOf));
  if (ast.isArrayLiteralExpression(node)) return isAll(listed(node.elements));
  if (ast.isConditionalExpression(node)) return isAll([node.whenTrue, node.whenFalse]);
  if (ast.isTemplateExpression(node) || literalValue(node) !== undefined) return true;
  const pattern = (handler as InlineFunction).parameters[0]?.name;
  const isInput =
    ast.isIdentifier(node) &&
    pattern &&
    nodesIn(pattern).some((one) => ast.isIdentifier(one) && one.text === node.text);
  return !!isInput && membersOf(checker.getTypeAtLocation(node)).every(({ flags }) => flags & SCALAR);
}
