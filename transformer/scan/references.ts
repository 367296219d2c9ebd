// Resolves the tools and agents that markers refer to.

import {
  isArrowFunction,
  isBlock,
  isCallExpression,
  isClassLikeDeclaration,
  isElementAccessExpression,
  isFunctionExpression,
  isIdentifier,
  isNewExpression,
  isObjectLiteralExpression,
  isPropertyAccessExpression,
  isPropertyAssignment,
  isReturnStatement,
  isShorthandPropertyAssignment,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { ManifestTool } from '../../runtime/manifest.js';
import type { Target } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import type { Ask } from '../project/requests.js';
import { nameOf, unwrap } from '../project/syntax.js';
import { evaluate, initializerOf } from './constants.js';
import { anchorOf, excerpt, type Scan } from './context.js';

/** What a thunk returns. Gives nothing for any other expression. */
function thunkBody(node: Node): Node | undefined {
  if (!(isArrowFunction(node) || isFunctionExpression(node)) || node.parameters.length > 0) return undefined;
  if (!isBlock(node.body)) return unwrap(node.body);
  const [only] = node.body.statements;
  return only && isReturnStatement(only) && only.expression ? unwrap(only.expression) : undefined;
}

function isName(node: Node): boolean {
  return isIdentifier(node) || isPropertyAccessExpression(node) || isElementAccessExpression(node);
}

/** The declaration that a name stands for, past `const a = b` and `{ a }`, and the last name on the way. */
export function* declarationBehind(
  scan: Scan,
  name: Node,
  hops = 0,
): Ask<{ name: Node; declaration: Node } | undefined> {
  if (!isName(name) || hops > 32) return undefined;
  const symbol = yield* scan.symbols.valueNamed(
    isElementAccessExpression(name) ? name.argumentExpression : name,
  );
  const declaration = symbol?.valueDeclaration?.resolve();
  if (!declaration) return undefined;
  const value = isShorthandPropertyAssignment(declaration)
    ? declaration.name
    : isPropertyAssignment(declaration)
      ? declaration.initializer
      : initializerOf(declaration);
  return (value && (yield* declarationBehind(scan, unwrap(value), hops + 1))) ?? { name, declaration };
}

export function* readTarget(scan: Scan, argument: Node): Ask<Target | undefined> {
  const location = scan.symbols.locate(argument);
  const refuse = (problem: string, advice: string): undefined => {
    scan.report(diagnostic('not_a_tool', location, { reference: excerpt(argument), problem, advice }));
    return undefined;
  };
  const written = unwrap(argument);
  let inThunk = thunkBody(written);
  let found = yield* declarationBehind(scan, inThunk ?? written);
  // A thunk that was given a name.
  const held = !inThunk && found && initializerOf(found.declaration);
  const body = held && thunkBody(unwrap(held));
  if (body && isName(body)) [inThunk, found] = [body, yield* declarationBehind(scan, body)];

  const text = inThunk ? undefined : yield* evaluate(scan.symbols, written);
  if (typeof text === 'string') return { kind: 'name', name: text, location };
  if (!found) {
    return refuse(
      'does not lead to a declaration',
      "Refer to a tool, a class tool, `() => Class.prototype.method`, or a tool's name. If it is a library's, build that first.",
    );
  }
  const { name, declaration } = found;
  let [owners, member] = [[declaration], ''];
  if (declaration.kind === SyntaxKind.MethodDeclaration && isClassLikeDeclaration(declaration.parent)) {
    if (!inThunk)
      return refuse('reads a method before its class exists', `Write \`() => ${excerpt(argument)}\`.`);
    const object = yield* scan.symbols.checker.getTypeAtLocation.gen(
      (name as Node & { expression: Node }).expression,
    );
    const named = (yield* object.getSymbol.gen())?.valueDeclaration?.resolve();
    [owners, member] = [[named ?? declaration.parent, declaration.parent], `.${nameOf(declaration)}`];
  }
  const anchors = owners.map((owner) => anchorOf(owner) + member);
  if (!owners[0]!.getSourceFile().isDeclarationFile) return { kind: 'declared', anchors, location };
  const entry = owners.map((owner) => prebuiltTool(scan, owner, member)).find(Boolean);
  if (entry) return { kind: 'prebuilt', anchors, entry, location };
  return refuse(
    'is not a tool in a manifest of its package',
    'Build that package with Toolwright, and ship toolwright.manifest.json beside its code.',
  );
}

/** The entry, in its library's manifest, of what a declaration file declares. */
export function prebuiltTool(scan: Scan, declaration: Node, member: string): ManifestTool | undefined {
  const manifest = scan.packages.manifestFor(declaration.getSourceFile().fileName);
  return entryOf(manifest?.tools ?? [], declaration, member);
}

/** Of several with the declaration's name, the one whose source's path ends most like the declaration file's. */
export function entryOf<Entry extends { readonly id: string }>(
  entries: readonly Entry[],
  declaration: Node,
  member: string,
): Entry | undefined {
  const name = nameOf(declaration)?.replace(/^_default$/, 'default') ?? 'default';
  const found = entries.filter(({ id }) => id.endsWith(`#${name}${member}`));
  const segments = (path: string): string[] =>
    path
      .replace(/(?:\.d)?\.[cm]?[jt]sx?(?:#[^/]*)?$/, '')
      .split('/')
      .reverse();
  const own = segments(declaration.getSourceFile().fileName);
  const likeness = ({ id }: Entry): number => [...segments(id), '/'].findIndex((one, at) => one !== own[at]);
  return found.toSorted((a, b) => likeness(b) - likeness(a))[0];
}

/** A label for the manifest. The runtime uses the expression itself. */
export function* agentName(scan: Scan, argument: Node): Ask<string> {
  const written = thunkBody(unwrap(argument)) ?? unwrap(argument);
  const text = yield* evaluate(scan.symbols, written);
  if (typeof text === 'string') return text;
  const found = yield* declarationBehind(scan, written);
  let made = unwrap(initializerOf(found?.declaration) ?? written);
  if (isCallExpression(made) && made.arguments[0]) made = unwrap(made.arguments[0]);
  made = thunkBody(made) ?? made;
  const options = isNewExpression(made) ? made.arguments?.[0] : undefined;
  const property =
    options && isObjectLiteralExpression(options)
      ? options.properties.find((one) => nameOf(one) === 'name')
      : undefined;
  const name =
    property && isPropertyAssignment(property)
      ? yield* evaluate(scan.symbols, property.initializer)
      : undefined;
  return typeof name === 'string' ? name : ((found && nameOf(found.declaration)) ?? excerpt(written));
}
