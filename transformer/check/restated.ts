// A property that a subtype declares again has none of its base's tags, although editors show them. A type that is
// looked up in a property or a variable may lack the tags of that place too.

import { type Alternative, asResult, membersOf } from '../types/alternatives.js';
import { LOST_CONSTRAINT, type SingleModel, type TypeModel } from '../types/model.js';
import { constraintsOf, familyOf } from '../types/tags.js';

/** Whether what this member restates is constrained in a way of which the member says nothing. */
export function dropsRestated(member: Alternative): boolean {
  return originalsOf(member).some((original) => drops(member, original, new Set()));
}

/** Whether an input is looked up in a field of a DTO whose decorators constrain it in a way that the input lacks. */
export function dropsDecorators(member: Alternative): boolean {
  const lacks = (field: Alternative): boolean =>
    field.type.kind === member.type.kind &&
    keywordsOf(field).some((one) => !keywordsOf(member).includes(one));
  return member.docs.some(
    ({ restates, isLookup }) =>
      isLookup && membersOf(restates!).some((field) => asResult(field) !== field && lacks(field)),
  );
}

function originalsOf(member: Alternative): TypeModel[] {
  const restatedBy = ({ docs }: Alternative): TypeModel[] => docs.flatMap(({ restates }) => restates ?? []);
  const originals = new Set(restatedBy(member));
  for (const original of originals)
    for (const earlier of membersOf(original).flatMap(restatedBy)) originals.add(earlier);
  return [...originals];
}

function drops(member: Alternative, original: TypeModel, seen: Set<SingleModel>): boolean {
  const { type } = member;
  const alike = membersOf(original).filter((one) => one.type.kind === type.kind);
  // A literal is as narrow as can be, and in a union one member of the original that allows as much is enough.
  if (type.kind === 'literal' || alike.length === 0) return false;
  const isNew = !seen.has(type) && seen.add(type);
  // Decorators have their own rule for what a subclass keeps.
  const keywords = keywordsOf(asResult(member));
  const dropsPart = ([part, inOriginal]: readonly [TypeModel, TypeModel]): boolean =>
    membersOf(part).some((one) => drops(one, inOriginal, seen));
  return alike.every(
    (other) =>
      keywordsOf(asResult(other)).some((keyword) => !keywords.includes(keyword)) ||
      (keywords.length === 0 && other.docs.includes(LOST_CONSTRAINT)) ||
      (isNew && partsOf(type, other.type).some(dropsPart)),
  );
}

/** An exclusive bound takes the place of an inclusive one, and the other way round. */
function keywordsOf({ type, docs }: Alternative): string[] {
  return Object.keys(constraintsOf(docs, familyOf(type))).map((keyword) =>
    keyword.replace('exclusiveM', 'm'),
  );
}

function partsOf(own: SingleModel, base: SingleModel): (readonly [TypeModel, TypeModel])[] {
  if (own === base) return [];
  if (own.kind === 'array' && base.kind === 'array') return [[own.element, base.element]];
  const [ours, theirs] = [own, base].map(childrenOf);
  return [...ours!].flatMap(([key, type]) => (theirs!.has(key) ? [[type, theirs!.get(key)!] as const] : []));
}

function childrenOf(type: SingleModel): Map<unknown, TypeModel> {
  if (type.kind === 'tuple') return new Map(type.head.entries());
  if (type.kind !== 'object') return new Map();
  return new Map<unknown, TypeModel>([
    ...type.indexes.map((index, position) => [position, index.type] as const),
    ...type.properties.map(({ name, type: value }) => [name, value] as const),
  ]);
}
