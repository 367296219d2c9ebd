// Gives each member of a checker's union its hints, and so its place in the source.

import { type Node, SyntaxKind } from 'typescript/ast';
import { ObjectFlags, type Type, TypeFlags } from 'typescript/sync';
import { groupBy } from '../group.js';
import { isInstalled } from '../project/locate.js';
import { type Ask, each } from '../project/requests.js';
import { coreOf, intersectionParts, isStructure, literalOf, unionMembers } from '../project/type-parts.js';
import { elementsOf } from './hint-members.js';
import { type Hint, type Hints, isClosed, isShape, isUnsure, type Shape } from './hint.js';
import type { Reading } from './reading.js';
import { constrains } from './tags.js';
import type { Pair } from './twins.js';

export interface Placed extends Pair {
  /** The hints that mention this member. */
  readonly own: Hints;
  /** The objects that a mapped type made it from. */
  readonly sources: Hints;
  /** Several structures were written that are this one to the real checker, and a mark may have chosen among them. */
  readonly isGuess?: boolean;
}

/** Narrows hints that fit a member by its declaration to those that also fit what is inside it. */
export type Refine = (pair: Pair, own: Hints) => Ask<Hints>;

/** Members without a hint stand where an opaque one is, or last. They keep the checker's order. */
export function* inSourceOrder(
  reader: Reading,
  pairs: readonly Pair[],
  hints: Hints,
  refine: Refine,
): Ask<Placed[]> {
  const present = pairs.filter(({ type }) => !(type.flags & TypeFlags.Undefined));
  const isSeveral = present.length > 1;
  const held = yield* membersOfNodes(reader, hints, isSeveral);
  const words = groupBy(hints, (one) =>
    one.kind === 'word' && one.from !== 'inside' ? one.text : undefined,
  );
  const others = words.get(undefined) ?? [];
  const isDoubted = pairs.some(({ marks }) => marks) && hints.some(isUnsure);
  const countOf = (type: Type): number => pairs.filter((one) => one.type === type).length;
  const placed = yield* each(pairs, function* (pair): Ask<Placed> {
    const value = literalOf(yield* coreOf(pair.type));
    const found =
      value === undefined
        ? yield* mentionsOf(reader, pair.type, others)
        : { own: words.get(String(value)) ?? [], sources: [] };
    const holds = (node: Node | undefined): boolean => held.get(node)?.has(pair.type) === true;
    let own: Hints = [...found.own, ...others.filter((one) => one.kind === 'opaque' && holds(one.type))];
    const isGuess = isDoubted && pair.type.isObjectType() && rivalsAmong(reader, own) > countOf(pair.type);
    if (!isSeveral) return { ...pair, own, sources: found.sources, isGuess };
    const isInPlace = ({ within }: Hint): boolean => !within || holds(within);
    own = preferring(preferring(own, isInPlace), (one) => hasSameConstraints(reader, pair, one));
    return { ...pair, own: yield* refine(pair, own), sources: preferring(found.sources, isInPlace), isGuess };
  });
  if (!isSeveral) return placed;

  const places = new Map(hints.map((one, index) => [one, index] as const).reverse());
  const used = new Set(placed.flatMap(({ own }) => own));
  const spare = hints.findIndex((one) => one.kind === 'opaque' && !used.has(one));
  const ranked = placed.map((one) => {
    const ranks = [...one.own, ...one.sources].map((mention) => places.get(mention)!).sort((a, b) => a - b);
    if (ranks.length === 0) ranks.push(spare >= 0 ? spare : hints.length);
    // The checker puts `null` first, and hardly anyone writes it there.
    return { one, ranks, isNull: one.type.flags & TypeFlags.Null };
  });
  const sorted = ranked
    .sort((a, b) => compare(a.ranks, b.ranks) || a.isNull - b.isNull)
    .map(({ one }) => one);
  const folded = groupBy(sorted, ({ foldedInto }) => foldedInto);
  return [...new Set(folded.get(undefined)!.flatMap((one) => [...(folded.get(one.type) ?? []), one]))];
}

/** The most structures of one outline that the project's own source writes out in full. */
function rivalsAmong({ symbols }: Reading, hints: Hints): number {
  const written = hints
    .filter(isShape)
    .filter((one) => !isInstalled(symbols.sourceOf(one.node).path) && isClosed(one.node, one.scope));
  const byLength = groupBy(written, (one) => elementsOf(one)?.length);
  return Math.max(0, ...[...byLength.values()].map((some) => new Set(some.map(({ node }) => node)).size));
}

