// The fast path: syntax that means the same everywhere is read without asking the checker for its type.

import {
  type ArrayTypeNode,
  isArrayTypeNode,
  isIndexSignatureDeclaration,
  isInterfaceDeclaration,
  isParenthesizedTypeNode,
  isTypeAliasDeclaration,
  isTypeLiteralNode,
  isTypeReferenceNode,
  isUnionTypeNode,
  type LiteralTypeNode,
  type Node,
  SyntaxKind,
  type TypeLiteralNode,
  type TypeReferenceNode,
  type UnionTypeNode,
} from 'typescript/ast';
import { type Symbol as TsSymbol, SymbolFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { annotationOf, hasFixedName, listed, literalValue, nameOf } from '../project/syntax.js';
import {
  ANY,
  BOOLEAN,
  type Doc,
  documented,
  NEVER,
  NUMBER,
  type Property,
  STRING,
  type TypeModel,
  UNDEFINED,
  unionOf,
  UNKNOWN,
} from './model.js';
import type { Path, Reading } from './reading.js';

const KEYWORDS: ReadonlyMap<SyntaxKind, TypeModel> = new Map([
  [SyntaxKind.StringKeyword, STRING],
  [SyntaxKind.NumberKeyword, NUMBER],
  [SyntaxKind.BooleanKeyword, BOOLEAN],
  [SyntaxKind.AnyKeyword, ANY],
  [SyntaxKind.UnknownKeyword, UNKNOWN],
  [SyntaxKind.UndefinedKeyword, UNDEFINED],
  [SyntaxKind.VoidKeyword, UNDEFINED],
  [SyntaxKind.NeverKeyword, NEVER],
]);

/** Gives nothing for syntax that only the checker can read. */
export function* fromSyntax(reader: Reading, node: Node, path: Path): Ask<TypeModel | undefined> {
  const simple = selfContained(reader, node, 0);
  if (simple) return simple;
  if (isParenthesizedTypeNode(node)) return yield* reader.node(node.type, path);
  if (isArrayTypeNode(node)) return { kind: 'array', element: yield* reader.node(node.elementType, path) };
  if (isUnionTypeNode(node)) return unionOf(yield* readAll(reader, listed(node.types), path));
  if (isTypeLiteralNode(node)) {
    const members = ifPlain(node.members);
    return yield* members ? object(reader, members, path) : dictionary(reader, node, path);
  }
  return isTypeReferenceNode(node) ? yield* reference(reader, node, path) : undefined;
}

/** A failed attempt is made again one level down, so a bound on its depth keeps the whole linear. */
const MAX_ATTEMPT_DEPTH = 4;

/** What names no other type needs no question at all, and so no generator. */
function selfContained(reader: Reading, node: Node, depth: number): TypeModel | undefined {
  const { kind } = node;
  if (kind === SyntaxKind.LiteralType) {
    const value = literalValue((node as LiteralTypeNode).literal);
    return value === undefined || value === Infinity || value === -Infinity
      ? undefined
      : { kind: 'literal', value };
  }
  const keyword = KEYWORDS.get(kind);
  if (keyword || depth > MAX_ATTEMPT_DEPTH) return keyword;
  if (kind === SyntaxKind.ArrayType) {
    const element = selfContained(reader, (node as ArrayTypeNode).elementType, depth + 1);
    return element && { kind: 'array', element };
  }
  const members = kind === SyntaxKind.TypeLiteral ? ifPlain((node as TypeLiteralNode).members) : undefined;
  if (!members && kind !== SyntaxKind.UnionType) return undefined;
  const types: TypeModel[] = [];
  for (const part of members ?? listed((node as UnionTypeNode).types)) {
    const type = selfContained(reader, members ? annotationOf(part)! : part, depth + 1);
    if (!type) return undefined;
    types.push(type);
  }
  return members
    ? { kind: 'object', properties: propertiesOf(reader, members, types), indexes: [] }
    : unionOf(types);
}

function* readAll(reader: Reading, nodes: readonly Node[], path: Path): Ask<TypeModel[]> {
  const simple = nodes.map((node) => selfContained(reader, node, 0));
  if (!simple.includes(undefined)) return simple as TypeModel[];
  const others = yield* each(
    nodes.filter((_, index) => !simple[index]),
    (node) => reader.node(node, path),
  );
  let next = 0;
  return simple.map((type) => type ?? others[next++]!);
}

function isPlain(member: Node): boolean {
  return (
    member.kind === SyntaxKind.PropertySignature && hasFixedName(member) && annotationOf(member) !== undefined
  );
}

function ifPlain(list: readonly Node[]): Node[] | undefined {
  const members = listed(list);
  return members.length > 0 && members.every(isPlain) ? members : undefined;
}

function propertiesOf(reader: Reading, members: readonly Node[], types: readonly TypeModel[]): Property[] {
  return members.map((member, index) => ({
    name: nameOf(member)!,
    type: documented(types[index]!, reader.docs.of(member)),
    optional: (member as { postfixToken?: Node }).postfixToken?.kind === SyntaxKind.QuestionToken,
  }));
}

export function* plainProperties(reader: Reading, members: readonly Node[], path: Path): Ask<Property[]> {
  return propertiesOf(
    reader,
    members,
    yield* readAll(
      reader,
      members.map((member) => annotationOf(member)!),
      path,
    ),
  );
}

function* object(reader: Reading, members: readonly Node[], path: Path): Ask<TypeModel> {
  return { kind: 'object', properties: yield* plainProperties(reader, members, path), indexes: [] };
}

/** `{ [key: string]: T }`. Read here, a recursive JSON type stays one definition. */
function* dictionary(reader: Reading, { members }: TypeLiteralNode, path: Path): Ask<TypeModel | undefined> {
  const [only] = members;
  if (members.length !== 1 || !isIndexSignatureDeclaration(only!) || !only.type) return undefined;
  if (only.parameters[0]?.type?.kind !== SyntaxKind.StringKeyword) return undefined;
  return recordOf(documented(yield* reader.node(only.type, path), reader.docs.of(only)));
}

const recordOf = (type: TypeModel): TypeModel => ({ kind: 'object', properties: [], indexes: [{ type }] });

/** The members of an object type, if its syntax says all there is to know of them. */
export function* plainMembers(reader: Reading, node: Node): Ask<readonly Node[] | undefined> {
  if (isTypeLiteralNode(node)) return ifPlain(node.members);
  const symbol = isTypeReferenceNode(node) ? yield* reader.symbols.typeNamed(node.typeName) : undefined;
  const declaration =
    symbol && !reader.symbols.isBuiltIn(symbol) ? soleDeclaration(reader, symbol) : undefined;
  return declaration && interfaceMembers(declaration);
}

function soleDeclaration(reader: Reading, symbol: TsSymbol): Node | undefined {
  const declarations = reader.symbols
    .declarationsOf(symbol)
    .filter(({ kind }) => kind !== SyntaxKind.VariableDeclaration && kind !== SyntaxKind.ModuleDeclaration);
  return declarations.length === 1 ? declarations[0] : undefined;
}

function interfaceMembers(declaration: Node): readonly Node[] | undefined {
  if (!isInterfaceDeclaration(declaration) || declaration.typeParameters || declaration.heritageClauses)
    return undefined;
  const code = declaration.getSourceFile().text.slice(declaration.name.end, declaration.end);
  const mentionsThis = code.includes('this') && /\bthis\b/.test(code.replace(/\/\*[^]*?\*\//g, ''));
  return mentionsThis ? undefined : ifPlain(declaration.members);
}

function* reference(reader: Reading, node: TypeReferenceNode, path: Path): Ask<TypeModel | undefined> {
  const symbol = yield* reader.symbols.typeNamed(node.typeName);
  if (!symbol || !(symbol.flags & (SymbolFlags.Interface | SymbolFlags.TypeAlias))) return undefined;
  if (reader.symbols.isBuiltIn(symbol)) {
    const [key, value] = node.typeArguments ?? [];
    if (symbol.name === 'Record' && key?.kind === SyntaxKind.StringKeyword && value)
      return recordOf(yield* reader.node(value, path));
    const isArray = reader.symbols.isArray(symbol) && node.typeArguments?.length === 1;
    return isArray
      ? { kind: 'array', element: yield* reader.node(node.typeArguments![0]!, path) }
      : undefined;
  }
  const known = reader.known(symbol);
  if (known || node.typeArguments) return known;
  const declaration = soleDeclaration(reader, symbol);
  const aliased =
    declaration && isTypeAliasDeclaration(declaration) && !declaration.typeParameters
      ? declaration.type
      : undefined;
  const members = declaration && interfaceMembers(declaration);
  if (!aliased && !members) return undefined;
  const type = members ? object(reader, members, path) : reader.node(aliased!, path);
  return yield* reader.define(symbol, symbol.name, () => withDoc(type, reader.docs.of(declaration!)));
}

function* withDoc(type: Ask<TypeModel>, doc: Doc | undefined): Ask<TypeModel> {
  return documented(yield* type, doc);
}
