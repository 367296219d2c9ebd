import type { Checked } from './issues.js';
import { fieldOf, type Fields, isError, isObject, kindOf, literalsOf, setField } from './kinds.js';
import { asBigint, isNeedlessNull, jsonForm } from './leniency.js';
import { encode } from './natives.js';
import { ANY, Rule, rulesAt } from './rule.js';
import type { Json, JsonSchema } from './schema.js';
import { check, isBetter, type Mode, type Trial, visit, type Walk } from './walk.js';

const INJECT: Mode = {
  decodes: true,
  undeclared: 'keep',
  convert: jsonForm,
  meansAbsent: isNeedlessNull,
  repair: asBigint,
};
const PROJECT: Mode = { ...INJECT, undeclared: 'drop', hides, encode, chooseStructure: chooseWhole };
const SALVAGE: Mode = { ...PROJECT, salvage };

/**
 * A deep copy of a tool's result that has its declared fields only. Dates, URLs and Blobs stay instances.
 * A result that does not fit still gives those fields, as its `value`.
 */
export function projectResult(rule: Rule, value: unknown): Checked {
  // A tool that returns `unknown` may return nothing.
  if (value === undefined && rule.isAny) return { ok: true, value };
  const projected = check(PROJECT, rule, value);
  return projected.ok ? projected : { ...check(SALVAGE, rule, value), ok: false, issues: projected.issues };
}

/**
 * Copies a result under a JSON Schema that the compiler did not write. It drops the fields that the schema forbids,
 * and enforces nothing else.
 */
export function trimResult(rule: Rule, value: unknown): Checked {
  const json = projectResult(new Rule(ANY), value);
  if (json.value === undefined) return json;
  let isLost = false;
  // A scalar holds no forbidden field, so it stays. A structure in the wrong place can be neither sent nor left out.
  const keepScalar = ({ members }: Rule, part: unknown): unknown => {
    if (members.every(({ schema }) => schema.not)) return undefined;
    if (!/^(object|array)$/.test(kindOf(part))) return part;
    isLost = true;
  };
  const trimmed = check({ ...PROJECT, salvage: keepScalar }, rule, json.value);
  return isLost && json.ok ? projectResult(rule, json.value) : { ...json, value: trimmed.value };
}

/** A copy of a producer's or an agent's value for a parameter. As in TypeScript, it may have more properties. */
export function checkInjected(schema: JsonSchema, value: unknown): Checked {
  return check(INJECT, new Rule(schema), value);
}

/**
 * Whether a property is an own one that is not enumerable. The `name` and `message` of an `Error` are sent all the
 * same.
 */
function hides(object: Fields, key: string): boolean {
  if (Object.prototype.propertyIsEnumerable.call(object, key) || !Object.hasOwn(object, key)) return false;
  return !(isError(object) && (key === 'message' || key === 'name'));
}

/**
 * What a result keeps of a value that does not fit: a scalar where the type has one. An object may hold undeclared
 * fields, so it is dropped.
 */
function salvage({ members }: Rule, value: unknown): unknown {
  const isKept =
    /^(null|boolean|number|bigint|string|Date|URL)$/.test(kindOf(value)) &&
    members.some(({ type, schema }) => !schema.not && !/^(object|array|null)$/.test(type!));
  return !isKept ? undefined : typeof value === 'bigint' ? String(value) : value;
}

// A result may have more fields than its type, so a stub such as `{ id }` fits nearly any object. Choosing it for a
// value that narrowly misses a fuller member would throw that member's fields away, and call the rest a success.

/** Copies a structure as one of the `likely` members, which fits only if it keeps all that the other `members` declare. */
function chooseWhole(walk: Walk, members: Rule[], likely: Rule[], value: object): unknown {
  if (likely.length === 1 && rivalsOf(likely, members, value).length === 0)
    return visit(walk, likely[0]!, value, true);

  const attempts = new Map<Rule, Trial>();
  const attemptOf = (member: Rule): Trial => {
    if (!attempts.has(member))
      attempts.set(
        member,
        walk.attempt(() => visit(walk, member, value, true)),
      );
    return attempts.get(member)!;
  };
  const fits = (member: Rule): boolean => attemptOf(member).issues.length === 0;
  const bestFirst = (a: Rule, b: Rule): number =>
    +isBetter(attemptOf(b), attemptOf(a)) - +isBetter(attemptOf(a), attemptOf(b));

  const ranked = [...likely].sort(bestFirst);
  const whole = ranked.find((one) => fits(one) && !drops(walk, [one], members, value, attemptOf(one).value));
  if (whole) return walk.accept(attemptOf(whole));

  const best = ranked[0]!;
  let copy = attemptOf(best).value;
  const fuller = members.filter((one) => drops(walk, [best], [one], value, copy)).sort(bestFirst);
  const missed = [best, ...fuller].find((one) => !fits(one));
  walk.accept(attemptOf(missed ?? best));
  if (!missed) walk.report('expected the fields of one member of the union, got those of several');
  for (const member of fuller) copy = merged(copy, attemptOf(member).value);
  return copy;
}

/**
 * The members among `others` that the value could also be. A member is ruled out if it forbids a literal that the
 * value has and `own` lists.
 */
function rivalsOf(own: readonly Rule[], others: readonly Rule[], value: object): Rule[] {
  const lists = ({ schema }: Rule, key: string): boolean | undefined =>
    literalsOf(schema.properties?.[key])?.includes((value as Fields)[key] as Json);
  const tags = own.flatMap((one) => one.fields.filter(({ key, rule }) => rule.literals && lists(one, key)));
  return [...new Set(others)].filter(
    (other) => !own.includes(other) && !tags.some(({ key }) => lists(other, key) === false),
  );
}

/** Whether `copy`, which the rules `own` made of a value, lacks data that one of the `others` has a name for. */
function drops(
  walk: Walk,
  own: readonly Rule[],
  others: readonly Rule[],
  value: unknown,
  copy: unknown,
): boolean {
  if (!value || !copy || typeof value !== 'object' || typeof copy !== 'object') return false;
  const rivals = rivalsOf(own, others, value);
  if (rivals.length === 0) return false;
  const isDropped = ({ key, rule }: Rule['fields'][number]): boolean => {
    if (Object.hasOwn(copy, key) || rule.schema.not || walk.mode.hides?.(value as Fields, key)) return false;
    const field = fieldOf(value as Fields, key);
    return field !== undefined && field !== null && typeof field !== 'function';
  };
  if (rivals.some(({ fields }) => fields.some(isDropped))) return true;
  return Object.entries(copy).some(([key, inner]) => {
    if (typeof inner !== 'object') return false;
    const field = (value as Fields)[key];
    // What `toJSON` leaves out was never meant to be sent.
    if (isObject(field) && 'toJSON' in field) return false;
    return drops(walk, rulesAt(own, key), rulesAt(rivals, key), field, inner);
  });
}

/** All that two copies of one value hold. */
function merged(first: unknown, second: unknown): unknown {
  if (Array.isArray(first) && Array.isArray(second))
    return Array.from(first.length < second.length ? second : first, (_, at) =>
      merged(first[at], second[at]),
    );
  if (!isPlain(first) || !isPlain(second)) return first ?? second;
  const both = { ...first };
  for (const key of Object.keys(second)) setField(both, key, merged(fieldOf(first, key), second[key]));
  return both;
}

const isPlain = (value: unknown): value is Fields =>
  isObject(value) && Object.getPrototypeOf(value) === Object.prototype;
