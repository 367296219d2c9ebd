import type { Checked } from './issues.js';
import { parseJson } from './json-text.js';
import type { Rule } from './rule.js';
import { check } from './walk.js';

/**
 * Repairs, validates and decodes a call's arguments, given as a value or as JSON text, into a copy.
 * Nesting beyond `maxDepth` gives an issue that is marked `tooDeep`.
 */
export function readArguments(rule: Rule, value: unknown, maxDepth = 200): Checked {
  if (typeof value === 'string') {
    const parsed = value.trim() === '' ? null : parseJson(value);
    if (parsed !== undefined) value = parsed;
  }
  return check('arguments', rule, value ?? {}, maxDepth);
}
