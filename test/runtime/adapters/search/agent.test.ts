import { Agent, memoryStore } from 'toolwright';
import { toolSearch } from 'toolwright/search';
import { createActivities } from 'toolwright/temporal';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, test } from 'vitest';
import { answer, calls, resultsSent, statuses } from '../../agent/support.js';
import { desk, filler, namesOf, REFUND, tools } from './desk.js';

const search = (query: string) => calls(['search_tools', { query }]);

function setUp(turns, options = {}) {
  const model = scriptedModel(turns.map((turn) => (typeof turn === 'string' ? { text: turn } : turn)));
  const agent = new Agent({ model, tools, offer: toolSearch(), dialect: 'openai', ...options });
  return { agent, model, listed: () => model.requests.map((request) => namesOf(request.tools)) };
}

async function found(query: string, options = {}) {
  const { agent, model } = setUp([search(query), 'Done.'], options);
  await agent.invoke('Go.');
  return namesOf(resultsSent(model)[0].tools);
}

test('a search appends its matches and their producers, and changes nothing before them', async () => {
  const turns = [
    search('money back'),
    search('forecast'),
    search('refund'),
    calls(['weather', { city: 'Oslo' }]),
  ];
  const { agent, model, listed } = setUp([...turns, 'Humid.'], { tools: [...tools, desk.pack] });
  expect(statuses(await agent.invoke('Go.')).at(-1)).toBe('weather ok');
  expect(listed()[0]).toEqual(['reevaluate', 'search_tools']);
  expect(listed().at(-1)).toEqual(['reevaluate', 'search_tools', ...REFUND, 'weather']);
  const last = model.requests.at(-1)!.tools!;
  for (const request of model.requests) expect(request.tools).toEqual(last.slice(0, request.tools!.length));
});

test('what was found survives a pause in another agent, lasts for its thread, and is in no other', async () => {
  const store = memoryStore();
  const first = setUp([search('money back'), calls(['findOrder', { id: '7' }], 'refund')], { store });
  const paused = await first.agent.invoke('Refund order 7.', { threadId: 't' });
  expect(paused.status).toBe('paused');
  const { agent, listed } = setUp(['Refunded.', 'Yes.', 'Hello.'], { store });
  expect(statuses(await agent.resume(paused.id, answer(paused, true)))).toContain('refund ok');
  await agent.invoke('Sure?', { threadId: 't' });
  await agent.invoke('Hello.', { threadId: 'other' });
  expect(listed()).toEqual([['search_tools', ...REFUND], ['search_tools', ...REFUND], ['search_tools']]);
});

test('a search between a reading and its write leaves the reading good', async () => {
  const turns = [calls(['findOrder', { id: '7' }]), search('money back'), calls('refund'), 'Done.'];
  const { agent } = setUp(turns, { destructive: 'allow' });
  expect(statuses(await agent.invoke('Go.')).at(-1)).toBe('refund ok');
});

test('the model learns of no tool beyond its grants, by any search, list or description', async () => {
  const own = toolSearch({ search: () => ['wipePayroll', 'payrollReport'], always: ['wipePayroll'] });
  for (const offer of [toolSearch(), own]) {
    const { agent, model } = setUp([search('payroll'), 'No.'], { offer });
    await agent.invoke('Go.', { grants: ['read'] });
    expect(JSON.stringify(model.requests)).not.toContain('wipePayroll');
    expect(resultsSent(model)[0].tools).toEqual([]);
  }
});

test('narrower grants hide what the thread found earlier', async () => {
  const { agent, listed } = setUp([search('money back'), 'Found.', 'No.']);
  await agent.invoke('Go.', { threadId: 't' });
  await agent.invoke('Again.', { threadId: 't', grants: ['read'] });
  expect(listed().at(-1)).toEqual(['search_tools', 'findOrder', 'whoami']);
});

