import * as ai7 from 'ai';
import { memoryStore, Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { codeMode } from 'toolwright/code';
import { toolSearch } from 'toolwright/search';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, test, vi } from 'vitest';
import { accept, NEW, OLD, open, textOf } from '../mcp/connect.js';
import { effects, privateData, script, tools } from './office.js';

const TWO_APPROVALS = `await tools.mark({ text: 'a' }); await tools.wipe({ id: 1 }); await tools.wipe({ id: 2 }); return 'wiped'`;

describe.each([OLD, NEW])('MCP %s', (version) => {
  const start = (onForm?) =>
    open(new Toolbox({ tools, privateData }), 'HTTP', version, onForm, { offer: codeMode() });

  test('each approval of a script is a form', async () => {
    const onForm = vi.fn(accept(true));
    const { client, call } = await start(onForm);
    expect((await client.listTools()).tools).toMatchObject([
      { name: 'run_code', description: expect.stringContaining('wipe(args') },
    ]);
    expect(textOf(await call('run_code', { code: TWO_APPROVALS }))).toContain('wiped');
    expect(effects).toEqual(['mark a', 'wipe 1', 'wipe 2']);
    expect(onForm).toHaveBeenCalledTimes(2);
  });

  test('a client that cannot be asked, or a write in doubt, ends it with the calls that happened', async () => {
    const { call } = await start();
    const code = `await tools.greet().catch(() => {}); ${TWO_APPROVALS}`;
    expect(textOf(await call('run_code', { code }))).toMatch(/^approval_denied[^]*- mark/);
    expect(textOf(await call('run_code', { code: 'await tools.hang()' }))).toMatch(
      /^outcome_unknown[^]*- hang/,
    );
    expect(effects).toEqual(['mark a', 'hang']);
  });

  test('a caller whose script read untrusted text is asked before a write', async () => {
    const { call } = await start(accept(false));
    await call('run_code', { code: 'return tools.page()' });
    expect(textOf(await call('run_code', { code: `await tools.mark({ text: 'a' })` }))).toMatch(
      /^approval_denied/,
    );
    expect(effects).toEqual([]);
  });
});

test.each([
  [['read'], { readOnlyHint: true }],
  [['read', 'write'], { readOnlyHint: false }],
  [undefined, { readOnlyHint: false, destructiveHint: true }],
])('under the grants %j, run_code has the hints of the tools that it reaches', async (grants, hints) => {
  const offer = [toolSearch(), codeMode()];
  const { client } = await open(new Toolbox({ tools, privateData, grants }), 'HTTP', NEW, undefined, {
    offer,
  });
  expect((await client.listTools()).tools[1].annotations).toEqual(hints);
});

test('with search, only the tools that are found are declared, over MCP and in the AI SDK', async () => {
  const offer = [codeMode(), toolSearch({ maxResults: 1 })];
  const { client, call } = await open(new Toolbox({ tools, privateData }), 'HTTP', NEW, undefined, { offer });
  const found = textOf(await call('search_tools', { query: 'rows' }));
  const listed = (await client.listTools()).tools;

  const search = { calls: [{ tool: 'search_tools', args: { query: 'rows' } }] };
  const model = scriptedModel([
    search,
    script('return (await tools.rows({ count: 77 })).length'),
    { text: 'Done.' },
  ]);
  const set = toAiTools(new Toolbox({ tools, privateData }), { offer });
  const { steps } = await ai7.generateText({
    model,
    tools: set,
    prompt: 'Go.',
    stopWhen: ai7.stepCountIs(3),
  });
  expect(steps[1].toolResults[0].output).toBe(77);

  for (const list of [listed, model.requests[2].tools!])
    expect(list.map(({ name }) => name)).toEqual(['search_tools', 'run_code']);
  for (const sent of [JSON.stringify([found, listed]), JSON.stringify(model.requests[2])]) {
    expect(sent).toContain('Promise<Row[]>');
    expect(sent).not.toContain('wipe');
  }
});

