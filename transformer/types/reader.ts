import type { Node } from 'typescript/ast';
import type { Type } from 'typescript/sync';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { Docs } from './docs.js';
import { fromChecker } from './from-checker.js';
import { fromSyntax } from './from-syntax.js';
import { type Definition, NEVER, type TypeModel } from './model.js';
import { NO_SCOPE, type Origin, OriginKeys } from './origin.js';
import type { Path, Reading } from './reading.js';
import { Trace } from './trace.js';

/** Reads the types of one program into the type model. */
export class TypeReader implements Reading {
  readonly symbols: Symbols;
  readonly docs: Docs;
  readonly keys = new OriginKeys();
  readonly syntaxFastPath: boolean;
  readonly #definitions = new Map<unknown, TypeModel>();

  constructor(symbols: Symbols, syntaxFastPath: boolean) {
    this.symbols = symbols;
    this.docs = new Docs(symbols);
    this.syntaxFastPath = syntaxFastPath;
  }

  trace(): Trace {
    return new Trace(this.symbols, this.docs);
  }

  newPath(): Path {
    return { spent: { instances: 0 }, depth: 0 };
  }

  *node(node: Node, path: Path = this.newPath()): Ask<TypeModel> {
    const plain = this.syntaxFastPath ? yield* fromSyntax(this, node, path) : undefined;
    if (plain) return plain;
    return yield* this.type(
      yield* this.symbols.typeOfNode(node),
      yield* this.trace().origin(node, NO_SCOPE),
      path,
    );
  }

  type(type: Type, origin: Origin, path: Path = this.newPath()): Ask<TypeModel> {
    return fromChecker(this, type, origin, path);
  }

  known(key: unknown): TypeModel | undefined {
    return this.#definitions.get(key);
  }

  *define(key: unknown, name: string | undefined, read: (self: TypeModel) => Ask<TypeModel>): Ask<TypeModel> {
    const known = this.#definitions.get(key);
    if (known) return known;
    const definition = { name, type: NEVER } satisfies Definition;
    const reference: TypeModel = { kind: 'reference', definition };
    this.#definitions.set(key, reference);
    definition.type = yield* read(reference);
    return reference;
  }
}
