import { convertToModelMessages } from 'ai';
import { createAgent } from 'langchain';
import { Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { toLangChainTools } from 'toolwright/langchain';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { withIds } from './driver.js';
import { aiDrivers, aiModel, aiResults, aiTurn } from './drivers/ai.js';
import { langChainDrivers, ScriptedChat } from './drivers/langchain.js';
import { openAiAgentsDrivers } from './drivers/openai-agents.js';

let module;
beforeAll(async () => {
  ({ module } = await compile(`/// <reference lib="dom" />
    import { dependsOnPrivateData, dependsOnTool, type ToolContext, toolify } from 'toolwright';
    type Context = ToolContext<{ user: string }>;
    export const who = toolify((context: Context) => context.locals.user + ' in ' + context.threadId, { title: 'Who am I' });
    export const erase = toolify((key: string, context: Context) => context.locals.user + ' with ' + key.length,
      { destructive: true, use: [dependsOnPrivateData('key', 'key')] });
    export const photo = toolify((context: Context) => new Blob(['picture of ' + context.locals.user], { type: 'image/png' }));
    export const report = toolify(() => new File(['%PDF'], 'report.pdf', { type: 'application/pdf' }));
    export const scan = toolify(() => new File(['%PDF'], 'scan', { type: 'application/pdf' }));
    export const rows = toolify((context: Context) => ['row of ' + context.locals.user], { toModelOutput: (all) => all.length + ' row' });
    export const size = toolify((all: string[]) => all[0]!.length, { use: [dependsOnTool(rows, 'all')] });
    export const count = toolify(async function* () { yield 'halfway'; return 'He said "done".'; });
    export const pay = toolify((cents: number) => 'paid ' + cents, { permissions: ['write'], needsApproval: ({ cents }) => cents > 100 });
    export const bill = toolify((cents: number) => ({ cents }));
    export const settle = toolify((of: { cents: number }) => 'settled ' + of.cents,
      { permissions: ['write'], needsApproval: ({ of }) => of.cents > 100, use: [dependsOnTool(bill, 'of')] });`));
});

const open = (options = {}) => new Toolbox({ tools: Object.values(module), ...options });
const call = (tool, args = {}) => ({ tool, args });
const personWho = (approves) => ({ answer: vi.fn(), approve: vi.fn(() => approves) });
const person = personWho(true);

describe.each(Object.entries({ ...aiDrivers, ...openAiAgentsDrivers, ...langChainDrivers }))(
  '%s',
  (_name, drive) => {
    test("the framework's context gives locals, and may give a thread, private data and grants", async () => {
      const box = open();
      const fromContext = ({ user, grants }) => ({
        threadId: `chat of ${user}`,
        privateData: { key: user.repeat(8) },
        grants,
      });
      const job = { box, steps: [[call('who')], [call('erase')]], person, options: { fromContext } };
      const [al, bea] = await Promise.all(['al', 'bea'].map((user) => drive({ ...job, context: { user } })));
      expect([al.results, bea.results]).toEqual([
        ['al in chat of al', 'al with 16'],
        ['bea in chat of bea', 'bea with 24'],
      ]);
      // OpenAI Agents is not offered the tool, and throws at a model that calls it.
      const reader = drive({
        ...job,
        steps: [[call('pay', { cents: 1 })]],
        context: { user: 'cy', grants: ['read'] },
      });
      expect(await reader.then(({ results }) => results[0], String)).toMatch(
        /permission_denied|pay not found/,
      );
    });

    test('results that look the same to the model stay with their own users', async () => {
      const job = {
        box: open(),
        steps: [[call('photo'), call('rows')], [call('size', { all: 'rows#1' })]],
        person,
      };
      const users = ['al', 'bea', 'cyril'];
      const transcripts = await Promise.all(users.map((user) => drive({ ...job, context: { user } })));
      transcripts.forEach(({ results, received }, at) => {
        expect(users.filter((user) => received.includes(btoa(`picture of ${user}`)))).toEqual([users[at]]);
        expect(results).toEqual([
          expect.stringContaining('[attachment 1: image/png]'),
          expect.stringContaining('"result":"1 row"'),
          String(`row of ${users[at]}`.length),
        ]);
        expect(received).not.toContain('row of');
      });
    });

    test('a file is a part with its name, a string is plain text, and progress is an event', async () => {
      const onEvent = vi.fn();
      const { results, received } = await drive({
        box: open({ onEvent }),
        steps: [[call('report'), call('count')]],
        person,
      });
      expect(received).toMatch(/"filename":"report.pdf"/);
      expect(received).toContain(btoa('%PDF'));
      expect(results[0]).not.toContain(btoa('%PDF'));
      expect(results[1]).toBe('He said "done".');
      expect(onEvent).toHaveBeenCalledWith(expect.objectContaining({ type: 'progress', message: 'halfway' }));
    });

    test.each([
      ['its arguments', (cents) => [[call('pay', { cents })]]],
      ['what a producer gave', (cents) => [[call('bill', { cents })], [call('settle', { of: 'bill#1' })]]],
      ['what a producer gives for its arguments', (cents) => [[call('settle', { of: { cents } })]]],
    ])('a call needs approval by %s', async (_by, stepsOf) => {
      for (const [cents, approves, result] of [
        [5, false, / 5$/],
        [500, true, / 500$/],
        [500, false, /denied|not approved/],
      ]) {
        const person = personWho(approves);
        const { results } = await drive({ box: open(), steps: stepsOf(cents), person });
        expect(results.at(-1)).toMatch(result);
        expect(person.approve).toHaveBeenCalledTimes(cents > 100 ? 1 : 0);
      }
    });
  },
);

test('AI SDK: a history that is converted without the tools shows no more than the model may see', async () => {
  const tools = toAiTools(open(), { locals: { user: 'al' } });
  const partOf = async (name) => {
    const output = await tools[name].execute({}, { toolCallId: name, messages: [] });
    return { type: `tool-${name}`, state: 'output-available', toolCallId: name, input: {}, output };
  };
  const parts = [await partOf('rows'), await partOf('photo')];
  const plain = await convertToModelMessages([{ role: 'assistant', parts }]);
  const full = await convertToModelMessages([{ role: 'assistant', parts }], { tools });
  expect(JSON.stringify(plain)).not.toMatch(new RegExp(`row of|${btoa('picture of al')}`));
  expect(JSON.stringify(full)).toContain(btoa('picture of al'));
  expect(
    await tools.size.execute({ all: parts[0].output.result_handle }, { toolCallId: '3', messages: [] }),
  ).toBe(9);
});

test('AI SDK 7: each tool has the locals of its own context', async () => {
  const request = (options) => ({
    model: aiModel(withIds([[call('count'), call('who')]])),
    tools: toAiTools(open(), options),
    toolsContext: { who: { user: 'al' } },
    messages: [{ role: 'user', content: 'Go.' }],
  });
  expect(Object.values(aiResults((await aiTurn(request({ threadId: 't' }))).messages))[1]).toBe('al in t');
});

test('a title is offered where the framework has a place for it', () => {
  expect(toAiTools(open()).who.title).toBe('Who am I');
  expect(toLangChainTools(open()).find(({ name }) => name === 'who')!.metadata).toMatchObject({
    title: 'Who am I',
  });
});

test("LangGraph: progress is in the graph's custom stream", async () => {
  const agent = createAgent({
    model: new ScriptedChat(withIds([[call('count')]])),
    tools: toLangChainTools(open()),
  });
  const chunks = [];
  for await (const chunk of await agent.stream({ messages: 'Go.' }, { streamMode: 'custom' }))
    chunks.push(chunk);
  expect(chunks).toMatchObject([{ type: 'progress', tool: 'count', message: 'halfway' }]);
});

test.each(Object.entries(aiDrivers))("%s ends a PDF's name in .pdf", async (_name, drive) => {
  const { received } = await drive({ box: open(), steps: [[call('scan')]], person });
  expect(received).toContain('"filename":"scan.pdf"');
});
