import { Agent, Swarm, Toolbox, ToolError } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, gate, idle, preamble, serialisingStore } from '../support.js';

const { module: m } = await compile(`${preamble}
export const hooks: { body(context: ToolContext): unknown } = { body: () => undefined };
const any = toolify((context: ToolContext): unknown => hooks.body(context));
const after = toolify(async (given: unknown) => void log.push(given), { destructive: true, use: [dependsOnTool(any, 'given')] });
const who = toolify((context: ToolContext<{ user: string }>) => context.locals.user, { destructive: true });
const slow = toolify((context: ToolContext): unknown => hooks.body(context), { timeoutMs: 20 });
const slowWrite = toolify((context: ToolContext): unknown => hooks.body(context), { timeoutMs: 20, permissions: ['write'] });
const flaky = toolify((context: ToolContext): unknown => hooks.body(context), { retries: 2 });
const price = toolify((cents: number) => ({ cents }));
const pay = toolify((order: { cents: number }) => order.cents, { permissions: ['write'], use: [dependsOnTool(price, 'order')],
  needsApproval: ({ order }) => { if (order.cents < 0) throw new Error('broken'); return order.cents > 100; } });
const rows = toolify(() => [1, 2, 3], { toModelOutput: (all) => all.length + ' rows' });
const sum = toolify((all: number[]) => all.reduce((a, b) => a + b), { use: [dependsOnTool(rows, 'all')] });
const steps = toolify(async function* () { yield { left: 1, hidden: 1 } as { left: number }; yield { left: 0 }; });
const text = toolify((size: number) => 'a"\\n'.repeat(size));
const find = toolify((): { id: string } | undefined => undefined);
export const tools = [any, after, who, slow, slowWrite, flaky, price, pay, rows, sum, steps, text, find];
`);

const privateData = { key: 'sk-secret-4242' };
const toolbox = (options = {}) => new Toolbox({ tools: m.tools, privateData, ...options });
beforeEach(() => void (m.log.length = 0));

/** What a model is sent after one turn of these calls. */
async function sent(turn, options = {}, identity = {}) {
  const model = Object.assign(scriptedModel([{ calls: calls(...turn) }, { text: 'Done.' }]), identity);
  const reply = await new Agent({ model, tools: m.tools, privateData, ...options }).invoke('Go.');
  const prompt = model.requests[1].prompt.slice(2);
  return { reply, prompt, outputs: prompt[0].content.map((part) => part.output) };
}

describe('locals', () => {
  it('are those of the resume, and are not stored', async () => {
    const { store, written } = serialisingStore();
    const box = toolbox({ store });
    const asked = await box.run(calls('who'), { locals: { user: 'first-user' } });
    const done = await box.resume(asked.id, answers(asked, true), { locals: { user: 'second-user' } });
    expect(done.calls[0].output).toBe('second-user');
    expect(written.join()).not.toContain('first-user');
  });

  it("reach a member's tools", async () => {
    m.hooks.body = ({ locals }) => m.log.push(locals);
    const script = (tool: string) => scriptedModel([{ calls: [{ tool }] }, { text: 'Done.' }]);
    const agents = [new Agent({ name: 'inner', model: script('any'), tools: m.tools })];
    await new Swarm({ model: script('inner'), agents }).invoke('Go.', { locals: 7 });
    expect(m.log).toEqual([7]);
  });
});

describe('progress', () => {
  async function progressOf(tool: string) {
    const events = [];
    const output = await toolbox({ onEvent: (event) => events.push(event) }).call(tool);
    await idle();
    return { output, events: events.filter(({ type }) => type === 'progress') };
  }

  it('is redacted, and stops with the call', async () => {
    m.hooks.body = ({ progress }) => {
      progress({ done: 1, total: 2, message: `with ${privateData.key}` });
      setImmediate(() => progress({ done: 2 }));
    };
    expect((await progressOf('any')).events).toMatchObject([
      { tool: 'any', done: 1, total: 2, message: 'with {{private:key}}' },
    ]);
  });

  it("comes from a generator's yields, the last of which is its result", async () => {
    const { output, events } = await progressOf('steps');
    expect(output).toEqual({ left: 0 });
    expect(events.map((event) => [event.done, event.output])).toEqual([
      [1, { left: 1 }],
      [2, { left: 0 }],
    ]);
  });
});

