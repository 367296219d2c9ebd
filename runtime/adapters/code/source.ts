// From what a model wrote to the JavaScript that the sandbox runs.

import { transform } from 'sucrase';
import { attempt } from '../../schema/kinds.js';
import { programOf } from './guest.js';

const FENCED = /^\s*```[\w-]*[ \t]*(\r?\n[^]*?)```\s*$/;
const COMMENT_LINES = /^\s*(?:\/\/.*|\/\*[^]*?\*\/)/;
const OPENS_FUNCTION = /^(?:await\s+)?(?:\(|async\b|function\b)/;
const EXPORT = /^export (?:default )?/;
const DECLARES_MAIN =
  /^(?:export (?:default )?)?(?:(?:async )?function main\b|const main = (?:async\b|\(.*\) =>))/m;
const OPENS_CALL = /^(?:await )?[\w$]+\(/;
const BLANK = /^\s*(?:\/\/|$)/;
/** The name in a call that gives `toLocaleString` or `localeCompare` a locale or options. */
const LOCALIZED = /\.toLocaleString(?=\(\s*[^\s)])|\.localeCompare(?=\((?:[^(),]|\([^()]*\))*,\s*[^\s)])/g;

/** Throws a `SyntaxError`. Each line stays where it was, so that errors have the script's own line numbers. */
export function compile(code: string): string {
  const script = FENCED.exec(code)?.[1] ?? code;
  for (const body of unwrapped(script)) {
    // A body that does not parse means that the script is not of that shape.
    const source = attempt(() => stripTypes(body));
    if (source) return source;
  }
  return stripTypes(script);
}

/** Whether a script asks for a locale. QuickJS would ignore that, and its frozen prototypes cannot be made to throw. */
export function needsLocale(code: string): boolean {
  if (!code.match(LOCALIZED)) return false;
  // Each match gets a type argument, which compiling removes unless it is in a string or a comment.
  const marked = code.replace(LOCALIZED, '$&<ToolwrightMark>');
  const marksIn = (text: string): number => text.split('<ToolwrightMark>').length;
  return marksIn(attempt(() => compile(marked)) ?? marked) < marksIn(marked);
}

/** Models often write a whole function in place of its body. These bodies would give that function's result. */
function* unwrapped(script: string): Iterable<string> {
  let start = script;
  for (let comment; (comment = COMMENT_LINES.exec(start));) start = start.slice(comment[0].length);
  const lead = script.slice(0, script.length - start.trimStart().length);
  const whole = start.trim().replace(EXPORT, '').replace(/;$/, '');
  if (OPENS_FUNCTION.test(whole))
    yield `${lead}const toolwrightWhole = (${whole}\n); return typeof toolwrightWhole === 'function' ? toolwrightWhole(${argumentOf(whole)}) : toolwrightWhole;`;

  const main = DECLARES_MAIN.exec(script);
  if (main && script.match(/\bmain\b/g)!.length === 1) {
    const declaration = script.slice(main.index).replace(EXPORT, '');
    yield `${script.slice(0, main.index)}${declaration}\nreturn main(${argumentOf(declaration)});`;
  }

  const lines = script.split('\n');
  const endOfCode = (count?: number): number =>
    lines.slice(0, count).findLastIndex((line) => !BLANK.test(line));
  const at = lines.findLastIndex((line) => OPENS_CALL.test(line));
  // Only after a whole statement, as the call may otherwise be the body of a loop.
  if (at < 0 || !/[;}]\s*$/.test(lines[endOfCode(at)] ?? '')) return;
  const call = lines.slice(at, endOfCode() + 1).join('\n');
  // The brackets parse only if no statement follows the call.
  yield [...lines.slice(0, at), `return (${call.replace(/;\s*(?:\/\/.*\s*)?$/, '')}\n);`].join('\n');
}

function argumentOf(declaration: string): string {
  return /^[^{]*\(\s*\{\s*tools\b/.test(declaration) ? '{ tools }' : 'tools';
}

/** Node 20 cannot strip types, and later versions refuse enums. */
function stripTypes(body: string): string {
  const options = { disableESTransforms: true, keepUnusedImports: true };
  return transform(programOf(body), { ...options, transforms: ['typescript'] }).code;
}
