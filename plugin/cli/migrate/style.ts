// How a file is laid out, so that new code looks like the rest of it. Text is built with `\n` until it is put in.

import { isStringLiteral, type Node, type SourceFile, SyntaxKind } from 'typescript/ast';
import { nodesIn } from '../../../transformer/project/walk.js';

export interface Range {
  readonly start: number;
  readonly end: number;
}

export const rangeOf = (node: Node): Range => ({ start: node.getStart(), end: node.end });

export const isInside = (inner: Range, outers: readonly Range[]): boolean =>
  outers.some(({ start, end }) => start <= inner.start && inner.end <= end);

export const LINE_WIDTH = 80;

/** Stands for a line break inside a template or a string, after which no indentation may be added or taken. */
const FIXED_BREAK = '\uD800';

const LITERAL_TEXT: ReadonlySet<SyntaxKind> = new Set([
  SyntaxKind.StringLiteral,
  SyntaxKind.NoSubstitutionTemplateLiteral,
  SyntaxKind.TemplateHead,
  SyntaxKind.TemplateMiddle,
  SyntaxKind.TemplateTail,
  SyntaxKind.RegularExpressionLiteral,
  SyntaxKind.JsxText,
]);

export class Style {
  readonly unit: string;
  readonly semicolon: string;
  readonly #quote: string;
  readonly #lineEnd: string;
  readonly #text: string;
  readonly #fixedBreaks = new Set<number>();
  /** Every comment of the file, in order. */
  readonly comments: readonly Range[];

  constructor(file: SourceFile) {
    const text = (this.#text = file.text);
    const nodes = nodesIn(file);
    this.unit = /[{([]\r?\n([ \t]+)\S/.exec(text)?.[1] ?? '  ';
    this.semicolon = file.statements.some(({ end }) => text[end - 1] === ';') ? ';' : '';
    this.#quote = nodes.find(isStringLiteral)?.getText()[0] ?? "'";
    this.#lineEnd = /\r?\n/.exec(text)?.[0] ?? '\n';
    const code = text.split('');
    for (const node of nodes.filter(({ kind }) => LITERAL_TEXT.has(kind))) {
      for (const { index } of node.getText().matchAll(/\n/g)) this.#fixedBreaks.add(node.getStart() + index);
      code.fill('_', node.getStart(), node.end);
    }
    this.comments = [...code.join('').matchAll(/\/\/.*|\/\*[^]*?\*\//g)].map(({ 0: comment, index }) => ({
      start: index,
      end: index + comment.length,
    }));
  }

  /** Where a statement begins, with the comments that stand directly on top of it. */
  startWithComments(statement: Node): number {
    let start = statement.getStart();
    for (const comment of this.comments
      .filter((one) => isInside(one, [{ start: statement.pos, end: start }]))
      .toReversed()) {
      if (!this.opensLine(comment.start) || /\n\s*\n/.test(this.#text.slice(comment.end, start))) break;
      start = comment.start;
    }
    return start;
  }

  opensLine(position: number): boolean {
    return this.lineStart(position) + this.indentAt(position).length === position;
  }

  /** A range with its whole lines, if nothing else is on them, and with an empty line that would be left over. */
  wholeLines({ start, end }: Range): Range {
    const [after, blank] = /^[ \t]*\r?\n([ \t]*\r?\n)?/.exec(this.#text.slice(end)) ?? [];
    if (!after || !this.opensLine(start)) return { start, end };
    const first = this.lineStart(start);
    const followsGap = /(?:^|\n\s*\n|\{\r?\n)$/.test(this.#text.slice(Math.max(0, first - 80), first));
    return { start: first, end: end + after.length - (followsGap ? 0 : (blank?.length ?? 0)) };
  }

  /** The indentation of the line that has this position. */
  indentAt(position: number): string {
    return /^[ \t]*/.exec(this.#text.slice(this.lineStart(position), position))![0];
  }

  lineStart(position: number): number {
    return position === 0 ? 0 : this.#text.lastIndexOf('\n', position - 1) + 1;
  }

  /** Where the lines begin, between two positions, that may be indented. */
  lineStarts(start: number, end: number): number[] {
    return [...this.#text.slice(start, end).matchAll(/\n(?!\r?\n)/g)]
      .filter(({ index }) => !this.#fixedBreaks.has(start + index))
      .map(({ index }) => start + index + 1);
  }

  /** The user's code between two positions, less the indentation `base`, for use somewhere else. */
  lifted(start: number, end: number, base = this.indentAt(start)): string {
    return this.#text.slice(start, end).replace(/\r?\n([ \t]*)/g, (whole, indent: string, at: number) => {
      if (this.#fixedBreaks.has(start + at + whole.indexOf('\n'))) return FIXED_BREAK + indent;
      return `\n${indent.startsWith(base) ? indent.slice(base.length) : indent}`;
    });
  }

  textOf(node: Node): string {
    return this.lifted(node.getStart(), node.end);
  }

  /** Built text as it goes into the file. */
  finished(text: string): string {
    return text.replace(/[\n\uD800]/gu, this.#lineEnd);
  }

  /** JSON as code. */
  literal(value: unknown): string {
    if (Array.isArray(value)) return `[${value.map((item) => this.literal(item)).join(', ')}]`;
    if (typeof value === 'object' && value) {
      const members = Object.entries(value).map(([name, item]) => `${this.key(name)}: ${this.literal(item)}`);
      return members[0] ? `{ ${members.join(', ')} }` : '{}';
    }
    const json = JSON.stringify(value);
    if (typeof value !== 'string' || this.#quote === '"' || value.includes("'")) return json;
    return `'${json.slice(1, -1).replace(/\\(.)/g, (escape, next) => (next === '"' ? next : escape))}'`;
  }

  key(name: string): string {
    return isIdentifierName(name) ? name : this.literal(name);
  }

  access(name: string): string {
    return isIdentifierName(name) ? `.${name}` : `[${this.literal(name)}]`;
  }

  /** Items in braces, on one line if that is short. */
  braced(items: readonly string[], width = LINE_WIDTH): string {
    const line = `{ ${items.join(', ')} }`;
    if (line.length <= width && !line.includes('\n')) return line;
    return `{\n${items.map((item) => `${this.unit}${indented(item, this.unit)},\n`).join('')}}`;
  }
}

export const isIdentifierName = (name: string): boolean => /^[a-z_$][\w$]*$/i.test(name);

/** Indents each line but the first and the empty ones. */
export function indented(text: string, indent: string): string {
  return text.replace(/\n(?!\n)/g, `\n${indent}`);
}

export function docComment(lines: readonly string[]): string {
  if (lines.length < 2) return lines[0] ? `/** ${lines[0]} */\n` : '';
  return `/**\n${lines.map((line) => `${` * ${line}`.trimEnd()}\n`).join('')} */\n`;
}

/** `get-sum` as `GetSum`. */
export function pascalCase(name: string): string {
  const words = name.replace(/(?:^|[^a-z\d]+)([a-z\d]?)/gi, (_, first: string) => first.toUpperCase());
  return /^[a-z]/i.test(words) ? words : `Tool${words}`;
}
