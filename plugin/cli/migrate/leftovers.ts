// What is left over when the old code goes: constants and imports that nothing uses any more, and comments.

import * as ast from 'typescript/ast';
import type { Node } from 'typescript/ast';
import { groupBy } from '../../../transformer/group.js';
import { listed, nameOf } from '../../../transformer/project/syntax.js';
import { nodesIn } from '../../../transformer/project/walk.js';
import type { Writer } from './function-text.js';
import { isVariableName } from './names.js';
import { isExported, type Plan } from './plan.js';
import { ancestorsOf } from './sites.js';
import { isInside, type Range, rangeOf } from './style.js';
import { type Comments, reachOf, type Replacement } from './tool-text.js';

const isImportBinding = (node: Node): boolean =>
  ast.isImportSpecifier(node) || ast.isNamespaceImport(node) || ast.isImportClause(node);

export class Leftovers {
  readonly #file: ast.SourceFile;
  readonly #writer: Writer;
  /** For each position in the code that goes, the tool that it goes with. */
  readonly #owners: (Plan | undefined)[];
  readonly #comments: Map<Plan | undefined, Range[]>;
  readonly #members: Map<Plan | undefined, Node[]>;
  readonly #carried: Range[];
  readonly #statements: Range[] = [];
  readonly #imports = new Set<Node>();

