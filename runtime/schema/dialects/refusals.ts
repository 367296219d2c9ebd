// What keeps a schema out of a provider's strict mode.

import { isAny, literalsOf } from '../kinds.js';
import type { JsonSchema } from '../schema.js';
import { optionalCount, STRICT_LIMITS, unionCount } from './request-limits.js';
import { measure, nameOf, nodesOf, type Target } from './rules.js';

const OPENAI_LIMITS = { properties: 5000, levels: 10, enumValues: 1000, longEnum: 15_000, text: 120_000 };

/** The names and the values that are written in one schema. */
const wordsOf = (schema: JsonSchema): string[] => [
  ...Object.keys({ ...schema.properties, ...schema.$defs }),
  ...(literalsOf(schema) ?? []).filter((one) => typeof one === 'string'),
];

/** Of one schema, whatever is inside it. */
export function refusalOf(schema: JsonSchema, target: Target): string | undefined {
  if (isAny(schema) || schema.not) return 'strict mode needs a definite type';
  if (schema.type === 'object' && (schema.patternProperties || schema.additionalProperties !== false))
    return 'strict mode allows no index signature';
  if (target === 'openai' && wordsOf(schema).some((word) => /["\p{Cc}]/u.test(word)))
    return 'strict mode allows no line break, control character or double quote in a name or a literal';
  return undefined;
}

export function allowsNull(schema: JsonSchema, root: JsonSchema): boolean {
  if (schema.$ref) return allowsNull(root.$defs![nameOf(schema.$ref)]!, root);
  return (
    schema.anyOf?.some((one) => allowsNull(one, root)) ??
    literalsOf(schema)?.includes(null) ??
    schema.type === 'null'
  );
}

/** Of a whole document, as it would be sent. */
export function excessesOf(root: JsonSchema, target: Target): string[] {
  const nodes = nodesOf(root);
  const total = (count: (node: JsonSchema) => number): number =>
    nodes.reduce((sum, one) => sum + count(one), 0);
  const textOf = (one: JsonSchema): number => wordsOf(one).join('').length;
  const levels = (one: JsonSchema): number => (one.type === 'object' || one.type === 'array' ? 1 : 0);
  const longEnums = nodes.filter((one) => one.enum?.[250] !== undefined);
  const measures: [string, number, number][] =
    target === 'openai'
      ? [
          ['properties', total((one) => Object.keys(one.properties ?? {}).length), OPENAI_LIMITS.properties],
          ['levels of nesting', measure(root, levels, Math.max), OPENAI_LIMITS.levels],
          ['enum values', total((one) => one.enum?.length ?? 0), OPENAI_LIMITS.enumValues],
          [
            'characters in an enum of over 250 values',
            Math.max(...longEnums.map(textOf)),
            OPENAI_LIMITS.longEnum,
          ],
          ['characters in names and literals', total(textOf), OPENAI_LIMITS.text],
        ]
      : [
          ['optional parameters', optionalCount(root), STRICT_LIMITS.optionals],
          ['union parameters', unionCount(root), STRICT_LIMITS.unions],
        ];
  return measures
    .filter(([, count, limit]) => count > limit)
    .map(([what, count, limit]) => `strict mode allows ${limit} ${what}, and this has ${count}`);
}
