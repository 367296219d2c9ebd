// Reads a type as the checker resolved it.

import { type Node, SyntaxKind } from 'typescript/ast';
import { type IntersectionType, ObjectFlags, type Type, TypeFlags } from 'typescript/sync';
import { type Ask, each } from '../project/requests.js';
import { isStructure, literalOf, unionMembers } from '../project/type-parts.js';
import { COST, MAX_GENERIC_DEPTH, MAX_NESTING } from './budget.js';
import { readLiteral } from './enums.js';
import { isMapped, isShape } from './hint.js';
import { inputsInside } from './inputs.js';
import { withHolders } from './looked-up.js';
import {
  ANY,
  ENDLESS,
  invalid,
  NEVER,
  NUMBER,
  STRING,
  type TypeModel,
  UNDEFINED,
  unionOf,
  UNKNOWN,
} from './model.js';
import { withNotes } from './notes.js';
import { inSourceOrder, type Placed } from './order.js';
import { type Inside, narrowed, refiner } from './parts.js';
import { patternsOf } from './patterns.js';
import type { Origin, Path, Reading } from './reading.js';
import { readStructure } from './structures.js';
import type { Pair } from './twins.js';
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
  const model: TypeModel = alias
    ? { kind: 'reference', definition: { name: alias.name, type: union } }
    : union;
  return yield* withHolders(reader, model, members, origin.hints);
}

export function* readMembers(
  reader: Reading,
  members: readonly Type[],
  origin: Origin,
  path: Path,
): Ask<TypeModel> {
  if (!reader.budget.spend(members.length * COST.member)) return ENDLESS;
  const pairs = yield* withTwins(reader, members, origin, path);
  const placed = yield* inSourceOrder(reader, pairs, origin.hints, refiner(reader, path.reach));
  // Hints run dry with the budget, so the members may be out of order and without their comments.
  if (reader.budget.isSpent) return ENDLESS;
  const models = yield* each(placed, function* (member) {
    return yield* withNotes(reader, yield* readMember(reader, member, origin, path), member, origin, path);
  });
  return unionOf(models);
}

/** The marked program is asked only if a member could hold a mark. */
function* withTwins(
  reader: Reading,
  members: readonly Type[],
  origin: Origin,
  path: Path,
): Ask<readonly Pair[]> {
  const areSettled = yield* each(members, function* (type) {
    return type.flags & UNMARKED || literalOf(type) !== undefined || (yield* fixedDeclaration(reader, type));
  });
  if (areSettled.every(Boolean) || !(yield* reader.marks.mayBeIn(path)))
    return members.map((type) => ({ type }));
  const pairs = yield* reader.twins.pair(members, yield* origin.twins(), path.reach);
  if (!path.isDefault) return pairs;
  const plain = new Set(pairs.filter(({ marks }) => marks?.length === 0).map(({ type }) => type));
  return pairs.map((pair) => (pair.marks?.length && plain.has(pair.type) ? { ...pair, isLost: true } : pair));
}

const UNMARKED = TypeFlags.Undefined | TypeFlags.Void | TypeFlags.Never | TypeFlags.Any | TypeFlags.Unknown;

/** The declaration of an object type that is the same wherever it is used. Its twin is found from there. */
function* fixedDeclaration({ symbols }: Reading, type: Type): Ask<Node | undefined> {
  const symbol = isInstance(type) ? undefined : yield* type.getSymbol.gen();
  if (!symbol || symbols.isBuiltIn(symbol)) return undefined;
  return symbols
    .declarationsOf(symbol)
    .find(({ kind }) => kind === SyntaxKind.InterfaceDeclaration || kind === SyntaxKind.TypeLiteral);
}

function isInstance(type: Type): boolean {
  if (!type.isObjectType()) return true;
  const { objectFlags } = type;
  return (
    (objectFlags & (ObjectFlags.Instantiated | ObjectFlags.Reference)) !== 0 &&
    !(objectFlags & ObjectFlags.ClassOrInterface)
  );
}

function* readMember(reader: Reading, member: Placed, origin: Origin, path: Path): Ask<TypeModel> {
  const { type } = member;
  if (type.isIntersectionType()) {
    return yield* withTypeTags(reader, type, function* () {
      return (yield* readBranded(reader, type)) ?? (yield* readOnce(reader, member, origin, path));
    });
  }
  return yield* isStructure(type) ? readOnce(reader, member, origin, path) : readPrimitive(reader, type);
}

