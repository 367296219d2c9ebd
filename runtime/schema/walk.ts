// The one walk of a value along its schema. It checks and copies at once; the mode says what it may change.

import { isUnique, sizeOf, unmetByNumber, unmetByString, unmetRange } from './constraints.js';
import { type Checked, type Issue, type Key, MAX_ISSUES, type Place } from './issues.js';
import {
  describe,
  fieldOf,
  type Fields,
  fitsKind,
  hide,
  kindOf,
  literalsOf,
  setField,
  TOO_LARGE,
  withArticle,
} from './kinds.js';
import { decode } from './natives.js';
import { ANY, Rule } from './rule.js';
import type { Json, JsonSchema } from './schema.js';

/**
 * What a walk may change. With none of these it only finds faults. The code for each comes with the mode, so a program
 * that only validates carries none of it.
 */
export interface Mode {
  /** A string that stands for a native value, such as a `Date`, becomes that value. */
  readonly decodes?: true;
  /** The value went through JSON, so an integer past the safe range may have been rounded. */
  readonly mayBeRounded?: true;
  /** The value comes from code. It may hold properties that its type does not declare, which are kept or dropped. */
  readonly undeclared?: 'keep' | 'drop';
  /** What an instance becomes in JSON. */
  readonly convert?: (rule: Rule, value: Fields, kind: string) => unknown;
  /** Whether the value of an optional property is only another way to leave it out. */
  readonly meansAbsent?: (walk: Walk, rule: Rule, value: unknown) => boolean;
  /** The literal that a text spells in another way. */
  readonly literalOf?: (literals: readonly Json[], text: string) => Json | undefined;
  /** For a value that fits no member as it stands: an attempt that is better than `best`. */
  readonly repair?: (walk: Walk, rule: Rule, value: unknown, best?: Trial) => Trial | undefined;
  /** Copies an object or an array that several `members` of a union could take. Its keys point to the `likely` ones. */
  readonly chooseStructure?: (walk: Walk, members: Rule[], likely: Rule[], value: object) => unknown;
  /** Whether a declared property is left out of the copy. */
  readonly hides?: (object: Fields, key: string) => boolean;
  /** The form in which the copy holds a native value. */
  readonly encode?: (schema: JsonSchema, value: unknown, kind: string) => unknown;
  /** What the copy keeps of a value that does not fit. With this the walk goes on past every fault. */
  readonly salvage?: (rule: Rule, value: unknown) => unknown;
}

/** What the call stack can take with room to spare. */
const MAX_DEPTH = 500;

/** How a value fared against one member of a union. */
export interface Trial {
  readonly value: unknown;
  readonly issues: readonly Issue[];
  readonly repairs: number;
  readonly kept: number;
}

/**
 * Of two members that fit, prefers fewer repairs and then more of the value kept. Of two that do not, prefers the
 * closer.
 */
export function isBetter(a: Trial, b: Trial): boolean {
  const aFits = a.issues.length === 0;
  if (aFits !== (b.issues.length === 0)) return aFits;
  if (aFits) return a.repairs === b.repairs ? a.kept > b.kept : a.repairs < b.repairs;
  return a.kept - a.issues.length > b.kept - b.issues.length;
}

/** An object or an array that is being walked. */
interface Frame {
  readonly outer: Frame | undefined;
  readonly depth: number;
  readonly rule: Rule;
  readonly value: unknown;
}

/** Where one walk is, and what it has found. */
export class Walk {
  issues: Issue[] = [];
  at: Place | undefined;
  blobs: Set<Blob> | undefined;
  repairs = 0;
  /** How many values have found a place in the schema. */
  kept = 0;
  /** `attempts` and `parsed` cache earlier work. Without them, unions inside unions would take exponential time. */
  attempts: Map<readonly Rule[], Map<unknown, Trial>> | undefined;
  parsed: Map<string, unknown> | undefined;
  /** True while a member of a union is being tried, so that the issues found may yet be discarded. */
  isTrying = false;

  readonly mode: Mode;
  readonly #maxDepth: number;
  #inside: Frame | undefined;
  /** A salvage has met a cycle or its depth limit, so that going on into structures might not end. */
  #isHalted = false;

  constructor(mode: Mode, maxDepth: number) {
    this.mode = mode;
    this.#maxDepth = maxDepth;
  }

  get hasEnough(): boolean {
    return this.issues.length >= MAX_ISSUES && !this.mode.salvage;
  }

