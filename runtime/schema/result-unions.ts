// A result may have more fields than its type, so a stub such as `{ id }` fits nearly any object. Choosing it for a
// value that narrowly misses a fuller member would throw that member's fields away, and call the rest a success.

import { type Fields, fieldOf, isObject, literalsOf, setField } from './kinds.js';
import { type Rule, rulesAt } from './rule.js';
import type { Json } from './schema.js';
import { type Trial, isBetter, type Walk } from './walk-state.js';
import { visit } from './walk.js';

/** Copies a structure as one of the `likely` members, which fits only if it keeps all that the other `members` declare. */
export function chooseWhole(walk: Walk, members: Rule[], likely: Rule[], value: object): unknown {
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

/** The `others` that the value could be too. A literal that `own` lists and one of them does not rules that one out. */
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
