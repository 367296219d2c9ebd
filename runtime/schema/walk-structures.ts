import { unmetRange } from './constraints.js';
import { isUnique } from './guard-helpers.js';
import { listOf } from './issues.js';
import { describe, type Fields, fieldOf, fitsKind, isAny, literalsOf, setField } from './kinds.js';
import { type Layout, layoutOf } from './layout.js';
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
    // After an issue the copy is not whole.
    const isIntact = known > 0 || (!walk.isResult && walk.repairs === repairs);
    if (!isUnique(isIntact ? array : copy)) walk.report('expected no two items to be equal');
  }
  return copy;
}

export function visitObject(walk: Walk, schema: JsonSchema, object: Fields): unknown {
  const layout = layoutOf(schema, walk.layouts);
  const copy: Fields = {};
  let present = 0;
  for (const { key, type, isRequired, isInherited, plain, literals } of layout.fields) {
    if (walk.hasEnough) return copy;
    let value = isInherited ? fieldOf(object, key) : object[key];
    if (value === undefined) {
      // `undefined` is a proper value of the type `unknown`.
      if (isRequired && !(walk.isResult && isAny(type) && key in object))
        walk.report(`missing; expected ${describe(walk.membersOf(type))}`, key);
      continue;
    }
    present += 1;
    if (plain === 'number' ? Number.isFinite(value) : typeof value === plain || literals?.includes(value)) {
      walk.kept += 1;
    } else if (value === null && walk.mode === 'arguments' && !isRequired && !allowsNull(walk, type)) {
      walk.repairs += 1;
      continue;
    } else {
      value = walk.child(key, type, value);
    }
    // A value with an issue is not used, unless patterns must know which properties are present.
    if (walk.issues.length === 0 || !layout.isClosed) setField(copy, key, value);
  }
  const isDone =
    walk.mode === 'project' || (object.constructor === Object && Object.keys(object).length === present);
  if (!layout.isClosed || !isDone) visitUndeclared(walk, schema, layout, object, copy);
  return copy;
}

function visitUndeclared(walk: Walk, schema: JsonSchema, layout: Layout, object: Fields, copy: Fields): void {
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
        walk.report(
          `unknown property${hasListed ? '' : `; ${(layout.allowed ??= allowedKeys(properties, patterns))}`}`,
          key,
        );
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
