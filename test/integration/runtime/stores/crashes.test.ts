import type { Outcome } from 'toolwright';
import { describe, expect, test } from 'vitest';
import {
  buildDesk,
  databases,
  deployment,
  deskJob,
  type Host,
  KILLED,
  pauseAtApproval,
  PAYMENTS_KEY,
} from './hosts.js';

const { kinds } = await databases();
const desk = await buildDesk();

/** Answers every question, and asks the backend's own log about every call in doubt. */
async function finish(
  host: Host,
  first: Outcome,
  person: string,
  method: string,
  effects: () => { tool: string; output: unknown }[],
) {
  const asked: string[] = [];
  let outcome = first;
  let settled = 0;
  let retried = 0;
  while (outcome.status !== 'completed') {
    const inDoubt = outcome.calls.find((call) => call.error?.code === 'outcome_unknown');
    if (inDoubt) {
      const done = effects().find(({ tool }) => tool === inDoubt.tool);
      if (done) settled++;
      else retried++;
      outcome = await (done
        ? host.ask('settle', outcome.id, inDoubt.id, { output: done.output })
        : host.ask('retry', outcome.id, inDoubt.id));
    } else {
      expect(outcome.status).toBe('paused');
      const [{ id, kind }] = outcome.interrupts;
      asked.push(id);
      outcome = await host.ask(
        'resume',
        outcome.id,
        { [id]: kind === 'approval' || method },
        { answeredBy: person },
      );
    }
  }
  return { outcome, asked, settled, retried };
}

