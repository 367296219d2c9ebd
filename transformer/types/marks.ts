// The checker forgets an alias of a primitive, and with it the alias's doc tags. So a second, marked program is
// opened, in which they are part of the type. A mark can change what a conditional type decides, which is why only
// constraints are read from that program, and the shape always from the real one.

import { type Node, SyntaxKind } from 'typescript/ast';
import type { Program, Symbol as TsSymbol } from 'typescript/sync';
import { groupBy } from '../group.js';
import type { Overlay } from '../project/overlay.js';
import type { Ask } from '../project/requests.js';
import type { Symbols } from '../project/symbols.js';
import { nameOf } from '../project/syntax.js';
import type { Docs } from './docs.js';
import type { View } from './find.js';
import { Leads } from './leads.js';
import {
  amendmentsFor,
  counterpart,
  type Insertion,
  insertionsFor,
  isMarkable,
  type Mark,
  markNumberOf,
  marksIn,
  OBJECT_TEST,
  withInsertions,
} from './marked-text.js';
import type { Doc } from './model.js';
import { CONSTRAINT_TAG } from './spelling.js';

/**
 * Which marks count. A written type has `all` of them. A type that is inferred from a value has those of `aliases`, and
 * not those of the property or variable that held the value.
 */
export type Reach = 'all' | 'aliases';

/** A longer file is taken to be a generated API without helper types. Parsing it again would double a build's time. */
const MAX_AMENDED_LENGTH = 1_000_000;

interface Found {
  readonly marks: readonly Mark[];
  readonly declarations: ReadonlyMap<Doc, Node>;
  readonly docs: Readonly<Record<Reach, ReadonlySet<Doc>>>;
  readonly insertions: ReadonlyMap<string, Insertion[]>;
  readonly leads: Leads;
  /** The tagged properties of object literals, by name. */
  readonly columns: ReadonlyMap<string | undefined, readonly Mark[]>;
}

/** Nothing is searched or opened before a type needs it. */
export class Marks {
  readonly #program: Program;
  readonly #overlay: Overlay;
  readonly #symbols: Symbols;
  readonly #docs: Docs;
  #found: Found | undefined;
  #view: View | undefined;

  constructor(program: Program, overlay: Overlay, symbols: Symbols, docs: Docs) {
    this.#program = program;
    this.#overlay = overlay;
    this.#symbols = symbols;
    this.#docs = docs;
  }

  /** The doc comments that travel as marks. */
  carried(reach: Reach): ReadonlySet<Doc> {
    return this.#find().docs[reach];
  }

  /** False if a type that is read on this path cannot hold a mark, which spares the marked program. */
  *mayBeIn({
    reach,
    source,
  }: {
    readonly reach: Reach;
    readonly source?: Node | TsSymbol | undefined;
  }): Ask<boolean> {
    const { docs, leads } = this.#find();
    return docs[reach].size > 0 && (!source || (yield* leads.toMark(source)));
  }

  mayBeInFile(path: string): boolean {
    return this.#find().leads.mayBeMarked(path);
  }

  /**
   * The tags on the properties of this name in the values that a type is made from, such as a table's columns. The
   * checker does not remember which of them a row's property came from.
   */
  *onColumns(name: string, source: Node | TsSymbol | undefined): Ask<Doc[]> {
    const { columns, leads } = this.#find();
    const named = columns.get(name) ?? [];
    const values = source && named.length > 0 ? yield* leads.namedBy(source) : new Set<Node>();
    const isInside = (node: Node | undefined): boolean =>
      node !== undefined && (values.has(node) || isInside(node.parent));
    return named.filter(({ declaration }) => isInside(declaration)).map(({ doc }) => doc);
  }

  /** The declaration that a carried doc comment stands on. */
  declarationOf(doc: Doc): Node {
    return this.#find().declarations.get(doc)!;
  }

  /** The doc comments that these properties of a marked type stand for, outermost first. */
  among(properties: readonly TsSymbol[], reach: Reach): Doc[] {
    const { marks, docs } = this.#find();
    const all = properties.flatMap(({ name }) => marks[(markNumberOf(name) ?? 0) - 1]?.doc ?? []);
    return all.filter((doc) => docs[reach].has(doc)).reverse();
  }

  get view(): View {
    return (this.#view ??= this.#open());
  }

  #find(): Found {
    if (this.#found) return this.#found;
    let marks: Mark[] = [];
    const columns: Mark[] = [];
    const insertions = new Map<string, Insertion[]>();
    for (const path of this.#overlay.filesMatching(CONSTRAINT_TAG)) {
      const file = this.#program.getSourceFile(path)!;
      const tagged = marksIn(file, CONSTRAINT_TAG, this.#docs);
      const own = tagged.filter(({ declaration }) => isMarkable(declaration));
      columns.push(...tagged.filter(({ declaration }) => !isMarkable(declaration)));
      if (own.length > 0) insertions.set(path, insertionsFor(file, own, marks.length + 1));
      marks = marks.concat(own);
    }
    const docsOf = (some: readonly Mark[]): Set<Doc> => new Set(some.map(({ doc }) => doc));
    const aliases = marks.filter(({ declaration }) => declaration.kind === SyntaxKind.TypeAliasDeclaration);
    const declarations = new Map(marks.map(({ doc, declaration }) => [doc, declaration]));
    return (this.#found = {
      marks,
      columns: groupBy(columns, ({ declaration }) => nameOf(declaration)),
      declarations,
      insertions,
      leads: new Leads(this.#symbols, this.#overlay, [...declarations.values()]),
      docs: { all: docsOf(marks), aliases: docsOf(aliases) },
    });
  }

  #open(): View {
    const overlay = this.#overlay;
    const insertions = new Map(this.#find().insertions);
    for (const path of overlay.filesMatching(OBJECT_TEST, MAX_AMENDED_LENGTH))
      insertions.set(path, [...amendmentsFor(overlay.text(path)), ...(insertions.get(path) ?? [])]);
    for (const list of insertions.values()) list.sort((a, b) => a.at - b.at);
    const texts = [...insertions].map(
      ([path, list]) => [path, withInsertions(overlay.text(path), list)] as const,
    );
    const program = this.#overlay.open(new Map(texts));
    return {
      checker: program.getProject().checker,
      node: <T extends Node>(real: T): T => {
        const { path } = this.#symbols.sourceOf(real);
        const list = insertions.get(path);
        return list ? (counterpart(real, program.getSourceFile(path)!, list) as T) : real;
      },
    };
  }
}
