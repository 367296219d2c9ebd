// Reads a type as the checker resolved it.

import type { Node } from 'typescript/ast';
import { type IntersectionType, ObjectFlags, type Type, TypeFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { unionMembers } from '../project/union-members.js';
import { readLiteral } from './enums.js';
import { matchMembers } from './match.js';
import {
  ANY,
  documented,
  invalid,
  MAX_GENERIC_DEPTH,
  MAX_GENERIC_INSTANCES,
  NEVER,
  NUMBER,
  STRING,
  type TypeModel,
  UNDEFINED,
  unionOf,
  UNKNOWN,
} from './model.js';
import type { Match } from './order.js';
import type { Leaf, Origin } from './origin.js';
import { patternsOf } from './patterns.js';
import type { Path, Reading } from './reading.js';
import { literalOf } from './resemblance.js';
import { readStructure } from './structures.js';
import { constrains } from './tags.js';
import { isTypeTag, withTypeTags } from './type-tags.js';

const ANY_OBJECT: TypeModel = unionOf([
  { kind: 'object', properties: [], indexes: [{ type: UNKNOWN }] },
  { kind: 'array', element: UNKNOWN },
]);

export function* fromChecker(reader: Reading, type: Type, origin: Origin, path: Path): Ask<TypeModel> {
  const members = yield* unionMembers(type);
  const union = yield* readMembers(reader, members, origin, path);
  const alias =
    type.isUnionType() && members.some(isStructure) ? yield* type.getAliasSymbol.gen() : undefined;
  return alias ? { kind: 'reference', definition: { name: alias.name, type: union } } : union;
}

export function* readMembers(
  reader: Reading,
  members: readonly Type[],
  origin: Origin,
  path: Path,
): Ask<TypeModel> {
  const matches = yield* matchMembers(reader, members, origin);
  return unionOf(yield* each(matches, (match) => readMatch(reader, match, origin, path)));
}

function isStructure(type: Type): boolean {
  return type.isObjectType() || type.isIntersectionType();
}

function* readMatch(reader: Reading, { type, leaves }: Match, origin: Origin, path: Path): Ask<TypeModel> {
  if (leaves.length === 0) return yield* readMember(reader, type, undefined, path);
  const tagsOf = (one: Leaf): string =>
    one.notes
      .flatMap(({ doc }) => (constrains(doc) ? doc.tags.map(({ name, text }) => name + text) : []))
      .join();
  if (leaves.some((one) => one.doubtful) && new Set(leaves.map(tagsOf)).size > 1) {
    // Had a branch of `unknown` or `any` been taken, that would be the whole type.
    const others = leaves.filter((one) => one.kind !== 'keyword' || !/^(any|unknown)$/.test(one.name));
    if (others.length < leaves.length && !(type.flags & (TypeFlags.Any | TypeFlags.Unknown)))
      return yield* readMatch(reader, { type, leaves: others }, origin, path);
    return invalid('ambiguous_tags', yield* reader.symbols.checker.typeToString.gen(type));
  }
  const written = yield* each(leaves, function* (one) {
    return annotate(yield* readMember(reader, type, one, path), one);
  });
  // The checker folds `'auto' | Code` into `string`, which the tags of `Code` would then narrow too far.
  const family =
    type.flags & TypeFlags.String ? 'string' : type.flags & TypeFlags.Number ? 'number' : undefined;
  const folded = origin.flatMap((one) =>
    one.kind === 'literal' && !one.doubtful && typeof one.value === family && leaves.some(tagsOf)
      ? annotate({ kind: 'literal', value: one.value }, one)
      : [],
  );
  return unionOf([...folded, ...written]);
}

function annotate(type: TypeModel, { notes }: Leaf): TypeModel {
  return notes.reduceRight((inner, { doc, lenient }) => documented(inner, doc, lenient), type);
}

function* readMember(reader: Reading, type: Type, one: Leaf | undefined, path: Path): Ask<TypeModel> {
  const { flags } = type;
  const value = literalOf(type);
  if (value !== undefined && (typeof value !== 'number' || Number.isFinite(value)))
    return yield* readLiteral(reader, type, value);
  if (flags & TypeFlags.String) return STRING;
  if (flags & TypeFlags.BigInt) return { kind: 'native', name: 'bigint' };
  // To the checker, an enum member with a value known only at run time is any number.
  if (flags & TypeFlags.Number || (flags & TypeFlags.Enum && value === undefined)) return NUMBER;
  if (flags & (TypeFlags.Undefined | TypeFlags.Void)) return UNDEFINED;
  if (flags & TypeFlags.Never) return NEVER;
  if (flags & TypeFlags.Unknown) return UNKNOWN;
  if (flags & TypeFlags.Any && !type.isErrorType()) return ANY;
  if (flags & TypeFlags.NonPrimitive) return ANY_OBJECT;
  if (flags & (TypeFlags.TemplateLiteral | TypeFlags.StringMapping)) {
    return { kind: 'string', patterns: yield* patternsOf(type) };
  }
  if (type.isIntersectionType()) {
    return yield* withTypeTags(reader, type, function* () {
      return (yield* readBranded(reader, type, path)) ?? (yield* readOnce(reader, type, one, path));
    });
  }
  if (isStructure(type)) return yield* readOnce(reader, type, one, path);
  const isResolved = flags & (TypeFlags.BigIntLike | TypeFlags.ESSymbolLike | TypeFlags.NumberLiteral);
  const text = yield* reader.symbols.checker.typeToString.gen(type);
  return invalid(
    isResolved ? 'not_json' : 'unresolved',
    text === 'any' ? 'a name that does not resolve' : text,
  );
}

/** A primitive in an intersection with a brand. Gives nothing for an intersection of objects. */
function* readBranded(reader: Reading, type: IntersectionType, path: Path): Ask<TypeModel | undefined> {
  const parts = yield* type.getTypes.gen();
  const cores = parts.filter((part) => !(part.flags & (TypeFlags.Object | TypeFlags.NonPrimitive)));
  if (cores.length === 0) return undefined;
  const models = yield* each(cores, (core) => readMember(reader, core, undefined, path));
  const model = models.find(({ kind }) => kind !== 'string') ?? models[0]!;
  if (model.kind !== 'string' && model.kind !== 'number') return model;
  const brands = parts.filter((part) => !cores.includes(part) && !isTypeTag(part));
  const brand = (yield* each(brands, (part) => reader.symbols.checker.typeToString.gen(part)))
    .sort()
    .join(' & ');
  const patterns = models.flatMap((part) => (part.kind === 'string' ? (part.patterns ?? []) : []));
  return { kind: model.kind, ...(brand && { brand }), ...(patterns.length > 0 && { patterns }) };
}

function* readOnce(reader: Reading, type: Type, one: Leaf | undefined, path: Path): Ask<TypeModel> {
  const key = `${type.id} ${yield* keyOf(reader, one)}`;
  const known = reader.known(key) ?? recurrence(type, path);
  if (known) return known;
  const symbol = (yield* type.getAliasSymbol.gen()) ?? (yield* type.getSymbol.gen());
  const name =
    symbol && !symbol.name.startsWith('__') && !reader.symbols.isBuiltIn(symbol) ? symbol.name : undefined;
  const isInstance =
    !type.isObjectType() ||
    (type.objectFlags & (ObjectFlags.Instantiated | ObjectFlags.Reference) &&
      !(type.objectFlags & ObjectFlags.ClassOrInterface));
  // A large plain type holds any number of arrays and lists, but they are not nested in each other.
  const isNested = isInstance && path.depth >= 2;
  if (isNested && (path.depth >= MAX_GENERIC_DEPTH || ++path.spent.instances > MAX_GENERIC_INSTANCES)) {
    return invalid('endless', name ?? 'a generic type');
  }
  return yield* reader.define(key, name, (model) =>
    readStructure(reader, type, one, {
      spent: path.spent,
      depth: isInstance ? path.depth + 1 : 0,
      enclosing: { type, model, outer: path },
    }),
  );
}

/** `Tree<T>` inside `Tree<Count>` is the same type, written the same way, and so recurs at once. */
function* keyOf(reader: Reading, one: Leaf | undefined): Ask<string> {
  const given = one?.kind === 'named' && (one.node as { typeArguments?: readonly Node[] }).typeArguments;
  if (!given) return reader.keys.inside(one);
  return `g${reader.keys.ofAll(yield* reader.trace().all(given, one.scope))}`;
}

/** A recursive type may be written differently at each turn. The third turn is taken to be the second. */
function recurrence(type: Type, path: Path): TypeModel | undefined {
  const turns: TypeModel[] = [];
  for (let at = path.enclosing; at; at = at.outer.enclosing) {
    if (at.type === type) turns.push(at.model);
  }
  return turns.length >= 2 ? turns[0] : undefined;
}
