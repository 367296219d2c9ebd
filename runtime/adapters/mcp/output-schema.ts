// A published output schema is a promise about every result: clients check it, and throw after the tool has run.

import type { ManifestTool } from '../../manifest.js';
import { RESULT_HANDLE } from '../../run/index.js';
import type { JsonSchema } from '../../schema/schema.js';
import { mapChildren, shareParts } from '../../schema/share.js';

/** About 1,000 tokens. A model needs no schema to read a result, and a client may show it all of them. */
const MAX_OUTPUT_CHARS = 4000;

/** What can be promised of a tool's results, if anything that is worth its size. */
export function promisedOutput({
  outputSchema: schema,
  outputUnchecked,
  withhold,
}: ManifestTool): JsonSchema | undefined {
  if (!schema || outputUnchecked || withhold || isToolResult(schema, schema)) return undefined;
  if (Object.keys(schema).every((keyword) => keyword === 'description')) return undefined;
  const shared = shareParts(withReadableTuples(portable(schema)));
  if (JSON.stringify(shared).length > MAX_OUTPUT_CHARS) return undefined;
  // The 2025 protocol wraps a result unless its schema says at the top that it is an object.
  return membersOf(shared, shared).every(({ type }) => type === 'object')
    ? { type: 'object', ...shared }
    : shared;
}

/** Whether a handle can be one more field of such a result. Any other result is wrapped as `result`. */
export function hasRoomForHandle(schema: JsonSchema): boolean {
  return membersOf(schema, schema).every(
    ({ type, properties, additionalProperties }) =>
      type === 'object' && !!properties && !properties[RESULT_HANDLE] && !additionalProperties,
  );
}

export function withHandleField(schema: JsonSchema): JsonSchema {
  const handle: JsonSchema = { type: 'string' };
  if (hasRoomForHandle(schema)) {
    const members = membersOf(schema, schema).map((one) => ({
      ...one,
      properties: { ...one.properties, [RESULT_HANDLE]: handle },
    }));
    const { $ref: _reference, anyOf: _members, ...rest } = schema;
    return { ...rest, ...(members[1] ? { anyOf: members } : members[0]) };
  }
  const { $defs, ...result } = schema;
  return {
    type: 'object',
    properties: { result, [RESULT_HANDLE]: handle },
    required: ['result'],
    ...($defs && { $defs }),
  };
}

/** Leaves out what a client's validator would read differently from ours. */
function portable(schema: JsonSchema): JsonSchema {
  // Ajv divides in floating point, so 19.99 is no multiple of 0.01. A `URL` may hold what RFC 3986 forbids.
  const { multipleOf: _step, format, ...rest } = mapChildren(schema, portable);
  return format && format !== 'uri' ? { ...rest, format } : rest;
}

/** Many clients read draft 7, which ignores `prefixItems` and holds every element to `items`. */
export function withReadableTuples(schema: JsonSchema): JsonSchema {
  const kept = mapChildren(schema, withReadableTuples);
  const { prefixItems, items = {}, maxItems } = kept;
  if (!prefixItems) return kept;
  const members = new Map(
    [...prefixItems, ...(items ? [items] : [])].map((one) => [JSON.stringify(one), one]),
  );
  const [first = {}, second] = members.values();
  return {
    ...kept,
    items: second ? { anyOf: [...members.values()] } : first,
    ...(!items && { maxItems: maxItems ?? prefixItems.length }),
  };
}

/** The schemas of which a value meets one, behind any references and unions. */
function membersOf(schema: JsonSchema | false | undefined, root: JsonSchema): JsonSchema[] {
  if (!schema) return [];
  if (schema.$ref) return membersOf(root.$defs?.[schema.$ref.slice('#/$defs/'.length)] ?? {}, root);
  return schema.anyOf?.flatMap((member) => membersOf(member, root)) ?? [schema];
}

/** Whether the type is MCP's own `CallToolResult`, or a part of it, which is passed on as it stands. */
function isToolResult(schema: JsonSchema, root: JsonSchema): boolean {
  return membersOf(schema, root).some(({ properties = {} }) => {
    const blocks = membersOf(properties.content, root).flatMap(({ items, prefixItems = [] }) =>
      [items, ...prefixItems].flatMap((item) => membersOf(item, root)),
    );
    const fields = Object.keys(properties).every((key) =>
      ['content', 'isError', 'structuredContent', '_meta'].includes(key),
    );
    return fields && blocks.some((block) => block.properties?.type);
  });
}
