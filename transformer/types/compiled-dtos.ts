// A declaration file has no decorators, so those of a compiled DTO are read from the JavaScript beside it. tsc, swc and
// esbuild all write `decorate([…], Dto.prototype, "field", …)`.

import {
  isArrayLiteralExpression,
  isBinaryExpression,
  isCallExpression,
  isImportDeclaration,
  isObjectLiteralExpression,
  isPropertyAccessExpression,
  isPropertyAssignment,
  isVariableDeclaration,
  type Node,
  SyntaxKind,
} from 'typescript/ast';
import type { API } from 'typescript/sync';
import { remembered } from '../memoize.js';
import { isInstalled } from '../project/locate.js';
import type { Packages } from '../project/packages.js';
import { listed, literalValue, nameOf, unwrap } from '../project/syntax.js';
import { nodesIn } from '../project/walk.js';
import { NotConstant } from '../scan/constants.js';

export interface CompiledValidator {
  /** Empty for one that is not class-validator's own, or that cannot be read. */
  readonly name: string;
  readonly given: readonly unknown[];
}

interface Module {
  readonly code: string | undefined;
  /** By `Class.field`. */
  readonly fields: ReadonlyMap<string, readonly CompiledValidator[]>;
}

const UNREADABLE: CompiledValidator = { name: '', given: [] };

/** The decorators of other packages that check or change a value. One from the package's own files may do anything. */
const ACTS_ON_VALUES = /^(?:Is[A-Z]|Transform$)/;

export class CompiledDtos {
  readonly #api: API;
  readonly #packages: Packages;
  readonly #modules = new Map<string, Module | undefined>();

  constructor(api: API, packages: Packages) {
    this.#api = api;
    this.#packages = packages;
  }

  /** Whether the classes in this declaration file may have been compiled with class-validator. */
  mayBeIn(path: string): boolean {
    return remembered(this.#modules, path, () => this.#read(path)) !== undefined;
  }

  validatorsOf(path: string, field: Node): readonly CompiledValidator[] {
    const { code, fields } = this.#modules.get(path)!;
    const name = nameOf(field);
    const found = fields.get(`${nameOf(field.parent)}.${name}`);
    if (found) return found;
    // The class may have been renamed, or compiled in another way, but a decorated field's name is always a string.
    const isOthers = [...fields.keys()].some((key) => key.endsWith(`.${name}`));
    const isNamed = code?.includes(`"${name}"`) || code?.includes(`'${name}'`);
    const hasClass = new RegExp(`\\bclass ${nameOf(field.parent)?.replaceAll('$', '\\$')}\\b`).test(
      code ?? '',
    );
    return code === undefined || (isNamed && !(isOthers && hasClass)) ? [UNREADABLE] : [];
  }

  #read(path: string): Module | undefined {
    const isListed = this.#packages.dependsOn(path, 'class-validator');
    // A package may rely on the app or the workspace's root to install what it imports.
    const mayImport = isListed || !isInstalled(path) || this.#packages.canReach(path, 'class-validator');
    const code = mayImport ? this.#packages.codeBeside(path) : undefined;
    if (!isListed && !code?.includes('class-validator')) return undefined;
    if (!code?.includes('.prototype')) return { code, fields: new Map() };
    const parsed = this.#api.createSourceFile('/compiled.js', code);
    const fields = fieldsIn(nodesIn(parsed.sourceFile));
    parsed.dispose();
    return { code, fields };
  }
}

function fieldsIn(nodes: readonly Node[]): Map<string, CompiledValidator[]> {
  const origins = originsIn(nodes);
  const fields = new Map<string, CompiledValidator[]>();
  for (const call of nodes.filter(isCallExpression)) {
    const [list, target, key] = listed(call.arguments);
    if (!key || !isArrayLiteralExpression(list!) || !isPropertyAccessExpression(target!)) continue;
    if (target.name.text !== 'prototype') continue;
    // Compilers put `_` before the name of a class that refers to itself.
    const owner = target.expression.getText().replace(/^(?:exports\.|_)/, '');
    const validators = listed(list.elements).flatMap((one) => validatorAt(one, origins));
    fields.set(`${owner}.${String(literalValue(key))}`, validators);
  }
  return fields;
}

type Origins = ReadonlyMap<string, { readonly module: string; readonly name: string }>;

/** What each name that is imported or required stands for. */
function originsIn(nodes: readonly Node[]): Origins {
  const origins = new Map<string, { module: string; name: string }>();
  for (const node of nodes) {
    const required =
      isVariableDeclaration(node) &&
      /^[\w$.(]*require\(['"](.*?)['"]/.exec(node.initializer?.getText() ?? '');
    const module = isImportDeclaration(node) ? literalValue(node.moduleSpecifier) : required && required[1];
    if (typeof module !== 'string') continue;
    for (const part of nodesIn(node) as (Node & { propertyName?: Node })[]) {
      const local = nameOf(part);
      if (local) origins.set(local, { module, name: part.propertyName?.getText() ?? local });
    }
  }
  return origins;
}

function validatorAt(decorator: Node, origins: Origins): CompiledValidator[] {
  const call = isCallExpression(decorator) ? decorator : undefined;
  const written = unwrap(call?.expression ?? decorator);
  // CommonJS calls an import as `(0, module.name)(…)`.
  const callee = isBinaryExpression(written) ? written.right : written;
  const [root, member] = callee.getText().split('.');
  const origin = origins.get(root!);
  const name = member ?? origin?.name ?? root!;
  if (origin?.module === 'class-validator') return [{ name, given: listed(call?.arguments).map(valueOf) }];
  if (/^(?:__|_ts_)metadata/.test(name)) return [];
  return !origin || origin.module.startsWith('.') || ACTS_ON_VALUES.test(name) ? [UNREADABLE] : [];
}

function valueOf(node: Node): unknown {
  if (node.kind === SyntaxKind.RegularExpressionLiteral) return regExpAt(node);
  if (node.getText() === 'void 0' || node.getText() === 'undefined') return undefined;
  if (isArrayLiteralExpression(node)) return listed(node.elements).map(valueOf);
  const properties = isObjectLiteralExpression(node) ? listed(node.properties) : undefined;
  if (properties?.every(isPropertyAssignment))
    return Object.fromEntries(properties.map((one) => [nameOf(one), valueOf(one.initializer)]));
  const value = literalValue(node);
  return value === undefined ? new NotConstant(node, 'is no literal') : value;
}

export function regExpAt(literal: Node): RegExp | NotConstant {
  const [, source, flags] = /^\/(.*)\/(\w*)$/s.exec(literal.getText())!;
  try {
    return new RegExp(source!, flags);
  } catch {
    return new NotConstant(literal, 'is no regular expression');
  }
}
