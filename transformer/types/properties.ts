import {
  type HeritageClause,
  isClassLikeDeclaration,
  type Node,
  type PropertyDeclaration,
  SyntaxKind,
} from 'typescript/ast';
import { CheckFlags, type Symbol as TsSymbol, SymbolFlags, type Type, TypeFlags } from 'typescript/sync';
import { isDeclarationFile } from '../project/candidates.js';
import { type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, hasModifier, listed } from '../project/syntax.js';
import { unionMembers } from '../project/type-parts.js';
import { COST } from './budget.js';
import { typeAt } from './find.js';
import type { Member } from './hint-members.js';
import { NO_SCOPE } from './hint.js';
import { propertyInputs } from './inputs.js';
import {
  documented,
  ENDLESS,
  invalid,
  LOST_CONSTRAINT,
  type Property,
  restating,
  type TypeModel,
  unionOf,
  UNKNOWN,
} from './model.js';
import { type Inside, membersByName, propertyOrigin } from './parts.js';
import type { Path, Reading } from './reading.js';
import { isOfTaggedColumn } from './stranded.js';
import { constrains } from './tags.js';
import { mayHaveValidators, withValidators } from './validators.js';

export function isSymbolKey(property: TsSymbol): boolean {
  return String(property.escapedName).startsWith('__@');
}

/** Whether this is a method or a hidden member of a class, and so no part of its data. */
export function isBehaviour(symbols: Symbols, property: TsSymbol): boolean {
  const kind = property.valueDeclaration?.kind;
  if (kind === undefined || kind === SyntaxKind.PropertySignature || kind === SyntaxKind.PropertyAssignment)
    return false;
  const declaration = symbols.declarationsOf(property)[0]!;
  return (
    property.name.startsWith('#') ||
    hasModifier(declaration, SyntaxKind.PrivateKeyword, SyntaxKind.ProtectedKeyword) ||
    (kind === SyntaxKind.MethodDeclaration && isClassLikeDeclaration(declaration.parent))
  );
}

/** `members` is what the hints say of them, by name. */
export function* readProperties(
  reader: Reading,
  symbols: readonly TsSymbol[],
  inside: Inside,
  members: ReadonlyMap<string | undefined, readonly Member[]>,
  path: Path,
  unread?: ReadonlySet<TsSymbol>,
): Ask<Property[]> {
  // The checker keeps declared properties in order, and sorts those that a mapped type made up.
  const order = new Map([...members.keys()].map((name, index) => [name, index]));
  const isSorted =
    symbols.some(({ declarations }) => declarations.length === 0) &&
    symbols.every(({ name, declarations }) =>
      members.get(name)?.some((one) => declarations.length > 0 || !one.declaration),
    );
  const ordered = isSorted ? symbols.toSorted((a, b) => order.get(a.name)! - order.get(b.name)!) : symbols;
  const isAffordable = reader.budget.spend(symbols.length * COST.property);
  return yield* each(ordered, function* (symbol): Ask<Property> {
    const { name } = symbol;
    if (!isAffordable) return { name, type: ENDLESS, optional: true };
    const optional = (symbol.flags & SymbolFlags.Optional) !== 0;
    if (unread?.has(symbol)) return { name, type: UNKNOWN, optional };
    const roots = yield* rootsOf(reader.symbols, symbol);
    const own = yield* readProperty(reader, symbol, roots, inside, members.get(name) ?? [], path);
    const type = yield* withBases(reader, symbol, own, path);
    const field = roots.find(mayHaveValidators);
    const initializer = defaultOf(reader.symbols, symbol);
    return {
      name,
      type: field ? yield* withValidators(reader, symbol, field, type) : type,
      optional,
      ...(initializer && { initializer }),
    };
  });
}

/** A renamed key has no declaration of its own, but the checker remembers the one that it came from. */
function* rootsOf({ checker }: Symbols, symbol: TsSymbol): Ask<readonly TsSymbol[]> {
  return isRenamed(symbol) ? yield* checker.getRootSymbols.gen(symbol) : [symbol];
}

function isRenamed({ checkFlags, declarations }: TsSymbol): boolean {
  return (checkFlags & CheckFlags.Mapped) !== 0 && declarations.length === 0;
}

/** A helper such as `Partial` that makes a required field optional asks for its absence, and not for its default. */
function defaultOf(symbols: Symbols, symbol: TsSymbol): string | undefined {
  const handle = symbol.declarations.find(({ kind }) => kind === SyntaxKind.PropertyDeclaration);
  if (!handle || isDeclarationFile(handle.path)) return undefined;
  const { initializer, postfixToken } = symbols.resolve(handle) as PropertyDeclaration;
  if (symbol.checkFlags & CheckFlags.Mapped && postfixToken?.kind !== SyntaxKind.QuestionToken)
    return undefined;
  const code = initializer?.getText().replace(/\s+/g, ' ');
  return code === 'undefined' ? undefined : code;
}

/**
 * A property that is declared again has only the tags written there, and one that several bases declare has those of
 * the first. What the other declarations say goes with it.
 */
