import { createGateway } from 'ai';
import { Agent, type ToolEvent } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { describe, expect, test } from 'vitest';
import { targetOf } from '../../../runtime/agent/model/provider.js';
import { compile } from '../../support/compile.js';
import { providers } from './providers/index.js';
import { objectsIn } from './providers/server.js';
import { drain } from './support.js';

const { module: m } = await compile({
  'main.ts': String.raw`
    /// <reference lib="dom" />
    import { toolify } from 'toolwright';
    type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;
    export const list = toolify(($top: number, page: { 'page[size]': number }) => [$top, page], { name: '2nd_list' });
    export const read = toolify((id: string) => id);
    export const save = toolify((text: string) => text, { permissions: ['write'] });
    export const media: Blob[] = [];
    export const fetchAll = toolify(() => media);
    export const awkward = [
      toolify((code: Uppercase<string>, /** @pattern ^(?<!x)\w+$ */ word: string) => 1, { name: 'patterns' }),
      toolify((separator: '\n' | '"' | '') => 1, { name: 'literals' }),
      toolify((key: ${'`a.rather.long.prefix.that.makes.the.whole.list.too.long.${0 | 1 | 2}${Digit}${Digit}`'}) => 1, { name: 'long' }),
      toolify((patch: Partial<Record<${'`f${0 | 1}${Digit}`'}, string>>) => 1, { name: 'optionals' }),
      toolify((at: [string, number], link: URL, /** @maximum 41 */ size: number, by: Record<string, { hits: number }>) => 1, { name: 'shapes' }),
    ];`,
});

const sentTools = ({ tools }) => tools.flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool);
const schemaOf = (tool) => tool.input_schema ?? tool.parametersJsonSchema ?? tool.parameters;
const reading = { calls: [{ tool: 'read', args: { id: '1' } }] };
const fetching = { calls: [{ tool: 'fetchAll' }] };
const done = { text: 'Done.' };
const foreign = (name: string, inputSchema: object) =>
  dynamicTool({ name, inputSchema, permissions: ['read'], execute: (args) => args });

describe.each(providers)('$name', ({ name, start }) => {
  test('takes awkward schemas at the first try, and is told all that they say', async () => {
    const { model, bodies, refusals } = await start([done]);
    const either = foreign('either', {
      type: 'object',
      properties: { mail: { type: 'string', pattern: '^(?!\\.)' }, id: { type: 'string' } },
      anyOf: [{ required: ['mail'] }, { required: ['id'] }],
    });
    await new Agent({ model, tools: [...m.awkward, either] }).invoke('Hi');
    expect(refusals).toEqual([]);
    for (const told of ['41', 'hits', 'uri', '(?<!x)'])
      expect(JSON.stringify(bodies[0].tools)).toContain(told);
  });

  test('a tool gets its own names back, whatever the provider knows it by', async () => {
    const turns: object[] = [done];
    const { model, bodies, refusals } = await start(turns);
    const odata = foreign('3rd', {
      type: 'object',
      properties: { $skip: { type: 'number' } },
      required: ['$skip'],
    });
    const agent = new Agent({ model, tools: [m.list, odata] });
    await agent.invoke('Hi');
    const filled = ({ properties }) =>
      properties
        ? Object.fromEntries(Object.entries(properties).map(([key, type]) => [key, filled(type)]))
        : 5;
    turns.push(
      { calls: sentTools(bodies[0]).map((tool) => ({ tool: tool.name, args: filled(schemaOf(tool)) })) },
      done,
    );
    const { reply } = await drain(agent.stream('List'));
    expect(refusals).toEqual([]);
    expect(reply.calls).toMatchObject([
      { tool: '2nd_list', output: [5, { 'page[size]': 5 }] },
      { tool: '3rd', output: { $skip: 5 } },
    ]);
    if (name.startsWith('google')) expect(JSON.stringify(bodies[2].contents)).not.toContain('"2nd_list"');
  });

  test('a thread goes on when what came before it changes', async () => {
    const { model, refusals } = await start([reading, done, reading, done, done, done, done]);
    const tools = [m.read, m.save];
    const agent = new Agent({ model, tools, maxHistory: 1 });
    for (const grants of [['read'], undefined, undefined, undefined])
      await agent.invoke('Hi', { threadId: 't', grants });
    await new Agent({ model, tools, store: agent.store, instructions: 'Be kind.' }).invoke('Hi', {
      threadId: 't',
    });
    expect(refusals).toEqual([]);
  });

  test('media is shown, or described, and is never base64 in text', async () => {
    const types =
      'image/png application/pdf audio/wav image/tiff application/zip text/csv;charset=utf-8'.split(' ');
    m.media.splice(0, Infinity, ...types.map((type) => new Blob([`é is the content of ${type}`], { type })));
    const { model, bodies, refusals } = await start([fetching, done]);
    await new Agent({ model, tools: [m.fetchAll] }).invoke('Fetch');
    expect(refusals).toEqual([]);
    const texts = objectsIn(bodies[1])
      .flatMap(Object.values)
      .filter((one) => typeof one === 'string');
    const fates = types.map((type) => {
      const data = Buffer.from(`é is the content of ${type}`).toString('base64');
      const holder = texts.find((text) => text.includes(data));
      if (holder) return [data, `data:${type};base64,${data}`].includes(holder) ? 'part' : 'base64';
      if (texts.some((text) => text.includes(`é is the content of ${type}`))) return 'text';
      return texts.some((text) => text.includes(`cannot be shown to you: ${type}`)) && 'described';
    });
    const audio = name.startsWith('google') ? 'part' : 'described';
    expect(fates).toEqual(['part', 'part', audio, 'described', 'described', 'text']);
  });

  test.each([400, 404])('an image that is refused after all with %i is described', async (status) => {
    m.media.splice(0, Infinity, new Blob(['broken'], { type: 'image/png' }));
    const { model, bodies } = await start([fetching, { status, text: 'Could not process image' }, done]);
    expect((await new Agent({ model, tools: [m.fetchAll] }).invoke('Fetch')).text).toBe('Done.');
    expect(JSON.stringify(bodies[2])).toContain('cannot be shown to you: image/png, 6 bytes');
  });

  test('a strict schema that is refused after all is sent without strict, from then on', async () => {
    const refusal = { status: 400, text: 'The compiled grammar is too large' };
    const { model, bodies } = await start([refusal, done, done, refusal]);
    const invoke = () => new Agent({ model, tools: [m.read], maxRetries: 0 }).invoke('Hi');
    await invoke();
    await invoke();
    await expect(invoke()).rejects.toThrow('grammar');
    const isStrict = (body) => /"strict":true|VALIDATED/.test(JSON.stringify(body));
    expect(bodies.map(isStrict)).toEqual([true, false, false, false]);
  });
});

