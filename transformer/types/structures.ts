// Reads the inside of arrays, tuples and objects.

import { type Node, SyntaxKind } from 'typescript/ast';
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
import { type Find, propertyOf, resultOf, signatureOf } from './find.js';
import type { Member } from './hint-members.js';
import { isHidden, jsonFormOf } from './json-forms.js';
import { lostBase } from './lost-bases.js';
import {
  documented,
  ENDLESS,
  type IndexSignature,
  invalid,
  LOST_CONSTRAINT,
  NEVER,
  type TypeModel,
} from './model.js';
import { elementOrigins, indexOrigin, type Inside, membersByName } from './parts.js';
import { NUMBER_KEY, patternsOf } from './patterns.js';
import { isBehaviour, isSymbolKey, readProperties } from './properties.js';
import type { Path, Reading } from './reading.js';
import { allPatterns } from './tags.js';

export function* readStructure(reader: Reading, type: Type, inside: Inside, path: Path): Ask<TypeModel> {
  const { checker } = reader.symbols;
  const form = yield* jsonFormOf(reader, type, {
    type: (other) => reader.type(other, { hints: [], twins: reader.twins.of(jsonOf(inside.twin)) }, path),
    object: (keeps) => readObject(reader, type, inside, path, keeps),
  });
  if (form) return form;
  if (type.isIntersectionType()) {
    if ((yield* type.getReducedType.gen()).flags & TypeFlags.Never) return NEVER;
    const parts = yield* type.getTypes.gen();
    const special = yield* each(parts, (part) => readSpecial(reader, part, inside, path));
    const core = special.find((model) => model && model.kind !== 'nonNull');
    if (core) {
      const others = parts.filter((_, index) => special[index] !== core);
      const added = (yield* each(others, (part) => part.getProperties.gen())).flat();
      return added.every(isBrand) ? core : invalid('not_json', yield* checker.typeToString.gen(type));
    }
  }
  return (yield* readSpecial(reader, type, inside, path)) ?? (yield* readObject(reader, type, inside, path));
}

const jsonOf = (find: Find<Type>): Find<Type> => resultOf(signatureOf(propertyOf(find, 'toJSON')));

function isBrand(property: TsSymbol): boolean {
  return isSymbolKey(property) || /^_|brand|^typia\.tag$/i.test(property.name);
}

/** Whatever is not read property by property. */
function* readSpecial(reader: Reading, type: Type, inside: Inside, path: Path): Ask<TypeModel | undefined> {
  if (!type.isObjectType()) return undefined;
  const { symbols } = reader;
  if (type.isTupleType()) return yield* readTuple(reader, type, inside, path);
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
  }
  if (symbols.isArray(symbol)) {
    const [element] = yield* symbols.checker.getTypeArguments.gen(type as TypeReference);
    return yield* readArray(reader, element!, inside, path);
  }
  const properties = yield* type.getProperties.gen();
  const builtIn = properties.filter((property) => symbols.isBuiltIn(property));
  if (builtIn.length === properties.length && builtIn.some(({ name }) => name === 'flatMap')) {
    // An interface that only extends an array, as recursive JSON types are often written.
    const element = yield* type.getNumberIndexType.gen();
    if (element) return yield* withDocsOf(reader, type, yield* readArray(reader, element, inside, path));
  }
  // One error for a Node stream says more than one for each of its members.
  const isStream = ['pipe', 'on'].every((name) =>
    properties.some((one) => one.name === name && one.flags & SymbolFlags.Method),
  );
  const isOpaque =
    isStream ||
    builtIn.some(({ flags }) => flags & SymbolFlags.Method) ||
    builtIn.some(({ name }) => name === 'stack');
  return isOpaque ? invalid('not_json', yield* symbols.checker.typeToString.gen(type)) : undefined;
}

