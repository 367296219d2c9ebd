// What syntax alone says of a function: its calls, its results and its assignments.

import {
  type Decorator,
  isBinaryExpression,
  isClassLikeDeclaration,
  isDecorator,
  isElementAccessExpression,
  type Node,
  NodeFlags,
  SyntaxKind,
} from 'typescript/ast';
import { groupBy } from '../group.js';
import { memoize } from '../memoize.js';
import { hasModifier, listed, literalValue, modifiersOf, nameOf, unwrap } from '../project/syntax.js';
import { nodesIn, walk } from '../project/walk.js';
import { FORWARDS } from './table.js';
import { argumentsOf, dottedNameOf, FUNCTIONS, isFunction, type Parts } from './values.js';

export interface Outline {
  /** In source order. Those of a nested function count when it is called or handed on. */
  readonly calls: readonly Node[];
  /** Where it reads or assigns one property or many, which may run an accessor. */
  readonly uses: readonly Node[];
  /** What it returns or yields. */
  readonly results: readonly Node[];
  /** Functions that run with no call in sight: one stored in `request.onload`, or a getter of an object that it makes. */
  readonly handlers: readonly Node[];
  /** The declarations of each name that it declares. */
  readonly locals: ReadonlyMap<string | undefined, readonly Node[]>;
}

export const CALLS: ReadonlySet<SyntaxKind> = new Set([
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

/** Whether a callee may stand for the function before its dot, as `save.call` does and `Reflect.apply` does not. */
export function isForward({ kind, name, expression }: Parts): boolean {
  return (
    kind === SyntaxKind.PropertyAccessExpression &&
    FORWARDS.has(name!.text!) &&
    expression!.text !== 'Reflect'
  );
}

export function isAssignment(node: Node): node is Node & { left: Node; right: Node } {
  return isBinaryExpression(node) && ASSIGNMENTS.has(node.operatorToken.kind);
}

export function isAppend(node: Node): node is Node & { left: Node; right: Node } {
  return isBinaryExpression(node) && node.operatorToken.kind === SyntaxKind.PlusEqualsToken;
}

const USES: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.PropertyAccessExpression,
  SyntaxKind.ElementAccessExpression,
  SyntaxKind.SpreadAssignment,
]);

const OUTLINED: ReadonlySet<SyntaxKind> = new Set([
  ...CALLS,
  ...DECLARATIONS,
  ...FUNCTIONS,
  ...USES,
  SyntaxKind.ReturnStatement,
  SyntaxKind.YieldExpression,
]);

/** The outline of a class is that of the initializers of its fields. */
export const outlineOf = memoize((owner: Parts): Outline => {
  const { body } = owner;
  const calls: Node[] = [];
  const handlers: Node[] = [];
  const uses: Node[] = [];
  const results: Node[] = body && body.kind !== SyntaxKind.Block ? [body] : [];
  const roots: (Node | undefined)[] = [body];
  const declared: Parts[] = owner.kind === SyntaxKind.FunctionExpression ? [owner] : [];
  const declareParameter = (node: Parts): void => {
    declared.push(node);
    roots.push(node.initializer);
    if (isUse(node)) uses.push(node);
    listed(node.name?.elements).forEach(declareParameter);
  };
  listed(owner.parameters).forEach(declareParameter);
  for (const member of listed(owner.members)) {
    if (member.kind === SyntaxKind.PropertyDeclaration && !isStatic(member)) roots.push(member.initializer);
    else if (isCalledByLanguage(member)) handlers.push(member);
  }
  const visit = (node: Parts): boolean => {
    const { kind } = node;
    if (DECLARATIONS.has(kind)) declared.push(node);
    if (CALLS.has(kind)) calls.push(node);
    else if (isUse(node)) uses.push(node);
    else if (kind === SyntaxKind.ReturnStatement || kind === SyntaxKind.YieldExpression) {
      if (node.expression) results.push(node.expression);
    } else if (isFunction(node)) {
      if (isHandler(node) || isCalledByLanguage(node)) handlers.push(node);
      return false;
    }
    return !isClassLikeDeclaration(node);
  };
  for (const root of roots) walk(root, OUTLINED, visit);
  const locals = groupBy(declared, ({ name }) => name?.text);
  return { calls: calls.sort((a, b) => a.end - b.end), uses, results, handlers, locals };
});

