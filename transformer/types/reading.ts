import type { Node } from 'typescript/ast';
import type { Symbol as TsSymbol, Type } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import type { Budget } from './budget.js';
import type { CompiledDtos } from './compiled-dtos.js';
import type { Docs } from './docs.js';
import type { HintKeys, Hints, Note, Walk } from './hint.js';
import type { Inputs } from './inputs.js';
import type { Marks, Reach } from './marks.js';
import type { TypeModel } from './model.js';
import type { Overwrites } from './overwritten.js';
import type { Twins } from './twins.js';

/** What is known of a type besides its shape. */
export interface Origin {
  readonly hints: Hints;
  /** The members of the same type in the marked program, or none if it has no such type. */
  readonly twins: () => Ask<readonly Type[]>;
  readonly inputs?: Inputs | undefined;
  /** The doc comments of the property that has this type. */
  readonly notes?: readonly Note[];
  /** That of the property, or of the one that a mapped type made it from. */
  readonly declaration?: Node | undefined;
  /** The hints are those of a mapped type's template, and not of that declaration. */
  readonly isTemplate?: boolean;
}

/** The generic types that enclose the one being read. */
export interface Path {
  /** How many of them there are since the last type that is not generic. */
  readonly depth: number;
  /** How many types of any kind enclose it. */
  readonly nesting: number;
  readonly reach: Reach;
  /** The syntax or the symbol that the type was worked out from, unless it was inferred or depends on type arguments. */
  readonly source?: Node | TsSymbol | undefined;
  /** The function from whose body the type is inferred. */
  readonly body?: Node | undefined;
  /** The type is inferred from an initializer, where one plain value takes the constraints from the others. */
  readonly isDefault?: boolean;
  readonly enclosing?: {
    readonly type: Type;
    readonly twin: Type | undefined;
    readonly model: TypeModel;
    readonly outer: Path;
  };
}

/** What the parts of the type reader share. */
export interface Reading {
  readonly symbols: Symbols;
  readonly compiledDtos: CompiledDtos;
  readonly docs: Docs;
  readonly marks: Marks;
  readonly twins: Twins;
  readonly overwrites: Overwrites;
  readonly keys: HintKeys;
  readonly budget: Budget;
  readonly syntaxFastPath: boolean;
  walk(): Walk;
  /** Reads syntax that does not depend on type arguments. */
  node(node: Node, path?: Path): Ask<TypeModel>;
  type(type: Type, origin: Origin, path?: Path): Ask<TypeModel>;
  known(key: unknown): TypeModel | undefined;
  /** Reads once for each key. Later callers get the same reference at once, finished or not. */
  define(key: unknown, name: string | undefined, read: (self: TypeModel) => Ask<TypeModel>): Ask<TypeModel>;
}

export function newPath(reach: Reach = 'all'): Path {
  return { depth: 0, nesting: 0, reach };
}
