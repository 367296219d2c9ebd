import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { Agent, memoryStore, Swarm } from 'toolwright';
import { streamChat } from 'toolwright/ai';
import { scriptedModel } from 'toolwright/testing';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { call, compileSamples } from './samples.js';

let open;
beforeAll(async () => {
  open = await compileSamples();
});

/** The SDK's own client, as `useChat` runs it. Each request meets a new agent, as on a serverless host. */
function chatWith(sdk, createAgent, threadOf = () => 'chat') {
  const state = {
    status: 'ready',
    messages: [],
    pushMessage: (message) => state.messages.push(structuredClone(message)),
    popMessage: () => state.messages.pop(),
    replaceMessage: (at, message) => (state.messages[at] = structuredClone(message)),
    snapshot: (value) => structuredClone(value),
  };
  const fetch = vi.fn(async (_url, { body }) =>
    sdk.createUIMessageStreamResponse({
      stream: streamChat(createAgent(), JSON.parse(body).messages, { threadId: threadOf() }),
    }),
  );
  const chat = new (class extends sdk.AbstractChat {})({
    state,
    transport: new sdk.DefaultChatTransport({ fetch }),
    sendAutomaticallyWhen: (all) =>
      sdk.lastAssistantMessageIsCompleteWithToolCalls(all) ||
      sdk.lastAssistantMessageIsCompleteWithApprovalResponses(all),
  });
  const parts = () => chat.messages.at(-1).parts;
  /** Waits for the end of that many requests. */
  const after = (requests) =>
    vi.waitFor(
      () => expect([fetch.mock.calls.length, /ready|error/.test(chat.status)]).toEqual([requests, true]),
      20_000,
    );
  return { chat, parts, after, last: (type) => parts().findLast((part) => part.type === type) };
}

