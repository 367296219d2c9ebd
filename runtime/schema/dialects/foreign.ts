import { type Fields, isObject } from '../kinds.js';
import type { JsonSchema } from '../schema.js';
import type { Dialect } from './convert.js';
import { keyFor } from './names.js';
import { enforces, type Target } from './rules.js';

/** A schema that the compiler did not write is never strict, and loses only what would get a request refused. */
export function foreignDialect(source: JsonSchema, target: Target): Dialect {
  const schema = JSON.parse(JSON.stringify(source), (_, node: Fields) => {
    const hasPattern = target !== 'anthropic' && isObject(node) && typeof node.pattern === 'string';
    if (hasPattern && !enforces(target, 'pattern', node)) describe(node, 'pattern');
    return node;
  }) as Fields & JsonSchema;
  if (target !== 'gemini')
    for (const keyword of ['anyOf', 'oneOf', 'allOf', 'not'])
      if (keyword in schema) describe(schema, keyword);

  const fields = Object.entries(schema.properties ?? {});
  const aliases = fields
    .map(([key]) => [key, keyFor(key, target)] as const)
    .filter(([key, alias]) => key !== alias);
  const named = (key: string): string => aliases.find(([one]) => one === key)?.[1] ?? key;
  if (aliases[0]) {
    const properties = fields.map(([key, type]) => [
      named(key),
      named(key) === key ? type : { title: key, ...type },
    ]);
    Object.assign(schema, {
      properties: Object.fromEntries(properties),
      required: schema.required?.map(named) ?? [],
    });
  }
  return { schema, strict: false, notes: [], aliases };
}

function describe(node: Fields, keyword: string): void {
  const { description = '' } = node as JsonSchema;
  node.description = `${description} (${keyword}: ${JSON.stringify(node[keyword])})`.trim();
  delete node[keyword];
}