describe.each(kinds)('on $name', ({ create, contents }) => {
  test('SIGKILL at each journal boundary loses no answer and repeats no effect', async () => {
    const location = await create();
    const seen = { kills: 0, settled: 0, retried: 0, keptAnswers: 0 };
    // The survivor outlives every victim, as another process of the same deployment would.
    const survivors = deployment(desk, location);
    const survivor = survivors.start();

    for (let killAt = 1; ; killAt++) {
      const orderId = `order-${killAt}`;
      const victims = deployment(desk, location);
      const effects = () =>
        [...victims.entries('effect'), ...survivors.entries('effect')].filter(
          ({ output }) => output.orderId === orderId,
        );
      const victim = victims.start({ killAt });
      const death = await victim
        .ask('run', deskJob(orderId))
        .then((outcome) => finish(victim, outcome, 'before', 'credit', effects))
        .then(
          () => undefined,
          (error) => error.message,
        );
      if (!death) break;
      expect(death).toBe(KILLED);
      seen.kills++;

      const [{ id }] = victims.entries('claimed');
      const stored = victims.entries('stored').flatMap(({ records }) => records);
      const waiting = async () => (await survivor.waiting()).map((run) => run.id);
      if (stored.length === 0) {
        expect([await waiting(), effects()]).toEqual([[], []]);
        continue;
      }
      const count = (type: string) => stored.filter((record) => record.type === type).length;
      // Postgres takes a moment to see that a connection has closed.
      if (count('ended') < count('planned')) await expect.poll(waiting, { timeout: 30_000 }).toEqual([id]);

      const recovery = await finish(survivor, await survivor.ask('resume', id), 'after', 'card', effects);
      const answered = stored.filter(({ type }) => type === 'answered').map((record) => record.id);
      expect(recovery.asked.filter((question) => answered.includes(question))).toEqual([]);
      expect(
        effects()
          .map(({ tool }): string => tool)
          .sort(),
      ).toEqual(['BILLING_refund', 'TICKETS_open']);
      expect(recovery.outcome.calls[0]).toMatchObject({
        approvedBy: answered.length === 2 ? 'before' : 'after',
        output: {
          amount: 6300,
          method: answered.length > 0 ? 'credit' : 'card',
          gatewayLog: 'POST /refunds?key={{private:paymentsKey}} 201',
        },
      });
      expect(await survivor.ask('resume', id)).toEqual(recovery.outcome);
      expect(await survivor.waiting()).toEqual([]);
      seen.settled += recovery.settled;
      seen.retried += recovery.retried;
      seen.keptAnswers += answered.length;
    }

    expect(seen.kills).toBeGreaterThan(15);
    for (const times of Object.values(seen)) expect(times).toBeGreaterThan(1);
    expect(contents(location)).toContain('{{private:paymentsKey}}');
    expect(contents(location)).not.toContain(PAYMENTS_KEY);
  });

  test('an agent that is killed after a payment goes on elsewhere, and its thread outlives both', async () => {
    const { start, entries, location } = deployment(desk, await create());
    const asking = start({ turns: [{ calls: deskJob('7').slice(0, 3) }], options: { destructive: 'allow' } });
    const { id, interrupts } = await asking.ask('invoke', 'Refund order 7', { threadId: 'thread' });
    const paying = start({ turns: [], killAt: 'effect', options: { destructive: 'allow' } });
    await expect(paying.ask('resume', id, { [interrupts[0].id]: 'card' })).rejects.toThrow(KILLED);

    const settling = start({ turns: [{ text: 'It is paid.' }] });
    const [inDoubt] = (await settling.ask('resume', id)).calls;
    expect(inDoubt.error?.code).toBe('outcome_unknown');
    const reply = await settling.ask('settle', id, inDoubt.id, { output: entries('effect')[0].output });
    expect(reply).toMatchObject({ status: 'completed', text: 'It is paid.' });
    expect(await asking.ask('resume', id)).toEqual(reply);
    expect(entries('effect')).toHaveLength(1);

    const later = start({ turns: [{ text: 'Yes.' }] });
    await later.ask('invoke', 'Was it paid?', { threadId: 'thread' });
    expect(JSON.stringify(await later.ask('requests'))).toMatch(
      /Refund order 7.*rf-1.*It is paid\..*Was it paid\?/,
    );
    expect(contents(location)).not.toContain(PAYMENTS_KEY);
  });

  test('the processes that go on with a thread take turns, and see what a killed one did', async () => {
    const { start } = deployment(desk, await create());
    const killed = start({ turns: [{ calls: deskJob('7').slice(2) }], killAt: 'effect' });
    await expect(killed.ask('invoke', 'Open a ticket', { threadId: 'thread' })).rejects.toThrow(KILLED);

    const hosts = [1, 2, 3].map(() => start({ turns: [{ text: 'Noted.' }] }));
    await Promise.all(hosts.map((host) => host.ask('invoke', 'Hello?', { threadId: 'thread' })));
    const seen = await Promise.all(hosts.map(async (host) => JSON.stringify(await host.ask('requests'))));
    for (const prompt of seen) expect(prompt).toMatch(/Open a ticket.*outcome_unknown.*Hello/);
    expect(new Set(seen.map((prompt) => prompt.split('Hello?').length - 1))).toEqual(new Set([1, 2, 3]));
  });

  test('eight processes that race to resume the same 200 runs cause each effect once', async () => {
    const { start, entries } = deployment(desk, await create());
    const hosts = Array.from({ length: 8 }, () => start());
    const orders = Array.from({ length: 200 }, (_, index) => `order-${index}`);
    // They also race to create the tables.
    const approvals = await Promise.all(
      orders.map((order, index) => pauseAtApproval(hosts[index % 8], order)),
    );
    expect(await hosts[0].waiting()).toHaveLength(200);

    for (let next = 0; next < 200; next += 10) {
      await Promise.all(
        approvals.slice(next, next + 10).map(async (approval) => {
          const outcomes = await Promise.all(
            hosts.map((host, index) => host.ask('resume', ...approval, { answeredBy: `host ${index}` })),
          );
          expect(outcomes[0].status).toBe('completed');
          expect(outcomes).toEqual(hosts.map(() => outcomes[0]));
        }),
      );
    }

    for (const tool of ['BILLING_refund', 'TICKETS_open']) {
      const done = entries('effect').filter((effect) => effect.tool === tool);
      expect(done.map(({ output }): string => output.orderId).sort()).toEqual(orders.toSorted());
    }
    expect(await hosts[0].waiting()).toEqual([]);
  });

  test('a deploy that changes a pending question asks again, and one that rewords it does not', async () => {
    const { start, entries } = deployment(desk, await create());
    const old = start();
    const approval = await pauseAtApproval(old);
    const other = await pauseAtApproval(old);
    await old.kill();

    const changed = start({
      app: await buildDesk((source) => source.replace(`'card' | 'credit'`, `'card' | 'credit' | 'cash'`)),
    });
    expect((await changed.ask('resume', ...approval)).interrupts).toMatchObject([
      { choices: ['card', 'credit', 'cash'] },
    ]);

    const reworded = start({
      app: await buildDesk((source) => source.replace('Pay the quoted refund.', 'Pay up.')),
    });
    expect((await reworded.ask('resume', ...other)).status).toBe('completed');
    expect(entries('effect').map(({ tool }) => tool)).toEqual([
      'TICKETS_open',
      'TICKETS_open',
      'BILLING_refund',
    ]);
  });
});
