// Decides which doc comments a member has. Hints propose them, and the marks say which constraints are really there.

import { type Ask, each } from '../project/requests.js';
import { coreOf, isStructure, literalOf, unionMembers } from '../project/type-parts.js';
import type { Note } from './hint.js';
import { type Doc, documented, LOST_CONSTRAINT, type TypeModel } from './model.js';
import type { Placed } from './order.js';
import type { Origin, Path, Reading } from './reading.js';
import { constrains, CONSTRAINTS } from './tags.js';
import { type Type, TypeFlags } from 'typescript/sync';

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
  let isLost = member.isLost === true && !isLiteral && (yield* canBeConstrained(reader, member.type));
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
    const written = new Set([...outer, ...origin.hints.flatMap((one) => one.notes)].map(({ doc }) => doc));
    for (const doc of written) {
      if (isLost || path.isComputed || !carried.has(doc) || notes.some((note) => note.doc === doc)) continue;
      isLost =
        (yield* isLeftBehind(reader, doc, member.type)) && !(yield* isOnAnyMember(reader, doc, origin, path));
    }
  }
  const distinct = notes.filter(({ doc }, index) => notes.findIndex((note) => note.doc === doc) === index);
  const noted = distinct.reduceRight((inner, { doc, lenient }) => documented(inner, doc, lenient), model);
  return isLost ? documented(noted, LOST_CONSTRAINT, true) : noted;
}

function* canBeConstrained({ symbols }: Reading, type: Type): Ask<boolean> {
  if ((yield* coreOf(type)).flags & (TypeFlags.StringLike | TypeFlags.NumberLike)) return true;
  return yield* symbols.checker.isArrayLikeType.gen(type);
}

function* isOnAnyMember({ twins }: Reading, doc: Doc, origin: Origin, { reach }: Path): Ask<boolean> {
  return (yield* each(yield* origin.twins(), (twin) => twins.marksOn(twin, reach))).flat().includes(doc);
}

/**
 * Whether a helper took apart the type that had the mark, and made `type` of its inside. A constraint on an object, as
 * on Kysely's `Generated<number>`, can only be meant for that. So can one on a list that has become an interface.
 */
function* isLeftBehind(reader: Reading, doc: Doc, type: Type): Ask<boolean> {
  const { symbols } = reader;
  const { checker } = symbols;
  if (!(yield* canBeConstrained(reader, type))) return false;
  const members = yield* unionMembers(yield* checker.getTypeAtLocation.gen(reader.marks.declarationOf(doc)));
  const any = function* (test: (one: Type) => Ask<boolean>): Ask<boolean> {
    return (yield* each(members, test)).includes(true);
  };
  if (yield* any((one) => checker.isArrayLikeType.gen(one)))
    return type.isObjectType() && !type.isTupleType() && !(yield* checker.isArrayType.gen(type));
  // A `Date` takes a `@format` itself.
  const takesTags = function* (one: Type): Ask<boolean> {
    const symbol = yield* one.getSymbol.gen();
    return (symbol !== undefined && symbols.isBuiltIn(symbol)) || (yield* canBeConstrained(reader, one));
  };
  return members.some(isStructure) && !(yield* any(takesTags));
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
  if (marks!.length > 0 || type.isTupleType() || !(yield* reader.symbols.checker.isArrayLikeType.gen(type)))
    return false;
  const element = yield* twin!.getNumberIndexType.gen();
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