/** The tags on an interface that extends an array hold for the list, and so do those on its bases. */
function* withDocsOf(reader: Reading, type: Type, list: TypeModel): Ask<TypeModel> {
  const { symbols, docs } = reader;
  const symbol = yield* type.getSymbol.gen();
  if (!symbol || symbols.isBuiltIn(symbol)) return list;
  const declared = yield* symbols.checker.getDeclaredTypeOfSymbol.gen(symbol);
  let model = list;
  for (const base of (yield* declared.getBaseTypes.gen()) ?? [])
    model = yield* withDocsOf(reader, base, model);
  const own = symbols.declarationsOf(symbol).filter(isTypeDeclaration);
  return own.reduce((inner, node) => documented(inner, docs.of(node)), model);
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

function* readArray(reader: Reading, element: Type, inside: Inside, path: Path): Ask<TypeModel> {
  const [origin] = yield* elementOrigins(reader, inside, 1, false);
  return { kind: 'array', element: yield* reader.type(element, origin!, path) };
}

function* readTuple(reader: Reading, type: TupleTypeReference, inside: Inside, path: Path): Ask<TypeModel> {
  const { elementFlags } = yield* type.getTarget.gen();
  const types = (yield* reader.symbols.checker.getTypeArguments.gen(type)).slice(0, elementFlags.length);
  const origins = yield* elementOrigins(reader, inside, types.length, true);
  const elements = yield* each(types, (element, index) => reader.type(element, origins[index]!, path));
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
  inside: Inside,
  path: Path,
  keeps = (property: TsSymbol) => !isHidden(property),
): Ask<TypeModel> {
  const { symbols } = reader;
  if (reader.budget.isSpent) return ENDLESS;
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

  const members = yield* byPart(type, yield* membersByName(reader, inside));
  const properties = yield* readProperties(reader, data, inside, members, path);
  const infos = yield* type.getIndexInfos.gen();
  const indexes = yield* each(infos, (info, index) =>
    readIndex(reader, info, index, inside, members.get(undefined) ?? [], path),
  );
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
  const lost = yield* lostBase(symbols, symbol, data);
  if (lost) return lost;
  return documented(
    object,
    declarations
      .filter(isTypeDeclaration)
      .map((node) => reader.docs.of(node))
      .find(Boolean),
  );
}

/** The hints of each part of an intersection may name every key, as where conditions share the keys out among them. */
function* byPart(type: Type, members: Map<string | undefined, Member[]>): Ask<typeof members> {
  if (!type.isIntersectionType()) return members;
  const parts = yield* each(yield* type.getTypes.gen(), (part) => part.getProperties.gen());
  const places = new Map(
    parts.flatMap((part, place) => part.map(({ name }) => [name, place] as const)).reverse(),
  );
  const placeOf = (name: string | undefined): number => places.get(name!) ?? parts.length;
  return new Map([...members].sort(([a], [b]) => placeOf(a) - placeOf(b)));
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
  position: number,
  inside: Inside,
  members: readonly Member[],
  path: Path,
): Ask<IndexSignature[]> {
  const parts = info.keyType.isIntersectionType() ? yield* info.keyType.getTypes.gen() : [info.keyType];
  const key = parts.find((part) => !part.isObjectType())!;
  // `Record<PropertyKey, T>` allows symbols too, and JSON simply has none.
  if (key.flags & TypeFlags.ESSymbolLike) return [];
  const values = yield* reader.type(
    info.valueType,
    yield* indexOrigin(reader, inside, info, position, members),
    path,
  );
  const type = (yield* hasConstrainedKey(reader, inside, position, path))
    ? documented(values, LOST_CONSTRAINT, true)
    : values;
  if (key.flags & TypeFlags.String) return [{ type }];
  return [
    { pattern: key.flags & TypeFlags.NumberLike ? NUMBER_KEY : allPatterns(yield* patternsOf(key)), type },
  ];
}

/** No schema that we write constrains a key, as `Record<Code, T>` would. */
function* hasConstrainedKey(
  { marks, twins }: Reading,
  inside: Inside,
  position: number,
  path: Path,
): Ask<boolean> {
  const twin = (yield* marks.mayBeIn(path)) ? yield* inside.twin(marks.view) : undefined;
  const key = twin && (yield* twin.getIndexInfos.gen())[position]?.keyType;
  return key !== undefined && (yield* twins.marksOn(key, path.reach)).length > 0;
}
