// The ways in which people write a tag, into the one way that the rest of the compiler reads.

import { distance } from 'fastest-levenshtein';
import { type DocTag, UNREAD } from './model.js';
import { CONSTRAINTS } from './tags.js';

const fold = (name: string): string => name.toLowerCase().replace(/[-_]/g, '');

const OWN = [...CONSTRAINTS.keys(), 'default', 'defaultValue', 'example', 'deprecated'];
const PROSE = ['param', 'returns', 'remarks', 'description', 'summary', 'throws', 'see'];

const NAMES: ReadonlyMap<string, string> = new Map([
  ...[...OWN, ...PROSE].map((name): [string, string] => [fold(name), name]),
  ...Object.entries({
    exclusivemin: 'exclusiveMinimum',
    exclusivemax: 'exclusiveMaximum',
    minvalue: 'minimum',
    maxvalue: 'maximum',
    minlen: 'minLength',
    maxlen: 'maxLength',
    int: 'integer',
    regex: 'pattern',
    regexp: 'pattern',
    return: 'returns',
    remark: 'remarks',
    desc: 'description',
  }),
]);

const spellings = [...NAMES].flatMap(([folded, name]) =>
  CONSTRAINTS.has(name) ? folded.split('').join('[-_]?') : [],
);

/** Finds every spelling of a constraint in a file's text. */
export const CONSTRAINT_TAG = new RegExp(`@(?:${spellings.join('|')})(?![a-z])`, 'gi');

/** Constraints of other validators that have no tag of that name here. */
const FOREIGN = /^(gte?|lte?|length|range|(non)?(positive|negative)|nonempty|(min|max)(size|properties))$/;

/** The name under which a tag is read, if it is one that means something here. */
export const knownName = (written: string): string | undefined => NAMES.get(fold(written));

const advices = new Map<string, string | undefined>();

/** What to tell the writer of an unknown tag that looks meant as a constraint. */
export function nearMiss(written: string): string | undefined {
  if (!advices.has(written)) advices.set(written, adviceFor(fold(written)));
  return advices.get(written);
}

function adviceFor(name: string): string | undefined {
  if (FOREIGN.test(name)) return `Use one of @${[...CONSTRAINTS.keys()].join(', @')}.`;
  const sorted = (text: string): string => text.split('').sort().join('');
  const byDistance = (a: string, b: string): number => distance(name, fold(a)) - distance(name, fold(b));
  const meant = [...CONSTRAINTS.keys()].sort(byDistance).find((known) => {
    const allowed = known.length < 6 ? 0 : known.length < 9 ? 1 : 2;
    // The right letters in any order also count as a misspelling.
    return distance(name, fold(known)) <= allowed || sorted(name) === sorted(fold(known));
  });
  return meant && `Did you mean @${meant}?`;
}

/** The tags of one comment under their known names, with the unknown ones that look like a slip marked. */
export function respelled(written: readonly DocTag[]): DocTag[] {
  const tags = written.flatMap((tag): DocTag | [] => {
    const name = knownName(tag.name);
    const advice = name === undefined && nearMiss(tag.name);
    if (name === undefined) return advice ? { ...tag, name: UNREAD, text: advice } : tag;
    // A pattern may itself begin with a colon.
    const text = name === 'pattern' ? tag.text : tag.text.replace(/^[:=]\s+|^[:=](?=-?\d)/, '');
    const isNoDefault = name.startsWith('default') && /^`?undefined`?\.?$/.test(text);
    return isNoDefault ? [] : { ...tag, name, text };
  });
  return withExclusive(withExclusive(tags, 'Min'), 'Max');
}

/** In OpenAPI 3.0, `exclusiveMinimum` is a flag on the minimum beside it. */
function withExclusive(tags: DocTag[], side: 'Min' | 'Max'): DocTag[] {
  const name = `exclusive${side}imum`;
  const flag = tags.find((tag) => tag.name === name && /^(true|false)$/.test(tag.text));
  const bound = flag && tags.find((tag) => [fold(side), `${fold(side)}imum`].includes(tag.name));
  if (!bound) return tags;
  return tags.flatMap((tag) =>
    tag === flag ? [] : tag === bound && flag.text === 'true' ? { ...tag, name } : tag,
  );
}