  constructor(file: ast.SourceFile, plans: readonly Plan[], writer: Writer) {
    this.#file = file;
    this.#writer = writer;
    this.#owners = Array.from({ length: file.end });
    this.#carried = plans.flatMap((plan) => reachOf(plan).carried);
    for (const plan of plans) for (const range of reachOf(plan).removed) this.#give(range, plan);
    const evaluated = new Set(plans.flatMap(({ declarations }) => declarations));
    const uses = this.#usesOf(
      (node) => evaluated.has(node) || isImportBinding(node) || ast.isTypeAliasDeclaration(node),
    );
    // Removing one constant may free those that it was made of.
    for (let count = Infinity; uses.size < count;) {
      count = uses.size;
      for (const [declaration, ranges] of uses) {
        const owners = ranges.map((range) => this.#ownerOf(range));
        if (owners.includes(undefined)) continue;
        uses.delete(declaration);
        this.#remove(declaration, owners[0]!);
      }
    }
    this.#comments = groupBy(writer.style.comments, (comment) => this.#ownerOf(comment));
    this.#members = groupBy(nodesIn(file).filter(ast.isPropertyAssignment), (member) =>
      this.#ownerOf(rangeOf(member)),
    );
  }

  /** The comments of a tool's old code. One that stood at a field of the schema goes to that field. */
  commentsOf(plan: Plan): Comments {
    const { style } = this.#writer;
    const members = this.#members.get(plan) ?? [];
    let left = (this.#comments.get(plan) ?? []).map((comment) => ({
      // A doc comment would become a description, which the model was not given before.
      text: `${style.lifted(comment.start, comment.end).replace(/^\/\*\*(?!\/)/, '/*')}\n`,
      isOfConstant: isInside(comment, this.#statements),
      key: nameOf(memberAt(comment, members, style.opensLine(comment.start)) ?? this.#file),
    }));
    const take = (isWanted: (comment: (typeof left)[number]) => boolean): string => {
      const taken = left.filter(isWanted);
      left = left.filter((comment) => !taken.includes(comment));
      return taken.map(({ text }) => text).join('');
    };
    return {
      at: (path) => take(({ key }) => key === path.at(-1)),
      ofConstants: () => take(({ isOfConstant }) => isOfConstant),
      others: () => take(() => true),
    };
  }

  /** Call it once the new code is written, as that may use an import again. */
  removals(): Replacement[] {
    const { style, names } = this.#writer;
    const isUnused = (node: Node): boolean => this.#imports.has(node) && !names.reused.has(node);
    const imports = this.#file.statements.filter(ast.isImportDeclaration).flatMap((statement): Range[] => {
      const bindings = nodesIn(statement).filter((node) => isImportBinding(node) && nameOf(node));
      if (!bindings.some(isUnused)) return [];
      const hasComment = style.comments.some((comment) => isInside(comment, [rangeOf(statement)]));
      if (bindings.every(isUnused) && !hasComment) return [style.wholeLines(rangeOf(statement))];
      return this.#specifierRanges(bindings.filter(ast.isImportSpecifier), isUnused);
    });
    return [
      ...imports,
      ...joined(this.#statements, this.#file.text).map((range) => style.wholeLines(range)),
    ].map((range) => ({
      ...range,
      text: '',
    }));
  }

  #specifierRanges(specifiers: readonly Node[], isUnused: (node: Node) => boolean): Range[] {
    const { text } = this.#file;
    const last = specifiers.findLast((one) => !isUnused(one));
    return specifiers.filter(isUnused).map((specifier) => {
      const { start, end } = rangeOf(specifier);
      const after = /^[ \t]*,[ \t]*/.exec(text.slice(end))?.[0] ?? '';
      if (this.#writer.style.opensLine(start))
        return this.#writer.style.wholeLines({ start, end: end + after.length });
      if (!last || last.pos > start) return { start, end: end + after.length };
      return { start: start - (/,[ \t]*$/.exec(text.slice(specifier.pos - 1, start))?.[0].length ?? 0), end };
    });
  }

  /** For each declaration of this file that the old code names, all the places that name it. */
  #usesOf(mayGo: (declaration: Node) => boolean): Map<Node, Range[]> {
    const nodes = nodesIn(this.#file);
    const declarations = nodes.filter((node) => mayGo(node) && nameOf(node) && !isExported(node));
    const wanted = new Set(declarations.map(nameOf));
    const uses = new Map<Node, Range[]>();
    for (const name of nodes.filter(isVariableName).filter(({ text }) => wanted.has(text))) {
      if (declarations.includes(name.parent) && nameOf(name.parent) === name.text && !isInitializer(name))
        continue;
      // The checker takes `export { a }` for a declaration of its own.
      const found = ast.isExportSpecifier(name.parent)
        ? declarations.find((one) => nameOf(one) === name.text)
        : this.#writer.project.declarationOf(name, false);
      if (found && declarations.includes(found)) uses.set(found, [...(uses.get(found) ?? []), rangeOf(name)]);
    }
    return uses;
  }

  #ownerOf({ start }: Range): Plan | undefined {
    return this.#owners[start];
  }

  #give(range: Range, owner: Plan): void {
    this.#owners.fill(owner, range.start, range.end);
    for (const part of this.#carried)
      if (isInside(part, [range])) this.#owners.fill(undefined, part.start, part.end);
  }

  #remove(declaration: Node, owner: Plan): void {
    if (isImportBinding(declaration)) return void this.#imports.add(declaration);
    const isVariable = ast.isVariableDeclaration(declaration);
    const statement = isVariable ? ancestorsOf(declaration)[1]! : declaration;
    const isAlone =
      !isVariable || listed((declaration.parent as ast.VariableDeclarationList).declarations).length === 1;
    if (!isAlone || this.#ownerOf(rangeOf(statement))) return;
    const range = { start: this.#writer.style.startWithComments(statement), end: statement.end };
    this.#statements.push(range);
    this.#give(range, owner);
  }
}

/** Neighbours go as one, so that only one of the empty lines around them stays. */
function joined(ranges: readonly Range[], text: string): Range[] {
  const all: Range[] = [];
  for (const { start, end } of ranges.toSorted((a, b) => a.start - b.start)) {
    const isNeighbour = all[0] && text.slice(all.at(-1)!.end, start).trim() === '';
    all.push({ start: isNeighbour ? all.pop()!.start : start, end });
  }
  return all;
}

const isInitializer = (name: Node): boolean =>
  ast.isVariableDeclaration(name.parent) && name.parent.initializer === name;

/** The member that a comment stands above, or inside, or after on the same line. */
function memberAt(comment: Range, members: readonly Node[], opensLine: boolean): Node | undefined {
  const { text } = members[0]?.getSourceFile() ?? { text: '' };
  const before = members.findLast(
    ({ end }) => end <= comment.start && /^[ \t,]*$/.test(text.slice(end, comment.start)),
  );
  if (before && !opensLine) return before;
  return members.findLast(({ pos, end }) => pos <= comment.start && comment.end <= end);
}
