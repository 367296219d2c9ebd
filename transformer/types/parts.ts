// The origins of the parts of a structure: its elements, properties and index signatures.

import type { Node } from 'typescript/ast';
import { type IndexInfo, type Symbol as TsSymbol, type Type, type TypeReference } from 'typescript/sync';
import { groupBy } from '../group.js';
import { type Ask, each } from '../project/requests.js';
import { annotationOf } from '../project/syntax.js';
import { coreOf, intersectionParts, isStructure, literalOf, unionMembers } from '../project/type-parts.js';
import { type Find, propertyOf } from './find.js';
import { elementHints, hintsOfMembers, type Member, membersOf } from './hint-members.js';
import { type Hint, type Hints, isMapped, isShape, NO_SCOPE, valueHints } from './hint.js';
import { elementInputs, indexInputs, type Inputs } from './inputs.js';
import type { Reach } from './marks.js';
import { hasSameConstraints, mentionsOf, type Refine } from './order.js';
import type { Origin, Reading } from './reading.js';
import type { Pair } from './twins.js';

/** What is known of a structure besides its shape. */
export interface Inside {
  readonly hints: Hints;
  readonly twin: Find<Type>;
  readonly inputs?: Inputs | undefined;
}

/** One origin for each element of a tuple, or one for the element of an array. */
export function* elementOrigins(
  reader: Reading,
  { hints, twin, inputs }: Inside,
  count: number,
  isTuple: boolean,
): Ask<Origin[]> {
  const written = yield* elementHints(reader.walk(), hints);
  return Array.from({ length: count }, (_, index) => ({
    hints: isTuple && written.length === count ? written[index]! : written.flat(),
    inputs: elementInputs(inputs, index, isTuple ? count : undefined),
    twins: reader.twins.of(function* (view) {
      const list = yield* twin(view);
      if (!list) return undefined;
      if (!isTuple) return yield* list.getNumberIndexType.gen();
      const tuple = (yield* intersectionParts(list)).find((part) => part.isTupleType());
      // A mapped type makes an object of a marked tuple.
      if (!tuple)
        return (
          (yield* view.checker.getTypeOfPropertyOfType.gen(list, String(index))) ??
          (yield* list.getNumberIndexType.gen())
        );
      return (yield* view.checker.getTypeArguments.gen(tuple))[index];
    }),
  }));
}

/** `members` are those of the property's name among the object's hints. */
export function* propertyOrigin(
  reader: Reading,
  { twin }: Inside,
  name: string,
  declarations: readonly Node[],
  members: readonly Member[],
): Ask<Origin> {
  // A mapped type's template says more than the declaration that the property was made from.
  const made = members.filter(({ declaration }) => !declaration);
  const declared = declarations.map(
    (declaration) =>
      members.find((one) => one.declaration === declaration) ?? {
        type: annotationOf(declaration),
        scope: NO_SCOPE,
      },
  );
  const walk = reader.walk();
  const hints: Hints[] = [yield* hintsOfMembers(walk, declarations.length > 0 ? made : members)];
  const isTemplate = hints[0]!.some(({ kind }) => kind !== 'given');
  if (!isTemplate) {
    for (const [index, { type, scope }] of declared.entries())
      hints.push(type ? yield* walk.hints(type, scope) : valueHints(declarations[index]!));
  }
  return {
    hints: hints.flat(),
    isTemplate: isTemplate && declarations.length > 0,
    twins: reader.twins.of(propertyOf(twin, name)),
  };
}

/** `members` are the index signatures among the object's hints. */
export function* indexOrigin(
  reader: Reading,
  { twin, inputs }: Inside,
  info: IndexInfo,
  position: number,
  members: readonly Member[],
): Ask<Origin> {
  const declaration = info.declaration?.resolve();
  const written = members.filter((member) => member.declaration === declaration);
  return {
    hints: yield* hintsOfMembers(reader.walk(), written.length > 0 ? written : members),
    inputs: indexInputs(inputs),
    twins: reader.twins.of(function* (view) {
      const object = yield* twin(view);
      return object && (yield* object.getIndexInfos.gen())[position]?.valueType;
    }),
  };
}

/** The members that the hints give an object, by name. */
export function* membersByName(reader: Reading, { hints }: Inside): Ask<Map<string | undefined, Member[]>> {
  return groupBy(yield* membersOf(reader.walk(), hints), ({ name }) => name);
}

