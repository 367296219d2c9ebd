import { EventEmitter, once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, type AgentOptions, type ToolEvent } from 'toolwright';
import { describe, expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { repository } from '../../support/project.js';
import { providers } from './providers/index.js';
import type { Turn } from './providers/server.js';
import { answer, drain, statuses } from './support.js';

const source = join(repository, 'examples/support-desk/src');
const many = Array.from(
  { length: 30 },
  (_, index) => `
  toolify((id: string, /** @minimum 1 */ size?: number, tags?: ${index % 5 ? 'string[]' : 'Record<string, string>'}) => id, { name: 'tool${index}' })`,
);
const { module: desk } = await compile({
  ...Object.fromEntries(readdirSync(source).map((name) => [name, readFileSync(join(source, name), 'utf8')])),
  'main.ts': `
    import { toolify } from 'toolwright';
    export { Backend, deskTools } from './desk.js';
    export const report = toolify((summary: string) => summary, { finalTool: true });
    export const many = [${many.join()}];`,
});

const KEY = 'sk/live+4242';
const NOW = { 'retry-after': '0' };
const lookUp = { tool: 'ORDERS_lookup', args: { id: '7' } };

describe.each(providers)('$name', ({ name, start }) => {
  async function setUp(turns: Turn[], options: Partial<AgentOptions> = {}) {
    const provider = await start(turns);
    const backend = new desk.Backend();
    const events: ToolEvent[] = [];
    const agent = new Agent({
      name: 'desk',
      model: provider.model,
      instructions: 'You run a support desk.',
      tools: desk.deskTools(backend),
      privateData: { paymentsKey: KEY },
      onEvent: (event) => events.push(event),
      ...options,
    });
    return { ...provider, agent, backend, events };
  }

  test.each(['invoke', 'stream'])('completes the support-desk job by %s', async (way) => {
    const { agent, backend, bodies, refusals } = await setUp([
      {
        text: 'Looking.',
        calls: [{ tool: 'BILLING_quote', args: { reason: 'late', use_results: null } }, lookUp],
      },
      { calls: [{ tool: 'BILLING_refund' }] },
      { text: 'It is waiting.' },
      { status: 503, headers: NOW },
      { text: 'Refunded.' },
      { text: 'Welcome.' },
    ]);
    const invoke = async (prompt: string) =>
      way === 'invoke'
        ? agent.invoke(prompt, { threadId: 't' })
        : (await drain(agent.stream(prompt, { threadId: 't' }))).reply;
    const resume = async (...args: Parameters<Agent['resume']>) =>
      way === 'invoke' ? agent.resume(...args) : (await drain(agent.resumeStream(...args))).reply;

    const asked = await invoke(`Refund order 7 with the key ${KEY}`);
    expect((await invoke('Is it done?')).text).toBe('It is waiting.');
    const approval = await resume(asked.id, answer(asked, 'card'));
    const reply = await resume(asked.id, answer(approval, true));
    expect((await invoke('Thanks')).text).toBe('Welcome.');

    expect(refusals).toEqual([]);
    expect(reply).toMatchObject({
      status: 'completed',
      text: 'Refunded.',
      usage: { inputTokens: 30, outputTokens: 15 },
    });
    expect(backend.refunds).toMatchObject([{ amount: 6300, method: 'card' }]);
    expect(JSON.stringify(bodies)).not.toContain('4242');
    expect(JSON.stringify(bodies.at(-1))).toContain('key={{private:paymentsKey}}');
    expect(new Set(bodies.map(({ tools }) => JSON.stringify(tools))).size).toBe(1);
  });

  test('keeps many tools within the limits of a request', async () => {
    const { agent, bodies } = await setUp([{ text: 'Hello.' }], { tools: desk.many });
    expect((await agent.invoke('Hi')).text).toBe('Hello.');
    if (name.startsWith('google')) return;
    const strict = bodies[0].tools.map((tool) => (tool.function ?? tool).strict);
    expect(new Set(strict)).toEqual(new Set([true, false]));
  });

  test('the server refuses a schema that is not in its dialect', async () => {
    const { agent, model } = await setUp([{ text: 'Hello.' }]);
    const tools = agent.tools.map(({ name, inputSchema }) => ({
      type: 'function',
      name,
      inputSchema,
      strict: true,
    }));
    const prompt = [{ role: 'user', content: [{ type: 'text', text: 'Hi' }] }];
    await expect(model.doGenerate({ prompt, tools })).rejects.toThrow();
  });

  test('forces the final tool, with thinking on too', async () => {
    const providerOptions = { anthropic: { thinking: { type: 'enabled', budgetTokens: 1024 } } };
    const { agent } = await setUp(
      [{ text: 'Fine.' }, { calls: [{ tool: 'report', args: { summary: 'Fine' } }] }],
      {
        tools: [desk.report],
        modelSettings: { providerOptions },
      },
    );
    expect((await agent.invoke('Report', { forceFinalTool: true })).result).toBe('Fine');
  });

  test('retries 429 and 5xx as the provider asks, and then gives up', async () => {
    const { agent, events, bodies } = await setUp([
      { status: 429, headers: { 'retry-after': '0.02' } },
      { status: 500, headers: { 'retry-after': new Date(0).toUTCString() } },
      { status: 529, headers: NOW, text: 'Overloaded' },
    ]);
    await expect(agent.invoke('Hi')).rejects.toMatchObject({
      statusCode: 529,
      message: expect.stringContaining('Overloaded'),
    });
    expect(events.filter(({ type }) => type === 'model_retry')).toMatchObject([
      { delayMs: 20 },
      { delayMs: 0 },
    ]);
    expect(bodies).toHaveLength(3);
  });

  test('retries a connection that is dropped before any answer', async () => {
    const { agent } = await setUp([{ hangUp: true }, { text: 'Hello.' }]);
    expect((await agent.invoke('Hi')).text).toBe('Hello.');
  });

  test('does not wait for hours', async () => {
    const { agent, bodies } = await setUp([{ status: 429, headers: { 'retry-after': '7200' } }]);
    await expect(agent.invoke('Hi')).rejects.toMatchObject({ statusCode: 429 });
    expect(bodies).toHaveLength(1);
  });

  test('does not retry a 4xx, and redacts it', async () => {
    const { agent, bodies } = await setUp([{ status: 401, text: `Bad key ${KEY}` }]);
    await expect(agent.invoke('Hi')).rejects.toThrow(
      'of desk failed with HTTP 401: Bad key {{private:paymentsKey}}',
    );
    expect(bodies).toHaveLength(1);
  });

  test('an abort ends the wait for a retry', async () => {
    const abort = new AbortController();
    const { agent, events } = await setUp([{ status: 503 }]);
    const onEvent = ({ type }: ToolEvent) => type === 'model_retry' && abort.abort();
    expect((await agent.invoke('Hi', { signal: abort.signal, onEvent })).stopReason).toBe('aborted');
    expect(events.find((event) => event.type === 'model_retry')!.delayMs).toBeGreaterThanOrEqual(375);
  });

  test('a call that was cut off goes back to the model, and a cut-off answer says so', async () => {
    const args = name.startsWith('google') ? { id: '7' } : '{"id": "7';
    const { agent } = await setUp([
      { calls: [lookUp, { ...lookUp, args }], truncated: true },
      { text: 'It wa', truncated: true },
    ]);
    const { reply } = await drain(agent.stream('Find 7'));
    expect(statuses(reply)).toEqual(['ORDERS_lookup ok', 'ORDERS_lookup invalid_arguments']);
    expect(reply).toMatchObject({ status: 'failed', stopReason: 'length', text: 'It wa' });
  });

  test.each(['close', 'drop'] as const)(
    'a stream that breaks (%s) runs no call, and repeats no text',
    async (cut) => {
      const shown = new EventEmitter();
      const { agent, events, bodies } = await setUp([
        { calls: [lookUp], cut },
        { text: 'Looking.', calls: [lookUp], cut, until: once(shown, 'text_delta') },
      ]);
      const read = async () => {
        for await (const { type } of agent.stream('Find 7')) shown.emit(type);
      };
      await expect(read()).rejects.toThrow('The stream broke');
      expect(bodies).toHaveLength(2);
      expect(events.filter(({ type }) => type === 'call_start')).toEqual([]);
    },
  );
});
