import type { JsonSchema } from '../../../runtime/schema/schema.js';

/** A schema on one line, in its own order, with each further keyword in brackets: `{a?:number(minimum=1)}`. */
export function sketch(schema: JsonSchema): string {
  const { type, $ref, anyOf, not, const: only, enum: values, prefixItems, items, ...more } = schema;
  const { properties = {}, required = [], patternProperties = {}, additionalProperties, ...keywords } = more;
  const literals = only === undefined ? values : [only];
  const fields = [
    ...Object.entries(properties).map(
      ([key, one]) => `${key}${required.includes(key) ? '' : '?'}:${sketch(one)}`,
    ),
    ...Object.values(patternProperties).map((one) => `[pattern]:${sketch(one)}`),
    ...(additionalProperties ? [`[string]:${sketch(additionalProperties)}`] : []),
  ];
  const elements = [...(prefixItems ?? []).map(sketch), ...(items ? [`...${sketch(items)}`] : [])];
  const body =
    $ref?.replace('#/$defs/', '#') ??
    anyOf?.map(sketch).join('|') ??
    literals?.map(String).join('|') ??
    (not && `not ${sketch(not)}`) ??
    (type === 'object' ? `{${fields.join()}}` : type === 'array' ? `[${elements.join()}]` : (type ?? 'any'));
  const notes = Object.entries(keywords).map(
    ([key, value]) => `${key}=${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  return notes.length > 0 ? `${body}(${notes.sort().join()})` : body;
}
