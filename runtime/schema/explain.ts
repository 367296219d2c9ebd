import type { Issue } from './issues.js';
import { Rule } from './rule.js';
import type { JsonSchema } from './schema.js';
import { check } from './walk.js';

/** Why a value is not valid as it stands: ten issues at most, and none when it is valid. */
export function explain(schema: JsonSchema, value: unknown): readonly Issue[] {
  const checked = check({}, new Rule(schema), value);
  return checked.ok ? [] : checked.issues;
}
