// A subclass runs its base's tools with bodies of its own, so its file is scanned even if it names no marker.
// This text search follows the names of classes with tools, through renames, to the files that extend them.

import { basename, dirname } from 'node:path';

/** What one file says of classes. A default export goes by the name of its module. */
export interface Kinship {
  readonly declared: readonly string[];
  /** The names in its `extends` clauses. */
  readonly extended: readonly string[];
  readonly renames: readonly (readonly [from: string, to: string])[];
}

const NAME = String.raw`[\p{ID_Continue}$]+`;
const pattern = (source: string): RegExp => new RegExp(source, 'gu');

const NAMES = pattern(NAME);
const CLASS = pattern(String.raw`\bclass\s+(?!extends\b)(${NAME})`);
const EXTENDS = /\bextends\s([^{;]{0,300})/g;
const DECORATOR = /(?:^|[;}=(]|\{ |export|default|return)[ \t]*@[\w$]/m;
const RENAME = pattern(String.raw`[{,]\s*(${NAME})\s+as\s+(${NAME})(?=\s*[,}])`);
const CONSTANT = pattern(String.raw`\bconst\s+(\p{Lu}${NAME})\s*=([^;{\n]*)`);
const DEFAULT_IMPORT = pattern(
  String.raw`(?:\bimport\s+|\bdefault\s+as\s+)(${NAME})\s*(?:[,}][^'";]*)?\bfrom\s*['"]([^'"]+)`,
);

function moduleName(path: string): string {
  const stem = basename(path).replace(/\.[cm]?[jt]sx?$/, '');
  return `/${stem === 'index' ? basename(dirname(path)) : stem}`;
}

export function kinshipIn(path: string, text: string): Kinship {
  const all = (regex: RegExp): RegExpExecArray[] => [...text.matchAll(regex)];
  const namesIn = (code: string): string[] => code.match(NAMES) ?? [];
  const declared = all(CLASS).map(([, name]) => name!);
  const hasClass = /\bclass\b/.test(text);
  const extended = hasClass ? all(EXTENDS).flatMap(([, clause]) => namesIn(clause!)) : [];
  if (hasClass && /\b(?:export|as)\s+default\b/.test(text)) declared.push(moduleName(path));
  if (!hasClass && !/\bexport\s*\{/.test(text)) return { declared, extended, renames: [] };
  const constants = all(CONSTANT);
  declared.push(...constants.filter(([, , value]) => /\bclass\b/.test(value!)).map(([, name]) => name!));
  const renames = [
    ...all(RENAME).map(([, from, to]) => [from!, to === 'default' ? moduleName(path) : to!] as const),
    ...all(DEFAULT_IMPORT).map(([, to, from]) => [moduleName(from!), to!] as const),
    ...constants.flatMap(([, to, value]) => namesIn(value!).map((from) => [from, to!] as const)),
  ];
  return { declared, extended, renames };
}

/** Whether a class in this text may be a tool or a toolset. */
export function mayMarkClasses(text: string, aliases: readonly string[]): boolean {
  return (
    /\bclass\b/.test(text) &&
    DECORATOR.test(text) &&
    ['toolwright', 'toolset', 'toolify', ...aliases].some((name) => text.includes(name))
  );
}

/** The files that extend one of the `classes`, to which the names of the subclasses are added. */
export function heirsAmong(files: ReadonlyMap<string, Kinship>, classes: Set<string>): Set<string> {
  const heirs = new Set<string>();
  for (let size = 0; size < classes.size;) {
    size = classes.size;
    for (const [path, { declared, extended, renames }] of files) {
      for (const [from, to] of renames) if (classes.has(from)) classes.add(to);
      if (!extended.some((name) => classes.has(name))) continue;
      heirs.add(path);
      for (const name of declared) classes.add(name);
    }
  }
  return heirs;
}
