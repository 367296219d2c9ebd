import MiniSearch, { type SearchResult } from 'minisearch';
import type { ManifestTool } from '../../manifest.js';
import { ensure } from '../../maps.js';
import { proseOf, termOf, wordsOf } from './words.js';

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
