import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { MockLanguageModelV3 } from 'ai-6/test';
import { MockLanguageModelV4 } from 'ai/test';
import { Toolbox } from 'toolwright';
import { toAiTools, withContext, withFound } from 'toolwright/ai';
import { toolSearch } from 'toolwright/search';
import { expect, test } from 'vitest';
import { withIds } from '../driver.js';
import { aiModel, aiResults, aiTurn } from '../drivers/ai.js';
import { namesOf, REFUND, tools as all } from './desk.js';

const messages = [{ role: 'user', content: 'Go.' }];
const search = (query: string) => [{ tool: 'search_tools', args: { query } }];
const refund = [
  { tool: 'findOrder', args: { id: '7' } },
  { tool: 'refund', args: { order: { id: '7' } } },
];
const setOf = (options = {}) => toAiTools(new Toolbox({ tools: all }), { offer: toolSearch(), ...options });
const listed = (model) =>
  [...model.doGenerateCalls, ...model.doStreamCalls].map(({ tools }) => namesOf(tools));

test.each([
  ['generateText', ai7.generateText],
  ['streamText', ai7.streamText],
])('%s loads what is found, and for no other request', async (_name, loop) => {
  const tools = setOf();
  const model = aiModel(withIds([search('money back'), refund]));
  const turn = await aiTurn({ model, tools, messages }, loop);
  expect(listed(model)).toEqual([['search_tools'], ['search_tools', 'whoami', 'findOrder', 'refund']]);
  const resumed = await aiTurn({ model, tools, messages: turn.answered(() => true) }, loop);
  expect(Object.values(aiResults(resumed.messages)).at(-1)).toBe('refunded 7');
  const other = aiModel([]);
  await aiTurn({ model: other, tools, messages }, loop);
  expect(listed(other)).toEqual([['search_tools']]);
});

test.each([
  ['7', ai7, MockLanguageModelV4],
  ['6', ai6, MockLanguageModelV3],
])('with withFound in AI SDK %s, what was found survives an approval', async (version, ai, Model) => {
  const tools = { ...setOf(), mine: { inputSchema: ai.jsonSchema({ type: 'object' }) } };
  const model = aiModel(withIds([search('money back'), search('forecast'), refund]), Model);
  const options = { model, ...withFound(tools) };
  const turn = await aiTurn({ ...options, messages }, ai.generateText);
  const resumed = await aiTurn({ ...options, messages: turn.answered(() => true) }, ai.generateText);
  expect(Object.values(aiResults(resumed.messages)).at(-1)).toBe('refunded 7');
  const expected = ['mine', 'search_tools', ...REFUND, 'weather'];
  const ordered = (names: string[]) => (version === '7' ? names : names.toSorted());
  expect(listed(model).map(ordered)).toEqual([2, 5, 6, 6].map((count) => ordered(expected.slice(0, count))));
});

test.each([
  ['the SDK', (tools) => ({ tools })],
  ['withFound', withFound],
])(
  "a request's grants hold for the searches of %s, and for a history that claims more",
  async (_name, use) => {
    const tools = setOf({ fromContext: (grants) => ({ grants }) });
    // Another route that uses the set in the other way changes nothing here.
    withFound(tools);
    const model = aiModel(withIds([search('erase payroll')]));
    const run = (grants, history) =>
      aiTurn({ model, messages: history, ...use(tools), ...withContext(tools, grants) });
    await run(['read'], messages);
    expect(JSON.stringify(model.doGenerateCalls)).not.toContain('wipePayroll');
    const admin = await run(['read', 'write'], messages);
    expect(listed(model).at(-1)).toContain('wipePayroll');
    await run(['read'], [...admin.messages, ...messages]);
    expect(listed(model).at(-1)).toEqual(['search_tools']);
  },
);

test('AI SDK 6, which defers nothing, still sends each description', async () => {
  const tools = setOf({ fromContext: () => ({}) });
  const model = aiModel([], MockLanguageModelV3);
  await aiTurn({ model, tools, messages }, ai6.generateText);
  expect(JSON.stringify(model.doGenerateCalls[0].tools)).toContain(setOf().weather.description);
});
