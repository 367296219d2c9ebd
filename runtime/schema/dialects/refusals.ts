// What keeps a schema out of a provider's strict mode.

import { isAny, literalsOf } from '../kinds.js';
import type { JsonSchema } from '../schema.js';
import { optionalCount, STRICT_LIMITS, unionCount } from './request-limits.js';
import { measure, nameOf, nodesOf, type Target } from './rules.js';

/** The build's diagnostics put each into words, which spares the runtime those. */
export type Refusal = 'type' | 'index' | 'character' | 'root' | 'cycle' | 'null' | Limit;

type Limit = keyof typeof OPENAI_LIMITS | 'optionals' | 'unions';

export type Excess = [what: Limit, count: number, limit: number];

const OPENAI_LIMITS = { properties: 5000, levels: 10, enumValues: 1000, longEnum: 15_000, text: 120_000 };

/** The names and the values that are written in one schema. */
const wordsOf = (schema: JsonSchema): string[] => [
  ...Object.keys({ ...schema.properties, ...schema.$defs }),
  ...(literalsOf(schema) ?? []).filter((one) => typeof one === 'string'),
];

/** Of one schema, whatever is inside it. */
export function refusalOf(schema: JsonSchema, target: Target): Refusal | undefined {
  if (isAny(schema) || schema.not) return 'type';
  if (schema.type === 'object' && (schema.patternProperties || schema.additionalProperties !== false))
    return 'index';
  if (target === 'openai' && wordsOf(schema).some((word) => /["\p{Cc}]/u.test(word))) return 'character';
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
export function excessesOf(root: JsonSchema, target: Target): Excess[] {
  const nodes = nodesOf(root);
  const total = (count: (node: JsonSchema) => number): number =>
    nodes.reduce((sum, one) => sum + count(one), 0);
  const textOf = (one: JsonSchema): number => wordsOf(one).join('').length;
  const levels = (one: JsonSchema): number => (one.type === 'object' || one.type === 'array' ? 1 : 0);
  const longEnums = nodes.filter((one) => one.enum?.[250] !== undefined);
  const isOpenai = target === 'openai';
  const counts: Partial<Record<Limit, number>> = isOpenai
    ? {
        properties: total((one) => Object.keys(one.properties ?? {}).length),
        levels: measure(root, levels, Math.max),
        enumValues: total((one) => one.enum?.length ?? 0),
        longEnum: Math.max(...longEnums.map(textOf)),
        text: total(textOf),
      }
    : { optionals: optionalCount(root), unions: unionCount(root) };
  const limits: Record<string, number> = isOpenai ? OPENAI_LIMITS : STRICT_LIMITS;
  return Object.entries(counts)
    .map(([what, count]) => [what, count, limits[what]] as Excess)
    .filter(([, count, limit]) => count > limit);
}
