import {
  isIdentifier,
  isNoSubstitutionTemplateLiteral,
  isNumericLiteral,
  isPrefixUnaryExpression,
  isStringLiteral,
  type Node,
  SyntaxKind,
} from 'typescript/ast';

export type Primitive = string | number | boolean | null;

/** The value of a literal, in an expression or inside a literal type. */
export function literalValue(node: Node): Primitive | undefined {
  if (isStringLiteral(node) || isNoSubstitutionTemplateLiteral(node)) return node.text;
  if (isNumericLiteral(node)) return Number(node.text);
  if (
    isPrefixUnaryExpression(node) &&
    node.operator === SyntaxKind.MinusToken &&
    isNumericLiteral(node.operand)
  ) {
    return 0 - Number(node.operand.text);
  }
  if (node.kind === SyntaxKind.TrueKeyword) return true;
  if (node.kind === SyntaxKind.FalseKeyword) return false;
  return node.kind === SyntaxKind.NullKeyword ? null : undefined;
}

/** The name of a declaration, unless it is computed, private or a pattern. */
export function nameOf(declaration: Node): string | undefined {
  const { name } = declaration as { name?: Node };
  if (!name) return undefined;
  return isIdentifier(name) ? name.text : literalValue(name)?.toString();
}

/** As `nameOf(declaration) !== undefined`, without decoding the name. */
export function hasFixedName(declaration: Node): boolean {
  const kind = (declaration as { name?: Node }).name?.kind;
  return (
    kind === SyntaxKind.Identifier || kind === SyntaxKind.StringLiteral || kind === SyntaxKind.NumericLiteral
  );
}

/** A list of nodes as a real array. On TypeScript's own lists every array method takes a slow path. */
export function listed<Item extends Node>(list: readonly Item[] | undefined): Item[] {
  const items: Item[] = [];
  if (list) for (let index = 0; index < list.length; index += 1) items.push(list.at(index)!);
  return items;
}

export function modifiersOf(node: Node): readonly Node[] {
  return listed((node as { modifiers?: readonly Node[] }).modifiers);
}

export function hasModifier(node: Node, ...kinds: SyntaxKind[]): boolean {
  return modifiersOf(node).some((modifier) => kinds.includes(modifier.kind));
}

/** The type that a declaration is annotated with. */
export function annotationOf(declaration: Node): Node | undefined {
  return (declaration as { type?: Node }).type;
}

const WRAPPERS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.ParenthesizedExpression,
  SyntaxKind.AsExpression,
  SyntaxKind.SatisfiesExpression,
  SyntaxKind.NonNullExpression,
  SyntaxKind.TypeAssertionExpression,
]);

/** An expression without the parentheses and assertions around it. */
export function unwrap(expression: Node): Node {
  return WRAPPERS.has(expression.kind)
    ? unwrap((expression as Node & { expression: Node }).expression)
    : expression;
}

/** The node that uses an expression, past any parentheses and assertions. */
export function userOf(expression: Node): Node {
  return WRAPPERS.has(expression.parent.kind) ? userOf(expression.parent) : expression.parent;
}
