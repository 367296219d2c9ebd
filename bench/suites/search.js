// npm run bench -- search --data FILE, where FILE has { tools: [{ name, description, inputSchema }], queries: [{ query, tool }] }

import { readFileSync } from 'node:fs';
import { generateText, jsonSchema, stepCountIs, toolSearch as sdkSearch } from 'ai';
import { dynamicTool } from '../../dist/runtime/adapters/dynamic/index.js';
import { toolSearch } from '../../dist/runtime/adapters/search/index.js';
import { scriptedModel } from '../../dist/runtime/adapters/testing.js';
import { Agent } from '../../dist/runtime/index.js';
import { table, target } from '../lib/measure.js';
import { sent } from '../lib/sent.js';

const PROMPT = 'Help me.';

/** Each gives the requests of a model that makes all these searches in its first step. */
const contenders = {
  toolwright(tools, queries, isSearched) {
    const own = tools.map((tool) => dynamicTool({ ...tool, execute: () => null }));
    const offer = isSearched ? toolSearch() : undefined;
    return requestsOf(queries, (model) => new Agent({ model, tools: own, offer }).invoke(PROMPT));
  },
  'AI SDK'(tools, queries, isSearched) {
    const entries = tools.map(({ name, description, inputSchema }) => [
      name,
      { description, inputSchema: jsonSchema(inputSchema), deferLoading: isSearched, execute: () => null },
    ]);
    const set = { ...(isSearched && { search_tools: sdkSearch() }), ...Object.fromEntries(entries) };
    return requestsOf(queries, (model) =>
      generateText({ model, tools: set, prompt: PROMPT, stopWhen: stepCountIs(2) }),
    );
  },
};

async function requestsOf(queries, run) {
  const calls = queries.map(({ query }) => ({ tool: 'search_tools', args: { query } }));
  const model = scriptedModel([{ calls }, { text: 'Done.' }]);
  await run(model);
  return model.requests;
}

async function recall(contender, tools, queries) {
  const results = (await contender(tools, queries, true))[1].prompt.at(-1).content;
  const ranks = queries.map(({ tool }, at) =>
    results[at].output.value.tools.findIndex(({ name }) => name === tool),
  );
  const percent = (some, limit) =>
    (100 * some.filter((rank) => rank >= 0 && rank < limit).length) / some.length;
  const half = (parity) => ranks.filter((_rank, at) => at % 2 === parity);
  return {
    'in five': percent(ranks, 5),
    'tuning half': percent(half(0), 5),
    'other half': percent(half(1), 5),
    first: percent(ranks, 1),
  };
}

async function firstRequest(contender, tools) {
  const first = async (isSearched) => sent((await contender(tools, [], isSearched)).slice(0, 1));
  const [plain, search] = [await first(false), await first(true)];
  return {
    tokens: plain.tokens,
    'tokens with search': search.tokens,
    bytes: plain.bytes,
    'bytes with search': search.bytes,
  };
}

async function forEachContender(measure) {
  const results = {};
  for (const [name, contender] of Object.entries(contenders)) results[name] = await measure(contender);
  return results;
}

/** These are counts, so one round is enough. */
export async function search(_rounds, { data }) {
  const { tools, queries } = data ? JSON.parse(readFileSync(data, 'utf8')) : {};
  if (!queries) return console.log('\nThe search suite needs --data FILE; see docs/performance.md.');
  const recalls = await forEachContender((contender) => recall(contender, tools, queries));
  table(`The right tool among ${tools.length}, in % of ${queries.length} queries`, recalls);
  target('% of queries whose tool is not among five', 100 - recalls.toolwright['in five'], 5);

  const thousand = Array.from({ length: 1000 }, (_, at) => {
    const tool = tools[at % tools.length];
    return at < tools.length ? tool : { ...tool, name: `${tool.name.slice(0, 59)}_${at}` };
  });
  const sizes = await forEachContender((contender) => firstRequest(contender, thousand));
  table('The first request, with 1,000 tools', sizes);
  target(
    'bytes with search against without',
    sizes.toolwright['bytes with search'] / sizes.toolwright.bytes,
    0.02,
  );
}
