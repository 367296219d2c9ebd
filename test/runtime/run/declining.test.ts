// A person's "no" must count, whatever has changed since they were asked.

import { Agent, memoryStore, Swarm, Toolbox } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { dynamicTool } from 'toolwright/dynamic';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, test, vi } from 'vitest';

const both = [{ tool: 'refund' }, { tool: 'mail' }];
const codesOf = ({ calls }) => calls.map(({ status, error }) => error?.code ?? status);

/** Each toolbox or agent that is given `store` stands for a process of its own. */
function deployment() {
  const done = [];
  const write = (name, more = {}) =>
    dynamicTool({
      name,
      description: name,
      inputSchema: { type: 'object' },
      permissions: ['write'],
      needsApproval: true,
      untrusted: false,
      execute: () => done.push(name),
      ...more,
    });
  return { done, write, store: { ...memoryStore(), durable: true } };
}

describe('an approval that has been asked for again', () => {
  async function lapse() {
    const { done, write, store } = deployment();
    const { id, interrupts } = await new Toolbox({ tools: [write('refund'), write('mail')], store }).run(
      both,
    );
    const box = new Toolbox({ tools: [write('refund', { permissions: ['delete'] }), write('mail')], store });
    const again = await box.resume(id, { [interrupts[1].id]: true });
    expect(again.interrupts[0].id).not.toBe(interrupts[0].id);
    const resume = (answer, options?, more?) =>
      box.resume(id, { [interrupts[0].id]: answer, ...more }, options);
    return { done, resume, secondId: again.interrupts[0].id };
  }

  test('is declined under its first id, even if a handler would approve', async () => {
    const { done, resume } = await lapse();
    const { calls } = await resume({ approve: false, reason: 'Too much.' }, { onInterrupt: () => true });
    expect(calls[0].error).toMatchObject({
      code: 'approval_denied',
      message: expect.stringContaining('Too much.'),
    });
    expect(done).toEqual(['mail']);
  });

  test('stays declined if a yes comes under its second id', async () => {
    const { done, resume, secondId } = await lapse();
    expect([codesOf(await resume(false, {}, { [secondId]: true })), done]).toEqual([
      ['approval_denied', 'ok'],
      ['mail'],
    ]);
  });

  test('is not approved under its first id', async () => {
    const { done, resume } = await lapse();
    expect([codesOf(await resume(true)), done]).toEqual([['waiting', 'ok'], ['mail']]);
  });
});

test('one resume declines a tool that is gone, and approves another', async () => {
  const { done, write, store } = deployment();
  const { id, interrupts } = await new Toolbox({ tools: [write('refund'), write('mail')], store }).run(both);
  const answers = Object.fromEntries(interrupts.map((one) => [one.id, one.tool === 'mail']));
  const outcome = await new Toolbox({ tools: [write('mail')], store }).resume(id, answers);
  expect([codesOf(outcome), done]).toEqual([['approval_denied', 'ok'], ['mail']]);
});

test("a reason needs the run's own private data, which it may quote", async () => {
  const { write, store } = deployment();
  const start = () => new Toolbox({ tools: [write('refund')], store });
  const options = { privateData: { token: 'tk-81f3-0093' } };
  const { id, interrupts } = await start().run([both[0]], options);
  const answers = { [interrupts[0].id]: { approve: false, reason: 'tk-81f3-0093 is revoked' } };
  await expect(start().resume(id, answers)).rejects.toMatchObject({ code: 'private_data_missing' });
  expect(codesOf(await start().resume(id, answers, options))).toEqual(['approval_denied']);
  expect(JSON.stringify(await store.readRun(id))).not.toContain('tk-81f3');
});

/** The two ways in which an agent leaves calls of `refund` and `mail` to another planner. */
const delegators = {
  'a script': (tools, store) => {
    const code = 'await Promise.all([tools.refund({}), tools.mail({})])';
    const model = scriptedModel([{ calls: [{ tool: 'run_code', args: { code } }] }]);
    return new Agent({ name: 'desk', model, tools, store, offer: codeMode() });
  },
  'a member': (tools, store) => {
    const model = scriptedModel([{ calls: [{ tool: 'billing' }] }]);
    const billing = new Agent({
      name: 'billing',
      description: 'Bills.',
      model: scriptedModel([{ calls: both }]),
      tools,
    });
    return new Swarm({ name: 'desk', model, agents: [billing], store });
  },
};

describe.each(Object.keys(delegators))('%s', (kind) => {
  test('that is gone ends when one of its calls is declined', async () => {
    const { done, write, store } = deployment();
    const { id, interrupts } = await delegators[kind]([write('refund'), write('mail')], store).invoke('Go.');
    const later = new Agent({ name: 'desk', model: scriptedModel([{ text: 'Sorry.' }]), store });
    await expect(later.resume(id, { [interrupts[0].id]: true })).rejects.toThrow('is gone');
    const reply = await later.resume(id, { [interrupts[0].id]: { approve: false, reason: 'Too much.' } });
    expect(reply.calls[0].error.message).toContain('Too much.');
    expect([codesOf(reply), reply.text, done]).toEqual([['approval_denied'], 'Sorry.', []]);
  });

  test('begins no write that is aborted while its note is stored', async () => {
    const { done, write, store } = deployment();
    const [abort, ended] = [new AbortController(), []];
    const claim = async (...args) => {
      const own = await store.claim(...args);
      const append = (records) => (
        JSON.stringify(records).includes('not finished') && abort.abort(),
        own.append(records)
      );
      return own && { ...own, append };
    };
    const agent = delegators[kind]([write('refund'), write('mail')], { ...store, claim });
    const { id, interrupts } = await agent.invoke('Go.');
    const onEvent = ({ type, tool, error }) =>
      type === 'call_end' && tool === 'refund' && ended.push(error?.code);
    await agent.resume(
      id,
      { [interrupts.find(({ tool }) => tool === 'refund').id]: true },
      { signal: abort.signal, onEvent },
    );
    await vi.waitFor(() => expect([ended, done]).toEqual([['aborted'], []]));
  });

  test('has stored a note of a write when that begins, and none of a write that still waits', async () => {
    const { write, store } = deployment();
    let stored;
    const execute = vi.fn(async () => void (stored = await store.readRun(id)));
    const agent = delegators[kind]([write('refund', { execute }), write('mail')], store);
    const { id, interrupts } = await agent.invoke('Go.');
    await agent.resume(id, { [interrupts.find(({ tool }) => tool === 'refund').id]: true });
    const lines = stored
      .filter(({ key, value }) => key?.startsWith('wrote:') && value)
      .map(({ value }) => value);
    expect(lines).toEqual(['\n- refund({}): not finished, and it may have taken effect']);
  });
});
