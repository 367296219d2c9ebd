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
  const shared = shareParts(portable(schema));
  return JSON.stringify(shared).length > MAX_OUTPUT_CHARS ? undefined : shared;
}

/** Whether a handle can be one more field of such a result. Any other result is wrapped as `result`. */
export function hasRoomForHandle({ type, properties, additionalProperties }: JsonSchema): boolean {
  return type === 'object' && !!properties && !properties[RESULT_HANDLE] && !additionalProperties;
}

export function withHandleField(schema: JsonSchema): JsonSchema {
  const handle: JsonSchema = { type: 'string' };
  if (hasRoomForHandle(schema))
    return { ...schema, properties: { ...schema.properties, [RESULT_HANDLE]: handle } };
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
  const kept = format && format !== 'uri' ? { ...rest, format } : rest;
  const { prefixItems, items = {}, maxItems } = kept;
  if (!prefixItems) return kept;
  // The 1.x client reads draft 7, which ignores `prefixItems` and holds every element to `items`.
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

/** Whether the type is MCP's own `CallToolResult`, or a part of it, which is passed on as it stands. */
function isToolResult(schema: JsonSchema, root: JsonSchema): boolean {
  const membersOf = (one: JsonSchema | false | undefined): JsonSchema[] => {
    if (!one) return [];
    return one.$ref
      ? membersOf(root.$defs?.[one.$ref.slice('#/$defs/'.length)])
      : (one.anyOf?.flatMap(membersOf) ?? [one]);
  };
  return membersOf(schema).some(({ properties = {} }) => {
    const blocks = membersOf(properties.content).flatMap(({ items, prefixItems = [] }) =>
      [items, ...prefixItems].flatMap(membersOf),
    );
    const fields = Object.keys(properties).every((key) =>
      ['content', 'isError', 'structuredContent', '_meta'].includes(key),
    );
    return fields && blocks.some((block) => block.properties?.type);
  });
}
