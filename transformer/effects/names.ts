// Follows a name to its declaration in the project, or to the module outside it that has it.

import { type Node, SyntaxKind } from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags, type Type, TypeFlags } from 'typescript/sync';
import { memoize } from '../memoize.js';
import { isDeclarationFile } from '../project/candidates.js';
import type { Packages } from '../project/packages.js';
import { type Ask, each, Memo } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { hasModifier, unwrap } from '../project/syntax.js';
import { unionMembers } from '../project/type-parts.js';
import { binderOf } from './outline.js';
import { isKnownModule, PLATFORM_GLOBALS } from './table.js';
import { calleeOf, type Library, type Parts } from './values.js';

export type Meaning =
  | { readonly kind: 'declared'; readonly nodes: readonly Parts[] }
  /** `isCode` is false for a variable or a property, whose declaration does not say what it holds. */
  | (Library & { readonly isCode?: boolean })
  | undefined;

const CODE = SymbolFlags.Method | SymbolFlags.Function | SymbolFlags.Class;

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

export class Names {
  readonly #symbols: Symbols;
  readonly #packages: Packages;
  readonly #byNode = new Memo<Node, Meaning>();
  readonly #types = new Memo<Node, Type>();
  readonly #bySymbol = new Memo<TsSymbol, Meaning>();

  constructor(symbols: Symbols, packages: Packages) {
    this.#symbols = symbols;
    this.#packages = packages;
  }

  /** Of an identifier in an expression, or of a property access. Most identifiers need no question of their own. */
  *of(name: Parts): Ask<Meaning> {
    const binder = name.kind === SyntaxKind.Identifier ? binderOf(name) : undefined;
    if (binder && binder.kind !== SyntaxKind.SourceFile) return { kind: 'declared', nodes: [binder] };
    return yield* this.#byNode.get(binder ? firstUse(binder, name) : name, () => this.#read(name));
  }

  /** Of the first identifier in the name of a type. */
  ofTypeName(name: Parts): Ask<Meaning> {
    return this.#byNode.get(name, () => this.#read(name));
  }

  /** A helper is entered once for each of its callers, and its types are the same each time. */
  typeAt(node: Node): Ask<Type> {
    return this.#types.get(node, () => this.#symbols.checker.getTypeAtLocation.gen(node));
  }

  /** Of the property that an element of an object pattern reads. */
  *ofElement({ parent, propertyName, name }: Parts): Ask<Meaning> {
    const whole = yield* this.typeAt(parent);
    const symbol = yield* whole.getProperty.gen((propertyName ?? name)!.text!);
    return symbol && (yield* this.#ofSymbol(symbol));
  }

  /** Asks about the callees of all these calls in one round trip. */
  prefetch(calls: readonly Node[]): Ask<unknown> {
    const callees = calls.map((call) => unwrap(calleeOf(call)));
    const names = callees.filter(
      ({ kind }) => kind === SyntaxKind.Identifier || kind === SyntaxKind.PropertyAccessExpression,
    );
    return each(names, (name) => this.of(name));
  }

  /** The function that an expression has the type of, as with `typeof fetch`. */
  *ofType(expression: Node): Ask<Meaning> {
    const symbol = yield* (yield* this.typeAt(expression)).getSymbol.gen();
    return symbol && symbol.flags & CODE ? yield* this.#ofSymbol(symbol) : undefined;
  }

  /** An import without types does not count, although the checker lets it do all that `any` does. */
  *isAny(expression: Node): Ask<boolean> {
    const type = yield* this.typeAt(expression);
    return Boolean(type.flags & TypeFlags.Any) && !type.isErrorType();
  }

  /** Whether the expression may be an object with that property. */
  *mayHave(expression: Node, property: string): Ask<boolean> {
    const members = yield* unionMembers(yield* this.typeAt(expression));
    const objects = members.filter((one) => one.isObjectType());
    return (yield* each(objects, (one) => one.getProperty.gen(property))).some(Boolean);
  }

  *isText(expression: Node): Ask<boolean> {
    return Boolean((yield* this.typeAt(expression)).flags & TypeFlags.StringLike);
  }

  *#read(name: Parts): Ask<Meaning> {
    const isIdentifier = name.kind === SyntaxKind.Identifier;
    const symbol = yield* isIdentifier ? this.#symbols.declaredAs(name) : this.#symbols.valueNamed(name);
    const meaning = symbol && (yield* this.#ofSymbol(symbol));
    if (!isIdentifier || (symbol && symbol.flags & SymbolFlags.Alias)) return meaning;
    if (meaning?.kind === 'declared' && !meaning.nodes.every(isAmbient)) return meaning;
    // A global is known by its name, whichever package of types declares it, if any does.
    const text = name.text!;
    if (text === 'Bun' || text === 'Deno') return library(text);
    return PLATFORM_GLOBALS.has(text) ? library('platform', text) : meaning;
  }

  #ofSymbol(symbol: TsSymbol): Ask<Meaning> {
    return this.#bySymbol.get(symbol, () => this.#resolve(symbol, 0));
  }

  /** An import of a listed module is read off its syntax, so it is found even where the module has no types. */
  *#resolve(symbol: TsSymbol, hops: number): Ask<Meaning> {
    const [first] = symbol.declarations;
    if (!first) return undefined;
    const isOutside = first.path.includes('/node_modules/') || this.#symbols.isBuiltIn(symbol);
    if (!(symbol.flags & SymbolFlags.Alias)) return yield* this.#home(symbol, isOutside);
    const imported = isOutside ? undefined : importedBy(first.resolve());
    if (imported && isKnownModule(imported.module)) return imported;
    const next = hops < 16 ? yield* this.#symbols.checker.getImmediateAliasedSymbol.gen(symbol) : undefined;
    return (next && (yield* this.#resolve(next, hops + 1))) ?? imported;
  }

  /** It never fetches the syntax tree of a file outside the project, which may be large. */
  *#home(symbol: TsSymbol, isOutside: boolean): Ask<Meaning> {
    const { path, kind } = symbol.declarations[0]!;
    const outside = (module: string): Meaning => ({
      ...library(module, symbol.name),
      isCode: Boolean(symbol.flags & CODE),
    });
    if (this.#symbols.isBuiltIn(symbol))
      return outside(/\/lib\.(?:dom|webworker)/.test(path) ? 'platform' : 'language');
    if (isOutside) return outside(installedModule(path));
    // Prisma generates its client into the project.
    if (kind === SyntaxKind.MethodSignature || isDeclarationFile(path)) {
      const owner = /prisma|generated/i.test(path) ? (yield* symbol.getParent.gen())?.name : undefined;
      if (/^PrismaClient$|.Delegate$/.test(owner ?? '')) return outside('@prisma/client');
    }
    if (isDeclarationFile(path)) return outside(moduleOf(this.#packages.moduleId(path)));
    if (symbol.name === 'PrismaClient') return outside('@prisma/client');
    return { kind: 'declared', nodes: this.#symbols.declarationsOf(symbol) };
  }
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
