import { sizeOf } from './constraints.js';
import { isClosed, literalsOf } from './kinds.js';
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
    if (!schema || literalsOf(schema)) return false;
    const { $ref, anyOf, not, type, properties = {}, prefixItems = [], suffixItems = [] } = schema;
    if ($ref)
      return !seen.has($ref) && seen.add($ref) && isFree(root!.$defs?.[$ref.slice('#/$defs/'.length)]);
    if (anyOf) return anyOf.some(isFree);
    if (type === 'array') return [...prefixItems, schema.items, ...suffixItems].some(isFree);
    if (type === 'object') return !isClosed(schema) || Object.values(properties).some(isFree);
    if (type === 'string') return !WORDLESS.includes(schema.format!);
    return !/^(null|boolean|number|integer)$/.test(type!) && sizeOf(not) !== 0;
  };
  return !!root && isFree(root);
}
