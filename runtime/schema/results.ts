import type { Checked } from './issues.js';
import { type Fields, isError, kindOf } from './kinds.js';
import { asBigint, isNeedlessNull, jsonForm } from './leniency.js';
import { encode } from './natives.js';
import { chooseWhole } from './result-unions.js';
import { ANY, Rule } from './rule.js';
import type { JsonSchema } from './schema.js';
import type { Mode } from './walk-state.js';
import { check } from './walk.js';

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

/** Likewise for a JSON Schema that was given as it is. That is not enforced, but what it forbids is dropped. */
export function trimResult(rule: Rule, value: unknown): Checked {
  const json = projectResult(new Rule(ANY), value);
  if (json.value === undefined) return json;
  const trimmed = check(SALVAGE, rule, json.value);
  return json.ok && trimmed.value === undefined ? trimmed : { ...json, value: trimmed.value };
}

/** A copy of a producer's or an agent's value for a parameter. As in TypeScript, it may have more properties. */
export function checkInjected(schema: JsonSchema, value: unknown): Checked {
  return check(INJECT, new Rule(schema), value);
}

/** An own property that JSON would not show. The message of an `Error` is one, but is what the error is. */
function hides(object: Fields, key: string): boolean {
  if (Object.prototype.propertyIsEnumerable.call(object, key) || !Object.hasOwn(object, key)) return false;
  return !(isError(object) && (key === 'message' || key === 'name'));
}

/** Keeps a scalar in the place of a scalar. Anything else may hold fields that were never declared. */
function salvage({ members }: Rule, value: unknown): unknown {
  const isKept =
    /^(null|boolean|number|bigint|string|Date|URL)$/.test(kindOf(value)) &&
    members.some(({ type, schema }) => !schema.not && !/^(object|array|null)$/.test(type!));
  return !isKept ? undefined : typeof value === 'bigint' ? String(value) : value;
}
