import type { Node } from 'typescript/ast';
import type { Type } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import type { Docs } from './docs.js';
import type { TypeModel } from './model.js';
import type { Origin, OriginKeys } from './origin.js';
import type { Tracer } from './trace-members.js';

/** The generic types that enclose the one being read. */
export interface Path {
  /** Shared by everything under one parameter or result. */
  readonly spent: { instances: number };
  readonly depth: number;
  readonly enclosing?: { readonly type: Type; readonly model: TypeModel; readonly outer: Path };
}

/** What the parts of the type reader share. */
export interface Reading {
  readonly symbols: Symbols;
  readonly docs: Docs;
  readonly keys: OriginKeys;
  readonly syntaxFastPath: boolean;
  trace(): Tracer;
  /** Reads syntax that does not depend on type arguments. */
  node(node: Node, path?: Path): Ask<TypeModel>;
  type(type: Type, origin: Origin, path?: Path): Ask<TypeModel>;
  known(key: unknown): TypeModel | undefined;
  /** Reads once for each key. Later callers get the same reference at once, finished or not. */
  define(key: unknown, name: string | undefined, read: (self: TypeModel) => Ask<TypeModel>): Ask<TypeModel>;
}
