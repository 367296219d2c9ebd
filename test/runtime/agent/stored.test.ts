import { readFileSync } from 'node:fs';
import { Agent, memoryStore, type Store, Swarm } from 'toolwright';
import { streamChat } from 'toolwright/ai';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { answer, calls, resultsSent, statuses, textsSent } from './support.js';

const { module: shop } = await compile(`
  import { dependsOnInterrupt, toolify } from 'toolwright';
  export const lookup = toolify((id: string) => ({ id }));
  export const paid: number[] = [];
  export const pay = toolify((cents: number) => (paid.push(cents), 'receipt'), { permissions: ['write'] });
  export const askCount = toolify((topic: number) => topic, { name: 'ask', use: [dependsOnInterrupt('topic')] });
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

test('a thread of version 2 is read in its pieces, and its paused run goes on', async () => {
  const { id, records, lists } = JSON.parse(
    readFileSync(new URL('frozen/thread-v2.json', import.meta.url), 'utf8'),
  );
  const store = memoryStore();
  const claim = await store.create(id, 't');
  await claim.append(records);
  await claim.release([]);
  for (const list of Object.keys(lists)) await store.appendToThread('t', list, lists[list], 100);

  const model = scriptedModel([{ text: 'Noted.' }, { text: 'Done.' }, { text: 'Bye.' }]);
  const agent = new Agent({ model, tools: [shop.ask, shop.pay], store });
  await agent.resume(id, { [`${id}.1.topic`]: 'pots' });
  await streamChat(agent, [{ id: 'last', role: 'user', parts: [{ type: 'text', text: 'Well?' }] }], {
    threadId: 't',
  }).pipeTo(new WritableStream());
  expect(resultsSent(model)).toEqual(['lids', 'pots']);
  expect(textsSent(model)).toEqual([
    expect.stringContaining('- pay({"cents":5}): "receipt"'),
    'Ask twice',
    'Noted.',
    'Well?',
  ]);
});

test('a thread of version 2 keeps out the steps that gave way, and tells of their writes', async () => {
  const lists = JSON.parse(readFileSync(new URL('frozen/thread-v2-cut.json', import.meta.url), 'utf8'));
  const store = memoryStore();
  await store.appendToThread('t', 'messages:agent', lists['messages:agent'], 100);
  const model = scriptedModel([{ text: 'Yes.' }]);
  await new Agent({ model, tools: [shop.lookup, shop.pay], store }).invoke('Paid?', { threadId: 't' });
  expect(resultsSent(model)).toEqual([{ id: 'a' }, { id: 'b' }]);
  expect(textsSent(model)).toEqual([
    'Pay and look',
    expect.stringContaining('- pay({"cents":5}): "receipt"'),
    'Paid.',
    'Paid?',
  ]);
});

test("a thread of version 2 tells of a member's writes once their messages have given way", async () => {
  const lists = JSON.parse(readFileSync(new URL('frozen/thread-v2-writes.json', import.meta.url), 'utf8'));
  const store = memoryStore();
  for (const list of Object.keys(lists)) await store.appendToThread('t', list, lists[list], 100);
  const lead = scriptedModel([{ text: 'Yes.' }]);
  const agents = [new Agent({ name: 'clerk', model: scriptedModel([]), tools: [shop.pay] })];
  const edited = [{ id: 'first', role: 'user', parts: [{ type: 'text', text: 'Paid?' }] }];
  const swarm = new Swarm({ name: 'team', model: lead, agents, store });
  await streamChat(swarm, edited, { threadId: 't' }).pipeTo(new WritableStream());
  expect(textsSent(lead)).toEqual([expect.stringContaining('pay({"cents":5})'), 'Paid?']);
});

test('a later version is refused', async () => {
  const later = JSON.parse(frozen);
  later.lists['messages:team'][0].version = 3;
  const { swarm } = await restore(JSON.stringify(later));
  await expect(swarm.invoke('Go', { threadId: 't' })).rejects.toThrow('newer Toolwright');
});

type Turns = Parameters<typeof scriptedModel>[0];

function swarmOn(store: Store, tools: object[], memberTurns: Turns, leadTurns: Turns) {
  const member = scriptedModel(memberTurns);
  const agents = [new Agent({ name: 'clerk', model: member, tools })];
  return { member, swarm: new Swarm({ model: scriptedModel(leadTurns), agents, store }) };
}

test("a swarm stays paused for a process in which a member's tool is gone", async () => {
  const store = memoryStore();
  const paused = await swarmOn(store, [shop.ask], [calls('ask')], [calls('clerk')]).swarm.invoke('Go');
  const resume = (tool: object) =>
    swarmOn(store, [tool], [{ text: 'a' }], [{ text: 'b' }]).swarm.resume(paused.id, answer(paused, '1'));
  await expect(resume(shop.pay)).rejects.toThrow('ask is gone');
  expect((await resume(shop.ask)).text).toBe('b');
});

describe("a crash after a member's payment", () => {
  /** Nothing is written from the payment on, until the restart. */
  async function crash() {
    const data = memoryStore();
    const guard = (claim) => ({
      ...claim,
      append: (records) => (shop.paid[0] ? Promise.reject(new Error('Gone')) : claim.append(records)),
    });
    const failing = { ...data, durable: true, create: (id, thread) => data.create(id, thread).then(guard) };
    shop.paid.length = 0;
    const { swarm } = swarmOn(failing, [shop.pay], [calls(['pay', { cents: 5 }])], [calls('clerk')]);
    await expect(swarm.invoke('Pay')).rejects.toThrow('Gone');
    const [{ id }] = await data.waiting();
    const restart = () => swarmOn({ ...data, durable: true }, [shop.pay], [{ text: 'a' }], [{ text: 'b' }]);
    const reply = await restart().swarm.resume(id);
    expect([reply.stopReason, ...statuses(reply)]).toEqual([
      'outcome_unknown',
      'clerk waiting',
      'pay outcome_unknown',
    ]);
    return { id, callId: reply.calls[1].id, ...restart() };
  }

  test('is settled without paying again', async () => {
    const { id, callId, swarm, member } = await crash();
    expect((await swarm.settle(id, callId, { output: 'found' })).text).toBe('b');
    expect((await swarm.settle(id, callId, { output: 'again' })).text).toBe('b');
    expect([resultsSent(member), shop.paid]).toEqual([['found'], [5]]);
  });

  test('or retried', async () => {
    const { id, callId, swarm } = await crash();
    expect((await swarm.retry(id, callId)).status).toBe('completed');
    expect(shop.paid).toEqual([5, 5]);
  });
});
