import { Agent, memoryStore } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { toolSearch } from 'toolwright/search';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, test, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { serialisingStore } from '../support.js';
import { providers } from './providers/index.js';
import { FORBIDDEN, type Turn } from './providers/server.js';
import { answer, calls, drain, textsSent } from './support.js';

const { module: bank } = await compile(`
  import { schema, toolify } from 'toolwright';

  export const hooks: { paid?: (bill: number) => void; wait?: () => Promise<void> } = {};
  const receipt = (bill: number) => (hooks.paid?.(bill), 'receipt-' + bill + '.');
  export const pay = toolify((bill: number) => receipt(bill), { permissions: ['write'] });
  export const wire = toolify((bill: number) => receipt(bill), { permissions: ['write'], destructive: true });
  export const wait = toolify(async () => (await hooks.wait?.(), 'waited'), { permissions: ['read'] });
  export const fetchText = toolify((text: string, times: number) => text.split('+').join('').repeat(times), { permissions: ['read'] });
  export const post = toolify((text: string) => text.split('+').join(''), { permissions: ['write'] });
  export const count = schema<{ count: number }>();
`);

const tools = [bank.pay, bank.wire, bank.wait, bank.fetchText];
const thread = { threadId: 'thread' };
const ok = { text: 'Ok.' };
const fails = (statusCode: number, message: string) => Object.assign(new Error(message), { statusCode });

/** A model that plays `turns` and then says "Ok.", but first throws what `refusal` gives for a request's text. */
function modelOf(refusal: (sent: string) => unknown, turns: object[] = []) {
  return scriptedModel(
    Array.from({ length: 500 }, () => (request) => {
      const error = refusal(JSON.stringify(request.prompt));
      if (error) throw error;
      return turns.shift() ?? ok;
    }),
  );
}
const lastSent = (model) => JSON.stringify(model.requests.at(-1).prompt);
const windowOf =
  (size: number, message = 'prompt is too long') =>
  (sent: string) =>
    sent.length > size && fails(400, message);