const named = (prefix: string) => providers.filter(({ name }) => name.startsWith(prefix));

test.each(named('anthropic'))(
  '$name gets cache marks, and the thinking that still holds',
  async ({ start }) => {
    const { model, bodies } = await start([reading, done, done, done]);
    const agent = new Agent({ model, tools: [m.read], instructions: 'Be kind.' });
    for (const prompt of ['Hi', 'More']) await agent.invoke(prompt, { threadId: 't' });
    expect(objectsIn(bodies[2]).filter(({ type }) => type === 'thinking')).toHaveLength(2);
    const mark = { cache_control: { type: 'ephemeral' } };
    expect(bodies[2]).toMatchObject({ ...mark, system: [mark] });

    const modelSettings = { providerOptions: { anthropic: { cacheControl: undefined } } };
    await new Agent({ model, instructions: 'Be kind.', modelSettings }).invoke('Hi');
    expect(JSON.stringify(bodies[3])).not.toContain('cache_control');
  },
);

test.each(named('openai v'))(
  '$name is sent earlier answers as content, even if it stores them',
  async ({ start }) => {
    const { model, bodies, refusals } = await start([done, done]);
    const agent = new Agent({ model, modelSettings: { providerOptions: { openai: { store: true } } } });
    for (const prompt of ['Hi', 'More']) await agent.invoke(prompt, { threadId: 't' });
    expect([refusals, bodies[1].store, JSON.stringify(bodies[1].input)]).toEqual([
      [],
      true,
      expect.stringContaining('Done.'),
    ]);
  },
);

test.each(named('openai chat'))('$name is never sent more than 128 tools', async ({ start }) => {
  const { model } = await start([]);
  const tools = Array.from({ length: 129 }, (_, at) => foreign(`tool${at}`, {}));
  await expect((async () => new Agent({ model, tools }).invoke('Hi'))()).rejects.toThrow('Too many tools');
});

test("a gateway's 409 is retried after its Retry-After", async () => {
  const error = { type: 'internal_server_error', message: 'Busy' };
  const fetch = async () => Response.json({ error }, { status: 409, headers: { 'retry-after': '0.01' } });
  const model = createGateway({ apiKey: 'test-key', baseURL: 'http://127.0.0.1', fetch })('openai/gpt-5');
  const events: ToolEvent[] = [];
  const agent = new Agent({ model, maxRetries: 1, onEvent: (event) => events.push(event) });
  await expect(agent.invoke('Hi')).rejects.toMatchObject({ statusCode: 409 });
  expect(events.filter(({ type }) => type === 'model_retry')).toMatchObject([{ delayMs: 10 }]);
});

test.each([
  ['azure.responses', 'claude-migration', 'openai'],
  ['openai.chat', 'ft:gpt-4.1:gemini-labs', 'openai'],
  ['ollama.chat', 'qwen-claude-distill', undefined],
  ['groq.chat', 'openai/gpt-oss-120b', undefined],
  ['vertex.anthropic.messages', 'claude-sonnet-4-5', 'anthropic'],
  ['amazon-bedrock', 'eu.anthropic.claude-sonnet-4-5-v1:0', 'anthropic'],
  ['google.vertex.chat', '123', 'gemini'],
  ['gateway', 'google/gemini-2.5-pro', 'gemini'],
  ['gateway', 'openai/gpt-5.1', 'openai'],
  ['gateway', 'meta/claude-like', undefined],
])('%s with %s has the dialect %s', (provider, modelId, target) => {
  expect(targetOf({ provider, modelId })).toBe(target);
});
