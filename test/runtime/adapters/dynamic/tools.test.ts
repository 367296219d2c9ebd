import { generateText, jsonSchema, streamText, tool } from 'ai';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { Agent, Toolbox } from 'toolwright';
import { toAiTools, withContext } from 'toolwright/ai';
import { dynamicTool, fromAiTools } from 'toolwright/dynamic';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import * as mini from 'zod/mini';
import { z as z3 } from 'zod/v3';
import { answers, calls, endings, preamble } from '../../support.js';
import { compile } from '../../../support/compile.js';

const { module: m } = await compile(`${preamble}
export const advise = toolify((today: { rain: boolean }) => today.rain, { use: [dependsOnTool('weather', 'today')] });`);

const echo = (inputSchema: object, options = {}) =>
  dynamicTool({ name: 'echo', inputSchema, execute: (args) => args, ...options });
const ending = async (one, args, options = {}) =>
  (await new Toolbox({ tools: [one], ...options }).run([{ tool: one, args }])).calls[0];

describe('dynamicTool', () => {
  const schema = {
    properties: { kind: { enum: ['a', 'b'] }, size: { type: ['integer', 'null'] }, next: { $ref: '#' } },
    required: ['kind'],
    dependentRequired: { next: ['size'] },
    oneOf: [{ properties: { kind: { const: 'a' } } }, { required: ['size'] }],
  };

  it.each([
    { kind: 'a' },
    { kind: 'b' },
    { kind: 'b', size: null },
    { kind: 'a', size: 1 },
    { kind: 'b', size: 1, next: {} },
    { kind: 'b', size: 1.5 },
    [],
  ])('judges %j by any JSON Schema, as Ajv does', async (args) => {
    const isValid = new Ajv2020({ strict: false }).validate({ ...schema, type: 'object' }, args);
    expect((await ending(echo(schema), args)).error?.code).toBe(isValid ? undefined : 'invalid_arguments');
  });

  it.each([
    [{ type: 'string', pattern: '^https\\:\\/\\/' }, 'https://a', 'ftp://a'],
    [{ type: 'string', pattern: '^[\\w-.]+\\-\\_$' }, 'my-file.txt-_', 'a b-_'],
    [{ type: 'string', pattern: '(?P<word>\\w+)\\Z' }, 'word', 1],
    [{ type: 'object', patternProperties: { '^x\\-': { type: 'number' } } }, { 'x-a': 1 }, { 'x-a': '' }],
    [{ type: 'string', enum: ['a'], nullable: true }, null, 'b'],
    [{ allOf: [{ type: 'string' }], nullable: true }, null, 1],
    [{ type: 'number', minimum: 0, exclusiveMinimum: true }, 0.5, 0],
    [{ type: 'number', maximum: 5, exclusiveMaximum: false }, 5, 6],
    [{ type: 'object', $ref: '#/$defs/gone' }, {}, 1],
    [{ type: 'object', required: true, maxProperties: null }, { a: 1 }, 1],
    [{ type: 'int', minimum: 1 }, 1, 0],
    [
      {
        anyOf: [
          { $id: 'a', type: 'string' },
          { $id: 'a', type: 'null' },
        ],
      },
      'a',
      1,
    ],
    [{ type: 'object', additionalProperties: { type: 'number' } }, { a: 1 }, { '\ud800': 1, a: '' }],
  ])('reads %j as it was meant, and publishes what Ajv can read', async (value, good, bad) => {
    const one = echo({ properties: { value } });
    expect((await ending(one, { value: good })).error).toBeUndefined();
    expect((await ending(one, { value: bad })).error!.code).toBe('invalid_arguments');
    const [{ inputSchema }] = new Toolbox({ tools: [one] }).tools;
    expect(new Ajv2020({ strict: false }).validate(inputSchema, { value: good })).toBe(true);
  });

  it('refuses an id that a transport may have rounded', async () => {
    for (const input of [{}, z.object({ ids: z.array(z.number()) })]) {
      expect((await ending(echo(input), { ids: [1, 2 ** 53] })).error.message).toContain(
        'ids[1]: got an integer too large',
      );
      expect((await ending(echo(input), { ids: [6.02e23] })).error).toBeUndefined();
    }
  });

  const tree3 = z3.lazy(() => z3.object({ children: z3.array(tree3) }));
  const treeMini = mini.lazy(() => mini.object({ children: mini.array(treeMini) }));
  it.each([
    [
      'zod 3',
      z3
        .object({
          name: z3.string().min(2).regex(/^a/).describe('A name.'),
          count: z3.number().int().positive().max(9).default(1),
          kind: z3.enum(['a', 'b']).nullable().optional(),
          tags: z3.array(z3.literal('x')).max(1).optional(),
          at: z3.tuple([z3.number(), z3.boolean()]).optional(),
          map: z3.record(z3.union([z3.string().email(), z3.null()])).optional(),
          tree: tree3.optional(),
        })
        .strict()
        .refine(() => true),
    ],
    [
      'zod/mini',
      mini.strictObject({
        name: mini
          .string()
          .check(mini.minLength(2), mini.regex(/^a/))
          .register(mini.globalRegistry, { description: 'A name.' }),
        count: mini._default(mini.int().check(mini.positive(), mini.maximum(9)), 1),
        kind: mini.optional(mini.nullable(mini.enum(['a', 'b']))),
        tags: mini.optional(mini.array(mini.literal('x')).check(mini.maxLength(1))),
        at: mini.optional(mini.tuple([mini.number(), mini.boolean()])),
        map: mini.optional(mini.record(mini.string(), mini.union([mini.email(), mini.null()]))),
        tree: mini.optional(treeMini),
      }),
    ],
  ])('takes %s, and describes what that accepts', async (_name, input) => {
    expect((await ending(echo(input), { name: 'ab' })).output).toEqual({ name: 'ab', count: 1 });
    const [{ inputSchema }] = new Toolbox({ tools: [echo(input)] }).tools;
    expect(inputSchema.properties.name.description).toBe('A name.');
    const validate = new Ajv2020({ strict: false, formats: { email: /@/ } }).compile(inputSchema);
    const samples = {
      name: [undefined, 'a', 'bb'],
      count: [0, 1.5, 9, 10],
      kind: [null, 'a', 'c'],
      tags: [['x'], ['y'], ['x', 'x']],
      at: [
        [1, true],
        [1, 1],
        [1, true, 1],
      ],
      map: [{ a: null }, { a: 'a@b.example' }, { a: 'a' }],
      tree: [{ children: [{ children: [] }] }, { children: [{}] }],
      other: [1],
    };
    for (const [key, values] of Object.entries(samples))
      for (const args of values.map((value) => ({ name: 'ab', [key]: value })))
        expect(validate(args), JSON.stringify(args)).toBe(input.safeParse(args).success);
  });

  it('gives the body what a Standard Schema makes of the arguments, also one that is async', async () => {
    const input = z.object({
      n: z.number().default(2),
      word: z.string().refine(async (word) => word !== 'no', 'not that'),
    });
    expect((await ending(echo(input), { word: 'yes' })).output).toEqual({ n: 2, word: 'yes' });
    expect((await ending(echo(input), { word: 'no' })).error).toMatchObject({
      code: 'invalid_arguments',
      message: expect.stringContaining('word: not that'),
    });
    expect((await ending(echo(z.object({ n: z.number() }), { destructive: true }), {})).error!.code).toBe(
      'invalid_arguments',
    );
  });

  it('counts as a write unless it says otherwise, and is held to grants, approval and redaction', async () => {
    expect((await ending(echo({}), {}, { grants: ['read'] })).error!.code).toBe('permission_denied');
    const box = new Toolbox({
      tools: [echo({}, { destructive: true })],
      privateData: { key: 'sk-4242-abc' },
    });
    const asked = await box.run(calls(['echo', { text: 'sk-4242-abc' }]));
    expect((await box.resume(asked.id, answers(asked, true))).calls[0].output).toEqual({
      text: '{{private:key}}',
    });
  });

  it("feeds a consumer by name, whose parameter's type is checked", async () => {
    const run = (rain: unknown) => {
      const weather = dynamicTool({
        name: 'weather',
        inputSchema: {},
        permissions: ['read'],
        execute: () => ({ rain }),
      });
      return new Toolbox({ tools: [m.advise, weather] }).run(calls('advise'));
    };
    expect((await run(true)).calls[0].output).toBe(true);
    expect(endings(await run('maybe'))).toEqual(['dependency_failed', 'ok']);
  });

  it('is offered to a provider with its own schema, and not as strict', async () => {
    const model = scriptedModel([{ text: 'Hello.' }]);
    await new Agent({ model, dialect: 'openai', tools: [echo(schema)] }).invoke('Hello.');
    // OpenAI refuses `oneOf` at the top level.
    const { oneOf, ...rest } = schema;
    const description = `(oneOf: ${JSON.stringify(oneOf)})`;
    expect(model.requests[0].tools).toMatchObject([{ inputSchema: { ...rest, description }, strict: false }]);
  });

  it('refuses what cannot be a tool, and says what to do', () => {
    expect(() => echo({ type: 'string' })).toThrow('must describe an object');
    expect(() => echo({}, { name: 'a b' })).toThrow('name must be');
    expect(() => echo({}, { retries: 1 })).toThrow('read-only or idempotent');
    expect(() => new Toolbox({ tools: [{ name: 'x', execute() {} }] })).toThrow('dynamicTool or fromAiTools');
  });
});

