// Sub-agents of OpenAI Agents whose server numbers its calls, so that each of them gives its call the same id.

import { Agent, RunState, toolNamespace } from '@openai/agents';
import { Toolbox } from 'toolwright';
import { rejectCall, toAgentsTools } from 'toolwright/openai-agents';
import { describe, expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { agentsModel, agentsResults, runner } from '../drivers/openai-agents.js';

const { module } = await compile(`import { dependsOnTool, toolify } from 'toolwright';
  export function createTools(bank: { rate: number; paid: string[] }) {
    const rate = toolify(() => bank.rate);
    const pay = toolify((to: string, cents: number) => (bank.paid.push(to + cents), 'Paid'),
      { permissions: ['write'], needsApproval: ({ to }) => to !== 'free', use: [dependsOnTool(rate, 'cents')] });
    return [rate, pay];
  }`);

/** Each worker pays its payee. In each of its steps, the boss hands work to some of them. */
function open({ threadId, isSaved, namespace }, payees: object, steps = [Object.keys(payees)]) {
  const bank = { rate: 5, paid: [] };
  const box = new Toolbox({ tools: module.createTools(bank) });
  const own = toAgentsTools(box, { threadId });
  const tools = namespace ? toolNamespace({ name: namespace, description: 'Money.', tools: own }) : own;
  const told = [];
  const workers = Object.entries(payees).map(([name, to]) => {
    const scripted = agentsModel([[{ id: 'call_0', tool: 'pay', args: { to } }]]);
    async function getResponse(request) {
      told.push(...Object.values(agentsResults(request.input)));
      const { usage, output } = await scripted.getResponse(request);
      return { usage, output: output.map((item) => (item.callId ? { ...item, namespace } : item)) };
    }
    return new Agent({ name, model: { getResponse }, tools }).asTool({
      toolName: name,
      toolDescription: 'Pays.',
    });
  });
  const script = steps.map((step, at) =>
    step.map((tool) => ({ id: `${tool}_${at}`, tool, args: { input: 'Pay.' } })),
  );
  const boss = new Agent({ name: 'boss', model: agentsModel(script), tools: workers });

  async function go(input) {
    const { state, interruptions } = await runner.run(boss, input);
    const saved = state.toString();
    /** Takes an answer for each worker by name. Any but the first answer is given to a saved copy of the state. */
    async function answer(answers: object, edit?: [string, string]) {
      const copy =
        isSaved || isAnswered || edit
          ? await RunState.fromString(boss, edit ? saved.replaceAll(...edit) : saved)
          : state;
      isAnswered = true;
      for (const request of copy.getInterruptions()) await answers[request.agent.name]?.(copy, request);
      return go(copy);
    }
    let isAnswered = false;
    return { answer, asked: interruptions.map(({ agent }) => agent.name).join('') };
  }
  return { bank, box, told, start: () => go('Go.') };
}

const yes = (state, request) => state.approve(request);
const bare = (state, request) => state.reject(request);

describe.each([
  { threadId: 'chat', isSaved: true },
  { threadId: undefined, isSaved: true },
  { threadId: undefined, isSaved: false },
  { threadId: 'chat', isSaved: false, namespace: 'bank' },
])('with %o', (setup) => {
  const twins = { a: 'ada', b: 'ada' };

  test('twins that need no approval each write', async () => {
    const { bank, start } = open(setup, { a: 'free', b: 'free' });
    await start();
    expect(bank.paid).toEqual(['free5', 'free5']);
  });

  test('approved twins each write once', async () => {
    const { bank, box, told, start } = open(setup, twins);
    const { answer } = await start();
    await answer({ a: yes, b: yes });
    expect(told).toEqual(['Paid', 'Paid']);
    await answer({ a: yes, b: yes });
    expect([bank.paid, await box.store.waiting()]).toEqual([['ada5', 'ada5'], []]);
  });

  test('a twin that is approved twice at once writes once', async () => {
    const { bank, start } = open(setup, twins);
    const { answer } = await (await start()).answer({ a: yes });
    await Promise.all([answer({ b: yes }), answer({ b: yes })]);
    expect(bank.paid).toEqual(['ada5', 'ada5']);
  });

  test.each(['eve', 'free'])('a twin whose payee the app has changed to %s does not run', async (to) => {
    const { bank, told, start } = open(setup, twins);
    const { answer } = await (await start()).answer({ a: yes });
    await answer({ b: yes }, ['ada', to]);
    expect([bank.paid, told[1]]).toEqual([['ada5'], expect.stringContaining('approval_denied')]);
  });

  test('alwaysApprove runs the calls that it is given to', async () => {
    const { bank, start } = open(setup, twins);
    const always = (state, request) => state.approve(request, { alwaysApprove: true });
    await (await start()).answer({ a: always, b: always });
    expect(bank.paid).toEqual(['ada5', 'ada5']);
  });

  test('a twin does not act on values that nobody saw', async () => {
    const { bank, told, start } = open(setup, twins);
    const { answer } = await (await start()).answer({ a: yes });
    bank.rate = 500;
    await answer({ b: yes });
    expect([bank.paid, told[1]]).toEqual([['ada5'], expect.stringContaining('Call it again to ask anew')]);
  });

  test.each([
    ['ada', 'b', ['ada5', 'ada5']],
    ['ben', 'b', ['ada5', 'ben5']],
    ['free', '', ['ada5', 'free5']],
  ])('a later payment to %s is a call of its own', async (to, asked, paid) => {
    const { bank, start } = open(setup, { a: 'ada', b: to }, [['a'], ['b']]);
    const later = await (await start()).answer({ a: yes });
    expect(later.asked).toBe(asked);
    if (asked) await later.answer({ b: yes });
    expect(bank.paid).toEqual(paid);
  });

  test('a worker that repeats an approved call is told that nothing ran', async () => {
    const { bank, told, start } = open(setup, { a: 'ada' }, [['a'], ['a']]);
    await (await start()).answer({ a: yes });
    expect([bank.paid, told]).toEqual([['ada5'], ['Paid', expect.stringContaining('nothing ran now')]]);
  });

  describe.each([
    ['state.reject', bare],
    ['rejectCall', rejectCall],
  ])('%s', (_name, no) => {
    test.each(['ada', 'ben'])("is final, and leaves the other worker's payment to %s", async (to) => {
      const { bank, start } = open(setup, { a: 'ada', b: to });
      const { answer } = await start();
      await answer({ a: no });
      await answer({ a: yes });
      expect(bank.paid).toEqual([]);
      await answer({ a: yes, b: yes });
      expect(bank.paid).toEqual([`${to}5`]);
    });

    test('is final after a twin has written', async () => {
      const { bank, box, start } = open(setup, twins);
      const { answer } = await (await start()).answer({ a: yes });
      await answer({ b: no });
      await answer({ b: yes });
      expect([bank.paid, await box.store.waiting()]).toEqual([['ada5'], []]);
    });
  });
});
