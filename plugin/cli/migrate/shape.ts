// One spelling for a JSON Schema, whoever wrote it. Types are written from it, and two schemas are compared in it.

import { canonical } from '../../../runtime/schema/canonical.js';
import { type Fields, isObject } from '../../../runtime/schema/kinds.js';
import { Reason } from './reason.js';

export interface Shape {
  readonly kind: 'any' | 'literal' | 'union' | 'string' | 'number' | 'boolean' | 'array' | 'object';
  readonly description?: string | undefined;
  readonly default?: unknown;
  /** The constraints, by the names of their doc tags. */
  readonly tags: Readonly<Record<string, string | number | true>>;
  readonly value?: unknown;
  readonly members?: readonly Shape[];
  readonly properties?: ReadonlyMap<string, Shape>;
  readonly required?: readonly string[];
  readonly prefix?: readonly Shape[] | undefined;
  /** The further items of an array, or the further properties of an object. */
  readonly rest?: Shape | undefined;
}

const TAGS =
  `minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength pattern format minItems
  maxItems deprecated`.split(/\s+/);

const KEYWORDS: ReadonlySet<string> = new Set([
  ...TAGS,
  ...`$schema type const enum anyOf oneOf description default properties required additionalProperties items
    prefixItems additionalItems readOnly`.split(/\s+/),
]);

const FORMATS: ReadonlySet<unknown> = new Set(['email', 'uri', 'uuid', 'date-time', 'date', 'ipv4', 'ipv6']);

/** zod 4 spells each format out as a pattern too, which `hasFormatPatterns` leaves out. */
export function shapeOf(schema: unknown, hasFormatPatterns = false, root = schema): Shape {
  if (!isObject(schema)) return { kind: 'any', tags: {} };
  const inner = (one: unknown): Shape => shapeOf(one, hasFormatPatterns, root);
  const { $ref, $defs: _defs, propertyNames, ...own } = schema;
  if (typeof $ref === 'string') {
    const target = ((root as Fields).$defs as Fields | undefined)?.[$ref.slice('#/$defs/'.length)];
    if (!target) throw new Reason('its schema refers to itself');
    return inner({ ...target, ...own });
  }
  const unknown = Object.keys(own).find((keyword) => !KEYWORDS.has(keyword) && own[keyword] !== undefined);
  const hasKeyRule =
    propertyNames !== undefined && canonical(propertyNames) !== canonical({ type: 'string' });
  if (unknown || hasKeyRule)
    throw new Reason(`its JSON Schema has \`${unknown ?? 'propertyNames'}\`, which has no type or doc tag`);

  const { description, default: fallback, deprecated, ...bare } = own;
  const shape = bareShapeOf(bare, inner, hasFormatPatterns);
  // A doc comment cannot keep the spaces at the end of a line, and they tell a model nothing.
  const prose = typeof description === 'string' && description.replace(/[^\S\n]+$/gm, '').trim();
  return {
    ...shape,
    ...(prose && { description: prose }),
    ...(fallback !== undefined && { default: fallback }),
    ...(deprecated === true && { tags: { ...shape.tags, deprecated } }),
  };
}

function bareShapeOf(schema: Fields, inner: (one: unknown) => Shape, hasFormatPatterns: boolean): Shape {
  const { type } = schema;
  const values = 'const' in schema ? [schema.const] : (schema.enum as unknown[] | undefined);
  if (values) return unionOf(values.map((value) => ({ kind: 'literal', value, tags: {} })));
  const members = (schema.anyOf ?? schema.oneOf) as unknown[] | undefined;
  if (members) return unionOf(members.map(inner));
  if (Array.isArray(type)) return unionOf(type.map((one: unknown) => inner({ ...schema, type: one })));
  if (type === undefined) return { kind: 'any', tags: {} };
  if (type === 'null') return { kind: 'literal', value: null, tags: {} };

  const tags = tagsOf(schema, hasFormatPatterns);
  if (type === 'object') {
    const { properties = {}, required = [], additionalProperties: rest } = schema;
    const fields = Object.entries(properties as Fields).map(([name, one]) => [name, inner(one)] as const);
    return {
      kind: 'object',
      tags,
      properties: new Map(fields),
      required: required as string[],
      rest: rest ? inner(rest) : undefined,
    };
  }
  if (type === 'array') {
    const prefix = (Array.isArray(schema.items) ? schema.items : schema.prefixItems) as unknown[] | undefined;
    if (!prefix) return { kind: 'array', tags, rest: inner(schema.items) };
    const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items;
    const isWhole = tags.minItems === undefined || tags.minItems === prefix.length;
    if (!isWhole) throw new Reason('its schema has a tuple with optional elements');
    return { kind: 'array', tags: {}, prefix: prefix.map(inner), rest: rest ? inner(rest) : undefined };
  }
  return { kind: type === 'integer' ? 'number' : (type as Shape['kind']), tags };
}