function* withBases(reader: Reading, symbol: TsSymbol, type: TypeModel, outer: Path): Ask<TypeModel> {
  const { symbols, marks } = reader;
  const { source } = outer;
  const owners = new Set([
    ...symbols.ownDeclarationsOf(symbol).map(({ parent }) => parent),
    ...(source && !('kind' in source)
      ? symbols.ownDeclarationsOf(source).filter((owner) => basesOf(owner).length > 1)
      : []),
  ]);
  let redeclared = type;
  for (const base of [...owners].flatMap(basesOf)) {
    const path = { ...outer, source: base };
    if (!(yield* marks.mayBeIn(path))) continue;
    const inherited = yield* (yield* symbols.typeOfNode(base)).getProperty.gen(symbol.name);
    if (!inherited || inherited === symbol) continue;
    redeclared = restating(redeclared, yield* readOriginal(reader, [inherited], base, typeAt(base), path));
  }
  return redeclared;
}

/** What these properties allow in the type that is written at `owner`. */
export function* readOriginal(
  reader: Reading,
  symbols: readonly TsSymbol[],
  owner: Node,
  twin: Inside['twin'],
  path: Path,
): Ask<TypeModel> {
  const inside: Inside = { hints: yield* reader.walk().hints(owner, NO_SCOPE), twin };
  const properties = yield* readProperties(
    reader,
    symbols,
    inside,
    yield* membersByName(reader, inside),
    path,
  );
  return unionOf(properties.map(({ type }) => type));
}

function basesOf(owner: Node): Node[] {
  const { heritageClauses } = owner as { heritageClauses?: readonly HeritageClause[] };
  return listed(heritageClauses).flatMap(({ types }) => listed(types));
}

function* readProperty(
  reader: Reading,
  symbol: TsSymbol,
  roots: readonly TsSymbol[],
  inside: Inside,
  members: readonly Member[],
  path: Path,
): Ask<TypeModel> {
  if (symbol.flags & SymbolFlags.Method) return invalid('not_json', 'a function');
  const { symbols, docs } = reader;
  const isMapped = (symbol.checkFlags & CheckFlags.Mapped) !== 0;
  const declarations = roots.flatMap((root) => symbols.declarationsOf(root));
  const [declaration] = declarations;
  const annotation = declaration && annotationOf(declaration);
  const isPlain =
    reader.syntaxFastPath &&
    annotation &&
    declarations.length === 1 &&
    members.every(({ scope }) => scope.size === 0);
  if (isPlain && !(symbol.flags & SymbolFlags.Transient))
    return documented(yield* reader.node(annotation, path), docs.of(declaration));

  const type = yield* symbols.checker.getTypeOfSymbol.gen(symbol);
  if (type.flags & TypeFlags.Any && declaration && isUntyped(declaration))
    return invalid('unresolved', 'an implicit any');
  // As `Pick` and `Omit` leave it. With marks about, one real type may stand for differently tagged ones.
  const mayBeCopied =
    isPlain && !isRenamed(symbol) && members.every((one) => one.declaration === declaration);
  if (
    mayBeCopied &&
    !(yield* reader.marks.mayBeIn(path)) &&
    (yield* isTypeOf(symbols, annotation, type, symbol))
  )
    return documented(yield* reader.node(annotation, path), docs.of(declaration), isMapped);
  const origin = yield* propertyOrigin(reader, inside, symbol.name, declarations, members);
  const notes = declarations.flatMap((one) => docs.of(one) ?? []).map((doc) => ({ doc, lenient: isMapped }));
  const isDefault = declaration?.kind === SyntaxKind.PropertyDeclaration && !annotation;
  const inputs = isMapped ? propertyInputs(inside, symbol.name, declarations) : undefined;
  // A mapped type may have replaced the value, so the property's own marks count even in an inferred type.
  const reach = isMapped && notes.some(({ doc }) => constrains(doc)) ? 'all' : path.reach;
  const model = yield* reader.type(
    type,
    { ...origin, notes, inputs, declaration },
    { ...path, reach, ...(isDefault && { isDefault }) },
  );
  const isLost = isMapped && !declaration && (yield* isOfTaggedColumn(reader, symbol.name, type, path));
  return isLost ? documented(model, LOST_CONSTRAINT, true) : model;
}

/** Whether the annotation says all about the type of this property. */
function* isTypeOf(symbols: Symbols, annotation: Node, type: Type, { flags }: TsSymbol): Ask<boolean> {
  const written = yield* symbols.typeOfNode(annotation);
  if (written === type || !(flags & SymbolFlags.Optional)) return written === type;
  const [ours, theirs] = yield* each([written, type], function* (one) {
    return (yield* unionMembers(one)).filter((member) => !(member.flags & TypeFlags.Undefined));
  });
  return ours!.length === theirs!.length && ours!.every((member, index) => member === theirs![index]);
}

function isUntyped(declaration: Node): boolean {
  const { kind, type, initializer } = declaration as Node & { type?: Node; initializer?: Node };
  return (
    (kind === SyntaxKind.PropertySignature || kind === SyntaxKind.PropertyDeclaration) &&
    !type &&
    !initializer
  );
}
