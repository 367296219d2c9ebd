import { type Issue, type Key, MAX_ISSUES, type Place } from './issues.js';
import { kindOf, TOO_LARGE, withArticle } from './kinds.js';
import type { Mode } from './mode.js';
import type { Rule } from './rule.js';

/** What the call stack can take with room to spare. */
export const MAX_DEPTH = 500;

/** How a value fared against one member of a union. */
export interface Attempt {
  readonly value: unknown;
  readonly issues: readonly Issue[];
  readonly repairs: number;
  readonly kept: number;
}

/** An object or an array that is being walked. */
interface Frame {
  readonly outer: Frame | undefined;
  readonly depth: number;
  readonly rule: Rule;
  readonly value: unknown;
}

type Visit = (walk: Walk, rule: Rule, value: unknown, isConverted?: boolean) => unknown;

/** Where one walk is, and what it has found. */
export class Walk {
  issues: Issue[] = [];
  repairs = 0;
  /** How many values have found a place in the schema. */
  kept = 0;
  /** `attempts` and `parsed` cache earlier work. Without them, unions inside unions would take exponential time. */
  attempts: Map<readonly Rule[], Map<unknown, Attempt>> | undefined;
  parsed: Map<string, unknown> | undefined;
  /** True while a member of a union is being tried, so that the issues found may yet be discarded. */
  isTrying = false;

  readonly mode: Mode;
  readonly visit: Visit;
  readonly #maxDepth: number;
  #inside: Frame | undefined;
  #at: Place | undefined;
  /** A salvage has met a cycle or its depth limit, so that going on into structures might not end. */
  #isHalted = false;

  constructor(mode: Mode, maxDepth: number, visit: Visit) {
    this.mode = mode;
    this.visit = visit;
    this.#maxDepth = maxDepth;
  }

  get hasEnough(): boolean {
    return this.issues.length >= MAX_ISSUES && !this.mode.salvage;
  }

  child(key: Key, rule: Rule, value: unknown): unknown {
    if (rule.takes(value)) {
      this.kept += 1;
      return value;
    }
    const outer = this.#at;
    this.#at = { key, outer };
    const copy = this.visit(this, rule, value);
    this.#at = outer;
    return copy;
  }

  /** Runs `work` with issues and counts of its own, so that the caller can accept or discard the result. */
  attempt(work: () => unknown): Attempt {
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

  accept({ value, issues, repairs, kept }: Attempt): unknown {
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
      this.add({ at: this.#at, expectation, tooDeep: true });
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
    this.add({ at: key === undefined ? this.#at : { key, outer: this.#at }, expectation });
  }

  /** Reports a value that fits no member, and gives what a salvage keeps of it. */
  mismatch(rule: Rule, value: unknown, got?: string): unknown {
    const kind = kindOf(value);
    got ??= `, got ${kind === 'bigint' && this.mode.mayBeRounded ? TOO_LARGE : withArticle(kind)}`;
    this.report(rule.expected + got);
    return this.mode.salvage?.(rule, value);
  }
}
