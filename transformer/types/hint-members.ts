// The hints for what is inside an object or a list.

import {
  isArrayTypeNode,
  isConstructorDeclaration,
  isIndexSignatureDeclaration,
  isMappedTypeNode,
  isTupleTypeNode,
  isTypeLiteralNode,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Ask } from '../project/requests.js';
import { annotationOf, hasModifier, listed, modifiersOf, nameOf } from '../project/syntax.js';
import {
  type Hint,
  type Hints,
  isShape,
  noted,
  type Scope,
  type Shape,
  typeArgumentsOf,
  valueHints,
  type Walk,
} from './hint.js';

/** A property, or without a name an index signature. */
export interface Member {
  readonly name: string | undefined;
  /** Absent for one that a mapped type or `Record` makes. */
  readonly declaration?: Node;
  readonly type: Node | undefined;
  readonly scope: Scope;
}

/** In source order. With `wanted`, only those of these names. */
export function* membersOf(
  walk: Walk,
  hints: Hints,
  wanted?: ReadonlySet<string | undefined>,
): Ask<Member[]> {
  const members: (readonly Member[])[] = [];
  for (const shape of hints.filter(isShape)) members.push(yield* ownMembers(walk, shape, wanted));
  return members.flat().filter(({ name }) => !wanted || wanted.has(name));
}

function* ownMembers(
  walk: Walk,
  { node, scope, symbol }: Shape,
  wanted: ReadonlySet<string | undefined> | undefined,
): Ask<readonly Member[]> {
  if (isTypeLiteralNode(node)) return declaredMembers(node, scope, wanted);
  if (isMappedTypeNode(node)) {
    const members: Member[] = [];
    for (const key of keysAmong(yield* walk.hints(node.typeParameter.constraint, scope))) {
      const inner = new Map(scope).set(node.typeParameter, [{ ...key, notes: [] }]);
      const names = node.nameType ? keysAmong(yield* walk.hints(node.nameType, inner)) : [key];
      for (const name of names) members.push({ name: textOf(name), type: node.type, scope: inner });
    }
    return members;
  }
  if (!symbol) return [];
  if (walk.symbols.isBuiltIn(symbol)) {
    const [first, second] = typeArgumentsOf(node);
    const [keys, type] = symbol.name === 'Record' ? [first, second] : symbol.name === 'Pick' ? [second] : [];
    return keysAmong(yield* walk.hints(keys, scope)).map((key) => ({ name: textOf(key), type, scope }));
  }
  const own: Member[][] = [];
  const inherited: (readonly Member[])[] = [];
  for (const declaration of walk.symbols.declarationsOf(symbol)) {
    const inner = yield* walk.bind(declaration, node, scope);
    own.push(declaredMembers(declaration, inner, wanted));
    const bases = basesOf(declaration);
    if (bases.length === 0) continue;
    inherited.push(
      yield* walk.enter(declaration, function* () {
        return yield* membersOf(walk, (yield* walk.all(bases, inner)).flat(), wanted);
      }),
    );
  }
  const names = new Set(own.flat().map(({ name }) => name));
  return [...own.flat(), ...inherited.flat().filter(({ name }) => !names.has(name))];
}

const textOf = (key: Hint): string | undefined => (key.kind === 'word' ? key.text : undefined);

function keysAmong(hints: Hints): Hints {
  return hints.filter((one) =>
    one.kind === 'word' ? !one.from : one.kind === 'keyword' || one.kind === 'shape',
  );
}

function basesOf(declaration: Node): Node[] {
  const { heritageClauses } = declaration as {
    heritageClauses?: readonly (Node & { token: SyntaxKind; types: readonly Node[] })[];
  };
  return listed(heritageClauses).flatMap(({ token, types }) =>
    token === SyntaxKind.ExtendsKeyword ? listed(types) : [],
  );
}

/** A generated API has thousands of members in one type, and is indexed as often. */
const declared = new WeakMap<Node, readonly Omit<Member, 'scope'>[]>();

