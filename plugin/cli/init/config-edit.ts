// Edits to config files that are code. Each gives nothing where the place is not plain to see.

import { resolve } from 'node:path';
import MagicString from 'magic-string';
import {
  isArrayLiteralExpression,
  isArrowFunction,
  isBinaryExpression,
  isCallExpression,
  isExportAssignment,
  isExpressionStatement,
  isIdentifier,
  isImportDeclaration,
  isObjectLiteralExpression,
  isPropertyAssignment,
  isSpreadAssignment,
  isVariableStatement,
  type Node,
  type ObjectLiteralExpression,
  type SourceFile,
} from 'typescript/ast';
import { API } from 'typescript/sync';
import { nameOf, unwrap } from '../../../transformer/project/syntax.js';

/** A list of plugins in a config, by its dotted path, and the entry point of the plugin that belongs in it. */
export interface PluginList {
  readonly at: string;
  readonly host: string;
  /** What the plugin is imported as. */
  readonly name: string;
}

/** A config, or each of an array of them, with the plugin first in a list. */
export function withPlugin(
  path: string,
  original: string,
  { at, host, name }: PluginList,
): string | undefined {
  return edit(path, original, (file, text, exported) => {
    const value = configValue(file, exported);
    const configs = value && isArrayLiteralExpression(value) ? [...value.elements] : [value];
    addImport(
      file,
      text,
      `import ${name} from 'toolwright/${host}';`,
      `const ${name} = require('toolwright/${host}').default;`,
    );
    return (
      configs.length > 0 &&
      configs.every((config) => addToList(text, plainObject(file, config), at.split('.'), `${name}()`))
    );
  });
}

/** The properties that lead along a path to a list with one item. */
export function listAt([key, ...rest]: readonly string[], item: string): string {
  return `${key}: ${rest.length > 0 ? `{ ${listAt(rest, item)} }` : `[${item}]`}`;
}

function addToList(
  text: MagicString,
  object: ObjectLiteralExpression | undefined,
  keys: readonly string[],
  item: string,
): boolean {
  if (!object) return false;
  const property = object.properties.find((one) => nameOf(one) === keys[0]);
  if (!property) {
    addProperty(text, object, listAt(keys, item));
    return true;
  }
  if (!isPropertyAssignment(property)) return false;
  const value = property.initializer;
  if (keys.length > 1)
    return isObjectLiteralExpression(value) && addToList(text, withoutSpread(value), keys.slice(1), item);
  if (!isArrayLiteralExpression(value)) return false;
  const [first] = value.elements;
  text.appendLeft(first?.getStart() ?? value.end - 1, first ? `${item}, ` : item);
  return true;
}

/** Jest's config with the preset, unless it has one or a transform, which the user has to weigh. */
export function withPreset(path: string, original: string): string | undefined {
  return edit(path, original, (file, text, exported) => {
    const config = plainObject(file, exported);
    if (!config || config.properties.some((one) => /^(?:preset|transform|projects)$/.test(nameOf(one) ?? '')))
      return false;
    addProperty(text, config, "preset: 'toolwright'");
    return true;
  });
}

/** A config whose export goes through the function of that name. */
export function wrapExport(
  path: string,
  original: string,
  name: string,
  specifier: string,
): string | undefined {
  return edit(path, original, (file, text, exported) => {
    text.appendLeft(exported.getStart(), `${name}(`).appendLeft(exported.end, ')');
    addImport(
      file,
      text,
      `import { ${name} } from '${specifier}';`,
      `const { ${name} } = require('${specifier}');`,
    );
    return true;
  });
}

/** A config that exports an object by name, with that name replaced by what `write` makes of it. */
export function replaceExport(
  path: string,
  original: string,
  write: (name: string) => string,
): string | undefined {
  return edit(path, original, (file, text, exported) => {
    const value = isIdentifier(exported) && initializerOf(file, exported.text);
    if (!value || !isObjectLiteralExpression(unwrap(value))) return false;
    const statement = isExportAssignment(exported.parent) ? exported.parent : exported;
    text.update(exported.getStart(), statement.end, write(exported.text).replaceAll('\n', newlineOf(file)));
    return true;
  });
}

function edit(
  path: string,
  original: string,
  change: (file: SourceFile, text: MagicString, exported: Node) => boolean,
): string | undefined {
  const api = new API();
  try {
    const file = api.createSourceFile(resolve(path), original).sourceFile;
    const assigned = file.statements
      .filter(isExpressionStatement)
      .map(({ expression }) => expression)
      .filter(isBinaryExpression)
      .findLast(({ left }) => left.getText() === 'module.exports')?.right;
    const exported = file.statements.find(isExportAssignment)?.expression ?? assigned;
    const text = new MagicString(original);
    return exported && change(file, text, exported) ? text.toString() : undefined;
  } finally {
    api.close();
  }
}

function addProperty(text: MagicString, object: ObjectLiteralExpression, property: string): void {
  const [first] = object.properties;
  const gap = first ? /^\s*/.exec(text.original.slice(first.pos))![0] : ' ';
  text.appendLeft(object.getStart() + 1, `${gap}${property}${first ? ',' : ' '}`);
}

function addImport(file: SourceFile, text: MagicString, asModule: string, asCommonJs: string): void {
  const newline = newlineOf(file);
  const line = file.statements.some(isExportAssignment) ? asModule : asCommonJs;
  const last = file.statements.findLast(isImportDeclaration);
  const start = file.statements.find((statement) => !/^['"]use /.test(statement.getText()))!;
  if (last) text.appendLeft(last.end, newline + line);
  else text.appendLeft(start.getStart(file, true), line + newline + newline);
}

function newlineOf(file: SourceFile): string {
  return file.text.includes('\r\n') ? '\r\n' : '\n';
}

function plainObject(file: SourceFile, exported: Node | undefined): ObjectLiteralExpression | undefined {
  const config = configValue(file, exported);
  return config && isObjectLiteralExpression(config) ? withoutSpread(config) : undefined;
}

/** A spread may bring a property of its own, which a new one would replace. */
function withoutSpread(object: ObjectLiteralExpression): ObjectLiteralExpression | undefined {
  return object.properties.some(isSpreadAssignment) ? undefined : object;
}

/** Past `defineConfig(…)`, `() => (…)` and a `const` of the same file. */
function configValue(file: SourceFile, expression: Node | undefined, hops = 0): Node | undefined {
  if (!expression || hops > 4) return undefined;
  const node = unwrap(expression);
  if (isArrowFunction(node)) return configValue(file, node.body, hops + 1);
  if (isCallExpression(node))
    return node.arguments.length === 1 ? configValue(file, node.arguments[0], hops + 1) : undefined;
  return isIdentifier(node) ? configValue(file, initializerOf(file, node.text), hops + 1) : node;
}

function initializerOf(file: SourceFile, name: string): Node | undefined {
  return file.statements
    .filter(isVariableStatement)
    .flatMap(({ declarationList }) => [...declarationList.declarations])
    .find((variable) => nameOf(variable) === name)?.initializer;
}
