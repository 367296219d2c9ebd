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
