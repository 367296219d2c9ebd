import { Client } from '@modelcontextprotocol/client';
import { InMemoryTransport, McpServer } from '@modelcontextprotocol/server';
import { RunContext, tool as agentsTool } from '@openai/agents';
import * as ai7 from 'ai';
import * as ai6 from 'ai-6';
import { MockLanguageModelV3 } from 'ai-6/test';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { schema } from 'toolwright';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { compile } from '../../support/compile.js';

let m;
beforeAll(async () => {
  ({ module: m } = await compile({
    'lib.ts': "export { schema } from 'toolwright';",
    'barrel.ts': "import { schema } from './lib.js';\nexport const count = schema<number | undefined>();",
    'main.ts': `import * as wright from 'toolwright';
      import { schema as typed } from 'toolwright';
      export { count } from './barrel.js';
      /** A trip. */
      interface Trip {
        /** Where to. @minLength 1 */
        city: string;
        starts: Date;
        stops?: { 'per day': number }[];
      }
      interface Tree { at: [number, string?]; rest?: [boolean, ...number[]]; tags?: Record<string, 1>; kids: Tree[] }
      export const trip = typed<Trip>();
      export const tree = wright.schema<Tree>();
      export const total = typed<{ days: number }>();
      const schema = <T,>() => 'a lookalike';
      export const other = schema<Trip>();`,
  }));
});

const sent = { city: 'Oslo', starts: '2030-01-31T09:00:00Z' };
const decoded = { city: 'Oslo', starts: new Date(sent.starts) };
const validate = (name: string, value: unknown) => m[name]['~standard'].validate(value);

test('it decodes what is valid, and gives each issue its keys', () => {
  expect([validate('trip', sent), validate('trip', decoded)]).toEqual([
    { value: decoded },
    { value: decoded },
  ]);
  expect(validate('trip', { ...sent, city: '', stops: [{ 'per day': '2' }], extra: 1 }).issues).toEqual([
    { path: ['city'], message: expect.stringContaining('at least 1') },
    { path: ['stops', 0, 'per day'], message: 'expected a number, got a string' },
    { path: ['extra'], message: expect.stringContaining('unknown property') },
  ]);
  expect(validate('trip', { ...sent, ['k'.repeat(200)]: 1 }).issues[0].path).toEqual(['k'.repeat(200)]);
  expect(validate('trip', undefined).issues).toHaveLength(1);
});

test('it is found by symbol, also through a file that never names the package', () => {
  expect([validate('count', undefined), validate('count', 1), m.other]).toEqual([
    { value: undefined },
    { value: 1 },
    'a lookalike',
  ]);
  expect(() => schema()).toThrow('not compiled');
});

test.each([
  ['draft-07', Ajv],
  ['draft-2020-12', Ajv2020],
])('it repairs nothing, and so agrees with Ajv on its %s', (target, Judge) => {
  const json = m.tree['~standard'].jsonSchema.input({ target });
  expect(json.type).toBe('object');
  const judge = new Judge({ strictTuples: false }).compile(json);
  const leaf = { at: [1], kids: [] };
  const values = [
    {},
    { at: [1, 'a'] },
    { at: [1, 2] },
    { at: [1, 'a', 3] },
    { at: '[1]' },
    { at: ['1'] },
    { rest: null },
    { rest: [true, 1] },
    { rest: [true, true] },
    { tags: { a: 1 } },
    { tags: { a: 2 } },
    { kids: [leaf] },
    { kids: [{}] },
  ].map((part) => ({ ...leaf, ...part }));
  const verdicts = values.map((value) => !validate('tree', value).issues);
  expect(verdicts).toEqual(values.map((value) => judge(value)));
  expect(verdicts.filter(Boolean)).toHaveLength(5);
});

test('each caller gets its own JSON Schema, and an unknown target is refused', () => {
  const { output } = m.trip['~standard'].jsonSchema;
  delete output({ target: 'draft-2020-12' }).properties.city;
  expect(output({ target: 'draft-2020-12' }).properties.city).toEqual({
    type: 'string',
    description: 'Where to.',
    minLength: 1,
  });
  expect(() => output({ target: 'openapi-3.0' })).toThrow('not openapi-3.0');
});

describe.each([
  ['7', ai7],
  ['6', ai6],
])('AI SDK %s', (_, { generateText, Output, tool }) => {
  const answering = (part) =>
    new MockLanguageModelV3({
      doGenerate: async () => ({
        content: [part],
        finishReason: { unified: part.type === 'text' ? 'stop' : 'tool-calls', raw: undefined },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      }),
    });

  test('takes it for structured output', async () => {
    const ask = (model) =>
      generateText({ model, prompt: 'Plan.', output: Output.object({ schema: m.trip }) });
    const model = answering({ type: 'text', text: JSON.stringify(sent) });
    expect((await ask(model)).output).toEqual(decoded);
    expect(model.doGenerateCalls[0].responseFormat.schema.required).toEqual(['city', 'starts']);
    await expect(ask(answering({ type: 'text', text: '{}' }))).rejects.toThrow('did not match schema');
  });

  test("takes it for a tool's input", async () => {
    const model = answering({
      type: 'tool-call',
      toolCallId: '1',
      toolName: 'book',
      input: JSON.stringify(sent),
    });
    const book = tool({ inputSchema: m.trip, execute: ({ starts }) => starts.getUTCFullYear() });
    expect((await generateText({ model, prompt: 'Book.', tools: { book } })).toolResults[0].output).toBe(
      2030,
    );
  });
});

test('the MCP SDK takes it for the input and the output of a tool', async () => {
  const server = new McpServer({ name: 'trips', version: '1' });
  server.registerTool('book', { inputSchema: m.trip, outputSchema: m.total }, ({ starts }) => ({
    content: [],
    structuredContent: { days: starts.getUTCDate() },
  }));
  const client = new Client({ name: 'test', version: '1' });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools[0].inputSchema.required).toEqual(['city', 'starts']);
  expect((await client.callTool({ name: 'book', arguments: sent })).structuredContent).toEqual({ days: 31 });
  expect(await client.callTool({ name: 'book', arguments: { ...sent, city: 1 } })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('city: expected a string') }],
  });
});

test('the OpenAI Agents SDK takes it for the parameters of a tool', async () => {
  const book = agentsTool({
    name: 'book',
    description: '',
    parameters: m.trip,
    execute: ({ starts }) => starts.getUTCFullYear(),
  });
  expect(Object.keys(book.parameters.properties)).toEqual(['city', 'starts', 'stops']);
  expect(await book.invoke(new RunContext(), JSON.stringify({ ...sent, stops: null }))).toBe(2030);
});
