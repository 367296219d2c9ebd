/** Registered, so that a tool made by another copy of the package is known. */
export const ORIGIN = Symbol.for('toolwright.origin');

/** A tool that `toolwright/dynamic` made at run time. */
export interface DynamicTool {
  readonly name: string;
  /** A `ToolOrigin`. */
  readonly [ORIGIN]: object;
}
