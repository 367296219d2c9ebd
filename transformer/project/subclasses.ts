// A text search for which classes extend which. A subclass runs its base's tools with bodies of its own, so its file is
// scanned even if it names no marker. And a call of a method that a subclass overrides may run either body.

import { basename, dirname } from 'node:path';
import { groupBy } from '../group.js';
import { memoize } from '../memoize.js';
import { withoutExtension } from './folders.js';

/** What one file says of classes. A default export goes by the name of its module. */
export interface Kinship {
  readonly classes: readonly Class[];
  readonly path: string;
  /** Empty for a file that can neither declare a class nor rename one. */
  readonly text: string;
  /** For each name that is imported from a package, or through an alias that looks like one, the specifier. */
  readonly imports: ReadonlyMap<string, string>;
}

interface Class {
  readonly path: string;
  readonly names: readonly string[];
  /** The dotted names in its `extends` clause, of which a mixin's call has several. */
  readonly extended: readonly (readonly string[])[];
  readonly implemented: readonly string[];
  /** It extends the result of a call, whose members are written elsewhere. */
  readonly isMixed: boolean;
  /** The text from its `{` to the next class. */
  readonly body: string;
}

/** For each class, by its `classKey`, the members that a subclass may declare again. */
export type Overrides = ReadonlyMap<string, ReadonlySet<string>>;

const NAME = String.raw`[\p{ID_Continue}$]+`;
const pattern = (source: string): RegExp => new RegExp(source, 'gu');