describe('AI SDK', () => {
  /** Each request gets a new toolbox, as it would in another process. */
  function chat(store = memoryStore()) {
    const messages: ai7.ModelMessage[] = [{ role: 'user', content: 'Go.' }];
    async function send(turns, options = {}, history = messages) {
      const model = scriptedModel([...turns, { text: 'Done.' }]);
      const set = toAiTools(new Toolbox({ tools, privateData, store }), {
        offer: codeMode(),
        threadId: 'chat',
      });
      const result = await ai7.generateText({
        model,
        tools: set,
        messages: history,
        stopWhen: ai7.stepCountIs(5),
        ...options,
      });
      history.push(...result.responseMessages);
      return {
        asks: result.content.filter((part) => part.type === 'tool-approval-request'),
        seen: JSON.stringify(model.requests.at(-1)!.prompt),
      };
    }
    const answer = ({ asks: [{ approvalId }] }, approved: boolean) =>
      messages.push({ role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved }] });
    return { send, answer, messages, store };
  }

  const sequel = ({ prompt }) => script(prompt.at(-1).content[0].output.value.split('\n').at(-1));

  test('a script pauses as an approval request, and a replay of the answer repeats nothing', async () => {
    const { send, answer, messages } = chat();
    answer(
      await send([
        script(`await tools.wipe({ id: 1 }); await tools.mark({ text: 'a' }); return 'w' + 'iped'`),
      ]),
      true,
    );
    expect(effects).toEqual([]);
    for (const history of [[...messages], messages])
      expect((await send([], {}, history)).seen).toContain('wiped');
    expect(effects).toEqual(['wipe 1', 'mark a']);
  });

  test.each([true, false])(
    'an approval after a write is a request of its own (approved: %s)',
    async (approved) => {
      const { send, answer, store } = chat();
      answer(await send([script(TWO_APPROVALS)]), true);
      expect(effects).toEqual([]);
      const second = await send([sequel]);
      expect(second.seen).toMatch(/- mark\(.*: ok.*- wipe\(.*: ok/);
      answer(second, approved);
      expect(effects).toEqual(['mark a', 'wipe 1']);
      const { seen } = await send([script('return 1')]);
      expect(seen.includes('"value":"wiped"')).toBe(approved);
      expect(effects).toEqual(['mark a', 'wipe 1', ...(approved ? ['wipe 2'] : [])]);
      expect(await store.waiting()).toEqual([]);
    },
  );

  test('a later approval can be asked for again, if its first request was dropped', async () => {
    const { send, answer, messages } = chat();
    answer(await send([script(TWO_APPROVALS)]), true);
    await send([sequel]);
    messages.pop();
    answer(await send([sequel]), true);
    await send([]);
    expect(effects).toEqual(['mark a', 'wipe 1', 'wipe 2']);
  });

  test('a denial finds no write made before the call that was asked about', async () => {
    const { send, answer, store } = chat();
    answer(await send([script(TWO_APPROVALS)]), false);
    await send([script('return 1')]);
    expect([effects, await store.waiting()]).toEqual([[], []]);
  });

  test('an approval given in advance does not cover other values', async () => {
    const { send, answer } = chat();
    const code = `await tools.wipe({ id: (await tools.mark({ text: 'a' })) === undefined ? 2 : 1 })`;
    answer(await send([script(code)]), true);
    expect((await send([])).seen).toContain('waits for an approval');
    expect(effects).toEqual(['mark a']);
  });

  test('a denial ends the script', async () => {
    const { send, answer, store } = chat();
    answer(await send([script(`await tools.wipe({ id: 1 }).catch(() => tools.mark({ text: 'a' }))`)]), false);
    await send([script('return 1')]);
    expect(effects).toEqual([]);
    expect(await store.waiting()).toEqual([]);
  });

  test('an approval whose script is not on record runs nothing', async () => {
    const { send, answer, messages } = chat();
    answer(await send([script(TWO_APPROVALS), sequel]), true);
    expect((await chat().send([], {}, messages)).seen).toContain('matches no call');
    expect(effects).toEqual([]);
  });

  test("a script that the host's own rule denies does not start", async () => {
    await chat().send([script(TWO_APPROVALS)], { toolApproval: { run_code: 'denied' } });
    expect(effects).toEqual([]);
  });

  test.each([
    `await tools.rows(); await tools.mark({ text: 'a' })`,
    `await Promise.all([tools.mark({ text: 'a' }), tools.rows()])`,
    `await tools.rows(); await tools.wipe({ id: 1 })`,
    `await tools.keep({ mail: {} })`,
  ])('no body of %j runs before the step is executed', async (code) => {
    const onEvent = vi.fn();
    const { run_code: tool } = toAiTools(new Toolbox({ tools, privateData, onEvent }), {
      offer: codeMode(),
      threadId: 'chat',
    });
    const asks = await tool.needsApproval({ code }, { toolCallId: '1', messages: [] });
    const started = onEvent.mock.calls.flatMap(([event]) => (event.type === 'call_start' ? event.tool : []));
    expect([asks, started]).toEqual([code.includes('wipe'), ['run_code']]);
  });

  test('an approval that rests on what the script has read is a request of its own', async () => {
    const { send, answer } = chat();
    answer(
      await send([script(`await tools.wipe({ id: (await tools.rows({ count: 3 })).length })`), sequel]),
      true,
    );
    await send([]);
    expect(effects).toEqual(['wipe 3']);
  });

  test.each([
    ['return tools.page()', 1],
    ['throw await tools.page()', 1],
    ['return tools.rows()', 0],
  ])('after %j in the history, a write asks %i times', async (code, count) => {
    const { asks } = await chat().send([script(code), script(`await tools.mark({ text: 'a' })`)]);
    expect([asks.length, effects.length]).toEqual([count, 1 - count]);
  });
});
