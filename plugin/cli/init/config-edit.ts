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

/** A bundler's config file with the plugin first in `plugins`. Gives nothing where the place is not plain to see. */
export function withPlugin(path: string, original: string, specifier: string): string | undefined {
  const mark = original.startsWith('\uFEFF') ? '\uFEFF' : '';
  const api = new API();
  try {
    const edited = edit(
      api.createSourceFile(resolve(path), original.slice(mark.length)).sourceFile,
      specifier,
    );
    return edited && mark + edited;
  } finally {
    api.close();
  }
}

function edit(file: SourceFile, specifier: string): string | undefined {
  const exported = file.statements.find(isExportAssignment)?.expression;
  const assigned = file.statements
    .filter(isExpressionStatement)
    .map(({ expression }) => expression)
    .filter(isBinaryExpression)
    .find(({ left }) => left.getText() === 'module.exports')?.right;
  const config = configObject(file, exported ?? assigned);
  // A spread may bring plugins of its own, which a new property would replace.
  if (!config || config.properties.some(isSpreadAssignment)) return undefined;

  const text = new MagicString(file.text);
  const newline = file.text.includes('\r\n') ? '\r\n' : '\n';
  const plugins = config.properties.find((property) => nameOf(property) === 'plugins');
  if (!plugins) {
    const [first] = config.properties;
    const gap = first ? /^\s*/.exec(file.text.slice(first.pos))![0] : ' ';
    text.appendLeft(config.getStart() + 1, `${gap}plugins: [toolwright()]${first ? ',' : ' '}`);
  } else if (isPropertyAssignment(plugins) && isArrayLiteralExpression(plugins.initializer)) {
    const [first] = plugins.initializer.elements;
    text.appendLeft(
      first?.getStart() ?? plugins.initializer.end - 1,
      first ? 'toolwright(), ' : 'toolwright()',
    );
  } else {
    return undefined;
  }
  const line = exported
    ? `import toolwright from '${specifier}';`
    : `const toolwright = require('${specifier}').default;`;
  const last = file.statements.findLast(isImportDeclaration);
  const start = file.statements.find((statement) => !/^['"]use /.test(statement.getText()))!;
  if (last) text.appendLeft(last.end, newline + line);
  else text.appendLeft(start.getStart(file, true), line + newline + newline);
  return text.toString();
}

/** Past `defineConfig(…)`, `() => (…)` and a `const` of the same file. */
function configObject(
  file: SourceFile,
  expression: Node | undefined,
  hops = 0,
): ObjectLiteralExpression | undefined {
  if (!expression || hops > 4) return undefined;
  const node = unwrap(expression);
  if (isObjectLiteralExpression(node)) return node;
  if (isArrowFunction(node)) return configObject(file, node.body, hops + 1);
  if (isCallExpression(node))
    return node.arguments.length === 1 ? configObject(file, node.arguments[0], hops + 1) : undefined;
  if (!isIdentifier(node)) return undefined;
  const variables = file.statements
    .filter(isVariableStatement)
    .flatMap(({ declarationList }) => [...declarationList.declarations]);
  return configObject(
    file,
    variables.find((variable) => nameOf(variable) === node.text)?.initializer,
    hops + 1,
  );
}
