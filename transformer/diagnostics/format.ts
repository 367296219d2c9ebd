import { relative } from 'node:path';
import type { Location } from '../source.js';
import type { Diagnostic } from './diagnostic.js';

export interface Position {
  /** From 1. */
  readonly line: number;
  /** From 1, in UTF-16 units. */
  readonly column: number;
  readonly lineText: string;
  /** Of the part of the location that is on this line. */
  readonly length: number;
}

export function positionOf({ source: { text }, start, end }: Location): Position {
  const before = text.slice(0, start).split(/\r\n?|\n/);
  const head = before.at(-1)!;
  const tail = /^[^\r\n]*/.exec(text.slice(start))![0];
  return {
    line: before.length,
    column: head.length + 1,
    lineText: head + tail,
    length: Math.min(end - start, tail.length),
  };
}

const FRAME_WIDTH = 120;

export function codeFrame(location: Location): string {
  const { line, column, lineText, length } = positionOf(location);
  const from = column > FRAME_WIDTH ? column - FRAME_WIDTH / 2 : 0;
  const indent = lineText.slice(from, column - 1).replace(/[^\t]/g, ' ');
  const carets = '^'.repeat(Math.max(1, Math.min(length, FRAME_WIDTH)));
  return `  ${line} | ${lineText.slice(from, column + FRAME_WIDTH)}\n  ${' '.repeat(String(line).length)} | ${indent}${carets}`;
}

/** The whole of a diagnostic as a person reads it, with its path relative to `directory`. */
export function formatDiagnostic(
  { code, severity, message, fix, location }: Diagnostic,
  directory: string,
): string {
  const { line, column } = positionOf(location);
  const frame = location.source.text === '' ? '' : `${codeFrame(location)}\n`;
  const file = relative(directory, location.source.path);
  return `${file}:${line}:${column} - ${severity} ${code}: ${message}\n${frame}  Fix: ${fix}`;
}
