// The accessors and methods that an object is given outside its declaration: by `Object.defineProperty`, by an assignment
// when a module loads, or by the decorator of an `accessor`.

import { isDecorator, type Node, SyntaxKind } from 'typescript/ast';
import type { Program } from 'typescript/sync';
import type { Overlay } from '../project/overlay.js';
import { hasModifier, listed, literalValue, nameOf, unwrap } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import type { Flow } from './flow.js';
import { lineageOf, memberOf } from './members.js';
import { classAround, isAssignment, outlineOf, scopeOf } from './outline.js';
import {
  argumentsOf,
  calleeOf,
  dottedNameOf,
  type Frame,
  frameFor,
  given,
  isCode,
  isObjectLiteral,
  isOpaque,
  type Parts,
  UNKNOWN,
  type Value,
  type Values,
} from './values.js';

export interface Installed {
  readonly objects: Values;
  /** Absent where it may be any. */
  readonly key: string | undefined;
  /** Whether it is a getter, a setter or a method. */
  readonly kind: SyntaxKind;
  readonly code: Value;
}

const { BinaryExpression, CallExpression, Decorator, GetAccessor, MethodDeclaration, SetAccessor } =
  SyntaxKind;

/** A statement at the start of a line is taken to run when its module loads. */
const MAY_INSTALL =
  /\.definePropert|Object\.create\((?!null\))|\saccessor\s+[#\w$]+\s*[!:;=]|\.prototype(?:\.[\w$]+ ?=[^=]|,)|(?:^|; ?)(?:[\w$]+(?:\.[\w$]+)+ ?=[^=]|Object\.assign\()/m;

const HOLDS_CODE = /\b(?:get|set|function)\b|=>|\bvalue\s*\(|[\w$]\s*\)$/;

function isDefinition(site: Parts): boolean {
  return (
    site.kind === CallExpression &&
    /^(?:Object|Reflect)\.(?:definePropert(?:y|ies)|create)$/.test(dottedNameOf(site)) &&
    argumentsOf(site).length > 1
  );
}

/** The object that an assignment or `Object.assign` changes, if that happens as the module loads or to a prototype. */
function patchedBy(site: Parts): Parts | undefined {
  const object: Parts | undefined = isAssignment(site)
    ? literalValue(site.right) === undefined
      ? (unwrap(site.left) as Parts).expression
      : undefined
    : site.kind === CallExpression && dottedNameOf(site) === 'Object.assign'
      ? argumentsOf(site)[0]
      : undefined;
  const isEarly = scopeOf(site).kind === SyntaxKind.SourceFile || object?.name?.text === 'prototype';
  return isEarly ? object : undefined;
}

/** A class stands for its prototype. */
function objectsAt(flow: Flow, expression: Node, frame: Frame | undefined): Values {
  const object: Parts = unwrap(expression);
  return flow.of(object.name?.text === 'prototype' ? object.expression! : object, frame);
}

/** The names of the functions around a node. A factory of decorators is called by the outermost. */
function helpersAround(node: Node | undefined): string[] {
  if (!node) return [];
  const name = (node as Parts).body && (nameOf(node) ?? nameOf(node.parent));
  return [...(name ? [name] : []), ...helpersAround(node.parent)];
}

/**
 * The places in a program's own files that install a member, with the calls and decorators that name a helper which calls
 * `defineProperty`. They change objects for code that never imports them.
 */
export function installersIn(program: Program, overlay: Overlay): Node[] {
  const sitesIn = (pattern: RegExp, ...kinds: SyntaxKind[]): Parts[] =>
    overlay
      .sourcesMatching(pattern)
      .flatMap((path) => nodesIn<Parts>(program.getSourceFile(path), CallExpression, Decorator, ...kinds));
  const direct = sitesIn(MAY_INSTALL, BinaryExpression).filter((site) =>
    isDecorator(site)
      ? hasModifier(site.parent, SyntaxKind.AccessorKeyword)
      : isDefinition(site) || patchedBy(site),
  );
  const helpers = new Set(
    direct.filter((site) => isDefinition(site) && HOLDS_CODE.test(site.getText())).flatMap(helpersAround),
  );
  if (helpers.size === 0) return direct;
  const namesHelper = (site: Parts): boolean => {
    const callee: Parts =
      isDecorator(site) && site.expression.kind === CallExpression ? site.expression : site;
    return helpers.has((calleeOf(callee).name ?? calleeOf(callee)).text!);
  };
  const anyHelper = new RegExp([...helpers].map((name) => name.replace(/\W/g, '\\$&')).join('|'));
  return [...new Set([...direct, ...sitesIn(anyHelper).filter(namesHelper)])];
}

export function installedBy(flow: Flow, site: Parts): Installed[] {
  if (isDefinition(site)) return definedBy(flow, site, undefined);
  const patched = patchedBy(site);
  if (patched) return assignedBy(flow, site, objectsAt(flow, patched, undefined));
  const decorated = isDecorator(site) ? classAround(site) : undefined;
  const argument = decorated ? given(UNKNOWN) : flow.argumentsAt({ node: site, frame: undefined });
  const helpers = flow.of(site.expression!, undefined).filter(isCode);
  return helpers.flatMap((helper) => {
    const frame = frameFor(helper, argument);
    const found = nodesIn<Parts>(helper.node, CallExpression)
      .filter(isDefinition)
      .flatMap((call) => definedBy(flow, call, frame));
    if (!decorated) return found;
    const objects: Values = [{ kind: 'instance', node: decorated }];
    const results = outlineOf(helper.node).results.flatMap((result) => flow.of(result, frame));
    const member = site.parent === decorated ? undefined : (site.parent as Parts).name?.text;
    return [...found, ...describedBy(flow, results, objects, member)].map((one) => ({
      ...one,
      objects,
      key: one.key ?? member,
    }));
  });
}

function assignedBy(flow: Flow, site: Parts, all: Values): Installed[] {
  // `memberOf` follows what a literal's own file assigns to it, and with the arguments of each call.
  const objects = all.filter(
    (one) => !isObjectLiteral(one) || one.node.getSourceFile() !== site.getSourceFile(),
  );
  const methods = (key: string | undefined, values: Values): Installed[] =>
    values.filter(isCode).map((code) => ({ objects, key, kind: MethodDeclaration, code }));
  if (objects.length === 0) return [];
  if (isAssignment(site))
    return methods((unwrap(site.left) as Parts).name?.text, flow.of(site.right, undefined));
  const sources = listed(argumentsOf(site))
    .slice(1)
    .flatMap((source) => flow.of(source, undefined));
  return entriesOf(flow, sources).flatMap(([key, values]) => methods(key, values));
}

function entriesOf(flow: Flow, objects: Values): [key: string | undefined, values: Values][] {
  return objects.filter(isObjectLiteral).flatMap((object) =>
    listed((object.node as Parts).properties)
      .map(nameOf)
      .map((key): [string | undefined, Values] => [key, memberOf(flow, [object], key)]),
  );
}

function definedBy(flow: Flow, call: Node, frame: Frame | undefined): Installed[] {
  const argument = flow.argumentsAt({ node: call, frame });
  const how = calleeOf(call).name!.text;
  const objects = objectsAt(flow, how === 'create' ? call : argumentsOf(call)[0]!, frame);
  if (how === 'defineProperty') {
    const keys = argument(1).map((one) => (one.kind === 'written' ? literalValue(one.node) : undefined));
    return keys.flatMap((key) => describedBy(flow, argument(2), objects, key?.toString()));
  }
  return entriesOf(flow, argument(1)).flatMap(([key, descriptors]) =>
    describedBy(flow, descriptors, objects, key),
  );
}

function describedBy(flow: Flow, descriptors: Values, objects: Values, key: string | undefined): Installed[] {
  const part = (name: string): Values => memberOf(flow, descriptors.filter(isObjectLiteral), name);
  return [
    ...part('value')
      .filter(isCode)
      .map((code) => ({ code, kind: MethodDeclaration })),
    ...part('get').map((code) => ({ code, kind: GetAccessor })),
    ...part('set').map((code) => ({ code, kind: SetAccessor })),
  ].map((one) => ({ ...one, objects, key }));
}

/**
 * `access` is given where a key is read or assigned. The same key then also decides between objects that are not known,
 * unless the checker finds that key in no type of the project.
 */
export function isInstalledOn(
  flow: Flow,
  installed: Installed,
  objects: Values,
  access?: { readonly object: Node; readonly key?: string | undefined },
): boolean {
  const targets = new Set(installed.objects.flatMap((one) => ('node' in one ? [one.node] : [])));
  if (objects.some((one) => 'node' in one && lineageOf(flow, one.node).some((node) => targets.has(node))))
    return true;
  if (access?.key === undefined || access.key !== installed.key) return false;
  const isForeign = (values: Values): boolean => values.some(({ kind }) => kind === 'library');
  if (isForeign(installed.objects) && isForeign(objects)) return true;
  if (![...installed.objects, ...objects].some(isOpaque)) return false;
  const { names } = flow;
  return (
    names.isAny(access.object) || names.propertiesAt(access.object, (name) => name === access.key).length > 0
  );
}
