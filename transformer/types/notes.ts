// Decides which doc comments a member has. Hints propose them, and the marks say which constraints are really there.

import { type Ask } from '../project/requests.js';
import { coreOf, literalOf } from '../project/type-parts.js';
import type { Note } from './hint.js';
import { type Doc, documented, LOST_CONSTRAINT, type TypeModel } from './model.js';
import type { Placed } from './order.js';
import type { Origin, Path, Reading } from './reading.js';
import { constrains, CONSTRAINTS } from './tags.js';
import { TypeFlags, type TypeReference } from 'typescript/sync';

export function* withNotes(
  reader: Reading,
  model: TypeModel,
  member: Placed,
  origin: Origin,
  path: Path,
): Ask<TypeModel> {
  const { notes: outer = [] } = origin;
  const [first, ...later] = member.own;
  // Without a twin, only the hints give comments. The last hint is used, as the first may be the test of a conditional
  // type.
  let notes = [
    ...outer,
    ...((member.isLost ? member.own.findLast(({ kind }) => kind !== 'opaque') : first)?.notes ?? []),
  ];
  const core = yield* coreOf(member.type);
  // A literal takes no mark, as a constraint cannot narrow one value.
  const isLiteral = literalOf(core) !== undefined;
  let isLost = member.isLost === true && !isLiteral && (yield* canBeConstrained(reader, member));
  if (member.marks && !isLiteral) {
    const carried = reader.marks.carried(path.reach);
    const marks = path.isComputed ? [] : member.marks;
    const proposed = notes.filter(({ doc }) => carried.has(doc));
    const areKept =
      path.isComputed || (proposed.length > 0 && (yield* isRebuiltArray(reader, member, proposed, path)));
    const isThere = (doc: Doc): boolean => !carried.has(doc) || marks.includes(doc) || areKept;
    const arrived = [...later.flatMap((one) => one.notes), ...marks.map((doc) => ({ doc, lenient: true }))];
    notes = [
      ...outer.map((note) => (isThere(note.doc) ? note : { doc: proseOf(note.doc), lenient: true })),
      ...(first?.notes.filter(({ doc }) => isThere(doc)) ?? []),
      ...arrived.filter(({ doc }) => marks.includes(doc)),
    ];
    isLost ||= member.marks.some((doc) => !notes.some((note) => note.doc === doc));
  }
  const distinct = notes.filter(({ doc }, index) => notes.findIndex((note) => note.doc === doc) === index);
  const noted = distinct.reduceRight((inner, { doc, lenient }) => documented(inner, doc, lenient), model);
  return isLost ? documented(noted, LOST_CONSTRAINT, true) : noted;
}

function* canBeConstrained({ symbols }: Reading, { type }: Placed): Ask<boolean> {
  if ((yield* coreOf(type)).flags & (TypeFlags.StringLike | TypeFlags.NumberLike)) return true;
  return yield* symbols.checker.isArrayLikeType.gen(type);
}

/**
 * A deep helper takes an array apart (`T extends (infer E)[] ? Deep<E>[] : …`), which drops the array's mark. The
 * new array is still the one that the tags were written for, unless that has become its element.
 */
function* isRebuiltArray(
  reader: Reading,
  { type, twin, marks }: Placed,
  notes: readonly Note[],
  path: Path,
): Ask<boolean> {
  if (marks!.length > 0 || !(yield* reader.symbols.checker.isArrayType.gen(type))) return false;
  const [element] = twin!.isTypeReference()
    ? yield* reader.marks.view.checker.getTypeArguments.gen(twin as TypeReference)
    : [];
  const inside = element ? yield* reader.twins.marksOn(element, path.reach) : [];
  return !notes.some(({ doc }) => inside.includes(doc));
}

const prose = new WeakMap<Doc, Doc>();

/** A mapped type gave the property another type, which its constraints were not written for. */
function proseOf(doc: Doc): Doc {
  if (!constrains(doc)) return doc;
  if (!prose.has(doc))
    prose.set(doc, { ...doc, tags: doc.tags.filter(({ name }) => !CONSTRAINTS.has(name)) });
  return prose.get(doc)!;
}
