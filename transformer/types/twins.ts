// Pairs the members of a real type with their twins, the same members in the marked program.

import {
  type Checker,
  ObjectFlags,
  type Symbol as TsSymbol,
  type Type,
  TypeFlags,
  type TypeReference,
} from 'typescript/sync';
import { groupBy } from '../group.js';
import { type Ask, each, Memo } from '../project/requests.js';
import { coreOf, isStructure, literalOf, unionMembers } from '../project/type-parts.js';
import type { Find } from './find.js';
import { markNumberOf } from './marked-text.js';
import type { Marks, Reach } from './marks.js';
import type { Doc } from './model.js';

export interface Pair {
  readonly type: Type;
  readonly twin?: Type | undefined;
  /** The constraints that the twin carries. Absent where the marked program was not asked or has no twin. */
  readonly marks?: readonly Doc[];
  /** The two programs disagree here, or the mark is in a place where it cannot be enforced. */
  readonly isLost?: boolean;
  /** The real checker folds `'auto' | Code` into this `string`, which the tags of `Code` would narrow too far. */
  readonly foldedInto?: Type;
}

/** Members that are alike down to this depth are paired in the checker's order. */
const MAX_DEPTH = 4;

/** A deep helper takes a marked primitive or array for an object, and maps over its methods. */
const TELLING_METHODS: ReadonlyMap<string, string> = new Map([
  ['tofixed', 'number'],
  ['charcodeat', 'string'],
  ['reduceright', 'list'],
]);

export class Twins {
  readonly #real: Checker;
  readonly #marks: Marks;
  readonly #outlines = Array.from({ length: MAX_DEPTH + 1 }, () => new Memo<Type, number>());
  readonly #ids = new Map<string, number>();

  constructor(real: Checker, marks: Marks) {
    this.#real = real;
    this.#marks = marks;
  }

  /** Asks the marked program for a type's members, once they are needed. */
  of(find: Find<Type>): () => Ask<readonly Type[]> {
    const marks = this.#marks;
    return function* () {
      const twin = yield* find(marks.view);
      return twin ? yield* unionMembers(twin) : [];
    };
  }

