// What a member of a value may be.

import { isClassLikeDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import { groupBy } from '../group.js';
import { memoize } from '../memoize.js';
import { hasModifier, listed, modifiersOf, nameOf, userOf } from '../project/syntax.js';
import type { Evaluator } from './evaluator.js';
import { ANY_KEY, assignmentsTo, mergesInto, scopeOf } from './outline.js';
import { FORWARDS, PLATFORM_GLOBALS } from './table.js';
import {
  DECORATED,
  type Frame,
  isCode,
  isOpaque,
  type Parts,
  UNKNOWN,
  type Value,
  type Values,
} from './values.js';

/** Without a name, it is any of the members. */
export function memberOf(flow: Evaluator, owners: Values, name: string | undefined): Values {
  const members = owners.flatMap((owner) => flow.step(() => read(flow, owner, name)));
  return name ? members : members.map((one) => (one.kind === 'unknown' ? { ...one, isPicked: true } : one));
}

function read(flow: Evaluator, owner: Value, name: string | undefined): Values {
  switch (owner.kind) {
    case 'unknown':
      return UNKNOWN;
    case 'input':
      return [owner.name === undefined && name !== undefined ? { kind: 'input', name } : owner];
    case 'library':
      if (owner === DECORATED) return [owner];
      // The language's containers, such as a `Map`, hold values of any origin.
      if (name === undefined || (owner.module === 'language' && owner.made)) return UNKNOWN;
      if (owner.names.at(-1) === 'globalThis' && !PLATFORM_GLOBALS.has(name)) return UNKNOWN;
      if (FORWARDS.has(name) && !owner.made && owner.names.at(-1) !== 'default') return [owner];
      return [{ kind: 'library', module: owner.module, names: [...owner.names, name], made: owner.made }];
    case 'instance': {
      const members = name === undefined ? UNKNOWN : classMember(flow, owner.node, name);
      const isField = owner.node === flow.toolClass && name !== undefined;
      return members.map((one) => {
        if (one.kind === 'written') return { ...one, self: owner.isAssumed ? undefined : owner.node };
        return isField && isOpaque(one) ? { kind: 'input', name } : one;
      });
    }
    default: {
      const { node, frame } = owner as typeof owner & { node: Parts };
      if (node.kind === SyntaxKind.ObjectLiteralExpression) return property(flow, node, frame, name);
      if (node.kind !== SyntaxKind.ArrayLiteralExpression || !/^\d*$/.test(name ?? '')) return UNKNOWN;
      const all = listed(node.elements);
      const isAny = name === undefined || all.some(({ kind }) => kind === SyntaxKind.SpreadElement);
      const elements = isAny ? all : all.slice(+name, +name + 1);
      // An empty array is filled somewhere, which may be out of sight.
      if (elements.length === 0) return UNKNOWN;
      const known = [...elements, ...assignedLater(node, name)].flatMap((element: Parts) =>
        element.kind === SyntaxKind.SpreadElement
          ? memberOf(flow, flow.of(element.expression!, frame), undefined)
          : flow.of(element, frame),
      );
      return [...known, ...addedElsewhere(node, name, known)];
    }
  }
}

/** The variable that holds a literal, or `.name` for a field or a property. */
function holderOf(literal: Node): string | undefined {
  const user: Parts = userOf(literal);
  if (user.kind === SyntaxKind.VariableDeclaration) return nameOf(user);
  const isProperty =
    user.kind === SyntaxKind.PropertyDeclaration || user.kind === SyntaxKind.PropertyAssignment;
  return isProperty ? `.${user.name!.text}` : undefined;
}

export function isExported(literal: Node): boolean {
  const { kind, parent } = userOf(literal);
  return kind === SyntaxKind.VariableDeclaration && hasModifier(parent.parent, SyntaxKind.ExportKeyword);
}

/** Any file may add a handler to an exported list or record whose type leaves room for one. */
function addedElsewhere(literal: Node, name: string | undefined, known: Values): Values {
  const { type }: Parts = userOf(literal);
  if (name !== undefined || !type || !isExported(literal)) return [];
  const isOpen = /^(?:Record<string\b|Partial<|Array<|\{\s*\[)|^(?!readonly).*\[\]$/s.test(type.getText());
  return isOpen && known.some(isCode) ? UNKNOWN : [];
}

/** What is put into a literal through the name that holds it. */
function assignedLater(literal: Node, name: string | undefined): Node[] {
  const holder = holderOf(literal);
  const keys = holder ? (name === undefined ? [''] : [ANY_KEY, name]) : [];
  return keys.flatMap((key) => assignmentsTo(`${holder}.${key}`, scopeOf(literal))).map(({ right }) => right);
}

/** The last property of that name wins, and what is assigned to it later counts too. */
function property(
  flow: Evaluator,
  literal: Parts,
  frame: Frame | undefined,
  name: string | undefined,
): Values {
  const holder = holderOf(literal);
  const values = assignedLater(literal, name).flatMap((right) => flow.of(right, frame));
  for (const { right } of holder ? mergesInto(holder, scopeOf(literal)) : [])
    values.push(...memberOf(flow, flow.of(right, frame), name));
  for (const one of listed(literal.properties).toReversed()) {
    if (one.kind === SyntaxKind.SpreadAssignment) {
      values.push(...memberOf(flow, flow.of(one.expression!, frame), name));
    } else if (name === undefined || nameOf(one) === name) {
      values.push(...flow.meant({ kind: 'declared', nodes: [one] }, frame));
      if (name !== undefined) break;
    } else if (nameOf(one) === undefined) values.push(...UNKNOWN);
  }
  return [...values, ...addedElsewhere(literal, name, values)];
}

const membersByName = memoize((owner: Parts) => {
  const members = listed(owner.members).flatMap((member) =>
    member.kind === SyntaxKind.Constructor
      ? listed(member.parameters).filter((parameter) => modifiersOf(parameter).length > 0)
      : member,
  );
  return groupBy(
    members.filter(({ kind }) => kind !== SyntaxKind.SetAccessor),
    ({ name }) => name?.text,
  );
});

function classMember(flow: Evaluator, owner: Parts, name: string): Values {
  const nodes = membersByName(owner).get(name);
  if (nodes) return flow.meant({ kind: 'declared', nodes }, undefined);
  const bases = baseOf(flow, owner);
  if (bases.length === 0) return UNKNOWN;
  return bases.flatMap((base) =>
    flow.step(() =>
      base.kind === 'written' && isClassLikeDeclaration(base.node)
        ? classMember(flow, base.node, name)
        : read(flow, base, name),
    ),
  );
}

export function baseOf(flow: Evaluator, owner: Node): Values {
  const clauses = isClassLikeDeclaration(owner) ? listed(owner.heritageClauses) : [];
  const base: Parts | undefined = clauses.find(({ token }) => token === SyntaxKind.ExtendsKeyword)?.types[0];
  return base ? flow.of(base.expression!, undefined) : [];
}

/** A class and its bases in the project. Any other node is alone. */
export function lineageOf(flow: Evaluator, owner: Node): Node[] {
  const lineage = new Set([owner]);
  for (const one of lineage)
    for (const base of baseOf(flow, one)) if (base.kind === 'written') lineage.add(base.node);
  return [...lineage];
}
