// Where the imports of the new code go.

import * as ast from 'typescript/ast';
import { literalValue } from '../../../transformer/project/syntax.js';
import { nodesIn } from '../../../transformer/project/walk.js';
import type { Writer } from './function-text.js';
import { isTypeImport } from './names.js';
import { isInside, type Range, rangeOf, type Style } from './style.js';
import type { Replacement } from './tool-text.js';

const isType = (specifier: string): boolean => specifier.startsWith('type ');

const bare = (specifier: string): string => specifier.replace(/^type /, '');

/** A name joins an import of its module where one stays, and otherwise gets a new line. */
export function importEdits(
  file: ast.SourceFile,
  removals: readonly Range[],
  { names, style }: Writer,
): Replacement[] {
  const edits: Replacement[] = [];
  let lines = '';
  for (const [module, specifiers] of names.needed) {
    const areTypes = specifiers.every(isType);
    const last = file.statements
      .filter(ast.isImportDeclaration)
      .filter((one) => literalValue(one.moduleSpecifier) === module && (areTypes || !isTypeImport(one)))
      .flatMap((one) => nodesIn(one).filter(ast.isImportSpecifier))
      .findLast((one) => !isInside(rangeOf(one), removals));
    if (last) {
      const gap = style.opensLine(last.getStart()) ? `\n${style.indentAt(last.getStart())}` : ' ';
      const written = isTypeImport(last.parent.parent.parent) ? specifiers.map(bare) : specifiers;
      edits.push({ start: last.end, end: last.end, text: written.map((one) => `,${gap}${one}`).join('') });
    } else {
      const clause = areTypes
        ? `type { ${specifiers.map(bare).join(', ')} }`
        : `{ ${specifiers.join(', ')} }`;
      lines += `import ${clause} from ${style.literal(module)}${style.semicolon}\n`;
    }
  }
  return lines ? [...edits, inserted(lines, file, removals, style)] : edits;
}

/** The new imports go after those of other packages, and before those of the project's own files. */
function inserted(
  lines: string,
  file: ast.SourceFile,
  removals: readonly Range[],
  style: Style,
): Replacement {
  const imports = file.statements.filter(ast.isImportDeclaration);
  const last =
    imports.findLast(
      ({ moduleSpecifier }) => !/^(?:[.~#]|@\/)/.test(String(literalValue(moduleSpecifier))),
    ) ?? imports.at(-1);
  if (!last) {
    const start = style.startWithComments(file.statements[0]!);
    return { start, end: start, text: `${lines}\n` };
  }
  const removed = removals.find((range) => isInside(rangeOf(last), [range]));
  // The line is kept whole, with any comment at its end.
  const [rest] = /^[ \t]*(?:\/\/.*|\/\*.*\*\/[ \t]*)?\r?\n/.exec(file.text.slice(last.end)) ?? [];
  const start = removed?.start ?? last.end + (rest?.length ?? 0);
  const keepsGap = removed && /\n\s*\n$/.test(file.text.slice(removed.start, removed.end));
  return { start, end: start, text: `${removed || rest ? '' : '\n'}${lines}${keepsGap ? '\n' : ''}` };
}
