import type { Node } from 'typescript/ast';
import type { API, Program, Type } from 'typescript/sync';
import type { Overlay } from '../project/overlay.js';
import type { Packages } from '../project/packages.js';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { Budget, COST, MAX_NESTING } from './budget.js';
import { CompiledDtos } from './compiled-dtos.js';
import { Docs } from './docs.js';
import { typeWritten, type View } from './find.js';
import { fromChecker } from './from-checker.js';
import { fromSyntax } from './from-syntax.js';
import { HintWalk } from './hint-walk.js';
import { HintKeys, NO_SCOPE } from './hint.js';
import { Marks } from './marks.js';
import { type Definition, ENDLESS, NEVER, type TypeModel } from './model.js';
import { Overwrites } from './overwritten.js';
import { newPath, type Origin, type Path, type Reading } from './reading.js';
import { constantsOf } from './tag-constants.js';
import { Twins } from './twins.js';

/** Reads the types of one program into the type model. */
export class TypeReader implements Reading {
  readonly symbols: Symbols;
  readonly compiledDtos: CompiledDtos;
  readonly docs: Docs;
  readonly marks: Marks;
  readonly twins: Twins;
  readonly overwrites: Overwrites;
  readonly keys = new HintKeys();
  readonly syntaxFastPath: boolean;
  /** The real program, for a question that the marked one may be asked too. */
  readonly real: View;
  readonly budget = new Budget();
  readonly definitions = new Map<unknown, TypeModel>();

  constructor(
    api: API,
    program: Program,
    overlay: Overlay,
    symbols: Symbols,
    packages: Packages,
    syntaxFastPath: boolean,
  ) {
    this.compiledDtos = new CompiledDtos(api, packages);
    this.symbols = symbols;
    this.docs = new Docs(symbols, constantsOf(api, program));
    this.marks = new Marks(program, overlay, symbols, this.docs);
    this.twins = new Twins(symbols.checker, this.marks);
    this.overwrites = new Overwrites(symbols, this.marks, this.twins);
    this.syntaxFastPath = syntaxFastPath;
    this.real = { checker: symbols.checker, node: (node) => node };
  }

  /** A reader for one tool or schema. It shares all that has been read, and has a budget of its own. */
  withNewBudget(): TypeReader {
    return Object.assign(Object.create(TypeReader.prototype) as TypeReader, this, { budget: new Budget() });
  }

  walk(): HintWalk {
    return new HintWalk(this.symbols, this.docs, this.budget);
  }

  *node(node: Node, outer: Path = newPath()): Ask<TypeModel> {
    if (outer.nesting > MAX_NESTING || !this.budget.spend(COST.node)) return ENDLESS;
    const path = { ...outer, nesting: outer.nesting + 1 };
    const plain = this.syntaxFastPath ? yield* fromSyntax(this, node, path) : undefined;
    if (plain) return plain;
    const origin = {
      hints: yield* this.walk().hints(node, NO_SCOPE),
      twins: this.twins.of(typeWritten(node)),
    };
    const type = yield* this.symbols.typeOfNode(node);
    return yield* this.type(type, origin, {
      ...path,
      source: node,
      reach: 'all',
      body: undefined,
      isDefault: false,
    });
  }

  type(type: Type, origin: Origin, path: Path = newPath()): Ask<TypeModel> {
    return fromChecker(this, type, origin, path);
  }

  known(key: unknown): TypeModel | undefined {
    return this.definitions.get(key);
  }

  *define(key: unknown, name: string | undefined, read: (self: TypeModel) => Ask<TypeModel>): Ask<TypeModel> {
    const known = this.definitions.get(key);
    if (known) return known;
    const definition = { name, type: NEVER } satisfies Definition;
    const reference: TypeModel = { kind: 'reference', definition };
    this.definitions.set(key, reference);
    definition.type = yield* read(reference);
    return reference;
  }
}
