// The checker sorts unions and forgets aliases of primitives. An origin is the syntax that a type came from,
// kept only to restore order and doc comments: the shape is always the checker's.

import { isEnumMember, isIdentifier, isPropertyAssignment, type Node } from 'typescript/ast';
import type { Symbol as TsSymbol, Type } from 'typescript/sync';
import { literalValue, nameOf, type Primitive } from '../project/syntax.js';
import type { Doc } from './model.js';

export interface Note {
  readonly doc: Doc;
  readonly lenient: boolean;
}

export type LeafShape =
  | { readonly kind: 'literal'; readonly value: Primitive }
  | { readonly kind: 'keyword'; readonly name: string }
  /** An array, a tuple, an object literal, a mapped type or a template literal. `only` is a part of a tuple. */
  | { readonly kind: 'syntax'; readonly node: Node; readonly scope: Scope; readonly only?: readonly Node[] }
  /** A reference to an interface or a class. */
  | { readonly kind: 'named'; readonly node: Node; readonly scope: Scope; readonly symbol: TsSymbol }
  | { readonly kind: 'intersection'; readonly parts: readonly Leaf[] }
  /**
   * The type of a value, of which the order of the literals in its initializer is known. `literal` is the object,
   * array or binding pattern that it has its type from.
   */
  | { readonly kind: 'value'; readonly node: Node; readonly literal?: Node | undefined };

export type Leaf = LeafShape & {
  /** Outermost first. */
  readonly notes: readonly Note[];
  /** The type may not include it: it is from one branch of a condition that syntax cannot decide. */
  readonly doubtful?: boolean;
  /** It only carries the doc comment of an alias that syntax cannot read, so a tag that does not fit is let go. */
  readonly isStandIn?: boolean;
};

/** A written type whose members only the checker knows, and the range of leaves that it gave, which may be empty. */
export interface Gap {
  readonly type: Type;
  readonly from: number;
  readonly to: number;
}

/** The members of a union, in source order. Empty when nothing is known. */
export type Origin = readonly Leaf[] & { readonly gaps?: readonly Gap[] };

/** The origin of each type parameter, by its declaration. */
export type Scope = ReadonlyMap<Node, Origin>;

export const NO_ORIGIN: Origin = [];
export const NO_SCOPE: Scope = new Map();

export function leaf(shape: LeafShape): Origin {
  return [{ ...shape, notes: [] }];
}

export function withGaps(leaves: readonly Leaf[], gaps: readonly Gap[] | undefined): Origin {
  return gaps?.length ? Object.assign([...leaves], { gaps }) : leaves;
}

/** Where each part stands for one leaf of `whole`, the gaps of that are kept too. */
export function unite(parts: readonly Origin[], whole: Origin = NO_ORIGIN): Origin {
  const gaps: Gap[] = [];
  const starts = [0];
  for (const part of parts) {
    const start = starts.at(-1)!;
    for (const { type, from, to } of part.gaps ?? []) gaps.push({ type, from: start + from, to: start + to });
    starts.push(start + part.length);
  }
  for (const { type, from, to } of whole.gaps ?? [])
    gaps.push({ type, from: starts[from]!, to: starts[to]! });
  return withGaps(parts.flat(), gaps);
}

export function noted(origin: Origin, doc: Doc | undefined, lenient = false): Origin {
  if (!doc) return origin;
  const leaves = origin.map((one) => ({
    ...one,
    notes: [{ doc, lenient: lenient || one.isStandIn === true }, ...one.notes],
  }));
  return withGaps(leaves, origin.gaps);
}

/** For what passed through a filter: the member that a tag was meant for may be gone. */
export function relaxed(origin: Origin, doubtful: boolean): Origin {
  const leaves = origin.map((one) => ({
    ...one,
    doubtful: doubtful || one.doubtful === true,
    notes: one.notes.map(({ doc }) => ({ doc, lenient: true })),
  }));
  return withGaps(leaves, origin.gaps);
}

export function isPrimitive(one: Leaf): one is Leaf & { kind: 'literal' | 'keyword' } {
  return one.kind === 'literal' || (one.kind === 'keyword' && one.name !== 'object');
}

