import { Agent, type AgentOptions, memoryStore, ModelError, type ToolEvent } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { answer, calls, drain, resultsSent, statuses, textsSent } from './support.js';

const { module: shop } = await compile(`
  import { Agent, dependsOnInterrupt, dependsOnPrivateData, dependsOnReevaluate, dependsOnTool, dryRunCapable,
    DryRunOutcome, toolify, ToolValidationError, type LanguageModel, type ToolContext } from 'toolwright';

  export const log: string[] = [];
  const ran = (name: string) => void log.push(name);

  /** Find an order. */
  export const lookup = toolify((id: string, note?: string) => (ran('lookup'), { id, placed: new Date(0) }));
  export const total = toolify((order: { id: string }) => 'total of ' + order.id, { use: [dependsOnTool(lookup, 'order')] });
  export const pay = toolify(
    (key: string, method: 'card' | 'credit', dryRun: boolean): string | DryRunOutcome =>
      dryRun ? new DryRunOutcome({ tool: 'pay', plans: [] }) : (ran('pay'), method + ' ' + key),
    { permissions: ['write'], use: [dependsOnPrivateData('key', 'key'), dependsOnInterrupt('method'), dryRunCapable] });
  export const hang = toolify((context: ToolContext) => new Promise<void>(() => {
    context.signal.addEventListener('abort', () => ran('told'));
  }));
  export const slow = toolify(async () => { for (let i = 0; i < 200; i++) await null; ran('slow'); });
  export const audit = toolify(() => ran('audit'), { alwaysExecute: true });
  export const sign = toolify((by: string) => ran('sign'), { alwaysExecute: true, permissions: ['write'] });
  export const report = toolify((summary: string) => (ran('report'), { summary, at: new Date(0) }), { finalTool: true });
  export const verdict = toolify((): string => { throw new Error('No verdict.'); }, { finalTool: true });
  export const edit = toolify(() => ran('edit'), { use: [dependsOnReevaluate(lookup)] });
  export const draft = toolify((text: string) => text);
  export const publish = toolify((text: string) => {
    if (text.length > 5) throw new ToolValidationError('Too long.');
    return text;
  }, { use: [dependsOnTool(draft, 'text', { revisionPolicy: 'on_validation_error' })] });

  export function inline(model: LanguageModel) {
    function double(n: number) { return n * 2; }
    const agent = new Agent({ model, tools: [double] });
    agent.toolify((n: number) => -n, { name: 'negate' });
    @agent.toolify({ finalTool: true })
    class Sum { value!: number }
    return agent;
  }
`);

const KEY = 'sk-live-4242';

function setUp(
  tools: string,
  turns: Parameters<typeof scriptedModel>[0],
  options: Partial<AgentOptions> = {},
) {
  const model = scriptedModel(turns);
  const events: ToolEvent[] = [];
  const agent = new Agent({
    name: 'desk',
    model,
    tools: tools.split(' ').flatMap((name) => shop[name] ?? []),
    privateData: { key: KEY },
    onEvent: (event) => events.push(event),
    ...options,
  });
  return { agent, model, events };
}

const lookUp7 = calls(['lookup', { id: '7' }]);

beforeEach(() => void shop.log.splice(0));