  /** Runs `work` with issues and counts of its own, so that the caller can accept or discard the result. */
  attempt(work: () => unknown): Trial {
    const { issues, repairs, kept, isTrying } = this;
    this.issues = [];
    this.repairs = this.kept = 0;
    this.isTrying = true;
    const value = work();
    const result = { value, issues: this.issues, repairs: this.repairs, kept: this.kept };
    this.issues = issues;
    this.repairs = repairs;
    this.kept = kept;
    this.isTrying = isTrying;
    return result;
  }

  accept({ value, issues, repairs, kept }: Trial): unknown {
    for (const issue of issues) this.add(issue);
    this.repairs += repairs;
    this.kept += kept;
    return value;
  }

  /** Whether an object or an array may be walked. If so, `leave` must follow. */
  enter(rule: Rule, value: unknown): boolean {
    const outer = this.#inside;
    const depth = (outer?.depth ?? 0) + 1;
    let same = outer;
    while (same && same.value !== value) same = same.outer;
    // A cycle is harmless where the type does not follow it round.
    if (same?.rule === rule) {
      this.report('expected a JSON value, got a circular reference');
    } else if (depth > this.#maxDepth) {
      const expectation = `expected at most ${this.#maxDepth} levels of nesting`;
      this.add({ at: this.at, expectation, tooDeep: true });
    } else if (!this.#isHalted) {
      this.#inside = { outer, depth, rule, value };
      return true;
    }
    this.#isHalted = !!this.mode.salvage;
    return false;
  }

  leave(): void {
    this.#inside = this.#inside!.outer;
  }

  add(issue: Issue): void {
    if (this.issues.length < MAX_ISSUES) this.issues.push(issue);
  }

  /** About the current value, or its property `key`. */
  report(expectation: string, key?: Key): void {
    this.add({ at: key === undefined ? this.at : { key, outer: this.at }, expectation });
  }

  /** Reports a value that fits no member, and gives what a salvage keeps of it. */
  mismatch(rule: Rule, value: unknown, got?: string): unknown {
    const kind = kindOf(value);
    got ??= `, got ${kind === 'bigint' && this.mode.mayBeRounded ? TOO_LARGE : withArticle(kind)}`;
    this.report(rule.expected + got);
    return this.mode.salvage?.(rule, value);
  }
}

export function check(mode: Mode, rule: Rule, value: unknown, maxDepth = MAX_DEPTH): Checked {
  if (rule.takes(value)) return { ok: true, value };
  const walk = new Walk(mode, Math.min(maxDepth, MAX_DEPTH));
  const copy = visit(walk, rule, value);
  const { issues, blobs } = walk;
  return issues[0]
    ? { ok: false, issues, value: mode.salvage && copy, blobs }
    : { ok: true, value: copy, blobs };
}

/** Why a value is not valid as it stands: ten issues at most, and none when it is valid. */
export function explain(schema: JsonSchema, value: unknown): readonly Issue[] {
  const checked = check({}, new Rule(schema), value);
  return checked.ok ? [] : checked.issues;
}

/** `isConverted` is set where the same value is tried again, so that `toJSON` is called once. */
export function visit(walk: Walk, rule: Rule, value: unknown, isConverted?: boolean): unknown {
  let kind = kindOf(value);
  const { mode } = walk;
  if (mode.convert && !isConverted && typeof value === 'object' && value && ('toJSON' in value || !rule.type))
    kind = kindOf((value = mode.convert(rule, value as Fields, kind)));
  if ((kind === 'object' || kind === 'array') && rule.type === kind) return visitStructure(walk, rule, value);
  const { schema, literals } = rule;
  // A value of the wrong kind goes through the code for unions, which has the repairs and the error messages.
  if (rule.members[0] !== rule || !fitsKind(schema, kind) || literals?.includes(value as Json) === false)
    return visitUnion(walk, rule, value);
  if (!rule.type && !literals && !schema.native) {
    // The type is `unknown`, which takes JSON and the native values that the runtime can carry.
    const isCarried =
      /^(null|boolean|number|string|array|object|Date|URL)$/.test(kind) ||
      (mode.undeclared && /^(bigint|Blob|Uint8Array)$/.test(kind));
    if (!isCarried) return walk.mismatch(rule, value);
    if (!mode.decodes) return value;
    rule = rule.of(ANY);
  }

  if (kind === 'object' || kind === 'array') return visitStructure(walk, rule, value);
  walk.kept += 1;
  if (kind === 'string' && schema.native && mode.decodes) return visitEncoded(walk, rule, value as string);
  if (kind === 'Blob') (walk.blobs ??= new Set()).add(value as Blob);
  if (kind === 'Date') value = new Date(+(value as Date));
  if (kind === 'URL') return new URL(value as URL);
  const unmet =
    kind === 'string'
      ? unmetByString(rule.schema, value as string)
      : kind === 'number' && unmetByNumber(rule.schema, value as number, mode.mayBeRounded);
  if (unmet) walk.report(`expected ${unmet}`);
  return mode.encode && kind !== 'string' ? mode.encode(schema, value, kind) : value;
}

