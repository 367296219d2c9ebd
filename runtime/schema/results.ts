import type { Checked } from './issues.js';
import { Rule } from './rule.js';
import type { JsonSchema } from './schema.js';
import { check } from './walk.js';

/** A deep copy of a tool's result that has its declared fields only. Dates and URLs stay instances. */
export function projectResult(rule: Rule, value: unknown): Checked {
  // A tool that returns `unknown` may return nothing.
  if (value === undefined && rule.isAny) return { ok: true, value };
  return check('project', rule, value);
}

/** A copy of a producer's or an agent's value for a parameter. As in TypeScript, it may have more properties. */
export function checkInjected(schema: JsonSchema, value: unknown): Checked {
  return check('inject', new Rule(schema), value);
}