function* readPrimitive(reader: Reading, type: Type): Ask<TypeModel> {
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
  const isResolved = flags & (TypeFlags.BigIntLike | TypeFlags.ESSymbolLike | TypeFlags.NumberLiteral);
  const text = yield* reader.symbols.checker.typeToString.gen(type);
  return invalid(
    isResolved ? 'not_json' : 'unresolved',
    text === 'any' ? 'a name that does not resolve' : text,
  );
}

/** A primitive in an intersection with a brand. Gives nothing for an intersection of objects. */
function* readBranded(reader: Reading, type: IntersectionType): Ask<TypeModel | undefined> {
  const parts = yield* type.getTypes.gen();
  const cores = parts.filter((part) => !(part.flags & (TypeFlags.Object | TypeFlags.NonPrimitive)));
  if (cores.length === 0) return undefined;
  const models = yield* each(cores, (core) => readPrimitive(reader, core));
  const model = models.find(({ kind }) => kind !== 'string') ?? models[0]!;
  if (model.kind !== 'string' && model.kind !== 'number') return model;
  const brands = parts.filter((part) => !cores.includes(part) && !isTypeTag(part));
  const brand = (yield* each(brands, (part) => reader.symbols.checker.typeToString.gen(part)))
    .sort()
    .join(' & ');
  const patterns = models.flatMap((part) => (part.kind === 'string' ? (part.patterns ?? []) : []));
  return { kind: model.kind, ...(brand && { brand }), ...(patterns.length > 0 && { patterns }) };
}

function* readOnce(reader: Reading, member: Placed, origin: Origin, path: Path): Ask<TypeModel> {
  const { type, own, sources } = member;
  const fixed = yield* fixedDeclaration(reader, type);
  const twin = fixed ? undefined : member.twin;
  const shapes = [
    ...narrowed(own.length > 0 || sources.length === 0 ? own : origin.hints.filter(isMapped), sources),
    ...sources,
  ].filter(isShape);
  // What a helper made up, such as `Omit<Row, 'id'>['tags']`, may still be described by the helper's arguments.
  const hints = shapes.length > 0 || !isInstance(type) ? shapes : origin.hints.filter(isShape);
  const written = hints.length > 0 ? hints : origin.hints.filter(({ kind }) => kind === 'opaque');
  const body = fixed ? undefined : path.body;
  const marking = `${twin?.id} ${path.reach} ${body ? reader.keys.idOf(body) : ''} ${path.isDefault === true}`;
  const key = `${type.id} ${marking} ${yield* reader.keys.of(reader.walk(), written)}`;
  const known = reader.known(key) ?? recurrence(type, twin, path);
  if (known) return known;
  const declared = yield* type.getSymbol.gen();
  const symbol = (yield* type.getAliasSymbol.gen()) ?? declared;
  const name =
    symbol && !symbol.name.startsWith('__') && !reader.symbols.isBuiltIn(symbol) ? symbol.name : undefined;
  const isTooDeep = path.nesting > MAX_NESTING || (isInstance(type) && path.depth >= MAX_GENERIC_DEPTH);
  if (isTooDeep || !reader.budget.spend(COST.structure)) return ENDLESS;
  const inside: Inside = {
    hints,
    inputs: fixed ? undefined : inputsInside(member, origin),
    *twin(view) {
      return fixed ? yield* view.checker.getTypeAtLocation.gen(view.node(fixed)) : twin;
    },
  };
  return yield* reader.define(key, name, (model) =>
    readStructure(reader, type, inside, {
      ...path,
      ...(fixed && { source: declared }),
      body,
      depth: isInstance(type) ? path.depth + 1 : 0,
      nesting: path.nesting + 1,
      enclosing: { type, twin, model, outer: path },
    }),
  );
}

/**
 * Ends the reading of a recursive type whose hints differ at each level, so that its cache key never repeats. Once the
 * type encloses itself twice, this gives the enclosing model to refer to.
 */
function recurrence(type: Type, twin: Type | undefined, path: Path): TypeModel | undefined {
  const turns: TypeModel[] = [];
  for (let at = path.enclosing; at; at = at.outer.enclosing)
    if (at.type === type && at.twin === twin) turns.push(at.model);
  return turns.length >= 2 ? turns[0] : undefined;
}
