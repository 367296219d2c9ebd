// Follows a change from a file's imports, through its statements, to the names that it declares.
// Names are compared as words, in comments too, since a doc tag may name a constant. So a statement may be taken for
// reached when it is not, which costs only time.

import {
  isBinaryExpression,
  isCallExpression,
  isExportAssignment,
  isExportDeclaration,
  isImportDeclaration,
  isVariableStatement,
  type Node,
  type SourceFile,
  SyntaxKind,
} from 'typescript/ast';
import { groupBy } from '../group.js';
import { memoize } from '../memoize.js';
import { hasModifier, listed } from './syntax.js';
import { nodesIn } from './walk.js';

export const EVERY_NAME = 'every name';

/** The names of a file whose meaning may have changed. */
export type Reached = ReadonlySet<string> | typeof EVERY_NAME;

/** The parts that statements, their clauses and their specifiers may have. */
type Parts = Node & {
  readonly [Part in 'name' | 'propertyName' | 'importClause' | 'exportClause' | 'namedBindings']?: Parts;
} & { readonly elements?: readonly Parts[]; readonly text?: string };

/**
 * `imported` has what is reached in the file that each of `file.imports` names. Gives nothing if the file uses none
 * of that.
 */
export function namesReached(
  file: SourceFile,
  imported: readonly (Reached | undefined)[],
): Reached | undefined {
  // JavaScript and JSX have ways to import, export and use a name that no statement shows.
  if (!/\.[cm]?ts$/.test(file.fileName)) return EVERY_NAME;
  const names = new Set<string>();
  const statements = new Set<Parts>();
  for (const [index, specifier] of listed<Node>(file.imports).entries()) {
    const theirs = imported[index];
    if (!theirs) continue;
    const statement = listed<Node>(file.statements).find(
      ({ pos, end }) => pos <= specifier.pos && specifier.pos < end,
    );
    const isLink = statement && (isImportDeclaration(statement) || isExportDeclaration(statement));
    const linked = isLink ? namesLinked(statement, theirs) : [];
    if (!statement || linked === EVERY_NAME) return EVERY_NAME;
    for (const name of linked) names.add(name);
    if (!isLink) statements.add(statement);
  }
  if (names.size + statements.size === 0) return undefined;

  const { mentions, privateNames } = indexOf(file);
  const reach = (statement: Parts): void => {
    for (const name of namesChangedBy(statement, privateNames)) names.add(name);
  };
  statements.forEach(reach);
  for (const name of names) {
    for (const { statement } of mentions.get(name) ?? []) {
      if (statements.has(statement)) continue;
      statements.add(statement);
      reach(statement);
    }
  }
  const isWhole = (one: Node): boolean => isExportAssignment(one) && Boolean(one.isExportEquals);
  return listed<Node>(file.statements).some(isWhole) ? EVERY_NAME : names;
}

/** The names under which an import or a re-export takes what is reached in the other file. */
function namesLinked(link: Parts, theirs: Reached): Iterable<string> | typeof EVERY_NAME {
  const { importClause, exportClause } = link;
  if (isExportDeclaration(link) && !exportClause) return theirs;
  const bindings = importClause?.namedBindings ?? exportClause;
  // A default import may stand for the whole module.
  const isReached = (name: string): boolean =>
    theirs === EVERY_NAME || name === 'default' || theirs.has(name);
  const named = listed(bindings?.elements).filter((one) => isReached((one.propertyName ?? one.name)!.text!));
  return [importClause, bindings, ...named].flatMap((one) => one?.name?.text ?? []);
}

/** For each word, the statements that mention it; and the names that the file declares without `export`. */
const indexOf = memoize((file: SourceFile) => {
  const statements = listed<Parts>(file.statements).flatMap((statement): readonly Parts[] => {
    if (isImportDeclaration(statement)) return [];
    if (!isExportDeclaration(statement)) return [statement];
    return statement.moduleSpecifier ? [] : listed((statement as Parts).exportClause?.elements);
  });
  const mentions = statements.flatMap((statement) =>
    Array.from(new Set(wordsOf(statement)), (word) => ({ word, statement })),
  );
  const isPrivateCode = (one: Node): boolean =>
    (isVariableStatement(one) || one.kind === SyntaxKind.FunctionDeclaration) &&
    !hasModifier(one, SyntaxKind.ExportKeyword);
  return {
    mentions: groupBy(mentions, ({ word }) => word),
    privateNames: new Set(statements.filter(isPrivateCode).flatMap(namesDeclaredBy)),
  };
});

/**
 * Besides what a statement declares, it changes what it assigns to, and the private functions that it calls, since
 * the effects of a tool are followed back to assignments and to callers. Code outside any declaration may narrow or
 * widen the type of all that it mentions.
 */
const namesChangedBy = memoize((statement: Parts, privateNames: ReadonlySet<string>): readonly string[] => {
  const declared = namesDeclaredBy(statement);
  if (declared.length === 0) return wordsOf(statement);
  return [
    ...declared,
    ...wordsOf(statement).filter((word) => privateNames.has(word)),
    ...nodesIn(statement, SyntaxKind.CallExpression, SyntaxKind.BinaryExpression)
      .flatMap(targetsOf)
      .flatMap(wordsOf),
  ];
});

function namesDeclaredBy(statement: Parts): string[] {
  if (isExportAssignment(statement)) return ['default'];
  if (isVariableStatement(statement))
    return listed(statement.declarationList.declarations).flatMap(({ name }) => wordsOf(name));
  const name = statement.name?.text;
  return name === undefined ? [] : [name];
}

function targetsOf(node: Node): readonly Node[] {
  if (isCallExpression(node))
    return (node.expression as Parts).name?.text === 'assign' ? listed(node.arguments).slice(0, 1) : [];
  if (!isBinaryExpression(node)) return [];
  const { kind } = node.operatorToken;
  return kind >= SyntaxKind.FirstAssignment && kind <= SyntaxKind.LastAssignment ? [node.left] : [];
}

function wordsOf(node: Node): string[] {
  return (
    node
      .getSourceFile()
      .text.slice(node.pos, node.end)
      .match(/[\p{ID_Continue}$]+/gu) ?? []
  );
}