function declaredMembers(
  owner: Node,
  scope: Scope,
  wanted: ReadonlySet<string | undefined> | undefined,
): Member[] {
  let members = declared.get(owner);
  if (!members) {
    members = listed((owner as { members?: readonly Node[] }).members)
      .flatMap((member) =>
        isConstructorDeclaration(member)
          ? listed(member.parameters).filter((one) => modifiersOf(one).length > 0)
          : member,
      )
      .map((declaration) => ({ name: nameOf(declaration), declaration, type: annotationOf(declaration) }))
      .filter(({ name, declaration }) =>
        name === undefined
          ? isIndexSignatureDeclaration(declaration)
          : !hasModifier(declaration, SyntaxKind.StaticKeyword),
      );
    declared.set(owner, members);
  }
  return members.filter(({ name }) => !wanted || wanted.has(name)).map((member) => ({ ...member, scope }));
}

/** The hints for the types of members, with the members' doc comments. */
export function* hintsOfMembers(walk: Walk, members: readonly Member[]): Ask<Hints> {
  const found: Hints[] = [];
  for (const { declaration, type, scope } of members) {
    const hints = type
      ? yield* walk.enter(type, () => walk.hints(type, scope))
      : declaration && valueHints(declaration);
    found.push(noted(hints ?? [], declaration && walk.docs.of(declaration)));
  }
  return found.flat();
}

/** The syntax of an array's element or of each of a tuple's. A function stands for the tuple of its parameters. */
export function elementsOf({ node, symbol }: Shape): readonly Node[] | undefined {
  if (symbol) return /^(Readonly)?Array$/.test(symbol.name) ? typeArgumentsOf(node) : undefined;
  if (isArrayTypeNode(node)) return [node.elementType];
  return isTupleTypeNode(node) ? node.elements : (node as { parameters?: readonly Node[] }).parameters;
}

export function isSpread(element: Node): boolean {
  return (
    element.kind === SyntaxKind.RestType ||
    (element as { dotDotDotToken?: Node }).dotDotDotToken !== undefined
  );
}

/** The hints for each element of the first list among the hints, with spread lists opened. */
export function* elementHints(walk: Walk, hints: Hints): Ask<readonly Hints[]> {
  const shapes = hints.filter(isShape);
  const list = shapes.find(elementsOf);
  if (!list) {
    // An interface may extend an array.
    const [first] = shapes;
    const isOwn = first?.symbol && !walk.symbols.isBuiltIn(first.symbol);
    const declaration =
      isOwn && walk.symbols.declarationsOf(first.symbol).find((one) => basesOf(one).length > 0);
    if (!declaration) return [];
    return yield* walk.enter(declaration, function* () {
      const scope = yield* walk.bind(declaration, first.node, first.scope);
      return yield* elementHints(walk, (yield* walk.all(basesOf(declaration), scope)).flat());
    });
  }
  const elements: Hints[] = [];
  for (const node of listed(elementsOf(list))) {
    const own = yield* walk.hints(node, list.scope);
    const isNamed = node.kind === SyntaxKind.NamedTupleMember || node.kind === SyntaxKind.Parameter;
    if (isSpread(node)) elements.push(...(yield* walk.enter(node, () => elementHints(walk, own))));
    else elements.push(isNamed ? noted(own, walk.docs.of(node)) : own);
  }
  return elements;
}

/** The hints for `Objects[Keys]`. */
export function* indexed(walk: Walk, objects: Hints, keys: Hints): Ask<Hints> {
  const names = keysAmong(keys).map(textOf);
  const found: Hints[] = [];
  for (const one of objects) {
    if (one.kind === 'word' && one.from) found.push([{ ...one, from: 'value', notes: [] }]);
    if (!isShape(one)) continue;
    const elements = elementsOf(one) && (yield* elementHints(walk, [one]));
    const members =
      elements || (one.isSource && !isMappedTypeNode(one.node))
        ? []
        : yield* membersOf(walk, [one], new Set([...names, undefined]));
    for (const name of names) {
      const named = members.filter((member) => member.name === name);
      if (elements) found.push(elements[Number(name)] ?? elements.flat());
      else
        found.push(
          yield* hintsOfMembers(walk, named.length > 0 ? named : members.filter((m) => m.name === undefined)),
        );
    }
  }
  return found.flat();
}