const NAMES = pattern(NAME);
const DOTTED = pattern(String.raw`${NAME}(?:\.${NAME})*`);
/** A comment is matched so that the word "class" in it is passed over. */
const CLASS = new RegExp(
  String.raw`^[ \t]*(?:\/\/|\/?\*(?!.*\*\/)).*|\bclass(?=\s*[<{]|\s+(?:extends|implements)\b|\s+${NAME}\s*(?:[<{/]|extends\b|implements\b))`,
  'gmu',
);
const HOLDER = new RegExp(String.raw`(${NAME})\s*=(?:[^;={}]*=>)?\s*$`, 'u');
const MEMBER = pattern(
  String.raw`\boverride\s+(?:readonly\s+)?(${NAME})\s*[!?]?:|(?<![.#\p{ID_Continue}$])(${NAME})\s*(?:[(<]|(?::[^=;(){}\n]{1,200})?=(?![=>]))`,
);
const DECORATOR = /(?:^|[;}=(]|\{ |export|default|return)[ \t]*@[\w$]/m;
const RENAME = pattern(String.raw`[{,]\s*(${NAME})\s+as\s+(${NAME})(?=\s*[,}])`);
const CONSTANT = pattern(String.raw`\bconst\s+(\p{Lu}${NAME})\s*=([^;{\n]*)`);
const DEFAULT_IMPORT = pattern(
  String.raw`(?:\bimport\s+|\bdefault\s+as\s+)(${NAME})\s*(?:[,}][^'";]*)?\bfrom\s*['"]([^'"]+)`,
);
const PACKAGE_IMPORT = /\bimport\s([^'";]*)\bfrom\s*['"]([^.'"][^'"]*)/g;

const namesIn = (code: string): string[] => code.match(NAMES) ?? [];

/** A class without a name goes by that of its module. */
export function classKey(path: string, name = moduleName(path)): string {
  return `${path}#${name}`;
}

function moduleName(path: string): string {
  const stem = withoutExtension(basename(path));
  return `/${stem === 'index' ? basename(dirname(path)) : stem}`;
}

export function kinshipIn(path: string, text: string): Kinship {
  const all = (regex: RegExp): RegExpExecArray[] => [...text.matchAll(regex)];
  const heads = /\bclass\b/.test(text) ? all(CLASS).filter(([word]) => word === 'class') : [];
  if (heads.length === 0 && !/\bexport\s*\{/.test(text))
    return { path, text: '', classes: [], imports: new Map() };
  const defaults = /\b(?:export|as)\s+default\b/.test(text) ? [moduleName(path)] : [];
  const classes = heads.map(({ index }, at): Class => {
    const { head, body } = headOf(text.slice(index + 'class'.length, heads[at + 1]?.index));
    const [, name = '', extended = '', implemented = ''] =
      /^([^]*?)(?:\bextends\b([^]*?))?(?:\bimplements\b([^]*))?$/.exec(head)!;
    const holder = HOLDER.exec(text.slice(Math.max(0, index - 80), index))?.[1];
    return {
      path,
      names: [...namesIn(name), ...(holder ? [holder] : []), ...defaults],
      extended: (extended.match(DOTTED) ?? []).map((dotted) => dotted.split('.')),
      implemented: namesIn(implemented),
      isMixed: extended.includes('('),
      body,
    };
  });
  const imports = classes.some(({ extended }) => extended.length > 0) ? all(PACKAGE_IMPORT) : [];
  return {
    path,
    text,
    classes,
    imports: new Map(imports.flatMap(([, names, from]) => namesIn(names!).map((name) => [name, from!]))),
  };
}

/** These searches are the slow ones, and a project in which no class extends another's needs none of them. */
const renamesIn = memoize(({ path, text }: Kinship): (readonly [from: string, to: string])[] => {
  const all = (regex: RegExp): RegExpExecArray[] => [...text.matchAll(regex)];
  return [
    ...all(RENAME).map(([, from, to]) => [from!, to === 'default' ? moduleName(path) : to!] as const),
    ...all(DEFAULT_IMPORT).map(([, to, from]) => [moduleName(from!), to!] as const),
    ...all(CONSTANT).flatMap(([, to, value]) => namesIn(value!).map((from) => [from, to!] as const)),
  ];
});

/** Parts the text after `class` at the brace that opens the body. The head has no types and no options of a mixin. */
function headOf(text: string): { head: string; body: string } {
  let [head, depth, calls] = ['', 0, 0];
  for (const { 0: token, index } of text.matchAll(
    /\/\*[^]*?\*\/|\/\/.*|'.*?'|".*?"|=>|[^<>{}()/'"=]+|[^]/g,
  )) {
    if (token === '{' && depth + calls === 0) return { head, body: text.slice(index) };
    if (token === '<' || token === '{') depth += 1;
    else if (token === '>' || token === '}') depth -= 1;
    else if (depth === 0 && !/^['"/]/.test(token)) head += token;
    calls += token === '(' ? 1 : token === ')' ? -1 : 0;
  }
  return { head, body: text };
}

/** Whether a class in this text may be a tool or a toolset. */
export function mayMarkClasses(text: string, aliases: readonly string[]): boolean {
  return (
    /\bclass\b/.test(text) &&
    DECORATOR.test(text) &&
    ['toolwright', 'toolset', 'toolify', ...aliases].some((name) => text.includes(name))
  );
}

/**
 * The names of the bases that may come from a library with tools. A base is clear of that only if it is one of the
 * project's classes or the language's, or if `hasTools` says so of its package. That gives nothing for an alias.
 */
export function foreignBases(
  files: ReadonlyMap<string, Kinship>,
  hasTools: (specifier: string, importer: string) => boolean | undefined,
): string[] {
  const own = new Set([...files.values()].flatMap(({ classes }) => classes.flatMap(({ names }) => names)));
  return [...files].flatMap(([path, { classes, imports }]) =>
    classes
      .flatMap(({ extended }) => extended.map(([name]) => name!))
      .filter(
        (name) =>
          (imports.has(name) ? hasTools(imports.get(name)!, path) : undefined) ??
          !(own.has(name) || name in globalThis),
      ),
  );
}

/** The files that extend one of the `known` classes, to which the names of the subclasses are added. */
export function heirsAmong(files: ReadonlyMap<string, Kinship>, known: Set<string>): Set<string> {
  const heirs = new Set<string>();
  for (let size = 0; size < known.size;) {
    size = known.size;
    for (const [path, file] of files) {
      for (const [from, to] of renamesIn(file)) if (known.has(from)) known.add(to);
      for (const { names, extended } of file.classes) {
        if (!extended.flat().some((name) => known.has(name))) continue;
        heirs.add(path);
        for (const name of names) known.add(name);
      }
    }
  }
  return heirs;
}

/** A subclass may be in any file, also one that no tool imports. */
export function overridesAmong(files: readonly Kinship[]): Overrides {
  const classes = files.flatMap((file) => file.classes);
  const byName = groupBy(
    classes.flatMap((one) => one.names.map((name) => ({ name, one }))),
    ({ name }) => name,
  );
  let renamed: Map<string, ReturnType<typeof renamesIn>> | undefined;
  // Imports are not resolved, so a name that its own file does not declare may mean any class of that name.
  const parentsOf = (heir: Class): Class[] => {
    const names = new Set([...heir.extended.flat(), ...heir.implemented]);
    for (const name of names) {
      if (name in globalThis || byName.get(name)?.some(({ one }) => one.path === heir.path)) continue;
      renamed ??= groupBy(
        files.flatMap((file) => renamesIn(file)),
        ([, to]) => to,
      );
      for (const [from] of renamed.get(name) ?? []) names.add(from);
    }
    return [...names].flatMap((name) => {
      const named = (byName.get(name) ?? []).map(({ one }) => one).filter((one) => one !== heir);
      const near = named.filter(({ path }) => path === heir.path);
      return near.length > 0 ? near : named;
    });
  };
  const overrides = new Map<string, Set<string>>();
  for (const heir of classes) {
    const ancestors = new Set(parentsOf(heir));
    for (const base of ancestors) {
      for (const parent of parentsOf(base)) ancestors.add(parent);
      const members = [...membersOf(base)].filter((member) => heir.isMixed || membersOf(heir).has(member));
      for (const key of base.names.map((name) => classKey(base.path, name)))
        overrides.set(key, new Set([...(overrides.get(key) ?? []), ...members]));
    }
  }
  return overrides;
}

/** It may also hold names that the class only calls or assigns. */
const membersOf = memoize(
  ({ body }: Class) => new Set(Array.from(body.matchAll(MEMBER), ([, field, other]) => field ?? other!)),
);
