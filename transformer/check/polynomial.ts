// How the time that a user's pattern takes grows with the text. Two loops that can share a run of characters try every
// way to divide it, and a pattern without `^` is like one that starts with a loop over any character.

import { createRequire } from 'node:module';
import type { CharSet, Concatenation, Element, NoParent } from 'refa';
import { remembered } from '../memoize.js';

/** Loading the library costs more than many a build, and most patterns can be passed without it. */
const load = createRequire(import.meta.url);

/** For two, three and four loops, the lengths that can be divided in some tens of millions of ways. */
const SAFE_LENGTHS = [10_000, 500, 200];
export const SAFE_FOR_ANY = 25;

/** A quantifier that may repeat more often than this counts as a loop. */
const MANY = 256;

/** One character of the pattern, and those that may follow it. An anchor has none, so no text leads through it. */
interface Place {
  readonly characters: CharSet;
  readonly next: Set<Place>;
}

interface Part {
  readonly first: readonly Place[];
  readonly last: readonly Place[];
  readonly mayBeEmpty: boolean;
}

const EMPTY: Part = { first: [], last: [], mayBeEmpty: true };

const lengths = new Map<string, number>();

/** The length of the longest text on which the pattern is sure to be quick, which is `Infinity` if it is linear. */
export function safeLengthFor(source: string): number {
  const loops = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/g, 'x').match(/[*+]|,(?:\d{3,})?\}/g)?.length ?? 0;
  const isAnchored = source.startsWith('^') && !source.includes('|');
  if (loops < (isAnchored ? 2 : 1)) return Infinity;
  return remembered(lengths, source, () => {
    const degree = degreeOf(placesOf(source));
    return degree < 2 ? Infinity : (SAFE_LENGTHS[degree - 2] ?? SAFE_FOR_ANY);
  });
}

/** The places from which a match can still fail, as only a failure makes the engine try again. */
function placesOf(source: string): Place[] {
  const { JS, CharSet: Characters } = load('refa') as typeof import('refa');
  const { expression, maxCharacter } = JS.Parser.fromLiteral({ source, flags: 'u' }).parse({
    simplify: false,
    backreferences: 'unknown',
  });
  const [any, none] = [Characters.all(maxCharacter), Characters.empty(maxCharacter)];
  const places: Place[] = [];
  const ends = new Set<Place>();
  let looksAround = false;
  const single = (characters: CharSet): Part => {
    const place = { characters, next: new Set<Place>() };
    places.push(place);
    return { first: [place], last: [place], mayBeEmpty: false };
  };
  const choice = (alternatives: readonly NoParent<Concatenation>[]): Part => {
    const parts = alternatives.map(({ elements }) => elements.map(partOf).reduce(joined, EMPTY));
    return {
      first: parts.flatMap(({ first }) => first),
      last: parts.flatMap(({ last }) => last),
      mayBeEmpty: parts.some(({ mayBeEmpty }) => mayBeEmpty),
    };
  };
  function partOf(element: NoParent<Element>): Part {
    if (element.type === 'CharacterClass') return single(element.characters);
    if (element.type === 'Unknown') return single(any);
    const inner = choice(element.alternatives);
    if (element.type === 'Alternation') return inner;
    if (element.type === 'Quantifier') {
      if (element.max > MANY) joined(inner, inner);
      return { ...inner, mayBeEmpty: inner.mayBeEmpty || element.min === 0 };
    }
    // The parser writes `^` and `$` as "no character before" and "no character after".
    const isAnchor =
      element.negate && inner.first.every((one) => one.characters.isAll && one.next.size === 0);
    if (isAnchor) {
      const anchor = single(none);
      if (element.kind === 'ahead') ends.add(anchor.first[0]!);
      return anchor;
    }
    // What a lookaround matches is a side road, from which the engine comes back.
    looksAround = true;
    return { ...EMPTY, first: inner.first };
  }
  const start = single(any);
  const whole = joined(joined(start, start), choice(expression.alternatives));
  // Nothing can fail after the last place, nor in a loop over any character that only `$` follows.
  const isSure = (place: Place): boolean =>
    whole.last.includes(place) ||
    (place.characters.isAll &&
      place.next.has(place) &&
      place.next.size === 2 &&
      whole.last.some((end) => ends.has(end) && place.next.has(end)));
  return looksAround ? places : places.filter((place) => !isSure(place));
}

function joined(before: Part, after: Part): Part {
  for (const { next } of before.last) for (const place of after.first) next.add(place);
  return {
    first: before.mayBeEmpty ? [...before.first, ...after.first] : before.first,
    last: after.mayBeEmpty ? [...before.last, ...after.last] : after.last,
    mayBeEmpty: before.mayBeEmpty && after.mayBeEmpty,
  };
}

/** The exponent of the running time: the longest chain of loops in which each can hand characters to the next. */
function degreeOf(places: readonly Place[]): number {
  const reach = new Map(
    places.map((place) => {
      const reached = new Set(place.next);
      for (const { next, characters } of reached)
        if (!characters.isEmpty) for (const one of next) reached.add(one);
      return [place, reached];
    }),
  );
  const leads = (from: Place, to: Place): boolean => reach.get(from)?.has(to) ?? false;
  const loops = places.filter((place) => leads(place, place));

  /** Whether one text can go round the first loop, from the first to the second, and round the second. */
  function share(from: Place, to: Place): boolean {
    const toward = ({ next }: Place, goal: Place): Place[] => [...next].filter((one) => leads(one, goal));
    const queue: [Place, Place, Place][] = [[from, from, to]];
    const seen = new Set<string>();
    for (const [a, b, c] of queue) {
      const steps = toward(a, from).flatMap((x) =>
        toward(b, to).flatMap((y) => toward(c, to).map((z): [Place, Place, Place] => [x, y, z])),
      );
      for (const [x, y, z] of steps) {
        const key = [x, y, z].map((one) => places.indexOf(one)).join();
        if (seen.has(key) || x.characters.intersect(y.characters).isDisjointWith(z.characters)) continue;
        if (x === from && y === to && z === to) return true;
        seen.add(key);
        queue.push([x, y, z]);
      }
    }
    return false;
  }

  // A place leads only to later ones, or back within its own loop.
  const degrees = new Map<Place, number>();
  for (const from of loops.toReversed()) {
    const later = [...degrees].filter(([to]) => leads(from, to) && !leads(to, from));
    degrees.set(from, Math.max(1, ...later.map(([to, degree]) => degree + Number(share(from, to)))));
  }
  return Math.max(1, ...degrees.values());
}
