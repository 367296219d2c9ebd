// A text search decides which files the compiler opens. It may pick a file without tools, but never misses one with
// them.

import { COMPILED } from '../../runtime/compiled.js';

export const MARKERS = [
  'toolify',
  'toolset',
  'toolOutput',
  'dependsOnTool',
  'dependsOnAgent',
  'dependsOnPrivateData',
  'dependsOnInterrupt',
  'dependsOnAwaitFor',
  'dependsOnReevaluate',
  'requiresProducerReference',
  'precondition',
  'dryRunCapable',
] as const;

export type MarkerName = (typeof MARKERS)[number];

/** A decorator counts too, as a package may re-export a marker under any name. */
const MAY_DECLARE = new RegExp(
  `toolwright|\\b(?:${MARKERS.join('|')}|addTool)\\b|\\bschema<|\\btools\\s*[:,}]|^[ \\t]*@[\\w$]`,
  'm',
);

export function mayDeclareTools(text: string, aliases: readonly string[]): boolean {
  return MAY_DECLARE.test(text) || aliases.some((alias) => text.includes(alias));
}

/** With `allowJs`, a project may take in the output of an earlier build. */
export function isCompiled(path: string, text: string): boolean {
  return /\.[cm]?js$/.test(path) && text.includes(COMPILED);
}

/** The other names that the text gives to markers, or to the aliases already known. */
export function aliasesIn(text: string, known: readonly string[]): string[] {
  const names = new Set<string>([...MARKERS, ...known]);
  const given = names.size;
  const any = (): string => [...names].join('|').replaceAll('$', '\\$');
  for (let size = 0; size < names.size;) {
    size = names.size;
    const renames = new RegExp(`\\b(?:${any()})(?:\\s+as\\s+|\\s*:\\s*)([\\w$]+)`, 'g');
    for (const [, alias] of text.matchAll(renames))
      if (alias !== 'true' && alias !== 'false') names.add(alias!);
    const copies = new RegExp(
      `(?:const\\s+([\\w$]+)\\s*=|export\\s+default)\\s*(?:[\\w$]+\\.)?(?:${any()})\\s*(?:;|$)`,
      'gm',
    );
    for (const [, alias = 'default'] of text.matchAll(copies)) names.add(alias);
  }
  return [...names].slice(given);
}

/** Of the aliases in a text, those that another file could import, as text that such a file must contain. */
export function exportedAliases(text: string, known: readonly string[]): string[] {
  return aliasesIn(text, known).flatMap((alias) => {
    if (alias === 'default') return 'import';
    const isExported = new RegExp(
      `export\\s*(?:const\\s+|\\{[^}]*\\b)${alias.replaceAll('$', '\\$')}\\b`,
    ).test(text);
    return isExported ? alias : [];
  });
}

/** Whether a file can declare types that others use without importing it. */
export function isAmbient(path: string, text: string): boolean {
  return (
    /\bdeclare\s+(?:global|module)\b|<reference\s|export\s+as\s+namespace/.test(text) ||
    (!/^\s*(?:import|export)\b/m.test(text) && !path.endsWith('.json'))
  );
}

export function isDeclarationFile(path: string): boolean {
  return /\.d\.(?:[^./]+\.)?[cm]?ts$/.test(path);
}
