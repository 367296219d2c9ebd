// The constraints inside a value. Where it has none, the checker's type stands as it is.

import {
  isArrayLiteralExpression,
  isObjectBindingPattern,
  isMappedTypeNode,
  type Node,
} from 'typescript/ast';
import type { Symbol as TsSymbol } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import { listed } from '../project/syntax.js';
import { type Leaf, leaf, literalsIn, NO_ORIGIN, NO_SCOPE, type Origin, partsOf } from './origin.js';
import { constrains } from './tags.js';
import { elementOrigins, type Member, membersOf, originOfMembers, type Tracer } from './trace-members.js';

/** Recursive types never end, so the search does. */
const MAX_DEPTH = 4;

/** Whether the origin leads to a constraint that the checker's declarations do not. */
export function* isConstrained(tracer: Tracer, origin: Origin, depth = 0): Ask<boolean> {
  if (origin.some(({ notes }) => notes.some(({ doc }) => constrains(doc)))) return true;
  if (depth === MAX_DEPTH) return false;
  for (const one of origin.flatMap(partsOf)) {
    if (one.kind === 'value') {
      if ((yield* membersOf(tracer, one)).length + (yield* literalElements(tracer, one)).length > 0)
        return true;
    } else if (yield* isConstrained(tracer, yield* inside(tracer, one), depth + 1)) return true;
  }
  return false;
}

function* inside(tracer: Tracer, one: Leaf): Ask<Origin> {
  if (one.kind === 'named') {
    const { typeArguments } = one.node as { typeArguments?: readonly Node[] };
    return (yield* tracer.all(listed(typeArguments), one.scope)).flat();
  }
  const origins = yield* elementOrigins(tracer, one);
  for (const member of yield* membersOf(tracer, one)) origins.push(yield* originOfMembers(tracer, [member]));
  return origins.flat();
}

function* constrained(tracer: Tracer, members: readonly Member[]): Ask<Member[]> {
  const found: Member[] = [];
  for (const member of members) {
    if (yield* isConstrained(tracer, yield* originOfMembers(tracer, [member])))
      found.push({ ...member, isPicked: true });
  }
  return found;
}

/** Those members of an object literal or a binding pattern that hold a constraint. */
export function* literalMembers(tracer: Tracer, literal: Node): Ask<Member[]> {
  if (isArrayLiteralExpression(literal)) return [];
  const { symbols } = tracer;
  const members: Member[] = [];
  if (isObjectBindingPattern(literal)) {
    for (const declaration of listed(literal.elements)) {
      const name = (declaration.propertyName ?? declaration.name)?.getText();
      if (name !== undefined) members.push({ name, declaration, scope: NO_SCOPE });
    }
  } else {
    // The checker knows what a spread adds and replaces.
    const type = yield* symbols.checker.getTypeAtLocation.gen(literal);
    for (const property of yield* type.getProperties.gen()) {
      const [declaration, ...others] = symbols.declarationsOf(property);
      if (declaration && others.length === 0)
        members.push({ name: property.name, declaration, scope: NO_SCOPE });
    }
  }
  return yield* constrained(tracer, members);
}

/** The origin of an array literal's elements, unless one of them is unconstrained and so allows the rest. */
export function* literalElements(tracer: Tracer, one: Leaf | undefined): Ask<Origin> {
  const literal = one?.kind === 'value' ? one.literal : undefined;
  if (!literal || !isArrayLiteralExpression(literal)) return NO_ORIGIN;
  return yield* tracer.within(literal, function* () {
    const found: Leaf[] = [];
    for (const element of listed(literal.elements)) {
      const origin = yield* tracer.value(element, NO_SCOPE);
      if (!(yield* isConstrained(tracer, origin))) return NO_ORIGIN;
      found.push(...origin);
    }
    // The checker merges object literals of one shape, whatever their tags.
    return found.filter(({ kind }) => kind === 'value').length > 1 ? NO_ORIGIN : found;
  });
}

/** As `membersOf`, and where a mapped type has its keys from a value, the checker's properties name them. */
export function* membersAmong(
  tracer: Tracer,
  one: Leaf,
  properties: readonly TsSymbol[],
): Ask<readonly Member[]> {
  const members = yield* membersOf(tracer, one);
  const parts = partsOf(one);
  const mapped: Member[] = [];
  for (const part of parts) {
    if (part.kind !== 'syntax' || !isMappedTypeNode(part.node) || part.node.nameType) continue;
    const { typeParameter } = part.node;
    const keys = (yield* tracer.origin(typeParameter.constraint, part.scope)).filter(
      (key) => key.kind === 'value',
    );
    if (keys.length === 0) continue;
    const taken = new Set(members.map(({ name }) => name));
    // In an intersection a property may come from another part.
    const written = parts.length > 1 ? new Set(keys.flatMap((key) => literalsIn(key.node))) : undefined;
    for (const { name } of properties) {
      if (taken.has(name) || written?.has(name) === false) continue;
      const scope = new Map(part.scope).set(typeParameter, leaf({ kind: 'literal', value: name }));
      mapped.push({ name, declaration: part.node, scope });
    }
  }
  return mapped.length > 0 ? [...members, ...(yield* constrained(tracer, mapped))] : members;
}