function isUse({ kind, parent }: Parts): boolean {
  return kind === SyntaxKind.BindingElement
    ? parent.kind === SyntaxKind.ObjectBindingPattern
    : USES.has(kind);
}

/** The name of a method or an accessor, or of the property that holds a function. */
export function memberNameOf({ kind, parent, name, body }: Parts): Parts | undefined {
  if (!body || kind === SyntaxKind.FunctionDeclaration) return undefined;
  return parent.kind === SyntaxKind.PropertyAssignment ? (parent as Parts).name : name;
}

/** Whether code that copies or sends an object runs this member of it: a public getter, or `toJSON`. */
export function isReader(node: Parts): boolean {
  const name = memberNameOf(node);
  if (!name || (node.kind !== SyntaxKind.GetAccessor && name.text !== 'toJSON')) return false;
  const { PrivateIdentifier, PrivateKeyword, ProtectedKeyword, StaticKeyword } = SyntaxKind;
  return (
    name.kind !== PrivateIdentifier && !hasModifier(node, PrivateKeyword, ProtectedKeyword, StaticKeyword)
  );
}

/** `using`, `for…of`, `await`, templates and `JSON.stringify` call these, so they count where their object is made. */
function isCalledByLanguage(node: Parts): boolean {
  const name = memberNameOf(node);
  if (!name) return false;
  if (isReader(node)) return true;
  return name.kind === SyntaxKind.ComputedPropertyName
    ? /^\[Symbol\.(?:async)?(?:dispose|iterator)\]$/i.test(name.getText())
    : name.text === 'then' || name.text === 'toString';
}

function isHandler({ parent }: Node): boolean {
  const target: Parts | undefined = isAssignment(parent) ? parent.left : undefined;
  return (
    target?.kind === SyntaxKind.PropertyAccessExpression && target.expression!.kind !== SyntaxKind.ThisKeyword
  );
}

function isStatic(member: Node): boolean {
  return member.forEachChild(({ kind }) => kind === SyntaxKind.StaticKeyword) === true;
}

/** The `right` of a `+=` is the whole expression. */
type Assignment = { readonly left: Node; readonly right: Node };

const assignmentsIn = memoize((scope: Node) => {
  const found: (Assignment & { readonly target: string })[] = [];
  const assign = (left: Parts, right: Node): void => {
    const node: Parts = unwrap(left);
    // Each name in a pattern gets the whole right side, which is no text and no function, and so counts as unknown.
    const parts = [
      ...listed(node.elements),
      ...listed(node.properties).map((one) => one.initializer ?? one.name ?? one),
    ];
    if (parts.length > 0) return parts.forEach((part) => assign(part, right));
    const key = isElementAccessExpression(node)
      ? String(literalValue(node.argumentExpression) ?? ANY_KEY)
      : node.kind === SyntaxKind.PropertyAccessExpression && node.name!.text;
    if (!key) return void found.push({ target: node.getText(), left, right });
    found.push({ target: `.${key}`, left, right });
    store(node.expression!, key, { left, right });
  };
  const store = (object: Node, key: string, assignment: Assignment): void => {
    const owner: Parts = unwrap(object);
    const holders = [owner.getText(), ...(owner.name ? [`.${owner.name.text}`] : [])];
    for (const holder of holders)
      found.push({ target: `${holder}.${key}`, ...assignment }, { target: `${holder}.`, ...assignment });
  };
  for (const node of nodesIn<Parts>(scope, SyntaxKind.BinaryExpression, SyntaxKind.CallExpression)) {
    if (isAssignment(node)) assign(node.left, node.right);
    else if (isAppend(node)) assign(node.left, node);
    else if (node.kind === SyntaxKind.CallExpression && dottedNameOf(node) === 'Object.assign') {
      const [left, ...sources] = argumentsOf(node);
      for (const right of sources)
        found.push({ target: MERGED + unwrap(left!).getText(), left: left!, right });
    } else if (
      node.kind === SyntaxKind.CallExpression &&
      /^(?:push|unshift)$/.test(node.expression!.name?.text ?? '')
    ) {
      const left = node.expression!.expression!;
      for (const right of listed(argumentsOf(node))) store(left, ANY_KEY, { left, right });
    }
  }
  return groupBy(found, ({ target }) => target);
});