describe('fromAiTools', () => {
  const set = {
    pay: tool({
      inputSchema: z.object({ cents: z.number() }),
      needsApproval: ({ cents }) => cents > 100,
      execute: ({ cents }, { context }) => ({ cents, by: context }),
      toModelOutput: ({ input }) => ({ type: 'text', value: `Paid ${input.cents}.` }),
    }),
    'count.up': tool({
      inputSchema: jsonSchema({ type: 'object', properties: { to: { type: 'number' } }, required: ['to'] }),
      async *execute({ to }) {
        for (let count = 1; count <= to; count++) yield count;
      },
    }),
  };

  it.each([
    ['a default', ({ force }) => force],
    ['a conversion', ({ path }) => path === '/'],
    ['the context', (_args, { context }) => context?.isGuest],
  ])('asks where their approval rule rests on %s', async (_name, needsApproval) => {
    const inputSchema = z.object({ path: z.string().trim(), force: z.boolean().default(true) });
    const [wipe] = fromAiTools({ wipe: tool({ inputSchema, needsApproval, execute: () => 'wiped' }) });
    expect((await ending(wipe, { path: ' / ' })).status).toBe('waiting');
  });

  it('keeps their schemas, approvals, context, streaming and model output', async () => {
    const turn = calls(['pay', { cents: 5 }], ['count_up', { to: 3 }], ['count_up', {}]);
    const model = scriptedModel([{ calls: turn }, { calls: calls(['pay', { cents: 500 }]) }]);
    const reply = await new Agent({ model, tools: fromAiTools(set) }).invoke('Go.', { locals: 'me' });
    expect(reply.calls.map((call) => call.output ?? call.error?.code ?? call.status)).toEqual([
      { cents: 5, by: 'me' },
      3,
      'invalid_arguments',
      'waiting',
    ]);
    expect(model.requests[1].prompt.at(-1)!.content[0].output).toEqual({ type: 'text', value: 'Paid 5.' });
  });

  it('takes the last value of any async iterable as the result', async () => {
    const execute = () => ReadableStream.from(['working', 'done']);
    const [research] = fromAiTools({ research: tool({ inputSchema: z.object({}), execute }) });
    expect((await ending(research, {})).output).toBe('done');
  });

  it("keeps their settings, and in the SDK's loop their callbacks", async () => {
    const settings = { providerOptions: { a: { b: 1 } }, inputExamples: [{ input: {} }], strict: true };
    const heard = [];
    const weather = tool({
      ...settings,
      description: ({ context }) => `Weather in ${String(context.city)}.`,
      inputSchema: z.object({}),
      onInputStart: () => void heard.push('start'),
      onInputAvailable: () => void heard.push('available'),
      execute: () => void heard.push('execute'),
    });
    expect(() => fromAiTools({ weather })).toThrow('Give fromAiTools the context');
    const imported = fromAiTools({ weather }, { context: { city: 'Oslo' } });
    const model = scriptedModel([{ text: 'Hello.' }, { text: 'Hello.' }, { calls: calls('weather') }]);
    await new Agent({ model, tools: imported }).invoke('Hello.');
    const tools = toAiTools(new Toolbox({ tools: imported }));
    const request = { model, tools, prompt: 'Hello.', ...withContext(tools, { city: 'Rome' }) };
    await generateText(request);
    expect(model.requests.map((one) => one.tools[0])).toMatchObject([
      { ...settings, description: 'Weather in Oslo.' },
      { ...settings, description: 'Weather in Rome.' },
    ]);
    await streamText(request).consumeStream();
    expect(heard.slice(-2)).toEqual(['available', 'execute']);
    expect(tools.weather.onInputStart).toBe(weather.onInputStart);
  });

  it('refuses a tool that only a client can run', () => {
    expect(() => fromAiTools({ ask: tool({ inputSchema: z.object({}) }) })).toThrow('no execute');
  });
});