function visitChild(walk: Walk, key: Key, rule: Rule, value: unknown): unknown {
  if (rule.takes(value)) {
    walk.kept += 1;
    return value;
  }
  const outer = walk.at;
  walk.at = { key, outer };
  const copy = visit(walk, rule, value);
  walk.at = outer;
  return copy;
}

function visitStructure(walk: Walk, rule: Rule, value: unknown): unknown {
  walk.kept += 1;
  if (!walk.enter(rule, value)) return undefined;
  const copy = Array.isArray(value)
    ? visitArray(walk, rule, value)
    : visitObject(walk, rule, value as Fields);
  walk.leave();
  return copy;
}

/** A string that stands for a native value. */
function visitEncoded(walk: Walk, { schema }: Rule, text: string): unknown {
  const { undeclared: isResult, encode } = walk.mode;
  const unmet = unmetByString(schema, text);
  // A `Date` itself writes a year after 9999 outside the format.
  const isOwnText = isResult && schema.native === 'Date' && new Date(text).toJSON() === text;
  const decoded = isOwnText ? new Date(text) : decode(schema, text, !unmet);
  if (decoded === undefined) {
    walk.report(
      `expected ${unmet ?? (schema.native === 'URL' ? 'a URL with a valid host and port' : 'base64')}`,
    );
    return text;
  }
  // If the type allows a string too, a tool that gave one meant one, and so did a model that strayed from the format.
  if (isResult || unmet) walk.repairs += 1;
  return encode ? encode(schema, decoded, schema.native!) : decoded;
}

/** What `JSON.stringify` leaves out of an object, and writes as `null` in an array. */
const isUnwritten = (value: unknown): boolean =>
  value === undefined || typeof value === 'function' || typeof value === 'symbol';

function visitArray(walk: Walk, rule: Rule, array: readonly unknown[]): unknown {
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
    copy.push(visitChild(walk, index, type, type.isAny && isUnwritten(item) ? null : item) ?? null);
  }
  if (uniqueItems && issues.length === known && !walk.hasEnough) {
    // Two spellings of one instant are different JSON, so intact arguments are compared as they came.
    // After an issue the copy is not whole.
    const isIntact = known > 0 || (!walk.mode.undeclared && walk.repairs === repairs);
    if (!isUnique(isIntact ? array : copy)) walk.report('expected no two items to be equal');
  }
  return copy;
}

function visitObject(walk: Walk, rule: Rule, object: Fields): unknown {
  const copy: Fields = {};
  const { undeclared, hides, meansAbsent } = walk.mode;
  let present = 0;
  for (const { key, rule: type, isRequired, isInherited } of rule.fields) {
    if (walk.hasEnough) return copy;
    if (hides?.(object, key)) {
      if (isRequired) visitHidden(walk, key, type, object, copy);
      continue;
    }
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
    value = visitChild(walk, key, type, value);
    if (value === undefined) continue;
    if (isInherited) setField(copy, key, value);
    else copy[key] = value;
  }
  const isDone = undeclared === 'drop' || (object.constructor === Object && sizeOf(object) === present);
  if (!rule.isClosed || !isDone) visitUndeclared(walk, rule, object, copy);
  return copy;
}

/** No model sees a property that is not enumerable, so a fault in it does not fail the call. */
function visitHidden(walk: Walk, key: string, type: Rule, object: Fields, copy: Fields): void {
  const kept = walk.attempt(() => visitChild(walk, key, type, object[key]));
  hide(copy, key, kept.issues[0] ? undefined : kept.value);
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
        setField(copy, key, visitChild(walk, key, rule.of(ANY), value));
        walk.kept = kept;
      }
    }
    for (const type of types) {
      if (type.isAny && isUnwritten(value)) continue;
      const checked = visitChild(walk, key, type, value);
      if (checked !== undefined && !Object.hasOwn(copy, key)) setField(copy, key, checked);
    }
  }
}

