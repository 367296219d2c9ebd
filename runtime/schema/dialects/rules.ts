import type { JsonSchema } from '../schema.js';

export const TARGETS = ['openai', 'anthropic', 'gemini'] as const;

/** A provider whose dialect of JSON Schema is known. */
export type Target = (typeof TARGETS)[number];

/** The keywords that only narrow a value, and so can be left to local validation. */
export const CONSTRAINTS = [
  'minimum',
  'maximum',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'multipleOf',
  'minLength',
  'maxLength',
  'pattern',
  'format',
  'minItems',
  'maxItems',
  'uniqueItems',
] as const;

export type Constraint = (typeof CONSTRAINTS)[number];

/** Lookaround, Unicode properties and escapes, and backreferences. */
const BEYOND_OPENAI = /\(\?<?[=!]|\\([pPu]\{|[1-9k])/;

export function enforces(target: Target, keyword: Constraint, schema: JsonSchema): boolean {
  if (keyword === 'uniqueItems') return false;
  switch (target) {
    case 'openai':
      if (keyword === 'pattern') return !BEYOND_OPENAI.test(schema.pattern!);
      return keyword === 'format' ? schema.format !== 'uri' : !keyword.endsWith('Length');
    case 'anthropic':
      return keyword === 'format' || (keyword === 'minItems' && schema.minItems! <= 1);
    case 'gemini':
      return keyword === 'format' ? schema.format === 'date-time' : /^(min|max)(imum|Items)$/.test(keyword);
  }
}

/** The schemas directly inside one, without its definitions. */
export function childrenOf(schema: JsonSchema): JsonSchema[] {
  return [
    ...(schema.anyOf ?? []),
    ...(schema.prefixItems ?? []),
    ...(schema.suffixItems ?? []),
    ...Object.values(schema.properties ?? {}),
    ...Object.values(schema.patternProperties ?? {}),
    ...[schema.items, schema.additionalProperties].filter((one) => typeof one === 'object'),
  ];
}

/** Every schema that is written in a document, definitions included. */
export function nodesOf(root: JsonSchema): JsonSchema[] {
  const nodes = [root, ...Object.values(root.$defs ?? {})];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  return nodes;
}

export const nameOf = (reference: string): string => reference.slice('#/$defs/'.length);

/** Adds up `count` over a schema and all below it, a definition as often as it is used. Recursion counts once. */
export function measure(
  root: JsonSchema,
  count: (node: JsonSchema) => number,
  join = (a: number, b: number): number => a + b,
): number {
  const known = new Map<JsonSchema, number>();
  const visit = (schema: JsonSchema): number => {
    if (!known.has(schema)) {
      known.set(schema, 0);
      const children = schema.$ref ? [root.$defs![nameOf(schema.$ref)]!] : childrenOf(schema);
      known.set(schema, count(schema) + children.reduce((sum, child) => join(sum, visit(child)), 0));
    }
    return known.get(schema)!;
  };
  return visit(root);
}

/** The names of the definitions that lead back to themselves through `next`. */
export function cyclesOf(root: JsonSchema, next: (schema: JsonSchema) => JsonSchema[]): Set<string> {
  const definitions = root.$defs ?? {};
  const leadsBack = (start: JsonSchema): boolean => {
    const reached = new Set([start]);
    for (const node of reached) {
      for (const child of node.$ref ? [definitions[nameOf(node.$ref)]!] : next(node)) {
        if (child === start) return true;
        reached.add(child);
      }
    }
    return false;
  };
  return new Set(Object.keys(definitions).filter((name) => leadsBack(definitions[name]!)));
}
