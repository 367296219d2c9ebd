import { memoryStore } from 'toolwright';
import { expect, test } from 'vitest';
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

test('values are bounded by their size, oldest first, and push no thread out', async () => {
  const store = memoryStore({ maxThreads: 1, maxValueChars: 30 });
  const until = new Date(Date.now() + 60_000);
  await store.appendToThread('thread', 'list', [1], 10);
  for (const key of ['a', 'b', 'c', 'a', 'd']) await store.put(key, '1234567', until, key);
  await expect(store.put('e', 'x'.repeat(30), until)).rejects.toThrow('larger than maxValueChars');
  expect((await store.get(['a', 'b', 'c', 'd', 'e'])).map(Boolean)).toEqual([true, false, true, true, false]);
  expect(await store.readThread('thread', 'list')).toEqual([1]);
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
