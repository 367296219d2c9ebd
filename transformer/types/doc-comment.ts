// Doc comments are read from the text. The parser drops one that shares a line with the token before it, and
// splits a `@pattern` at each `@`.

import type { Location, Source } from '../source.js';
import { type Doc, type DocTag, UNREAD } from './model.js';
import { knownName, nearMiss, respelled } from './spelling.js';
import { CONSTRAINTS } from './tags.js';

/** The usual case: nothing but a short comment without tags, on a line of its own. */
const ONE_PLAIN_LINE = /^[ \t]*[\r\n]\s*\/\*\*([^*@\r\n/][^*@\r\n]*)\*\/\s*$/;

const textOf = ({ source, start, end }: Location): string => source.text.slice(start, end);

const isDoc = (comment: Location): boolean => /^\/\*\*(?!\/)/.test(textOf(comment));

/** What the comments say in the trivia from `start` to `end`, where a declaration begins. */
export function docBefore(source: Source, start: number, end: number): Doc | undefined {
  const trivia = source.text.slice(start, end);
  if (!trivia.includes('/**') && !trivia.includes('@')) return undefined;
  const line = ONE_PLAIN_LINE.exec(trivia);
  if (line) return { description: line[1]!.trim(), tags: [] };
  const comments: Location[] = [];
  for (const { 0: comment, index } of trivia.matchAll(/\/\/.*|\/\*[^]*?\*\//g)) {
    const trailsSibling =
      start > 0 &&
      !/[({]/.test(source.text[start - 1]!) &&
      !/[\r\n]/.test(trivia.slice(0, index + comment.length)) &&
      /[\r\n]/.test(trivia.slice(index + comment.length));
    if (!trailsSibling) comments.push({ source, start: start + index, end: start + index + comment.length });
  }
  const stack = lastStack(comments);
  const docs = stack.map(parse);
  const strays = comments.flatMap((comment) => (stack.includes(comment) ? [] : unreadIn(comment)));
  if (docs.length <= 1 && strays.length === 0) return docs[0];
  return {
    description: docs.findLast(({ description }) => description)?.description ?? '',
    tags: [...docs.flatMap(({ tags }) => tags), ...strays],
  };
}

const BLOCK = String.raw`/\*(?:(?!\*/)[^])*\*/`;

/** A comment that ends the line, that stands before the separator, or that nothing follows in its brackets. */
const TRAILING = new RegExp(
  String.raw`[,;]?[ \t]*(?://.*|/\*(?:(?!\*/).)*\*/(?=[,;]?[ \t]*[\r\n]))|\s*${BLOCK}(?=\s*,)|[,;]?\s*${BLOCK}(?=\s*[)}\]])`,
  'y',
);

/** The constraints in a comment that follows a declaration and precedes no other, where no editor reads it either. */
export function unreadAfter(source: Source, end: number): DocTag[] {
  TRAILING.lastIndex = end;
  return TRAILING.test(source.text) ? unreadBetween(source, end, TRAILING.lastIndex) : [];
}

/** The constraints in the comments of a span that holds no declaration. */
export function unreadBetween(source: Source, start: number, end: number): DocTag[] {
  // A string is matched so that what looks like a comment inside it is passed over.
  const tokens = source.text.slice(start, end).matchAll(/\/\/.*|\/\*[^]*?\*\/|(['"`])(?:\\.|(?!\1).)*\1/g);
  return [...tokens].flatMap(({ 0: text, 1: quote, index }) =>
    quote ? [] : unreadIn({ source, start: start + index, end: start + index + text.length }),
  );
}

/** The last doc comment, and those that stand directly on top of it. */
function lastStack(comments: readonly Location[]): Location[] {
  const stack: Location[] = [];
  for (const comment of comments.filter(isDoc).toReversed()) {
    const gap = stack[0] ? comment.source.text.slice(comment.end, stack[0].start) : '';
    // A file's header is no part of the declaration that follows it.
    const isHeader =
      stack[0] && /@(format\s*\*|license|file|module|typedef|packageDoc)/.test(textOf(comment));
    if (isHeader || !/^[ \t]*\r?\n?[ \t]*$/.test(gap)) break;
    stack.unshift(comment);
  }
  return stack;
}

function unreadIn(comment: Location): DocTag[] {
  const text = textOf(comment);
  // A line comment with more in front of its tag is prose, or code that was commented out.
  if (!text.includes('@') || /^\/\/(?!\/?\s*@)/.test(text)) return [];
  const advice = 'Move it into the /** … */ comment directly before the declaration.';
  return parse(comment)
    .tags.filter(({ name, text: value }) => CONSTRAINTS.has(name) && (name !== 'format' || value !== ''))
    .map(({ location }) => ({ name: UNREAD, text: advice, location }));
}

/** The tags whose text is part of the description. */
const SECTIONS: ReadonlySet<string> = new Set(['summary', 'description', 'remarks']);

function parse(location: Location): Doc {
  const comment = textOf(location);
  if (!/[@\n\r]/.test(comment)) return { description: comment.slice(3, -2).trim(), tags: [] };
  // The margin is blanked rather than cut, so that offsets stay those of the file.
  const body = comment
    .replace(/\*\/$/, '')
    .replace(/^\/[*/]\*?|^[ \t]*\*+/gm, (margin, at) =>
      at > 0 && margin[0] === '/' ? margin : '\0'.repeat(margin.length),
    );
  const starts = body.includes('@') ? tagStarts(body) : [];
  const written = starts.map((start, index): DocTag => {
    const whole = body.slice(start, starts[index + 1]);
    const [head, name] = /^@([\w-]+):?/.exec(whole)!;
    return {
      name: name!,
      text: plain(whole.slice(head.length)),
      location: {
        source: location.source,
        start: location.start + start,
        end: location.start + start + /^.*/.exec(whole)![0].trimEnd().length,
      },
    };
  });
  const tags = respelled(written);
  const sections = tags.filter(({ name }) => SECTIONS.has(name));
  const prose = new Set([plain(body.slice(0, starts[0])), ...sections.map(({ text }) => text)]);
  return {
    description: withoutLinks([...prose].filter(Boolean).join('\n\n')),
    tags: tags.filter((tag) => !sections.includes(tag)),
  };
}

/** A tag opens a line, or follows a space and is, or is nearly, one that we know. Code and links hide them. */
function tagStarts(body: string): number[] {
  const starts: number[] = [];
  const tokens = /```[^]*?```|`[^`\n]*`|\{@[^}]*\}|(?<=[\s\0])@(\w+(?:-\w+)*)(?=([:=(])|\s|$)/g;
  for (const { 1: name, 2: mark, index } of body.matchAll(tokens)) {
    if (!name) continue;
    const isMeant = knownName(name) !== undefined || nearMiss(name) !== undefined;
    const opensLine = /^[\s\0]*$/.test(body.slice(body.lastIndexOf('\n', index) + 1, index));
    // In the middle of a sentence, `@max` without a number or a constant is more likely somebody's name.
    const text = body.slice(index, index + 20);
    const isName =
      /^@(min|max|desc)(?![\w-])(?![\s:=(]+[-.\d])/i.test(text) &&
      !/^@m\w+\s+(?:[A-Z][A-Z\d_]|\{@link)/.test(text);
    if (opensLine ? isMeant || !mark : isMeant && !isName) starts.push(index);
  }
  return starts;
}

function plain(text: string): string {
  return text
    .split(/\r\n?|\n/)
    .map((line) => (line.startsWith('\0') ? line.replace(/^\0+ ?/, '').trimEnd() : line.trim()))
    .join('\n')
    .trim();
}

export function withoutLinks(text: string): string {
  return text.replace(
    /\{@link(?:code|plain)?\s+([^\s|}]+)[\s|]*([^}]*)\}/g,
    (_, target: string, label: string) => label.trim() || target,
  );
}
