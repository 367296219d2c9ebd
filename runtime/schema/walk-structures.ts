import { unmetRange } from './constraints.js';
import { isUnique } from './guard-helpers.js';
import { listOf } from './issues.js';
import { describe, type Fields, fieldOf, fitsKind, isAny, literalsOf, setField } from './kinds.js';
import type { JsonSchema } from './schema.js';
import { ANY, type Walk } from './walk-state.js';

/** What `JSON.stringify` leaves out of an object, and writes as `null` in an array. */
const isUnwritten = (value: unknown): boolean =>
  value === undefined || typeof value === 'function' || typeof value === 'symbol';

function allowsNull(walk: Walk, schema: JsonSchema): boolean {
  return walk
    .membersOf(schema)
    .some((one) => fitsKind(one, 'null') && (literalsOf(one)?.includes(null) ?? true));
}

export function visitArray(walk: Walk, schema: JsonSchema, array: readonly unknown[]): unknown {
  const { prefixItems = [], suffixItems = [], items = ANY } = schema;
  const { length } = array;
  const { repairs, issues } = walk;
  const known = issues.length;
  const minItems = Math.max(
    schema.minItems ?? 0,
    suffixItems.length && prefixItems.length + suffixItems.length,
  );
  const maxItems = Math.min(schema.maxItems ?? Infinity, items ? Infinity : prefixItems.length);
  const unmet = unmetRange(length, minItems, maxItems, ' item');
  if (unmet) walk.report(`expected ${unmet}`);

  const copy: unknown[] = [];
  const suffixStart = length - suffixItems.length;
  for (let index = 0; index < length && !walk.hasEnough; index += 1) {
    const type = prefixItems[index] ?? (index < suffixStart ? items : suffixItems[index - suffixStart]);
    if (!type) break;
    const item = array[index];
    copy.push(walk.child(index, type, isUnwritten(item) && isAny(type) ? null : item));
  }
  if (schema.uniqueItems && issues.length === known && !walk.hasEnough) {
    // Two spellings of one instant are different JSON, so intact arguments are compared as they came.
    const isIntact = !walk.isResult && walk.repairs === repairs;
    if (!isUnique(isIntact ? array : copy)) walk.report('expected no two items to be equal');
  }
  return copy;
}

export function visitObject(walk: Walk, schema: JsonSchema, object: Fields): unknown {
  const { properties = {}, required } = schema;
  const copy: Fields = {};
  // An explanation has no use for the copy, unless patterns must know which properties are present.
  const isCopied = walk.mode !== 'explain' || schema.patternProperties !== undefined;
  for (const key of Object.keys(properties)) {
    if (walk.hasEnough) return copy;
    const type = properties[key]!;
    const value = fieldOf(object, key);
    if (value === undefined) {
      // `undefined` is a proper value of the type `unknown`.
      if (required?.includes(key) && !(walk.isResult && isAny(type) && key in object))
        walk.report(`missing; expected ${describe(walk.membersOf(type))}`, key);
    } else if (
      value === null &&
      walk.mode === 'arguments' &&
      !required?.includes(key) &&
      !allowsNull(walk, type)
    ) {
      walk.repairs += 1;
    } else {
      const checked = walk.child(key, type, value);
      if (isCopied) setField(copy, key, checked);
    }
  }
  if (walk.mode !== 'project' || schema.patternProperties || schema.additionalProperties !== false)
    visitUndeclared(walk, schema, object, copy);
  return copy;
}

function visitUndeclared(walk: Walk, schema: JsonSchema, object: Fields, copy: Fields): void {
  const { properties = {}, patternProperties, additionalProperties = ANY } = schema;
  const patterns = patternProperties ? Object.keys(patternProperties) : [];
  let hasListed = false;
  for (const key of Object.keys(object)) {
    if (walk.hasEnough) return;
    const isDeclared = Object.hasOwn(properties, key);
    if (isDeclared && !(patternProperties && Object.hasOwn(copy, key))) continue;
    const value = object[key];
    if (value === undefined) continue;
    const types = patterns
      .filter((one) => new RegExp(one, 'u').test(key))
      .map((one) => patternProperties![one]!);
    if (types.length === 0 && !isDeclared) {
      if (additionalProperties) {
        types.push(additionalProperties);
      } else if (walk.mode === 'explain' || walk.mode === 'arguments') {
        walk.report(`unknown property${hasListed ? '' : `; ${allowedKeys(properties, patterns)}`}`, key);
        hasListed = true;
      } else if (walk.mode !== 'project' && !isUnwritten(value)) {
        // It is only carried along, so it does not speak for this member of a union.
        const { kept } = walk;
        setField(copy, key, walk.child(key, ANY, value));
        walk.kept = kept;
      }
    }
    for (const type of types) {
      if (isUnwritten(value) && isAny(type)) continue;
      const checked = walk.child(key, type, value);
      if (!Object.hasOwn(copy, key)) setField(copy, key, checked);
    }
  }
}

function allowedKeys(properties: object, patterns: readonly string[]): string {
  const allowed = [...Object.keys(properties), ...patterns.map((pattern) => `keys matching ${pattern}`)];
  return allowed.length > 0 ? `allowed: ${listOf(allowed)}` : 'none is allowed';
}