describe('a message that the provider refused', () => {
  const policy = (sent: string) => sent.includes(FORBIDDEN) && fails(400, 'No.');

  test('is not sent again, and costs the thread nothing else', async () => {
    const model = modelOf(policy);
    const agent = new Agent({ model });
    await agent.invoke('First', thread);
    await expect(agent.invoke(FORBIDDEN, thread)).rejects.toThrow('No.');
    await agent.invoke('Next', thread);
    expect(model.requests).toHaveLength(3);
    expect(textsSent(model)).toEqual(['First', 'Ok.', '[Some messages are left out here.]', 'Next']);
  });

  test('is found if an outage had kept it from the provider', async () => {
    let isDown = false;
    const model = modelOf((sent) => (isDown ? fails(503, 'Down') : policy(sent)));
    const agent = new Agent({ model, maxRetries: 0 });
    await agent.invoke('First', thread);
    isDown = true;
    await expect(agent.invoke(FORBIDDEN, thread)).rejects.toThrow('Down');
    isDown = false;
    for (const prompt of ['Second', 'Third']) await agent.invoke(prompt, thread);
    expect(model.requests).toHaveLength(5);
    expect(textsSent(model)[0]).toBe('First');
  });

  test.each([403, 404, 451, 500, undefined])(
    'with the unclear status %s fails only its own invocation',
    async (status) => {
      const model = modelOf((sent) => sent.includes(FORBIDDEN) && fails(status!, 'No.'));
      const agent = new Agent({ model, maxRetries: 0 });
      await agent.invoke('First', thread);
      await expect(agent.invoke(FORBIDDEN, thread)).rejects.toThrow('No.');
      for (const prompt of ['Second', 'Third']) await agent.invoke(prompt, thread);
      expect(model.requests).toHaveLength(5);
      expect(textsSent(model).slice(0, 3)).toEqual(['First', 'Ok.', '[Some messages are left out here.]']);
    },
  );

  test('is not mistaken for one that met an outage with status 500', async () => {
    let isDown = false;
    const model = modelOf(() => isDown && fails(500, 'Down'));
    const agent = new Agent({ model, maxRetries: 0 });
    await agent.invoke('First', thread);
    isDown = true;
    for (const prompt of ['A', 'B', 'C']) await expect(agent.invoke(prompt, thread)).rejects.toThrow('Down');
    isDown = false;
    await agent.invoke('Last', thread);
    expect(textsSent(model)).toEqual(['First', 'Ok.', 'A', 'B', 'C', 'Last']);
  });

  test('for a result leaves the request and the writes, and comes back if a resume gets through', async () => {
    let isStrict = true;
    const step = calls(['pay', { bill: 1 }], ['fetchText', { text: 'for+bidden-word', times: 1 }]);
    const model = modelOf((sent) => isStrict && policy(sent), [step]);
    const agent = new Agent({ model, tools, store: { ...memoryStore(), durable: true } });
    const { reply } = await agent.invoke('Pay', thread).catch((error) => error);
    await agent.invoke('Next', thread);
    expect(textsSent(model)).toEqual([
      'Pay',
      expect.stringContaining('\n- pay({"bill":1}): "receipt-1."\n]'),
      'Next',
    ]);
    isStrict = false;
    await agent.resume(reply.id);
    await agent.invoke('Last', thread);
    expect(lastSent(model)).toContain(FORBIDDEN);
  });

  test.each([
    ['result', { text: 'for+bidden-word' }, '\n- post({"text":"for+bidden-word"}): …\n'],
    ['arguments', { text: FORBIDDEN }, '\n- post(…)\n'],
  ])("for a write's %s is not quoted by the note that tells of the write", async (_part, args, line) => {
    const model = modelOf(policy, [ok, calls(['post', args])]);
    const agent = new Agent({ model, tools: [bank.post] });
    await agent.invoke('First', thread);
    await expect(agent.invoke('Post', thread)).rejects.toThrow('No.');
    await agent.invoke('Next', thread);
    const count = model.requests.length;
    await agent.invoke('Last', thread);
    expect(model.requests).toHaveLength(count + 1);
    expect(textsSent(model).slice(0, 4)).toEqual(['First', 'Ok.', 'Post', expect.stringContaining(line)]);
  });

  test('for a file that it once took costs only the files', async () => {
    let hasExpired = false;
    const model = modelOf(
      (sent) => hasExpired && sent.includes('signed') && fails(400, 'Unable to download.'),
    );
    const agent = new Agent({ model });
    const photo = { type: 'image', image: 'https://example.com/signed.png' } as const;
    await agent.invoke({ role: 'user', content: [{ type: 'text', text: 'See' }, photo] }, thread);
    hasExpired = true;
    for (const prompt of ['Next', 'Last']) await agent.invoke(prompt, thread);
    expect(model.requests).toHaveLength(4);
    expect(textsSent(model)).toEqual([
      'See',
      '[A file is left out here: image/*]',
      'Ok.',
      'Next',
      'Ok.',
      'Last',
    ]);
  });

  test('for its length takes no earlier turn with it', async () => {
    const model = modelOf(windowOf(2000));
    const agent = new Agent({ model });
    await agent.invoke('First', thread);
    await expect(agent.invoke('x'.repeat(3000), thread)).rejects.toThrow('too long');
    await agent.invoke('Next', thread);
    expect(textsSent(model)[0]).toBe('First');
  });
});

