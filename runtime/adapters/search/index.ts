import { callError, clip, messageOf } from '../../errors.js';
import type { ManifestTool } from '../../manifest.js';
import {
  checkCounts,
  type Core,
  defineOffer,
  definitionsOf,
  type Delegated,
  type Offer,
  type OfferCall,
  type OfferParts,
  type ToolDefinition,
} from '../../run/index.js';
import { catalogueOf } from './catalogue.js';
import { rank } from './ranking.js';

/** What a `search` function of your own is given. */
export interface SearchRequest {
  readonly query: string;
  /** The granted tools. It is the same array for the same grants until a tool is added. Do not change it. */
  readonly tools: readonly ManifestTool[];
  readonly signal: AbortSignal;
}

/** Options of `toolSearch`. */
export interface ToolSearchOptions {
  /** The tools that the model is given from the start, each by its name or as the tool itself. */
  readonly always?: readonly (string | object)[];
  /** How many tools one search gives, not counting those that they need. Defaults to 5. */
  readonly maxResults?: number;
  /** Gives names, best first, in place of the ranking by words. Those that are not among `tools` are ignored. */
  readonly search?: (request: SearchRequest) => readonly string[] | Promise<readonly string[]>;
}

const ENTRY: OfferParts['entry'] = {
  name: 'search_tools',
  idempotent: true,
  inputSchema: {
    type: 'object',
    properties: {
      query: {
        type: 'string',
        description: 'One thing that you want to do, in a few words, or the name of a tool.',
        minLength: 1,
        maxLength: 2000,
      },
    },
    required: ['query'],
    additionalProperties: false,
  },
};

/** OpenAI takes 128 tools in a request. */
const MAX_FOUND = 100;

/** An `offer` that gives the model `search_tools`, and other tools only as it finds them. */
export function toolSearch(options: ToolSearchOptions = {}): Offer {
  const { always = [], maxResults = 5, search = ({ query, tools }) => rank(query, tools) } = options;
  checkCounts({ maxResults });
  if (!Array.isArray(always)) throw new TypeError('always must be an array of tools or their names.');
  if (typeof search !== 'function')
    throw new TypeError('search must be a function that gives names of tools.');

  async function answer({ core, session, delegation, declare }: OfferCall): Promise<Delegated> {
    const { vault } = session;
    const { query } = delegation.job.args.json as { query: string };
    const catalogue = catalogueOf(definitionsOf(core, session.grants, session.terms.locals), core);
    let best: string[];
    try {
      const ranked = await search({ query, tools: catalogue.entries, signal: delegation.signal });
      best = [...new Set(ranked.filter((name) => catalogue.has(name)))].slice(0, maxResults);
    } catch (thrown) {
      const reason = clip(vault.redactText(messageOf(thrown)), 500);
      return { error: callError('tool_failed', `The search failed: ${reason}`, true) };
    }
    const found = catalogue.withNeeds(best);
    if (!found[0]) return { value: { json: { tools: [], advice: 'Nothing matches. Try other words.' } } };
    const result = declare
      ? { tools: found.map(({ name }) => ({ name })), declarations: declare(found) }
      : { tools: found.map(summaryOf) };
    return { value: vault.seal(result) };
  }

  return defineOffer({
    entry: ENTRY,
    answer,
    namesIn,
    show(granted, { core, found, own, declare }) {
      const catalogue = catalogueOf(granted, core);
      const first = catalogue.withNeeds([...always.map((tool) => nameOf(tool, core)), ...catalogue.owed]);
      const later = catalogue.pick(latest(found.filter((name) => catalogue.has(name))));
      const use = declare ? 'with their declarations' : 'which you can call from your next step on';
      const description =
        `Find tools. Most tools are not listed until you search for them, so search before you say that you ` +
        `cannot do something. It gives the best matches and the tools that they need, ${use}.`;
      return [own(description), ...new Set([...first, ...later])];
    },
  });
}

function nameOf(tool: unknown, { registry, graph }: Core): string {
  const name = registry.nameOf(tool);
  if (graph.entry(name)) return name;
  throw new Error(`toolSearch has ${name} in always, but no such tool is registered.`);
}

/** The definition follows, so this need only say what the tool is for. */
function summaryOf({ name, entry }: ToolDefinition): { name: string; description: string } {
  return { name, description: clip(entry.description.split('\n')[0]!, 200) };
}

/** It reads text, because a history may have a result as JSON text, or clipped. */
function namesIn(result: unknown): string[] {
  const text = typeof result === 'string' ? result : JSON.stringify(result ?? null);
  return Array.from(text.matchAll(/"name":"([^"\\]+)"/g), ([, name]) => name!);
}

/** A full list drops its older half at once, so that it then stays the same for many requests. */
function latest(found: readonly string[]): Set<string> {
  let names = new Set<string>();
  const recent = new Set<string>();
  for (const name of found) {
    recent.delete(name);
    recent.add(name);
    if (names.add(name).size > MAX_FOUND) names = new Set([...recent].slice(-MAX_FOUND / 2));
  }
  return names;
}
