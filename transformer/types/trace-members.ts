// The origins of what is inside an object, an array or a tuple.

import {
  isArrayTypeNode,
  isConstructorDeclaration,
  isIndexSignatureDeclaration,
  isMappedTypeNode,
  isTupleTypeNode,
  isTypeLiteralNode,
  type MappedTypeNode,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { annotationOf, hasModifier, modifiersOf, nameOf } from '../project/syntax.js';
import type { Docs } from './docs.js';
import { intersect, type Leaf, leaf, NO_ORIGIN, noted, type Origin, type Scope, unite } from './origin.js';

export interface Tracer {
  readonly symbols: Symbols;
  readonly docs: Docs;
  origin(node: Node | undefined, scope: Scope): Ask<Origin>;
  all(nodes: readonly Node[], scope: Scope): Ask<Origin[]>;
  /** For a declaration without an annotation, or an expression. */
  value(node: Node, scope: Scope): Ask<Origin>;
  /** Those members of an object literal or a binding pattern that hold a constraint. */
  literalMembers(literal: Node): Ask<readonly Member[]>;
  /** The scope inside a generic declaration, for one reference to it. */
  bind(declaration: Node, reference: Node, scope: Scope): Ask<Scope>;
  /** Does work inside a declaration, or gives nothing where that would go round for ever. */
  within<T>(declaration: Node, work: () => Ask<readonly T[]>): Ask<readonly T[]>;
}

/** A property, or without a name an index signature. */
export interface Member {
  readonly name: string | undefined;
  readonly declaration: Node;
  readonly scope: Scope;
  /** It was picked out for its constraint, and says nothing of the order. */
  readonly isPicked?: boolean;
}

/** In source order. Several members of one name come from an intersection, and all of them hold. */
export function* membersOf(tracer: Tracer, one: Leaf): Ask<readonly Member[]> {
  if (one.kind === 'intersection') {
    const members: Member[] = [];
    for (const part of one.parts) members.push(...(yield* membersOf(tracer, part)));
    return members;
  }
  if (one.kind === 'named') return yield* namedMembers(tracer, one);
  if (one.kind === 'value' && one.literal) return yield* tracer.literalMembers(one.literal);
  if (one.kind !== 'syntax') return [];
  if (isMappedTypeNode(one.node)) return yield* mappedMembers(tracer, one.node, one.scope);
  return isTypeLiteralNode(one.node) ? declaredMembers(one.node.members, one.scope) : [];
}

function declaredMembers(members: readonly Node[], scope: Scope): Member[] {
  return members
    .flatMap((member) =>
      isConstructorDeclaration(member)
        ? member.parameters.filter((one) => modifiersOf(one).length > 0)
        : member,
    )
    .map((declaration) => ({ name: nameOf(declaration), declaration, scope }))
    .filter(({ name, declaration }) =>
      name === undefined
        ? isIndexSignatureDeclaration(declaration)
        : !hasModifier(declaration, SyntaxKind.StaticKeyword),
    );
}

function* namedMembers(tracer: Tracer, one: Leaf & { kind: 'named' }): Ask<Member[]> {
  if (tracer.symbols.isBuiltIn(one.symbol)) return [];
  const own: Member[] = [];
  const inherited: Member[] = [];
  for (const declaration of tracer.symbols.declarationsOf(one.symbol)) {
    const { members, heritageClauses = [] } = declaration as {
      members?: readonly Node[];
      heritageClauses?: readonly { token: SyntaxKind; types: readonly Node[] }[];
    };
    const scope = yield* tracer.bind(declaration, one.node, one.scope);
    own.push(...declaredMembers(members ?? [], scope));
    const bases = heritageClauses.flatMap(({ token, types }) =>
      token === SyntaxKind.ExtendsKeyword ? [...types] : [],
    );
    if (bases.length === 0) continue;
    const fromBases = yield* tracer.within(declaration, function* () {
      const [base] = intersect(yield* tracer.all(bases, scope));
      return base ? yield* membersOf(tracer, base) : [];
    });
    inherited.push(...fromBases);
  }
  const names = new Set(own.map(({ name }) => name));
  return [...own, ...inherited.filter(({ name }) => !names.has(name))];
}

function* mappedMembers(tracer: Tracer, node: MappedTypeNode, outer: Scope): Ask<Member[]> {
  const members: Member[] = [];
  for (const key of yield* tracer.origin(node.typeParameter.constraint, outer)) {
    if (key.kind === 'value') continue;
    const scope = new Map(outer).set(node.typeParameter, [{ ...key, notes: [] }]);
    for (const name of node.nameType ? yield* tracer.origin(node.nameType, scope) : [key]) {
      members.push({
        name: name.kind === 'literal' ? String(name.value) : undefined,
        declaration: node,
        scope,
      });
    }
  }
  return members;
}

/** The origin of the type of the members that share a name, with their doc comments. */
export function* originOfMembers(tracer: Tracer, members: readonly Member[]): Ask<Origin> {
  const origins: Origin[] = [];
  for (const { declaration, scope } of members) {
    const annotation = annotationOf(declaration);
    const origin = annotation
      ? yield* tracer.origin(annotation, scope)
      : yield* tracer.value(declaration, scope);
    origins.push(isMappedTypeNode(declaration) ? origin : noted(origin, tracer.docs.of(declaration)));
  }
  // Keys that are renamed to one name give a union.
  const [first] = members;
  return members.every(({ declaration }) => declaration === first!.declaration)
    ? unite(origins)
    : intersect(origins);
}

export function* keysOf(tracer: Tracer, origin: Origin): Ask<Origin> {
  const keys: Leaf[] = [];
  const seen = new Set<string | undefined>();
  for (const one of origin) {
    if (one.kind === 'value') keys.push({ ...one, literal: undefined });
    for (const { name } of one.kind === 'value' ? [] : yield* membersOf(tracer, one)) {
      if (seen.has(name)) continue;
      seen.add(name);
      keys.push(
        ...leaf(name === undefined ? { kind: 'keyword', name: 'string' } : { kind: 'literal', value: name }),
      );
    }
  }
  return keys;
}

export function* indexed(tracer: Tracer, objects: Origin, keys: Origin): Ask<Origin> {
  const found: Origin[] = [];
  for (const one of objects) {
    const members = yield* membersOf(tracer, one);
    const isKnown = (key: Leaf): boolean =>
      key.kind === 'literal' && members.some(({ name }) => name === String(key.value));
    if (one.kind === 'value' && !(keys.length > 0 && keys.every(isKnown))) {
      found.push([{ ...one, literal: undefined, notes: [] }]);
      continue;
    }
    const elements = elementsOf(one);
    for (const key of keys) {
      const name = key.kind === 'literal' ? String(key.value) : undefined;
      if (elements) {
        const isTuple =
          one.kind === 'syntax' && (one.only ? !one.only.some(isSpread) : isTupleTypeNode(one.node));
        const picked =
          isTuple && name ? elements.nodes.filter((_, index) => String(index) === name) : elements.nodes;
        if (name !== 'length') found.push(unite(yield* tracer.all(picked, elements.scope)));
        continue;
      }
      const named = members.filter((member) => member.name === name);
      const picked = named.length > 0 ? named : members.filter((member) => member.name === undefined);
      if (picked[0])
        found.push(yield* tracer.within(picked[0].declaration, () => originOfMembers(tracer, picked)));
    }
  }
  return unite(found);
}

/** The syntax of an array's element, or of each of a tuple's. */
export function elementsOf(one: Leaf | undefined): { nodes: readonly Node[]; scope: Scope } | undefined {
  if (one?.kind === 'intersection') return one.parts.map(elementsOf).find(Boolean);
  if (one?.kind === 'named' && /^(Readonly)?Array$/.test(one.symbol.name)) {
    return { nodes: (one.node as { typeArguments?: readonly Node[] }).typeArguments ?? [], scope: one.scope };
  }
  if (one?.kind !== 'syntax') return undefined;
  if (one.only) return { nodes: one.only, scope: one.scope };
  if (isArrayTypeNode(one.node)) return { nodes: [one.node.elementType], scope: one.scope };
  // A function stands for the tuple of its parameters.
  const nodes = isTupleTypeNode(one.node)
    ? one.node.elements
    : (one.node as { parameters?: readonly Node[] }).parameters;
  return nodes && { nodes, scope: one.scope };
}

export function isSpread(element: Node): boolean {
  return (
    element.kind === SyntaxKind.RestType ||
    (element as { dotDotDotToken?: Node }).dotDotDotToken !== undefined
  );
}

/** The origin of each element, with spread tuples and arrays opened. */
export function* elementOrigins(tracer: Tracer, one: Leaf | undefined): Ask<Origin[]> {
  const { nodes, scope } = elementsOf(one) ?? {};
  const origins: Origin[] = [];
  for (const node of nodes ?? []) {
    const origin = yield* tracer.origin(node, scope!);
    if (!isSpread(node)) {
      const isNamed = node.kind === SyntaxKind.NamedTupleMember || node.kind === SyntaxKind.Parameter;
      origins.push(isNamed ? noted(origin, tracer.docs.of(node)) : origin);
      continue;
    }
    const inner = yield* tracer.within(node, () => elementOrigins(tracer, origin[0]));
    origins.push(...(elementsOf(origin[0]) ? inner : [NO_ORIGIN]));
  }
  return origins;
}
