// Whether a private parameter is part of what a call logs.

import { isBinaryExpression, isTemplateExpression, type Node, SyntaxKind } from 'typescript/ast';
import { listed, unwrap } from '../project/syntax.js';
import type { Flow } from './flow.js';
import { memberOf } from './members.js';
import { LOG_METHODS } from './table.js';
import { argumentsOf, type Call, calleeOf, type Frame, type Parts, type Value } from './values.js';

/** A logger may be of any package or the project's own, so it is known by its name, as in `this.logger.info`. */
export function looksLikeLogging(call: Node): boolean {
  const callee: Parts = unwrap(calleeOf(call));
  if (callee.kind !== SyntaxKind.PropertyAccessExpression || !LOG_METHODS.has(callee.name!.text!))
    return false;
  const owner: Parts = unwrap(callee.expression!);
  return /(?:^#?|[_a-z](?=L))(?:[lL]og(?:ger)?|console)$/.test((owner.name ?? owner).text ?? '');
}

/** These give their argument back as text. */
const PRINTS = /^(?:String|stringify|inspect|format|btoa|encodeURIComponent)$/;

/** Logging one of these properties of a secret does not reveal it. */
const HARMLESS_PARTS = /^(?:length|size)$/;

const MOST_ARGUMENTS = 8;

/** The names of the tool's inputs that the arguments of a call hold, whole. */
export function inputsIn(flow: Flow, { node, frame }: Call, depth = 0): string[] {
  return listed(argumentsOf(node)).flatMap((argument) => inputsAt(flow, argument, frame, depth));
}

function inputsAt(flow: Flow, written: Parts, frame: Frame | undefined, depth: number): string[] {
  const node: Parts = unwrap(written.kind === SyntaxKind.SpreadElement ? written.expression! : written);
  if (node.kind === SyntaxKind.PropertyAccessExpression && HARMLESS_PARTS.test(node.name!.text!)) return [];
  return flow.of(node, frame).flatMap((value) => inputsOf(flow, value, depth + 1));
}

function inputsOf(flow: Flow, value: Value, depth: number): string[] {
  // A destructured parameter that is logged whole has no name, and holds every input.
  if (value.kind === 'input') return [value.name ?? '*'];
  if (depth > 6) return [];
  if (value.kind === 'library')
    return value.made && PRINTS.test(value.names.at(-2) ?? '') ? inputsIn(flow, value.made, depth) : [];
  if (value.kind !== 'written') return [];
  const { node, frame } = value;
  const within = (values: readonly Value[]): string[] =>
    values.flatMap((one) => inputsOf(flow, one, depth + 1));
  if (node.kind === SyntaxKind.ObjectLiteralExpression) return within(memberOf(flow, [value], undefined));
  if (node.kind === SyntaxKind.Parameter) {
    const first = (node.parent as Parts).parameters!.indexOf(node);
    const indexes = Array.from({ length: MOST_ARGUMENTS }, (_, index) => first + index);
    return within(indexes.flatMap(frame!.argument));
  }
  return partsOf(node).flatMap((part) => inputsAt(flow, part, frame, depth));
}

function partsOf(node: Parts): Node[] {
  if (isTemplateExpression(node)) return listed(node.templateSpans).map((span) => span.expression);
  if (isBinaryExpression(node))
    return node.operatorToken.kind === SyntaxKind.PlusToken ? [node.left, node.right] : [];
  return node.kind === SyntaxKind.ArrayLiteralExpression ? listed(node.elements) : [];
}
