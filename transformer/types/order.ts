// Puts the members of a checker's union back in the order they were written.

import type { Type } from 'typescript/sync';
import { groupBy } from '../group.js';
import { type Ask, each } from '../project/requests.js';
import { unionMembers } from '../project/union-members.js';
import { type Gap, type Leaf, literalsIn, type Origin } from './origin.js';
import { literalOf } from './resemblance.js';

export interface Match {
  readonly type: Type;
  /** Several, where differently written members are one type to the checker. */
  readonly leaves: readonly Leaf[];
}

/** A gap that holds `member`, and its index among the origin's gaps. */
interface Holder {
  readonly member: Type;
  readonly gap: Gap;
  readonly index: number;
}

export type Holders = ReadonlyMap<Type, readonly Holder[]>;

export function* holdersOf({ gaps = [] }: Origin): Ask<Holders> {
  const holders = yield* each(gaps, function* (gap, index): Ask<Holder[]> {
    return (yield* unionMembers(gap.type)).map((member) => ({ member, gap, index }));
  });
  return groupBy(holders.flat(), ({ member }) => member);
}

/** Members whose place is unknown come last. Those that share a place keep the order they came in. */
export function inSourceOrder(matches: readonly Match[], origin: Origin, holders: Holders): readonly Match[] {
  if (matches.length <= 1) return matches;
  const { gaps = [] } = origin;
  const inGaps = new Set(gaps.flatMap(({ from, to }) => origin.slice(from, to)));
  const places = new Map(origin.map((one, index) => [one, index]));
  const values = origin.filter((one) => one.kind === 'value');
  const texts = new Set(values.flatMap(({ node }) => literalsIn(node)));
  const written = new Map([...texts].map((text, index) => [text, index]));
  // Inside a generic, a gap's type is not the instantiated one, so it seems to hold no member.
  const used = new Set(matches.flatMap(({ type }) => holders.get(type) ?? []).map(({ index }) => index));
  const spare = gaps.findIndex((_, index) => !used.has(index));
  // A gap's members follow its own leaves, and come before the next leaf.
  const endOf = (gap: number): number => gaps[gap]!.to - 1 + (gap + 1) / (gaps.length + 1);
  const unplaced = spare >= 0 ? endOf(spare) : values.length === 1 ? places.get(values[0]!)! : origin.length;

  const ranked = matches.map((match) => {
    const holder = holders.get(match.type)?.[0];
    // The `unknown` of one undecided condition covers the members of every other.
    const own = match.leaves.find(
      (one) => !inGaps.has(one) || (holder !== undefined && places.get(one)! >= holder.gap.from),
    );
    const leaf = own ?? (holder ? undefined : match.leaves[0]);
    const place = Math.min(leaf ? places.get(leaf)! : Infinity, holder ? endOf(holder.index) : Infinity);
    const rank = leaf && place === places.get(leaf) ? 0 : written.get(String(literalOf(match.type)));
    return { match, place: place === Infinity ? unplaced : place, rank: rank ?? Number.MAX_SAFE_INTEGER };
  });
  return ranked.sort((a, b) => a.place - b.place || a.rank - b.rank).map(({ match }) => match);
}
