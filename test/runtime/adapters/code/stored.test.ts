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

test("the digest of a script's calls does not depend on a private value in them", async () => {
  async function digestWith(pin: string) {
    const store = { ...memoryStore(), durable: true };
    const { agent } = agentFor([`await tools.mark({ text: '${pin}' })`], { store, privateData: { pin } });
    const { id } = await agent.invoke('Go.');
    return /"key":"turn:0","value":"([\w-]+)"/.exec(JSON.stringify(await store.readRun(id)))![1];
  }
  expect(await digestWith('4821')).toBe(await digestWith('7350'));
});
