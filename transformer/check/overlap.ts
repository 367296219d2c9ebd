// Whether an argument can ever equal a part of a result, as `requiresProducerReference` demands. The runtime compares
// JSON, so brands and constraints do not count. Where it is in doubt, it says yes.

import { alternativesOf } from '../types/alternatives.js';
import { type ObjectModel, type SingleModel, type TypeModel, unionOf } from '../types/model.js';

/** Deeper parts are taken to overlap, which also ends the comparison of recursive types. */
const MAX_DEPTH = 2;

function membersOf(type: TypeModel): SingleModel[] {
  return alternativesOf(type).present.map((member) => member.type);
}

function childrenOf(type: SingleModel): TypeModel[] {
  if (type.kind === 'array') return [type.element];
  if (type.kind === 'tuple') return [...type.head, ...(type.rest ? [type.rest] : []), ...type.tail];
  return type.kind === 'object' ? [...type.properties, ...type.indexes].map((one) => one.type) : [];
}

/** With `isAnywhere` the argument may also equal a value inside `produced`. */
export function canMeet(argument: TypeModel, produced: TypeModel, isAnywhere: boolean): boolean {
  // The runtime does not check a `null`, so that meets nothing.
  const wanted = membersOf(argument).filter((type) => type.kind !== 'literal' || type.value !== null);
  const found = new Set(membersOf(produced));
  for (const type of found) {
    if (wanted.some((one) => mayEqual(one, type, 0))) return true;
    if (isAnywhere) for (const member of childrenOf(type).flatMap(membersOf)) found.add(member);
  }
  return wanted.length === 0;
}

/** Gives nothing for a type that may be any JSON. */
function jsonKindOf(type: SingleModel): string | undefined {
  if (type.kind === 'literal') return type.value === null ? 'null' : typeof type.value;
  if (type.kind === 'native') return type.name === 'Blob' ? undefined : 'string';
  if (type.kind === 'tuple') return 'array';
  return ['string', 'number', 'array', 'object'].find((kind) => kind === type.kind);
}

function mayEqual(a: SingleModel, b: SingleModel, depth: number): boolean {
  const [kind, other] = [jsonKindOf(a), jsonKindOf(b)];
  if (!kind || !other) return true;
  if (kind !== other) return false;
  if (a.kind === 'literal' && b.kind === 'literal') return a.value === b.value;
  if (depth === MAX_DEPTH) return true;
  const overlap = (one: TypeModel, two: TypeModel): boolean =>
    membersOf(one).some((x) => membersOf(two).some((y) => mayEqual(x, y, depth + 1)));
  if (kind === 'array') return overlap(unionOf(childrenOf(a)), unionOf(childrenOf(b)));
  if (a.kind !== 'object' || b.kind !== 'object') return true;
  const hasRequired = (from: ObjectModel, to: ObjectModel): boolean =>
    from.properties.every(({ name, type, optional }) => {
      if (optional || alternativesOf(type).optional) return true;
      const twin = to.properties.find((one) => one.name === name);
      return twin ? overlap(type, twin.type) : to.indexes.length > 0 || to.properties.length === 0;
    });
  return hasRequired(a, b) && hasRequired(b, a);
}
