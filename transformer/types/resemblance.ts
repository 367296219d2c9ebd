// Tells apart members of a union that one declaration made, such as those of `Box<A> | Box<B>`.

import { type Type, TypeFlags, type TypeReference } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import type { Primitive } from '../project/syntax.js';
import { unionMembers } from '../project/union-members.js';
import { covers, isPrimitive, type Leaf, type Origin } from './origin.js';
import { elementOrigins, elementsOf, membersOf, originOfMembers, type Tracer } from './trace-members.js';
import { isTemplate } from './trace-operators.js';

const MAX_DEPTH = 4;
const STRUCTURE = 'structure';

export function literalOf(type: Type): Primitive | undefined {
  if (type.flags & TypeFlags.Null) return null;
  return type.isLiteralType() && typeof type.value !== 'bigint' ? type.value : undefined;
}

/** The primitive inside a brand. */
export function* coreOf(type: Type): Ask<Type> {
  if (!type.isIntersectionType()) return type;
  const parts = yield* type.getTypes.gen();
  return parts.find((part) => !(part.flags & (TypeFlags.Object | TypeFlags.NonPrimitive))) ?? type;
}

/** False only where something inside the structure shows that it was not written as `one`. */
export function* resembles(tracer: Tracer, type: Type, one: Leaf, depth = 0): Ask<boolean> {
  if (depth > MAX_DEPTH) return true;
  const { checker } = tracer.symbols;
  const pairs: [Type, Origin][] = [];
  if (type.isTupleType() || (yield* checker.isArrayType.gen(type))) {
    if (!elementsOf(one)) return one.kind === 'named';
    const types = yield* checker.getTypeArguments.gen(type as TypeReference);
    const origins = yield* elementOrigins(tracer, one);
    if (types.length !== origins.length) return origins.some((origin) => origin.length === 0);
    types.forEach((element, index) => pairs.push([element, origins[index]!]));
  } else {
    if (elementsOf(one)) return false;
    const members = yield* membersOf(tracer, one);
    if (members.length === 0) return true;
    const properties = yield* type.getProperties.gen();
    for (const property of properties) {
      const written = members.filter(({ name }) => name === property.name);
      if (written.length === 0) return false;
      pairs.push([yield* checker.getTypeOfSymbol.gen(property), yield* originOfMembers(tracer, written)]);
    }
    const [index] = yield* type.getIndexInfos.gen();
    const unnamed = members.filter(({ name }) => name === undefined).slice(0, 1);
    if (index) pairs.push([index.valueType, yield* originOfMembers(tracer, unnamed)]);
    else if (new Set(members.map(({ name }) => name)).size > properties.length) return false;
  }
  for (const [inner, origin] of pairs) if (!(yield* isWrittenAs(tracer, inner, origin, depth))) return false;
  return true;
}

function* isWrittenAs(tracer: Tracer, type: Type, origin: Origin, depth: number): Ask<boolean> {
  const isVague = (one: Leaf): boolean => one.doubtful === true || one.kind === 'value';
  if (origin.length === 0 || origin.some(isVague)) return true;
  if (type.flags & (TypeFlags.Any | TypeFlags.Unknown | TypeFlags.NonPrimitive)) return true;
  const members: Type[] = [];
  for (const member of yield* unionMembers(type)) {
    if (!(member.flags & TypeFlags.Undefined)) members.push(yield* coreOf(member));
  }
  const actual = new Set(members.map(labelOfType));
  const written = new Set(origin.flatMap((one) => labelsOfLeaf(one, origin)));
  if (actual.size !== written.size || [...actual].some((label) => !written.has(label))) return false;

  const structures = origin.filter((one) => !isPrimitive(one) && !isTemplate(one));
  for (const member of members.filter((one) => labelOfType(one) === STRUCTURE)) {
    let isFound = false;
    for (const one of structures) isFound ||= yield* resembles(tracer, member, one, depth + 1);
    if (!isFound) return false;
  }
  return true;
}

function labelOfType(type: Type): string {
  const value = literalOf(type);
  if (value !== undefined) return JSON.stringify(value);
  return type.flags & TypeFlags.StringLike
    ? 'string'
    : type.flags & TypeFlags.NumberLike
      ? 'number'
      : STRUCTURE;
}

function labelsOfLeaf(one: Leaf, origin: Origin): string[] {
  if (one.kind === 'literal') {
    const isFolded = origin.some((other) => other.kind === 'keyword' && covers(other, one));
    return isFolded ? [] : [JSON.stringify(one.value)];
  }
  if (one.kind !== 'keyword') return [isTemplate(one) ? 'string' : STRUCTURE];
  return one.name === 'undefined' ? [] : one.name === 'boolean' ? ['true', 'false'] : [one.name];
}