  /** A member has several twins where differently tagged types are one to the real checker. */
  *pair(members: readonly Type[], twins: readonly Type[], reach: Reach): Ask<Pair[]> {
    const [real, marked] = [members.filter(isPresent), twins.filter(isPresent)];
    const found = yield* this.#match(real, marked, 0);
    // An object may have gained or lost a key, and its other properties can still be followed.
    const taken = new Set([...found.values()].flat());
    const single = real.filter((type) => isStructure(type) && !found.has(type));
    const spare = marked.filter((type) => isStructure(type) && !taken.has(type));
    if (single.length === 1 && spare.length === 1 && !(yield* coreOf(spare[0]!)).isIntrinsicType())
      found.set(single[0]!, spare);
    const pairs = yield* each(members, (type) =>
      each(found.get(type) ?? [undefined], (twin) => this.#read(type, twin, reach)),
    );
    const folded = marked.flatMap((type): Pair | [] => {
      const family =
        type.flags & TypeFlags.StringLike
          ? TypeFlags.String
          : type.flags & TypeFlags.NumberLike
            ? TypeFlags.Number
            : 0;
      const foldedInto = !taken.has(type) && real.find((one) => one.flags & family && found.has(one));
      return foldedInto ? { type, foldedInto } : [];
    });
    return [...pairs.flat(), ...folded];
  }

  /** The marks on a type of the marked program. */
  *marksOn(twin: Type, reach: Reach): Ask<Doc[]> {
    const mayHave = twin.isIntersectionType() || (twin.isObjectType() && twin.objectFlags & MADE);
    if (!mayHave) return [];
    const parts = twin.isIntersectionType() ? yield* twin.getTypes.gen() : [twin];
    const holders = parts.filter((part) => part.isObjectType() && part.objectFlags & MADE);
    return this.#marks.among((yield* each(holders, (part) => part.getProperties.gen())).flat(), reach);
  }

  /** Whether a mark has ended up inside a template, as in `id-${Count}` or `Lowercase<Code>`. */
  *#isBuried(twin: Type, reach: Reach): Ask<boolean> {
    const core = yield* coreOf(twin);
    const holes = core.isTemplateLiteralType()
      ? yield* core.getTypes.gen()
      : core.isStringMappingType()
        ? [yield* core.getTarget.gen()]
        : [];
    for (const hole of holes) {
      if ((yield* this.marksOn(hole, reach)).length > 0 || (yield* this.#isBuried(hole, reach))) return true;
    }
    return false;
  }

  *#read(type: Type, twin: Type | undefined, reach: Reach): Ask<Pair> {
    if (!twin) return { type, isLost: isPresent(type) };
    return {
      type,
      twin,
      marks: yield* this.marksOn(twin, reach),
      isLost: yield* this.#isBuried(twin, reach),
    };
  }

  /** Looks one level deeper only among the members that are still alike. */
  *#match(real: readonly Type[], marked: readonly Type[], depth: number): Ask<Map<Type, readonly Type[]>> {
    const found = new Map<Type, readonly Type[]>();
    if (real.length === 1 && marked.length === 1 && real[0]!.isObjectType() && marked[0]!.isObjectType())
      return found.set(real[0], marked);
    const [ours, theirs] = yield* each([real, marked], (types, side) =>
      each(types, (type) => this.#outline(side === 0 ? this.#real : this.#marks.view.checker, type, depth)),
    );
    const groups = groupBy([...real.keys()], (index) => ours![index]);
    const others = groupBy([...marked.keys()], (index) => theirs![index]);
    const deeper: Ask<Map<Type, readonly Type[]>>[] = [];
    for (const [outline, indexes] of groups) {
      const types = indexes.map((index) => real[index]!);
      const twins = others.get(outline)?.map((index) => marked[index]!);
      if (!twins) continue;
      if (types.length === 1) found.set(types[0]!, twins);
      else if (depth < MAX_DEPTH) deeper.push(this.#match(types, twins, depth + 1));
      else if (types.length === twins.length)
        types.forEach((type, index) => found.set(type, [twins[index]!]));
    }
    for (const more of yield* each(deeper, (work) => work)) for (const entry of more) found.set(...entry);
    return found;
  }

  /** A number that is equal for a type and its twin. */
  #outline(checker: Checker, type: Type, depth: number): Ask<number> {
    const ids = this.#ids;
    const describe = (): Ask<string> => this.#describe(checker, type, depth);
    return this.#outlines[depth]!.get(type, function* () {
      const text = yield* describe();
      if (!ids.has(text)) ids.set(text, ids.size);
      return ids.get(text)!;
    });
  }

  *#describe(checker: Checker, type: Type, depth: number): Ask<string> {
    const inside = (child: Type): Ask<number> => this.#outline(checker, child, depth - 1);
    if (type.isUnionType()) {
      const members = (yield* unionMembers(type)).filter(isPresent);
      const outlines = new Set(yield* each(members, (member) => this.#outline(checker, member, depth)));
      const [only] = members;
      return outlines.size === 1
        ? yield* this.#describe(checker, only!, depth)
        : [...outlines].sort((a, b) => a - b).join('|');
    }
    const core = yield* coreOf(type);
    const parts = type.isIntersectionType() ? yield* type.getTypes.gen() : [type];
    const objects = parts.filter((part) => part.isObjectType());
    const lists = yield* each(objects, function* (part) {
      return part.isTupleType() || (part.isTypeReference() && (yield* checker.isArrayType.gen(part)));
    });
    const list = objects[lists.indexOf(true)] as TypeReference | undefined;
    if (list)
      return depth === 0
        ? 'list'
        : `list ${(yield* each(yield* checker.getTypeArguments.gen(list), inside)).join()}`;

    const all = (yield* each(objects, (part) => part.getProperties.gen())).flat();
    const properties = all.filter(({ name }) => markNumberOf(name) === undefined);
    const mangled = properties.length > 5 && properties.map(kindToldBy).find(Boolean);
    if (mangled) return mangled;
    const kind = isStructure(core) ? 'object' : primitiveName(core);
    if (depth === 0 && kind !== 'object') return kind;
    const fields = yield* each(properties, function* (property) {
      // A symbol's name holds a number that differs between the programs.
      const name = property.name.replace(/@\d+$/, '');
      return depth === 0 ? name : `${name}:${yield* inside(yield* checker.getTypeOfSymbol.gen(property))}`;
    });
    const indexes = depth > 0 && kind === 'object' ? yield* type.getIndexInfos.gen() : [];
    const values = yield* each(indexes, ({ valueType }) => inside(valueType));
    return [kind, ...new Set(fields.sort()), ...values].join();
  }
}

/** A phantom is in its own object literal type, or in what a mapped type or a spread made of that. */
const MADE = ObjectFlags.Anonymous | ObjectFlags.Mapped;

function isPresent({ flags }: Type): boolean {
  return !(flags & (TypeFlags.Undefined | TypeFlags.Void | TypeFlags.Never));
}

function kindToldBy({ name }: TsSymbol): string | undefined {
  return TELLING_METHODS.get(name.toLowerCase().replace(/[^a-z]/g, ''));
}

function primitiveName(type: Type): string {
  const value = literalOf(type);
  if (value !== undefined) return JSON.stringify(value);
  if (type.isTemplateLiteralType() && type.texts.some(Boolean))
    return `template ${JSON.stringify(type.texts)}`;
  if (type.flags & TypeFlags.StringLike) return 'string';
  return type.flags & TypeFlags.NumberLike ? 'number' : `flags ${type.flags}`;
}
