// What keeps a schema out of a provider's strict mode.

import { isAny } from '../kinds.js';
import type { JsonSchema } from '../schema.js';
import { optionalCount, STRICT_LIMITS, unionCount } from './request-limits.js';
import { childrenOf, nameOf, nodesOf, type Target } from './rules.js';

const OPENAI_LIMITS = { properties: 5000, levels: 10, enumValues: 1000 };

/** Of one schema, whatever is inside it. */
export function refusalOf(schema: JsonSchema): string | undefined {
  if (isAny(schema) || schema.not) return 'strict mode needs a definite type';
  if (schema.type === 'object' && (schema.patternProperties || schema.additionalProperties !== false))
    return 'strict mode allows no index signature';
  return undefined;
}

/** Of a whole document, as it would be sent. */
export function excessesOf(root: JsonSchema, target: Target): string[] {
  const nodes = nodesOf(root);
  const total = (count: (node: JsonSchema) => number): number =>
    nodes.reduce((sum, one) => sum + count(one), 0);
  const measures: [string, number, number][] =
    target === 'openai'
      ? [
          ['properties', total((one) => Object.keys(one.properties ?? {}).length), OPENAI_LIMITS.properties],
          ['levels of nesting', levelsOf(root), OPENAI_LIMITS.levels],
          ['enum values', total((one) => one.enum?.length ?? 0), OPENAI_LIMITS.enumValues],
        ]
      : [
          ['optional parameters', optionalCount(root), STRICT_LIMITS.optionals],
          ['union parameters', unionCount(root), STRICT_LIMITS.unions],
        ];
  return measures
    .filter(([, count, limit]) => count > limit)
    .map(([what, count, limit]) => `strict mode allows ${limit} ${what}, and this has ${count}`);
}

/** How deeply the schema nests. A recursive definition is followed once. */
function levelsOf(root: JsonSchema): number {
  const known = new Map<JsonSchema, number>();
  const measure = (schema: JsonSchema): number => {
    if (!known.has(schema)) {
      known.set(schema, 0);
      const children = schema.$ref ? [root.$defs![nameOf(schema.$ref)]!] : childrenOf(schema);
      const below = children.reduce((most, child) => Math.max(most, measure(child)), 0);
      known.set(schema, below + (schema.type === 'object' || schema.type === 'array' ? 1 : 0));
    }
    return known.get(schema)!;
  };
  return measure(root);
}
