import { type Issue, MAX_ISSUES, pathOf } from './issues.js';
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
  readonly #keys: (string | number)[] = [];
  readonly #ancestors: unknown[] = [];
  readonly #ancestorRules: Rule[] = [];

  constructor(mode: Mode, maxDepth: number, visit: Visit) {
    this.mode = mode;
    this.isResult = mode === 'project' || mode === 'inject';
    this.visit = visit;
    this.#maxDepth = maxDepth;
  }

  get hasEnough(): boolean {
    return this.issues.length >= MAX_ISSUES;
  }

  child(key: string | number, rule: Rule, value: unknown): unknown {
    if (rule.takes(value)) {
      this.kept += 1;
      return value;
    }
    this.#keys.push(key);
    const copy = this.visit(this, rule, value);
    this.#keys.pop();
    return copy;
  }

  /** Whether an object or an array may be walked. If so, `leave` must follow. */
  enter(rule: Rule, value: unknown): boolean {
    const ancestors = this.#ancestors;
    // A cycle is harmless where the type does not follow it round.
    if (ancestors.includes(value) && this.#ancestorRules[ancestors.lastIndexOf(value)] === rule) {
      this.report('expected a JSON value, got a circular reference');
      return false;
    }
    if (ancestors.length >= this.#maxDepth) {
      const expectation = `expected at most ${this.#maxDepth} levels of nesting`;
      this.add({ path: pathOf(this.#keys), expectation, tooDeep: true });
      return false;
    }
    ancestors.push(value);
    this.#ancestorRules.push(rule);
    return true;
  }

  leave(): void {
    this.#ancestors.pop();
    this.#ancestorRules.pop();
  }

  add(issue: Issue): void {
    if (this.issues.length < MAX_ISSUES) this.issues.push(issue);
  }

  /** About the current value, or its property `key`. */
  report(expectation: string, key?: string): void {
    this.add({ path: pathOf(key === undefined ? this.#keys : [...this.#keys, key]), expectation });
  }

  /** Reports a value of the wrong kind, and gives it back. */
  mismatch(rule: Rule, value: unknown): unknown {
    this.report(`${rule.expected}, got ${withArticle(kindOf(value))}`);
    return value;
  }
}
