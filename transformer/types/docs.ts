import { isTypeAliasDeclaration, isVariableDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import type { Symbols } from '../project/symbols.js';
import { modifiersOf } from '../project/syntax.js';
import type { Source } from '../source.js';
import { docBefore, unreadAfter } from './doc-comment.js';
import type { Doc } from './model.js';
import type { WithConstants } from './tag-constants.js';

/** The doc comments of one program's declarations, each parsed once. */
export class Docs {
  readonly #symbols: Symbols;
  readonly #withConstants: WithConstants;
  readonly #parsed = new Map<Node, Doc | null>();

  constructor(symbols: Symbols, withConstants: WithConstants) {
    this.#withConstants = withConstants;
    this.#symbols = symbols;
  }

  of(declaration: Node): Doc | undefined {
    let doc = this.#parsed.get(declaration);
    if (doc === undefined) this.#parsed.set(declaration, (doc = this.#read(declaration) ?? null));
    return doc ?? undefined;
  }

  #read(declaration: Node): Doc | undefined {
    const node = isVariableDeclaration(declaration) ? declaration.parent.parent : declaration;
    const source = this.#symbols.sourceOf(node);
    const strays = unreadAfter(source, node.end);
    const mayHaveDoc = strays.length > 0 || /\/\*\*|@/.test(source.text.slice(node.pos, node.end));
    if (!mayHaveDoc || this.#symbols.isInDefaultLibrary(node)) return undefined;
    const written = docBefore(source, node.pos, node.getStart()) ?? this.#afterDecorators(node, source);
    const own = written && this.#withConstants(written, node);
    const doc =
      strays.length > 0
        ? { description: own?.description ?? '', tags: [...(own?.tags ?? []), ...strays] }
        : own;
    // The prose on a utility such as `Simplify<T>` is about the utility, not about the user's value.
    const isUtility =
      isTypeAliasDeclaration(node) && node.typeParameters && node.type.kind !== SyntaxKind.TypeLiteral;
    if (!doc || !isUtility) return doc;
    return { description: '', tags: doc.tags.filter(({ name }) => name !== 'example') };
  }

  #afterDecorators(node: Node, source: Source): Doc | undefined {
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
