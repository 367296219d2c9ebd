// Follows a name to its declaration in the project, or to the module outside it that has it.

import { type Node, SyntaxKind } from 'typescript/ast';
import { type API, type Symbol as TsSymbol, SymbolFlags, type Type, TypeFlags } from 'typescript/sync';
import { memoize, remembered } from '../memoize.js';
import { isDeclarationFile } from '../project/candidates.js';
import { isInstalled } from '../project/locate.js';
import type { Packages } from '../project/packages.js';
import { answer, type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { hasModifier, listed, unwrap } from '../project/syntax.js';
import { binderOf, decoratorsAround, isCall, isReader, outlineOf } from './outline.js';
import { isKnownModule, PLATFORM_GLOBALS } from './table.js';
import { argumentsOf, calleeOf, isFunction, type Library, type Parts } from './values.js';

export type Meaning =
  | { readonly kind: 'declared'; readonly nodes: readonly Parts[] }
  /** `isCode` is false for a variable or a property, whose declaration does not say what it holds. */
  | (Library & { readonly isCode?: boolean })
  | undefined;

const CODE = SymbolFlags.Method | SymbolFlags.Function | SymbolFlags.Class;

const HAS_MEMBERS = TypeFlags.Object | TypeFlags.Intersection | TypeFlags.TypeParameter;

const MOST_TYPES = 5000;

/** A type's own getters and `toJSON`, and the types of what it holds. */
type Contents = { readonly own: readonly Node[]; readonly held: readonly Type[] };

export function library(module: string, ...names: string[]): Library {
  return { kind: 'library', module, names };
}

/** `node:fs/promises` gives `fs`, and `@scope/name/part` gives `@scope/name`. */
export function moduleOf(specifier: string): string {
  return /^(?:node:|npm:|bun:)?((?:@[^/]+\/)?[^/@]*)/.exec(specifier)![1]!;
}

/** Packages and files of types that stand for another module. */
const ALIASES: Readonly<Record<string, string>> = {
  '.prisma': '@prisma/client',
  'undici-types': 'platform',
  'web-globals': 'platform',
  globals: 'platform',
  'bun-types': 'bun',
  '@cloudflare/workers-types': 'cloudflare',
};

/**
 * It asks the checker directly, where scanning yields, because generators that deep cost more than the round trips that
 * they save. Each question also takes along the names that are likely to be asked about next.
 */
export class Names {
  readonly #api: API;
  readonly #symbols: Symbols;
  readonly #packages: Packages;
  readonly #expected = new Set<Node>();
  readonly #waiting = new Set<Node>();
  readonly #standIns = new Map<Node, Node>();
  readonly #byNode: Map<Node, Meaning>;
  readonly #types = new Map<Node, Type>();
  readonly #contents = new Map<Type, Contents>();
  readonly #bySymbol = new Map<TsSymbol, Meaning>();

  constructor(api: API, symbols: Symbols, packages: Packages, known: Map<Node, Meaning>) {
    this.#byNode = known;
    this.#api = api;
    this.#symbols = symbols;
    this.#packages = packages;
  }

  /** Of an identifier in an expression, or of a property access. Most identifiers need no question of their own. */
  of(name: Parts): Meaning {
    const standIn = this.#standInFor(name);
    return DECLARATIONS.has(standIn.kind) ? { kind: 'declared', nodes: [standIn] } : this.#meaningOf(standIn);
  }

  /** Of the first identifier in the name of a type. */
  ofTypeName(name: Parts): Meaning {
    return this.#meaningOf(this.#symbols.standInFor(name, 'type'));
  }

  /** A helper is entered once for each of its callers, and its types are the same each time. */
  typeAt(node: Node): Type {
    return remembered(this.#types, node, () => this.#symbols.checker.getTypeAtLocation(node));
  }

  /** The members of the type at a node. A type that is no union is its own only member. */
  typesAt(node: Node): readonly Type[] {
    const type = this.typeAt(node);
    return type.isUnionType() ? type.getTypes() : [type];
  }

  typeOf(symbol: TsSymbol | undefined): Type | undefined {
    return symbol && this.#symbols.checker.getTypeOfSymbol(symbol);
  }

  /** The project's declarations of those properties of an expression or a pattern that have a wanted name. */
  propertiesAt(node: Node, isWanted: (name: string) => boolean): Parts[] {
    return this.typesAt(node)
      .flatMap((type) => (type.flags & HAS_MEMBERS ? type.getProperties() : []))
      .flatMap((symbol) => (isWanted(symbol.name) && this.#ofSymbol(symbol)) || [])
      .flatMap((meaning) => (meaning.kind === 'declared' ? meaning.nodes : []));
  }

  /** The packages that declare a setter of a type, under that key or else under any. */
  foreignSettersOf(type: Type, key: string | undefined): string[] {
    return this.#foreignMembers(type, SymbolFlags.SetAccessor, (name) => name === (key ?? name));
  }

  hasForeignMethod(type: Type, names: RegExp): boolean {
    return this.#foreignMembers(type, SymbolFlags.Method, (name) => names.test(name)).length > 0;
  }

  #foreignMembers(type: Type, flags: SymbolFlags, isWanted: (name: string) => boolean): string[] {
    return (type.flags & HAS_MEMBERS ? type.getProperties() : [])
      .flatMap((symbol) => (symbol.flags & flags && isWanted(symbol.name) && this.#ofSymbol(symbol)) || [])
      .flatMap((meaning) => (meaning.kind === 'library' ? meaning.module : []));
  }

  /** The project's getters and `toJSON` methods in these types, and in all that a value of theirs holds. */
  readersIn(types: readonly Type[]): Node[] {
    const readers: Node[] = [];
    const reached = new Set(types);
    for (const type of reached) {
      const { own, held } = remembered(this.#contents, type, () => this.#contentsOf(type));
      readers.push(...own);
      // A generic type may expand without end. The build refuses such a result.
      if (reached.size < MOST_TYPES) for (const one of held) reached.add(one);
    }
    return readers;
  }

  #contentsOf(type: Type): Contents {
    const { checker } = this.#symbols;
    if (type.isUnionType() || type.isIntersectionType()) return { own: [], held: type.getTypes() };
    if (!type.isObjectType()) return { own: [], held: [] };
    const given = type.isTypeReference() ? checker.getTypeArguments(type) : [];
    const symbol = type.getSymbol();
    // An array or a promise holds only what its type arguments say.
    if (given.length > 0 && (!symbol || this.#symbols.isBuiltIn(symbol))) return { own: [], held: given };
    const members = type
      .getProperties()
      .filter((one) => one.declarations.length === 0 || !this.#isOutside(one));
    const data = members.filter(({ flags }) => !(flags & SymbolFlags.Method));
    const code = members.filter(({ flags, name }) => flags & SymbolFlags.GetAccessor || name === 'toJSON');
    return {
      own: code.flatMap((one) => this.#symbols.ownDeclarationsOf(one)).filter(isReader),
      held: [
        ...given,
        ...(data.length > 0 ? checker.getTypeOfSymbol(data) : []),
        ...type.getIndexInfos().map(({ valueType }) => valueType),
      ],
    };
  }

  /** The package that declares the type of what a call's promise gives. */
  packageGivenBy(call: Node): string | undefined {
    const promise = this.typeAt(call);
    const [given] = promise.isTypeReference() ? this.#symbols.checker.getTypeArguments(promise) : [];
    const symbol = given?.getSymbol();
    const meaning = symbol && this.#ofSymbol(symbol);
    return meaning?.kind === 'library' ? meaning.module : undefined;
  }

  /** Adds the decorators and callees of a function, and of the callbacks that it writes in place, to the next question. */
  expect(owner: Node): void {
    if (this.#expected.has(owner)) return;
    this.#expected.add(owner);
    for (const call of outlineOf(owner).calls) {
      for (const argument of listed(argumentsOf(call))) if (isFunction(argument)) this.expect(argument);
      this.#expectName(calleeOf(call));
    }
    for (const { expression } of decoratorsAround(owner))
      this.#expectName(isCall(expression) ? calleeOf(expression) : expression);
  }

  #expectName(expression: Node): void {
    const name = unwrap(expression);
    if (name.kind !== SyntaxKind.Identifier && name.kind !== SyntaxKind.PropertyAccessExpression) return;
    const standIn = this.#standInFor(name);
    if (!DECLARATIONS.has(standIn.kind) && !this.#byNode.has(standIn)) this.#waiting.add(standIn);
  }

  /** The function that an expression has the type of, as with `typeof fetch`. */
  ofType(expression: Node): Meaning {
    const symbol = this.typeAt(expression).getSymbol();
    return symbol && symbol.flags & CODE ? this.#ofSymbol(symbol) : undefined;
  }

  /** An import without types does not count, although the checker lets it do all that `any` does. */
  isAny(expression: Node): boolean {
    const type = this.typeAt(expression);
    return Boolean(type.flags & TypeFlags.Any) && !type.isErrorType();
  }

  /** Whether the expression may be an object with that property. */
  mayHave(expression: Node, property: string): boolean {
    return this.typesAt(expression).some((one) => one.isObjectType() && one.getProperty(property));
  }

  isText(expression: Node): boolean {
    return Boolean(this.typeAt(expression).flags & TypeFlags.StringLike);
  }

  /** The parameter or variable that a name means, or else the one node that is asked about for all names like it. */
  #standInFor(name: Parts): Node {
    return remembered(this.#standIns, name, () => {
      // Prisma's client is known by its symbol's name, also where a function imports it into a variable.
      const binder =
        name.kind === SyntaxKind.Identifier && name.text !== 'PrismaClient' ? binderOf(name) : undefined;
      if (!binder) return this.#symbols.standInFor(name, 'value');
      return binder.kind === SyntaxKind.SourceFile ? firstUse(binder, name) : binder;
    });
  }

  #meaningOf(name: Node): Meaning {
    if (this.#byNode.has(name)) return this.#byNode.get(name);
    const { checker } = this.#symbols;
    const names = [...this.#waiting.add(name)];
    this.#waiting.clear();
    const symbols = checker
      .getSymbolAtLocation(names)
      .map((found, index) => this.#symbolAt(names[index]!, found));
    this.#followImports(symbols);
    names.forEach((one, index) => this.#byNode.set(one, this.#read(one, symbols[index])));
    // A function that is named is nearly always entered, so its own callees can travel with the next question.
    for (const one of names) for (const code of functionsMeant(this.#byNode.get(one))) this.expect(code);
    return this.#byNode.get(name);
  }

  #symbolAt({ kind, parent }: Node, found: TsSymbol | undefined): TsSymbol | undefined {
    const { checker } = this.#symbols;
    if (parent.kind === SyntaxKind.ShorthandPropertyAssignment)
      return checker.getShorthandAssignmentValueSymbol(parent);
    return kind !== SyntaxKind.Identifier && isAlias(found) ? checker.getAliasedSymbol(found!) : found;
  }

  #read(name: Parts, symbol: TsSymbol | undefined): Meaning {
    const meaning = symbol && this.#ofSymbol(symbol);
    if (name.kind !== SyntaxKind.Identifier || isAlias(symbol)) return meaning;
    if (meaning?.kind === 'declared' && !meaning.nodes.every(isAmbient)) return meaning;
    // A global is known by its name, whichever package of types declares it, if any does.
    const text = name.text!;
    if (text === 'Bun' || text === 'Deno') return library(text);
    return PLATFORM_GLOBALS.has(text) ? library('platform', text) : meaning;
  }

  #ofSymbol(symbol: TsSymbol): Meaning {
    if (isAlias(symbol)) this.#followImports([symbol]);
    return remembered(this.#bySymbol, symbol, () => this.#home(symbol));
  }

  /** Finds what the aliases among these symbols mean. They are followed side by side. */
  #followImports(symbols: readonly (TsSymbol | undefined)[]): void {
    const aliases = [...new Set(symbols)].flatMap((one) =>
      one && isAlias(one) && !this.#bySymbol.has(one) ? one : [],
    );
    if (aliases.length === 0) return;
    const meanings = answer(
      this.#api,
      each(aliases, (alias) => this.#follow(alias, 0)),
    );
    aliases.forEach((alias, index) => this.#bySymbol.set(alias, meanings[index]));
  }

  /** An import of a listed module is read off its syntax, so it is found even where the module has no types. */
  *#follow(symbol: TsSymbol, hops: number): Ask<Meaning> {
    if (!isAlias(symbol)) return this.#ofSymbol(symbol);
    const [first] = symbol.declarations;
    if (!first) return undefined;
    const imported = this.#isOutside(symbol) ? undefined : importedBy(first.resolve());
    if (imported && isKnownModule(imported.module)) return imported;
    const next = hops < 16 ? yield* this.#symbols.checker.getImmediateAliasedSymbol.gen(symbol) : undefined;
    return (next && (yield* this.#follow(next, hops + 1))) ?? imported;
  }

  #isOutside(symbol: TsSymbol): boolean {
    return isInstalled(symbol.declarations[0]!.path) || this.#symbols.isBuiltIn(symbol);
  }

  /** It never fetches the syntax tree of a file outside the project, which may be large. */
  #home(symbol: TsSymbol): Meaning {
    if (symbol.declarations.length === 0) return undefined;
    const { path, kind } = symbol.declarations[0]!;
    const outside = (module: string): Meaning => ({
      ...library(module, symbol.name),
      isCode: Boolean(symbol.flags & CODE),
    });
    if (this.#symbols.isBuiltIn(symbol))
      return outside(/\/lib\.(?:dom|webworker)/.test(path) ? 'platform' : 'language');
    if (this.#isOutside(symbol)) return outside(installedModule(path));
    // Prisma generates its client into the project.
    if (kind === SyntaxKind.MethodSignature || isDeclarationFile(path)) {
      const owner = /prisma|generated/i.test(path) ? symbol.getParent()?.name : undefined;
      if (/^PrismaClient$|.Delegate$/.test(owner ?? '')) return outside('@prisma/client');
    }
    if (isDeclarationFile(path)) return outside(moduleOf(this.#packages.moduleId(path)));
    if (symbol.name === 'PrismaClient') return outside('@prisma/client');
    return { kind: 'declared', nodes: this.#symbols.declarationsOf(symbol) };
  }
}

const DECLARATIONS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.Parameter,
  SyntaxKind.BindingElement,
  SyntaxKind.VariableDeclaration,
]);

const isAlias = (symbol: TsSymbol | undefined): boolean =>
  Boolean(symbol && symbol.flags & SymbolFlags.Alias);

function functionsMeant(meaning: Meaning): Node[] {
  return meaning?.kind === 'declared'
    ? meaning.nodes.map((one) => one.initializer ?? one).filter(isFunction)
    : [];
}

const usesIn = memoize((_file: Node) => new Map<string, Node>());

/** One node stands for all the uses of a name of the file's own scope. */
function firstUse(file: Node, name: Parts): Node {
  const uses = usesIn(file);
  if (!uses.has(name.text!)) uses.set(name.text!, name);
  return uses.get(name.text!)!;
}

function installedModule(path: string): string {
  const inside = path.slice(path.lastIndexOf('/node_modules/') + '/node_modules/'.length);
  const module = inside.startsWith('@types/node/')
    ? /^@types\/node\/(?:ts[\d.]+\/)?([\w-]+)/.exec(inside)![1]!
    : moduleOf(inside.replace(/^@types\//, ''));
  return Object.hasOwn(ALIASES, module) ? ALIASES[module]! : module;
}

/** What an import or a re-export names, as far as its syntax says. */
function importedBy(declaration: Parts | undefined): Library | undefined {
  let statement: (Node & { moduleSpecifier?: Parts; moduleReference?: Parts }) | undefined = declaration;
  while (statement && !statement.moduleSpecifier && !statement.moduleReference) statement = statement.parent;
  const specifier = (statement?.moduleSpecifier ?? statement?.moduleReference?.expression)?.text;
  if (specifier === undefined) return undefined;
  const { kind, propertyName, name } = declaration!;
  const isNamed = kind === SyntaxKind.ImportSpecifier || kind === SyntaxKind.ExportSpecifier;
  const names = isNamed ? [(propertyName ?? name)!.text!] : [];
  return library(names[0] === 'PrismaClient' ? '@prisma/client' : moduleOf(specifier), ...names);
}

function isAmbient(declaration: Node): boolean {
  const statement =
    declaration.kind === SyntaxKind.VariableDeclaration ? declaration.parent.parent : declaration;
  return hasModifier(statement, SyntaxKind.DeclareKeyword);
}
