import type { JsonSchema } from './schema.js';

/** A string of one of these formats has no room for words. */
const WORDLESS = ['date-time', 'date', 'time', 'duration', 'ipv4', 'ipv6', 'uuid'];

/**
 * Whether a value of the schema may carry words of its writer's choice, in a string or in a key. What the schema
 * does not rule out counts as free text. An absent schema stands for no value.
 */
export function holdsFreeText(root: JsonSchema | undefined): boolean {
  const seen = new Set<string>();
  const isFree = (schema: JsonSchema | false = {}): boolean => {
    if (schema === false || schema.enum || schema.const !== undefined) return false;
    const { $ref, anyOf, not, type } = schema;
    if ($ref) return !seen.has($ref) && seen.add($ref) && isFree(root!.$defs?.[$ref.replace('#/$defs/', '')]);
    if (anyOf) return anyOf.some(isFree);
    switch (type) {
      case 'null':
      case 'boolean':
      case 'number':
      case 'integer':
        return false;
      case 'string':
        return !WORDLESS.includes(schema.format!);
      case 'array':
        return [...(schema.prefixItems ?? []), schema.items, ...(schema.suffixItems ?? [])].some(isFree);
      case 'object':
        return (
          schema.additionalProperties !== false ||
          schema.patternProperties !== undefined ||
          Object.values(schema.properties ?? {}).some(isFree)
        );
      default:
        return !not || Object.keys(not).length > 0;
    }
  };
  return root !== undefined && isFree(root);
}