function tagsOf(schema: Fields, hasFormatPatterns: boolean): Shape['tags'] {
  const tags: Fields = schema.type === 'integer' ? { integer: true } : {};
  for (const name of TAGS) if (schema[name] !== undefined) tags[name] = schema[name];
  // `@integer` has these bounds without saying so.
  if (tags.integer && tags.minimum === Number.MIN_SAFE_INTEGER) delete tags.minimum;
  if (tags.integer && tags.maximum === Number.MAX_SAFE_INTEGER) delete tags.maximum;
  if (hasFormatPatterns && FORMATS.has(tags.format) && tags.format !== 'uri') delete tags.pattern;
  if (tags.pattern && /^(?:starts|ends)_with$/.test(String(tags.format))) delete tags.format;
  for (const name of ['minLength', 'minItems']) if (tags[name] === 0) delete tags[name];
  return tags as Shape['tags'];
}

function unionOf(given: readonly Shape[]): Shape {
  const present = given.filter(({ value }) => value !== null);
  // `.describe('…').nullable()` and `.nullable().describe('…')` both describe the whole.
  const { description, default: fallback, ...only } = present.length === 1 ? present[0]! : ({} as Shape);
  const members = given
    .map((member): Shape => (present.length === 1 && member === present[0] ? only : member))
    .flatMap((member) => (member.members && !member.description ? member.members : member));
  const whole: Shape = members.length === 1 ? members[0]! : { kind: 'union', tags: {}, members };
  return {
    ...whole,
    ...(description && { description }),
    ...(fallback !== undefined && { default: fallback }),
  };
}

/** The shape and all that is inside it. */
export function partsIn(shape: Shape): Shape[] {
  const { members = [], properties, prefix = [], rest } = shape;
  return [
    shape,
    ...[...members, ...(properties?.values() ?? []), ...prefix, ...(rest ? [rest] : [])].flatMap(partsIn),
  ];
}

/** The first place where the two differ, in words. */
export function differenceOf(zod: Shape, typed: Shape, path = ''): string | undefined {
  if (keyOf(zod) === keyOf(typed)) return undefined;
  for (const [name, field] of zod.properties ?? []) {
    const other = typed.properties?.get(name);
    const difference = other && differenceOf(field, other, path ? `${path}.${name}` : name);
    if (difference) return difference;
  }
  const place = path ? `\`${path}\`` : 'the input';
  if (zod.description !== typed.description) return `a doc comment cannot hold the description of ${place}`;
  const inRest = zod.rest && typed.rest && differenceOf(zod.rest, typed.rest, `${path}[]`);
  if (inRest) return inRest;
  const tag = Object.keys({ ...zod.tags, ...typed.tags }).find((name) => zod.tags[name] !== typed.tags[name]);
  return `the type of ${place} would not ${tag ? `have zod's \`${tag}\`` : 'accept what zod does'}`;
}

/** Equal for two shapes that differ only in the order of members and properties. */
function keyOf({ members, properties, required, prefix, rest, ...plain }: Shape): string {
  const parts = [
    canonical(plain),
    [...new Set(members?.map(keyOf))].sort(),
    [...(properties ?? [])].map(([name, field]) => `${JSON.stringify(name)}:${keyOf(field)}`).sort(),
    canonical(required?.toSorted() ?? []),
    prefix?.map(keyOf) ?? 'list',
    rest ? keyOf(rest) : '',
  ];
  return `(${parts.join('|')})`;
}
