// The names that new code in a file may use, and the imports that it needs.

import * as ast from 'typescript/ast';
import { literalValue } from '../../../transformer/project/syntax.js';
import { nodesIn } from '../../../transformer/project/walk.js';
import { uniqueIn } from '../import/type-text.js';
import { ancestorsOf } from './sites.js';

/** Whether an identifier is the name of a variable or a type, and not that of a property. */
export function isVariableName(node: ast.Node): node is ast.Identifier {
  if (!ast.isIdentifier(node)) return false;
  const { parent } = node;
  const isMember =
    ast.isPropertyAccessExpression(parent) ||
    ast.isPropertyAssignment(parent) ||
    ast.isMethodDeclaration(parent);
  return !isMember || parent.name !== node;
}

export class Names {
  readonly #file: ast.SourceFile;
  readonly #original: ReadonlySet<string>;
  readonly #taken: Set<string>;
  /** By module and exported name, the specifier to import and the name that it binds. */
  readonly #imports = new Map<string, Map<string, { specifier: string; local: string }>>();
  /** The file's own imports that the new code uses. */
  readonly reused = new Set<ast.Node>();

  constructor(file: ast.SourceFile) {
    this.#file = file;
    this.#original = new Set(
      nodesIn(file)
        .filter(isVariableName)
        .map(({ text }) => text),
    );
    this.#taken = new Set(this.#original);
  }

  /** A name that is used nowhere else in the file. */
  unique(wish: string): string {
    return uniqueIn(this.#taken, wish);
  }

  /** A name that hides none of the user's, nor one of `others`. */
  local(wish: string, others: Iterable<string> = []): string {
    return uniqueIn(new Set([...this.#original, ...others]), wish);
  }

  /** The name under which the file has an export of a module. */
  imported(name: string, module: string, kind: 'type' | 'value' = 'value'): string {
    const present = this.#file.statements
      .filter(ast.isImportDeclaration)
      .filter(({ moduleSpecifier }) => literalValue(moduleSpecifier) === module)
      .flatMap((statement) => nodesIn(statement).filter(ast.isImportSpecifier))
      .find((one) => (one.propertyName ?? one.name).text === name && (kind === 'type' || !isTypeOnly(one)));
    if (present) {
      this.reused.add(present);
      return present.name.text;
    }
    const names = this.#imports.get(module) ?? new Map<string, { specifier: string; local: string }>();
    this.#imports.set(module, names);
    if (!names.has(name)) {
      const local = this.unique(name);
      const specifier = `${kind === 'type' ? 'type ' : ''}${name}${local === name ? '' : ` as ${local}`}`;
      names.set(name, { specifier, local });
    }
    return names.get(name)!.local;
  }

  /** By module, the specifiers that the file has to import. */
  get needed(): [module: string, specifiers: string[]][] {
    return [...this.#imports.keys()].sort().map((module) => {
      const names = [...this.#imports.get(module)!].sort(([a], [b]) => a.localeCompare(b, 'en'));
      return [module, names.map(([, { specifier }]) => specifier)];
    });
  }
}

export const isTypeImport = (statement: ast.Node): boolean => /^import\s+type\b/.test(statement.getText());

const isTypeOnly = (specifier: ast.ImportSpecifier): boolean =>
  specifier.isTypeOnly || isTypeImport(ancestorsOf(specifier).at(-1)!);
