// Pairs the members of a checker's type with the leaves of its origin.

import { SyntaxKind } from 'typescript/ast';
import { type Type, TypeFlags } from 'typescript/sync';
import { groupBy } from '../group.js';
import { type Ask, each } from '../project/requests.js';
import type { Primitive } from '../project/syntax.js';
import { holdersOf, inSourceOrder, type Match } from './order.js';
import { covers, type Gap, isPrimitive, type Leaf, type Origin, partsOf } from './origin.js';
import type { Reading } from './reading.js';
import { coreOf, literalOf, resembles } from './resemblance.js';
import { elementsOf } from './trace-members.js';
import { isTemplate } from './trace-operators.js';

/** The members in source order. */
export function* matchMembers(
  reader: Reading,
  members: readonly Type[],
  origin: Origin,
): Ask<readonly Match[]> {
  // The checker puts `null` first, and hardly anyone writes it there.
  members = members.toSorted((a, b) => (a.flags & TypeFlags.Null) - (b.flags & TypeFlags.Null));
  const holders = yield* holdersOf(origin);
  if (origin.length === 0) {
    return inSourceOrder(
      members.map((type) => ({ type, leaves: [] })),
      origin,
      holders,
    );
  }
  const cores = yield* each(members, coreOf);
  const structures = origin.filter((one) => !isPrimitive(one) && !isTemplate(one) && one.kind !== 'value');
  const isStructure = (type: Type): boolean => type.isObjectType() || type.isIntersectionType();
  const isOnlyPair = structures.length === 1 && cores.filter(isStructure).length === 1;
  const byValue = literalsByValue(origin);
  const templates = origin.filter(isTemplate);

  const matches = yield* each(members, function* (type, index): Ask<Match> {
    const core = cores[index]!;
    if (isStructure(core)) {
      return { type, leaves: isOnlyPair ? structures : yield* structureLeaves(reader, core, structures) };
    }
    const value = literalOf(core);
    const literals = value === undefined ? undefined : (byValue.get(value) ?? byValue.get(String(value)));
    if (literals) return { type, leaves: literals };
    if (core.isTemplateLiteralType() && templates.length > 0) {
      return { type, leaves: yield* structureLeaves(reader, core, templates) };
    }
    const shape: Leaf = {
      ...(value === undefined ? keywordOf(core) : { kind: 'literal', value }),
      notes: [],
    };
    return { type, leaves: origin.filter((one) => one.kind === 'keyword' && covers(one, shape)) };
  });

  const values = origin.filter((one) => one.kind === 'value');
  // Leaves that could not be told apart must not lend their tags to each other's types.
  const claims = new Map<Leaf, number>();
  for (const one of matches.flatMap(({ leaves }) => leaves)) claims.set(one, (claims.get(one) ?? 0) + 1);
  const isShared = (one: Leaf): boolean => !isPrimitive(one) && claims.get(one)! > 1;
  const distinct = matches.map((match) =>
    match.leaves.length > 1 ? { ...match, leaves: match.leaves.filter((one) => !isShared(one)) } : match,
  );
  const sorted = inSourceOrder(distinct, origin, holders);
  if (values.length === 0) return sorted;
  return yield* each(sorted, (match) => {
    const gaps = holders.get(match.type)?.map(({ gap }) => gap);
    return withValue(match, gaps ? valuesInAll(gaps, origin) : values, values);
  });
}

/** None where two written members are one type, since the tags of either would narrow the other. */
function valuesInAll(gaps: readonly Gap[], origin: Origin): Leaf[] {
  const from = gaps.reduce((latest, gap) => Math.max(latest, gap.from), 0);
  const to = gaps.reduce((earliest, gap) => Math.min(earliest, gap.to), origin.length);
  return origin.slice(from, to).filter((one) => one.kind === 'value');
}

/** A member that no syntax accounts for comes from the only value near it, or from the one whose literal declares it. */
function* withValue(match: Match, near: readonly Leaf[], values: readonly Leaf[]): Ask<Match> {
  if (match.leaves.length > 0) return match;
  if (near.length === 1) return { ...match, leaves: near };
  if (!match.type.isObjectType()) return match;
  const literal = (yield* match.type.getSymbol.gen())?.valueDeclaration;
  if (literal?.kind !== SyntaxKind.ObjectLiteralExpression) return match;
  const node = literal.resolve();
  return {
    ...match,
    leaves: values.filter((one) => one.kind === 'value' && one.literal === node).slice(0, 1),
  };
}

function literalsByValue(origin: Origin): Map<Primitive, Leaf[]> {
  return groupBy(
    origin.filter((one) => one.kind === 'literal'),
    ({ value }) => value,
  );
}

function keywordOf({ flags }: Type): { kind: 'keyword'; name: string } {
  const names: [TypeFlags, string][] = [
    [TypeFlags.StringLike, 'string'],
    [TypeFlags.NumberLike, 'number'],
    [TypeFlags.Undefined, 'undefined'],
    [TypeFlags.NonPrimitive, 'object'],
  ];
  return { kind: 'keyword', name: names.find(([flag]) => flags & flag)?.[1] ?? 'unknown' };
}

function* structureLeaves(reader: Reading, type: Type, candidates: readonly Leaf[]): Ask<Leaf[]> {
  const { symbols } = reader;
  const { checker } = symbols;
  const written = yield* each(candidates, function* (one) {
    return one.kind === 'syntax' || one.kind === 'named' ? yield* symbols.typeOfNode(one.node) : undefined;
  });
  const same = candidates.filter((_, index) => written[index] === type);
  if (same.length > 0) return same;

  // Inside a generic the written type is not the instantiated one, but their declarations agree.
  const parts = type.isIntersectionType() ? yield* type.getTypes.gen() : [type];
  const declared = (yield* each(parts, (part) => part.getSymbol.gen())).filter(
    (symbol) => symbol !== undefined,
  );
  const isList = type.isTupleType() || (yield* checker.isArrayType.gen(type));
  const isPart = (part: Leaf): boolean => {
    if (elementsOf(part)) return isList;
    if (part.kind === 'named') return declared.includes(part.symbol);
    if (part.kind !== 'syntax') return false;
    if (isTemplate(part)) return type.isTemplateLiteralType();
    return declared.some(
      (symbol) =>
        !symbols.isBuiltIn(symbol) === !symbols.isInDefaultLibrary(part.node) &&
        symbols.declarationsOf(symbol).includes(part.node),
    );
  };
  const alike = candidates.filter((one) => {
    const isClosed = (one.kind === 'syntax' || one.kind === 'named') && one.scope.size === 0;
    return !isClosed && partsOf(one).every(isPart);
  });
  if (alike.length <= 1 || type.isTemplateLiteralType()) return alike.length === 1 ? alike : [];
  const verdicts = yield* each(alike, (one) => resembles(reader.trace(), type, one));
  return alike.filter((_, index) => verdicts[index]);
}