export function visitUnion(walk: Walk, rule: Rule, value: unknown): unknown {
  const { members, schema } = rule;
  // While members are being tried, a recursive type is met again and again, which would take exponential time.
  const mayRecur = typeof value === 'object' && (schema.$ref ?? schema.anyOf?.some(({ $ref }) => $ref));
  if (!walk.isTrying) walk.attempts = undefined;
  if (!walk.isTrying || !mayRecur) return choose(walk, rule, value);
  walk.attempts ??= new Map();
  const known = walk.attempts.get(members) ?? new Map<unknown, Trial>();
  walk.attempts.set(members, known);
  if (!known.has(value))
    known.set(
      value,
      walk.attempt(() => choose(walk, rule, value)),
    );
  return walk.accept(known.get(value)!);
}

function choose(walk: Walk, rule: Rule, value: unknown): unknown {
  const kind = kindOf(value);
  const members = rule.members.filter(({ schema }) => fitsKind(schema, kind));
  let candidates = members;
  if (kind === 'object' && candidates.length > 1) {
    candidates = discriminate(walk, candidates, value as Fields);
    if (candidates.length === 0) return undefined;
    // A member whose keys the value lacks cannot fit. Such members are tried only if no other is left, to word the
    // error.
    const likely = candidates.filter((member) => hasKeysFor(walk, member, value as Fields));
    if (likely.length > 0) candidates = likely;
  }
  if (walk.mode.chooseStructure && members.length > 1 && (kind === 'object' || kind === 'array'))
    return walk.mode.chooseStructure(walk, members, candidates, value as object);
  const [first, second] = candidates;
  // No comparison is needed when the first member takes the value as it is, or is the only one that could.
  if (first?.takes(value) || (first && !second && !first.literals && typeof value === 'object'))
    return visit(walk, first, value, true);

  let best: Trial | undefined;
  for (const member of candidates) {
    if (member.literals?.includes(value as Json) === false) continue;
    const next = walk.attempt(() => visit(walk, member, value, true));
    if (!best || isBetter(next, best)) best = next;
    // Where properties may go undeclared, a later member may know more of them.
    const isClosed = !walk.mode.undeclared || typeof value !== 'object';
    if (isClosed && best.issues.length + best.repairs === 0) break;
  }

  if (best?.issues.length !== 0) best = walk.mode.repair?.(walk, rule, value, best) ?? best;
  return best ? walk.accept(best) : walk.mismatch(rule, value, first && '');
}

/** Drops the members that a literal property rules out. If that is all of them, it reports the property. */
function discriminate(walk: Walk, members: Rule[], object: Fields): Rule[] {
  for (const { key } of members[0]!.fields) {
    if (members.length === 1) break;
    if (!members.some(({ schema }) => literalsOf(schema.properties?.[key]))) continue;
    const given = fieldOf(object, key) as Json | undefined;
    const leftBy = (tag: Json | undefined): Rule[] =>
      members.filter(
        ({ schema: { properties, required } }) =>
          literalsOf(properties?.[key])?.includes(tag!) !== false ||
          ((tag ?? '') === '' && !required?.includes(key)),
      );
    let left = leftBy(given);
    if (typeof given === 'string' && !left.some(({ schema }) => schema.properties?.[key])) {
      const literals = members.flatMap(({ schema }) => literalsOf(schema.properties?.[key]) ?? []);
      left = leftBy(walk.mode.literalOf?.(literals, given) ?? given);
    }
    if (left.length === 0) {
      const allowed = describe(members.map(({ schema }) => schema.properties![key]!));
      walk.report(`${given === undefined ? 'missing; ' : ''}expected ${allowed}`, key);
      return walk.mode.salvage ? members : left;
    }
    members = left;
  }
  return members;
}

function hasKeysFor(walk: Walk, { fields, isClosed, schema }: Rule, object: Fields): boolean {
  if (!fields.every(({ key, isRequired }) => !isRequired || key in object)) return !!walk.mode.salvage;
  if (walk.mode.undeclared || !isClosed) return true;
  for (const key in object) if (object[key] !== undefined && !schema.properties?.[key]) return false;
  return true;
}
