import { isTypeAliasDeclaration, isVariableDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import type { Symbols } from '../project/symbols.js';
import { modifiersOf } from '../project/syntax.js';
import { docBefore } from './doc-comment.js';
import type { Doc } from './model.js';

/** The doc comments of one program's declarations, each parsed once. */
export class Docs {
  readonly #symbols: Symbols;
  readonly #parsed = new Map<Node, Doc | undefined>();

  constructor(symbols: Symbols) {
    this.#symbols = symbols;
  }

  of(declaration: Node): Doc | undefined {
    if (!this.#parsed.has(declaration)) this.#parsed.set(declaration, this.#read(declaration));
    return this.#parsed.get(declaration);
  }

  #read(declaration: Node): Doc | undefined {
    if (this.#symbols.isInDefaultLibrary(declaration)) return undefined;
    const node = isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
    const source = this.#symbols.sourceOf(node);
    const doc = docBefore(source, node.pos, node.getStart()) ?? this.#afterDecorators(node);
    // The prose on a utility such as `Simplify<T>` is about the utility, not about the user's value.
    const isUtility =
      isTypeAliasDeclaration(node) && node.typeParameters && node.type.kind !== SyntaxKind.TypeLiteral;
    if (!doc || !isUtility) return doc;
    return {
      description: '',
      tags: doc.tags.filter(({ name }) => name !== 'example' && name !== 'description'),
    };
  }

  #afterDecorators(node: Node): Doc | undefined {
    const source = this.#symbols.sourceOf(node);
    for (const { kind, end } of modifiersOf(node)) {
      if (kind !== SyntaxKind.Decorator) continue;
      const trivia = /(?:\s|\/\/.*|\/\*[^]*?\*\/)*/y;
      trivia.lastIndex = end;
      const doc = docBefore(source, end, end + trivia.exec(source.text)![0].length);
      if (doc) return doc;
    }
    return undefined;
  }
}
