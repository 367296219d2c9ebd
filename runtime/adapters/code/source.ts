// From what a model wrote to the JavaScript that the sandbox runs.

import { transform } from 'sucrase';
import { attempt } from '../../schema/kinds.js';
import { programOf } from './guest.js';

const FENCED = /^\s*```[\w-]*[ \t]*(\r?\n[^]*?)```\s*$/;
const COMMENT_LINES = /^\s*(?:\/\/.*|\/\*[^]*?\*\/)/;
const OPENS_FUNCTION = /^(?:await\s+)?(?:\(|async\b|function\b)/;
const LAST_CALL = /^(?:await )?([\w$]+)\(\)(?:\.catch\(console\.\w+\))?;?$/;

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

/** Models often write a whole function in place of its body. These bodies would give that function's result. */
function* unwrapped(script: string): Iterable<string> {
  let start = script;
  for (let comment; (comment = COMMENT_LINES.exec(start));) start = start.slice(comment[0].length);
  const lead = script.slice(0, script.length - start.trimStart().length);
  const whole = start
    .trim()
    .replace(/^export (?:default )?/, '')
    .replace(/;$/, '');
  if (OPENS_FUNCTION.test(whole)) {
    const argument = /^[^{]*\(\s*\{\s*tools\b/.test(whole) ? '{ tools }' : 'tools';
    yield `${lead}const toolwrightWhole = (${whole}\n); return typeof toolwrightWhole === 'function' ? toolwrightWhole(${argument}) : toolwrightWhole;`;
  }
  const lines = script.trimEnd().split('\n');
  const last = lines.pop()!;
  // Only after a whole statement, as the call may otherwise be the body of an `if`.
  if (LAST_CALL.test(last) && /[;}]$/.test(lines.join('\n').trimEnd()))
    yield [...lines, `return ${last}`].join('\n');
}

/** Node 20 cannot strip types, and later versions refuse enums. */
function stripTypes(body: string): string {
  const options = { disableESTransforms: true, keepUnusedImports: true };
  return transform(programOf(body), { ...options, transforms: ['typescript'] }).code;
}
