// Whether the names in a type lead to a mark. It evaluates nothing, and where it cannot tell it says that they do.

import { type ImportTypeNode, isClassLikeDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags } from 'typescript/sync';
import { groupBy } from '../group.js';
import { isAmbient, isDeclarationFile } from '../project/candidates.js';
import { isDefaultLibrary } from '../project/connection.js';
import type { Overlay } from '../project/overlay.js';
import { type Ask, each, Memo } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';

/** In a source file, other declarations may take their type from an expression. */
const WRITTEN_OUT: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.TypeAliasDeclaration,
  SyntaxKind.InterfaceDeclaration,
  SyntaxKind.TypeLiteral,
  SyntaxKind.TypeParameter,
  SyntaxKind.EnumDeclaration,
  SyntaxKind.EnumMember,
]);

export class Leads {
  readonly #symbols: Symbols;
  readonly #verdicts = new Map<Node, boolean>();
  readonly #values = new Set<Node>();
  readonly #files = new Map<string, boolean>();
  readonly #named = new Memo<Node, readonly Node[] | undefined>();
  /** Absent if a mark can merge into another file's declaration. */
  readonly #markedPackages: ReadonlySet<string | undefined> | undefined;

  constructor(symbols: Symbols, overlay: Overlay, marked: readonly Node[]) {
    this.#symbols = symbols;
    for (const declaration of marked)
      for (let node = declaration; node && !this.#verdicts.has(node); node = node.parent)
        this.#verdicts.set(node, true);
    const files = [...new Set(marked.map((node) => symbols.sourceOf(node)))];
    this.#markedPackages = files.some(({ path, text }) => isAmbient(path, text))
      ? undefined
      : withImporters(new Set(files.flatMap(({ path }) => packageOf(path) ?? [])), overlay);
  }

  *toMark(source: Node | TsSymbol): Ask<boolean> {
    const roots = this.#markedPackages && ('kind' in source ? [source] : this.#declarationsOf(source));
    for (const root of roots ?? []) if (yield* this.#from(root)) return true;
    return !roots;
  }

  /** Every declaration that the names lead to. It does not look inside values. */
  *namedBy(source: Node | TsSymbol): Ask<Set<Node>> {
    const reached = new Set('kind' in source ? [source] : this.#declarationsOf(source));
    for (const node of reached) {
      const named = this.#values.has(node) ? [] : yield* this.#named.get(node, () => this.#namedIn(node));
      for (const one of named ?? []) reached.add(one);
    }
    return reached;
  }

  *#from(root: Node): Ask<boolean> {
    const known =
      this.#verdicts.get(root) ?? (this.mayBeMarked(this.#symbols.sourceOf(root).path) ? undefined : false);
    if (known !== undefined) return known;
    // Each declaration that was reached, with the one that named it.
    const reached = new Map<Node, Node | undefined>([[root, undefined]]);
    for (let level = [root]; level.length > 0;) {
      const lists = yield* each(level, (node) => this.#named.get(node, () => this.#namedIn(node)));
      const hit = level.find((_, index) => lists[index]?.some((one) => this.#verdicts.get(one)) ?? true);
      for (let node = hit; node; node = reached.get(node)) this.#verdicts.set(node, true);
      if (hit) return true;
      level = level.flatMap((node, index) =>
        lists[index]!.filter(
          (one) => !reached.has(one) && !this.#verdicts.has(one) && reached.set(one, node),
        ),
      );
    }
    for (const node of reached.keys()) this.#verdicts.set(node, false);
    return false;
  }

  /** The declarations that a node names, or nothing if it may depend on more than those. */
  *#namedIn(root: Node): Ask<readonly Node[] | undefined> {
    const lookups: Ask<readonly Node[] | undefined>[] = [];
    const visit = (node: Node): boolean | undefined => {
      const { kind } = node;
      if (kind === SyntaxKind.TypeReference) lookups.push(this.#declared((node as Named).typeName, false));
      else if (kind === SyntaxKind.ExpressionWithTypeArguments)
        lookups.push(this.#declared((node as Named).expression, namesValue(node.parent)));
      else if (kind === SyntaxKind.TypeQuery) lookups.push(this.#declared((node as Named).exprName, true));
      else if (kind === SyntaxKind.ImportType) {
        const { qualifier, isTypeOf } = node as ImportTypeNode;
        if (!qualifier || isTypeOf) return true;
        lookups.push(this.#declared(qualifier, false));
      } else if (kind === SyntaxKind.ThisType) return true;
      return node.forEachChild(visit);
    };
    if (visit(root)) return undefined;
    const lists = yield* each(lookups, (lookup) => lookup);
    return lists.includes(undefined) ? undefined : [...new Set(lists.flat() as Node[])];
  }

  /** The type of a value `a.b` may come from the type arguments in the declaration of `a`. */
  *#declared(name: Node, isValue: boolean): Ask<readonly Node[] | undefined> {
    const symbols = this.#symbols;
    const symbol = yield* isValue ? symbols.valueNamed(name) : symbols.typeNamed(name);
    if (!symbol || (isValue && symbol.flags & SymbolFlags.Module)) return undefined;
    if (isValue && symbol.flags & SymbolFlags.ClassMember) {
      const { left, expression } = name as { left?: Node; expression?: Node };
      return yield* this.#declared((left ?? expression)!, true);
    }
    return this.#declarationsOf(symbol);
  }

  /** Those that may lead to a mark. One whose type may be inferred is taken to do so. */
  #declarationsOf({ declarations }: TsSymbol): readonly Node[] {
    const handles = declarations.filter(
      ({ kind, path }) => kind !== SyntaxKind.ModuleDeclaration && this.mayBeMarked(path),
    );
    return handles.flatMap((handle) => {
      const node = this.#symbols.resolve(handle);
      if (!node || WRITTEN_OUT.has(handle.kind) || isDeclarationFile(handle.path)) return node ?? [];
      this.#values.add(node);
      this.#verdicts.set(node, true);
      return node;
    });
  }

  /** False for a file that has no mark and imports none. */
  mayBeMarked(path: string): boolean {
    let verdict = this.#files.get(path);
    if (verdict === undefined) {
      const home = packageOf(path);
      this.#files.set(
        path,
        (verdict = home ? (this.#markedPackages?.has(home) ?? true) : !isDefaultLibrary(path)),
      );
    }
    return verdict;
  }
}

type Named = Node & Readonly<Record<'typeName' | 'expression' | 'exprName', Node>>;

function namesValue(clause: Node): boolean {
  return (
    (clause as { token?: SyntaxKind }).token === SyntaxKind.ExtendsKeyword &&
    isClassLikeDeclaration(clause.parent)
  );
}

/** The name by which an installed file's package is imported. In lower case, as some systems' paths are. */
function packageOf(path: string): string | undefined {
  return /.*\/node_modules\/(?:@types\/)?((?:@[^/]+\/)?[^/]+)/
    .exec(path)?.[1]
    ?.replace(/^(.+)__/, '@$1/')
    .toLowerCase();
}

/** Adds the installed packages whose text has the name of one of these in quotes, as an import of it does. */
function withImporters(packages: Set<string>, overlay: Overlay): Set<string> {
  const installed = packages.size > 0 ? groupBy(overlay.paths, packageOf) : [];
  for (const name of packages) {
    const quoted = new RegExp(`['"]${name.replace(/\W/g, '\\$&')}['"/]`, 'i');
    for (const [other, paths] of installed)
      if (other && !packages.has(other) && paths.some((path) => overlay.matches(path, quoted)))
        packages.add(other);
  }
  return packages;
}
