import type { Location } from '../source.js';
import { CATALOGUE } from './catalogue.js';

export type DiagnosticCode = keyof typeof CATALOGUE;

export interface Insertion {
  readonly at: number;
  readonly text: string;
}

/** One way to mend a diagnostic, by adding text to the file that it is in. */
export interface Remedy {
  readonly title: string;
  readonly insertions: readonly Insertion[];
}

export interface Diagnostic {
  readonly code: DiagnosticCode;
  readonly severity: 'error' | 'warning';
  readonly message: string;
  readonly fix: string;
  readonly location: Location;
  readonly remedies?: readonly Remedy[];
}

type Placeholders<Text> = Text extends `${string}{${infer Name}}${infer Rest}`
  ? Name | Placeholders<Rest>
  : never;

type Details<Code extends DiagnosticCode> = Record<
  Placeholders<(typeof CATALOGUE)[Code]['message' | 'fix']>,
  string
>;

export function diagnostic<Code extends DiagnosticCode>(
  code: Code,
  location: Location,
  details: Details<Code>,
): Diagnostic {
  const entry: { message: string; fix: string; severity?: 'warning' } = CATALOGUE[code];
  const fill = (text: string): string =>
    text.replace(/\{(\w+)\}/g, (_, name: string) => (details as Record<string, string>)[name]!);
  return {
    code,
    severity: entry.severity ?? 'error',
    message: fill(entry.message),
    fix: fill(entry.fix),
    location,
  };
}

/** A detail that names the first of many things, and counts the rest. */
export function firstFew(things: readonly string[]): string {
  const distinct = [...new Set(things)];
  return distinct.slice(0, 3).join(', ') + (distinct.length > 3 ? ` and ${distinct.length - 3} more` : '');
}

export function isError({ severity }: Diagnostic): boolean {
  return severity === 'error';
}

/** By file and position, and once each: a base class or a shared type is checked with each of its users. */
export function inOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const keyOf = ({ code, message, location: { source, start } }: Diagnostic): string =>
    `${source.path}\0${String(start).padStart(10)}\0${/^(invalid_tag|unread_tag|unsafe_pattern)$/.test(code) ? code : message}`;
  const distinct = new Map(diagnostics.toReversed().map((one) => [keyOf(one), one]));
  return [...distinct.keys()].sort().map((key) => distinct.get(key)!);
}
