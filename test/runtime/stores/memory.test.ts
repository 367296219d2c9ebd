import { Agent, memoryStore, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { heapUsed } from '../../support/heap.js';
import { contract } from './contract.js';

test.each(Object.keys(contract))('the memory store %s', (name) => {
  const store = memoryStore();
  return contract[name](() => store);
});

test.each(['finishes', 'is deleted'])('a thread is spared eviction until its waiting run %s', async (end) => {
  const store = memoryStore({ maxThreads: 1 });
  const write = (threadId: string) => store.appendToThread(threadId, 'list', [threadId], 10);
  await write('needed');
  const claim = await store.create('run', 'needed');
  for (const threadId of ['a', 'b']) await write(threadId);
  expect(await store.readThread('needed', 'list')).toEqual(['needed']);
  expect(await store.readThread('a', 'list')).toEqual([]);
  expect(await store.readThread('b', 'list')).toEqual(['b']);

  if (end === 'is deleted') await store.deleteThread('needed');
  await claim.release();
  for (const threadId of ['needed', 'c']) await write(threadId);
  expect(await store.readThread('needed', 'list')).toEqual([]);
});

test("values are bounded by their size, and one thread pushes out neither another's nor a thread", async () => {
  const store = memoryStore({ maxThreads: 1, maxValueChars: 100 });
  const until = new Date(Date.now() + 60_000);
  await store.appendToThread('thread', 'list', [1], 10);
  await store.put('quiet', '1234567', until, 'ada');
  for (let n = 10; n < 100; n++) await store.put(`${n}`, '1234567', until, 'ben');
  await expect(store.put('e', 'x'.repeat(100), until)).rejects.toThrow('too large for maxValueChars');
  expect((await store.get(['quiet', '10', '90', '99', 'e'])).map(Boolean)).toEqual([
    true,
    false,
    false,
    true,
    false,
  ]);
  expect(await store.readThread('thread', 'list')).toEqual([1]);
});

test('threads are bounded by size, and the model of an evicted one is told', async () => {
  const model = scriptedModel(Array.from({ length: 13 }, () => ({ text: 'Fine.' })));
  const agent = new Agent({ model, store: memoryStore({ maxChars: 100_000 }) });
  const sent = async (threadId: string, prompt = 'And?') => (
    await agent.invoke(prompt, { threadId }),
    JSON.stringify(model.requests.at(-1)!.prompt)
  );
  await sent('small', 'My order is 7.');
  for (let n = 0; n < 10; n++) await sent(`large ${n}`, 'x'.repeat(30_000));
  expect(await sent('small')).toContain('My order is 7.');
  expect(await sent('large 0')).toContain('earlier messages were lost');
});

test('an unnamed thread is bounded only by size, and its model is told if it was evicted', async () => {
  async function goOnAfter(others: number, store = memoryStore()) {
    const model = scriptedModel(Array.from({ length: others + 2 }, () => ({ text: 'Fine.' })));
    const agent = new Agent({ model, store });
    const { threadId } = await agent.invoke('My order is 7.');
    for (let n = 0; n < others; n++) await agent.invoke('Hello.');
    await agent.invoke('And?', { threadId });
    return JSON.stringify(model.requests.at(-1)!.prompt);
  }
  expect(await goOnAfter(1500)).toContain('My order is 7.');
  expect(await goOnAfter(3, memoryStore({ maxThreads: 2 }))).toContain('earlier messages were lost');
});

test('an evicted thread keeps its own untrusted marks for good, and no new thread passes for an evicted one', async () => {
  const store = memoryStore({ maxChars: 100_000 });
  const lists = (threadId: string) =>
    Promise.all(['messages:agent', 'untrusted'].map((list) => store.readThread(threadId, list)));
  const markOf = (n: number) => ({ source: `tool ${n}`, run: 'r', at: n });
  const before = heapUsed();
  for (let n = 0; n < 30_000; n++) {
    await store.appendToThread(`old ${n}`, 'messages:agent', [{ run: 'r', messages: [] }], 10);
    if (n < 1000) await store.appendToThread(`old ${n}`, 'untrusted', [markOf(n)], 10);
  }
  // What is left of the unmarked ones is bounded too. A stub for each would take over 10 MB.
  expect(heapUsed() - before).toBeLessThan(2_000_000);
  expect(await lists('old 29800')).toEqual([[{ run: '' }], []]);
  for (let n = 0; n < 1000; n++) {
    expect(await lists(`old ${n}`)).toEqual([[{ run: '' }], [markOf(n)]]);
    expect(await lists(`new ${n}`)).toEqual([[], []]);
  }
  await store.appendToThread('old 1', 'messages:agent', [1], 10);
  expect(await lists('old 1')).toEqual([[{ run: '' }, 1], [markOf(1)]]);
  for (const threadId of ['old 1', 'old 2']) {
    await store.deleteThread(threadId);
    expect(await lists(threadId)).toEqual([[], []]);
  }
});

test('among many small callers, one with many values does not push out one with a few', async () => {
  const store = memoryStore({ maxValueChars: 100_000 });
  const put = (key: string, length: number, caller: string) =>
    store.put(key, 'x'.repeat(length), new Date(Date.now() + 60_000), caller);
  await put('order', 5000, 'ada');
  for (let n = 0; n < 100; n++) await put(`small ${n}`, 10, `caller ${n}`);
  for (let n = 0; n < 300; n++) await put(`large ${n}`, 1000, 'ben');
  expect((await store.get(['order', 'small 0', 'large 0'])).map(Boolean)).toEqual([true, true, false]);
});

test('the threads that waiting runs keep from eviction count towards their size', async () => {
  const store = memoryStore({ maxChars: 10_000 });
  async function pause(id: string) {
    const claim = await store.create(id, id);
    await store.appendToThread(id, 'list', ['x'.repeat(4000)], 10);
    await claim.append([{ type: 'noted', key: 'note', value: 1 }]);
    await claim.release([]);
  }
  for (const id of ['a', 'b']) await pause(id);
  await expect(pause('c')).rejects.toThrow('Too many runs are waiting');
});

test('waiting runs are bounded by size, and expired approvals take no room', async () => {
  const store = memoryStore({ maxChars: 1500 });
  async function pause(id: string, expiresAt: Date) {
    const claim = await store.create(id, undefined);
    await claim.append([{ type: 'noted', key: 'photo', value: 'x'.repeat(600) }]);
    await claim.release([{ id, expiresAt: expiresAt.toISOString() } as never]);
  }
  await pause('expired', new Date(0));
  await pause('open', new Date(Date.now() + 60_000));
  await expect(pause('third', new Date())).rejects.toThrow('Too many runs are waiting');
});

test('an agent lists its own waiting runs, and a toolbox all', async () => {
  const { module } = await compile(`import { toolify } from 'toolwright';
    export const tools = [toolify(function drop(table: string) {}, { name: 'drop', destructive: true })];`);
  const store = memoryStore();
  const [ada, ben] = ['ada', 'ben'].map((name) => {
    const model = scriptedModel([{ calls: [{ tool: 'drop', args: { table: name } }] }]);
    return new Agent({ name, model, store, tools: module.tools });
  });
  for (const agent of [ada, ben]) await agent.invoke('Drop it.');
  expect(await ben.waiting()).toMatchObject([
    { agent: 'ben', calls: [{ tool: 'drop', args: { table: 'ben' } }] },
  ]);
  expect(await new Toolbox({ store }).waiting({ tool: 'drop' })).toHaveLength(2);
});

test('expired values are swept before they push a live one out', async () => {
  const store = memoryStore({ maxValueChars: 100 });
  await store.put('live', 1, new Date(Date.now() + 60_000));
  for (let n = 0; n < 100; n++) await store.put(`old ${n}`, 1, new Date(0));
  expect(await store.get(['live'])).toEqual([1]);
});

test('unnamed threads push out only each other, and one that is used by name counts as named', async () => {
  const store = memoryStore({ maxThreads: 2 });
  async function use(threadId: string, isUnnamed?: boolean) {
    const claim = await store.create('run', threadId, isUnnamed);
    await store.appendToThread(threadId, 'list', [1], 10, 'run');
    await claim.release();
  }
  await use('named');
  await use('continued', true);
  await use('continued');
  for (const threadId of ['a', 'b', 'c']) await use(threadId, true);
  const lists = await Promise.all(
    ['named', 'continued', 'a', 'b', 'c'].map((id) => store.readThread(id, 'list')),
  );
  expect(lists).toEqual([[1], [1, 1], [], [1], [1]]);
});
