// The schemas of zod 3 and `zod/mini` cannot give their JSON Schema. Their converters import zod, which would make every
// user of this entry point install and bundle it, so their definitions are read here. The result only describes the
// input to a model: the zod schema itself still checks each call.

import type { Fields } from '../../schema/kinds.js';

/** The parts of a definition that are read, of either version. */
interface Definition {
  readonly typeName?: string;
  readonly type?: string | Zod;
  readonly description?: string;
  readonly shape?: Record<string, Zod> | (() => Record<string, Zod>);
  readonly checks?: readonly Fields[];
  readonly items?: readonly Zod[];
  readonly options?: readonly Zod[];
  readonly getter?: () => Zod;
  readonly [part: string]: unknown;
}

interface Zod {
  readonly _def?: Definition;
  readonly _zod?: { readonly def: Definition; readonly optin?: string };
}

/** Where zod 4 keeps descriptions, for all its copies. */
interface Globals {
  readonly __zod_globalRegistry?: { get(schema: Zod): Fields | undefined };
}

const FORMATS: Readonly<Record<string, string>> = {
  email: 'email',
  url: 'uri',
  uuid: 'uuid',
  datetime: 'date-time',
  date: 'date',
  duration: 'duration',
};

const BOUNDS: Readonly<Record<string, readonly [string, string]>> = {
  string: ['minLength', 'maxLength'],
  array: ['minItems', 'maxItems'],
  number: ['minimum', 'maximum'],
};

export function zodJsonSchema(root: object): Fields {
  const open = new Set<unknown>();
  const names = new Map<unknown, string>();
  const $defs: Fields = {};

  function convert(schema: Zod): Fields {
    const definition = definitionOf(schema);
    // A lazy schema may make a new inner one each time, so its getter is what comes round again.
    const identity = definition.getter ?? schema;
    if (open.has(identity) && !names.has(identity)) names.set(identity, `part${names.size + 1}`);
    if (names.has(identity)) return { $ref: `#/$defs/${names.get(identity)}` };
    open.add(identity);
    const { description } =
      (schema._zod && (globalThis as Globals).__zod_globalRegistry?.get(schema)) ?? definition;
    const json = { ...shapeOf(definition, convert as Convert), ...(!!description && { description }) };
    open.delete(identity);
    if (names.has(identity)) $defs[names.get(identity)!] = json;
    return json;
  }

  return { ...convert(root), ...(names.size > 0 && { $defs }) };
}

type Convert = (schema: unknown) => Fields;

function definitionOf(schema: Zod): Definition {
  return schema._zod?.def ?? schema._def!;
}

function kindOf({ typeName, type }: Definition): string {
  return typeName?.slice('Zod'.length).toLowerCase() ?? (type as string);
}

function shapeOf(definition: Definition, convert: Convert): Fields {
  const kind = kindOf(definition);
  const { type, innerType, defaultValue, items, rest } = definition;
  switch (kind) {
    case 'string':
    case 'number':
    case 'boolean':
    case 'null':
      return { type: kind, ...constraintsOf(definition) };
    case 'date':
      return { type: 'string', format: 'date-time' };
    case 'literal':
    case 'enum':
    case 'nativeenum':
      return { enum: valuesOf(definition) };
    case 'array':
      return { type: kind, items: convert(definition.element ?? type), ...constraintsOf(definition) };
    case 'tuple':
      return {
        type: 'array',
        prefixItems: items!.map(convert),
        ...(rest ? { items: convert(rest) } : { maxItems: items!.length }),
      };
    case 'object':
      return objectOf(definition, convert);
    case 'record':
      return { type: 'object', additionalProperties: convert(definition.valueType) };
    case 'union':
    case 'discriminatedunion':
      return { anyOf: definition.options!.map(convert) };
    case 'intersection':
      return { allOf: [definition.left, definition.right].map(convert) };
    case 'nullable':
      return { anyOf: [convert(innerType), { type: 'null' }] };
    case 'default':
      return {
        ...convert(innerType),
        default: typeof defaultValue === 'function' ? defaultValue() : defaultValue,
      };
    default: {
      const inner = innerOf(definition);
      return inner ? convert(inner) : {};
    }
  }
}

/** What a wrapper, such as an optional, a brand or a transform, takes as its input. */
function innerOf({ innerType, schema, in: input, getter, type }: Definition): Zod | undefined {
  return (innerType ?? schema ?? input ?? getter?.() ?? (typeof type === 'object' ? type : undefined)) as Zod;
}

function objectOf({ shape, catchall, unknownKeys }: Definition, convert: Convert): Fields {
  const fields = Object.entries(typeof shape === 'function' ? shape() : shape!);
  const others = catchall && kindOf(definitionOf(catchall)) !== 'never' && convert(catchall);
  return {
    type: 'object',
    properties: Object.fromEntries(fields.map(([name, field]) => [name, convert(field)])),
    required: fields.filter(([, field]) => !isOptional(field)).map(([name]) => name),
    additionalProperties:
      others || (!catchall || /strip|passthrough/.test(String(unknownKeys)) ? undefined : false),
  };
}

function isOptional(schema: Zod): boolean {
  if (schema._zod) return !!schema._zod.optin;
  const kind = kindOf(schema._def!);
  if (/^(optional|default|catch|any|unknown|undefined)$/.test(kind)) return true;
  const inner = kind !== 'array' && innerOf(schema._def!);
  return inner ? isOptional(inner) : !!schema._def!.options?.some(isOptional);
}

/** A numeric enum of TypeScript's also maps each number back to its name, which is no value. */
function valuesOf({ value, entries, values = entries ?? [value] }: Definition): unknown[] {
  if (Array.isArray(values)) return values;
  const members = values as Fields;
  return Object.values(members).filter(
    (one) => typeof one === 'number' || typeof members[one as string] !== 'number',
  );
}

/** Zod 3 names a check by its `kind`. Zod 4 names it by its `check`, and a format is itself one. */
function constraintsOf(definition: Definition): Fields {
  const { checks = [], minLength, maxLength, exactLength } = definition;
  const [least, most] = BOUNDS[kindOf(definition)] ?? [];
  const lengths = Object.entries({ min: minLength, max: maxLength, length: exactLength }).flatMap(
    ([kind, check]) => (check ? { kind, ...(check as Fields) } : []),
  );
  const json: Fields = {};
  for (const check of [
    definition,
    ...lengths,
    ...checks.map((one) => (one as Zod)._zod?.def ?? one),
  ] as Fields[]) {
    const name = (check.kind ?? check.format ?? check.check ?? '') as string;
    const value = check.value ?? check.minimum ?? check.maximum ?? check.length;
    const isExclusive = check.inclusive === false;
    if (/^(min|greater|length)/.test(name)) json[isExclusive ? 'exclusiveMinimum' : least!] = value;
    if (/^(max|less|length)/.test(name)) json[isExclusive ? 'exclusiveMaximum' : most!] = value;
    if (name.startsWith('multiple')) json.multipleOf = value;
    if (/^(safe|u)?int/.test(name)) json.type = 'integer';
    if (name === 'regex' && !((check.regex ?? check.pattern) as RegExp).ignoreCase)
      json.pattern = ((check.regex ?? check.pattern) as RegExp).source;
    if (FORMATS[name]) json.format = FORMATS[name];
  }
  return json;
}
