// The default search: what is indexed of a tool, how text becomes terms, and how matches are ordered.

import MiniSearch, { type SearchResult } from 'minisearch';
import type { ManifestTool } from '../../manifest.js';
import { ensure } from '../../maps.js';
import { isObject } from '../../schema/kinds.js';

/** One index for each list, so that tools beyond the grants do not even weigh on the order. */
const indexes = new WeakMap<readonly ManifestTool[], MiniSearch>();

/** The names of the tools that match, best first, by BM25. A tool that the query names goes before all others. */
export function rank(query: string, tools: readonly ManifestTool[]): string[] {
  const index = ensure(indexes, tools, () => indexOf(tools));
  // A plain word may be a tool's name by chance, unless it is the whole query.
  const names = query.match(/[\w-]+/g) ?? [];
  const named = names.filter((name) => index.has(name) && (names.length === 1 || wordsOf(name).length > 1));
  const matches = index.search([...new Set(wordsOf(query))].join(' '), {
    boost: { results: 0.5 },
    prefix: (term) => term.length > 3,
  });
  // The library multiplies a score by the number of words that match, which favours long texts too much.
  const weight = ({ score, queryTerms }: SearchResult): number => score / Math.sqrt(queryTerms.length);
  return [...named, ...matches.sort((a, b) => weight(b) - weight(a)).map(({ id }) => id as string)];
}

function indexOf(tools: readonly ManifestTool[]): MiniSearch {
  const index = new MiniSearch({
    fields: ['name', 'description', 'parameters', 'results', 'whole'],
    tokenize: wordsOf,
    processTerm: termOf,
  });
  for (const { name, title = '', description, inputSchema, outputSchema } of tools) {
    const [parameters, results] = [inputSchema, outputSchema].map(proseOf);
    const about = `${title} ${description}`;
    // A word that is common among tools may be rare in one field, so the whole text is scored too.
    const whole = `${name} ${name} ${about} ${parameters}`;
    index.add({ id: name, name, description: about, parameters, results, whole });
  }
  return index;
}

/** Queries are often whole sentences. Words that tell tools apart, such as `not`, `all` or `off`, stay. */
const FILLERS = new Set(
  (
    'a an and are as at be by can could do does for from given have how i if in into is it its me my of on or our ' +
    'please should that the their there these this to us was we were what when where which who will with would you your'
  ).split(' '),
);

/** The keywords whose values are a schema or a list of them, and those whose values are schemas by name. */
const NESTED = ['items', 'prefixItems', 'additionalProperties', 'anyOf', 'oneOf', 'allOf'];
const NAMED = ['properties', '$defs', 'definitions'];

/** The marks that people leave out when they type. In scripts such as Devanagari a mark is a vowel, and stays. */
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Arabic}\p{sc=Hebrew}])\p{M}+/gu;

/** Letters that Unicode does not take apart. */
const PLAIN_LETTERS: Readonly<Record<string, string>> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
};

/** Splits `listHTTPRoutes` and `list_http_routes` alike. In scripts without spaces each character is a word. */
function wordsOf(text: string): string[] {
  const spaced = text
    .normalize('NFKD')
    .replace(ACCENTS, '')
    .normalize('NFC')
    .replace(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, ' ')
    .replace(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu, ' $& ');
  return (
    spaced
      .toLowerCase()
      .replace(/[ßæœøłđı]/g, (letter) => PLAIN_LETTERS[letter]!)
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? []
  );
}

/**
 * A number in a query is an argument, and says nothing of the tool. The first six letters of a word are its stem, which
 * joins `convert` and `conversion`, and needs no rules for each language.
 */
function termOf(word: string): string | undefined {
  if (FILLERS.has(word) || /^\d+$/.test(word)) return undefined;
  if (word.length <= 3) return word;
  const singular = word.replace(/ies$/, 'y').replace(/(?<=ss|x|ch|sh)es$|(?<![su])s$/, '');
  return singular.slice(0, 6);
}

/** The names, descriptions and literal values in any JSON Schema. */
function proseOf(root: unknown): string {
  const texts: unknown[] = [];
  const schemas = new Set([root]);
  for (const schema of schemas) {
    if (!isObject(schema)) continue;
    texts.push(schema.title, schema.description, schema.const, schema.enum);
    for (const inner of NESTED.flatMap((keyword) => schema[keyword])) schemas.add(inner);
    for (const [name, inner] of NAMED.flatMap((keyword) => Object.entries(schema[keyword] ?? {}))) {
      texts.push(name);
      schemas.add(inner);
    }
  }
  return texts
    .flat()
    .filter((text) => typeof text === 'string')
    .join(' ');
}
