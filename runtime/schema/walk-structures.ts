import { unmetRange } from './constraints.js';
import { isUnique, sizeOf } from './measures.js';
import { type Fields, fieldOf, setField } from './kinds.js';
import { ANY, type Rule } from './rule.js';
import type { Walk } from './walk-state.js';

/** What `JSON.stringify` leaves out of an object, and writes as `null` in an array. */
const isUnwritten = (value: unknown): boolean =>
  value === undefined || typeof value === 'function' || typeof value === 'symbol';

export function visitArray(walk: Walk, rule: Rule, array: readonly unknown[]): unknown {
  const { items } = rule;
  const { prefixItems = [], suffixItems = [], minItems = 0, maxItems = Infinity, uniqueItems } = rule.schema;
  const { length } = array;
  const { repairs, issues } = walk;
  const known = issues.length;
  const unmet = unmetRange(
    length,
    Math.max(minItems, suffixItems.length && prefixItems.length + suffixItems.length),
    items ? maxItems : Math.min(maxItems, prefixItems.length),
    ' item',
  );
  if (unmet) walk.report(`expected ${unmet}`);

  const copy: unknown[] = [];
  const suffixStart = length - suffixItems.length;
  for (let index = 0; index < length && !walk.hasEnough; index += 1) {
    const fixed =
      index < prefixItems.length
        ? prefixItems[index]
        : index >= suffixStart && suffixItems[index - suffixStart];
    const type = fixed ? rule.of(fixed) : items;
    if (!type) break;
    const item = array[index];
    copy.push(walk.child(index, type, type.isAny && isUnwritten(item) ? null : item) ?? null);
  }
  if (uniqueItems && issues.length === known && !walk.hasEnough) {
    // Two spellings of one instant are different JSON, so intact arguments are compared as they came.
    // After an issue the copy is not whole.
    const isIntact = known > 0 || (!walk.mode.undeclared && walk.repairs === repairs);
    if (!isUnique(isIntact ? array : copy)) walk.report('expected no two items to be equal');
  }
  return copy;
}

export function visitObject(walk: Walk, rule: Rule, object: Fields): unknown {
  const copy: Fields = {};
  const { undeclared, hides, meansAbsent } = walk.mode;
  let present = 0;
  for (const { key, rule: type, isRequired, isInherited } of rule.fields) {
    if (walk.hasEnough) return copy;
    if (hides?.(object, key)) continue;
    let value = isInherited ? fieldOf(object, key) : object[key];
    if (value === undefined) {
      // `undefined` is a proper value of the type `unknown`.
      if (isRequired && !(undeclared && type.isAny && key in object))
        walk.report(`missing; ${type.expected}`, key);
      continue;
    }
    present += 1;
    if (!isRequired && meansAbsent?.(walk, type, value)) {
      walk.repairs += 1;
      continue;
    }
    value = walk.child(key, type, value);
    if (value === undefined) continue;
    if (isInherited) setField(copy, key, value);
    else copy[key] = value;
  }
  const isDone = undeclared === 'drop' || (object.constructor === Object && sizeOf(object) === present);
  if (!rule.isClosed || !isDone) visitUndeclared(walk, rule, object, copy);
  return copy;
}

function visitUndeclared(walk: Walk, rule: Rule, object: Fields, copy: Fields): void {
  const { properties = {}, patternProperties, additionalProperties = ANY } = rule.schema;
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
      .map((one) => rule.of(patternProperties![one]!));
    if (types.length === 0 && !isDeclared) {
      if (additionalProperties) {
        types.push(rule.of(additionalProperties));
      } else if (!walk.mode.undeclared) {
        walk.report(`unknown property${hasListed ? '' : `; ${rule.allowed}`}`, key);
        hasListed = true;
      } else if (walk.mode.undeclared === 'keep' && !isUnwritten(value)) {
        // An undeclared property is copied but not counted, so that it does not favour this member of a union.
        const { kept } = walk;
        setField(copy, key, walk.child(key, rule.of(ANY), value));
        walk.kept = kept;
      }
    }
    for (const type of types) {
      if (type.isAny && isUnwritten(value)) continue;
      const checked = walk.child(key, type, value);
      if (checked !== undefined && !Object.hasOwn(copy, key)) setField(copy, key, checked);
    }
  }
}
