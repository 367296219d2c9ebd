// `jest.mock` must run before the imports that it replaces. Jest leaves it to the transformer to move it there.

import type MagicString from 'magic-string';
import type { Node, SourceFile, Statement } from 'typescript/ast';
import {
  isBlock,
  isCallExpression,
  isExpressionStatement,
  isImportDeclaration,
  isPropertyAccessExpression,
  isSourceFile,
  isStringLiteral,
} from 'typescript/ast/is';

const METHODS = ['mock', 'unmock', 'deepUnmock', 'enableAutomock', 'disableAutomock'];

export const MAY_MOCK = new RegExp(`\\.\\s*(?:${METHODS.join('|')})\\s*[(<]`);

/** Moves each such call to the top of its block, after the import of `jest`. */
export function hoistMocks(text: MagicString, file: SourceFile): void {
  const names = jestNames(file.statements);
  const visit = (node: Node): void => {
    // A call is moved whole, with its factory as it is.
    if (isExpressionStatement(node) && isMock(node.expression, names)) return;
    node.forEachChild(visit);
    if (!isBlock(node) && !isSourceFile(node)) return;
    const mocks = node.statements.filter(
      (one) => isExpressionStatement(one) && isMock(one.expression, names),
    );
    if (mocks.length > 0) moveUp(text, node.statements, [...node.statements.filter(importsJest), ...mocks]);
  };
  visit(file);
}

function moveUp(text: MagicString, statements: readonly Statement[], moved: readonly Statement[]): void {
  const inPlace = moved.findIndex((statement, at) => statement !== statements[at]);
  if (inPlace === -1) return;
  const top = statements[inPlace]!.getStart();
  for (const statement of moved.slice(inPlace)) {
    // A statement may lack its semicolon, and now has another neighbour.
    text.appendLeft(statement.end, ';');
    if (statement.getStart() !== top) text.move(statement.getStart(), statement.end, top);
  }
}

function importsJest(node: Node): boolean {
  return (
    isImportDeclaration(node) &&
    isStringLiteral(node.moduleSpecifier) &&
    node.moduleSpecifier.text === '@jest/globals'
  );
}

/** `jest`, and what an import of `@jest/globals` calls it. */
function jestNames(statements: readonly Statement[]): string[] {
  const renamed = statements.filter(importsJest).flatMap((statement) => {
    const [, alias, namespace] = /\bjest\s+as\s+([\w$]+)|\*\s*as\s+([\w$]+)/.exec(statement.getText()) ?? [];
    return alias ?? (namespace ? `${namespace}.jest` : []);
  });
  return ['jest', ...renamed];
}

/** Such as `jest.mock('a')`, or `jest.mock('a').unmock('b')`. */
function isMock(node: Node, names: readonly string[]): boolean {
  if (!isCallExpression(node) || !isPropertyAccessExpression(node.expression)) return false;
  const { expression: owner, name } = node.expression;
  return METHODS.includes(name.text) && (names.includes(owner.getText()) || isMock(owner, names));
}
