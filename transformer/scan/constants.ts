// Evaluates the expressions that go into the manifest.

import {
  type BinaryExpression,
  type CallExpression,
  isArrayLiteralExpression,
  isBinaryExpression,
  isCallExpression,
  isComputedPropertyName,
  isElementAccessExpression,
  isEnumMember,
  isExportAssignment,
  isIdentifier,
  isNewExpression,
  isObjectLiteralExpression,
  isPrefixUnaryExpression,
  isPropertyAccessExpression,
  isPropertyAssignment,
  isPropertyDeclaration,
  isShorthandPropertyAssignment,
  isSpreadAssignment,
  isSpreadElement,
  isTemplateExpression,
  isVariableDeclaration,
  type NewExpression,
  type Node,
  NodeFlags,
  type ObjectLiteralExpression,
  SyntaxKind,
} from 'typescript/ast';
import type { Symbol as TsSymbol } from 'typescript/sync';
import { PermissionSet } from '../../runtime/tool/permissions.js';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { hasModifier, literalValue, nameOf, unwrap } from '../project/syntax.js';
import { declaredConstant } from './declared-constants.js';

/** In place of a value: the part that is not constant, and why. */
export class NotConstant {
  readonly node: Node;
  readonly reason: string;

  constructor(node: Node, reason: string) {
    this.node = node;
    this.reason = reason;
  }
}

/** The expression that a `const`, a `static readonly` field or a default export stands for. */
export function initializerOf(declaration: Node | undefined): Node | undefined {
  if (!declaration) return undefined;
  if (isExportAssignment(declaration)) return declaration.expression;
  if (isVariableDeclaration(declaration))
    return declaration.parent.flags & NodeFlags.Const ? declaration.initializer : undefined;
  const isFixed =
    hasModifier(declaration, SyntaxKind.StaticKeyword) &&
    hasModifier(declaration, SyntaxKind.ReadonlyKeyword);
  return isPropertyDeclaration(declaration) && isFixed ? declaration.initializer : undefined;
}

/** The value, or a `NotConstant`. */
export function* evaluate(symbols: Symbols, expression: Node): Ask<unknown> {
  const value = yield* evaluateParts(symbols, expression);
  return firstUnknown(value) ?? value;
}

/** Likewise, but an object or a list keeps its other parts where one of them is a `NotConstant`. */
export function evaluateParts(symbols: Symbols, expression: Node): Ask<unknown> {
  return new Evaluation(symbols).of(expression);
}

/** Likewise for what a name stands for. A fault is reported `at` that node. */
export function evaluateSymbol(symbols: Symbols, symbol: TsSymbol, at: Node): Ask<unknown> {
  return new Evaluation(symbols).ofSymbol(symbol, at);
}

/** An object may hold parts that are not constant, as long as only its other parts are used. */
function firstUnknown(value: unknown): NotConstant | undefined {
  if (value instanceof NotConstant) return value;
  return typeof value === 'object' && value !== null
    ? Object.values(value).map(firstUnknown).find(Boolean)
    : undefined;
}

const OPERATORS: ReadonlyMap<SyntaxKind, (left: number, right: number) => unknown> = new Map([
  [SyntaxKind.BarToken, (a: number, b: number) => a | b],
  [SyntaxKind.AmpersandToken, (a, b) => a & b],
  [SyntaxKind.CaretToken, (a, b) => a ^ b],
  [SyntaxKind.LessThanLessThanToken, (a, b) => a << b],
  [SyntaxKind.PlusToken, (a, b) => a + b],
  [SyntaxKind.MinusToken, (a, b) => a - b],
  [SyntaxKind.AsteriskToken, (a, b) => a * b],
  [SyntaxKind.SlashToken, (a, b) => a / b],
  [SyntaxKind.AsteriskAsteriskToken, (a, b) => a ** b],
]);

const PREFIXES: ReadonlyMap<SyntaxKind, (operand: number) => unknown> = new Map<
  SyntaxKind,
  (a: number) => unknown
>([
  [SyntaxKind.MinusToken, (a) => 0 - a],
  [SyntaxKind.PlusToken, Number],
  [SyntaxKind.TildeToken, (a) => ~a],
  [SyntaxKind.ExclamationToken, (a) => !a],
]);

class Evaluation {
  readonly #symbols: Symbols;
  readonly #open = new Set<Node>();

  constructor(symbols: Symbols) {
    this.#symbols = symbols;
  }

