// What syntax alone says of a function: its calls, its results and its assignments.

import {
  isBinaryExpression,
  isClassLikeDeclaration,
  type Node,
  type SourceFile,
  SyntaxKind,
} from 'typescript/ast';
import { groupBy } from '../group.js';
import { memoize } from '../memoize.js';
import { listed, unwrap } from '../project/syntax.js';
import { isFunction, type Parts } from './values.js';

export interface Outline {
  /** In source order. Those of a nested function count when it is called or handed on. */
  readonly calls: readonly Node[];
  /** The properties that it reads, where its file has a getter of that name. */
  readonly reads: readonly Node[];
  /** What it returns or yields. */
  readonly results: readonly Node[];
  /** Functions that it stores in a property, such as `request.onload`, where anyone may call them. */
  readonly handlers: readonly Node[];
  /** Each name that it declares: with its parameter, or with nothing where only the checker knows the scope. */
  readonly locals: ReadonlyMap<string, Node | undefined>;
}

const CALLS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.CallExpression,
  SyntaxKind.NewExpression,
  SyntaxKind.TaggedTemplateExpression,
]);

const DECLARATIONS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.VariableDeclaration,
  SyntaxKind.BindingElement,
  SyntaxKind.FunctionDeclaration,
  SyntaxKind.ClassDeclaration,
  SyntaxKind.ClassExpression,
  SyntaxKind.EnumDeclaration,
]);

const ASSIGNMENTS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.EqualsToken,
  SyntaxKind.QuestionQuestionEqualsToken,
  SyntaxKind.BarBarEqualsToken,
]);

export const isCall = ({ kind }: Node): boolean => CALLS.has(kind);

export function isAssignment(node: Node): node is Node & { left: Node; right: Node } {
  return isBinaryExpression(node) && ASSIGNMENTS.has(node.operatorToken.kind);
}

/** Visits each node, and its children unless told not to. It has a stack of its own, as code may nest deeply. */
export function walk(roots: readonly (Node | undefined)[], visit: (node: Parts) => boolean | void): void {
  const stack = roots.filter((root) => root !== undefined);
  const push = (child: Node): void => void stack.push(child);
  for (let node = stack.pop(); node; node = stack.pop()) if (visit(node) !== false) node.forEachChild(push);
}

const gettersIn = memoize(
  ({ text }: SourceFile) =>
    new Set(Array.from(text.matchAll(/\bget\s+(#?[\w$]+)\s*\(/g), ([, name]) => name)),
);

/** The outline of a class is that of the initializers of its fields. */
export const outlineOf = memoize((owner: Parts): Outline => {
  const { body } = owner;
  const calls: Node[] = [];
  const handlers: Node[] = [];
  const reads: Node[] = [];
  const getters = gettersIn(owner.getSourceFile());
  const results: Node[] = body && body.kind !== SyntaxKind.Block ? [body] : [];
  const roots: (Node | undefined)[] = [body];
  const locals = new Map<string, Node | undefined>();
  const declare = (node: Parts, isParameter: boolean): void => {
    const name = node.name?.text;
    if (name !== undefined) locals.set(name, isParameter && !locals.has(name) ? node : undefined);
  };
  if (owner.kind === SyntaxKind.FunctionExpression) declare(owner, false);
  const declareParameter = (node: Parts): void => {
    declare(node, true);
    roots.push(node.initializer);
    listed(node.name?.elements).forEach(declareParameter);
  };
  listed(owner.parameters).forEach(declareParameter);
  for (const member of listed(owner.members))
    if (member.kind === SyntaxKind.PropertyDeclaration && !isStatic(member)) roots.push(member.initializer);
  walk(roots, (node) => {
    const { kind } = node;
    if (DECLARATIONS.has(kind)) declare(node, false);
    if (CALLS.has(kind)) calls.push(node);
    else if (kind === SyntaxKind.PropertyAccessExpression) {
      if (getters.size > 0 && getters.has(node.name!.text!)) reads.push(node);
    } else if (kind === SyntaxKind.ReturnStatement || kind === SyntaxKind.YieldExpression) {
      if (node.expression) results.push(node.expression);
    } else if (isFunction(node)) {
      if (isHandler(node)) handlers.push(node);
      return false;
    }
    return !isClassLikeDeclaration(node);
  });
  return { calls: calls.sort((a, b) => a.end - b.end), reads, results, handlers, locals };
});

function isHandler({ parent }: Node): boolean {
  const target: Parts | undefined = isAssignment(parent) ? parent.left : undefined;
  return (
    target?.kind === SyntaxKind.PropertyAccessExpression && target.expression!.kind !== SyntaxKind.ThisKeyword
  );
}

function isStatic(member: Node): boolean {
  return member.forEachChild(({ kind }) => kind === SyntaxKind.StaticKeyword) === true;
}

type Assignment = { readonly left: Node; readonly right: Node };

const assignmentsIn = memoize((scope: Node) => {
  const found: Assignment[] = [];
  walk([scope], (node) => {
    if (isAssignment(node)) found.push(node);
  });
  return groupBy(found, ({ left }) => unwrap(left).getText());
});

/** The assignments within `scope` whose left side is written as `target`. */
export function assignmentsTo(target: string, scope: Node): readonly Assignment[] {
  return assignmentsIn(scope).get(target) ?? [];
}

/** The function or the file that a node is in. */
export function scopeOf({ parent }: Node): Node {
  return isFunction(parent) || parent.kind === SyntaxKind.SourceFile ? parent : scopeOf(parent);
}

export function classAround({ parent }: Node): Node | undefined {
  if (!parent || parent.kind === SyntaxKind.SourceFile) return undefined;
  return isClassLikeDeclaration(parent) ? parent : classAround(parent);
}

/** Outside any function, these may declare a name. */
const BLOCKS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.Block,
  SyntaxKind.ModuleBlock,
  SyntaxKind.CaseBlock,
  SyntaxKind.ForStatement,
  SyntaxKind.ForInStatement,
  SyntaxKind.ForOfStatement,
  SyntaxKind.ClassExpression,
  SyntaxKind.EnumDeclaration,
]);

/**
 * The parameter that an identifier in an expression means, or its file if nothing nearer declares the name. Gives
 * nothing where that is not certain.
 */
export function binderOf(identifier: Parts): Node | undefined {
  let isInBlock = false;
  for (let node = identifier.parent; ; node = node.parent) {
    if (node.kind === SyntaxKind.SourceFile) return isInBlock ? undefined : node;
    if (node.kind === SyntaxKind.Decorator || node.kind === SyntaxKind.ClassStaticBlockDeclaration)
      return undefined;
    isInBlock ||= BLOCKS.has(node.kind);
    if (!isFunction(node)) continue;
    const { locals } = outlineOf(node);
    if (locals.has(identifier.text!)) return locals.get(identifier.text!);
    isInBlock = false;
  }
}