/** Stands for a key that is computed, and for the place of an element that is pushed. */
export const ANY_KEY = '*';

const MERGED = '...';

/** What `Object.assign` copies into the variable `target` within `scope`. */
export function mergesInto(target: string, scope: Node): readonly Assignment[] {
  return assignmentsTo(MERGED + target, scope);
}

/**
 * The assignments within `scope` whose left side is written as `target`. `.key` means that key of any object, and
 * `object.` means every key of that one.
 */
export function assignmentsTo(target: string, scope: Node): readonly Assignment[] {
  return assignmentsIn(scope).get(target) ?? [];
}

const identifiersIn = memoize((scope: Node) =>
  groupBy(nodesIn<Parts>(scope, SyntaxKind.Identifier), ({ text }) => text),
);

/** All the calls of a function that is not exported and is only ever called by its name. Any other gives nothing. */
export const callersOf = memoize((owner: Node): readonly Node[] | undefined => {
  const isVariable = owner.parent.kind === SyntaxKind.VariableDeclaration;
  if (!isVariable && owner.kind !== SyntaxKind.FunctionDeclaration) return undefined;
  const [declaration, statement] = isVariable ? [owner.parent, owner.parent.parent.parent] : [owner, owner];
  if (hasModifier(statement, SyntaxKind.ExportKeyword)) return undefined;
  const named = identifiersIn(scopeOf(declaration)).get(nameOf(declaration)) ?? [];
  const uses = named.filter(({ parent }) => parent !== declaration);
  const isCalled = (use: Node): boolean => isCall(use.parent) && (use.parent as Parts).expression === use;
  return uses.length > 0 && uses.every(isCalled) ? uses.map(({ parent }) => parent) : undefined;
});

/** Those of a function or a class. A method also has those of its class, and of the subclass that it was read from. */
export function decoratorsAround(code: Node, self?: Node): Decorator[] {
  const member = code.parent.kind === SyntaxKind.PropertyDeclaration ? code.parent : code;
  const owners = isClassLikeDeclaration(member.parent) ? [member.parent, self ?? member.parent] : [];
  return [...new Set([member, ...owners])].flatMap(modifiersOf).filter(isDecorator);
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
 * The parameter or local variable that an identifier in an expression means, or its file if nothing nearer declares the
 * name. Gives nothing where that is not certain.
 */
export function binderOf(identifier: Parts): Node | undefined {
  const { text } = identifier;
  let isInBlock = false;
  for (let node = identifier.parent; ; node = node.parent) {
    const { kind } = node;
    if (kind === SyntaxKind.SourceFile) return isInBlock ? undefined : node;
    if (kind === SyntaxKind.Decorator || kind === SyntaxKind.ClassStaticBlockDeclaration) return undefined;
    isInBlock ||= BLOCKS.has(kind);
    if (!FUNCTIONS.has(kind)) continue;
    let nearest: { readonly declaration: Node; readonly scope: Node } | undefined;
    for (const declaration of outlineOf(node).locals.get(text) ?? []) {
      const scope = blockOf(declaration);
      if (!scope) return undefined;
      const isVisible = scope.pos <= identifier.pos && identifier.end <= scope.end;
      if (isVisible && (!nearest || scope.pos > nearest.scope.pos)) nearest = { declaration, scope };
    }
    if (nearest) return nearest.declaration;
    isInBlock = false;
  }
}

/** Where a parameter, `const` or `let` can be seen. In JavaScript a variable may be an import, which takes the checker. */
function blockOf(declaration: Node): Node | undefined {
  const { kind, parent } = declaration;
  if (kind === SyntaxKind.BindingElement) return blockOf(parent.parent);
  if (kind === SyntaxKind.Parameter || parent.kind === SyntaxKind.CatchClause) return parent;
  if (kind !== SyntaxKind.VariableDeclaration || parent.flags & NodeFlags.JavaScriptFile) return undefined;
  if (!(parent.flags & NodeFlags.BlockScoped)) return undefined;
  if (parent.parent.kind !== SyntaxKind.VariableStatement) return parent.parent;
  const block = parent.parent.parent;
  return block.kind === SyntaxKind.CaseClause || block.kind === SyntaxKind.DefaultClause
    ? block.parent
    : block;
}
