// A marker that is not compiled throws when its module loads. This check makes that a failure of the build.

import { COMPILED } from '../runtime/compiled.js';
import { MARKERS } from '../transformer/index.js';

/** Gives the names in braces, or else the name of the whole module. */
const IMPORT =
  /^[ \t]*(?:import|const|let|var)\s*(?:\{([^}]*)\}|(?:\*\s*as\s+)?([\w$]+))\s*(?:from|=\s*(?:require|await import)\()\s*['"]toolwright(?:-runtime)?['"]/gm;

const NEEDS_COMPILING: ReadonlySet<string> = new Set([...MARKERS, 'schema']);

/** A marker that the text of a file imports and uses, unless the text is a build's output. */
function markerIn(text: string): string | undefined {
  if (!text.includes('toolwright') || text.includes(COMPILED)) return undefined;
  // Code that is only shown, as on a page of documentation, is in a template literal.
  const code = text.replace(/\/\*[^]*?\*\/|\/\/.*|`[^`]*`/g, '');
  const imported = [...code.matchAll(IMPORT)].flatMap(
    ([, names, whole]) =>
      names?.split(',') ?? [...NEEDS_COMPILING].map((name) => `${name} as ${whole}.${name}`),
  );
  return imported
    .map((one) => one.trim().split(/\s+as\s+|\s*:\s*/))
    .find(([name, local = name]) => {
      const word = local!.replace(/\W/g, '\\$&');
      return NEEDS_COMPILING.has(name!) && new RegExp(`@${word}\\b|(?<![\\w$.])${word}\\s*[(<]`).test(code);
    })?.[0];
}

/** Throws if a file that the compiler does not read uses a marker. */
export function refuseMarkers(path: string, text: string): void {
  const marker = markerIn(text);
  if (!marker) return;
  const orElse = /\.[cm]?jsx?$/.test(path) ? ', or list this file in a tsconfig that has `allowJs`' : '';
  const message = `${path} uses ${marker}, which Toolwright cannot compile there. Declare the tools in a TypeScript file${orElse}.`;
  throw Object.assign(new Error(message), { code: 'compile_failed', stack: '', hideStack: true });
}