describe('invoke', () => {
  test('runs calls, sends their results back and sums usage', async () => {
    const usage = { inputTokens: 10, outputTokens: 2 };
    const { agent, model, events } = setUp(
      'lookup total',
      [
        { ...calls('total', ['lookup', { id: '7' }]), usage },
        { text: 'Done.', usage },
      ],
      { instructions: 'Be brief.', modelSettings: { temperature: 0 } },
    );
    const reply = await agent.invoke('Total of 7?');
    expect(reply).toMatchObject({
      status: 'completed',
      stopReason: 'answer',
      text: 'Done.',
      result: undefined,
    });
    expect(reply.usage).toMatchObject({ inputTokens: 20, outputTokens: 4, totalTokens: 24 });
    expect(reply.calls[1].output).toEqual({ id: '7', placed: new Date(0) });
    expect(resultsSent(model)).toEqual([
      'total of 7',
      { result_handle: 'lookup#1', id: '7', placed: '1970-01-01T00:00:00.000Z' },
    ]);
    expect(textsSent(model)).toEqual(['Be brief.', 'Total of 7?']);
    expect(model.requests.map(({ prompt, temperature }) => [prompt.length, temperature])).toEqual([
      [2, 0],
      [4, 0],
    ]);
    expect(events.map(({ type }) => type).join(' ')).toBe(
      'agent_start model_start model_end call_start call_end call_start call_end model_start model_end agent_end',
    );
    expect(events[2]).toMatchObject({
      runId: reply.id,
      step: 1,
      modelId: 'scripted',
      finishReason: 'tool-calls',
      usage,
    });
  });

  test('takes tools from toolify and from unmarked functions', async () => {
    const model = scriptedModel([
      calls(['double', { n: 2 }], ['negate', { n: 2 }]),
      calls(['sum', { value: 2 }]),
    ]);
    expect((await shop.inline(model).invoke('Go')).result).toEqual({ value: 2 });
    expect(resultsSent(model)).toEqual([4, -2]);
  });

  test('offers granted tools only, the same ones each time', async () => {
    const { agent, model } = setUp('lookup total pay', [calls('pay'), { text: 'No.' }, { text: 'No.' }]);
    expect(statuses(await agent.invoke('Pay', { grants: ['read'] }))).toEqual(['pay permission_denied']);
    await agent.invoke('Pay', { grants: ['read'] });
    const { tools } = model.requests[0];
    expect(tools!.map(({ name, strict }) => [name, strict])).toEqual([
      ['lookup', false],
      ['total', false],
    ]);
    expect(JSON.stringify(tools![1].inputSchema)).toContain('lookup args or result_handle');
    expect(model.requests[2].tools).toBe(tools);
  });

  test('lets the model mend bad calls and pick a result', async () => {
    const { agent, model } = setUp('lookup total', [
      calls(
        ['lookup', '{"id": "7'],
        ['lookup', '[1]'],
        ['lookup', `{"id":${'['.repeat(2e4)}${']'.repeat(2e4)}}`],
        'no.pe',
      ),
      calls(['lookup', { id: '7' }], ['lookup', { id: '8' }], 'total'),
      calls(['total', { use_results: ['lookup#5'] }]),
      { text: 'Done.' },
    ]);
    const reply = await agent.invoke('Go');
    expect(reply.status).toBe('completed');
    expect(statuses(reply).join()).toBe(
      'lookup invalid_arguments,lookup invalid_arguments,lookup limit_exceeded,no.pe unknown_tool,' +
        'lookup ok,lookup ok,total dependency_ambiguous,total ok',
    );
    expect(resultsSent(model).at(-1)).toBe('total of 8');
    expect(model.requests[1].prompt[1].content).toMatchObject(
      ['lookup', 'lookup', 'lookup', 'no_pe'].map((toolName) => ({ toolName, input: {} })),
    );
  });

  test('tells calls apart when a server repeats or omits ids', async () => {
    const call = (id: string, order: string) => ({ id, tool: 'lookup', args: { id: order } });
    const { agent, model } = setUp('lookup', [
      { calls: [call('x', '1'), call('x', '2'), call('', '3')] },
      { calls: [call('x', '4')] },
      { text: 'Done.' },
    ]);
    expect(new Set((await agent.invoke('Go')).calls.map(({ id }) => id)).size).toBe(4);
    expect(resultsSent(model)).toMatchObject([{ id: '1' }, { id: '2' }, { id: '3' }, { id: '4' }]);
  });

  test('asks for a revision', async () => {
    const { agent, model } = setUp('draft publish', [
      calls(['draft', { text: 'Far too long' }], 'publish'),
      calls(['draft', { text: 'Short' }], 'publish'),
      { text: 'Done.' },
    ]);
    await agent.invoke('Go');
    expect(JSON.stringify(resultsSent(model)[1])).toMatch(/Too long.*Call draft again/);
    expect(resultsSent(model)[3]).toBe('Short');
  });

  test.each([
    ['dependency', calls(['lookup', { id: '7' }], 'edit')],
    ['llm', calls(['lookup', { id: '7' }], 'reevaluate')],
  ])('a boundary from the %s has one event', async (source, turn) => {
    const { agent, model, events } = setUp('lookup edit', [turn, calls('edit'), { text: 'Done.' }]);
    await agent.invoke('Go');
    expect(model.requests[0].tools!.at(-1)!.name).toBe('reevaluate');
    expect(events.filter(({ type }) => type === 'enrichment')).toMatchObject([
      { source, targetTool: 'edit' },
    ]);
    expect(shop.log).toEqual(['lookup', 'edit']);
    expect(resultsSent(model)).toHaveLength(3);
  });

  test('stops at maxSteps', async () => {
    const { agent } = setUp('lookup', [lookUp7, lookUp7, lookUp7], { maxSteps: 2 });
    expect(await agent.invoke('Go')).toMatchObject({
      status: 'failed',
      stopReason: 'max_steps',
      calls: [{}, {}],
    });
  });

  test('a dry run shows the model a plan', async () => {
    const { agent, model } = setUp('pay', [calls('pay'), { text: 'It would.' }], {
      onInterrupt: () => 'card',
    });
    await agent.invoke('Pay', { dryRun: true });
    expect(resultsSent(model)).toMatchObject([{ dryRun: true, outcome: { tool: 'pay' } }]);
    expect(shop.log).toEqual([]);
  });

  test('a model failure says what had been done', async () => {
    const error = await setUp('lookup', [lookUp7])
      .agent.invoke('Go')
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ModelError);
    expect(error.message).toContain('The script has no turn 2');
    expect(error.reply).toMatchObject({
      status: 'failed',
      stopReason: 'model_error',
      calls: [{ status: 'ok' }],
    });
  });

  test('refuses bad options and prompts', async () => {
    expect(() => setUp('', [], { maxSteps: 0 })).toThrow('maxSteps must be');
    expect(() => setUp('', [], { model: 'gpt-5' as never })).toThrow('needs a model');
    await expect(setUp('', [], { model: undefined }).agent.invoke('Go')).rejects.toThrow('needs a model');
    await expect(setUp('', []).agent.invoke(' ')).rejects.toThrow('prompt');
    await expect(setUp('', []).agent.invoke('Go', { forceFinalTool: true })).rejects.toThrow(
      'needs a finalTool',
    );
    await expect(setUp('report verdict', []).agent.invoke('Go')).rejects.toThrow('report and verdict');
  });
});

