// What each doc tag means, and which types it fits.

import { FORMATS, type Format, type Json, type JsonSchema } from '../../runtime/schema/schema.js';
import type { Doc, DocTag, SingleModel } from './model.js';

export type Family = 'number' | 'string' | 'array';

interface ConstraintRule {
  readonly fits: Family;
  /** What the tag's text must be, for the message when it is not. */
  readonly needs: string;
  readonly parse: (text: string) => Json | undefined;
}

const firstWord = (text: string): string => text.split(/\s/, 1)[0]!;

function numeric(fits: Family, needs: string, accepts: (value: number) => boolean): ConstraintRule {
  const parse = (text: string): number | undefined => {
    const value = text === '' ? NaN : Number(firstWord(text).replaceAll('_', ''));
    return Number.isFinite(value) && accepts(value) ? value : undefined;
  };
  return { fits, needs, parse };
}

const bound = numeric('number', 'a number', () => true);

const count = (fits: Family): ConstraintRule =>
  numeric(fits, 'a whole number, 0 or more', (value) => Number.isInteger(value) && value >= 0);

const flag = (fits: Family): ConstraintRule => ({
  fits,
  needs: 'nothing, true or false',
  parse: (text) => firstWord(text) !== 'false',
});

function parsePattern(text: string): string | undefined {
  const pattern = text.split('\n', 1)[0]!;
  try {
    return pattern !== '' && new RegExp(pattern, 'u') ? pattern : undefined;
  } catch {
    return undefined;
  }
}

export const CONSTRAINTS: ReadonlyMap<string, ConstraintRule> = new Map([
  ['minimum', bound],
  ['maximum', bound],
  ['exclusiveMinimum', bound],
  ['exclusiveMaximum', bound],
  ['multipleOf', numeric('number', 'a number above 0', (value) => value > 0)],
  ['integer', flag('number')],
  ['minLength', count('string')],
  ['maxLength', count('string')],
  [
    'pattern',
    { fits: 'string', needs: 'a regular expression that is valid with the u flag', parse: parsePattern },
  ],
  [
    'format',
    {
      fits: 'string',
      needs: `one of ${FORMATS.join(', ')}`,
      parse: (text) => FORMATS.find((format) => format === firstWord(text)),
    },
  ],
  ['minItems', count('array')],
  ['maxItems', count('array')],
  ['uniqueItems', flag('array')],
]);

export const KNOWN_TAGS: ReadonlySet<string> = new Set([
  ...CONSTRAINTS.keys(),
  'default',
  'example',
  'deprecated',
]);

export function familyOf(type: SingleModel): Family | undefined {
  const kind = type.kind === 'literal' ? typeof type.value : type.kind === 'tuple' ? 'array' : type.kind;
  return kind === 'number' || kind === 'string' || kind === 'array' ? kind : undefined;
}

export function descriptionOf(doc: Doc | undefined): string {
  return doc?.description || (doc?.tags.find(({ name }) => name === 'description')?.text ?? '');
}

export function constrains(doc: Doc): boolean {
  return doc.tags.some((tag) => CONSTRAINTS.has(tag.name));
}

export type Constraints = {
  -readonly [Key in keyof JsonSchema]?: JsonSchema[Key];
};

/** The keywords that the tags give a type of that family. Where an alias and its use both speak, both hold. */
export function constraintsOf(docs: readonly Doc[], family: Family | undefined): Constraints {
  const all: Constraints = {};
  for (const doc of docs) {
    for (const { name, text } of doc.tags) {
      const rule = CONSTRAINTS.get(name);
      const value = rule && rule.fits === family ? rule.parse(text) : undefined;
      if (value === undefined || value === false) continue;
      if (name === 'integer') all.type = 'integer';
      else if (name === 'uniqueItems') all.uniqueItems = true;
      else if (name === 'format') all.format ??= value as Format;
      else if (name === 'pattern') all.pattern = allPatterns([all.pattern ?? [], value as string].flat());
      else tighten(all as Record<string, number | undefined>, name, value as number);
    }
  }
  return all;
}

function tighten(all: Record<string, number | undefined>, name: string, value: number): void {
  const known = all[name] ?? value;
  if (name === 'multipleOf') all[name] = leastCommonMultiple(known, value);
  else all[name] = /^(min|exclusiveMin)/.test(name) ? Math.max(known, value) : Math.min(known, value);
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
export function tagValues({ text }: DocTag): Json[] {
  const bare = /^(?:```\w*\n([^]*)\n```|`([^`]*)`)$/.exec(text)?.slice(1).join('') ?? text;
  try {
    const value = JSON.parse(bare) as Json;
    return typeof value === 'string' ? [value] : [value, bare];
  } catch {
    return [/^'([^]*)'$/.exec(bare)?.[1] ?? bare];
  }
}
