// Makes a large schema smaller for a model, by writing each repeated part once.

import { isObject } from './kinds.js';
import type { JsonSchema } from './schema.js';

/** A smaller schema stays written out, as some clients and small models do not follow references. */
const MIN_SCHEMA_CHARS = 2000;

/** About what one reference costs, with room for a part to be worth a name. */
const REFERENCE_CHARS = 50;

/** Keywords whose meaning depends on where they stand, which only a schema from elsewhere has. */
const IS_PLACED = /"\$(id|anchor|dynamicAnchor)":|"\$ref":"(?!#\/\$defs\/[^/"]*")/;

interface Part {
  readonly id: number;
  /** Its children are `{ $ref: id }`, with their annotations. */
  readonly body: JsonSchema;
  readonly chars: number;
  readonly hint: string;
  uses: number;
  name?: string;
}

/** A copy with `map` applied to each schema directly inside. `key` is the name of a property or a definition. */
export function mapChildren(
  schema: JsonSchema,
  map: (child: JsonSchema, key?: string) => JsonSchema,
): JsonSchema {
  const copy: Record<string, unknown> = { ...schema };
  const one = (child: unknown, key?: string): unknown => (isObject(child) ? map(child, key) : child);
  for (const [keyword, value] of Object.entries(copy)) {
    if (['properties', 'patternProperties', '$defs'].includes(keyword) && isObject(value))
      copy[keyword] = Object.fromEntries(Object.entries(value).map(([key, child]) => [key, one(child, key)]));
    else if (['anyOf', 'prefixItems', 'items', 'additionalProperties'].includes(keyword))
      copy[keyword] = Array.isArray(value) ? value.map((child) => one(child)) : one(value);
  }
  return copy;
}

/** A schema that accepts the same values, with repeated parts in `$defs`. Gives the same object if it is small. */
export function shareParts(root: JsonSchema): JsonSchema {
  const text = JSON.stringify(root);
  if (text.length < MIN_SCHEMA_CHARS || IS_PLACED.test(text)) return root;
  const parts: Part[] = [];
  const byText = new Map<string, Part>();
  const partOf = ({ $ref }: JsonSchema): Part => parts[+$ref!]!;

  // A part counts as used once by each distinct parent, since a repeated parent is itself written once.
  function intern(schema: JsonSchema, hint: string): JsonSchema {
    const { description: _text, default: _value, examples: _samples, deprecated: _flag, ...shape } = schema;
    const children: Part[] = [];
    const body = mapChildren(shape, (child, key) => {
      const use = intern(child, key ?? hint);
      children.push(partOf(use));
      return use;
    });
    const key = JSON.stringify(body);
    if (!byText.has(key)) {
      const chars = children.reduce(
        (sum, child) => sum + child.chars - `"$ref":"${child.id}"`.length - 2,
        key.length,
      );
      parts.push({ id: parts.length, body, chars, hint, uses: 0 });
      byText.set(key, parts.at(-1)!);
      for (const child of children) child.uses++;
    }
    const annotations = Object.entries(schema).filter(([keyword]) => !Object.hasOwn(shape, keyword));
    return { $ref: String(byText.get(key)!.id), ...Object.fromEntries(annotations) };
  }

  const $defs = new Map(Object.entries(root.$defs ?? {}));
  function write(use: JsonSchema): JsonSchema {
    const part = partOf(use);
    const { $ref: _id, ...annotations } = use;
    if ((part.uses - 1) * part.chars <= part.uses * REFERENCE_CHARS)
      return { ...mapChildren(part.body, write), ...annotations };
    if (part.name === undefined) {
      const word = part.hint.replace(/\W/g, '').slice(0, 24) || 'part';
      part.name = $defs.has(word) ? `${word}_${part.id}` : word;
      while ($defs.has(part.name)) part.name += '_';
      $defs.set(part.name, {});
      $defs.set(part.name, mapChildren(part.body, write));
    }
    return { $ref: `#/$defs/${part.name}`, ...annotations };
  }

  const shared = write(intern(root, ''));
  return $defs.size > 0 ? { ...shared, $defs: { ...Object.fromEntries($defs), ...shared.$defs } } : root;
}
