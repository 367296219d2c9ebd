import type { Fields } from './kinds.js';
import type { Rule } from './rule.js';
import type { Json, JsonSchema } from './schema.js';
import type { Attempt, Walk } from './walk-state.js';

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
  readonly repair?: (walk: Walk, rule: Rule, value: unknown, best?: Attempt) => Attempt | undefined;
  /** Copies an object or an array that several `members` of a union could take. Its keys point to the `likely` ones. */
  readonly chooseStructure?: (walk: Walk, members: Rule[], likely: Rule[], value: object) => unknown;
  /** Whether a declared property is left out of the copy. */
  readonly hides?: (object: Fields, key: string) => boolean;
  /** The form in which the copy holds a native value. */
  readonly encode?: (schema: JsonSchema, value: unknown, kind: string) => unknown;
  /** What the copy keeps of a value that does not fit. With this the walk goes on past every fault. */
  readonly salvage?: (rule: Rule, value: unknown) => unknown;
}
