import MagicString from 'magic-string';
import type { Code, CompiledModule, Span } from '../transformer/index.js';

/** The module with its edits made. Kept expressions are moved, not copied, so that they keep their source positions. */
export function applyEdits({ source, edits }: CompiledModule): MagicString {
  const text = new MagicString(source.text);
  const kept = new Set(edits.flatMap((edit) => (edit.kind === 'erase' ? [] : edit.code.filter(isSpan))));
  const moved = new Set<number>();
  for (const edit of edits) {
    const { span } = edit;
    if (edit.kind !== 'append')
      removeAround(
        text,
        span,
        [...kept].filter((one) => span.start <= one.start && one.end <= span.end),
      );
  }
  for (const edit of edits) {
    if (edit.kind === 'replace') insert(text, edit.span.end, edit.code, moved, edit.span.start);
    if (edit.kind === 'append') insert(text, edit.span.end - 1, [';', ...edit.code], moved);
  }
  return text;
}

function isSpan(part: Code[number]): part is Span {
  return typeof part !== 'string';
}

function removeAround(text: MagicString, span: Span, kept: readonly Span[]): void {
  let from = span.start;
  for (const { start, end } of kept.toSorted((a, b) => a.start - b.start)) {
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
