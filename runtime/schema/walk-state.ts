import { type Issue, type Key, MAX_ISSUES, pathOf, type Place } from './issues.js';
import { kindOf, withArticle } from './kinds.js';
import type { Rule } from './rule.js';

/**
 * - `explain` changes nothing.
 * - `arguments` repairs and decodes.
 * - `project` drops undeclared properties.
 * - `inject` keeps them.
 */
export type Mode = 'explain' | 'arguments' | 'project' | 'inject';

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

type Visit = (walk: Walk, rule: Rule, value: unknown) => unknown;

/** Where one walk is, and what it has found. */
export class Walk {
  issues: Issue[] = [];
  repairs = 0;
  /** How many values have found a place in the schema. */
  kept = 0;
  /** Without these two, unions inside unions would take exponential time. */
  attempts?: Map<Rule, Map<unknown, Attempt>>;
  parsed?: Map<string, unknown>;

  readonly mode: Mode;
  /** The value comes from code, not from JSON. */
  readonly isResult: boolean;
  readonly visit: Visit;
  readonly #maxDepth: number;
  #inside: Frame | undefined;

  constructor(mode: Mode, maxDepth: number, visit: Visit) {
    this.mode = mode;
    this.isResult = mode === 'project' || mode === 'inject';
    this.visit = visit;
    this.#maxDepth = maxDepth;
  }

  get hasEnough(): boolean {
    return this.issues.length >= MAX_ISSUES;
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

  /** Whether an object or an array may be walked. If so, `leave` must follow. */
  enter(rule: Rule, value: unknown): boolean {
    const outer = this.#inside;
    const depth = (outer?.depth ?? 0) + 1;
    let same = outer;
    while (same && same.value !== value) same = same.outer;
    // A cycle is harmless where the type does not follow it round.
    if (same?.rule === rule) {
      this.report('expected a JSON value, got a circular reference');
      return false;
    }
    if (depth > this.#maxDepth) {
      const expectation = `expected at most ${this.#maxDepth} levels of nesting`;
      this.add({ path: pathOf(outer), expectation, tooDeep: true });
      return false;
    }
    this.#inside = { key: undefined, outer, depth, rule, value };
    return true;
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

  /** Reports a value of the wrong kind, and gives it back. */
  mismatch(rule: Rule, value: unknown): unknown {
    this.report(`${rule.expected}, got ${withArticle(kindOf(value))}`);
    return value;
  }
}
