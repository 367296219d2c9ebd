// A type can reach a whole vocabulary of linked types, or expand without end. Work on it is counted in steps and not in
// time, so that a build ends in the same way on every machine.

/** About four times what it takes to read every object of Stripe's API. */
const MAX_STEPS = 500_000;

/** The steps that each piece of work counts for, roughly by the questions that it puts to the checker. */
export const COST = { hint: 1, node: 2, member: 10, property: 10, structure: 50 };

/** Past this many levels, a generic type counts as expanding without end. */
export const MAX_GENERIC_DEPTH = 64;

/** Each level of a type takes room on the call stack. */
export const MAX_NESTING = 250;

/** What may still be spent on the types of one tool or schema. */
export class Budget {
  #left = MAX_STEPS;

  /** Whether there was enough left for these steps. */
  spend(steps: number): boolean {
    return (this.#left -= steps) >= 0;
  }

  get isSpent(): boolean {
    return this.#left < 0;
  }
}
