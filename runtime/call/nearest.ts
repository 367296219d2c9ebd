import { type CallError, callError } from '../errors.js';

const lettersOf = (name: string): string => name.toLowerCase().replace(/[^a-z\d]/g, '');

/** How many letters must be added, dropped or changed to make one text of the other. */
function distance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (const letter of a) {
    let left = row[0]! + 1;
    row = row.map(
      (above, at) =>
        (left = at ? Math.min(left + 1, above + 1, row[at - 1]! + +(letter !== b[at - 1])) : left),
    );
  }
  return row[b.length]!;
}

/** `name` is redacted and short. Of `names`, only those that the caller may call are suggested. */
export function unknownTool(
  name: string,
  names: Iterable<string>,
  mayCall: (name: string) => boolean,
): CallError {
  const given = lettersOf(name);
  let nearest: string[] = [];
  let least = Math.max(2, given.length / 3);
  for (const known of given ? names : []) {
    const own = lettersOf(known);
    // A missing or invented prefix counts as one mistake, however long it is.
    const [short, long] = own.length < given.length ? [own, given] : [given, own];
    const slips = own !== given && short.length > 2 && long.endsWith(short) ? 1 : distance(given, own);
    if (slips > least || slips >= own.length || !mayCall(known)) continue;
    nearest = slips < least ? [known] : [...nearest, known];
    least = slips;
  }
  const advice = nearest[0]
    ? `Did you mean ${nearest.slice(0, 3).join(' or ')}?`
    : 'Use the exact name of a tool that you were given.';
  return callError('unknown_tool', `There is no tool named ${name}. ${advice}`, true);
}
