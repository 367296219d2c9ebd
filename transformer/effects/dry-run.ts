import { type Node, SyntaxKind } from 'typescript/ast';
import { walk } from '../project/walk.js';
import type { Parts } from './values.js';

const SEARCHED: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.Identifier,
  SyntaxKind.ThisKeyword,
  SyntaxKind.Parameter,
  SyntaxKind.BindingElement,
  SyntaxKind.Decorator,
  SyntaxKind.TypeLiteral,
]);

/**
 * Whether this code may read the flag `dryRun`: by its name, or by passing on something that holds it. `holders` are
 * the names of such parameters, like the `ToolContext`.
 */
export function mayReadDryRun(code: readonly Node[], holders: readonly string[]): boolean {
  const flags = new Set(['dryRun', 'arguments']);
  const wholes = new Set(holders);
  const uses: Parts[] = [];
  const visit = (node: Parts): boolean => {
    const { kind, name, propertyName, dotDotDotToken } = node;
    if (dotDotDotToken || propertyName?.text === 'dryRun') flags.add(name?.text ?? '');
    if (kind === SyntaxKind.Identifier || kind === SyntaxKind.ThisKeyword) uses.push(node);
    return kind !== SyntaxKind.Decorator && kind !== SyntaxKind.TypeLiteral;
  };
  for (const root of code) walk(root, SEARCHED, visit);
  return uses.some((node) => {
    const parent: Parts = node.parent;
    const text = node.text ?? 'this';
    const isAccess = parent.kind === SyntaxKind.PropertyAccessExpression;
    const isDeclared =
      (parent.name === node || parent.propertyName === node) &&
      !isAccess &&
      parent.kind !== SyntaxKind.ShorthandPropertyAssignment;
    return !isDeclared && (flags.has(text) || (wholes.has(text) && !isAccess));
  });
}
