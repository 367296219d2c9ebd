import { type Type, TypeFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';

const ANYTHING = '[\\s\\S]*';
const RADIX = '0[xX][\\da-fA-F]+|0[oO][0-7]+|0[bB][01]+';
const NUMBER = `(?:[+-]?(?:\\d+(?:\\.\\d*)?|\\.\\d+)(?:[eE][+-]?\\d+)?|${RADIX})`;
const BIGINT = `-?(?:0|[1-9]\\d*|${RADIX})`;

/** A key of a `number` index signature is a number as `String` writes it. */
export const NUMBER_KEY = '^(?:0|-?(?:[1-9]\\d*(?:\\.\\d*[1-9])?|0\\.\\d*[1-9])(?:e[+-]\\d+)?)$';

/** For each of the intrinsic string types, the characters that it does not allow, and whether only in first place. */
const CASES: Readonly<Record<string, readonly [property: string, isFirstOnly: boolean]>> = {
  Uppercase: ['Changes_When_Uppercased', false],
  Lowercase: ['Changes_When_Lowercased', false],
  Capitalize: ['Changes_When_Uppercased', true],
  Uncapitalize: ['Changes_When_Lowercased', true],
};

/** The patterns that all match exactly the strings of a template literal type or of `Uppercase<string>`. */
export function* patternsOf(type: Type): Ask<string[]> {
  const own = `^${yield* sourceOf(type)}$`;
  if (!type.isStringMappingType()) return [own];
  const target = yield* type.getTarget.gen();
  return target.isStringMappingType() ? [own, ...(yield* patternsOf(target))] : [own];
}

/**
 * `end` is the text after a hole that is not the last. The checker ends the hole where that text first occurs, and
 * after one character if it is empty. Doing the same keeps matching linear.
 */
function* sourceOf(type: Type, end?: string): Ask<string> {
  if (type.flags & (TypeFlags.Number | TypeFlags.BigInt)) {
    const source = type.flags & TypeFlags.Number ? NUMBER : BIGINT;
    if (end === '') return '\\d';
    // Only text that looks like more digits leaves it open where the number ends.
    const mayContinue = end !== undefined && /^[\da-f]+$/i.test(end);
    return mayContinue
      ? source.replace(/\[\\da-fA-F\]|\[0-7\]|\[01\]|\\d/g, (digit) => unless(end, digit))
      : source;
  }
  if (type.isStringMappingType()) {
    const target = yield* type.getTarget.gen();
    if (target.isTemplateLiteralType()) return yield* sourceOf(target);
    const [property, isFirstOnly] = CASES[(yield* type.getSymbol.gen())!.name]!;
    const character = characterBefore(end, property);
    if (end === '') return character;
    return isFirstOnly ? `(?:${character}${characterBefore(end)}*)?` : `${character}*`;
  }
  if (type.isIntersectionType()) {
    const primitive = (yield* type.getTypes.gen()).find((part) => !part.isObjectType());
    if (primitive) return yield* sourceOf(primitive, end);
  }
  if (!type.isTemplateLiteralType()) return characterBefore(end) + (end === '' ? '' : '*');
  const holes = yield* type.getTypes.gen();
  // If anything may follow, the first way to end the hole before it succeeds, so that hole needs no lookahead.
  const isOpenEnded = type.texts.at(-1) === '' && (holes.at(-1)!.flags & TypeFlags.String) !== 0;
  const parts = yield* each(holes, function* (hole, index) {
    const next = type.texts[index + 1]!;
    const free = yield* sourceOf(hole);
    const needsNoBound =
      isOpenEnded && index === holes.length - 2 && (free !== ANYTHING || next.length !== 1);
    return (needsNoBound || index === holes.length - 1 ? free : yield* sourceOf(hole, next)) + escape(next);
  });
  return escape(type.texts[0]!) + parts.join('');
}

/** One character that does not begin `end`, and does not have the Unicode property. */
function characterBefore(end: string | undefined, property?: string): string {
  if (end?.length === 1) return `[^${property ? `\\p{${property}}` : ''}${escape(end)}]`;
  const character = property ? `\\P{${property}}` : '[\\s\\S]';
  return end ? unless(end, character) : character;
}

const unless = (end: string, character: string): string => `(?:(?!${escape(end)})${character})`;

function escape(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}
