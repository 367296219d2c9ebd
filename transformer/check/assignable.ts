// Whether a producer's result fits a parameter. It compares type models, so that a producer may come from another
// program or from a library's manifest. Constraints are left to the runtime, as TypeScript knows none.

import { alternativesOf } from '../types/alternatives.js';
import { describeType } from '../types/describe.js';
import {
  NEVER,
  type ObjectModel,
  type SingleModel,
  type TupleModel,
  type TypeModel,
  UNDEFINED,
  unionOf,
} from '../types/model.js';
import { joinPath } from './types.js';

type List = SingleModel & { kind: 'array' | 'tuple' };

/**
 * The first place where the source does not fit, in words. With `isPublished` the source comes from a schema,
 * which knows no brands and cannot tell a `Date` from its string.
 */
export function mismatchOf(
  source: TypeModel,
  target: TypeModel,
  path: string,
  isPublished: boolean,
): string | undefined {
  return new Comparison(isPublished).types(source, target, path);
}

const MAX_SPLITS = 25;

class Comparison {
  readonly #isPublished: boolean;
  /** A pair that is still being compared is taken to fit, which is how recursive types compare. */
  readonly #results = new Map<SingleModel, Map<SingleModel, string | undefined>>();

  constructor(isPublished: boolean) {
    this.#isPublished = isPublished;
  }

