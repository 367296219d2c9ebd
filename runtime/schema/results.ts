import type { Checked } from './issues.js';
import { ANY, Rule } from './rule.js';
import type { JsonSchema } from './schema.js';
import { check } from './walk.js';

/**
 * A deep copy of a tool's result that has its declared fields only. Dates, URLs and Blobs stay instances.
 * A result that does not fit still gives those fields, as its `value`.
 */
export function projectResult(rule: Rule, value: unknown): Checked {
  // A tool that returns `unknown` may return nothing.
  if (value === undefined && rule.isAny) return { ok: true, value };
  const projected = check('project', rule, value);
  return projected.ok ? projected : { ...projected, value: check('salvage', rule, value).value };
}

/** Likewise for a JSON Schema that was given as it is. That is not enforced, but what it forbids is dropped. */
export function trimResult(rule: Rule, value: unknown): Checked {
  const json = projectResult(new Rule(ANY), value);
  if (json.value === undefined) return json;
  const trimmed = check('salvage', rule, json.value);
  return json.ok && trimmed.value === undefined ? trimmed : { ...json, value: trimmed.value };
}

/** A copy of a producer's or an agent's value for a parameter. As in TypeScript, it may have more properties. */
export function checkInjected(schema: JsonSchema, value: unknown): Checked {
  return check('inject', new Rule(schema), value);
}
