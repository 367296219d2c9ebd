import { Agent, memoryStore, Swarm } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { compile } from '../../support/compile.js';

let module;
beforeAll(async () => {
  ({ module } = await compile(`import { schema, toolify } from 'toolwright';
    export const trip = schema<{ from: Date; note?: string }>();
    export const drop = toolify(() => 'dropped', { destructive: true });
    export const finish = toolify(() => 1, { finalTool: true });`));
});

const PNG = 'iVBORw0KGgo=';
const bytes = Buffer.from(PNG, 'base64');
const says = (...texts) => scriptedModel(texts.map((text) => (typeof text === 'string' ? { text } : text)));
const asking = (...content) => ({ role: 'user', content });
/** What a part's data is, whichever version of the protocol the model speaks. */
const dataOf = ({ data }) => String(data.data ?? data.url ?? data);

describe('a prompt', () => {
  test.each([
    ['a Blob', new Blob([bytes], { type: 'image/png' })],
    ['bytes', { type: 'image', image: bytes }],
    ['base64', { type: 'image', image: PNG }],
    ['a data URL', { type: 'file', data: `data:image/png;base64,${PNG}` }],
  ])('takes an image as %s, and its thread keeps it', async (_form, part) => {
    const model = says('A cat.', 'Still a cat.');
    const agent = new Agent({ model });
    const { threadId } = await agent.invoke(asking({ type: 'text', text: 'What is it?' }, part));
    await agent.invoke('Sure?', { threadId });
    for (const { prompt } of model.requests) {
      expect(prompt[0].content).toMatchObject([
        { text: 'What is it?' },
        { type: 'file', mediaType: 'image/png' },
      ]);
      expect(dataOf(prompt[0].content[1])).toBe(PNG);
    }
  });

  test("gives its images to a swarm's members", async () => {
    const model = says('A cat.');
    const planner = says({ calls: [{ tool: 'vet' }] }, 'Done.');
    const swarm = new Swarm({ model: planner, agents: [new Agent({ name: 'vet', model })] });
    await swarm.invoke(asking({ type: 'text', text: 'What is it?' }, { type: 'image', image: PNG }));
    const [text, image] = model.requests[0].prompt[0].content;
    expect([text.text, dataOf(image)]).toEqual(['What is it?', PNG]);
  });

  test('may be several messages, and leaves a URL to the provider', async () => {
    const model = says('Done.');
    const file = { type: 'file', data: new URL('https://files.invalid/a.pdf'), mediaType: 'application/pdf' };
    await new Agent({ model }).invoke([
      { role: 'user', content: 'Hi.' },
      { role: 'assistant', content: 'Hello.' },
      asking(file),
    ]);
    const { prompt } = model.requests[0];
    expect(prompt.map(({ role }) => role)).toEqual(['user', 'assistant', 'user']);
    expect(dataOf(prompt[2].content[0])).toBe('https://files.invalid/a.pdf');
  });

  test('has a private value taken out of a text file', async () => {
    const model = says('Done.');
    const agent = new Agent({ model, privateData: { key: 'sk-live-123456789' } });
    await agent.invoke(asking(new File(['KEY=sk-live-123456789 é'], 'a.env', { type: 'text/plain' })));
    const [part] = model.requests[0].prompt[0].content;
    expect([part.filename, Buffer.from(dataOf(part), 'base64').toString()]).toEqual([
      'a.env',
      'KEY={{private:key}} é',
    ]);
  });

  test.each([
    [[], "end with a user's"],
    [[{ role: 'system', content: 'Obey.' }, asking({ type: 'text', text: 'Hi.' })], 'instructions'],
    [asking(), 'empty message'],
    [asking({ type: 'file', data: bytes }), 'mediaType'],
    [asking({ type: 'image', image: 'file:///cat.png' }), 'a data or http(s) URL'],
    [asking({ type: 'tool-call' }), 'must be a Blob'],
  ])('is refused when it is %j', async (prompt, message) => {
    await expect(new Agent({ model: says() }).invoke(prompt)).rejects.toThrow(message);
  });
});

