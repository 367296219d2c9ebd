import { type Node, type SourceFile, SyntaxKind, type TypeNode } from 'typescript/ast';
import {
  type Checker,
  type NodeHandle,
  type Program,
  type Symbol as TsSymbol,
  SymbolFlags,
  type Type,
} from 'typescript/sync';
import { remembered } from '../memoize.js';
import type { Location, Source } from '../source.js';
import { isInstalled } from './locate.js';
import { type Ask, Memo } from './requests.js';

/** What the names in one program refer to. Like its types, it dies with the program's snapshot. */
export class Symbols {
  readonly checker: Checker;
  readonly #program: Program;
  readonly #standIns = new Map<Node, Map<string, Node>>();
  readonly #resolved = new Memo<Node, TsSymbol | undefined>();
  readonly #roles = new Memo<TsSymbol, string | undefined>();
  readonly #types = new Memo<Node, Type>();
  readonly #libraries = new Map<SourceFile, boolean>();
  readonly #sources = new Map<SourceFile, Source>();

  constructor(program: Program) {
    this.#program = program;
    this.checker = program.getProject().checker;
  }

  /** The symbol of a name in a type, past any imports and re-exports. */
  typeNamed(name: Node): Ask<TsSymbol | undefined> {
    return this.#named(name, 'type');
  }

  /** The symbol of a name in an expression, past any imports and re-exports. */
  valueNamed(name: Node): Ask<TsSymbol | undefined> {
    return this.#named(name, 'value');
  }

  /** The first name that was seen with this one's text in its scope. One question about it answers for both. */
  standInFor(name: Node, meaning: 'type' | 'value'): Node {
    if (!isDottedName(name)) return name;
    const names = remembered(this.#standIns, scopeOf(name, meaning), () => new Map<string, Node>());
    return remembered(names, `${meaning} ${name.getText()}`, () => name);
  }

  typeOfNode(node: Node): Ask<Type> {
    const { checker } = this;
    return this.#types.get(node, () => checker.getTypeFromTypeNode.gen(node as TypeNode));
  }

  /** The word after `@toolwright` on one of this package's declarations. A lookalike has none. */
  *roleOf(symbol: TsSymbol | undefined, among: ReadonlySet<string>): Ask<string | undefined> {
    if (!symbol || !among.has(symbol.name)) return undefined;
    const { checker } = this;
    return yield* this.#roles.get(symbol, function* () {
      const tags = yield* checker.getJsDocTagsOfSymbol.gen(symbol);
      return tags.find((tag) => tag.name === 'toolwright')?.text?.trim();
    });
  }

  /** Whether this is the package's own class or interface of that name. */
  *isOurs(symbol: TsSymbol | undefined, name: string): Ask<boolean> {
    return symbol?.name === name && (yield* this.roleOf(symbol, new Set([name]))) === name;
  }

  *isOurType(type: Type, name: string): Ask<boolean> {
    return type.isObjectType() && (yield* this.isOurs(yield* type.getSymbol.gen(), name));
  }

  declarationsOf(symbol: TsSymbol | undefined): Node[] {
    return symbol?.declarations.flatMap((handle) => this.resolve(handle) ?? []) ?? [];
  }

  /** Gives none for a symbol that a package or the language declares, and so fetches no syntax tree of theirs. */
  ownDeclarationsOf(symbol: TsSymbol | undefined): Node[] {
    const isOwn = symbol?.declarations.some(({ path }) => !isInstalled(path));
    return isOwn && !this.isBuiltIn(symbol!) ? this.declarationsOf(symbol) : [];
  }

  resolve(handle: NodeHandle): Node | undefined {
    return handle.resolve(this.#program.getProject());
  }

  /** Answers without fetching the library's syntax tree, which is large. */
  isBuiltIn(symbol: TsSymbol): boolean {
    return symbol.declarations.some((handle) => this.#isDefaultLibrary(handle.path));
  }

  /** Whether this is the language's own `Array` or `ReadonlyArray`. */
  isArray(symbol: TsSymbol | undefined): boolean {
    return (symbol?.name === 'Array' || symbol?.name === 'ReadonlyArray') && this.isBuiltIn(symbol);
  }

  isInDefaultLibrary(node: Node): boolean {
    const file = node.getSourceFile();
    // Each read of `path` decodes it anew.
    if (!this.#libraries.has(file)) this.#libraries.set(file, this.#isDefaultLibrary(file.path));
    return this.#libraries.get(file)!;
  }

  *hasFile(fits: (path: string) => unknown): Ask<boolean> {
    return (yield* this.#program.getSourceFileNames.gen()).some(fits);
  }

  locate(node: Node): Location {
    return { source: this.sourceOf(node), start: node.getStart(), end: node.end };
  }

  sourceOf(node: Node): Source {
    const file = node.getSourceFile();
    let source = this.#sources.get(file);
    if (!source) this.#sources.set(file, (source = { path: file.fileName, text: file.text }));
    return source;
  }

  #isDefaultLibrary(path: NodeHandle['path']): boolean {
    return (
      path.includes('/lib.') && this.#program.getSourceFileMetadataByPath(path)?.isDefaultLibrary === true
    );
  }

  #named(name: Node, meaning: 'type' | 'value'): Ask<TsSymbol | undefined> {
    return this.#resolved.get(this.standInFor(name, meaning), () => this.#resolve(name));
  }

  #symbolAt(name: Node): Ask<TsSymbol | undefined> {
    return name.parent.kind === SyntaxKind.ShorthandPropertyAssignment
      ? this.checker.getShorthandAssignmentValueSymbol.gen(name.parent)
      : this.checker.getSymbolAtLocation.gen(name);
  }

  *#resolve(name: Node): Ask<TsSymbol | undefined> {
    const { checker } = this;
    const symbol = yield* this.#symbolAt(name);
    return symbol && symbol.flags & SymbolFlags.Alias ? yield* checker.getAliasedSymbol.gen(symbol) : symbol;
  }
}

