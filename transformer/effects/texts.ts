import { isBinaryExpression, isTemplateExpression, SyntaxKind } from 'typescript/ast';
import { literalValue } from '../project/syntax.js';
import type { Flow } from './flow.js';
import { isAppend } from './outline.js';
import { type Parts, type Value, type Values } from './values.js';

/** Stands for the part of a text that is not known. */
export const HOLE = '\0';

/** A text that is built from itself, in a loop or through a helper, has endless forms. Past this many parts it has a hole. */
const MOST_PARTS = 100;

type Budget = { parts: number };

/** The texts that the values may be. A tool's input that is annotated with its literals is one of those. */
export function textsOf(
  flow: Flow,
  values: Values,
  depth = 0,
  budget: Budget = { parts: MOST_PARTS },
): string[] {
  const isListed = values.some(isLiteralType);
  const options = isListed ? values.filter(({ kind }) => kind !== 'input') : values;
  return options.flatMap((value) => textsOfOne(flow, value, depth, budget));
}

function isLiteralType(value: Value): boolean {
  return value.kind === 'written' && value.node.parent.kind === SyntaxKind.LiteralType;
}

function isStart(value: Value): boolean {
  return value.kind !== 'written' || !isAppend(value.node);
}

function termsOf(sum: Parts): Parts[] {
  const terms: Parts[] = [];
  let rest = sum;
  for (; isBinaryExpression(rest) && rest.operatorToken.kind === SyntaxKind.PlusToken; rest = rest.left)
    terms.push(rest.right);
  return [rest, ...terms.reverse()];
}

function textsOfOne(flow: Flow, value: Value, depth: number, budget: Budget): string[] {
  if (value.kind !== 'written' || depth > 4) return [HOLE];
  const { node, frame } = value;
  const literal = literalValue(node);
  if (literal !== undefined) return [String(literal)];
  const isSum = isBinaryExpression(node) && node.operatorToken.kind === SyntaxKind.PlusToken;
  const parts = isTemplateExpression(node)
    ? [
        node.head.text,
        ...Array.from(node.templateSpans).flatMap((span) => [span.expression, span.literal.text]),
      ]
    : isSum
      ? termsOf(node)
      : isAppend(node)
        ? [node.left, node.right]
        : [HOLE];
  let texts = [''];
  for (const part of parts) {
    const values = typeof part === 'string' || (budget.parts -= 1) < 0 ? [] : flow.of(part, frame);
    // Each `+=` is read as added to the first text, as their order and number are not known.
    const starts = isAppend(node) && part === node.left ? values.filter(isStart) : values;
    const found = typeof part === 'string' ? [part] : textsOf(flow, starts, depth + 1, budget);
    const endings = found.length === 0 || texts.length * found.length > 16 ? [HOLE] : found;
    texts = texts.flatMap((text) => endings.map((ending) => text + ending));
  }
  return texts;
}