/** A mapped type over a union is about one member at a time, so its type parameters stand for that member alone,
 * and for what other mapped types made of it. */
export function narrowed(own: Hints, sources: Hints): Hints {
  const nodes = new Set(sources.filter(isShape).map(({ node }) => node));
  const isSource = (one: Hint): boolean => isShape(one) && nodes.has(one.node);
  return own.map((one) => {
    if (!isMapped(one)) return one;
    return {
      ...one,
      scope: new Map(
        [...one.scope].map(([parameter, hints]) => [
          parameter,
          hints.some(isSource) ? hints.filter((hint) => isSource(hint) || isMapped(hint)) : hints,
        ]),
      ),
    };
  });
}

/** How many parts one member may have looked at, and how deep. */
const MAX_LOOKS = 256;
const MAX_DEPTH = 3;

/** Tells apart the members that one declaration made, such as those of `Box<A> | Box<B>`. */
export function refiner(reader: Reading, reach: Reach): Refine {
  return function* (pair, own) {
    const shapes = own.filter(isShape);
    const homes = groupBy(
      shapes,
      ({ symbol, node }) => symbol ?? (node.kind === shapes[0]!.node.kind ? node.kind : node),
    );
    if (homes.size === shapes.length) return own;
    const spent = { looks: 0 };
    const misfits = new Set<Hint>();
    for (const shape of shapes)
      if (!(yield* fits(reader, pair, shape, { reach, spent, depth: 1 }))) misfits.add(shape);
    return misfits.size === shapes.length ? own : own.filter((one) => !misfits.has(one));
  };
}

interface Look {
  readonly reach: Reach;
  readonly spent: { looks: number };
  readonly depth: number;
}

/** False only where a part of the structure has a member that the hint does not mention. */
function* fits(reader: Reading, { type, twin }: Pair, shape: Hint, look: Look): Ask<boolean> {
  if (look.depth > MAX_DEPTH || !isStructure(yield* coreOf(type))) return true;
  const inside: Inside = {
    hints: [shape],
    // oxlint-disable-next-line require-yield -- the twin is already known
    *twin() {
      return twin;
    },
  };
  for (const [part, { hints, twins }] of yield* partsOf(reader, type, inside)) {
    if (++look.spent.looks > MAX_LOOKS) return true;
    if (hints.length === 0 || hints.some(({ kind }) => kind === 'opaque')) continue;
    const members = yield* unionMembers(part);
    const pairs: readonly Pair[] = twin
      ? yield* reader.twins.pair(members, yield* twins(), look.reach)
      : members.map((one) => ({ type: one }));
    for (const pair of pairs) if (!(yield* isMentioned(reader, pair, hints, look))) return false;
  }
  return true;
}

function* isMentioned(reader: Reading, pair: Pair, hints: Hints, look: Look): Ask<boolean> {
  if (pair.type.isIntrinsicType() && pair.type.intrinsicName === 'undefined') return true;
  const value = literalOf(pair.type);
  if (value !== undefined) return hints.some((one) => one.kind === 'word' && one.text === String(value));
  for (const one of (yield* mentionsOf(reader, pair.type, hints)).own) {
    if (
      hasSameConstraints(reader, pair, one) &&
      (yield* fits(reader, pair, one, { ...look, depth: look.depth + 1 }))
    )
      return true;
  }
  return false;
}

function* partsOf(reader: Reading, type: Type, inside: Inside): Ask<(readonly [Type, Origin])[]> {
  const { checker } = reader.symbols;
  if (type.isTupleType() || (yield* checker.isArrayType.gen(type))) {
    const types = yield* checker.getTypeArguments.gen(type as TypeReference);
    const origins = yield* elementOrigins(reader, inside, types.length, type.isTupleType());
    return types.map((element, index) => [element, origins[index]!]);
  }
  const members = yield* membersByName(reader, inside);
  const properties = (yield* type.getProperties.gen()).filter(({ name }: TsSymbol) => members.has(name));
  return yield* each(properties, function* (property) {
    const origin = yield* propertyOrigin(reader, inside, property.name, [], members.get(property.name)!);
    return [yield* checker.getTypeOfSymbol.gen(property), origin] as const;
  });
}
