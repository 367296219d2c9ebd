import { type Type, TypeFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';

const ANYTHING = '[\\s\\S]*';
const RADIX = '0[xX][\\da-fA-F]+|0[oO][0-7]+|0[bB][01]+';
const NUMBER = `(?:[+-]?(?:\\d+(?:\\.\\d*)?|\\.\\d+)(?:[eE][+-]?\\d+)?|${RADIX})`;
const BIGINT = `-?(?:0|[1-9]\\d*|${RADIX})`;

/** A key of a `number` index signature is a number as `String` writes it. */
export const NUMBER_KEY = '^(?:0|-?(?:[1-9]\\d*(?:\\.\\d*[1-9])?|0\\.\\d*[1-9])(?:e[+-]\\d+)?)$';

const CASES: Readonly<Record<string, string>> = {
  Uppercase: '\\P{Changes_When_Uppercased}*',
  Lowercase: '\\P{Changes_When_Lowercased}*',
  Capitalize: `(?:\\P{Changes_When_Uppercased}${ANYTHING})?`,
  Uncapitalize: `(?:\\P{Changes_When_Lowercased}${ANYTHING})?`,
};

/** The patterns that all match exactly the strings of a template literal type or of `Uppercase<string>`. */
export function* patternsOf(type: Type): Ask<string[]> {
  const own = `^${yield* sourceOf(type)}$`;
  if (!type.isStringMappingType()) return [own];
  const target = yield* type.getTarget.gen();
  return target.isStringMappingType() ? [own, ...(yield* patternsOf(target))] : [own];
}

function* sourceOf(type: Type): Ask<string> {
  if (type.flags & TypeFlags.Number) return NUMBER;
  if (type.flags & TypeFlags.BigInt) return BIGINT;
  if (type.isStringMappingType()) {
    const target = yield* type.getTarget.gen();
    if (target.isTemplateLiteralType()) return yield* sourceOf(target);
    return CASES[(yield* type.getSymbol.gen())!.name]!;
  }
  if (type.isIntersectionType()) {
    const primitive = (yield* type.getTypes.gen()).find((part) => !part.isObjectType());
    return primitive ? yield* sourceOf(primitive) : ANYTHING;
  }
  if (!type.isTemplateLiteralType()) return ANYTHING;
  const holes = yield* each(yield* type.getTypes.gen(), sourceOf);
  const parts = holes.map((hole, index) => {
    const next = type.texts[index + 1]!;
    const isBounded = hole === ANYTHING && next !== '' && index < holes.length - 1;
    return (isBounded ? upTo(next) : hole) + escape(next);
  });
  return escape(type.texts[0]!) + parts.join('');
}

/** The checker ends a hole at the first delimiter. Doing the same keeps matching linear. */
function upTo(delimiter: string): string {
  return delimiter.length === 1 ? `[^${escape(delimiter)}]*` : `(?:(?!${escape(delimiter)})[\\s\\S])*`;
}

function escape(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&');
}
