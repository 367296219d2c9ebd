// A bound that the schema takes from a constant, as in `.max(MAX_ROWS)`, names that constant in its doc tag too.

import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { groupBy } from '../../../transformer/group.js';
import type { Project } from './project.js';
import { ancestorsOf } from './sites.js';

export interface Bound {
  readonly value: number;
  /** The argument, if it names a constant that the top of the tool's file can see. */
  readonly name?: Node | undefined;
  /** What that name was read from. */
  readonly declarations?: readonly Node[];
}

export const TAKES_BOUND = /^(?:min|max|length|gte?|lte?|multipleOf|step)$/;

export const IMPLIED_BOUNDS: Readonly<Record<string, number>> = {
  positive: 0,
  negative: 0,
  nonnegative: 0,
  nonpositive: 0,
  nonempty: 1,
};

/** Whether a type at the top of `file` could name this expression in a tag. */
export function isNameable(project: Project, file: ast.SourceFile, node: Node): boolean {
  if (ast.isPropertyAccessExpression(node)) return isNameable(project, file, node.expression);
  if (!ast.isIdentifier(node) || node.getSourceFile() !== file) return false;
  const declaration = project.declarationOf(node, false);
  return (
    declaration?.getSourceFile() === file &&
    !ast.isParameterDeclaration(declaration) &&
    !ancestorsOf(declaration).some((outer) => ast.isBlock(outer) || ast.isModuleBlock(outer))
  );
}

/** JSON Schema has only the values, so a value gets a name only if every bound of that value has the same one. */
export function namesOfBounds(bounds: readonly Bound[]): Map<number, Node> {
  const byValue = [...groupBy(bounds, ({ value }) => value)];
  return new Map(
    byValue.flatMap(([value, same]) => {
      const { name } = same[0]!;
      return name && same.every((one) => one.name?.getText() === name.getText()) ? [[value, name]] : [];
    }),
  );
}
