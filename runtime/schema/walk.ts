// The one walk of a value along its schema. It checks and copies at once; the mode says what it may change.

import { unmetByNumber, unmetByString } from './constraints.js';
import { instantOf } from './formats.js';
import type { Checked } from './issues.js';
import { type Fields, fitsKind, isCarried, kindOf } from './kinds.js';
import { ANY, type Rule } from './rule.js';
import type { Json, JsonSchema } from './schema.js';
import { MAX_DEPTH, type Mode, Walk } from './walk-state.js';
import { visitArray, visitObject } from './walk-structures.js';
import { visitUnion } from './walk-unions.js';

export function check(mode: Mode, rule: Rule, value: unknown, maxDepth = MAX_DEPTH): Checked {
  if (rule.takes(value)) return { ok: true, value };
  const walk = new Walk(mode, Math.min(maxDepth, MAX_DEPTH), visit);
  const copy = visit(walk, rule, value);
  return walk.issues.length > 0 ? { ok: false, issues: walk.issues } : { ok: true, value: copy };
}

function visit(walk: Walk, rule: Rule, value: unknown): unknown {
  let kind = kindOf(value);
  if ((kind === 'object' || kind === 'array') && rule.type === kind) return visitStructure(walk, rule, value);
  const { schema, literals } = rule;
  // What does not fit is taken as a union of one, to get the repair of JSON text and the same words.
  if (rule.members[0] !== rule || !fitsKind(schema, kind)) return visitUnion(walk, rule, value);
  if (!rule.type && !literals) {
    if (walk.mode === 'explain' && isCarried(kind)) return value;
    if (kind === 'object' && typeof (value as Fields).toJSON === 'function')
      kind = kindOf((value = (value as { toJSON(): unknown }).toJSON()));
    if (!isCarried(kind) || !fitsKind(schema, kind)) return walk.mismatch(rule, value);
    rule = rule.of(ANY);
  } else if (literals && !literals.includes(value as Json)) {
    walk.report(rule.expected);
    return value;
  }

  if (kind === 'object' || kind === 'array') return visitStructure(walk, rule, value);
  walk.kept += 1;
  if (kind === 'Date') return new Date(+(value as Date));
  if (kind === 'URL') return new URL(value as URL);
  if (kind === 'string' && schema.native && walk.mode !== 'explain')
    return visitEncoded(walk, schema, value as string);
  const unmet =
    kind === 'string'
      ? unmetByString(rule.schema, value as string)
      : kind === 'number' && unmetByNumber(rule.schema, value as number);
  if (unmet) walk.report(`expected ${unmet}`);
  return value;
}

function visitStructure(walk: Walk, rule: Rule, value: unknown): unknown {
  walk.kept += 1;
  if (!walk.enter(rule, value)) return value;
  const copy = Array.isArray(value)
    ? visitArray(walk, rule, value)
    : visitObject(walk, rule, value as Fields);
  walk.leave();
  return copy;
}

/** A string that stands for a `Date` or a `URL`. */
function visitEncoded(walk: Walk, schema: JsonSchema, text: string): unknown {
  const unmet = unmetByString(schema, text);
  const decoded =
    schema.native === 'Date' ? new Date(unmet ? text : instantOf(text)) : URL.canParse(text) && new URL(text);
  // These classes write some text that is outside the format: a year after 9999, a `|` in a query.
  if (decoded && (!unmet || (walk.mode !== 'arguments' && decoded.toJSON() === text))) {
    // A tool that gave a string meant one, if the type allows both.
    if (walk.isResult) walk.repairs += 1;
    return decoded;
  }
  walk.report(`expected ${unmet ?? 'a URL with a valid host and port'}`);
  return text;
}