  types(source: TypeModel, target: TypeModel, path: string): string | undefined {
    const given = alternativesOf(source);
    const wanted = alternativesOf(target);
    const targets = wanted.present.map(({ type }) => type);
    if (targets.some(({ kind }) => kind === 'any' || kind === 'unknown' || kind === 'invalid'))
      return undefined;
    if (given.optional && !wanted.optional)
      return `${path} may be undefined, where ${describeType(target)} is needed`;
    for (const { type } of given.present) {
      const mismatches = targets.map((one) => this.#single(type, one, path));
      if (mismatches.includes(undefined) || (targets.length > 1 && this.#fitsWhenSplit(type, target, path)))
        continue;
      return (
        mismatches.find(Boolean) ||
        `${path} is ${describeType(given.present.length > 2 ? type : source)}, where ${describeType(target)} is needed`
      );
    }
    return undefined;
  }

  /** Gives '' where the kinds differ, which the caller can say better. */
  #single(source: SingleModel, target: SingleModel, path: string): string | undefined {
    if (source.kind === 'any' || source.kind === 'invalid') return undefined;
    if (source.kind === 'object' && target.kind === 'object')
      return this.#once(source, target, () => this.#objects(source, target, path));
    if (isList(source) && isList(target))
      return this.#once(source, target, () => this.#lists(source, target, path));
    return this.#fitsPlainly(source, target) ? undefined : '';
  }

  #fitsPlainly(source: SingleModel, target: SingleModel): boolean {
    if (target.kind === 'nonNull')
      return source.kind !== 'unknown' && !(source.kind === 'literal' && source.value === null);
    if (target.kind === 'literal') return source.kind === 'literal' && source.value === target.value;
    if (target.kind === 'native') return source.kind === 'native' && source.name === target.name;
    if (target.kind !== 'string' && target.kind !== 'number') return false;
    const patterns = target.kind === 'string' ? (target.patterns ?? []) : [];
    if (source.kind === 'literal') {
      const matches = patterns.every((pattern) => new RegExp(pattern, 'u').test(String(source.value)));
      return typeof source.value === target.kind && matches && (this.#isPublished || !target.brand);
    }
    if (this.#isPublished)
      return source.kind === target.kind || (source.kind === 'native' && target.kind === 'string');
    if (source.kind !== target.kind) return false;
    const brands = source.brand?.split(' & ') ?? [];
    const hasBrands = target.brand?.split(' & ').every((brand) => brands.includes(brand)) ?? true;
    return (
      hasBrands && (patterns.length === 0 || (source.kind === 'string' && source.patterns !== undefined))
    );
  }

  #once(source: SingleModel, target: SingleModel, compare: () => string | undefined): string | undefined {
    if (source === target) return undefined;
    if (!this.#results.has(source)) this.#results.set(source, new Map());
    const results = this.#results.get(source)!;
    if (!results.has(target)) results.set(target, undefined).set(target, compare());
    return results.get(target);
  }

  #objects(source: ObjectModel, target: ObjectModel, path: string): string | undefined {
    const given = new Map(source.properties.map((property) => [property.name, property]));
    for (const { name, type, optional } of target.properties) {
      const property = given.get(name);
      const at = joinPath(path, name);
      if (!property && !optional && !alternativesOf(type).optional) return `${at} is missing`;
      const mismatch =
        property && this.types(orAbsent(property.type, property.optional), orAbsent(type, optional), at);
      if (mismatch) return mismatch;
    }
    const isWeak = target.properties.length > 0 && target.indexes.length + source.indexes.length === 0;
    if (isWeak && given.size > 0 && !target.properties.some(({ name }) => given.has(name)))
      return `${path} has no property in common with it`;
    for (const { pattern, type } of target.indexes) {
      const keyed = source.properties.filter(
        ({ name }) => pattern === undefined || new RegExp(pattern, 'u').test(name),
      );
      const mismatch = this.types(
        unionOf([...keyed, ...source.indexes].map((one) => one.type)),
        orAbsent(type, true),
        `${path}[key]`,
      );
      if (mismatch) return mismatch;
    }
    return undefined;
  }

  #lists(source: List, target: List, path: string): string | undefined {
    const [from, to] = [asTuple(source), asTuple(target)];
    const longest = (tuple: TupleModel): number => (tuple.rest ? Infinity : tuple.head.length);
    const shortest = (tuple: TupleModel): number => tuple.required + tuple.tail.length;
    if (shortest(from) < shortest(to) || longest(from) > longest(to))
      return `${path} may have the wrong length`;
    // Past this length, a longer list only repeats the rest elements.
    const last = Math.min(
      longest(from),
      from.head.length + from.tail.length + to.head.length + to.tail.length + 1,
    );
    for (let length = shortest(from); length <= last; length += 1) {
      for (let index = 0; index < length; index += 1) {
        const wanted = orAbsent(
          elementAt(to, index, length),
          index >= from.required && index < from.head.length,
        );
        const mismatch = this.types(
          elementAt(from, index, length),
          wanted,
          `${path}[${source.kind === 'tuple' ? index : ''}]`,
        );
        if (mismatch) return mismatch;
      }
    }
    return undefined;
  }

  /** As in TypeScript, `{ kind: 'a' | 'b' }` fits `{ kind: 'a' } | { kind: 'b' }`. */
  #fitsWhenSplit(source: SingleModel, target: TypeModel, path: string): boolean {
    if (source.kind !== 'object') return false;
    return source.properties.some((property) => {
      const cases = alternativesOf(property.type).present.map(({ type }) => type);
      if (cases.length < 2 || cases.length > MAX_SPLITS || cases.some(({ kind }) => kind !== 'literal'))
        return false;
      return cases.every((type) => {
        const narrowed = {
          ...source,
          properties: source.properties.map((one) => (one === property ? { ...one, type } : one)),
        };
        return alternativesOf(target).present.some(
          (one) => this.#single(narrowed, one.type, path) === undefined,
        );
      });
    });
  }
}

export function orAbsent(type: TypeModel, optional: boolean): TypeModel {
  return optional ? unionOf([type, UNDEFINED]) : type;
}

function isList(type: SingleModel): type is List {
  return type.kind === 'array' || type.kind === 'tuple';
}

function asTuple(list: List): TupleModel {
  return list.kind === 'tuple'
    ? list
    : { kind: 'tuple', head: [], required: 0, rest: list.element, tail: [] };
}

function elementAt({ head, rest = NEVER, tail }: TupleModel, index: number, length: number): TypeModel {
  return head[index] ?? tail[index - (length - tail.length)] ?? rest;
}