describe('alwaysExecute and finalTool', () => {
  const report = ['report', { summary: 'Fine' }] as [string, unknown];

  test('the final tool runs last and ends the invocation', async () => {
    const reply = await setUp('report slow audit', [calls(report, 'slow')]).agent.invoke('Go');
    expect(shop.log).toEqual(['audit', 'slow', 'report']);
    expect(reply).toMatchObject({ stopReason: 'final_tool', result: { summary: 'Fine', at: new Date(0) } });
  });

  test('the runtime runs a forgotten tool that needs no input', async () => {
    expect((await setUp('audit', [{ text: 'Hi.' }]).agent.invoke('Go')).text).toBe('Hi.');
    expect(shop.log).toEqual(['audit']);
  });

  test('the model is made to call one that does, before the final tool too', async () => {
    const { agent, model } = setUp('sign report', [
      calls(report),
      { text: 'Hi.' },
      calls(['sign', { by: 'desk' }], report),
    ]);
    expect(statuses(await agent.invoke('Go'))).toEqual(['report await_pending', 'sign ok', 'report ok']);
    expect(model.requests[2].toolChoice).toEqual({ type: 'tool', toolName: 'sign' });
  });

  test('one that is not granted is not owed', async () => {
    const reply = await setUp('sign', [{ text: 'Hi.' }], { grants: ['read'] }).agent.invoke('Go');
    expect(reply.status).toBe('completed');
  });

  test('forceFinalTool does not accept an answer', async () => {
    const { agent, model } = setUp('report', [{ text: 'Hi.' }, calls(report)]);
    expect((await agent.invoke('Go', { forceFinalTool: true })).result).toMatchObject({ summary: 'Fine' });
    expect(model.requests.map(({ toolChoice }) => toolChoice!.type)).toEqual(['required', 'tool']);
  });

  test('a forced tool that fails for good fails the reply', async () => {
    const { agent } = setUp('verdict', [calls('verdict'), { text: 'Sorry.' }]);
    expect(await agent.invoke('Go', { forceFinalTool: true })).toMatchObject({
      status: 'failed',
      text: 'Sorry.',
    });
  });
});

describe('threads', () => {
  test('keep their own messages, up to maxHistory', async () => {
    const { agent, model } = setUp(
      '',
      ['1', '2', '3', '4'].map((text) => ({ text })),
      { maxHistory: 1 },
    );
    const { threadId } = await agent.invoke('a');
    await agent.invoke('other');
    await agent.invoke('b', { threadId });
    await agent.invoke('c', { threadId });
    expect([1, 2, 3].map((index) => textsSent(model, index).join(' '))).toEqual(['other', 'a 1 b', 'b 3 c']);
  });

  test('are redacted with what is private now', async () => {
    const { agent, model } = setUp('', [{ text: 'Noted.' }, { text: 'Yes.' }], {
      instructions: `Use ${KEY}.`,
    });
    await agent.invoke(`${KEY} and hunter2`, { threadId: 't' });
    await agent.invoke('Again', { threadId: 't', privateData: { pin: 'hunter2' } });
    expect(textsSent(model).slice(0, 2)).toEqual([
      'Use {{private:key}}.',
      '{{private:key}} and {{private:pin}}',
    ]);
  });
});

