import type { Node } from 'typescript/ast';
import type { Meaning, Names } from './names.js';
import type { Arguments, Call, Frame, Values } from './values.js';

/** What the parts of `Flow` in other files ask of it. */
export interface Evaluator {
  readonly names: Names;
  /** The class whose fields are the input, if the tool is a class. */
  readonly toolClass: Node | undefined;
  of(expression: Node, frame: Frame | undefined): Values;
  meant(meaning: Meaning, frame: Frame | undefined): Values;
  argumentsAt(call: Call): Arguments;
  /** Counts the work against the limit that ends circles. */
  step(work: () => Values): Values;
}
