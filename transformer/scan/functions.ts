// Function tools: `toolify(fn)`, `box.toolify(fn)`, and unmarked functions given to a toolbox.

import {
  type CallExpression,
  isArrayLiteralExpression,
  isArrowFunction,
  isCallExpression,
  isConditionalExpression,
  isExportAssignment,
  isExpressionStatement,
  isFunctionDeclaration,
  isFunctionExpression,
  isSpreadElement,
  isVariableDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { Type } from 'typescript/sync';
import type { FunctionSite } from '../declarations.js';
import { diagnostic } from '../diagnostics/diagnostic.js';
import { type Ask, each } from '../project/requests.js';
import { nameOf, unwrap, userOf } from '../project/syntax.js';
import { type Find, signatureOf, typeAt } from '../types/find.js';
import { initializerOf } from './constants.js';
import { anchorOf, excerpt, idOf, type Scan, spanOf } from './context.js';
import { factoryDoc } from './factories.js';
import { misplaced, readMarkers } from './markers.js';
import type { Callable } from './parameters.js';
import { declarationBehind } from './references.js';
import { callableTool, reportOverloads } from './tools.js';
import { docsBehind, joinedDocs } from './wrapped.js';

const HOLDERS: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.VariableDeclaration,
  SyntaxKind.PropertyAssignment,
  SyntaxKind.PropertyDeclaration,
  SyntaxKind.ExportAssignment,
]);

function isInline(node: Node): boolean {
  return isArrowFunction(node) || isFunctionExpression(node);
}

/** The one signature of a function's type. */
export function* callableOf(scan: Scan, find: Find<Type>, at: Node, name: string): Ask<Callable | undefined> {
  const type = yield* find(scan.types.real);
  const [signature, ...overloads] = type ? yield* type.getCallSignatures.gen() : [];
  const declaration = signature?.declaration?.resolve() as Callable['declaration'] | undefined;
  if (overloads.length > 0) reportOverloads(scan, at, name);
  return declaration && { declaration, signature: signatureOf(find) };
}

export function* scanToolify(
  scan: Scan,
  call: CallExpression,
  role: 'toolify' | 'register',
): Ask<FunctionSite[]> {
  const [body, options] = call.arguments;
  const user = userOf(call);
  if (role === 'toolify' && isExpressionStatement(user)) {
    misplaced(
      scan,
      { role, node: call },
      'returns the tool, and here that is thrown away',
      'Keep the result: `const tool = toolify(…)`.',
    );
    return [];
  }
  const holder = HOLDERS.has(user.kind) ? user : undefined;
  const site = body && (yield* functionSite(scan, body, options, holder, true));
  if (site) return [{ ...site, span: { start: site.span.start, end: call.arguments.at(-1)!.end } }];
  misplaced(
    scan,
    { role, node: call },
    'is neither a decorator nor given a function',
    'Write `toolify(fn, options)`, or `@toolify(options)` on a method or a class.',
  );
  return [];
}

/** An argument of `addTool`, or an element of `tools`. Anything but an unmarked function is left as it is. */
export function* scanAdded(scan: Scan, expression: Node): Ask<FunctionSite[]> {
  const choice = unwrap(expression);
  if (isConditionalExpression(choice))
    return (yield* each([choice.whenTrue, choice.whenFalse], (one) => scanAdded(scan, one))).flat();
  const site = (yield* isUnmarked(scan, expression))
    ? yield* functionSite(scan, expression, undefined, undefined)
    : undefined;
  return site ? [site] : [];
}

/** The value of a `tools` option. */
export function* scanList(scan: Scan, list: Node, isInPlace = true, hops = 0): Ask<FunctionSite[]> {
  const array = unwrap(list);
  if (isConditionalExpression(array))
    return (yield* each([array.whenTrue, array.whenFalse], (one) =>
      scanList(scan, one, isInPlace, hops),
    )).flat();
  if (!isArrayLiteralExpression(array)) {
    const initializer =
      hops < 8 ? initializerOf((yield* declarationBehind(scan, array))?.declaration) : undefined;
    return initializer ? yield* scanList(scan, initializer, false, hops + 1) : [];
  }
  const sites = yield* each(array.elements, function* (element) {
    if (isSpreadElement(element)) return yield* scanList(scan, element.expression, isInPlace, hops + 1);
    if (isInPlace) return yield* scanAdded(scan, element);
    // The array has other users, so it cannot be rewritten.
    if (yield* isUnmarked(scan, element)) {
      const details = {
        reference: excerpt(element),
        problem: 'is an unmarked function in a list that is kept in a variable',
        advice: 'Wrap it in toolify(…), or write the list in place: `tools: [fn]`.',
      };
      scan.report(diagnostic('not_a_tool', scan.symbols.locate(element), details));
    }
    return [];
  });
  return sites.flat();
}

function* isUnmarked(scan: Scan, expression: Node): Ask<boolean> {
  const node = unwrap(expression);
  if (isInline(node)) return true;
  const { declaration } = (yield* declarationBehind(scan, node)) ?? {};
  if (!declaration || isFunctionDeclaration(declaration)) return declaration !== undefined;
  const initializer = initializerOf(declaration);
  if (initializer || !isVariableDeclaration(declaration))
    return initializer !== undefined && isInline(unwrap(initializer));
  return declaration.getSourceFile().isDeclarationFile && declaration.type?.kind === SyntaxKind.FunctionType;
}

/** `holder` is the declaration that keeps the tool. With `isToolified`, the call around `body` gives the tool. */
function* functionSite(
  scan: Scan,
  body: Node,
  options: Node | undefined,
  holder: Node | undefined,
  isToolified = false,
): Ask<FunctionSite | undefined> {
  const { symbols, types } = scan;
  const written = unwrap(body);
  const named = (yield* declarationBehind(scan, written))?.declaration;
  const callable = isInline(written)
    ? { declaration: written as Callable['declaration'] }
    : yield* callableOf(scan, typeAt(written), written, excerpt(written));
  if (!callable) return undefined;

  const markers = { ...(yield* readMarkers(scan, options, [])), place: body };
  const home = holder ?? named ?? written;
  const namer = [holder, named, written].find((node) => node && isDeclared(node));
  const declared = namer && nameOf(namer);
  const name = markers.name ?? {
    value: declared ?? '',
    location: symbols.locate(declared && namer !== named ? (namer as Node & { name: Node }).name : body),
  };
  const call = userOf(body);
  const statement = isExpressionStatement(userOf(call)) ? userOf(call) : undefined;
  const outer = [holder, statement].flatMap((node) => (node && types.docs.of(node)) ?? []);
  const factory = isToolified ? factoryDoc(scan, call) : undefined;
  const behind = yield* docsBehind(scan, written);
  const doc = joinedDocs([...outer, ...behind, ...(factory ? [factory] : [])]);
  const identity = {
    id: idOf(scan, home, isExportAssignment(home) ? 'default' : (declared ?? name.value)),
    name,
    anchor: anchorOf(home),
    aliases: holder && named ? [{ anchor: anchorOf(named) }] : [],
  };
  const maker = unwrap(initializerOf(named) ?? written);
  const wrapping = isCallExpression(maker) ? maker : undefined;
  const tool = yield* callableTool(
    scan,
    identity,
    markers,
    doc,
    { ...callable, wrapping },
    { expression: written },
  );
  return { kind: 'function', span: spanOf(body), body: spanOf(body), tool, live: markers.live };
}

function isDeclared(node: Node): boolean {
  return node.kind !== SyntaxKind.PropertyAccessExpression && nameOf(node) !== undefined;
}
