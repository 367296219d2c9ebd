import { readFileSync } from 'node:fs';
import { Agent, memoryStore, Swarm } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expect, test } from 'vitest';
import { compile } from '../support/compile.js';
import { resultsSent, textsSent } from './support.js';

const { module: shop } = await compile(`
  import { dependsOnInterrupt, toolify } from 'toolwright';
  export const lookup = toolify((id: string) => ({ id }));
  export const ask = toolify((topic: string) => topic, { use: [dependsOnInterrupt('topic')] });
`);

/** A swarm's run and thread as version 1 stored them, paused on a question of its member. */
const frozen = readFileSync(new URL('frozen/swarm-v1.json', import.meta.url), 'utf8');

async function restore(text: string) {
  const { id, records, lists } = JSON.parse(text);
  const store = memoryStore();
  const claim = await store.create(id, 't');
  await claim.append(records);
  await claim.release([]);
  for (const list of Object.keys(lists)) await store.appendToThread('t', list, lists[list], 10);

  const member = scriptedModel([{ text: 'Notes.' }]);
  const lead = scriptedModel([{ text: 'Done.' }]);
  const agents = [new Agent({ name: 'researcher', model: member, tools: [shop.lookup, shop.ask] })];
  return { id, member, lead, swarm: new Swarm({ name: 'team', model: lead, agents, store }) };
}

test('a stored swarm of version 1 resumes', async () => {
  const { id, member, lead, swarm } = await restore(frozen);
  const reply = await swarm.resume(id, { [`${id}/researcher.1.topic`]: 'lids' });
  expect(reply).toMatchObject({ status: 'completed', text: 'Done.', usage: { totalTokens: 11 } });
  expect(resultsSent(member)).toEqual([{ id: '7' }, 'lids']);
  expect(textsSent(lead)).toEqual(['Hello', 'Hi.', 'Research order 7']);
});

test('a later version is refused', async () => {
  const later = JSON.parse(frozen);
  later.lists['messages:team'][0].version = 2;
  const { swarm } = await restore(JSON.stringify(later));
  await expect(swarm.invoke('Go', { threadId: 't' })).rejects.toThrow('newer Toolwright');
});
