import { isClassLikeDeclaration, isMappedTypeNode, type Node, SyntaxKind } from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags, TypeFlags } from 'typescript/sync';
import { groupBy } from '../group.js';
import { type Ask, each } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, hasModifier } from '../project/syntax.js';
import { documented, invalid, type Property, type TypeModel, UNKNOWN } from './model.js';
import { intersect, leaf, NO_ORIGIN, NO_SCOPE, type Origin, relaxed } from './origin.js';
import type { Path, Reading } from './reading.js';
import { type Member, originOfMembers } from './trace-members.js';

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

/** `members` is what the syntax says of them, where that is known. */
export function* readProperties(
  reader: Reading,
  symbols: readonly TsSymbol[],
  members: readonly Member[],
  path?: Path,
  unread?: ReadonlySet<TsSymbol>,
): Ask<Property[]> {
  const written = groupBy(members, ({ name }) => name);
  // The checker keeps declared properties in order, and sorts those that a mapped type made up.
  const names = new Set(members.filter(({ isPicked }) => !isPicked).map(({ name }) => name));
  const order = new Map([...names].map((name, index) => [name, index]));
  const isSorted =
    symbols.some(({ declarations }) => declarations.length === 0) &&
    symbols.every(({ name }) => order.has(name));
  const ordered = isSorted ? symbols.toSorted((a, b) => order.get(a.name)! - order.get(b.name)!) : symbols;
  return yield* each(ordered, function* (symbol): Ask<Property> {
    return {
      name: symbol.name,
      type: unread?.has(symbol)
        ? UNKNOWN
        : yield* readProperty(reader, symbol, written.get(symbol.name), path),
      optional: (symbol.flags & SymbolFlags.Optional) !== 0,
    };
  });
}

function* readProperty(
  reader: Reading,
  symbol: TsSymbol,
  members: readonly Member[] | undefined,
  path?: Path,
): Ask<TypeModel> {
  if (symbol.flags & SymbolFlags.Method) return invalid('not_json', 'a function');
  const declarations = reader.symbols.declarationsOf(symbol);
  const [declaration] = declarations;
  const annotation = declaration && annotationOf(declaration);
  const isAsDeclared = !(symbol.flags & SymbolFlags.Transient) && declarations.length === 1;
  const isScoped = members?.some(({ scope }) => scope.size > 0) ?? false;
  if (reader.syntaxFastPath && isAsDeclared && annotation && !isScoped) {
    return documented(yield* reader.node(annotation, path), reader.docs.of(declaration));
  }
  const type = yield* reader.symbols.checker.getTypeOfSymbol.gen(symbol);
  if (type.flags & TypeFlags.Any && declaration && isUntyped(declaration))
    return invalid('unresolved', 'an implicit any');

  const isMapped = members ? members.some((member) => isMappedTypeNode(member.declaration)) : !isAsDeclared;
  const traced = members ? yield* originOfMembers(reader.trace(), members) : NO_ORIGIN;
  const declared = traced.length > 0 ? traced : yield* declaredOrigin(reader, declarations, isMapped);
  const origin = declared.length === 0 && traced.gaps ? traced : declared;
  const model = yield* reader.type(type, origin, path);
  return declarations.reduceRight((inner, one) => {
    const doc = reader.docs.of(one);
    // A mapped type may give the property another type. Then its tags come along with `T[K]`, or not at all.
    const prose =
      doc && isMapped && traced.length > 0
        ? { ...doc, tags: doc.tags.filter(({ name }) => name === 'description') }
        : doc;
    return documented(inner, prose, isMapped);
  }, model);
}

function isUntyped(declaration: Node): boolean {
  const { kind, type, initializer } = declaration as Node & { type?: Node; initializer?: Node };
  return (
    (kind === SyntaxKind.PropertySignature || kind === SyntaxKind.PropertyDeclaration) &&
    !type &&
    !initializer
  );
}

function isField({ kind }: Node): boolean {
  return kind === SyntaxKind.PropertyDeclaration || kind === SyntaxKind.Parameter;
}

function* declaredOrigin(reader: Reading, declarations: readonly Node[], isMapped: boolean): Ask<Origin> {
  const origins: Origin[] = [];
  for (const declaration of declarations) {
    const annotation = annotationOf(declaration);
    if (annotation) origins.push(yield* reader.trace().origin(annotation, NO_SCOPE));
    else if (isField(declaration)) origins.push(yield* reader.trace().value(declaration, NO_SCOPE));
    // An object that no type names is one that a body builds, and its parts promise nothing of a result.
    else origins.push(leaf({ kind: 'value', node: declaration }));
  }
  return isMapped ? relaxed(intersect(origins), false) : intersect(origins);
}