test('`always` and the final tool are there from the start', async () => {
  const offer = toolSearch({ always: [desk.findOrder, 'weather'] });
  const { agent, listed } = setUp([calls(['handIn', { text: 'Hi.' }])], {
    offer,
    tools: [...tools, desk.handIn],
  });
  expect((await agent.invoke('Go.', { forceFinalTool: true })).result).toBe('Hi.');
  expect(listed()).toEqual([['search_tools', 'findOrder', 'weather', 'handIn', 'whoami']]);
});

test('a long conversation stays within what a provider takes, and keeps its latest finds', async () => {
  const offer = toolSearch({
    maxResults: 40,
    search: ({ query, tools }) => namesOf(tools).slice(Number(query)),
  });
  const { agent, listed } = setUp([...['6', '46', '86', '126', '6'].map(search), 'Done.'], { offer });
  await agent.invoke('Go.');
  expect(Math.max(...listed().map(({ length }) => length))).toBeLessThanOrEqual(101);
  expect(listed().at(-1)).toEqual(expect.arrayContaining(['gadget_0', 'gadget_39']));
});

test('a result that was clipped still gives its tools', async () => {
  const { agent, listed } = setUp([search('forecast'), 'Done.'], { limits: { maxResultChars: 30 } });
  await agent.invoke('Go.');
  expect(listed()[1]).toEqual(['search_tools', 'weather']);
});

test('a search that fails is a redacted error for the model', async () => {
  const offer = toolSearch({ search: () => Promise.reject(new Error('Bad key sk-live-4242.')) });
  const { agent } = setUp([search('x'), 'Sorry.'], { offer, privateData: { key: 'sk-live-4242' } });
  expect((await agent.invoke('Go.')).calls[0].error!.message).toBe(
    'The search failed: Bad key {{private:key}}.',
  );
});

test('a tool that is added later is found, also in a dry run', async () => {
  const { agent, listed } = setUp([search('kettle'), 'No.', search('kettle'), 'Yes.']);
  await agent.invoke('Go.');
  await agent.addTool(filler('boil', 'Start the kettle.')).invoke('Go.', { dryRun: true });
  expect([listed()[1], listed()[3]]).toEqual([['search_tools'], ['search_tools', 'boil']]);
  expect(namesOf(agent.tools)).not.toContain('search_tools');
});

test('bad options are refused', async () => {
  expect(() => toolSearch({ maxResults: 0 })).toThrow('maxResults must be');
  expect(() => toolSearch({ always: 'weather' })).toThrow('always must be');
  expect(() => setUp([], { offer: toolSearch })).toThrow('offer must be');
  expect(() => setUp([], { offer: [toolSearch(), toolSearch()] })).toThrow('one of each');
  expect(() => setUp([], { tools: [filler('search_tools')] })).toThrow('Duplicate tool name');
  const { agent } = setUp([], { offer: toolSearch({ always: ['wether'] }) });
  await expect(agent.invoke('Go.')).rejects.toThrow('wether in always');
});

test('Temporal refuses an agent with an offer', () => {
  expect(() => createActivities(setUp([]).agent)).toThrow('cannot be used on Temporal');
});

describe('ranking', () => {
  const state = { type: 'object', properties: { state: { oneOf: [{ enum: ['archived'] }] } } };
  const more = [
    filler('listHTTPRoutes'),
    filler('book', '预订航班'),
    filler('move', '', { inputSchema: state }),
    filler('constructor'),
  ];

  test.each([
    ['a name', 'http route', 'listHTTPRoutes'],
    ['a description', 'What are the forecasts?', 'weather'],
    ['a parameter', 'cities', 'weather'],
    ['a literal', 'archive', 'move'],
    ['a result', 'humidity', 'weather'],
    ['text without spaces', '航班', 'book'],
    ['an exact name', 'use gadget_150', 'gadget_150'],
    ["a name that is a prototype's", 'constructor', 'constructor'],
  ])('it reads %s', async (_what, query, name) => {
    expect((await found(query, { tools: [...tools, ...more] }))[0]).toBe(name);
  });

  test('it gives five, or `maxResults`', async () => {
    expect(await found('gadget')).toHaveLength(5);
    expect(await found('gadget', { offer: toolSearch({ maxResults: 2 }) })).toHaveLength(2);
  });
});