describe('pauses', () => {
  const turn = calls(['lookup', { id: '7' }], 'pay');

  test('overlapping and repeated resumes run nothing twice', async () => {
    const { agent, model } = setUp('lookup pay', [turn, { text: 'Paid.' }]);
    const paused = await agent.invoke('Pay');
    expect(paused).toMatchObject({ status: 'paused', stopReason: 'paused' });
    expect((await agent.resume(paused.id, answer(paused, 'cash'))).interrupts[0].error!.code).toBe(
      'invalid_answer',
    );
    const resume = () => agent.resume(paused.id, answer(paused, 'card'));
    const replies = [...(await Promise.all([resume(), resume()])), await resume()];
    expect(replies.map(({ text }) => text)).toEqual(['Paid.', 'Paid.', 'Paid.']);
    expect(shop.log).toEqual(['lookup', 'pay']);
    expect(resultsSent(model)[1]).toBe('card {{private:key}}');
  });

  test('another agent on the same store goes on, and the thread has the exchange once', async () => {
    const store = memoryStore();
    const paused = await setUp('lookup pay', [turn], { store }).agent.invoke('Pay');
    const { agent, model } = setUp(
      'lookup pay',
      [{ text: 'Waiting.' }, { text: 'Paid.' }, { text: 'Yes.' }],
      { store },
    );
    await agent.invoke('Well?', { threadId: paused.threadId });
    expect(resultsSent(model)[1]).toContain('waiting');
    expect((await drain(agent.resumeStream(paused.id, answer(paused, 'card')))).deltas).toEqual(['Paid.']);
    await agent.invoke('Done?', { threadId: paused.threadId });
    expect(textsSent(model)).toEqual(['Well?', 'Waiting.', 'Pay', 'Paid.', 'Done?']);
  });

  test('a resume goes on after the model failed', async () => {
    const { agent } = setUp('lookup pay', [turn, () => Promise.reject(new Error('Down')), { text: 'Paid.' }]);
    const paused = await agent.invoke('Pay');
    await expect(agent.resume(paused.id, answer(paused, 'card'))).rejects.toThrow('Down');
    expect((await agent.resume(paused.id)).text).toBe('Paid.');
    expect(shop.log).toEqual(['lookup', 'pay']);
  });

  test('cancel ends the waiting calls', async () => {
    const { agent } = setUp('lookup pay', [turn]);
    const reply = await agent.cancel((await agent.invoke('Pay')).id);
    expect([reply.stopReason, ...statuses(reply)]).toEqual(['aborted', 'lookup ok', 'pay aborted']);
  });

  test('a run that the host planned is resumed without the model', async () => {
    const { agent } = setUp('pay', []);
    const { id, interrupts } = await agent.run([{ tool: 'pay' }]);
    expect((await agent.resume(id, { [interrupts[0].id]: 'card' })).status).toBe('completed');
  });
});

describe('streams and aborts', () => {
  test('a private value split over deltas is redacted', async () => {
    const { agent } = setUp('', [{ text: 'Say open sesame now, or open doors' }], {
      privateData: { word: 'open sesame' },
    });
    const { deltas, reply } = await drain(agent.stream('Go'));
    expect(deltas).toEqual(['Say ', '{{private:word}} ', 'now, ', 'or ', 'open doors']);
    expect(reply.text).toBe(deltas.join(''));
  });

  test('leaving a stream aborts the tool, whose call still gets a result', async () => {
    const { agent, model } = setUp('hang', [calls('hang'), { text: 'It stopped.' }]);
    for await (const { type } of agent.stream('Go', { threadId: 't' })) if (type === 'call_start') break;
    expect(shop.log).toEqual(['told']);
    await agent.invoke('Well?', { threadId: 't' });
    expect(resultsSent(model)).toMatchObject([{ error: { code: 'aborted' } }]);
  });

  test('an abort does not wait for a model that ignores it', async () => {
    const abort = new AbortController();
    const { agent } = setUp('', [() => new Promise(() => abort.abort())]);
    expect(await agent.invoke('Go', { signal: abort.signal })).toMatchObject({
      status: 'failed',
      stopReason: 'aborted',
    });
  });
});
