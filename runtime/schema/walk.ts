// The one walk of a value along its schema. It checks and copies at once; the mode says what it may change.

import { unmetByNumber, unmetByString } from './constraints.js';
import type { Checked } from './issues.js';
import { type Fields, fitsKind, isCarried, kindOf } from './kinds.js';
import type { Mode } from './mode.js';
import { decode } from './natives.js';
import { ANY, type Rule } from './rule.js';
import type { Json } from './schema.js';
import { MAX_DEPTH, Walk } from './walk-state.js';
import { visitArray, visitObject } from './walk-structures.js';
import { visitUnion } from './walk-unions.js';

export function check(mode: Mode, rule: Rule, value: unknown, maxDepth = MAX_DEPTH): Checked {
  if (rule.takes(value)) return { ok: true, value };
  const walk = new Walk(mode, Math.min(maxDepth, MAX_DEPTH), visit);
  const copy = visit(walk, rule, value);
  if (walk.issues.length === 0) return { ok: true, value: copy };
  return { ok: false, issues: walk.issues, value: mode.salvage && copy };
}

/** `isConverted` is set where the same value is tried again, so that `toJSON` is called once. */
function visit(walk: Walk, rule: Rule, value: unknown, isConverted?: boolean): unknown {
  let kind = kindOf(value);
  const { mode } = walk;
  if (mode.convert && !isConverted && typeof value === 'object' && value && ('toJSON' in value || !rule.type))
    kind = kindOf((value = mode.convert(rule, value as Fields, kind)));
  if ((kind === 'object' || kind === 'array') && rule.type === kind) return visitStructure(walk, rule, value);
  const { schema, literals } = rule;
  // A value of the wrong kind goes through the code for unions, which has the repairs and the error messages.
  if (rule.members[0] !== rule || !fitsKind(schema, kind) || literals?.includes(value as Json) === false)
    return visitUnion(walk, rule, value);
  if (!rule.type && !literals && !schema.native) {
    if (!isCarried(kind, !!mode.undeclared)) return walk.mismatch(rule, value);
    if (!mode.decodes) return value;
    rule = rule.of(ANY);
  }

  if (kind === 'object' || kind === 'array') return visitStructure(walk, rule, value);
  walk.kept += 1;
  if (kind === 'string' && schema.native && mode.decodes) return visitEncoded(walk, rule, value as string);
  if (kind === 'Date') value = new Date(+(value as Date));
  if (kind === 'URL') return new URL(value as URL);
  const unmet =
    kind === 'string'
      ? unmetByString(rule.schema, value as string)
      : kind === 'number' && unmetByNumber(rule.schema, value as number, mode.mayBeRounded);
  if (unmet) walk.report(`expected ${unmet}`);
  return mode.encode && kind !== 'string' ? mode.encode(schema, value, kind) : value;
}

function visitStructure(walk: Walk, rule: Rule, value: unknown): unknown {
  walk.kept += 1;
  if (!walk.enter(rule, value)) return undefined;
  const copy = Array.isArray(value)
    ? visitArray(walk, rule, value)
    : visitObject(walk, rule, value as Fields);
  walk.leave();
  return copy;
}

/** A string that stands for a native value. */
function visitEncoded(walk: Walk, { schema }: Rule, text: string): unknown {
  const { undeclared: isResult, encode } = walk.mode;
  const unmet = unmetByString(schema, text);
  // A `Date` itself writes a year after 9999 outside the format.
  const isOwnText = isResult && schema.native === 'Date' && new Date(text).toJSON() === text;
  const decoded = isOwnText ? new Date(text) : decode(schema, text, !unmet);
  if (decoded === undefined) {
    walk.report(
      `expected ${unmet ?? (schema.native === 'URL' ? 'a URL with a valid host and port' : 'base64')}`,
    );
    return text;
  }
  // If the type allows a string too, a tool that gave one meant one, and so did a model that strayed from the format.
  if (isResult || unmet) walk.repairs += 1;
  return encode ? encode(schema, decoded, schema.native!) : decoded;
}
