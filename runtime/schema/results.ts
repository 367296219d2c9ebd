import type { Checked } from './issues.js';
import { isAny } from './kinds.js';
import type { Layouts } from './layout.js';
import type { JsonSchema } from './schema.js';
import { check } from './walk.js';

/** A deep copy of a tool's result that has its declared fields only. Dates and URLs stay instances. */
export function projectResult(schema: JsonSchema, value: unknown, layouts?: Layouts): Checked {
  // A tool that returns `unknown` may return nothing.
  if (value === undefined && isAny(schema)) return { ok: true, value };
  return check('project', schema, value, undefined, layouts);
}

/** A copy of a producer's or an agent's value for a parameter. As in TypeScript, it may have more properties. */
export function checkInjected(schema: JsonSchema, value: unknown): Checked {
  return check('inject', schema, value);
}