describe.each([
  ['AI SDK 7', ai7],
  ['AI SDK 6', ai6],
])("%s's client", (_name, sdk) => {
  function setUp(turns, threadOf?) {
    const [{ files }, store, model] = [open(), memoryStore(), scriptedModel(turns)];
    return { files, model, ...chatWith(sdk, () => new Agent({ model, store, tools: [files] }), threadOf) };
  }

  test('answers a question, again after a bad answer, and then an approval', async () => {
    const { chat, files, after, last } = setUp([
      { calls: [call('copy', { path: 'a' })] },
      { text: 'Copied.', calls: [call('remove', { path: 'a' })] },
      { text: 'Moved.' },
    ]);
    const answer = (output) =>
      chat.addToolOutput({ tool: 'question', toolCallId: last('tool-question').toolCallId, output });
    await chat.sendMessage({ text: 'Move a.' });
    expect(last('tool-question').input).toMatchObject({ prompt: 'How many?', inputType: 'number' });
    await answer('many');
    await after(2);
    expect(last('tool-question')).toMatchObject({
      state: 'input-available',
      input: { error: { code: 'invalid_answer' } },
    });
    await answer(2);
    await after(3);
    expect(last('tool-FILES_copy')).toMatchObject({ input: { path: 'a' }, output: { count: 2 } });
    expect(last('data-approval').data.prompt).toContain('Allow FILES_remove');
    await chat.addToolApprovalResponse({ id: last('tool-FILES_remove').approval.id, approved: true });
    await after(4);
    expect(last('tool-FILES_remove')).toMatchObject({ state: 'output-available', output: { removed: 'a' } });
    expect([last('text').text, chat.messages.length, chat.error]).toEqual(['Moved.', 2, undefined]);
    expect(files.log).toEqual(['copy a 2', 'remove a']);
  });

  test('is left with no password, and never gives its placeholder to a tool', async () => {
    const { module } = await compile(`
      import { dependsOnInterrupt, toolify } from 'toolwright';
      export const given: string[] = [];
      export const wipe = toolify((/** @format password */ password: string) => void given.push(password), {
        destructive: true,
        use: [dependsOnInterrupt('password', { prompt: 'Password?' })],
      });`);
    const [store, model] = [
      memoryStore(),
      scriptedModel([{ calls: [{ tool: 'wipe' }] }, { text: 'Wiped.' }]),
    ];
    const { chat, after, last } = chatWith(sdk, () => new Agent({ model, store, tools: [module.wipe] }));
    const answer = () =>
      chat.addToolOutput({
        tool: 'question',
        toolCallId: last('tool-question').toolCallId,
        output: 'hunter2-pw',
      });
    await chat.sendMessage({ text: 'Wipe it.' });
    await answer();
    await after(2);
    expect(JSON.stringify(chat.messages)).not.toContain('hunter2');
    await chat.addToolApprovalResponse({ id: last('tool-wipe').approval.id, approved: true });
    await after(3);
    // The agent of this request never had the password.
    expect([last('tool-question').state, module.given]).toEqual(['input-available', []]);
    await answer();
    await after(4);
    expect([last('text').text, module.given]).toEqual(['Wiped.', ['hunter2-pw']]);
    expect(JSON.stringify(chat.messages)).not.toContain('hunter2');
  });

  test('decides on each approval of a step, and goes on with the conversation', async () => {
    const { chat, files, model, parts, after } = setUp([
      { calls: ['a', 'b'].map((path) => call('remove', { path })) },
      { text: 'Only b.' },
      { text: 'A cat.' },
    ]);
    const removals = () => parts().filter(({ type }) => type === 'tool-FILES_remove');
    await chat.sendMessage({ text: 'Remove both.' });
    for (const { approval, input } of removals())
      await chat.addToolApprovalResponse({ id: approval.id, approved: input.path === 'b' });
    await after(2);
    expect(removals().map(({ state }) => state)).toEqual(['output-denied', 'output-available']);
    expect(files.log).toEqual(['remove b']);

    await chat.sendMessage({
      text: 'And this?',
      files: [{ type: 'file', mediaType: 'image/png', url: 'data:image/png;base64,iVBORw0KGgo=' }],
    });
    expect(JSON.stringify(model.requests.at(-1).prompt)).toMatch(/Remove both.*Only b.*iVBORw0KGgo=/);
  });

  test("cannot answer another thread's approval, and is not told why", async () => {
    const threadOf = vi.fn().mockReturnValueOnce('ada').mockReturnValue('ben');
    const { chat, files, after, last } = setUp([{ calls: [call('remove', { path: 'a' })] }], threadOf);
    await chat.sendMessage({ text: 'Remove a.' });
    await chat.addToolApprovalResponse({ id: last('tool-FILES_remove').approval.id, approved: true });
    await after(2);
    expect([chat.error.message, files.log]).toEqual(['An error occurred.', []]);
  });

  test("approves a call of a swarm's member", async () => {
    const { files } = open();
    const model = scriptedModel([{ calls: [call('remove', { path: 'a' })] }, { text: 'Gone.' }]);
    const swarm = new Swarm({
      model: scriptedModel([
        { calls: [{ tool: 'cleaner', args: { prompt: 'Remove a.' } }] },
        { text: 'Done.' },
      ]),
      agents: [new Agent({ name: 'cleaner', description: 'Cleans.', model, tools: [files] })],
    });
    const { chat, after, last } = chatWith(sdk, () => swarm);
    await chat.sendMessage({ text: 'Clean.' });
    await chat.addToolApprovalResponse({ id: last('tool-FILES_remove').approval.id, approved: true });
    await after(2);
    expect([files.log, last('tool-FILES_remove').state, last('text').text]).toEqual([
      ['remove a'],
      'output-available',
      'Done.',
    ]);
  });
});

test('a browser that leaves aborts the agent', async () => {
  const { files } = open();
  const started = new Promise<AbortSignal>((resolve) => (files.onWait = resolve));
  const agent = new Agent({ model: scriptedModel([{ calls: [call('wait')] }]), tools: [files] });
  const stream = streamChat(agent, [{ id: '1', role: 'user', parts: [{ type: 'text', text: 'Wait.' }] }], {
    threadId: 'chat',
  });
  const signal = await started;
  await stream.cancel();
  expect(signal.aborted).toBe(true);
});

test('a request without a thread, or with nothing to do, is refused', () => {
  const agent = new Agent({ model: scriptedModel([]) });
  expect(() => streamChat(agent, [], {})).toThrow('threadId');
  expect(() => streamChat(agent, [], { threadId: 'chat' })).toThrow('The last message');
});
