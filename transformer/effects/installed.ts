// The accessors and methods that an object gets from `Object.defineProperty`, or from the decorator of an `accessor`.

import { isDecorator, type Node, SyntaxKind } from 'typescript/ast';
import type { Program } from 'typescript/sync';
import type { Overlay } from '../project/overlay.js';
import { hasModifier, listed, literalValue, nameOf, unwrap } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import type { Flow } from './flow.js';
import { lineageOf, memberOf } from './members.js';
import { classAround, outlineOf } from './outline.js';
import {
  argumentsOf,
  calleeOf,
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
  /** The kind of accessor that it runs as. A method counts as a getter. */
  readonly kind: SyntaxKind;
  readonly code: Value;
}

const { CallExpression, Decorator, GetAccessor, SetAccessor } = SyntaxKind;

const HOLDS_CODE = /\b(?:get|set|function)\b|=>|\bvalue\s*\(|[\w$]\s*\)$/;

function isDefinition(site: Parts): boolean {
  if (site.kind !== CallExpression) return false;
  const { expression, name } = calleeOf(site);
  return /^(?:Object|Reflect)\.definePropert(?:y|ies)$/.test(`${expression?.text}.${name?.text}`);
}

/** The names of the functions around a node. A factory of decorators is called by the outermost. */
function helpersAround(node: Node | undefined): string[] {
  if (!node) return [];
  const name = (node as Parts).body && (nameOf(node) ?? nameOf(node.parent));
  return [...(name ? [name] : []), ...helpersAround(node.parent)];
}

/**
 * The calls of `defineProperty` in a program's own files, the calls and decorators that name a helper which makes one, and
 * the decorators of `accessor` fields. They change objects for code that never imports them.
 */
export function installersIn(program: Program, overlay: Overlay): Node[] {
  const sitesIn = (pattern: RegExp): Parts[] =>
    overlay
      .sourcesMatching(pattern)
      .flatMap((path) => nodesIn<Parts>(program.getSourceFile(path), CallExpression, Decorator));
  const direct = sitesIn(/\.definePropert|\saccessor\s+[#\w$]+\s*[!:;=]/).filter(
    (site) =>
      isDefinition(site) || (isDecorator(site) && hasModifier(site.parent, SyntaxKind.AccessorKeyword)),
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

function definedBy(flow: Flow, call: Node, frame: Frame | undefined): Installed[] {
  const argument = flow.argumentsAt({ node: call, frame });
  const object: Parts | undefined = listed(argumentsOf(call)).map(unwrap)[0];
  const objects = object?.name?.text === 'prototype' ? flow.of(object.expression!, frame) : argument(0);
  if (calleeOf(call).name!.text === 'defineProperty') {
    const keys = argument(1).map((one) => (one.kind === 'written' ? literalValue(one.node) : undefined));
    return keys.flatMap((key) => describedBy(flow, argument(2), objects, key?.toString()));
  }
  return argument(1)
    .filter(isObjectLiteral)
    .flatMap((all) =>
      listed((all.node as Parts).properties)
        .map(nameOf)
        .flatMap((key) => describedBy(flow, memberOf(flow, [all], key), objects, key)),
    );
}

function describedBy(flow: Flow, descriptors: Values, objects: Values, key: string | undefined): Installed[] {
  const part = (name: string): Values => memberOf(flow, descriptors.filter(isObjectLiteral), name);
  return [
    ...[...part('get'), ...part('value').filter(isCode)].map((code) => ({ code, kind: GetAccessor })),
    ...part('set').map((code) => ({ code, kind: SetAccessor })),
  ].map((one) => ({ ...one, objects, key }));
}

/** Where an object is not known, or both are a package's, a key that is the same on both sides decides. */
export function isInstalledOn(flow: Flow, installed: Installed, objects: Values, key?: string): boolean {
  const targets = new Set(installed.objects.flatMap((one) => ('node' in one ? [one.node] : [])));
  if (objects.some((one) => 'node' in one && lineageOf(flow, one.node).some((node) => targets.has(node))))
    return true;
  if (key === undefined || key !== installed.key) return false;
  const isForeign = (values: Values): boolean => values.some(({ kind }) => kind === 'library');
  return (
    [...installed.objects, ...objects].some(isOpaque) || (isForeign(installed.objects) && isForeign(objects))
  );
}
