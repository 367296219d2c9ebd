import { readFileSync } from 'node:fs';
import { memoryStore } from 'toolwright';
import { expect, test } from 'vitest';
import { agentFor, effects } from './office.js';

test('a paused script of version 1 resumes, with its clock and random numbers', async () => {
  const { id, records, approval, text } = JSON.parse(
    readFileSync(new URL('frozen/script-v1.json', import.meta.url), 'utf8'),
  );
  const store = memoryStore();
  const claim = await store.create(id, 't');
  await claim.append(records);
  await claim.release([]);
  const reply = await agentFor([], { store }).agent.resume(id, { [approval]: true });
  expect(reply.calls[0].output).toBe(text);
  expect(effects).toEqual(['wipe 1']);
});
