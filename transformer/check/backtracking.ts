// Whether a user's pattern can take exponential time. A model chooses the text, and one match blocks the process.

import { createRequire } from 'node:module';
import type { Concatenation, NFA, NoParent } from 'refa';

/** Few projects repeat a group, and loading the libraries costs more than many a build. */
const load = createRequire(import.meta.url);

/** A group that may repeat this often is as bad as one without a bound. */
const MANY = 12;

const verdicts = new Map<string, boolean>();

export function isExponential(source: string): boolean {
  if (!/\)[*+{]/.test(source)) return false;
  if (!verdicts.has(source)) {
    const { reports } = (load('scslre') as typeof import('scslre')).analyse({ source, flags: 'u' });
    verdicts.set(source, reports.some(({ exponential }) => exponential) || hasAmbiguousLoop(source));
  }
  return verdicts.get(source)!;
}

/** scslre finds quantifiers that trade characters. This finds loops whose turns can match one text in two ways. */
function hasAmbiguousLoop(source: string): boolean {
  const { JS, NFA: Automaton, isDisjointWith, visitAst } = load('refa') as typeof import('refa');
  const { expression, maxCharacter } = JS.Parser.fromLiteral({ source, flags: 'u' }).parse({
    simplify: false,
    backreferences: 'unknown',
  });
  const automatonOf = (alternatives: NoParent<Concatenation>[]): NFA =>
    Automaton.fromRegex(alternatives, { maxCharacter }, { assertions: 'disable', unknowns: 'disable' });
  const overlap = (all: NFA[]): boolean =>
    all.some((one, index) => all.slice(0, index).some((other) => !isDisjointWith(one, other)));

  function isAmbiguous(alternatives: NoParent<Concatenation>[]): boolean {
    const more = automatonOf(alternatives);
    more.withoutEmptyWord();
    const once = more.copy();
    const twice = more.copy();
    more.quantify(0, Infinity);
    twice.append(once);
    twice.append(more);
    const starts = alternatives.map((alternative) => {
      const start = automatonOf([alternative]);
      start.withoutEmptyWord();
      start.append(more);
      return start;
    });
    return overlap([once, twice]) || overlap(starts);
  }

  let loops = 0;
  let isFound = false;
  const onChoice = ({ alternatives }: { alternatives: NoParent<Concatenation>[] }): void => {
    isFound ||= loops > 0 && overlap(alternatives.map((alternative) => automatonOf([alternative])));
  };
  try {
    visitAst(expression, {
      onAlternationEnter: onChoice,
      onQuantifierEnter(quantifier) {
        if (quantifier.max < MANY) return onChoice(quantifier);
        loops += 1;
        isFound ||= isAmbiguous(quantifier.alternatives);
      },
      onQuantifierLeave({ max }) {
        if (max >= MANY) loops -= 1;
      },
    });
  } catch {
    // The automata outgrew the library's limit, so what was found until then is the answer.
  }
  return isFound;
}
