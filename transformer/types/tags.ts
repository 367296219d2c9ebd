// What each doc tag means, and which types it fits.

import type { Json, JsonSchema } from '../../runtime/schema/schema.js';
import { FORMAT_MEANINGS } from './formats.js';
import type { Doc, DocTag, NativeName, SingleModel } from './model.js';

export type Family = 'number' | 'string' | 'array' | NativeName;

export type Constraints = {
  -readonly [Key in keyof JsonSchema]?: JsonSchema[Key];
};

/** The keywords that a tag gives each family that it fits. */
export type Meaning = Partial<Record<Family, Constraints>>;

interface ConstraintRule {
  /** What the tag's text must be, for the message when it is not. */
  readonly needs: string;
  readonly parse: (text: string) => Meaning | undefined;
}

/** Without the quotes, brackets or punctuation around it. */
const firstWord = (text: string): string => text.split(/\s/, 1)[0]!.replace(/^[`'"({]|[`'")}]?[,;]?$/g, '');

/** Prose may follow a number, but not what would change it, as in `1 5`, `2 * 1024` and `5 million`. */
const CONTINUED_NUMBER = /^\S+[^\S\n]+(?:\d|[*/+^×]+\s*\d|(?:[kmg]i?b|k|thousand|million|billion)\b)/i;

/** Thousands in groups, as in `10 000` and `1,000,000`. */
const GROUPED = /^-?[1-9]\d{0,2}([^\S\n]|[,'])\d{3}(?:\1\d{3})*(?!\d)/;

function numberOf(written: string): number | undefined {
  const text = written.replace(GROUPED, (digits) => digits.replace(/[^\d-]/g, ''));
  const word = firstWord(text).replaceAll('_', '');
  return word === '' || CONTINUED_NUMBER.test(text) || !Number.isFinite(+word) ? undefined : +word;
}

const isCount = (value: number): boolean => Number.isInteger(value) && value >= 0;

function numeric(needs: string, read: (value: number) => Meaning | false): ConstraintRule {
  return {
    needs,
    parse(text) {
      const value = numberOf(text);
      return (value !== undefined && read(value)) || undefined;
    },
  };
}

const bound = (keyword: string): [string, ConstraintRule] => [
  keyword,
  numeric('a number', (value) => ({ number: { [keyword]: value } })),
];

const count = (keyword: string, family: Family): [string, ConstraintRule] => [
  keyword,
  numeric('a whole number, 0 or more', (value) => isCount(value) && { [family]: { [keyword]: value } }),
];

/** `@min` and `@max` bound a number's value, and the length of a string or an array. */
const size = (side: 'min' | 'max'): [string, ConstraintRule] => [
  side,
  numeric('a number', (value) => ({
    number: { [`${side}imum`]: value },
    ...(isCount(value) && { string: { [`${side}Length`]: value }, array: { [`${side}Items`]: value } }),
  })),
];

const flag = (family: Family, keywords: Constraints): ConstraintRule => ({
  needs: 'nothing, true or false',
  parse: (text) => ({ [family]: firstWord(text) === 'false' ? {} : keywords }),
});

function parsePattern(text: string): Meaning | undefined {
  // Nothing can match after a final `$`, so words that follow it are prose.
  const line = text.split('\n', 1)[0]!.replace(/(?<=[^\\]\$(?:\/[a-z]*|["'`])?)\s[^|)\]]*$/, '');
  const [, slashed, flags = ''] = /^\/(.+)\/([dgimsuy]*)$/.exec(line) ?? [];
  const pattern = slashed ?? line.replace(/^`(.+)`$|^["'](\^.*)["']$/, '$1$2');
  // JSON Schema has no way to give a pattern flags.
  if (pattern === '' || /[ims]/.test(flags)) return undefined;
  try {
    RegExp(pattern, 'u');
    return { string: { pattern } };
  } catch {
    return undefined;
  }
}

export const CONSTRAINTS: ReadonlyMap<string, ConstraintRule> = new Map([
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'].map(bound),
  size('min'),
  size('max'),
  ['multipleOf', numeric('a number above 0', (multipleOf) => multipleOf > 0 && { number: { multipleOf } })],
  ['integer', flag('number', { type: 'integer' })],
  count('minLength', 'string'),
  count('maxLength', 'string'),
  [
    'pattern',
    { needs: 'a regular expression that is valid with the u flag and has no other', parse: parsePattern },
  ],
  [
    'format',
    {
      needs: `one of ${[...FORMAT_MEANINGS.keys()].join(', ')}`,
      parse: (text) => FORMAT_MEANINGS.get(firstWord(text).toLowerCase()),
    },
  ],
  count('minItems', 'array'),
  count('maxItems', 'array'),
  ['uniqueItems', flag('array', { uniqueItems: true })],
]);

export function familyOf(type: SingleModel): Family | undefined {
  if (type.kind === 'native') return type.name;
  const kind = type.kind === 'literal' ? typeof type.value : type.kind === 'tuple' ? 'array' : type.kind;
  return kind === 'number' || kind === 'string' || kind === 'array' ? kind : undefined;
}

export function constrains(doc: Doc): boolean {
  return doc.tags.some((tag) => tag.meaning ?? CONSTRAINTS.has(tag.name));
}

export function meaningOf({ name, text, meaning }: DocTag): Meaning | undefined {
  return meaning ?? CONSTRAINTS.get(name)?.parse(text);
}

export function fitsFamily(doc: Doc, family: Family): boolean {
  return Object.keys(constraintsOf([doc], family)).length > 0;
}

/** The keywords that the tags give a type of that family. Where an alias and its use both speak, both hold. */
export function constraintsOf(docs: readonly Doc[], family: Family | undefined): Constraints {
  const all: Record<string, unknown> = {};
  for (const doc of family ? docs : []) {
    for (const tag of doc.tags) {
      for (const [keyword, value] of Object.entries(meaningOf(tag)?.[family!] ?? {}))
        all[keyword] = keyword in all ? both(keyword, all[keyword], value) : value;
    }
  }
  return all;
}

function both(keyword: string, known: unknown, value: unknown): unknown {
  if (keyword === 'pattern') return allPatterns([known as string, value as string]);
  if (typeof known !== 'number' || typeof value !== 'number') return known;
  if (keyword === 'multipleOf') return leastCommonMultiple(known, value);
  return /^(min|exclusiveMin)/.test(keyword) ? Math.max(known, value) : Math.min(known, value);
}

function leastCommonMultiple(a: number, b: number): number {
  if (a === b) return a;
  const scale =
    10 ** Math.max(...[a, b].map((value) => value.toFixed(12).replace(/0+$/, '').split('.')[1]!.length));
  const [x, y] = [Math.round(a * scale), Math.round(b * scale)];
  const divisor = (m: number, n: number): number => (n === 0 ? m : divisor(n, m % n));
  return ((x / divisor(x, y)) * y) / scale;
}

/** One pattern that matches where all of them do. */
export function allPatterns(patterns: readonly string[]): string {
  const distinct = [...new Set(patterns)];
  return distinct.length === 1 ? distinct[0]! : `^${distinct.map((p) => `(?=[\\s\\S]*?(?:${p}))`).join('')}`;
}

/** The values that the text of a `@default` or `@example` may mean, the likeliest first. */
export function tagValues({ name, text }: DocTag): Json[] {
  const bare = /^(?:```\w*\n([^]*)\n```|`([^`]*)`)$/.exec(text)?.slice(1).join('') ?? text;
  try {
    const value = JSON.parse(bare) as Json;
    return typeof value === 'string' ? [value] : [value, bare];
  } catch {
    const quoted = /^'([^]*)'$/.exec(bare)?.[1];
    const isSentence = name === 'defaultValue' && bare === text && quoted === undefined && /\s/.test(text);
    return isSentence ? [] : [quoted ?? bare];
  }
}
