// Finds, by syntax alone, the places in a file that may involve this package.

import {
  type CallExpression,
  type ClassLikeDeclaration,
  type Identifier,
  isCallExpression,
  isClassLikeDeclaration,
  isDecorator,
  isIdentifier,
  isImportDeclaration,
  isPropertyAccessExpression,
  type Node,
  type SourceFile,
  SyntaxKind,
} from 'typescript/ast';
import { aliasesIn } from '../project/candidates.js';
import { listed, literalValue, nameOf, unwrap } from '../project/syntax.js';
import { nodesIn, walk } from '../project/walk.js';
import { extendsClause } from './lineage.js';
import { ROLE_NAMES } from './roles.js';
import { isInstanceMethod } from './toolsets.js';

export interface Mentions {
  readonly classes: Set<ClassLikeDeclaration>;
  /** The classes that extend another. */
  readonly subclasses: ClassLikeDeclaration[];
  /** On something that can be neither a tool nor a toolset. */
  readonly strayDecorators: Node[];
  readonly calls: CallExpression[];
  /** Where `toolify` may be handed on and not called, as in `functions.map(toolify)`. */
  readonly values: Node[];
  /** The properties named `tools`. */
  readonly lists: Node[];
  /** The specifiers that import this package. */
  readonly imports: Node[];
}

const PACKAGE_NAMES: ReadonlySet<unknown> = new Set(['toolwright', 'toolwright-runtime']);

const SEARCHED: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.Decorator,
  SyntaxKind.ClassDeclaration,
  SyntaxKind.ClassExpression,
  SyntaxKind.CallExpression,
  SyntaxKind.PropertyAssignment,
  SyntaxKind.ShorthandPropertyAssignment,
]);

const HANDED_ON = /\btoolify(?:\s*\)|\.(?:call|apply)\b)|\(\s*[\w.]*toolify\s*,/;

function handedOnIn({ expression: callee, arguments: given }: CallExpression): Node[] {
  const receiver =
    isPropertyAccessExpression(callee) && /^(?:call|apply)$/.test(callee.name.text)
      ? [callee.expression]
      : [];
  return [...receiver, ...listed(given)].filter((one) => /^[\w.]*\btoolify$/.test(one.getText()));
}

export function mentionsIn(file: SourceFile): Mentions {
  const found: Mentions = {
    classes: new Set(),
    subclasses: [],
    strayDecorators: [],
    calls: [],
    values: [],
    lists: [],
    imports: [],
  };
  const imported = new Set<string>();
  for (const statement of listed(file.statements).filter(isImportDeclaration)) {
    for (const { text } of nodesIn<Identifier>(statement.importClause, SyntaxKind.Identifier))
      imported.add(text);
    if (PACKAGE_NAMES.has(literalValue(statement.moduleSpecifier)))
      found.imports.push(statement.moduleSpecifier);
  }
  const aliases = new Set(aliasesIn(file.text, [...imported]));
  const mayBeOurs = (callee: Node): boolean => {
    if (isIdentifier(callee))
      return imported.has(callee.text) || aliases.has(callee.text) || ROLE_NAMES.has(callee.text);
    if (!isPropertyAccessExpression(callee)) return false;
    return (
      ROLE_NAMES.has(callee.name.text) ||
      (isIdentifier(callee.expression) && imported.has(callee.expression.text))
    );
  };

  const mayHandOn = HANDED_ON.test(file.text);
  walk(file, SEARCHED, (node) => {
    if (isDecorator(node)) {
      const owner = isInstanceMethod(node.parent) ? node.parent.parent : node.parent;
      if (isClassLikeDeclaration(owner)) found.classes.add(owner);
      else found.strayDecorators.push(node);
    } else if (isClassLikeDeclaration(node)) {
      if (extendsClause(node)) found.subclasses.push(node);
    } else if (isCallExpression(node)) {
      if (mayBeOurs(unwrap(node.expression))) found.calls.push(node);
      if (mayHandOn) found.values.push(...handedOnIn(node));
    } else if (nameOf(node) === 'tools') found.lists.push(node);
  });
  return found;
}
