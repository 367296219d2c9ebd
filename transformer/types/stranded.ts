// The constraints that were written for a type and whose marks did not arrive with it. Each is put back, is reported as
// lost, or belongs to a part of the type that a helper left out.

import { isTupleTypeNode } from 'typescript/ast';
import { type Type, TypeFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { annotationOf } from '../project/syntax.js';
import { coreOf, isStructure, literalOf, unionMembers } from '../project/type-parts.js';
import { type Hint, isShape, isUnsure, NO_SCOPE, type Note } from './hint.js';
import { inputsAt, writtenAs } from './inputs.js';
import type { Doc } from './model.js';
import type { Placed } from './order.js';
import type { Origin, Path, Reading } from './reading.js';
import { type Family, fitsFamily } from './tags.js';

type Fate = 'kept' | 'lost' | undefined;

/** `proposed` are the notes that the member would have if it had been written out. */
export function* strandedAt(
  reader: Reading,
  member: Placed,
  proposed: readonly Note[],
  origin: Origin,
  { reach }: Path,
): Ask<Record<'kept' | 'lost', Doc[]>> {
  const family = yield* familyOfType(reader, member.type);
  if (!family) return { kept: [], lost: [] };
  const carried = reader.marks.carried(reach);
  const isMissing = (doc: Doc): boolean => carried.has(doc) && !member.marks!.includes(doc);
  const docsOf = (notes: readonly Note[]): Doc[] => notes.map(({ doc }) => doc).filter(isMissing);
  const among = (test: (one: Hint) => boolean): Doc[] =>
    docsOf(origin.hints.filter(test).flatMap(({ notes }) => notes));
  const marksOf = function* (types: Ask<readonly Type[]>): Ask<Doc[]> {
    return (yield* each(yield* types, (type) => reader.twins.marksOn(type, reach))).flat();
  };
  // Where a template names a tagged primitive only in a branch, it has nothing that could take the mark off.
  const options = origin.isTemplate && family !== 'array' ? among(({ kind }) => kind === 'keyword') : [];
  // A member with marks of its own was meant to take another type's place, unless a mark chose it.
  const taken =
    member.marks!.length > 0
      ? []
      : [
          ...among((one) => one.kind === 'given' && !isUnsure(one)),
          ...(yield* marksOf(inputsAt(origin)(reader.marks.view))).filter((doc) => !options.includes(doc)),
        ];
  const own = docsOf(proposed);
  const missing = [...new Set([...own, ...taken, ...among(() => true)])];
  const elsewhere = missing.length > 0 ? yield* marksOf(origin.twins()) : [];
  const given = [...taken, ...among(isUnsure)];
  const fates = yield* each(missing, function* (doc): Ask<Fate> {
    if (elsewhere.includes(doc) && !own.includes(doc)) return undefined;
    const tagged = yield* unionMembers(
      yield* reader.symbols.checker.getTypeAtLocation.gen(reader.marks.declarationOf(doc)),
    );
    const families = yield* each(tagged, (type) => familyOfType(reader, type));
    const list = tagged[families.indexOf('array')];
    if (family === 'array' && list) {
      if (yield* isNestedWith(reader, member, list, doc, reach)) return undefined;
      if (yield* isAnotherList(reader, member, doc)) return undefined;
      // A deep helper takes an array apart (`T extends (infer E)[] ? Deep<E>[] : …`), which drops the array's mark.
      const isRebuilt = member.marks!.length === 0 && !member.type.isTupleType();
      if (isRebuilt && taken.includes(doc)) return 'kept';
      return given.includes(doc) ? 'lost' : undefined;
    }
    if (list || elsewhere.includes(doc)) return undefined;
    // A constraint on an object, as on Kysely's `Generated<number>`, can only be meant for what is inside it.
    const isWrapper = !families.some(Boolean) && tagged.some(isStructure);
    return isWrapper || (given.includes(doc) && fitsFamily(doc, family)) ? 'lost' : undefined;
  });
  const met = (fate: Fate): Doc[] => missing.filter((_, index) => fates[index] === fate);
  return { kept: met('kept'), lost: met('lost') };
}

/** Whether a property that no declaration is known for has the name of a tagged column, and a type that its tags fit. */
export function* isOfTaggedColumn(reader: Reading, name: string, type: Type, { source }: Path): Ask<boolean> {
  const docs = yield* reader.marks.onColumns(name, source);
  const members = docs.length > 0 ? yield* unionMembers(type) : [];
  const families = yield* each(
    members.filter((one) => literalOf(one) === undefined),
    (one) => familyOfType(reader, one),
  );
  return families.some((family) => family && docs.some((doc) => fitsFamily(doc, family)));
}

/** Gives nothing for a type that no constraint fits. */
export function* familyOfType({ symbols }: Reading, type: Type): Ask<Family | undefined> {
  const { flags } = yield* coreOf(type);
  if (flags & TypeFlags.StringLike) return 'string';
  if (flags & TypeFlags.NumberLike) return 'number';
  if (flags & TypeFlags.BigInt) return 'bigint';
  if (!isStructure(type)) return undefined;
  const symbol = yield* type.getSymbol.gen();
  if (symbol?.name === 'Date' && symbols.isBuiltIn(symbol)) return 'Date';
  return (yield* symbols.checker.isArrayLikeType.gen(type)) ? 'array' : undefined;
}

/** Whether the member is a list that is written out, and not in the declaration that has the tags. */
function* isAnotherList(reader: Reading, member: Placed, doc: Doc): Ask<boolean> {
  // A tuple may spread the tagged list.
  const written = (yield* writtenAs(member, reader.marks.view)).filter(({ node }) => !isTupleTypeNode(node));
  if (written.length === 0) return false;
  const tagged = yield* reader.walk().hints(annotationOf(reader.marks.declarationOf(doc)), NO_SCOPE);
  const nodes = new Set(tagged.filter(isShape).map(({ node }) => node));
  return !written.some(({ node, notes }) => nodes.has(node) || notes.some((note) => note.doc === doc));
}

/** Whether the member is an element of the tagged list, or holds that list as its own element. */
function* isNestedWith(
  { symbols, twins }: Reading,
  member: Placed,
  list: Type,
  doc: Doc,
  reach: Path['reach'],
): Ask<boolean> {
  const element = yield* member.twin!.getNumberIndexType.gen();
  for (const inside of element ? yield* unionMembers(element) : [])
    if ((yield* twins.marksOn(inside, reach)).includes(doc)) return true;
  const lists = new Set([list]);
  for (const outer of lists) {
    const inner = yield* outer.getNumberIndexType.gen();
    for (const type of inner ? yield* unionMembers(inner) : [])
      if (lists.size < MAX_LISTS && (yield* symbols.checker.isArrayType.gen(type))) lists.add(type);
  }
  return member.type !== list && lists.has(member.type);
}

/** A generic list may hold ever new ones. */
const MAX_LISTS = 32;
