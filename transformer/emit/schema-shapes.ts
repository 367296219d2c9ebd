// Turns the type model into a graph with one node for each distinct schema. The graph has cycles where types recurse.

import { safeLengthFor } from '../check/polynomial.js';
import {
  type Alternative,
  alternativesOf,
  asListed,
  asResult,
  constraintsKey,
  isInstance,
  isSerialized,
} from '../types/alternatives.js';
import { BOOLEAN, type Doc, NUMBER, type SingleModel, STRING, type TypeModel } from '../types/model.js';
import { type Constraints, constraintsOf, familyOf } from '../types/tags.js';
import { isNull, legendOf, literals, NOTHING, primitive, runsOf } from './schema-primitives.js';
import { objectShape, tupleShape } from './schema-structures.js';
import type { Shape, ShapeBody, Use } from './shape.js';

/** Most of what is in any schema. */
const PLAIN: ReadonlyMap<TypeModel, Shape> = new Map([
  [STRING, leafShape(() => ({ type: 'string' }))],
  [NUMBER, leafShape(() => ({ type: 'number' }))],
  [BOOLEAN, leafShape(() => ({ type: 'boolean' }))],
]);

/** An input leaves out the members that a model cannot send, and a result the rules of decorators. */
export type Side = 'input' | 'result';

export class Shapes {
  readonly #shared = new Map<string, Shape>();
  readonly #ids = new Map<object, number>();
  /** Whether the exact schema says more than the published one. */
  hasUnpublished = false;
  readonly #side: Side | undefined;

  constructor(side?: Side) {
    this.#side = side;
  }

  use(type: TypeModel): Use {
    const isProse = type.kind === 'documented' && type.doc.tags.length === 0;
    const plain = PLAIN.get(isProse ? type.type : type);
    if (plain)
      return { shape: plain, docs: isProse ? [type.doc] : [], type, optional: false, isEmpty: false };
    const { present: all, optional } = alternativesOf(type);
    const offered = this.#side === 'input' ? all.filter((one) => !isInstance(one)) : all;
    const present = this.#side === 'result' ? offered.map(asResult) : offered.flatMap(asListed);
    const isEmpty = present.length === 0;
    const [only] = present;
    const legend = legendOf(present);
    if (only && present.length === 1)
      return {
        shape: this.#single(only, only.names.at(-1)),
        docs: only.docs,
        legend,
        type,
        optional,
        isEmpty,
      };
    // The prose on `Percent` in `Percent | null` describes the whole.
    const speaking = present.filter((one) => !isNull(one));
    const docs = speaking[0]?.docs.filter((doc) => speaking.every((one) => one.docs.includes(doc))) ?? [];
    return { shape: this.#union(present, docs), docs, legend, type, optional, isEmpty };
  }

  #single(member: Alternative, name: string | undefined): Shape {
    const { type, docs } = member;
    const constraints = constraintsOf(docs, familyOf(type));
    const serialized = isSerialized(docs);
    if (serialized || type.kind === 'native') this.hasUnpublished = true;
    const marked = (render: ShapeBody['render']): ShapeBody['render'] =>
      serialized ? (writer) => ({ ...render(writer), ...(writer.isExact && { serialized }) }) : render;
    if (!isStructure(type)) {
      const enforced = this.#side === 'result' ? constraints : bounded(constraints);
      this.hasUnpublished ||= enforced !== constraints;
      return leafShape(marked(({ isExact }) => primitive(type, isExact ? enforced : constraints, isExact)));
    }
    const build = (): ShapeBody => {
      if (type.kind === 'object') return objectShape(type, (child) => this.use(child));
      if (type.kind === 'tuple') {
        if (type.tail.length > 0) this.hasUnpublished = true;
        return tupleShape(type, constraints, (child) => this.use(child));
      }
      const element = this.use(type.element);
      return {
        children: [element],
        render: (writer) => ({ type: 'array', items: writer.write(element), ...constraints }),
      };
    };
    return this.#share(this.#id(type) + constraintsKey(member), name, () => {
      const { children, render } = build();
      return { children, render: marked(render) };
    });
  }

  #union(members: readonly Alternative[], shared: readonly Doc[]): Shape {
    if (members.length === 0) return leafShape(() => NOTHING);
    const name = members[0]!.names.find((one) => members.every((member) => member.names.includes(one)));
    const ownDocs = (member: Alternative): Doc[] => member.docs.filter((doc) => !shared.includes(doc));
    const build = (): ShapeBody => {
      const children = runsOf(members).map((run): Use => {
        const [first] = run as [Alternative];
        const own = first.names.at(-1) === name ? undefined : first.names.at(-1);
        const shape = run.length > 1 ? leafShape(() => literals(run)) : this.#single(first, own);
        const docs = ownDocs(first).filter((doc) => run.every((member) => member.docs.includes(doc)));
        return {
          shape,
          docs,
          type: { kind: 'union', members: run.map(({ type }) => type) },
          optional: false,
          isEmpty: false,
        };
      });
      const [only] = children;
      return {
        children,
        render: (writer) =>
          children.length === 1
            ? writer.write(only!)
            : { anyOf: children.map((child) => writer.write(child)) },
      };
    };
    if (!members.some(({ type }) => isStructure(type)))
      return { name, body: build(), isRecursive: false, uses: 1, size: 1 };
    const keys = members.map(
      (member) =>
        (isStructure(member.type)
          ? this.#id(member.type)
          : JSON.stringify({ ...member.type, meaning: undefined })) +
        JSON.stringify([constraintsKey(member), ownDocs(member).map((doc) => this.#id(doc))]),
    );
    return this.#share(keys.join('|'), name, build);
  }

  #share(key: string, name: string | undefined, build: () => ShapeBody): Shape {
    let shape = this.#shared.get(key);
    if (!shape) {
      this.#shared.set(key, (shape = { name, isRecursive: false, uses: 0, size: 1 }));
      const body = build();
      shape.body = body;
      for (const { shape: child } of body.children) shape.size += child.isRecursive ? 1 : child.size;
    } else if (!shape.body) {
      shape.isRecursive = true;
    }
    shape.uses += 1;
    return shape;
  }

  /** Every shape that may be written once and referred to. */
  get shared(): Shape[] {
    return [...this.#shared.values()];
  }

  #id(thing: object): number {
    if (!this.#ids.has(thing)) this.#ids.set(thing, this.#ids.size);
    return this.#ids.get(thing)!;
  }
}

/** A long text could block the process in a pattern that takes polynomial time, so the runtime refuses one first. */
function bounded(constraints: Constraints): Constraints {
  const { pattern, maxLength } = constraints;
  const limit = pattern !== undefined && maxLength === undefined ? safeLengthFor(pattern) : Infinity;
  return limit < Infinity ? { ...constraints, maxLength: limit } : constraints;
}

function leafShape(render: ShapeBody['render']): Shape {
  return { name: undefined, body: { children: [], render }, isRecursive: false, uses: 1, size: 1 };
}

function isStructure(type: SingleModel): type is SingleModel & { kind: 'object' | 'array' | 'tuple' } {
  return type.kind === 'object' || type.kind === 'array' || type.kind === 'tuple';
}
