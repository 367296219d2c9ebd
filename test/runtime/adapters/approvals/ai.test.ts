// Approvals in the AI SDK, where every conversation makes the same call with the same id.

import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { MockLanguageModelV3 } from 'ai-6/test';
import { memoryStore, Toolbox } from 'toolwright';
import { approvalCallbacks, toAiTools, withContext, withWaivers } from 'toolwright/ai';
import { describe, expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { aiModel, aiResults, aiTurn } from '../drivers/ai.js';

const { module } = await compile(`import { dependsOnTool, toolify } from 'toolwright';
  export function createTools(bank: { balance: number; paid: number[] }) {
    const account = toolify(() => ({ balance: bank.balance }));
    const close = toolify((from: { balance: number }) => (bank.paid.push(from.balance), 'Closed'),
      { destructive: true, use: [dependsOnTool(account, 'from')] });
    const tip = toolify(() => (bank.paid.push(1), 'Tipped'), { permissions: ['write'] });
    const page = toolify(() => 'planted words', { untrusted: true });
    return { account, close, tip, page };
  }`);

/** Each request has a new toolbox, as in another process. The app gives its tools names of its own. */
function open({ threadId, loop, Model, settings, tool = 'close', hasPage, approvalTtlMs } = {}) {
  const bank = { balance: 100, paid: [] };
  const store = memoryStore();
  const { page, ...rest } = module.createTools(bank);
  async function send(messages, isGone = false) {
    const box = new Toolbox({
      tools: [...(isGone ? [rest.tip] : Object.values(rest)), ...(hasPage ? [page] : [])],
      store,
      approvalTtlMs,
    });
    const set = toAiTools(box, { fromContext: (options) => options });
    const tools = isGone ? set : { mine: { ...set[tool] } };
    const model = aiModel([[{ id: 'call_0', tool: 'mine', args: {} }]], Model);
    const context = withContext(tools, { threadId, locals: {} });
    const turn = await aiTurn({ model, tools, messages, ...context, ...settings }, loop);
    const answer = async (approved: boolean, isGone?: boolean) =>
      (
        await send(
          turn.answered(() => approved),
          isGone,
        )
      ).told;
    return { answer, told: aiResults(turn.messages).call_0 };
  }
  return { bank, store, ask: () => send([{ role: 'user', content: 'Go.' }]) };
}

const off = { telemetry: { isEnabled: false } };

describe.each([
  ['AI SDK 7, generateText', { loop: ai7.generateText }],
  ['AI SDK 7, streamText', { loop: ai7.streamText }],
  ['AI SDK 6, generateText', { loop: ai6.generateText, Model: MockLanguageModelV3 }],
  ['AI SDK 6, streamText', { loop: ai6.streamText, Model: MockLanguageModelV3 }],
  ['approvalCallbacks, generateText', { settings: { ...off, ...approvalCallbacks } }],
  ['approvalCallbacks, streamText', { loop: ai7.streamText, settings: { ...off, ...approvalCallbacks } }],
])('%s', (_name, setup) => {
  describe.each([undefined, 'chat'])('in the thread %s', (threadId) => {
    test("a denial is final at once, and leaves another conversation's equal call", async () => {
      const { bank, store, ask } = open({ ...setup, threadId });
      const [ada, ben] = [await ask(), await ask()];
      await ada.answer(false);
      expect(await store.waiting()).toHaveLength(1);
      expect(await ada.answer(true)).toContain('approval_denied');
      expect(bank.paid).toEqual([]);
      expect(await ben.answer(true)).toBe('Closed');
    });

    test('a denial is final while a deploy has removed the tool', async () => {
      const { bank, store, ask } = open({ ...setup, threadId });
      const ada = await ask();
      await ada.answer(false, true);
      expect(await store.waiting()).toEqual([]);
      await ada.answer(true);
      expect(bank.paid).toEqual([]);
    });

    test('an approval never runs the values that another conversation was shown', async () => {
      const { bank, ask } = open({ ...setup, threadId });
      const ada = await ask();
      bank.balance = 50_000;
      const ben = await ask();
      await ada.answer(true);
      await ada.answer(true);
      expect(bank.paid).toEqual(threadId ? [100] : []);
      await ben.answer(true);
      expect(bank.paid).toEqual(threadId ? [100, 50_000] : [50_000]);
    });
  });
});

test.each([undefined, 'chat'])(
  'without the callbacks, an approval that fits two calls runs neither, in the thread %s',
  async (threadId) => {
    const { bank, ask } = open({ threadId, settings: off });
    const ada = await ask();
    bank.balance = 50_000;
    await ask();
    expect(await ada.answer(true)).toContain('fits several calls');
    expect(bank.paid).toEqual([]);
  },
);

test('an answer to a request of the toolApproval alone holds too', async () => {
  const { bank, ask } = open({ tool: 'tip', settings: { toolApproval: { mine: 'user-approval' } } });
  const [ada, ben] = [await ask(), await ask()];
  await ada.answer(false);
  for (const one of [ada, ben, ben]) await one.answer(true);
  expect(bank.paid).toEqual([1]);
});

test('a call that the toolApproval denies does not wait', async () => {
  const { store, ask } = open({ settings: { toolApproval: { mine: 'denied' } } });
  await ask();
  expect(await store.waiting()).toEqual([]);
});

describe.each([ai7.generateText, ai7.streamText])('withWaivers, in %o', (loop) => {
  const told = async (policy, hasPage = false) =>
    (await open({ loop, hasPage, settings: { toolApproval: withWaivers(policy) } }).ask()).told;

  test.each([[{ mine: 'approved' }], [{ mine: () => ({ type: 'approved' }) }], [async () => 'approved']])(
    '%o covers a destructive call, except after untrusted text',
    async (policy) => {
      expect(await told(policy)).toBe('Closed');
      expect(await told(policy, true)).toContain('approval_denied');
    },
  );

  test('a policy that says nothing does not', async () => {
    expect(await told(() => undefined)).toContain('approval_denied');
    expect(await told({ mine: undefined })).toBeUndefined();
  });
});

test.each([Number.MAX_SAFE_INTEGER, Infinity])(
  'a denial is final when approvals last %d ms',
  async (approvalTtlMs) => {
    const { bank, ask } = open({
      tool: 'tip',
      threadId: 'chat',
      approvalTtlMs,
      settings: { toolApproval: () => 'user-approval' },
    });
    const ada = await ask();
    await ada.answer(false);
    expect(await ada.answer(true)).toContain('approval_denied');
    expect(bank.paid).toEqual([]);
  },
);
