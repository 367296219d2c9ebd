// What belongs to one request stays with it.

import { AsyncLocalStorage } from 'node:async_hooks';
import { Agent, memoryStore, Swarm, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, gate, idle, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
export const hooks: { body(context: ToolContext): unknown } = { body: () => undefined };
const read = toolify((context: ToolContext): unknown => hooks.body(context));
const next = toolify((_first: unknown, context: ToolContext): unknown => hooks.body(context), { use: [dependsOnTool(read, '_first')] });
const write = toolify((context: ToolContext): unknown => hooks.body(context), { permissions: ['write'] });
const remove = toolify((context: ToolContext): unknown => hooks.body(context), { destructive: true });
const charge = toolify((key: string) => void log.push(key), { destructive: true, use: [dependsOnPrivateData('key', 'key')] });
const maybe = toolify((key?: string) => void log.push(key), { use: [dependsOnPrivateData('key', 'key')] });
const echo = toolify((text: string) => { log.push(text); return { text }; });
export const tools = [read, next, write, remove, charge, maybe, echo];
`);

const toolbox = (options = {}) => new Toolbox({ tools: m.tools, ...options });
beforeEach(() => {
  m.log.length = 0;
  m.hooks.body = () => undefined;
});

describe('a body runs in the async context of its request', () => {
  const user = new AsyncLocalStorage<string>();
  beforeEach(() => void (m.hooks.body = () => idle().then(() => user.getStore())));

  it('when turns of one invocation overlap and wait for each other', async () => {
    const invocation = toolbox({ maxConcurrency: 1 }).begin();
    const turn = (name: string, tool: string) => user.run(name, () => invocation.run(calls(tool)));
    const outcomes = await Promise.all([turn('a', 'read'), turn('b', 'next'), turn('c', 'write')]);
    expect(outcomes.map((outcome) => outcome.calls[0].output)).toEqual(['a', 'b', 'c']);
  });

  it('which after a pause is the resume, whose events the first request does not get', async () => {
    const box = toolbox();
    const heard: string[] = [];
    const asked = await user.run('a', () =>
      box.run(calls('remove'), { onEvent: ({ type }) => heard.push(type) }),
    );
    const done = await user.run('b', () => box.resume(asked.id, answers(asked, true)));
    expect([done.calls[0].output, heard]).toEqual(['b', ['interrupt']]);
  });
});

describe("a run's own private value", () => {
  const own = { privateData: { key: 'own-key-1' } };
  const restartable = () => {
    const store = memoryStore();
    return () => toolbox({ store, privateData: { key: 'shared-key-1' } });
  };

  it('must be given again after a restart, and the approval is not spent meanwhile', async () => {
    const start = restartable();
    const asked = await start().run(calls('charge'), own);
    await expect(start().resume(asked.id, answers(asked, true))).rejects.toMatchObject({
      code: 'private_data_missing',
    });
    await start().resume(asked.id, answers(asked, true), own);
    expect(m.log).toEqual(['own-key-1']);
  });

  it("is not replaced by the toolbox's for a later call, or an inner agent's", async () => {
    const store = memoryStore();
    const privateData = { key: 'shared-key-1' };
    const later = { calls: [{ tool: 'maybe' }] };
    const start = (...turns) => {
      const agents = [
        new Agent({
          name: 'inner',
          model: scriptedModel([later, { text: 'No.' }]),
          tools: m.tools,
          privateData,
        }),
      ];
      return new Swarm({ model: scriptedModel(turns), agents, tools: m.tools, store, privateData });
    };
    const asked = await start({ calls: [{ tool: 'remove' }] }).invoke('Go.', own);
    const resume = (verdict: boolean, options = {}) =>
      start(later, { calls: [{ tool: 'inner' }] }, { text: 'No.' }).resume(
        asked.id,
        answers(asked, verdict),
        options,
      );
    for (const verdict of [true, false])
      await expect(resume(verdict)).rejects.toThrow('of its own for "key"');
    expect(m.log).toEqual([]);
    expect(endings(await resume(true, own))).toEqual(['ok', 'ok', 'ok']);
    expect(m.log).toEqual(['own-key-1', 'own-key-1']);
  });
});

describe('a write that is aborted while it runs', () => {
  async function abortDuring(body) {
    const controller = new AbortController();
    const ends: unknown[] = [];
    const box = toolbox({
      onEvent: (event) => event.type === 'call_end' && ends.push(event.output ?? event.error.code),
    });
    m.hooks.body = (context) => (controller.abort(), body(context));
    const outcome = await box.run(calls('write'), { signal: controller.signal });
    return { box, outcome, ends };
  }

  it('is in doubt until its real end is recorded', async () => {
    const { promise, open } = gate<string>();
    const { box, outcome, ends } = await abortDuring(() => promise);
    expect([endings(outcome), ends]).toEqual([['outcome_unknown'], []]);
    expect(await box.store.waiting()).toHaveLength(1);
    open('receipt');
    await idle();
    expect((await box.resume(outcome.id)).calls[0].output).toBe('receipt');
    expect([ends, await box.store.waiting()]).toEqual([['receipt'], []]);
  });

  it('ends as unknown if its body only gives up', async () => {
    const { box, ends } = await abortDuring(({ signal }) => idle().then(() => signal.throwIfAborted()));
    await idle();
    await idle();
    expect([ends, await box.store.waiting()]).toEqual([['outcome_unknown'], []]);
  });

  it('can be settled by the host if its body never ends', async () => {
    const { box, outcome } = await abortDuring(() => new Promise(() => {}));
    expect((await box.settle(outcome.id, 'write#1', { output: 'found' })).status).toBe('completed');
  });
});

describe('middleware', () => {
  const privateData = { key: 'shared-key-1' };

  it('wraps the body in order, and sees redacted arguments that it cannot change', async () => {
    const wrap = (name: string) => async (call, next) => {
      m.log.push([name, structuredClone(call)]);
      call.args.text = 'changed';
      return { text: `${name} ${(await next()).text}`, undeclared: true };
    };
    const box = toolbox({ privateData, middleware: [wrap('outer'), wrap('inner')] });
    expect(await box.call('echo', { text: 'shared-key-1' })).toEqual({ text: 'outer inner {{private:key}}' });
    const call = { tool: 'echo', callId: 'echo#1', args: { text: '{{private:key}}' } };
    expect(m.log).toEqual([['outer', call], ['inner', call], 'shared-key-1']);
  });

  it("may stand in for the body, and is held to the tool's type and to redaction", async () => {
    const ending = async (wrap) =>
      (await toolbox({ privateData, middleware: [wrap] }).run(calls(['echo', { text: 'a' }]))).calls[0];
    expect((await ending(() => ({ text: 'cached' }))).output).toEqual({ text: 'cached' });
    expect((await ending(() => 7)).error!.code).toBe('invalid_output');
    expect((await ending(() => Promise.reject(new Error('no shared-key-1')))).error!.message).toBe(
      'no {{private:key}}',
    );
    expect(m.log).toEqual([]);
    expect(() => toolbox({ middleware: () => 1 })).toThrow('array of functions');
  });
});
