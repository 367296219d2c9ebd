import { jsonSchema, tool } from 'ai';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { Agent, Toolbox } from 'toolwright';
import { dynamicTool, fromAiTools } from 'toolwright/dynamic';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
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

  it('refuses a tool that only a client can run', () => {
    expect(() => fromAiTools({ ask: tool({ inputSchema: z.object({}) }) })).toThrow('no execute');
  });
});
