// Each sample is all that one version stored for a call on one host, with what the client or framework kept itself.
// Version 2 of the journal and of the frameworks' paused calls is that of 0.2.0.

import { readFileSync } from 'node:fs';
import { memoryStore } from 'toolwright';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { compile } from '../../../support/compile.js';
import { hosts } from './hosts.js';

const read = (name: string) => readFileSync(new URL(`../frozen/${name}`, import.meta.url), 'utf8');
const { module: bank } = await compile(read('bank.ts'));

afterEach(() => vi.useRealTimers());

async function restore({ host, at, runs, lists, values, request }) {
  vi.setSystemTime(at);
  const store = memoryStore();
  for (const { id, threadId, records, interrupts } of runs) {
    const claim = await store.create(id, threadId);
    await claim.append(records);
    await claim.release(interrupts);
  }
  for (const { threadId, list, items, keep } of lists)
    await store.appendToThread(threadId, list, items, keep);
  for (const { key, value, until, threadId } of values)
    await store.put(key, value, new Date(until), threadId);
  const paid = [];
  const send = hosts[host]({ tools: bank.createTools(paid), store: { ...store, durable: true } });
  return { store, paid, send: (more: object) => send(structuredClone({ ...request, ...more })) };
}

const yes = { decision: { approve: true } };

describe.each([2, 3])('version %i', (version) => {
  const samples = JSON.parse(read(`paused-${version}.json`));

  test.each(samples)('$host runs $about once, in the thread $request.threadId', async (sample) => {
    const { store, paid, send } = await restore(sample);
    let reply = await send(yes);
    // Version 2 did not record a tool's safeguards, so a changed hash has the person asked again.
    if (sample.about.includes('a changed hash') || !sample.request.saved) {
      expect(paid).toEqual([]);
      let { steps } = sample.request;
      if (reply.told?.includes('Call it again')) {
        const { tool, args } = steps.at(-1);
        steps = [{ id: 'again', tool, args: tool === 'refund' ? { ...args, to: { id: 'ada' } } : args }];
        reply = await send({ steps, saved: undefined });
      }
      reply = await send({ ...yes, steps, saved: reply.saved });
    }
    expect(reply.told).toContain('Done');
    if (sample.request.saved) await send(yes);
    expect([paid, await store.waiting()]).toEqual([[sample.paid], []]);
  });

  test.each(samples.filter(({ request, isAnswered }) => request.saved && !isAnswered))(
    '$host declines $about, in the thread $request.threadId',
    async (sample) => {
      const { store, paid, send } = await restore(sample);
      expect((await send({ decision: { approve: false } })).told).toMatch(/denied|not approved/);
      expect(paid).toEqual([]);
      if (sample.request.threadId || version === 2) expect(await store.waiting()).toEqual([]);
    },
  );
});

test('a call goes on whose entry in the index is the first sample of version 2', async () => {
  const { thread: threadId, list, entry } = JSON.parse(read('framework-calls-2.json'));
  const sample = JSON.parse(read('paused-2.json')).find(
    ({ host, request }) => host === 'AI SDK' && !request.threadId,
  );
  const runs = JSON.parse(JSON.stringify(sample.runs).replaceAll(sample.runs[0].id, entry.run));
  const { paid, send } = await restore({
    ...sample,
    runs,
    lists: [{ threadId, list, items: [entry], keep: 1 }],
  });
  await send(yes);
  expect(paid).toEqual([sample.paid]);
});
