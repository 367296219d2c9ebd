// The getters and setters that run where a property is read or assigned.

import { isBinaryExpression, type Node, SyntaxKind } from 'typescript/ast';
import type { Program } from 'typescript/sync';
import { isDeclarationFile } from '../project/candidates.js';
import type { Overlay } from '../project/overlay.js';
import type { Names } from './names.js';
import type { Parts } from './values.js';

const ACCESSOR = /\b[gs]et\s+(#?[\w$]+)\s*\(/g;

export interface Access {
  readonly use: Node;
  readonly accessor: Node;
}

export class Accessors {
  readonly #program: Program;
  readonly #overlay: Overlay;
  readonly #names: Names;
  #declared: ReadonlySet<string> | undefined;

  constructor(program: Program, overlay: Overlay, names: Names) {
    this.#program = program;
    this.#overlay = overlay;
    this.#names = names;
  }

  /** The checker is asked only about a property that has the name of an accessor in the project's source. */
  runBy(uses: readonly Parts[]): Access[] {
    if (uses.length === 0) return [];
    const declared = (this.#declared ??= this.#search());
    if (declared.size === 0) return [];
    const likely = uses.filter(({ propertyName, name }) => declared.has((propertyName ?? name)!.text!));
    return likely.flatMap((use) => this.#accessesAt(use));
  }

  #accessesAt(use: Parts): Access[] {
    const isElement = use.kind === SyntaxKind.BindingElement;
    const meaning = isElement ? this.#names.ofElement(use) : this.#names.of(use);
    const kinds = kindsRunBy(use);
    const nodes = meaning?.kind === 'declared' ? meaning.nodes : [];
    return nodes.filter(({ kind }) => kinds.includes(kind)).map((accessor) => ({ use, accessor }));
  }

  #search(): Set<string> {
    const paths = this.#program
      .getSourceFileNames()
      .filter((path) => !path.includes('/node_modules/') && !isDeclarationFile(path));
    return new Set(
      paths.flatMap((path) => Array.from(this.#overlay.text(path).matchAll(ACCESSOR), ([, name]) => name!)),
    );
  }
}

function kindsRunBy(use: Node): SyntaxKind[] {
  const { parent } = use;
  const operator =
    isBinaryExpression(parent) && parent.left === use
      ? parent.operatorToken.kind
      : (parent as { operator?: SyntaxKind }).operator;
  if (operator === SyntaxKind.EqualsToken) return [SyntaxKind.SetAccessor];
  const isUpdate =
    operator === SyntaxKind.PlusPlusToken ||
    operator === SyntaxKind.MinusMinusToken ||
    (operator !== undefined &&
      operator >= SyntaxKind.FirstAssignment &&
      operator <= SyntaxKind.LastAssignment);
  return isUpdate ? [SyntaxKind.GetAccessor, SyntaxKind.SetAccessor] : [SyntaxKind.GetAccessor];
}
