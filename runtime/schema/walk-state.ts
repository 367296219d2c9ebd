import { type Issue, type Key, MAX_ISSUES, pathOf, type Place } from './issues.js';
import { kindOf, TOO_LARGE, withArticle } from './kinds.js';
import type { Rule } from './rule.js';

/**
 * - `explain` changes nothing.
 * - `decode` only turns strings into the classes that they stand for.
 * - `arguments` repairs and decodes.
 * - `project` drops undeclared properties.
 * - `salvage` does so too, and goes on past whatever does not fit.
 * - `inject` keeps them.
 */
export type Mode = 'explain' | 'decode' | 'arguments' | 'project' | 'salvage' | 'inject';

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
interface Frame extends Place {
  key: Key | undefined;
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
  readonly attempts = new Map<readonly Rule[], Map<unknown, Attempt>>();
  readonly parsed = new Map<string, unknown>();
  /** True while a member of a union is being tried, so that the issues found may yet be discarded. */
  isTrying = false;

  readonly mode: Mode;
  /** The value comes from code, not from JSON. */
  readonly isResult: boolean;
  /** The copy leaves a tool. */
  readonly isOutgoing: boolean;
  readonly visit: Visit;
  readonly #maxDepth: number;
  #inside: Frame | undefined;
  /** A salvage has met a cycle or its depth limit, so that going on into structures might not end. */
  #isHalted = false;

  constructor(mode: Mode, maxDepth: number, visit: Visit) {
    this.mode = mode;
    this.isOutgoing = mode === 'project' || mode === 'salvage';
    this.isResult = this.isOutgoing || mode === 'inject';
    this.visit = visit;
    this.#maxDepth = maxDepth;
  }

  get hasEnough(): boolean {
    return this.issues.length >= MAX_ISSUES && this.mode !== 'salvage';
  }

  child(key: Key, rule: Rule, value: unknown): unknown {
    if (rule.takes(value)) {
      this.kept += 1;
      return value;
    }
    const frame = this.#inside!;
    frame.key = key;
    const copy = this.visit(this, rule, value);
    frame.key = undefined;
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
      this.add({ path: pathOf(outer), expectation, tooDeep: true });
    } else if (!this.#isHalted) {
      this.#inside = { key: undefined, outer, depth, rule, value };
      return true;
    }
    this.#isHalted = this.mode === 'salvage';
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
    this.add({ path: pathOf({ key, outer: this.#inside }), expectation });
  }

  /**
   * Reports a value that fits no member, and gives what a salvage keeps of it: a scalar in the place of a scalar.
   * Anything else may hold fields that were never declared.
   */
  mismatch(rule: Rule, value: unknown, got?: string): unknown {
    const kind = kindOf(value);
    got ??= `, got ${kind === 'bigint' && !this.isResult ? TOO_LARGE : withArticle(kind)}`;
    this.report(rule.expected + got);
    const isKept =
      this.mode === 'salvage' &&
      /^(null|boolean|number|bigint|string|Date|URL)$/.test(kind) &&
      rule.members.some(({ type, schema }) => !schema.not && !/^(object|array|null)$/.test(type!));
    return !isKept ? undefined : kind === 'bigint' ? String(value) : value;
  }
}
