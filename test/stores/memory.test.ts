import { memoryStore } from 'toolwright';
import { test } from 'vitest';
import { contract } from './contract.js';

test.each(Object.keys(contract))('the memory store %s', (name) => {
  const store = memoryStore();
  return contract[name](() => store);
});
