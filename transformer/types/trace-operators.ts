// Origins through the type operators that utility types are made of.

import {
  type ConditionalTypeNode,
  isTypeOperatorNode,
  isTypeReferenceNode,
  type MappedTypeNode,
  type Node,
  SyntaxKind,
  type TemplateLiteralTypeNode,
} from 'typescript/ast';
import type { Ask } from '../project/requests.js';
import { covers, isPrimitive, type Leaf, leaf, type Origin, relaxed, type Scope, unite } from './origin.js';
import { infer } from './trace-inference.js';
import { elementsOf, type Tracer } from './trace-members.js';

/** The declaration of the type parameter that a node names, if it is in scope. */
function* parameterNamed(tracer: Tracer, node: Node, scope: Scope): Ask<Node | undefined> {
  if (!isTypeReferenceNode(node)) return undefined;
  const symbol = yield* tracer.symbols.typeNamed(node.typeName);
  if (!symbol || tracer.symbols.isBuiltIn(symbol) !== tracer.symbols.isInDefaultLibrary(node))
    return undefined;
  return tracer.symbols.declarationsOf(symbol).find((declaration) => scope.has(declaration));
}

export function* conditional(tracer: Tracer, node: ConditionalTypeNode, outer: Scope): Ask<Origin> {
  const checked = yield* tracer.origin(node.checkType, outer);
  const bounds = yield* tracer.origin(node.extendsType, outer);
  const parameter = yield* parameterNamed(tracer, node.checkType, outer);
  const isDistributed = parameter !== undefined && checked.length > 0;
  const cases = isDistributed ? checked.map((one) => [one]) : [checked];
  const found: Origin[] = [];
  for (const origin of cases) {
    const scope = new Map(outer);
    if (parameter) scope.set(parameter, origin);
    yield* infer(tracer, node.extendsType, origin, scope);
    const verdicts = new Set(origin.map((one) => extendsAny(one, bounds)));
    const verdict = verdicts.has(false)
      ? false
      : verdicts.size === 1 && verdicts.has(true)
        ? true
        : undefined;
    const branches = [verdict !== false && node.trueType, verdict !== true && node.falseType];
    const origins = yield* tracer.all(
      branches.filter((branch) => branch !== false),
      scope,
    );
    found.push(relaxed(unite(origins), verdict === undefined));
  }
  return unite(found, isDistributed ? checked : undefined);
}

/** Only what is plain from syntax; `undefined` for the rest. */
function extendsAny(one: Leaf, bounds: Origin): boolean | undefined {
  if (one.kind === 'value' || bounds.length === 0) return undefined;
  const verdicts = bounds.map((bound) => {
    if (covers(bound, one)) return true;
    if (bound.kind === 'keyword' && bound.name === 'object') return !isPrimitive(one);
    if (isPrimitive(bound))
      return isTemplate(one) || (one.kind === 'keyword' && one.name === 'boolean') ? undefined : false;
    if (elementsOf(bound)) return elementsOf(one) ? undefined : false;
    return isPrimitive(one) && bound.kind === 'named' ? false : undefined;
  });
  return verdicts.includes(true) || (verdicts.includes(undefined) ? undefined : false);
}

export function isTemplate(one: Leaf): boolean {
  return one.kind === 'syntax' && one.node.kind === SyntaxKind.TemplateLiteralType;
}

/** `{ [K in keyof T]: … }` goes over each member of `T`, and leaves primitives and arrays what they are. */
export function* mapped(tracer: Tracer, node: MappedTypeNode, scope: Scope): Ask<Origin> {
  const { constraint } = node.typeParameter;
  const isKeyOf =
    constraint && isTypeOperatorNode(constraint) && constraint.operator === SyntaxKind.KeyOfKeyword;
  const parameter = isKeyOf ? yield* parameterNamed(tracer, constraint.type, scope) : undefined;
  const members = parameter && scope.get(parameter);
  if (!members?.length) return leaf({ kind: 'syntax', node, scope });
  const parts = members.map((one) => {
    if (isPrimitive(one) || isTemplate(one)) return [one];
    if (elementsOf(one)) return relaxed([one], false);
    return leaf({ kind: 'syntax', node, scope: new Map(scope).set(parameter!, [one]) });
  });
  return unite(parts, members);
}

const MAX_TEMPLATE_LITERALS = 4096;

export function* template(tracer: Tracer, node: TemplateLiteralTypeNode, scope: Scope): Ask<Origin> {
  let texts = [node.head.text];
  for (const span of node.templateSpans) {
    const holes = yield* tracer.origin(span.type, scope);
    const values = holes.flatMap((one) => (one.kind === 'literal' ? String(one.value) : []));
    if (
      values.length === 0 ||
      values.length < holes.length ||
      texts.length * values.length > MAX_TEMPLATE_LITERALS
    ) {
      return leaf({ kind: 'syntax', node, scope });
    }
    texts = texts.flatMap((text) => values.map((value) => text + value + span.literal.text));
  }
  return texts.flatMap((value) => leaf({ kind: 'literal', value }));
}

export const CASE_CHANGES: ReadonlyMap<string, (text: string) => string> = new Map([
  ['Uppercase', (text: string) => text.toUpperCase()],
  ['Lowercase', (text: string) => text.toLowerCase()],
  ['Capitalize', (text: string) => text.charAt(0).toUpperCase() + text.slice(1)],
  ['Uncapitalize', (text: string) => text.charAt(0).toLowerCase() + text.slice(1)],
]);

export function changeCase(name: string, origin: Origin): Origin {
  const change = CASE_CHANGES.get(name)!;
  return origin.map((one) => (one.kind === 'literal' ? { ...one, value: change(String(one.value)) } : one));
}
