import { convertToModelMessages } from 'ai';
import { memoryStore, Toolbox } from 'toolwright';
import { reasonForUser, toAiTools, withContext } from 'toolwright/ai';
import { dynamicTool } from 'toolwright/dynamic';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { compileCrowd } from './crowd.js';
import { withIds } from './driver.js';
import { aiModel, aiResults, aiTurn } from './drivers/ai.js';
import { call, compileSamples, removed } from './samples.js';

let open;
beforeAll(async () => {
  open = await compileSamples();
});

const messages = [{ role: 'user', content: 'Go.' }];
const removal = [[call('remove', { path: 'a' })]];

async function start(tools, steps, settings = {}) {
  const model = aiModel(withIds(steps));
  const turn = await aiTurn({ model, tools, messages, ...settings });
  const resume = async (messages) =>
    Object.values(aiResults((await aiTurn({ model, tools, messages, ...settings })).messages));
  return { ...turn, resume, results: Object.values(aiResults(turn.messages)) };
}

test('an approval does not cover arguments that were changed in the history', async () => {
  const { box, files } = open();
  const { answered, resume } = await start(toAiTools(box), removal);
  const changed = JSON.parse(JSON.stringify(answered(() => true)).replaceAll('"path":"a"', '"path":"b"'));
  expect(await resume(changed)).toEqual([expect.stringContaining('approval_denied')]);
  expect(files.log).toEqual([]);
});

test('reasonForUser tells an approval that matches no call from a denial that has the same words', async () => {
  const reasonOf = (tools, messages) =>
    tools.FILES_remove.execute(
      { path: 'a' },
      { toolCallId: messages[1]?.content[0].toolCallId, messages },
    ).catch(reasonForUser);
  const { answered } = await start(toAiTools(open().box), removal);
  expect(
    await reasonOf(
      toAiTools(open().box),
      answered(() => true),
    ),
  ).toContain('no longer waiting');
  const onInterrupt = () => ({ approve: false, reason: 'This approval matches no call that waits.' });
  expect(await reasonOf(toAiTools(open({ onInterrupt }).box), messages)).toContain('was not approved');
});

describe("without a thread, a guessed approval of another user's call", () => {
  test('gets none of their answers', async () => {
    const { module } = await compile(`import { dependsOnInterrupt, toolify } from 'toolwright';
      export const pay = toolify((iban: string) => iban, { destructive: true, use: [dependsOnInterrupt('iban')] });`);
    const box = new Toolbox({ tools: [module.pay] });
    const tools = toAiTools(box, {
      fromContext: (locals) => ({ locals, onInterrupt: () => locals.user.iban }),
    });
    const model = aiModel(withIds([[{ tool: 'pay', args: {} }]]));
    const as = (iban: string, messages) =>
      aiTurn({ model, tools, messages, ...withContext(tools, { user: { iban } }) });
    const approval = (await as('DE1', messages)).answered(() => true);
    expect(Object.values(aiResults((await as('FR2', approval)).messages))[0]).toContain('approval_denied');
    expect(Object.values(aiResults((await as('DE1', approval)).messages))).toEqual(['DE1']);
  });

  test('does not spend it where the call would act on other values', async () => {
    const currentUser = vi.fn(() => 'ann');
    const tools = toAiTools((await compileCrowd())(currentUser).box);
    const { answered, resume } = await start(tools, [[{ tool: 'close', args: {} }]]);
    currentUser.mockReturnValue('bob');
    expect(await resume(answered(() => true))).toEqual([expect.stringContaining('approval_denied')]);
    currentUser.mockReturnValue('ann');
    expect(await resume(answered(() => true))).toEqual(['ann closed by ann']);
  });
});

test('an approval in a thread prepares nothing again', async () => {
  const currentUser = vi.fn(() => 'ann');
  const tools = toAiTools((await compileCrowd())(currentUser).box, { threadId: 'chat' });
  const { answered, resume } = await start(tools, [[{ tool: 'close', args: {} }]]);
  currentUser.mockReturnValue('a later request');
  expect(await resume(answered(() => true))).toEqual(['ann closed by a later request']);
});

test("what a body threw is the cause of the SDK's error", async () => {
  const { box, files } = open();
  const thrown = new RangeError('No.');
  files.onWait = () => {
    throw thrown;
  };
  const error = await toAiTools(box)
    .FILES_wait.execute({}, { toolCallId: '1', messages: [] })
    .catch((one) => one);
  expect([error.code, error.cause]).toEqual(['tool_failed', thrown]);
});

test('a toolApproval setting may ask, but cannot waive the approval', async () => {
  const { box, files } = open();
  const waived = await start(toAiTools(box), removal, { toolApproval: () => undefined });
  expect(waived.results).toEqual([expect.stringContaining('onInterrupt')]);
  expect(files.log).toEqual([]);

  const asked = await start(toAiTools(box), removal, { toolApproval: { FILES_remove: 'user-approval' } });
  expect(await asked.resume(asked.answered(() => true))).toEqual([removed('a')]);
});

test("toolApproval: 'approved' stands in for needsApproval, and not for the untrusted rule", async () => {
  const execute = vi.fn(() => 'posted');
  const post = dynamicTool({ name: 'post', inputSchema: { type: 'object' }, needsApproval: true, execute });
  const page = dynamicTool({ name: 'page', inputSchema: { type: 'object' }, untrusted: true, execute });
  const send = (...tools) =>
    start(toAiTools(new Toolbox({ tools })), [[{ tool: 'post', args: {} }]], {
      toolApproval: { post: 'approved' },
    });
  expect((await send(post)).results).toEqual(['posted']);
  expect((await send(post, page)).results).toEqual([expect.stringContaining('approval_denied')]);
  expect(execute).toHaveBeenCalledOnce();
});

