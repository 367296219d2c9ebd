import type { Issue } from './issues.js';
import type { JsonSchema } from './schema.js';
import { startWalk } from './walk.js';

/** Why a value is not valid as it stands: ten issues at most, and none when it is valid. */
export function explain(schema: JsonSchema, value: unknown): Issue[] {
  const walk = startWalk('explain', schema);
  walk.visit(walk, schema, value);
  return walk.issues;
}