export function partsOf(one: Leaf): readonly Leaf[] {
  return one.kind === 'intersection' ? one.parts : [one];
}

const MAX_COMBINATIONS = 1024;

export function intersect(origins: readonly Origin[]): Origin {
  const known = origins.filter((origin) => origin.length > 0);
  if (known.length <= 1) return known[0] ?? origins[0] ?? NO_ORIGIN;
  if (known.reduce((count, origin) => count * origin.length, 1) > MAX_COMBINATIONS) return NO_ORIGIN;
  return known.reduce((left, right) =>
    unite(
      left.map((a) => right.flatMap((b) => meet(a, b) ?? [])),
      left,
    ),
  );
}

function meet(a: Leaf, b: Leaf): Leaf | undefined {
  const doubtful = a.doubtful === true || b.doubtful === true;
  if (!isPrimitive(a) && !isPrimitive(b)) {
    return { kind: 'intersection', parts: [...partsOf(a), ...partsOf(b)], notes: [], doubtful };
  }
  if (!isPrimitive(a) || !isPrimitive(b)) return { ...(isPrimitive(a) ? a : b), doubtful };
  const narrower = covers(b, a) ? a : covers(a, b) ? b : undefined;
  return narrower && { ...narrower, notes: [...a.notes, ...b.notes], doubtful };
}

/** Whether one primitive includes another. */
export function covers(wide: Leaf, narrow: Leaf): boolean {
  if (wide.kind === 'literal') return narrow.kind === 'literal' && narrow.value === wide.value;
  if (wide.kind !== 'keyword') return false;
  if (wide.name === 'any' || wide.name === 'unknown') return true;
  if (narrow.kind === 'keyword') return narrow.name === wide.name;
  return narrow.kind === 'literal' && narrow.value !== null && typeof narrow.value === wide.name;
}

/** The literals and keys written inside a node, as text. */
export function literalsIn(node: Node, found: string[] = []): string[] {
  const value = literalValue(node);
  if (value !== undefined) found.push(String(value));
  else if ((isPropertyAssignment(node) || isEnumMember(node)) && isIdentifier(node.name))
    found.push(nameOf(node)!);
  if (value === undefined) node.forEachChild((child) => void literalsIn(child, found));
  return found;
}

/** Gives equal origins the same short key, so that a type is read once for each way it was written. */
export class OriginKeys {
  readonly #ids = new Map<unknown, number>();
  readonly #scopes = new Map<Scope, number>();

  /** Leaves out the notes, which apply around a type and not inside it. */
  inside(one: Leaf | undefined): string {
    if (!one) return '';
    if (one.kind === 'literal') return JSON.stringify(one.value);
    if (one.kind === 'keyword') return one.name;
    if (one.kind === 'intersection') return `(${one.parts.map((part) => this.inside(part)).join('&')})`;
    if (one.kind === 'value') return `v${this.#id(one.node)}:${this.#id(one.literal)}`;
    if (one.kind === 'named' && !(one.node as { typeArguments?: unknown }).typeArguments)
      return `n${this.#id(one.symbol)}`;
    const only =
      one.kind === 'syntax' && one.only ? `[${one.only.map((node) => this.#id(node)).join()}]` : '';
    return `s${this.#id(one.node)}${only}:${this.#scope(one.scope)}`;
  }

  /** With the notes. */
  ofAll(origins: readonly Origin[]): number {
    const whole = (one: Leaf): string =>
      this.inside(one) + one.notes.map(({ doc }) => `@${this.#id(doc)}`).join('');
    const gapsOf = ({ gaps = [] }: Origin): string[] =>
      gaps.map(({ type, to }) => `g${this.#id(type)}:${to}`);
    return this.#id(origins.map((origin) => [...origin.map(whole), ...gapsOf(origin)].join('|')).join(';'));
  }

  #scope(scope: Scope): number {
    if (!this.#scopes.has(scope)) this.#scopes.set(scope, this.ofAll([...scope.values()]));
    return this.#scopes.get(scope)!;
  }

  #id(thing: unknown): number {
    if (!this.#ids.has(thing)) this.#ids.set(thing, this.#ids.size);
    return this.#ids.get(thing)!;
  }
}