function compare(a: readonly number[], b: readonly number[]): number {
  const index = a.findIndex((rank, at) => rank !== b[at]);
  return index < 0 || index >= b.length ? 0 : a[index]! - b[index]!;
}

export function preferring(hints: Hints, test: (one: Hint) => boolean): Hints {
  return hints.some(test) ? hints.filter(test) : hints;
}

export function hasSameConstraints({ marks }: Reading, pair: Pair, { notes }: Hint): boolean {
  if (!pair.marks) return true;
  const carried = notes.filter(({ doc }) => constrains(doc) && marks.carried('all').has(doc));
  return (
    carried.every(({ doc }) => pair.marks!.includes(doc)) && carried.length > 0 === pair.marks.length > 0
  );
}

/** The members of the types that only the checker can read. A lone member needs them only for a doc comment. */
function* membersOfNodes(
  { symbols }: Reading,
  hints: Hints,
  isSeveral: boolean,
): Ask<Map<Node | undefined, Set<Type>>> {
  const nodes = new Set<Node>();
  for (const one of hints) {
    if (one.kind === 'opaque' && one.type && (isSeveral || one.notes.length > 0)) nodes.add(one.type);
    if (one.within && isSeveral) nodes.add(one.within);
  }
  return new Map(
    yield* each([...nodes], function* (node) {
      return [node, new Set(yield* unionMembers(yield* symbols.typeOfNode(node)))] as const;
    }),
  );
}

/** The hints that have the keyword or the declaration of a type that is no literal. */
export function* mentionsOf(reader: Reading, type: Type, hints: Hints): Ask<Pick<Placed, 'own' | 'sources'>> {
  const core = yield* coreOf(type);
  const shapes = hints.filter(isShape);
  if (!isStructure(core)) {
    const templates = core.isTemplateLiteralType()
      ? shapes.filter(({ node }) => node.kind === SyntaxKind.TemplateLiteralType)
      : [];
    const name = KEYWORDS.find(([flags]) => core.flags & flags)?.[1];
    const keywords = hints.filter((one) => one.kind === 'keyword' && one.name === name);
    return { own: templates.length > 0 ? templates : keywords, sources: [] };
  }
  if (shapes.length === 0) return { own: [], sources: [] };
  const found = yield* each(yield* intersectionParts(type), (part) => shapesOf(reader, part, shapes));
  const [own, sources] = [
    new Set(found.flatMap((one) => one.own)),
    new Set(found.flatMap((one) => one.sources)),
  ];
  return {
    own: shapes.filter((one) => own.has(one)),
    sources: shapes.filter((one) => sources.has(one) && !own.has(one)),
  };
}

const KEYWORDS: readonly (readonly [TypeFlags, string])[] = [
  [TypeFlags.StringLike, 'string'],
  [TypeFlags.NumberLike, 'number'],
  [TypeFlags.BigIntLike, 'bigint'],
  [TypeFlags.NonPrimitive, 'object'],
  [TypeFlags.Any | TypeFlags.Unknown, 'unknown'],
];

function* shapesOf(
  { symbols }: Reading,
  type: Type,
  shapes: readonly Shape[],
): Ask<Pick<Placed, 'own' | 'sources'>> {
  const symbol = yield* type.getSymbol.gen();
  const isBuiltIn = symbol !== undefined && symbols.isBuiltIn(symbol);
  if (type.isTupleType() || symbols.isArray(symbol)) {
    const isAlike = ({ node }: Hint & Shape): boolean =>
      (node.kind === SyntaxKind.TupleType) === type.isTupleType();
    return { own: preferring(shapes.filter(elementsOf), (one) => isAlike(one as Shape)), sources: [] };
  }
  const declarations = isBuiltIn ? [] : symbols.declarationsOf(symbol);
  const own = shapes.filter((one) => (one.symbol ? one.symbol === symbol : declarations.includes(one.node)));
  if (!type.isMappedType() || !(type.objectFlags & ObjectFlags.Instantiated)) return { own, sources: [] };

  const properties = (yield* type.getProperties.gen()).filter((property) => !symbols.isBuiltIn(property));
  const homes = new Set(properties.flatMap((property) => symbols.declarationsOf(property)[0]?.parent ?? []));
  const isSource = (one: Shape): boolean =>
    one.symbol && symbols.isBuiltIn(one.symbol)
      ? /^(Record|Pick)$/.test(one.symbol.name) && homes.size === 0
      : (one.symbol ? symbols.declarationsOf(one.symbol) : [one.node]).some((node) => homes.has(node));
  const sources = shapes.filter(isSource);
  const isRecord = isBuiltIn && homes.size === 0;
  return isRecord ? { own: sources, sources: [] } : { own, sources };
}