describe('timeouts and retries', () => {
  it('fail a slow read, and abort its signal', async () => {
    m.hooks.body = ({ signal }) => new Promise(() => m.log.push(signal));
    await expect(toolbox().call('slow')).rejects.toMatchObject({ code: 'timeout', retryable: true });
    expect(m.log[0].reason.name).toBe('TimeoutError');
  });

  it('leave a slow write in doubt until it ends', async () => {
    const { promise, open } = gate<string>();
    m.hooks.body = () => promise;
    const box = toolbox();
    const outcome = await box.run(calls('slowWrite'));
    expect(endings(outcome)).toEqual(['outcome_unknown']);
    open('receipt');
    await idle();
    expect((await box.resume(outcome.id)).calls[0].output).toBe('receipt');
  });

  it.each([
    [2, new Error('503'), 'ok', 3],
    [9, new Error('503'), 'tool_failed', 3],
    [9, new ToolError('tool_failed', 'gone for good'), 'tool_failed', 1],
  ])('after %i throws of %s end as %s, with one key', async (failures, error, ending, attempts) => {
    m.hooks.body = ({ idempotencyKey }) =>
      m.log.push(idempotencyKey) > failures ? 1 : Promise.reject(error);
    expect(endings(await toolbox().run(calls('flaky')))).toEqual([ending]);
    expect([m.log.length, new Set(m.log).size]).toEqual([attempts, 1]);
  });
});

it.each([
  [100, 'completed'],
  [101, 'paused'],
  [-1, 'paused'],
])('needsApproval for %i cents leaves the run %s', async (cents, status) => {
  expect((await toolbox({ destructive: 'allow' }).run(calls(['price', { cents }], 'pay'))).status).toBe(
    status,
  );
});

describe('what a model is shown', () => {
  it('is shaped by toModelOutput, while consumers and the host get the result', async () => {
    const { reply, outputs } = await sent(['rows', 'sum']);
    expect(outputs.map(({ value }) => value)).toEqual([{ result: '3 rows', result_handle: 'rows#1' }, 6]);
    expect(reply.calls[0].output).toEqual([1, 2, 3]);
  });

  it('is plain text for a string, clipped where that is long, and not "Done." for nothing found', async () => {
    const { reply, outputs } = await sent([['text', { size: 1 }], ['text', { size: 9 }], 'find'], {
      limits: { maxResultChars: 6 },
    });
    expect(outputs).toEqual([
      { type: 'text', value: 'a"\n' },
      { type: 'text', value: expect.stringMatching(/^a"\na"\n\n\[Clipped: this is the first 6 of 27/) },
      { type: 'text', value: 'find gave no result.' },
    ]);
    expect(reply.calls[1].output).toHaveLength(27);
  });

  it("is a CallToolResult's content", async () => {
    m.hooks.body = () => ({ isError: true, content: [{ type: 'text', text: 'It is down.' }] });
    expect((await sent(['any'])).outputs).toMatchObject([
      { type: 'error-json', value: { error: { message: 'It is down.' } } },
    ]);
  });
});

describe('a Blob', () => {
  const bytes = Uint8Array.from({ length: 20_000 }, (_, at) => at * 7);
  const data = Buffer.from(bytes).toString('base64');
  const text = '{"picture":"[attachment 1: image/png]","result_handle":"any#1"}';
  beforeEach(() => void (m.hooks.body = () => ({ picture: new Blob([bytes], { type: 'image/png' }) })));

  it.each([
    ['v4', { type: 'file', mediaType: 'image/png', data: { type: 'data', data } }],
    ['v3', { type: 'image-data', mediaType: 'image/png', data }],
  ])('reaches a %s model as a part', async (specificationVersion, part) => {
    const { outputs } = await sent(['any'], {}, { specificationVersion });
    expect(outputs).toEqual([{ type: 'content', value: [{ type: 'text', text }, part] }]);
  });

  it('follows the result in a message of its own for Chat Completions', async () => {
    const { outputs, prompt } = await sent(['any'], { dialect: 'none' }, { provider: 'openai.chat' });
    expect(outputs).toEqual([{ type: 'text', value: text }]);
    expect(prompt.at(-1)).toMatchObject({
      role: 'user',
      content: [{ type: 'text' }, { type: 'file', data: { data } }],
    });
  });

  it('is redacted for the host and the store, and whole for a consumer after a restart', async () => {
    const { store, written } = serialisingStore();
    m.hooks.body = () => new File([`é ${privateData.key}`], 'a.txt', { type: 'text/plain' });
    const asked = await toolbox({ store }).run(calls('any', 'after'));
    expect(await asked.calls[0].output.text()).toBe('é {{private:key}}');
    await toolbox({ store }).resume(asked.id, answers(asked, true));
    expect([m.log[0].name, m.log[0].type, await m.log[0].text()]).toEqual([
      'a.txt',
      'text/plain',
      `é ${privateData.key}`,
    ]);
    expect(written.join()).not.toContain(privateData.key);
  });
});