describe('in a full window', () => {
  async function talk(message: string, size: number, count: number) {
    const bills = Array.from({ length: count }, (_, bill) => bill);
    const turns: object[] = [];
    const model = modelOf(windowOf(size, message), turns);
    const agent = new Agent({ model, tools });
    let failures = '';
    for (const bill of bills) {
      turns.splice(0, Infinity, calls(['pay', { bill }]));
      failures += await agent.invoke(`Bill ${bill}: ${'x'.repeat(500)}`, thread).then(
        () => '.',
        () => 'F',
      );
    }
    return { model, bills, failures };
  }

  test('the oldest turns give way for good, and their writes are told', async () => {
    const { model, bills, failures } = await talk(
      "This model's maximum context length is 8192 tokens",
      10_000,
      30,
    );
    expect(failures).not.toContain('F');
    expect(textsSent(model)[0]).toContain('left out');
    expect(lastSent(model)).not.toContain('Bill 0:');
    expect(lastSent(model)).toContain('Bill 28:');
    for (const bill of bills) expect(lastSent(model)).toContain(`receipt-${bill}.`);
    expect(model.requests.length).toBeLessThan(70);
  });

  test('that a provider words in an unknown way, no two messages in a row fail', async () => {
    const { failures } = await talk('Nope', 10_000, 30);
    expect(failures).toContain('F');
    expect(failures).not.toContain('FF');
  });

  test.each([
    '`inputs` tokens + `max_new_tokens` must be <= 4096',
    'max_tokens must be at least 1, got -52.',
    'Too much media: 101 images',
  ])('that is worded as %j, no message fails', async (message) => {
    expect((await talk(message, 5000, 10)).failures).not.toContain('F');
  });

  test("that is an account's limit of tokens per minute, the thread goes on", async () => {
    const message = 'Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 38324.';
    const agent = new Agent({ model: modelOf((sent) => sent.length > 3000 && fails(429, message)) });
    for (let turn = 0; turn < 10; turn++)
      expect((await agent.invoke('x'.repeat(500), thread)).text).toBe('Ok.');
  });

  test('that one invocation fills, its oldest steps give way for good, and its request stays', async () => {
    const bills = Array.from({ length: 12 }, (_, bill) => bill);
    const steps = bills.map((bill) => calls(['pay', { bill }], ['fetchText', { text: 'x', times: 1000 }]));
    const model = modelOf(windowOf(8000), [...steps, { text: 'All paid.' }]);
    const agent = new Agent({ model, tools });
    expect((await agent.invoke('Pay them all', thread)).text).toBe('All paid.');
    expect(model.requests.length).toBeLessThan(19);
    await agent.invoke('Next', thread);
    expect(textsSent(model)).toEqual([
      'Pay them all',
      expect.stringContaining('left out'),
      'All paid.',
      'Next',
    ]);
    for (const bill of bills) expect(lastSent(model)).toContain(`receipt-${bill}.`);
  });

  test("a script's writes are told, but no search and no script that only read", async () => {
    const script = (code: string) => calls(['run_code', { code }]);
    const steps = [
      calls(['search_tools', { query: 'pay' }]),
      script('return tools.fetchText({ text: "read", times: 1 })'),
      script('for (const bill of [1, 2]) await tools.pay({ bill }); return "done"'),
    ];
    let isFull = false;
    const model = modelOf((sent) => isFull && sent.includes('First') && fails(413, 'No.'), steps);
    const agent = new Agent({ model, tools, offer: [toolSearch(), codeMode({ timeoutMs: 60_000 })] });
    await agent.invoke('First', thread);
    expect(lastSent(model)).not.toContain('): ok');
    isFull = true;
    await agent.invoke('Next', thread);
    expect(textsSent(model)[0].split('\n').slice(1, -1)).toEqual([
      expect.stringMatching(/^- run_code.*for \(const bill.*: "done"$/),
      '- pay({"bill":1}): ok',
      '- pay({"bill":2}): ok',
    ]);
  });

  test('that the writes alone would fill, the oldest of those are counted', async () => {
    const { model, failures } = await talk('prompt is too long', 2500, 60);
    expect(failures).not.toContain('F');
    expect(lastSent(model)).toMatch(/\(\d+ earlier ones\).*receipt-58/);
  });
});

test('text that was streamed before an abort stays in the thread and the reply', async () => {
  const later = scriptedModel([ok]);
  const stream = new ReadableStream({
    start: (controller) => controller.enqueue({ type: 'text-delta', id: 't', delta: '1. Porto' }),
  });
  const agent = new Agent({ model: { ...later, doStream: async () => ({ stream }) } });
  const stop = new AbortController();
  for await (const event of agent.stream('List', { ...thread, signal: stop.signal })) {
    if (event.type === 'text_delta') stop.abort();
    if (event.type === 'reply')
      expect(event.reply).toMatchObject({ stopReason: 'aborted', text: '1. Porto' });
  }
  await agent.invoke('That one', thread);
  expect(textsSent(later)).toEqual(['List', '1. Porto', 'That one']);
});

test("a model is told of a person's edit also when the call fails", async () => {
  const model = scriptedModel([calls(['wire', { bill: 1 }]), ok]);
  const agent = new Agent({ model, tools });
  bank.hooks.paid = () => {
    throw new Error('No funds');
  };
  const paused = await agent.invoke('Wire');
  await agent.resume(paused.id, answer(paused, { approve: true, args: { bill: 2 } }));
  bank.hooks.paid = undefined;
  expect(lastSent(model)).toMatch(/No funds.*changed the arguments.*2/);
});

test.each([
  ['mistral.chat', 'mistral-large-latest', /^[a-zA-Z0-9]{9}$/],
  ['vllm.chat', 'Devstral-Small', /^[a-zA-Z0-9]{9}$/],
  ['anthropic.messages', 'claude', /^[\w-]+$/],
  ['moonshot.chat', 'kimi-k2', /^functions\.pay:0/],
])("%s %s gets ids that it takes for another model's calls", async (provider, modelId, form) => {
  const call = { id: 'functions.pay:0', tool: 'pay', args: { bill: 1 } };
  const first = scriptedModel([{ calls: [call, call] }]);
  const model = { ...scriptedModel([ok]), provider, modelId };
  await new Agent({ model, tools, beforeStep: ({ step }) => (step > 1 ? {} : { model: first }) }).invoke(
    'Go',
  );
  const [asked, answered] = model.requests[0].prompt
    .slice(1)
    .map(({ content }) => content.map((part) => part.toolCallId));
  expect(asked).toEqual([expect.stringMatching(form), expect.stringMatching(form)]);
  expect([new Set(asked).size, answered]).toEqual([2, asked]);
});

test('an empty step is no answer', async () => {
  const agentOf = (...turns) => new Agent({ model: scriptedModel(turns), maxSteps: 2 });
  expect((await agentOf({ text: ' ' }, ok).invoke('Go')).text).toBe('Ok.');
  expect((await agentOf({}, {}).invoke('Go')).stopReason).toBe('max_steps');
});

test('a message at which the model stays silent is left out of later requests, unless it was silent only once', async () => {
  const model = scriptedModel([{}, {}, {}, ok, ok]);
  const agent = new Agent({ model, maxSteps: 2 });
  expect((await agent.invoke('Say the unsayable', thread)).stopReason).toBe('max_steps');
  await agent.invoke('Hello', thread);
  await agent.invoke('Bye', thread);
  expect(textsSent(model).join()).toMatch(/^\[Some messages are left out here\.\].*Hello.*Ok\.,Bye$/s);
});

test.each([
  ['base64', 'AQID'],
  ['bytes', new Uint8Array([1, 2, 3])],
  ['a version 4 object', { type: 'data', data: 'AQID' }],
])('an image that a model gives as %s is an answer, and reaches the host', async (_form, data) => {
  const later = scriptedModel([ok]);
  const content = [{ type: 'file', mediaType: 'image/png', data }];
  const doGenerate = async () => ({ content, finishReason: { unified: 'stop' } });
  const agent = new Agent({ model: { ...later, doGenerate } });
  const { status, files } = await agent.invoke('Draw', thread);
  expect([status, files]).toEqual(['completed', [{ type: 'media', mediaType: 'image/png', data: 'AQID' }]]);
  await drain(agent.stream('Thanks', thread));
  expect(textsSent(later)).toEqual(['Draw', '[image/png]', 'Thanks']);
});

test.each([
  '<think>Hm.</think>\n',
  '[THINK]Hm.[/THINK]',
  '<thinking>Hm.</thinking>',
  'Hm.</think><think>So.</think>',
])('a step that only thinks aloud is no answer: %j', async (text) => {
  const model = scriptedModel([{ text }, ok]);
  expect((await new Agent({ model }).invoke('Go')).text).toBe('Ok.');
});

describe('a typed answer', () => {
  test('is asked for in the one system message, if a response format could silence tools', async () => {
    const model = scriptedModel([{ text: '{"count":1}' }]);
    await new Agent({ model, tools, instructions: 'Count.' }).invoke('Go', { output: bank.count });
    const [{ responseFormat, prompt }] = model.requests;
    expect([responseFormat, prompt.map(({ role }) => role)]).toEqual([undefined, ['system', 'user']]);
    expect(prompt[0].content).toMatch(/^Count\.\n.*"count"/s);
  });

  test.each([
    '[THINK]Hm.[/THINK]{"count":2}',
    '{Hm.</think><think>So.</think>```JSON\n{"count":2}\n```',
    '<think>{"count":1}?</think>\n{"count":2}',
    'Hm.</think>\n```json\n{"count":2}\n```',
  ])('is read from %j', async (text) => {
    const agent = new Agent({ model: scriptedModel([{ text }]) });
    expect((await agent.invoke('Go', { output: bank.count })).result).toEqual({ count: 2 });
  });
});

test('a pause adds only what is new to the thread', async () => {
  const store = memoryStore();
  const model = modelOf(
    () => false,
    [1, 2, 3].map((bill) => calls(['wire', { bill }])),
  );
  const agent = new Agent({ model, tools, store });
  let reply = await agent.invoke('A long request', thread);
  while (reply.status === 'paused') reply = await agent.resume(reply.id, answer(reply, true));
  const stored = JSON.stringify(await store.readThread('thread', 'messages:agent'));
  expect(stored.match(/A long request|receipt-\d/g)).toEqual([
    'A long request',
    'receipt-1',
    'receipt-2',
    'receipt-3',
  ]);
  await new Agent({ model, store, maxHistory: 1 }).invoke('Next', thread);
  expect(lastSent(model)).toMatch(/A long request.*receipt-1.*receipt-2.*receipt-3/);
});

describe.each(providers)('$name', ({ name, start }) => {
  test('takes the next message after any mishaps, and is shown every write', async () => {
    let seed = Buffer.from(name).reduce((sum, byte) => (sum * 31 + byte) % 2_147_483_647, 7);
    const pick = (count: number) => (seed = (seed * 48_271) % 2_147_483_647) % count;
    const turns: Turn[] = [];
    const { model, bodies, refusals, played } = await start(turns, 14_000);
    const { store, crash } = serialisingStore();
    const agentOn = () => new Agent({ model, tools, store, instructions: 'Pay.', maxRetries: 0 });
    const script = (...next: Turn[]) => turns.splice(played(), Infinity, ...next);
    const paid: number[] = [];
    const paused: Awaited<ReturnType<Agent['invoke']>>[] = [];
    let bills = 0;
    bank.hooks.paid = (bill) => paid.push(bill);
    const paying = (tool = 'pay'): Turn => ({ calls: [{ tool, args: { bill: ++bills } }] });
    const reading = (text: string, times: number): Turn => ({
      calls: [{ tool: 'fetchText', args: { text, times } }],
    });
    const send = (prompt, ...next: Turn[]) => (script(...next), agentOn().invoke(prompt, thread));

    const mishaps = [
      () => send(`Pay ${'this '.repeat(400)}`, paying(), ok),
      () => send(FORBIDDEN),
      () => send('x'.repeat(20_000)),
      () =>
        send(
          { role: 'user', content: [new File(['PK'], 'a.xlsx', { type: 'application/vnd.ms-excel' })] },
          ok,
        ),
      () => send('Read', paying(), reading('for+bidden-word', 1)),
      () => send('Read', paying(), reading('y', 20_000)),
      () => send('Pay', paying(), { status: 503 }),
      () => send('Pay', { status: 503 }),
      () => agentOn().invoke(FORBIDDEN, { ...thread, signal: AbortSignal.abort() }),
      async () => void paused.push(await send('Wire', paying(), paying('wire'))),
      async () => {
        const reply = paused.pop();
        script(ok);
        if (reply) await agentOn().resume(reply.id, answer(reply, pick(3) > 0));
      },
      async () => {
        script(paying(), { text: 'It is paid.', cut: 'close', until: new Promise(() => {}) });
        for await (const { type } of agentOn().stream('Pay', thread)) if (type === 'text_delta') break;
      },
      async () => {
        const entered = vi.fn(() => new Promise<void>(() => {}));
        bank.hooks.wait = entered;
        void send('Pay', paying(), { calls: [{ tool: 'wait' }] });
        await vi.waitFor(() => expect(entered).toHaveBeenCalled(), { interval: 5, timeout: 20_000 });
        await crash();
      },
    ];

    for (let round = 0; round < 12; round++) {
      for (let left = 1 + pick(4); left > 0; left--)
        await mishaps[pick(mishaps.length)]().catch((error) => expect(error.name).toBe('ModelError'));
      expect((await send('And now?', ok)).text).toBe('Ok.');
      const sent = JSON.stringify(bodies.at(-1));
      expect(paid.filter((bill) => !sent.includes(`receipt-${bill}.`))).toEqual([]);
    }
    expect(paid.length).toBeGreaterThan(5);
    expect(
      refusals.filter((reason) => !/usage policy|too long|not a document|media type/.test(reason)),
    ).toEqual([]);
  });
});
