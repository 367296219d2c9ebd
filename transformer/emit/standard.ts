// What a call of `schema<T>()` carries.

import { canonical } from '../../runtime/schema/canonical.js';
import type { JsonSchema } from '../../runtime/schema/schema.js';
import type { SchemaData } from '../../runtime/schema/standard.js';
import { alternativesOf } from '../types/alternatives.js';
import type { TypeModel } from '../types/model.js';
import { schemasOf } from './schema.js';

export function schemaDataOf(type: TypeModel): SchemaData {
  const schemas = schemasOf(type);
  const published = withPlainRoot(schemas.published);
  const draft7 = draft7Of(published);
  return {
    published,
    ...(canonical(draft7) !== canonical(published) && { draft7 }),
    ...(schemas.differ && { exact: schemas.exact }),
    ...(alternativesOf(type).optional && { optional: true }),
  };
}

/** Providers and MCP want to see `type: 'object'` at the root, also where the type is recursive. */
function withPlainRoot({ $ref, ...rest }: JsonSchema): JsonSchema {
  return $ref ? { ...rest.$defs![$ref.slice('#/$defs/'.length)], ...rest } : rest;
}

/** The same schema in JSON Schema draft 7, which spells tuples and definitions differently. */
function draft7Of(schema: JsonSchema): Record<string, unknown> {
  const {
    $ref,
    $defs,
    anyOf,
    prefixItems,
    items,
    properties,
    patternProperties,
    additionalProperties,
    ...rest
  } = schema;
  const named = (parts: Readonly<Record<string, JsonSchema>> | undefined): object | undefined =>
    parts && Object.fromEntries(Object.entries(parts).map(([name, part]) => [name, draft7Of(part)]));
  const others = items && draft7Of(items);
  const changed = {
    $ref: $ref?.replace('$defs', 'definitions'),
    anyOf: anyOf?.map(draft7Of),
    ...(prefixItems ? { items: prefixItems.map(draft7Of), additionalItems: others } : { items: others }),
    properties: named(properties),
    patternProperties: named(patternProperties),
    additionalProperties: additionalProperties && draft7Of(additionalProperties),
    definitions: named($defs),
  };
  return { ...rest, ...Object.fromEntries(Object.entries(changed).filter(([, part]) => part !== undefined)) };
}
