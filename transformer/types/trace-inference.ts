// Origins through `infer`, and through the built-in utility types that are made of it.

import {
  isFunctionTypeNode,
  isInferTypeNode,
  isTupleTypeNode,
  isTypeLiteralNode,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Ask } from '../project/requests.js';
import { annotationOf, listed, nameOf } from '../project/syntax.js';
import { type Leaf, leaf, NO_SCOPE, type Origin } from './origin.js';
import { isConstrained } from './trace-constraints.js';
import { elementOrigins, elementsOf, indexed, isSpread, type Tracer } from './trace-members.js';

const WRAPPERS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.ParenthesizedType,
  SyntaxKind.NamedTupleMember,
  SyntaxKind.OptionalType,
  SyntaxKind.Parameter,
  SyntaxKind.RestType,
]);

const argumentsOf = (node: Node): readonly Node[] =>
  (node as { typeArguments?: readonly Node[] }).typeArguments ?? [];

function hasInfer(node: Node): boolean {
  return isInferTypeNode(node) || (node.forEachChild((child) => hasInfer(child) || undefined) ?? false);
}

/** Binds in `scope` each `infer` of `pattern` to the part of `origin` that stands in its place. */
export function* infer(tracer: Tracer, pattern: Node, origin: Origin, scope: Map<Node, Origin>): Ask<void> {
  if (isInferTypeNode(pattern)) return void scope.set(pattern.typeParameter, origin);
  if (origin.length !== 1 || !hasInfer(pattern)) return;
  if (WRAPPERS.has(pattern.kind)) return yield* infer(tracer, annotationOf(pattern)!, origin, scope);
  const [one] = origin as [Leaf];
  for (const [hole, part] of yield* signatureAndSpreadParts(tracer, pattern, one)) {
    if (yield* isConstrained(tracer, part)) yield* infer(tracer, hole, part, scope);
  }
  const [bound] = yield* tracer.origin(pattern, scope);
  if (bound?.kind === 'syntax' && one.kind === 'syntax' && bound.node === one.node) {
    // Both are instances of one alias, whose scope lists its arguments in order.
    const given = [...one.scope.values()];
    for (const [index, hole] of argumentsOf(pattern).entries())
      yield* infer(tracer, hole, given[index] ?? [], scope);
    return;
  }
  for (const [hole, part] of bound ? yield* partsInPlace(tracer, bound, one) : []) {
    yield* infer(tracer, hole, part, scope);
  }
}

function* signatureAndSpreadParts(
  tracer: Tracer,
  pattern: Node,
  one: Leaf,
): Ask<(readonly [Node, Origin])[]> {
  if (isTupleTypeNode(pattern)) return spreadPart(listed(pattern.elements), one);
  if (!isFunctionTypeNode(pattern)) return [];
  const [parameters] = yield* unwrap(tracer, 'Parameters', [one]);
  if (parameters?.kind !== 'syntax') return [];
  const given = { ...parameters, only: elementsOf(parameters)!.nodes.filter(isArgument) };
  const holes = listed(pattern.parameters).filter(isArgument);
  const elements = yield* elementOrigins(tracer, given);
  return [
    ...holes.flatMap((hole, index) => (isSpread(hole) ? [] : [[hole, elements[index] ?? []] as const])),
    ...spreadPart(holes, given),
    [pattern.type!, yield* unwrap(tracer, 'ReturnType', [one])],
  ];
}

const isArgument = (parameter: Node): boolean => nameOf(parameter) !== 'this';

/** The elements that the other holes leave to `...infer R`. */
function spreadPart(holes: readonly Node[], one: Leaf): (readonly [Node, Origin])[] {
  const start = holes.findIndex(isSpread);
  const nodes = listed(elementsOf(one)?.nodes);
  if (start < 0 || one.kind !== 'syntax' || one.node.kind === SyntaxKind.ArrayType) return [];
  const only = nodes.slice(start, nodes.length - (holes.length - start - 1));
  // A hole that meets a spread takes only one of its elements.
  if (nodes.some((node) => isSpread(node) && !only.includes(node))) return [];
  return [[holes[start]!, [{ ...one, only, notes: [] }]]];
}

function* partsInPlace(tracer: Tracer, bound: Leaf, one: Leaf): Ask<(readonly [Node, Origin])[]> {
  const holes = elementsOf(bound)?.nodes;
  if (holes) {
    const elements = yield* elementOrigins(tracer, one);
    const isTuple = bound.kind === 'syntax' && bound.node.kind === SyntaxKind.TupleType;
    if (!isTuple) return holes.map((hole) => [hole, elements.flat()]);
    const spread = holes.findIndex(isSpread);
    return holes.flatMap((hole, index) => {
      const element = elements.at(spread >= 0 && index > spread ? index - holes.length : index);
      return element && index !== spread ? [[hole, element] as const] : [];
    });
  }
  if (bound.kind === 'named' && one.kind === 'named' && bound.symbol === one.symbol) {
    const given = yield* tracer.all(argumentsOf(one.node), one.scope);
    return argumentsOf(bound.node).map((hole, index) => [hole, given[index] ?? []]);
  }
  if (bound.kind !== 'syntax' || !isTypeLiteralNode(bound.node)) return [];
  const parts: [Node, Origin][] = [];
  for (const member of bound.node.members) {
    const [value, hole] = [nameOf(member), annotationOf(member)];
    if (value !== undefined && hole)
      parts.push([hole, yield* indexed(tracer, [one], leaf({ kind: 'literal', value }))]);
  }
  return parts;
}

export const UNWRAPPERS: ReadonlySet<string> = new Set(['Awaited', 'ReturnType', 'Parameters']);

export function* unwrap(tracer: Tracer, name: string, origin: Origin): Ask<Origin> {
  const found: Leaf[] = [];
  for (const one of origin) {
    if (name === 'Awaited') {
      const isPromise = one.kind === 'named' && /^Promise(Like)?$/.test(one.symbol.name);
      const inner = isPromise && (yield* tracer.origin(argumentsOf(one.node)[0], one.scope));
      found.push(...(inner ? yield* unwrap(tracer, name, inner) : [one]));
    } else if (one.kind === 'value') {
      const node = (one.node as { initializer?: Node }).initializer ?? one.node;
      if (!(node as { parameters?: unknown }).parameters) continue;
      found.push(
        ...(name === 'Parameters'
          ? leaf({ kind: 'syntax', node, scope: NO_SCOPE })
          : yield* tracer.within(node, () => tracer.origin(annotationOf(node), NO_SCOPE))),
      );
    }
  }
  return found;
}
