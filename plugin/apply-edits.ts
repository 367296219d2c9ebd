import MagicString from 'magic-string';
import type { Code, CompiledModule, Span } from '../transformer/index.js';

/** The module with its edits made. Kept expressions are moved, not copied, so that they keep their source positions. */
export function applyEdits({ source, edits }: CompiledModule): MagicString {
  const text = new MagicString(source.text);
  const kept = edits.flatMap((edit) => (edit.kind === 'erase' ? [] : edit.code.filter(isSpan))).sort(byStart);
  const removed = edits.flatMap((edit) => (edit.kind === 'append' ? [] : edit.span)).sort(byStart);
  let first = 0;
  for (const span of removed) {
    while (first < kept.length && kept[first]!.start < span.start) first += 1;
    let last = first;
    while (last < kept.length && kept[last]!.start < span.end) last += 1;
    removeAround(text, span, kept.slice(first, last));
  }
  const moved = new Set<number>();
  for (const edit of edits) {
    if (edit.kind === 'replace') insert(text, edit.span.end, edit.code, moved, edit.span.start);
    if (edit.kind === 'append') insert(text, edit.span.end - 1, [';', ...edit.code], moved);
  }
  return text;
}

function byStart(a: Span, b: Span): number {
  return a.start - b.start;
}

function isSpan(part: Code[number]): part is Span {
  return typeof part !== 'string';
}

function removeAround(text: MagicString, span: Span, kept: readonly Span[]): void {
  let from = span.start;
  for (const { start, end } of kept) {
    if (start > from) text.remove(from, start);
    from = Math.max(from, end);
  }
  if (from < span.end) text.remove(from, span.end);
}

/** A kept span that begins at `inPlace`, or ends at `at`, is already where it belongs. */
function insert(text: MagicString, at: number, code: Code, moved: Set<number>, inPlace?: number): void {
  let pending = '';
  let last: Span | undefined;
  for (const part of code) {
    if (!isSpan(part) || moved.has(part.start)) {
      pending += isSpan(part) ? text.original.slice(part.start, part.end) : part;
      continue;
    }
    moved.add(part.start);
    text.appendRight(part.start, pending);
    if (part.start !== inPlace && part.end !== at) text.move(part.start, part.end, at);
    [pending, last] = ['', part];
  }
  if (last) text.prependLeft(last.end, pending);
  else text.appendRight(at, pending);
}
