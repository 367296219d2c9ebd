import { describe, type Fields, fieldOf, fitsKind, kindOf, literalsOf } from './kinds.js';
import type { Rule } from './rule.js';
import type { Json } from './schema.js';
import type { Attempt, Walk } from './walk-state.js';

export function visitUnion(walk: Walk, rule: Rule, value: unknown): unknown {
  const { members } = rule;
  const kind = kindOf(value);
  let candidates = members.filter(({ schema }) => fitsKind(schema, kind));
  if (kind === 'object' && candidates.length > 1) {
    candidates = discriminate(walk, candidates, value as Fields);
    if (candidates.length === 0) return value;
  }

  const mayParse = kind === 'string' && walk.mode === 'arguments' && /^\s*[[{]/.test(value as string);
  if (candidates.length === 1 && !mayParse && !candidates[0]!.literals)
    return walk.visit(walk, candidates[0]!, value);

  let best: Attempt | undefined;
  for (const member of candidates) {
    if (member.literals?.includes(value as Json) === false) continue;
    const next = attempt(walk, member, value);
    if (!best || isBetter(next, best)) best = next;
    // Where properties may go undeclared, a later member may know more of them.
    const isClosed = !walk.isResult || typeof value !== 'object';
    if (isClosed && best.issues.length + best.repairs === 0) break;
  }

  if (mayParse && best?.issues.length !== 0) {
    const wanted = /^\s*\[/.test(value as string) ? 'array' : 'object';
    if (members.some(({ type }) => type === wanted)) {
      const parsed = parse(walk, value as string);
      walk.repairs += 1;
      if (parsed) return visitUnion(walk, rule, parsed);
      walk.report(`${rule.expected}, got a string that is not valid JSON`);
      return value;
    }
  }

  if (best) {
    for (const issue of best.issues) walk.add(issue);
    walk.repairs += best.repairs;
    walk.kept += best.kept;
    return best.value;
  }
  if (candidates.length === 0) return walk.mismatch(rule, value);
  walk.report(rule.expected);
  return value;
}

/** Drops the members that a literal property rules out. If that is all of them, it reports the property. */
function discriminate(walk: Walk, members: Rule[], object: Fields): Rule[] {
  for (const { key } of members[0]!.fields) {
    if (members.length === 1) break;
    if (!members.some(({ schema }) => literalsOf(schema.properties?.[key]))) continue;
    const tag = fieldOf(object, key) as Json | undefined;
    const left = members.filter(
      ({ schema: { properties, required } }) =>
        literalsOf(properties?.[key])?.includes(tag!) !== false ||
        ((tag === undefined || tag === null) && !required?.includes(key)),
    );
    if (left.length === 0) {
      const allowed = describe(members.map(({ schema }) => schema.properties![key]!));
      walk.report(`${tag === undefined ? 'missing; ' : ''}expected ${allowed}`, key);
      return left;
    }
    members = left;
  }
  return members;
}

function attempt(walk: Walk, member: Rule, value: unknown): Attempt {
  let known: Map<unknown, Attempt> | undefined;
  if (typeof value === 'object' && value !== null) {
    known = (walk.attempts ??= new Map()).get(member);
    if (!known) walk.attempts.set(member, (known = new Map()));
  }
  let result = known?.get(value);
  if (!result) {
    const { issues, repairs, kept } = walk;
    walk.issues = [];
    walk.repairs = walk.kept = 0;
    const copy = walk.visit(walk, member, value);
    result = { value: copy, issues: walk.issues, repairs: walk.repairs, kept: walk.kept };
    known?.set(value, result);
    walk.issues = issues;
    walk.repairs = repairs;
    walk.kept = kept;
  }
  return result;
}

/** Of members that fit, the least repaired and then the one that keeps most; of others, the closest. */
function isBetter(a: Attempt, b: Attempt): boolean {
  const aFits = a.issues.length === 0;
  if (aFits !== (b.issues.length === 0)) return aFits;
  if (aFits) return a.repairs === b.repairs ? a.kept > b.kept : a.repairs < b.repairs;
  return a.kept - a.issues.length > b.kept - b.issues.length;
}

function parse(walk: Walk, text: string): unknown {
  const parsed = (walk.parsed ??= new Map());
  if (!parsed.has(text)) parsed.set(text, parseJson(text));
  return parsed.get(text);
}

/** `undefined` when the text is not JSON. The parser's own message would quote a piece of it. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
