// Signs that the function which a member is declared with is not the one that runs.

import { isClassLikeDeclaration, type Node, SyntaxKind } from 'typescript/ast';
import { classKey, type Overrides } from '../project/subclasses.js';
import { hasModifier, listed, nameOf } from '../project/syntax.js';
import { type Parts, UNKNOWN, type Values } from './values.js';

/** The members of this class that a subclass somewhere in the project may declare again. */
export function overriddenIn(overrides: Overrides, owner: Node): ReadonlySet<string> | undefined {
  if (overrides.size === 0 || !isClassLikeDeclaration(owner)) return undefined;
  return overrides.get(classKey(owner.getSourceFile().fileName, nameOf(owner) ?? nameOf(owner.parent)));
}

/** What else may run as this member of an object whose own class is not known, as when it is injected. */
export function replacementsOf(overrides: Overrides, member: Node): Values {
  const owner = member.parent;
  if (!owner || !isClassLikeDeclaration(owner)) return [];
  if (hasModifier(member, SyntaxKind.StaticKeyword, SyntaxKind.PrivateKeyword)) return [];
  if (overriddenIn(overrides, owner)?.has(nameOf(member)!)) return [{ kind: 'unknown', isOverride: true }];
  const isOpen = isPlaceholder(member) || hasModifier(owner, SyntaxKind.AbstractKeyword);
  return member.kind === SyntaxKind.MethodDeclaration && isOpen ? UNKNOWN : [];
}

/** A function that is empty or only throws is there to be replaced. */
export function isPlaceholder({ body }: Parts): boolean {
  if (body?.kind !== SyntaxKind.Block) return false;
  const { statements } = body as Node & { statements?: readonly Node[] };
  return listed(statements).every(({ kind }) => kind === SyntaxKind.ThrowStatement);
}