  *of(expression: Node): Ask<unknown> {
    const node = unwrap(expression);
    const literal = literalValue(node);
    if (literal !== undefined) return literal;
    if (isIdentifier(node)) return node.text === 'undefined' ? undefined : yield* this.#named(node);
    if (isArrayLiteralExpression(node)) return yield* this.#list(node.elements);
    if (isObjectLiteralExpression(node)) return yield* this.#object(node);
    if (isBinaryExpression(node)) return yield* this.#binary(node);
    if (isCallExpression(node) || isNewExpression(node)) return yield* this.#call(node);
    if (isPrefixUnaryExpression(node) && PREFIXES.has(node.operator)) {
      const operand = yield* this.of(node.operand);
      return firstUnknown(operand) ?? PREFIXES.get(node.operator)!(operand as number);
    }
    if (isTemplateExpression(node)) {
      const values = yield* this.#list(node.templateSpans.map((span) => span.expression));
      const texts = node.templateSpans.map((span, index) => String(values[index]) + span.literal.text);
      return firstUnknown(values) ?? node.head.text + texts.join('');
    }
    if (isPropertyAccessExpression(node) || isElementAccessExpression(node)) {
      const named = yield* this.#named(isPropertyAccessExpression(node) ? node : node.argumentExpression);
      if (!(named instanceof NotConstant) && isPropertyAccessExpression(node)) return named;
      const object = yield* this.of(node.expression);
      const key = isPropertyAccessExpression(node) ? node.name.text : yield* this.of(node.argumentExpression);
      if (object instanceof NotConstant)
        return named instanceof NotConstant ? new NotConstant(node, 'is known only at run time') : named;
      return firstUnknown(key) ?? (object as Record<string, unknown> | undefined)?.[key as string];
    }
    return new NotConstant(node, 'is known only at run time');
  }

  *#named(name: Node): Ask<unknown> {
    return yield* this.ofSymbol(yield* this.#symbols.valueNamed(name), name);
  }

  *ofSymbol(symbol: TsSymbol | undefined, name: Node): Ask<unknown> {
    const declaration = symbol?.valueDeclaration?.resolve();
    if (!symbol || !declaration) return new NotConstant(name, 'does not resolve');
    if (isEnumMember(declaration)) {
      return (
        (yield* this.#symbols.checker.getConstantValue.gen(declaration)) ??
        new NotConstant(name, 'is a computed member')
      );
    }
    const initializer = initializerOf(declaration);
    if (initializer) {
      if (this.#open.has(declaration)) return new NotConstant(name, 'refers to itself');
      this.#open.add(declaration);
      const value = yield* this.of(initializer);
      this.#open.delete(declaration);
      return value;
    }
    if (!isVariableDeclaration(declaration) || !(declaration.parent.flags & NodeFlags.Const)) {
      return new NotConstant(name, 'is not a const');
    }
    const value = yield* declaredConstant(
      this.#symbols,
      yield* this.#symbols.checker.getTypeOfSymbol.gen(symbol),
    );
    return value === undefined ? new NotConstant(name, 'is declared without its value') : value;
  }

  *#list(elements: readonly Node[]): Ask<unknown[]> {
    const values: unknown[] = [];
    for (const element of elements) {
      const value = yield* this.of(isSpreadElement(element) ? element.expression : element);
      values.push(...(isSpreadElement(element) && Array.isArray(value) ? (value as unknown[]) : [value]));
    }
    return values;
  }

  *#object(node: ObjectLiteralExpression): Ask<unknown> {
    const entries: [string, unknown][] = [];
    for (const property of node.properties) {
      if (isSpreadAssignment(property)) {
        const spread = yield* this.of(property.expression);
        if (spread instanceof NotConstant) return spread;
        entries.push(...Object.entries(spread ?? {}));
        continue;
      }
      const key = isComputedPropertyName(property.name)
        ? yield* this.of(property.name.expression)
        : nameOf(property);
      if (key instanceof NotConstant) return key;
      const value = isPropertyAssignment(property)
        ? property.initializer
        : isShorthandPropertyAssignment(property)
          ? property.name
          : property;
      entries.push([String(key), yield* this.of(value)]);
    }
    return Object.fromEntries(entries);
  }

  *#binary(node: BinaryExpression): Ask<unknown> {
    const operator = OPERATORS.get(node.operatorToken.kind);
    const operands = yield* this.#list([node.left, node.right]);
    const [left, right] = operands as [number, number];
    return (
      firstUnknown(operands) ??
      operator?.(left, right) ??
      new NotConstant(node, 'uses an operator that the build does not evaluate')
    );
  }

  /** The calls whose result is certain: those of `PermissionSet`, `new Set` and `Object.freeze`. */
  *#call(node: CallExpression | NewExpression): Ask<unknown> {
    const callee = unwrap(node.expression);
    const refused = new NotConstant(node, 'is a call');
    const method = isCallExpression(node) && isPropertyAccessExpression(callee) ? callee : undefined;
    const owner = yield* this.#symbols.valueNamed(method?.expression ?? callee);
    const isOurs = yield* this.#symbols.isOurs(owner, 'PermissionSet');
    const isCopy = owner && this.#symbols.isBuiltIn(owner) && /^(Set|Object\.freeze)$/.test(callee.getText());
    const receiver = isOurs
      ? PermissionSet
      : method && !isCopy
        ? yield* this.of(method.expression)
        : undefined;
    if (!isOurs && !isCopy && !(receiver instanceof PermissionSet)) return refused;
    const args = yield* this.#list(node.arguments ?? []);
    if (isCopy) return args[0] ?? [];
    try {
      const operation = method
        ? (Reflect.get(receiver!, method.name.text) as (...args: unknown[]) => unknown)
        : undefined;
      return (
        firstUnknown(args) ??
        (operation ? operation.apply(receiver, args) : Reflect.construct(PermissionSet, args))
      );
    } catch (error) {
      return new NotConstant(node, `throws: ${(error as Error).message}`);
    }
  }
}
