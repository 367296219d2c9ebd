// Signs that the function which a member is declared with is not the one that runs.

import { isClassLikeDeclaration, type Node, type SourceFile, SyntaxKind } from 'typescript/ast';
import { memoize } from '../memoize.js';
import { hasModifier, listed, nameOf } from '../project/syntax.js';
import type { Parts } from './values.js';

const extendedIn = memoize(
  ({ text }: SourceFile) =>
    new Set(
      Array.from(text.matchAll(/\b(?:extends|implements)\s+(?:[\w$]+\.)*([\w$]+)/g), ([, name]) => name),
    ),
);

/**
 * For the method of an object whose own class is not known, as when it is injected. Other files are not searched for
 * subclasses, because a file is scanned again only when something that it uses has changed.
 */
export function mayBeOverridden(member: Node, use: Node): boolean {
  const owner = member.parent;
  if (member.kind !== SyntaxKind.MethodDeclaration || !isClassLikeDeclaration(owner)) return false;
  if (hasModifier(member, SyntaxKind.StaticKeyword, SyntaxKind.PrivateKeyword)) return false;
  return (
    isPlaceholder(member) ||
    hasModifier(owner, SyntaxKind.AbstractKeyword) ||
    [member, use].some((node) => extendedIn(node.getSourceFile()).has(nameOf(owner)))
  );
}

/** A function that is empty or only throws is there to be replaced. */
export function isPlaceholder({ body }: Parts): boolean {
  if (body?.kind !== SyntaxKind.Block) return false;
  const { statements } = body as Node & { statements?: readonly Node[] };
  return listed(statements).every(({ kind }) => kind === SyntaxKind.ThrowStatement);
}