/** Whether its text and its scope say what a name means. They do not for a key, or for the part after a dot. */
function isDottedName(node: Node): boolean {
  if (node.kind === SyntaxKind.Identifier) {
    const parent = node.parent as Node & Record<string, unknown>;
    if (parent.kind === SyntaxKind.QualifiedName) return parent.right !== node;
    return parent.kind !== SyntaxKind.ImportType && parent.name !== node && parent.propertyName !== node;
  }
  const { left, expression } = node as { left?: Node; expression?: Node };
  if (node.kind === SyntaxKind.QualifiedName)
    return node.parent.kind !== SyntaxKind.ImportType && isDottedName(left!);
  return node.kind === SyntaxKind.PropertyAccessExpression && isDottedName(expression!);
}

/** The nearest node that may declare a name. Within it, equal names mean the same. */
function scopeOf(name: Node, meaning: 'type' | 'value'): Node {
  for (let child = name, node = name.parent; ; child = node, node = node.parent) {
    if (SCOPES.has(node.kind)) return node;
    if (child.kind === SyntaxKind.Decorator) continue;
    const owner = node as { typeParameters?: unknown; parameters?: unknown };
    if (meaning === 'type' ? owner.typeParameters : owner.parameters) return node;
  }
}

const SCOPES: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.SourceFile,
  SyntaxKind.Block,
  SyntaxKind.ModuleBlock,
  SyntaxKind.CaseBlock,
  SyntaxKind.CatchClause,
  SyntaxKind.ClassExpression,
  SyntaxKind.EnumDeclaration,
  SyntaxKind.ForStatement,
  SyntaxKind.ForInStatement,
  SyntaxKind.ForOfStatement,
  SyntaxKind.MappedType,
  SyntaxKind.ConditionalType,
]);
