import { Agent, type AgentOptions } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { toolSearch } from 'toolwright/search';
import { scriptedModel } from 'toolwright/testing';
import { expect, test, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { calls, statuses, textsSent } from './support.js';

const { module: shop } = await compile(`
  import { toolify } from 'toolwright';
  export const look = toolify(() => 'seen');
  export const pay = toolify((cents?: number) => 'paid', { permissions: ['write'] });
`);

const ok = { text: 'Ok.' };

function setUp(turns: Parameters<typeof scriptedModel>[0], beforeStep: AgentOptions['beforeStep']) {
  const model = scriptedModel(turns);
  const options = {
    tools: [shop.look, shop.pay],
    instructions: 'Sell.',
    privateData: { key: 'sk-4242-secret' },
  };
  return { model, agent: new Agent({ model, beforeStep, ...options }) };
}

test('stops an invocation that has spent its budget', async () => {
  const step = { ...calls('look'), usage: { inputTokens: 60 } };
  const hook = vi.fn(({ usage }) => ({ stop: usage.totalTokens > 100 }));
  const reply = await setUp([step, step], hook).agent.invoke('Go', { locals: { user: 'ada' } });
  expect([reply.status, reply.stopReason, reply.calls.length]).toEqual(['completed', 'stopped', 2]);
  expect(
    hook.mock.calls.map(([{ step: at, messages, locals }]) => [at, messages.length, locals.user]),
  ).toEqual([
    [1, 1, 'ada'],
    [2, 3, 'ada'],
    [3, 5, 'ada'],
  ]);
});

test('chooses the model, in its dialect, and the instructions of one step', async () => {
  const other = { ...scriptedModel([calls('look')]), provider: 'openai.responses' };
  const { agent, model } = setUp([ok], async ({ step }) =>
    step === 1 ? { model: other, instructions: 'Plan with sk-4242-secret.' } : undefined,
  );
  await agent.invoke('Go');
  expect([textsSent(other)[0], textsSent(model)[0]]).toEqual(['Plan with {{private:key}}.', 'Sell.']);
  expect([other, model].map(({ requests }) => requests[0].tools![1].strict)).toEqual([true, false]);
});

test('offers only the named tools, and refuses the others', async () => {
  const { agent, model } = setUp([calls('look', 'pay'), calls('pay'), ok], ({ step }) =>
    step === 1 ? { tools: ['look'] } : undefined,
  );
  expect(statuses(await agent.invoke('Go'))).toEqual(['look ok', 'pay permission_denied', 'pay ok']);
  expect(model.requests.map(({ tools }) => tools!.length)).toEqual([1, 2, 2]);
});

test.each([
  ['search_tools', toolSearch()],
  ['run_code', codeMode()],
])('offers a named tool that would otherwise be behind %s', async (own, offer) => {
  const model = scriptedModel([calls('pay'), ok]);
  const beforeStep = ({ step }) => (step === 1 ? { tools: ['pay', own] } : undefined);
  const reply = await new Agent({ model, tools: [shop.look, shop.pay], offer, beforeStep }).invoke('Go');
  expect(statuses(reply)).toEqual(['pay ok']);
  expect(model.requests.map(({ tools }) => tools!.map(({ name }) => name))).toEqual([['pay', own], [own]]);
});

test('sends other messages, made acceptable, and leaves the thread as it is', async () => {
  const { agent, model } = setUp([calls('look'), ok, ok, ok], ({ messages }) =>
    messages.length === 5
      ? { messages: [{ role: 'user', content: 'In short: sk-4242-secret' }, ...messages.slice(2)] }
      : undefined,
  );
  for (const prompt of ['A', 'B', 'C']) await agent.invoke(prompt, { threadId: 't' });
  expect(model.requests[2].prompt.map(({ role }) => role)).toEqual(['system', 'user', 'assistant', 'user']);
  expect(textsSent(model, 2)).toEqual(['Sell.', 'In short: {{private:key}}', 'Ok.', 'B']);
  expect(textsSent(model)).toEqual(['Sell.', 'A', 'Ok.', 'B', 'Ok.', 'C']);
});

test('an abort does not wait for the hook', async () => {
  const abort = new AbortController();
  const model = scriptedModel([]);
  const agent = new Agent({ model, beforeStep: () => new Promise(() => abort.abort()) });
  expect((await agent.invoke('Go', { signal: abort.signal })).stopReason).toBe('aborted');
  expect(model.requests).toEqual([]);
});

test('a hook that rejects fails an invocation that could be aborted', async () => {
  const agent = new Agent({
    model: scriptedModel([]),
    beforeStep: () => Promise.reject(new Error('No budget')),
  });
  await expect(agent.invoke('Go', { signal: new AbortController().signal })).rejects.toThrow('No budget');
});

test('an id in place of a model is refused', async () => {
  const agent = new Agent({ model: scriptedModel([]), beforeStep: () => ({ model: 'gpt-5' as never }) });
  await expect(agent.invoke('Go')).rejects.toThrow('needs a model of the AI SDK');
});
