import { isTypeAliasDeclaration, isVariableDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, listed, modifiersOf } from '../project/syntax.js';
import { walk } from '../project/walk.js';
import type { Source } from '../source.js';
import { docBefore, unreadAfter, unreadBetween } from './doc-comment.js';
import type { Doc, DocTag } from './model.js';
import type { WithConstants } from './tag-constants.js';

/** The comments inside these belong to declarations, and are read with them. */
const DECLARING: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.TypeLiteral,
  SyntaxKind.FunctionType,
  SyntaxKind.ConstructorType,
  SyntaxKind.NamedTupleMember,
]);

/** The tags on a declaration's type parameters, in its type, and between that type and its semicolon. */
function unreadInside(source: Source, declaration: Node): DocTag[] {
  const type = annotationOf(declaration);
  const { kind, end, typeParameters } = declaration as Node & { typeParameters?: readonly Node[] };
  const endsWithType = kind === SyntaxKind.PropertySignature || kind === SyntaxKind.TypeAliasDeclaration;
  return [
    ...listed(typeParameters).flatMap((one) => unreadInType(source, one, one.end)),
    ...(type ? unreadInType(source, type, endsWithType ? end : type.end) : []),
  ];
}

/** A tag on a part of a type, such as a member of a union or a type argument, stands on no declaration. */
function unreadInType(source: Source, type: Node, end: number): DocTag[] {
  if (!source.text.slice(type.pos, end).includes('@')) return [];
  const found: DocTag[] = [];
  let start = type.pos;
  walk(type, DECLARING, (node) => {
    const isMember = node.kind === SyntaxKind.NamedTupleMember;
    found.push(...unreadBetween(source, start, isMember ? node.pos : node.getStart()));
    start = node.end;
    return false;
  });
  return [...found, ...unreadBetween(source, start, end)];
}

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
    strays.push(...unreadInside(source, declaration));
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
