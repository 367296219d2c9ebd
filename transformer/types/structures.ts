// Reads the inside of arrays, tuples and objects.

import { type InterfaceDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import {
  ElementFlags,
  type IndexInfo,
  ObjectFlags,
  type Symbol as TsSymbol,
  SymbolFlags,
  type TupleTypeReference,
  type Type,
  TypeFlags,
  type TypeReference,
} from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { nameOf } from '../project/syntax.js';
import { isHidden, jsonFormOf } from './json-forms.js';
import { documented, type IndexSignature, invalid, NEVER, type TypeModel } from './model.js';
import { intersect, type Leaf, NO_ORIGIN } from './origin.js';
import { NUMBER_KEY, patternsOf } from './patterns.js';
import { isBehaviour, isSymbolKey, readProperties } from './properties.js';
import type { Path, Reading } from './reading.js';
import { allPatterns } from './tags.js';
import { literalElements, membersAmong } from './trace-constraints.js';
import { elementOrigins, elementsOf, type Member, originOfMembers } from './trace-members.js';

export function* readStructure(
  reader: Reading,
  type: Type,
  one: Leaf | undefined,
  path: Path,
): Ask<TypeModel> {
  const { checker } = reader.symbols;
  const form = yield* jsonFormOf(reader, type, {
    type: (other) => reader.type(other, NO_ORIGIN, path),
    object: (keeps) => readObject(reader, type, one, path, keeps),
  });
  if (form) return form;
  if (type.isIntersectionType()) {
    if ((yield* type.getReducedType.gen()).flags & TypeFlags.Never) return NEVER;
    const parts = yield* type.getTypes.gen();
    const special = yield* each(parts, (part) => readSpecial(reader, part, one, path));
    const core = special.find((model) => model && model.kind !== 'nonNull');
    if (core) {
      const others = parts.filter((_, index) => special[index] !== core);
      const added = (yield* each(others, (part) => part.getProperties.gen())).flat();
      return added.every(isBrand) ? core : invalid('not_json', yield* checker.typeToString.gen(type));
    }
  }
  return (yield* readSpecial(reader, type, one, path)) ?? (yield* readObject(reader, type, one, path));
}

function isBrand(property: TsSymbol): boolean {
  return isSymbolKey(property) || /^_|brand/i.test(property.name);
}

/** Whatever is not read property by property. */
function* readSpecial(
  reader: Reading,
  type: Type,
  one: Leaf | undefined,
  path: Path,
): Ask<TypeModel | undefined> {
  if (!type.isObjectType()) return undefined;
  const { symbols } = reader;
  if (type.isTupleType()) return yield* readTuple(reader, type, one, path);
  const symbol = yield* type.getSymbol.gen();
  const isDeclared =
    symbol !== undefined && (symbol.flags & (SymbolFlags.Interface | SymbolFlags.Class)) !== 0;
  if (type.objectFlags & ObjectFlags.Mapped) return yield* readMappedNative(reader, type);
  if (!isDeclared) {
    const isWritten = !(type.objectFlags & ObjectFlags.ObjectLiteral);
    const isEmpty = isWritten && (yield* symbols.checker.typeToString.gen(type)) === '{}';
    return isEmpty && symbol?.name !== '__object' ? { kind: 'nonNull' } : undefined;
  }
  if (symbol.name === 'URL' && (yield* type.getProperty.gen('searchParams')))
    return { kind: 'native', name: 'URL' };
  if (symbols.isBuiltIn(symbol)) {
    if (symbol.name === 'Date') return { kind: 'native', name: 'Date' };
    if (symbol.name === 'Object') return { kind: 'nonNull' };
    if (/^(Readonly)?Array$/.test(symbol.name)) {
      const [element] = yield* symbols.checker.getTypeArguments.gen(type as TypeReference);
      const [written] = yield* elementOrigins(reader.trace(), one);
      const origin = written ?? (yield* literalElements(reader.trace(), one));
      return { kind: 'array', element: yield* reader.type(element!, origin, path) };
    }
  }
  const properties = yield* type.getProperties.gen();
  const builtIn = properties.filter((property) => symbols.isBuiltIn(property));
  if (builtIn.length === properties.length && builtIn.some(({ name }) => name === 'flatMap')) {
    // An interface that only extends an array, as recursive JSON types are often written.
    const element = yield* type.getNumberIndexType.gen();
    const [origin = NO_ORIGIN] = yield* elementOrigins(reader.trace(), yield* arrayBaseOf(reader, one));
    if (element) return { kind: 'array', element: yield* reader.type(element, origin, path) };
  }
  const isOpaque =
    builtIn.some(({ flags }) => flags & SymbolFlags.Method) || builtIn.some(({ name }) => name === 'stack');
  return isOpaque ? invalid('not_json', yield* symbols.checker.typeToString.gen(type)) : undefined;
}

/** `DeepReadonly` and the like map over the methods of a `Date` or a `URL` too, and mean nothing by it. */
function* readMappedNative({ symbols }: Reading, type: Type): Ask<TypeModel | undefined> {
  const properties = yield* type.getProperties.gen();
  const telling = properties.find(({ name }) => name === 'toISOString' || name === 'searchParams');
  const owner = telling && symbols.declarationsOf(telling)[0]?.parent;
  const name = owner && nameOf(owner);
  const isWhole = properties.some((property) => property.name === 'toJSON');
  return isWhole && (name === 'Date' || name === 'URL') ? { kind: 'native', name } : undefined;
}

function* arrayBaseOf(reader: Reading, one: Leaf | undefined): Ask<Leaf | undefined> {
  if (one?.kind !== 'named' || elementsOf(one)) return one;
  const declaration = reader.symbols.declarationsOf(one.symbol).find(isTypeDeclaration);
  const base = (declaration as InterfaceDeclaration | undefined)?.heritageClauses?.[0]?.types[0];
  if (!declaration || !base) return undefined;
  const trace = reader.trace();
  const [inherited] = yield* trace.origin(base, yield* trace.bind(declaration, one.node, one.scope));
  return yield* arrayBaseOf(reader, inherited);
}

function* readTuple(
  reader: Reading,
  type: TupleTypeReference,
  one: Leaf | undefined,
  path: Path,
): Ask<TypeModel> {
  const { elementFlags } = yield* type.getTarget.gen();
  const types = (yield* reader.symbols.checker.getTypeArguments.gen(type)).slice(0, elementFlags.length);
  const origins = yield* elementOrigins(reader.trace(), one);
  const elements = yield* each(types, (element, index) =>
    reader.type(element, origins.length === types.length ? origins[index]! : NO_ORIGIN, path),
  );
  const required = elementFlags.findIndex((flags) => !(flags & ElementFlags.Required));
  const rest = elementFlags.findIndex((flags) => flags & ElementFlags.Variable);
  return {
    kind: 'tuple',
    head: rest < 0 ? elements : elements.slice(0, rest),
    required: required < 0 ? elements.length : required,
    ...(rest >= 0 && { rest: elements[rest]! }),
    tail: rest < 0 ? [] : elements.slice(rest + 1),
  };
}

function* readObject(
  reader: Reading,
  type: Type,
  one: Leaf | undefined,
  path: Path,
  keeps = (property: TsSymbol) => !isHidden(property),
): Ask<TypeModel> {
  const { symbols } = reader;
  const [calls, constructs] = yield* each([type.getCallSignatures, type.getConstructSignatures], (get) =>
    get.gen(),
  );
  if (calls!.length + constructs!.length > 0) return invalid('not_json', 'a function');

  // A symbol key beside other parts, or an optional one, is a brand.
  const all = (yield* type.getProperties.gen())
    .filter(keeps)
    .filter(
      (property) =>
        !isSymbolKey(property) || !(type.isIntersectionType() || property.flags & SymbolFlags.Optional),
    );
  const behaviour = all.filter((property) => isBehaviour(symbols, property));
  const data = all.filter((property) => !behaviour.includes(property));
  if (behaviour.length > 0 && data.length === 0) {
    return invalid('not_json', yield* symbols.checker.typeToString.gen(type));
  }
  if (data.some(isSymbolKey)) return invalid('not_json', 'an object with a symbol as a key');

  const members = one ? yield* membersAmong(reader.trace(), one, data) : [];
  const properties = yield* readProperties(reader, data, members, path);
  const infos = yield* type.getIndexInfos.gen();
  const isMerged = one?.kind === 'intersection' && infos.length === 1;
  const indexes = yield* each(infos, (info) => readIndex(reader, info, members, isMerged, path));
  const computed =
    behaviour[0] ?? data.find(({ flags }) => flags & SymbolFlags.Accessor && isInClass(reader, data));
  const object: TypeModel = {
    kind: 'object',
    properties,
    indexes: indexes.flat(),
    ...(computed && { behaviour: computed.name }),
  };
  const symbol = yield* type.getSymbol.gen();
  const declarations =
    symbol && symbol.flags & (SymbolFlags.Interface | SymbolFlags.Class) && !symbols.isBuiltIn(symbol)
      ? symbols.declarationsOf(symbol)
      : [];
  return documented(
    object,
    declarations
      .filter(isTypeDeclaration)
      .map((node) => reader.docs.of(node))
      .find(Boolean),
  );
}

function isInClass({ symbols }: Reading, properties: readonly TsSymbol[]): boolean {
  return properties.some(
    (property) => symbols.declarationsOf(property)[0]?.parent.kind === SyntaxKind.ClassDeclaration,
  );
}

function isTypeDeclaration({ kind }: Node): boolean {
  return kind === SyntaxKind.InterfaceDeclaration || kind === SyntaxKind.ClassDeclaration;
}

function* readIndex(
  reader: Reading,
  info: IndexInfo,
  members: readonly Member[],
  isMerged: boolean,
  path: Path,
): Ask<IndexSignature[]> {
  const parts = info.keyType.isIntersectionType() ? yield* info.keyType.getTypes.gen() : [info.keyType];
  const key = parts.find((part) => !part.isObjectType())!;
  // `Record<PropertyKey, T>` allows symbols too, and JSON simply has none.
  if (key.flags & TypeFlags.ESSymbolLike) return [];
  const unnamed = members.filter(({ name }) => name === undefined);
  const declaration = info.declaration?.resolve();
  const written = unnamed.filter((member) => member.declaration === declaration);
  // The parts of an intersection that give one signature all constrain it.
  const sources = isMerged ? unnamed : written.length > 0 ? written : unnamed.slice(0, 1);
  const origin = intersect(yield* each(sources, (member) => originOfMembers(reader.trace(), [member])));
  const type = yield* reader.type(info.valueType, origin, path);
  if (key.flags & TypeFlags.String) return [{ type }];
  return [
    { pattern: key.flags & TypeFlags.NumberLike ? NUMBER_KEY : allPatterns(yield* patternsOf(key)), type },
  ];
}
