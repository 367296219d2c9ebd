// Decides which doc comments a member has. Hints propose them, and the marks say which constraints are really there.

import { TypeFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { coreOf, literalOf, unionMembers } from '../project/type-parts.js';
import type { Note } from './hint.js';
import { type Doc, documented, LOST_CONSTRAINT, type TypeModel } from './model.js';
import type { Placed } from './order.js';
import type { Origin, Path, Reading } from './reading.js';
import { familyOfType, strandedAt } from './stranded.js';
import { constrains, CONSTRAINTS } from './tags.js';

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
  let isLost =
    member.isLost === true && !isLiteral && (yield* familyOfType(reader, member.type)) !== undefined;
  if (member.marks && !isLiteral) {
    const carried = reader.marks.carried(path.reach);
    const untrue = path.body && member.marks.length > 0 ? yield* reader.overwrites.in(path.body) : undefined;
    const marks = member.marks.filter((doc) => !untrue?.has(doc));
    const { kept, lost } = yield* strandedAt(reader, member, notes, origin, path);
    const isThere = (doc: Doc): boolean => !carried.has(doc) || marks.includes(doc) || kept.includes(doc);
    const arrived = [...later.flatMap((one) => one.notes), ...marks.map((doc) => ({ doc, lenient: true }))];
    notes = [
      ...outer.map((note) =>
        !note.lenient || isThere(note.doc) ? note : { doc: proseOf(note.doc), lenient: true },
      ),
      ...(first?.notes.filter(({ doc }) => isThere(doc)) ?? []),
      ...arrived.filter(({ doc }) => marks.includes(doc)),
      ...kept.map((doc) => ({ doc, lenient: true })),
    ];
    isLost ||=
      lost.length > 0 ||
      member.isGuess === true ||
      member.marks.some((doc) => !notes.some((note) => note.doc === doc));
  }
  if (isLiteral && outer.some(isMappedConstraint) && !(yield* isDeclared(reader, member, origin))) {
    const own = first?.notes ?? [];
    const isMeant = (note: Note): boolean =>
      !isMappedConstraint(note) || own.some(({ doc }) => doc === note.doc);
    notes = [
      ...outer.map((note) => (isMeant(note) ? note : { doc: proseOf(note.doc), lenient: true })),
      ...own,
    ];
  }
  const distinct = notes.filter(({ doc }, index) => notes.findIndex((note) => note.doc === doc) === index);
  const noted = distinct.reduceRight((inner, { doc, lenient }) => documented(inner, doc, lenient), model);
  return isLost ? documented(noted, LOST_CONSTRAINT, true) : noted;
}

function isMappedConstraint({ doc, lenient }: Note): boolean {
  return lenient && constrains(doc);
}

/** Whether the property had this literal before it was mapped. One that is put in its place takes none of its tags. */
function* isDeclared(
  { symbols }: Reading,
  { type, foldedInto }: Placed,
  { declaration, isTemplate }: Origin,
): Ask<boolean> {
  if ((foldedInto && !isTemplate) || type.flags & TypeFlags.Null) return true;
  const declared = yield* unionMembers(yield* symbols.checker.getTypeAtLocation.gen(declaration!));
  const cores = yield* each(declared, coreOf);
  return cores.map(literalOf).includes(literalOf(yield* coreOf(type)));
}

const prose = new WeakMap<Doc, Doc>();

/** A mapped type gave the property another type, which its constraints were not written for. */
function proseOf(doc: Doc): Doc {
  if (!constrains(doc)) return doc;
  if (!prose.has(doc))
    prose.set(doc, { ...doc, tags: doc.tags.filter(({ name }) => !CONSTRAINTS.has(name)) });
  return prose.get(doc)!;
}