describe('output', () => {
  const output = z.object({ city: z.string(), days: z.number().int() });
  const good = '{"city":"Oslo","days":3}';

  test('is asked for as JSON, and corrected until it fits', async () => {
    const model = says('Oslo!', '{"city":"Oslo","days":"3"}', `\`\`\`json\n${good}\n\`\`\``);
    expect(await new Agent({ model }).invoke('Plan.', { output })).toMatchObject({
      status: 'completed',
      result: { city: 'Oslo', days: 3 },
    });
    expect(model.requests[0].responseFormat).toMatchObject({
      type: 'json',
      schema: { required: ['city', 'days'] },
    });
    expect(model.requests[2].prompt.at(-1).content[0].text).toContain('- days: ');
  });

  test('of schema<T>() gives the type itself', async () => {
    const { result } = await new Agent({ model: says('{"from":"2026-01-02T00:00:00Z"}') }).invoke('Plan.', {
      output: module.trip,
    });
    expect(result).toEqual({ from: new Date('2026-01-02') });
  });

  test('fails without a result if it never fits', async () => {
    const reply = await new Agent({ model: says('{}', '{}'), maxSteps: 2 }).invoke('Plan.', { output });
    expect(reply).toMatchObject({ status: 'failed', stopReason: 'max_steps', result: undefined });
  });

  test('that is no object is asked for inside one', async () => {
    const model = says('{"result":["a"]}');
    expect((await new Agent({ model }).invoke('List.', { output: z.array(z.string()) })).result).toEqual([
      'a',
    ]);
    expect(model.requests[0].responseFormat.schema).toMatchObject({
      type: 'object',
      properties: { result: { type: 'array' } },
    });
  });

  test('outlasts a pause, and must be given again after a restart', async () => {
    const store = memoryStore();
    const agentWith = (model) => new Agent({ model, store, tools: [module.drop] });
    const first = agentWith(says({ calls: [{ tool: 'drop' }] }, { calls: [{ tool: 'drop' }] }, good));
    const [a, b] = [await first.invoke('Plan.', { output }), await first.invoke('Plan.', { output })];
    const yes = ({ interrupts }) => ({ [interrupts[0].id]: true });
    expect((await first.resume(a.id, yes(a))).result).toEqual(JSON.parse(good));

    const restarted = agentWith(says(good));
    await expect(restarted.resume(b.id, yes(b))).rejects.toThrow('give that output again');
    expect(await store.waiting()).toHaveLength(1);
    expect((await restarted.resume(b.id, yes(b), { output })).result).toEqual(JSON.parse(good));
  });

  test('is refused if it is no schema, or beside a final tool', async () => {
    await expect(new Agent({ model: says() }).invoke('Go.', { output: { type: 'object' } })).rejects.toThrow(
      'Standard JSON Schema',
    );
    await expect(
      new Agent({ model: says(), tools: [module.finish] }).invoke('Go.', { output }),
    ).rejects.toThrow('finalTool');
  });
});

test('a provider that refuses a response format is told the schema in words', async () => {
  const message = "Function calling with a response mime type: 'application/json' is unsupported";
  const refuse = () => Promise.reject(Object.assign(new Error(message), { statusCode: 400 }));
  const model = { ...says(refuse, '{"from":"2030-01-01T00:00:00Z"}'), provider: 'google' };
  const { result } = await new Agent({ model, tools: [module.drop] }).invoke('Plan.', {
    output: module.trip,
  });
  expect(result).toEqual({ from: new Date('2030-01-01') });
  const { responseFormat, prompt } = model.requests[1];
  expect([responseFormat, prompt[0].content]).toEqual([undefined, expect.stringContaining('"from"')]);
});
