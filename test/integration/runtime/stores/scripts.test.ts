import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { scratchFolder } from '../../../support/project.js';
import { deployment, KILLED } from './hosts.js';

const { outfile: app } = await compile(`
  import { toolify } from 'toolwright';
  import { codeMode } from 'toolwright/code';

  export const offer = codeMode();
  export function createTools(effect: (details: object) => void) {
    const list = toolify(() => [1, 2]);
    const pay = toolify((id: number, ref: string) => (effect({ id, ref }), id), { permissions: ['write'] });
    const close = toolify((id: number, ref: string) => (effect({ id, ref }), id), { permissions: ['delete'] });
    return [list, pay, close];
  }`);

const code = `
  const ref = Math.random() + ' ' + Date.now();
  const paid = await Promise.all((await tools.list()).map((id: number) => tools.pay({ id, ref })));
  return [...paid, await tools.close({ id: 3, ref }), await tools.pay({ id: 4, ref })];`;
const DONE = { text: 'Done.' };

/** Approves what is asked, and asks the log of effects about each call in doubt. */
async function finish(host, first, entries) {
  let reply = first;
  while (reply.status !== 'completed') {
    const inDoubt = reply.calls.find(({ error }) => error?.code === 'outcome_unknown');
    // The script's first call is `list`, so the number of each other is one more than its id.
    const id = inDoubt && Number(inDoubt.id.split('/').at(-1)) - 1;
    if (!inDoubt) reply = await host.ask('resume', reply.id, { [reply.interrupts[0].id]: true });
    else if (entries('effect').some((effect) => effect.id === id))
      reply = await host.ask('settle', reply.id, inDoubt.id, { output: id });
    else reply = await host.ask('retry', reply.id, inDoubt.id);
  }
  return reply;
}

async function runKilledAt(killAt?: number) {
  const { start, entries } = deployment(app, join(scratchFolder(), 'runs.db'));
  let host = start({ killAt, turns: [{ calls: [{ tool: 'run_code', args: { code } }] }, DONE] });
  const work = host.ask('invoke', 'Pay and close.').then((first) => finish(host, first, entries));
  if (killAt) {
    await expect(work).rejects.toThrow(KILLED);
    host = start({ turns: [DONE] });
  }
  const reply = await (killAt
    ? finish(host, await host.ask('resume', entries('claimed')[0].id), entries)
    : work);
  await host.kill();
  return { reply, effects: entries('effect'), boundaries: entries() };
}

test('after a kill, the thread shows the write that a script had finished and the one in doubt', async () => {
  const { start } = deployment(app, join(scratchFolder(), 'runs.db'));
  const steps = `await tools.pay({ id: 1, ref: 'a' }); await tools.pay({ id: 2, ref: 'b' })`;
  const turns = [{ calls: [{ tool: 'run_code', args: { code: steps } }] }, DONE];
  const rehearsal = deployment(app, join(scratchFolder(), 'runs.db'));
  await rehearsal.start({ turns }).ask('invoke', 'Pay.', { threadId: 'desk' });
  const killAt = rehearsal.entries().findLastIndex(({ type }) => type === 'effect') + 1;
  await expect(start({ killAt, turns }).ask('invoke', 'Pay.', { threadId: 'desk' })).rejects.toThrow(KILLED);
  const host = start({ turns: [DONE] });
  await host.ask('invoke', 'What happened?', { threadId: 'desk' });
  const told = JSON.stringify(await host.ask('requests')).replaceAll('\\', '');
  expect(told).toContain('- pay({"id":1,"ref":"a"}): ok');
  expect(told).toContain('- pay({"id":2,"ref":"b"}): not finished');
});

test(
  'a script that is killed before, in and after each of its calls repeats no effect',
  { timeout: 600_000 },
  async () => {
    const { boundaries } = await runKilledAt();
    const isOfCall = ({ type, records = [] }) =>
      type === 'entered' ||
      type === 'effect' ||
      records.some(
        ({ key, value }) =>
          key?.startsWith('run:') && value.some((inner) => /^(?:started|ended|asked)$/.test(inner.type)),
      );
    const places = boundaries.flatMap((boundary, at) => (isOfCall(boundary) ? at + 1 : []));
    expect(places.length).toBeGreaterThan(15);

    for (const killAt of places) {
      const { reply, effects } = await runKilledAt(killAt);
      expect(reply.calls[0].output, `killed at ${killAt}`).toEqual([1, 2, 3, 4]);
      expect(
        effects.map(({ id }) => id).sort((a, b) => a - b),
        `killed at ${killAt}`,
      ).toEqual([1, 2, 3, 4]);
      expect(new Set(effects.map(({ ref }) => ref)).size).toBe(1);
    }
  },
);
