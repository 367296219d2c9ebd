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

export function enforces(target: Target, keyword: Constraint, schema: JsonSchema): boolean {
  if (keyword === 'uniqueItems') return false;
  switch (target) {
    case 'openai':
      return keyword === 'format' ? schema.format !== 'uri' : !keyword.endsWith('Length');
    case 'anthropic':
      return keyword === 'format' || (keyword === 'minItems' && schema.minItems! <= 1);
    case 'gemini':
      return keyword === 'format' || /^(min|max)(imum|Items)$/.test(keyword);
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
