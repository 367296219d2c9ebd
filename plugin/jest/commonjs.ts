// What a module needs to run as CommonJS in Jest, and TypeScript does not do.

import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import MagicString from 'magic-string';
import { type Node, SyntaxKind } from 'typescript/ast';
import { isMetaProperty } from 'typescript/ast/is';
import type { API } from 'typescript/sync';
import { hoistMocks, MAY_MOCK } from './hoist.js';

/** Gives nothing if the source will do as it is. */
export function forCommonJs(api: API, path: string, source: string): MagicString | undefined {
  if (!MAY_MOCK.test(source) && !source.includes('import.meta')) return undefined;
  const text = new MagicString(source);
  const parsed = api.createSourceFile(path, source);
  replaceImportMeta(text, parsed.sourceFile, path);
  hoistMocks(text, parsed.sourceFile);
  parsed.dispose();
  return text.hasChanged() ? text : undefined;
}

/** TypeScript leaves `import.meta` in CommonJS, where it is a syntax error. */
function replaceImportMeta(text: MagicString, file: Node, path: string): void {
  const meta = JSON.stringify({ url: pathToFileURL(path).href, filename: path, dirname: dirname(path) });
  const visit = (node: Node): void => {
    // A bare parenthesis would continue a line before it that has no semicolon.
    if (isMetaProperty(node) && node.keywordToken === SyntaxKind.ImportKeyword)
      text.update(node.getStart(), node.end, `Object(${meta})`);
    else node.forEachChild(visit);
  };
  visit(file);
}