test('a waiting call cannot be answered from outside the framework', async () => {
  const { box, files } = open();
  let runId = '';
  await start(toAiTools(box, { onEvent: (event) => (runId = event.runId) }), removal);
  await expect(box.resume(runId, { [`${runId}.0`]: true })).rejects.toThrow('belongs to a framework');
  expect(files.log).toEqual([]);
});

test("approvals: 'onInterrupt' asks without stopping the loop", async () => {
  const onInterrupt = vi.fn(() => 'yes');
  const { approvals, results } = await start(
    toAiTools(open({ onInterrupt }).box, { approvals: 'onInterrupt' }),
    removal,
  );
  expect([approvals, results]).toEqual([[], [removed('a')]]);
  expect(onInterrupt).toHaveBeenCalledOnce();
});

test('a question that nobody can be asked fails its call and leaves nothing waiting', async () => {
  const { box, files } = open();
  const { results } = await start(toAiTools(box), [[call('copy', { path: 'a' })]]);
  expect(results).toEqual([expect.stringMatching(/invalid_answer.*onInterrupt/)]);
  expect(files.log).toEqual([]);
  expect(await box.store.waiting()).toEqual([]);
});

test('two sets of tools share no results', async () => {
  const { box } = open({ onInterrupt: () => 2 });
  await start(toAiTools(box), [[call('copy', { path: 'a' })]]);
  const { results } = await start(toAiTools(box), [[call('total')]]);
  expect(results).toEqual([expect.stringContaining('dependency_missing')]);
});

test('an abort reaches the tool', async () => {
  const { box, files } = open();
  const abort = new AbortController();
  files.onWait = vi.fn(() => abort.abort());
  await start(toAiTools(box), [[call('wait')]], { abortSignal: abort.signal }).catch(() => undefined);
  expect(files.onWait.mock.calls[0][0].aborted).toBe(true);
});

test("execute gives the tool's own output, and a converted history has its handle", async () => {
  const tools = toAiTools(open({ onInterrupt: () => 2 }).box);
  const [toolCallId, input] = ['1', { path: 'a' }];
  const output = await tools.FILES_copy.execute(input, { toolCallId, messages: [] });
  expect(output).toEqual({ path: 'a', count: 2 });
  const parts = structuredClone([
    { type: 'tool-FILES_copy', state: 'output-available', toolCallId, input, output },
  ]);
  const history = await convertToModelMessages([{ role: 'assistant', parts }], { tools });
  const copies = history[1].content[0].output.value.result_handle;
  expect(await tools.FILES_total.execute({ copies }, { toolCallId: '2', messages: [] })).toBe(2);
});

describe('in a history that was converted without the tools', () => {
  /** Executes a call, and gives the history that a page would send back. */
  async function historyOf(tools, tool: string, input: object, options?) {
    const output = await tools[tool].execute(input, { toolCallId: '1', messages: [] });
    const parts = structuredClone([
      { type: `tool-${tool}`, state: 'output-available', toolCallId: '1', input, output },
    ]);
    return convertToModelMessages([{ role: 'assistant', parts }], options);
  }

  test("a call that lacks a write's result is told its handle, so the write need not be repeated", async () => {
    const { box, files } = open({ destructive: 'allow' });
    const tools = toAiTools(box);
    const report = (args, messages) => tools.FILES_report.execute(args, { toolCallId: '2', messages });
    const { message } = await report({}, await historyOf(tools, 'FILES_remove', { path: 'a' })).catch(
      (error) => error,
    );
    const [, removal] = /convertToModelMessages.*\n- (\S+) from call 1, {"path":"a"}$/.exec(message)!;
    expect([await report({ removal }, []), files.log]).toEqual(['reported a', ['remove a', 'report a']]);
    const whole = await historyOf(tools, 'FILES_remove', { path: 'b' }, { tools });
    await expect(report({}, whole)).rejects.toThrow(/^dependency_missing: .*$/);
  });

  test('the model is told that it was not sent the media, and why', async () => {
    const execute = () => new Blob(['cat'], { type: 'image/png' });
    const photo = dynamicTool({ name: 'photo', inputSchema: {}, permissions: ['read'], execute });
    const tools = toAiTools(new Toolbox({ tools: [photo] }));
    const seen = async (options?) => JSON.stringify(await historyOf(tools, 'photo', {}, options));
    expect(await seen()).toMatch(/not sent the attachments.*convertToModelMessages/);
    expect(await seen({ tools })).toContain(btoa('cat'));
    expect(await seen({ tools })).not.toContain('not sent');
  });
});

test('an approval outlives the threads that come after it', async () => {
  const { box } = open({ store: memoryStore({ maxThreads: 2 }) });
  const turns = [];
  for (const threadId of [undefined, 'a', 'b', 'c', 'd'])
    turns.push(await start(toAiTools(box, { threadId }), removal));
  for (const { answered, resume } of turns)
    expect(await resume(answered(() => true))).toEqual([removed('a')]);
});

test('an approval without a thread outlives a prune', async () => {
  const { box } = open();
  const { answered, resume } = await start(toAiTools(box), removal);
  await box.store.prune(new Date(Date.now() + 1000));
  expect(await resume(answered(() => true))).toEqual([removed('a')]);
});

test('a tool that is wired wrongly and added later fails the call, and not the process', async () => {
  const { box } = open({ destructive: 'allow' });
  const { FILES_stat: stat } = toAiTools(box);
  const { module } = await compile(`import { dependsOnTool, toolify } from 'toolwright';
    export const late = toolify((n: number) => n, { use: [dependsOnTool('absent', 'n')] });`);
  box.addTool(module.late);
  await expect(stat.execute({ tags: [] }, { toolCallId: '1', messages: [] })).rejects.toThrow('absent');
});
