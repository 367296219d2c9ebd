import { type Issue, type Key, MAX_ISSUES, type Place } from './issues.js';
import { type Fields, kindOf, TOO_LARGE, withArticle } from './kinds.js';
import type { Rule } from './rule.js';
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
export const MAX_DEPTH = 500;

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
