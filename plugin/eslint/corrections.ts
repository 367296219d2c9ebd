import { distance } from 'fastest-levenshtein';
import type { Diagnostic, Span } from '../../transformer/index.js';

export interface Correction extends Span {
  readonly title: string;
  readonly text: string;
}

const ADVICE = /Did you mean (?:"(.+?)"|(@\w+))\?|For the sibling, write '(.+?)'/;

const STRING = /(['"`])((?:(?!\1)[^\\\n])*)\1/g;

/** The edit that takes a diagnostic's advice. There is none where the misspelt name is not at its place, as behind a constant. */
export function correctionOf({ code, message, fix, location }: Diagnostic): Correction | undefined {
  const right = ADVICE.exec(fix)?.slice(1).find(Boolean);
  if (right === undefined || /['"`\\]/.test(right)) return undefined;
  const { source, start, end } = location;
  const written = source.text.slice(start, end);
  const replace = (index: number, wrong: string, text = right): Correction => ({
    title: `Change "${wrong}" to "${right}"`,
    start: start + index,
    end: start + index + wrong.length,
    text,
  });

  const tag = /^@[\w-]+/.exec(written);
  if (tag) return right.startsWith('@') ? replace(0, tag[0]) : undefined;
  if (message.includes(`no option "${written}"`)) {
    const isShorthand = /^\s*[,}]/.test(source.text.slice(end));
    return replace(0, written, isShorthand ? `${right}: ${written}` : right);
  }

  // A string may be a path, of which one step is wrong, and a list may hold several strings.
  const names = [...written.matchAll(STRING)].flatMap(({ 2: text, index }) => {
    const steps = code === 'unknown_reference_path' ? [...text!.matchAll(/[^.[\]]+/g)] : [];
    const step = steps.find(
      (one) => message.includes(`with no "${one[0]}"`) && isAfterKnown(text!, one.index, message),
    );
    if (!step) return { index: index + 1, text: text! };
    // Advice to add `[]` gives the path from its start.
    return right.includes('[]')
      ? { index: index + 1, text: text!.slice(0, step.index + step[0].length) }
      : { index: index + 1 + step.index, text: step[0] };
  });
  const farness = (text: string): number => distance(text.toLowerCase(), right.toLowerCase());
  const [nearest] = names
    .filter(({ text }) => text !== right)
    .sort((a, b) => farness(a.text) - farness(b.text));
  return nearest && replace(nearest.index, nearest.text);
}

/** A step may occur twice in a path. The message names what stands before the wrong one. */
function isAfterKnown(path: string, index: number, message: string): boolean {
  return message.includes(index === 0 ? ': it is ' : `: "${path.slice(0, index - 1)}" is `);
}
