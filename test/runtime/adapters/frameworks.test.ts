import { Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { toLangChainTools } from 'toolwright/langchain';
import { toAgentsTools } from 'toolwright/openai-agents';
import { beforeAll, describe, expect, test } from 'vitest';
import { compileDesk } from './desk.js';
import { aiDrivers } from './drivers/ai.js';
import { langChainDrivers } from './drivers/langchain.js';
import { openAiAgentsDrivers } from './drivers/openai-agents.js';
import { call, compileSamples, removed } from './samples.js';

let openDesk, openSamples;
beforeAll(async () => {
  [openDesk, openSamples] = await Promise.all([compileDesk(), compileSamples()]);
});

const person = { answer: () => 'card', approve: () => true };

describe.each(Object.entries({ ...aiDrivers, ...openAiAgentsDrivers, ...langChainDrivers }))(
  '%s',
  (_name, drive) => {
    test('repairs arguments, and sends results as JSON whatever they look like', async () => {
      const since = '2026-01-02T03:04:05.000Z';
      const steps = [
        [
          call('stat', { tags: '["a"]', since: null }),
          call('stat', { tags: [], since }),
          { tool: 'ping-all', args: {} },
        ],
      ];
      const { results } = await drive({ box: openSamples().box, steps, person });
      expect(results.slice(0, 2).map((text) => JSON.parse(text))).toEqual([
        { type: 'image', tags: ['a'] },
        { type: 'image', tags: [], since },
      ]);
      expect(results[2]).toBe('Done.');
    });

    test('keeps the approvals of one step apart', async () => {
      const { box, files } = openSamples();
      const approve = ({ path }) => path === 'b';
      const steps = [
        [call('remove', { path: 'a' }), call('remove', { path: 'b' })],
        [call('stat', { tags: [] })],
      ];
      const { results } = await drive({ box, steps, person: { ...person, approve } });
      expect(files.log).toEqual(['remove b']);
      expect(results.slice(0, 2)).toEqual([expect.stringMatching(/denied|not approved/), removed('b')]);
      expect(await box.store.waiting()).toEqual([]);
    });

    test('gives each question of one step its own answer, and asks again after a bad one', async () => {
      const { box, files } = openSamples();
      const bad = new Set();
      // The calls run in parallel, so either may ask first. The last number in an id is the call's position.
      const answer = ({ callId }) =>
        bad.size === bad.add(callId).size ? Number(callId.split('_')[2]) + 1 : 'many';
      const steps = [[call('copy', { path: 'a' }), call('copy', { path: 'b' })]];
      await drive({ box, steps, person: { ...person, answer } });
      expect(files.log.sort()).toEqual(['copy a 1', 'copy b 2']);
    });

    test('takes a producer that asks a question or writes only by its handle', async () => {
      const { box, files } = openSamples();
      const steps = [
        [call('total'), call('copy', { path: 'a' }), call('remove', { path: 'a' })],
        [call('total', { copies: 'FILES_copy#1' }), call('total', { copies: { path: 'b' } })],
        [call('report', { removal: 'FILES_remove#1' })],
      ];
      const { results } = await drive({ box, steps, person: { ...person, answer: () => '3' } });
      expect(results[0]).toContain('dependency_missing');
      expect(results.slice(3)).toEqual(['3', expect.stringContaining('invalid_arguments'), 'reported a']);
      expect(files.log.toSorted()).toEqual(['copy a 3', 'remove a', 'report a']);
    });
  },
);

describe.each([
  ['toAiTools', toAiTools, (tools) => Object.values(tools).map(({ inputSchema }) => inputSchema.jsonSchema)],
  ['toAgentsTools', toAgentsTools, (tools) => tools.map(({ parameters }) => parameters)],
  ['toLangChainTools', toLangChainTools, (tools) => tools.map(({ schema }) => schema)],
])('%s', (_name, toTools, schemasOf) => {
  test('hands out copies of the schemas', () => {
    const { box } = openDesk();
    const before = structuredClone(box.tools);
    schemasOf(toTools(box))[0].properties.id.type = 'number';
    expect(box.tools).toEqual(before);
  });

  test("writes a provider's dialect", () => {
    const search = (target) => schemasOf(toTools(openDesk().box, { target }))[1];
    expect(search('openai').required).toEqual(['filter', 'limit']);
    expect(search('anthropic').properties.limit).not.toHaveProperty('maximum');
  });

  test('refuses what is no toolbox, and bad options', () => {
    expect(() => toTools([])).toThrow('Expected a Toolbox.');
    expect(() => toTools(new Toolbox(), { target: 'claude' })).toThrow('target must be one of');
    expect(() => toTools(new Toolbox(), { approvals: 'none' })).toThrow('approvals must be');
  });
});
