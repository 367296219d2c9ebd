// A property that an interface or a class declares again has none of its base's tags, although editors show them.

import { type Alternative, membersOf } from '../types/alternatives.js';
import type { SingleModel, TypeModel } from '../types/model.js';
import { constraintsOf, familyOf } from '../types/tags.js';

/** Whether a base constrains this property in a way of which its own declaration says nothing. */
export function dropsInherited(type: TypeModel): boolean {
  return basesOf(type).some((base) => drops(type, base, new Set()));
}

function basesOf(type: TypeModel): TypeModel[] {
  if (type.kind !== 'documented') return [];
  const base = type.doc.redeclares;
  return [...(base ? [base, ...basesOf(base)] : []), ...basesOf(type.type)];
}

function drops(own: TypeModel, base: TypeModel, seen: Set<SingleModel>): boolean {
  const inherited = membersOf(base);
  return membersOf(own).some((member) => {
    const { type } = member;
    const alike = inherited.filter((one) => one.type.kind === type.kind);
    // A literal is as narrow as can be, and in a union one member of the base that allows as much is enough.
    if (type.kind === 'literal' || alike.length === 0) return false;
    const isNew = !seen.has(type) && seen.add(type);
    return alike.every(
      (other) =>
        keywordsOf(other).some((keyword) => !keywordsOf(member).includes(keyword)) ||
        (isNew && partsOf(type, other.type).some(([part, inBase]) => drops(part, inBase, seen))),
    );
  });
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
