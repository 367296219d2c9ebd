import type { JsonSchema } from '../../runtime/schema/schema.js';
import { BASE64, DIGITS } from './formats.js';
import { ANY, BOOLEAN, NEVER, NUMBER, STRING, type TypeModel, unionOf } from './model.js';

/** The type that a published schema describes: a library's, or one given to `toolOutput`. What is not understood is `any`. */
export function modelOfSchema(root: JsonSchema): TypeModel {
  const definitions = new Map<string, TypeModel>();
  const read = (schema: JsonSchema | boolean | undefined): TypeModel => {
    if (typeof schema !== 'object') return schema === false ? NEVER : ANY;
    if (schema.$ref !== undefined) {
      const name = schema.$ref.replace('#/$defs/', '');
      if (!definitions.has(name)) {
        const definition = { name, type: ANY };
        definitions.set(name, { kind: 'reference', definition });
        definition.type = read(root.$defs?.[name]);
      }
      return definitions.get(name)!;
    }
    if (Array.isArray(schema.anyOf)) return unionOf(schema.anyOf.map(read));
    const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
    if (values)
      return unionOf(
        values.map((value) => (typeof value === 'object' && value ? ANY : { kind: 'literal', value })),
      );
    return unionOf([schema.type].flat().map((type) => typed(schema, type)));
  };
  const typed = (schema: JsonSchema, type: JsonSchema['type']): TypeModel => {
    if (type === 'null') return { kind: 'literal', value: null };
    if (type === 'boolean') return BOOLEAN;
    if (type === 'number' || type === 'integer') return NUMBER;
    if (type === 'string') {
      if (schema.pattern === DIGITS) return { kind: 'native', name: 'bigint' };
      if (schema.pattern === BASE64) return { kind: 'native', name: 'Uint8Array' };
      return schema.format === 'date-time' || schema.format === 'uri'
        ? { kind: 'native', name: schema.format === 'uri' ? 'URL' : 'Date' }
        : STRING;
    }
    if (type === 'array') {
      if (!schema.prefixItems) return { kind: 'array', element: read(schema.items) };
      const rest = schema.items === false ? {} : { rest: read(schema.items) };
      return {
        kind: 'tuple',
        head: schema.prefixItems.map(read),
        required: schema.minItems ?? 0,
        ...rest,
        tail: [],
      };
    }
    if (type !== 'object' || !(schema.properties ?? schema.patternProperties ?? schema.additionalProperties))
      return ANY;
    const properties = Object.entries(schema.properties ?? {}).map(([name, property]) => ({
      name,
      type: read(property),
      optional: !schema.required?.includes(name),
    }));
    const others = [
      ...Object.values(schema.patternProperties ?? {}),
      ...(schema.additionalProperties ? [schema.additionalProperties] : []),
    ];
    return { kind: 'object', properties, indexes: others.map((one) => ({ type: read(one) })) };
  };
  return read(root);
}
