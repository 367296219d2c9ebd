import type { Type } from 'typescript/sync';
import type { Ask } from './requests.js';

/** A type that is no union is its own only member. */
export function* unionMembers(type: Type): Ask<readonly Type[]> {
  return type.isUnionType() ? yield* type.getTypes.gen() : [type];
}
