// Doc comments are read from the text. The parser drops one that shares a line with the token before it, and
// splits a `@pattern` at each `@`.

import type { Location, Source } from '../source.js';
import type { Doc, DocTag } from './model.js';
import { KNOWN_TAGS } from './tags.js';

/** The usual case: nothing but a short comment without tags, on a line of its own. */
const ONE_PLAIN_LINE = /^[ \t]*[\r\n]\s*\/\*\*([^*@\r\n/][^*@\r\n]*)\*\/\s*$/;

/** The doc comment in the trivia from `start` to `end`, where a declaration begins. */
export function docBefore(source: Source, start: number, end: number): Doc | undefined {
  const trivia = source.text.slice(start, end);
  if (!trivia.includes('/**')) return undefined;
  const line = ONE_PLAIN_LINE.exec(trivia);
  if (line) return { description: line[1]!.trim(), tags: [] };
  let found: RegExpExecArray | undefined;
  for (const comment of trivia.matchAll(/\/\/.*|\/\*[^]*?\*\//g)) {
    if (!comment[0].startsWith('/**') || comment[0] === '/**/') continue;
    const before = trivia.slice(0, comment.index);
    const after = trivia.slice(comment.index + comment[0].length);
    const trailsSibling =
      start > 0 && !/[({]/.test(source.text[start - 1]!) && !/[\r\n]/.test(before) && /[\r\n]/.test(after);
    if (!trailsSibling || /[\r\n]/.test(comment[0])) found = comment;
  }
  return (
    found &&
    parse(found[0], { source, start: start + found.index, end: start + found.index + found[0].length })
  );
}

function parse(comment: string, location: Location): Doc {
  if (!/[@\n\r]/.test(comment)) return { description: comment.slice(3, -2).trim(), tags: [] };
  // The margin is blanked rather than cut, so that offsets stay those of the file.
  const body = `   ${comment.slice(3, -2)}`.replace(/^[ \t]*\*+/gm, (margin) => '\0'.repeat(margin.length));
  const starts = body.includes('@') ? tagStarts(body) : [];
  const tags = starts.map((start, index): DocTag => {
    const whole = body.slice(start, starts[index + 1]);
    const name = /^@(\w+)/.exec(whole)![1]!;
    return {
      name,
      text: plain(whole.slice(name.length + 1)),
      location: {
        source: location.source,
        start: location.start + start,
        end: location.start + start + /^.*/.exec(whole)![0].trimEnd().length,
      },
    };
  });
  return { description: withoutLinks(plain(body.slice(0, starts[0]))), tags };
}

/** A tag opens a line, or is one we know after a space. Code and links hide them. */
function tagStarts(body: string): number[] {
  const starts: number[] = [];
  for (const match of body.matchAll(/```[^]*?```|`[^`\n]*`|\{@[^}]*\}|(?<=[\s\0])@(\w+)(?=\s|$)/g)) {
    const name = match[1];
    if (!name) continue;
    const line = body.slice(body.lastIndexOf('\n', match.index) + 1, match.index);
    if (KNOWN_TAGS.has(name) || PROSE_TAGS.has(name) || /^[\s\0]*$/.test(line)) starts.push(match.index);
  }
  return starts;
}

const PROSE_TAGS: ReadonlySet<string> = new Set(['param', 'returns', 'return', 'throws', 'see', 'remarks']);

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
