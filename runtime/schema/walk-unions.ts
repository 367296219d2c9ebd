import { describe, type Fields, fieldOf, fitsKind, kindOf, literalsOf } from './kinds.js';
import type { Rule } from './rule.js';
import type { Json } from './schema.js';
import type { Attempt, Walk } from './walk-state.js';

export function visitUnion(walk: Walk, rule: Rule, value: unknown): unknown {
  const { members, schema } = rule;
  // While members are being tried, a recursive type is met again and again, which would take exponential time.
  const mayRecur = typeof value === 'object' && (schema.$ref ?? schema.anyOf?.some(({ $ref }) => $ref));
  if (!walk.isTrying) walk.attempts = undefined;
  if (!walk.isTrying || !mayRecur) return choose(walk, rule, value);
  walk.attempts ??= new Map();
  const known = walk.attempts.get(members) ?? new Map<unknown, Attempt>();
  walk.attempts.set(members, known);
  if (!known.has(value))
    known.set(
      value,
      walk.attempt(() => choose(walk, rule, value)),
    );
  return walk.accept(known.get(value)!);
}

function choose(walk: Walk, rule: Rule, value: unknown): unknown {
  const kind = kindOf(value);
  const members = rule.members.filter(({ schema }) => fitsKind(schema, kind));
  let candidates = members;
  if (kind === 'object' && candidates.length > 1) {
    candidates = discriminate(walk, candidates, value as Fields);
    if (candidates.length === 0) return undefined;
    // A member whose keys the value lacks cannot fit. Such members are tried only if no other is left, to word the
    // error.
    const likely = candidates.filter((member) => hasKeysFor(walk, member, value as Fields));
    if (likely.length > 0) candidates = likely;
  }
  if (walk.mode.chooseStructure && members.length > 1 && (kind === 'object' || kind === 'array'))
    return walk.mode.chooseStructure(walk, members, candidates, value as object);
  const [first, second] = candidates;
  // No comparison is needed when the first member takes the value as it is, or is the only one that could.
  if (first?.takes(value) || (first && !second && !first.literals && typeof value === 'object'))
    return walk.visit(walk, first, value, true);

  let best: Attempt | undefined;
  for (const member of candidates) {
    if (member.literals?.includes(value as Json) === false) continue;
    const next = walk.attempt(() => walk.visit(walk, member, value, true));
    if (!best || isBetter(next, best)) best = next;
    // Where properties may go undeclared, a later member may know more of them.
    const isClosed = !walk.mode.undeclared || typeof value !== 'object';
    if (isClosed && best.issues.length + best.repairs === 0) break;
  }

  if (best?.issues.length !== 0) best = walk.mode.repair?.(walk, rule, value, best) ?? best;
  return best ? walk.accept(best) : walk.mismatch(rule, value, first && '');
}

/** Drops the members that a literal property rules out. If that is all of them, it reports the property. */
function discriminate(walk: Walk, members: Rule[], object: Fields): Rule[] {
  for (const { key } of members[0]!.fields) {
    if (members.length === 1) break;
    if (!members.some(({ schema }) => literalsOf(schema.properties?.[key]))) continue;
    const given = fieldOf(object, key) as Json | undefined;
    const leftBy = (tag: Json | undefined): Rule[] =>
      members.filter(
        ({ schema: { properties, required } }) =>
          literalsOf(properties?.[key])?.includes(tag!) !== false ||
          ((tag ?? '') === '' && !required?.includes(key)),
      );
    let left = leftBy(given);
    if (typeof given === 'string' && !left.some(({ schema }) => schema.properties?.[key])) {
      const literals = members.flatMap(({ schema }) => literalsOf(schema.properties?.[key]) ?? []);
      left = leftBy(walk.mode.literalOf?.(literals, given) ?? given);
    }
    if (left.length === 0) {
      const allowed = describe(members.map(({ schema }) => schema.properties![key]!));
      walk.report(`${given === undefined ? 'missing; ' : ''}expected ${allowed}`, key);
      return walk.mode.salvage ? members : left;
    }
    members = left;
  }
  return members;
}

function hasKeysFor(walk: Walk, { fields, isClosed, schema }: Rule, object: Fields): boolean {
  if (!fields.every(({ key, isRequired }) => !isRequired || key in object)) return !!walk.mode.salvage;
  if (walk.mode.undeclared || !isClosed) return true;
  for (const key in object) if (object[key] !== undefined && !schema.properties?.[key]) return false;
  return true;
}

/**
 * Of two members that fit, prefers fewer repairs and then more of the value kept. Of two that do not, prefers the
 * closer.
 */
export function isBetter(a: Attempt, b: Attempt): boolean {
  const aFits = a.issues.length === 0;
  if (aFits !== (b.issues.length === 0)) return aFits;
  if (aFits) return a.repairs === b.repairs ? a.kept > b.kept : a.repairs < b.repairs;
  return a.kept - a.issues.length > b.kept - b.issues.length;
}
