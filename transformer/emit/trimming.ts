// `toolOutput(jsonSchema)` may use any keyword of any draft. The runtime needs only what decides which fields may leave.

import { isObject } from '../../runtime/schema/kinds.js';
import type { Json, JsonSchema, JsonType } from '../../runtime/schema/schema.js';
import { NOTHING } from './schema-primitives.js';

type Given = Readonly<Record<string, unknown>>;

/** Past this many combinations of `allOf` and `anyOf`, the schema is refused. */
const MAX_VARIANTS = 1000;

const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const fieldsOf = (value: unknown): Given => (isObject(value) ? value : {});

/** These apply a schema only to some values, which the runtime cannot tell from the others. */
const CONDITIONAL = ['then', 'else', 'dependentSchemas', 'dependencies'];

/** In a schema's JSON, these may keep a field out: a keyword that can, or `false` where it is a schema and no flag. */
const FORBIDS_FIELDS =
  /"(?:propertyNames|\$ref)":|"not":(?:true|\{\}|.*"required")|"(?!(?:nullable|uniqueItems|deprecated|readOnly|writeOnly|const|default)")[^"]*":false/;

/**
 * The shape that a schema gives its values, in the subset that the runtime walks. `refuse` is told of each part that
 * decides which fields may leave and that has no such shape.
 */
export function trimmingSchemaOf(root: Given, refuse: (part: string) => void = () => {}): JsonSchema {
  const closesUnevaluated = /"unevaluatedProperties":(?!true)/.test(JSON.stringify(root));
  const $defs: Record<string, JsonSchema> = {};
  const ids = new Map<unknown, number>();
  const idOf = (part: unknown): number => ids.get(part) ?? ids.set(part, ids.size).size - 1;

  /** Each variant lists the schemas that all hold for one way of fitting `schema`. */
  function variantsOf(schema: unknown, open: readonly unknown[]): Given[][] {
    if (schema === false) return [];
    if (!isObject(schema) || open.includes(schema)) return [[]];
    if (schema.not === true || (isObject(schema.not) && Object.keys(schema.not).length === 0)) return [];
    for (const keyword of CONDITIONAL) {
      const text = JSON.stringify(schema[keyword]) ?? '';
      if (FORBIDS_FIELDS.test(text) || (closesUnevaluated && /"(?:p|patternP)roperties":/.test(text)))
        refuse(`fields that depend on \`${keyword}\``);
    }
    const inner = (one: unknown): Given[][] => variantsOf(one, [...open, schema]);
    const choices = [schema.anyOf, schema.oneOf].filter(Array.isArray).map((list) => list.flatMap(inner));
    const target = typeof schema.$ref === 'string' ? [resolve(root, schema.$ref)] : [];
    if (target.includes(undefined)) refuse(`a $ref to ${schema.$ref as string}, which is not in it`);
    const parts = [...target, ...listOf(schema.allOf)];
    return product([[[schema, ...impliedBy(schema)]], ...parts.map(inner), ...choices]);
  }

  function product(factors: readonly Given[][][]): Given[][] {
    return factors.reduce(
      (left, right) => {
        if (left.length === 1 || left.length * right.length <= MAX_VARIANTS)
          return left.flatMap((a) => right.map((b) => [...a, ...b]));
        refuse(`over ${MAX_VARIANTS} combinations of \`allOf\` with \`anyOf\` or \`oneOf\``);
        return left;
      },
      [[]],
    );
  }

  /** What `not` and `propertyNames` say of an object's fields, in the keywords that the rest of this file reads. */
  function impliedBy({ not, propertyNames }: Given): Given[] {
    const barred = [not, ...listOf(fieldsOf(not).anyOf)].map(fieldsOf).flatMap(({ required, ...others }) => {
      const keys = listOf(required) as string[];
      return keys.length === 1 && Object.keys(others).every((key) => key === 'type') ? keys : [];
    });
    const implied: Given[] = barred.map((key) => ({ properties: { [key]: false } }));
    const { enum: listed, const: only, pattern, ...others } = fieldsOf(propertyNames);
    if (['not', 'anyOf', 'oneOf', 'allOf', '$ref'].some((keyword) => keyword in others))
      refuse('`propertyNames` that are no plain `enum`, `const` or `pattern`');
    const names = only === undefined ? listed : [only];
    if (names || propertyNames === false) {
      const properties = Object.fromEntries(listOf(names).map((name) => [name, true]));
      implied.push({ properties, additionalProperties: false });
    }
    if (typeof pattern === 'string')
      implied.push({ patternProperties: { [pattern]: true }, additionalProperties: false });
    return implied;
  }

  /** What fits every one of the schemas. */
  function convert(all: readonly unknown[]): JsonSchema {
    const variants = product(all.map((one) => variantsOf(one, [])));
    const build = (): JsonSchema => {
      const anyOf = variants.flatMap(membersOf);
      return anyOf.length > 1 ? { anyOf } : (anyOf[0] ?? NOTHING);
    };
    if (!variants.flat().some((part) => part.$ref)) return build();
    const name = `T${all.map(idOf).join('_')}`;
    if (!(name in $defs)) {
      $defs[name] = {};
      $defs[name] = build();
    }
    return { $ref: `#/$defs/${name}` };
  }

  function membersOf(parts: Given[]): JsonSchema[] {
    const said = (keyword: string): unknown[] =>
      parts.flatMap((part) => (keyword in part ? [part[keyword]] : []));
    const values = (said('const').length > 0 ? said('const') : listOf(said('enum')[0])) as Json[];
    if (values.length > 0 && values.every((value) => typeof value !== 'object' || !value))
      return [{ enum: values }];
    const implied = parts.some((part) => part.properties ?? 'additionalProperties' in part)
      ? 'object'
      : parts.some((part) => part.items ?? part.prefixItems) && 'array';
    const types = [said('type')[0] ?? implied, said('nullable')[0] === true && 'null'].flat().filter(Boolean);
    if (types.every((type) => type === 'null') && said('type').length === 0) return [{}];
    return (types as JsonType[]).map((type) =>
      type === 'object' ? objectOf(parts) : type === 'array' ? arrayOf(parts) : { type },
    );
  }

  function objectOf(parts: Given[]): JsonSchema {
    const keysOf = (keyword: string): string[] => [
      ...new Set(parts.flatMap((part) => Object.keys(fieldsOf(part[keyword])))),
    ];
    const property = (key: string): unknown[] =>
      parts.flatMap(({ properties, patternProperties, additionalProperties = true }) => {
        const own = Object.entries(fieldsOf(properties)).filter(([name]) => name === key);
        const matched = Object.entries(fieldsOf(patternProperties)).filter(([keys]) => matches(keys, key));
        return own.length + matched.length > 0
          ? [...own, ...matched].map(([, type]) => type)
          : [additionalProperties];
      });
    const rest = parts.map((part) => part.additionalProperties ?? part.unevaluatedProperties ?? true);
    const patterns = keysOf('patternProperties').filter((keys) => matches(keys, '') !== undefined);
    return {
      type: 'object',
      properties: Object.fromEntries(keysOf('properties').map((key) => [key, convert(property(key))])),
      required: parts.flatMap((part) => listOf(part.required) as string[]),
      ...(patterns.length > 0 && {
        patternProperties: Object.fromEntries(
          patterns.map((keys) => [
            keys,
            convert(
              parts.map(({ patternProperties: own, additionalProperties }) =>
                own ? fieldsOf(own)[keys] : additionalProperties,
              ),
            ),
          ]),
        ),
      }),
      additionalProperties: !rest.includes(false) && convert(rest),
    };
  }

  function arrayOf(parts: Given[]): JsonSchema {
    // Before draft 2020-12, a list in `items` was the prefix.
    const prefix = parts
      .map((part) => listOf(part.prefixItems ?? part.items))
      .find((list) => list.length > 0);
    const rest = parts.map((part) => (Array.isArray(part.items) ? part.additionalItems : part.items));
    return {
      type: 'array',
      ...(prefix && { prefixItems: prefix.map((one) => convert([one])) }),
      items: !rest.includes(false) && convert(rest),
    };
  }

  const schema = convert([root]);
  // A schema that allows only scalars forbids no field, so nothing is dropped.
  if ((schema.anyOf ?? [schema]).every(isScalar)) return {};
  return Object.keys($defs).length > 0 ? { ...schema, $defs } : schema;
}

function isScalar({ enum: values, type }: JsonSchema): boolean {
  return !!values || (!!type && type !== 'object' && type !== 'array');
}

/** Gives nothing for a place that the schema lacks. A reference to another document says nothing that is known here. */
function resolve(root: Given, reference: string): unknown {
  const [address, fragment = ''] = decodeURI(reference).split('#');
  const document = address ? partsOf(root).find(({ $id }) => $id === address) : root;
  if (!document) return true;
  if (/^[^/]/.test(fragment))
    return partsOf(document).find(({ $anchor, $id }) => $anchor === fragment || $id === `#${fragment}`);
  const keys = fragment
    .split('/')
    .slice(1)
    .map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
  return keys.reduce<unknown>((at, key) => (at as Given | undefined)?.[key], document);
}

function partsOf(value: unknown): Given[] {
  return value && typeof value === 'object' ? [value as Given, ...Object.values(value).flatMap(partsOf)] : [];
}

/** Gives nothing for a pattern that is not valid. */
function matches(pattern: string, key: string): boolean | undefined {
  try {
    return new RegExp(pattern, 'u').test(key);
  } catch {
    return undefined;
  }
}
