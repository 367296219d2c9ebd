import { type Type, TypeFlags } from 'typescript/sync';
import type { Ask } from './requests.js';
import type { Primitive } from './syntax.js';

/** A type that is no union is its own only member. */
export function* unionMembers(type: Type): Ask<readonly Type[]> {
  return type.isUnionType() ? yield* type.getTypes.gen() : [type];
}

/** A type that is no intersection is its own only part. */
export function* intersectionParts(type: Type): Ask<readonly Type[]> {
  return type.isIntersectionType() ? yield* type.getTypes.gen() : [type];
}

export function isStructure(type: Type): boolean {
  return type.isObjectType() || type.isIntersectionType();
}

export function literalOf(type: Type): Primitive | undefined {
  if (type.flags & TypeFlags.Null) return null;
  return type.isLiteralType() && typeof type.value !== 'bigint' ? type.value : undefined;
}

/** The primitive inside a brand. */
export function* coreOf(type: Type): Ask<Type> {
  const parts = yield* intersectionParts(type);
  return parts.find((part) => !(part.flags & (TypeFlags.Object | TypeFlags.NonPrimitive))) ?? type;
}
