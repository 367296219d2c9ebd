import { Toolbox, ToolError } from 'toolwright';
import { beforeEach, describe, expect, it } from 'vitest';
import { compile } from '../../support/compile.js';
import { calls, endings, gate, idle, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
export const add = toolify(function add(a: number, b = 1) { return a + b; });
export const sum = toolify(function sum(...numbers: number[]) { return numbers.reduce((a, b) => a + b, 0); });
export const greet = toolify(function greet({ name, title }: { name: string; title?: string }) {
  return title ? title + ' ' + name : name;
});
export const nextDay = toolify(function nextDay(day: Date) { return { day: new Date(+day + 86_400_000) }; });
export const echo = toolify(function echo(value: unknown) { return value; });
export const oddKeys = toolify(function oddKeys(map: Record<string, number>, constructor?: string) {
  return { keys: Object.keys(map), absent: constructor === undefined, map };
});
export const open = toolify(function open({ ...all }: Record<string, unknown>, context: ToolContext) {
  return { all, threadId: context.threadId };
});
export const user = toolify(function user(): { id: number } { const row = { id: 1, hash: 'x' }; return row; });
export const liar = toolify(function liar(): { id: number } { return { id: 'one' as never }; });
export const typed = toolify(function typed(): unknown { return { ids: ['a'], more: 1 }; },
  { use: [toolOutput<{ ids: string[] }>()] });
export const published = toolify(function published(): unknown { return { more: 1 }; },
  { use: [toolOutput({ type: 'string' })] });
export const outer = toolify(function outer() { return new Toolbox({ tools: [add] }).call(add, {}); }, { permissions: ['read'] });
export const erase = toolify(function erase() { log.push('erased'); }, { permissions: ['delete'] });
export const nothing = toolify(function nothing(): void {});
export const fail = toolify(function fail(how: 'error' | 'text' | 'retryable'): number {
  if (how === 'text') throw 'plain text';
  throw how === 'error' ? new RangeError('out of stock') : new ToolError('tool_failed', 'busy', { retryable: true });
});
export const gates: Promise<void>[] = [];
export const wait = toolify(async function wait(index: number, context: ToolContext) {
  log.push(context);
  await gates[index];
  return index;
});
export const after = toolify(function after(index: number) { return index; },
  { name: 'after', use: [dependsOnTool(wait, 'index')] });
export const hooked = toolify(function hooked(n: number) {
  log.push('body');
  if (n < 0) throw new Error('negative');
  return n;
}, {
  beforeExecute: async (payload) => { log.push(payload); if (payload.args.n === 0) throw new Error('bad hook'); },
  afterExecute: (payload) => { log.push(payload); },
});
@toolify export class Note { text!: string; pinned = false; }
@toolify export class Shout { text!: string; run() { return this.text.toUpperCase(); } }
export const tools = [add, sum, greet, nextDay, echo, oddKeys, user, liar, typed, published, nothing, fail, wait,
  after, hooked, Note, Shout];
`);

const toolbox = (options = {}) => new Toolbox({ tools: m.tools, ...options });
const box = toolbox();
beforeEach(() => void (m.log.length = m.gates.length = 0));

describe('a call', () => {
  it('fills positional, rest and destructured parameters', async () => {
    expect(await box.call(m.add, { a: 2 })).toBe(3);
    expect(await box.call('sum', { numbers: [1, 2, 3] })).toBe(6);
    expect(await box.call('greet', '{"name":"Ada","title":null}')).toBe('Ada');
  });

  it('runs class tools, with or without run()', async () => {
    expect(await box.call(m.Note, { text: 'hi' })).toEqual({ text: 'hi', pinned: false });
    expect(await box.call('shout', { text: 'hi' })).toBe('HI');
  });

  it('takes a Date as text or as itself, and returns one', async () => {
    const expected = { day: new Date('2030-01-02T00:00:00Z') };
    expect(await box.call('nextDay', { day: '2030-01-01T00:00:00Z' })).toEqual(expected);
    expect(await box.call('nextDay', { day: new Date('2030-01-01T00:00:00Z') })).toEqual(expected);
  });

  it('treats __proto__ and constructor as ordinary keys', async () => {
    const output = await box.call('oddKeys', '{"map":{"__proto__":1,"constructor":2}}');
    expect(JSON.stringify(output)).toBe(
      '{"keys":["__proto__","constructor"],"absent":true,"map":{"__proto__":1,"constructor":2}}',
    );
  });

  it('projects its result onto the declared type', async () => {
    expect(await box.call('user')).toEqual({ id: 1 });
    expect(await box.call('typed', '')).toEqual({ ids: ['a'] });
    expect(await box.call('published')).toEqual({ more: 1 });
    expect(await box.call('nothing')).toBeUndefined();
    await expect(box.call('liar')).rejects.toMatchObject({ code: 'invalid_output' });
  });

  it('throws a ToolError whose cause is what the tool threw', async () => {
    const error = await box.call('fail', { how: 'error' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ToolError);
    expect(error).toMatchObject({ code: 'tool_failed', message: 'out of stock', retryable: false });
    expect(error.cause).toBeInstanceOf(RangeError);
    await expect(box.call('fail', { how: 'text' })).rejects.toThrow('plain text');
    await expect(box.call('fail', { how: 'retryable' })).rejects.toMatchObject({ retryable: true });
  });

  it('does not take a function for the registered tool of its name', async () => {
    await expect(box.call(function user() {})).rejects.toMatchObject({ code: 'unknown_tool' });
  });
});

describe('a turn', () => {
  it('gives every call a status, in the order asked', async () => {
    const outcome = await box.run([
      ...calls('nope', ['add', { a: 'x' }], ['add', '{"a":'], ['echo', { value: NaN }]),
      { tool: 'add', args: { a: 1 }, id: 'mine' },
    ]);
    expect(outcome.status).toBe('failed');
    expect(endings(outcome)).toEqual(['unknown_tool', ...Array(3).fill('invalid_arguments'), 'ok']);
    expect(outcome.calls[4]).toStrictEqual({
      id: 'mine',
      tool: 'add',
      args: { a: 1 },
      status: 'ok',
      output: 2,
    });
  });

  it('shows what a refused call was sent, redacted', async () => {
    const ends: unknown[] = [];
    const own = toolbox({
      privateData: { key: 'sk-4242-secret' },
      onEvent: (event) => event.type === 'call_end' && ends.push(event.args),
    });
    const outcome = await own.run(
      calls(
        ['nope', { a: 'sk-4242-secret' }],
        ['add', '{"a":"x"}'],
        ['add', '{"a":'],
        ['add', { a: 'x'.repeat(2e5) }],
      ),
    );
    await own.call('add', { a: 'y' }).catch(() => undefined);
    const sent = [{ a: '{{private:key}}' }, { a: 'x' }, '{"a":', undefined];
    expect(outcome.calls.map(({ args }) => args)).toEqual(sent);
    expect(ends).toEqual([...sent, { a: 'y' }]);
  });

  it('gives middleware the locals and the thread', async () => {
    const seen: unknown[] = [];
    const own = toolbox({ middleware: [(call, next) => (seen.push(call.locals, call.threadId), next())] });
    await own.call('add', { a: 1 }, { locals: { user: 'ada' }, threadId: 't' });
    expect(seen).toEqual([{ user: 'ada' }, 't']);
  });

  it('never clips a character in half', async () => {
    const {
      calls: [{ tool }],
    } = await box.run(calls(`a${'🎉'.repeat(100)}`));
    expect(tool).toBe(`a${'🎉'.repeat(49)}…`);
  });

  it('completes when it is empty, and rejects what is not a list of calls', async () => {
    expect(await box.run([])).toMatchObject({ status: 'completed', calls: [], interrupts: [] });
    await expect(box.run({ tool: 'add' } as never)).rejects.toThrow('array');
    await expect(box.run([{}] as never)).rejects.toThrow('needs a tool');
  });

  it('runs calls in parallel, up to maxConcurrency', async () => {
    const first = gate();
    m.gates.push(first.promise, first.promise, first.promise);
    const running = toolbox({ maxConcurrency: 2 }).run(
      [0, 1, 2].map((index) => ({ tool: 'wait', args: { index } })),
    );
    await idle();
    expect(m.log).toHaveLength(2);
    first.open();
    expect((await running).calls.map((call) => call.output)).toEqual([0, 1, 2]);
    expect(() => toolbox({ maxConcurrency: 0 })).toThrow('maxConcurrency');
  });

  it('gives each call a context with its own idempotency key', async () => {
    const outcome = await box.run(calls(['wait', { index: 0 }], ['wait', { index: 0 }]), { threadId: 't' });
    await box.call('wait', { index: 0 });
    expect(m.log[0]).toMatchObject({ callId: outcome.calls[0].id, threadId: 't', dryRun: false });
    expect(new Set(m.log.map((context) => context.idempotencyKey)).size).toBe(3);
  });

  it('passes an abort to the tool, and ends every call though the tool ignores it', async () => {
    m.gates.push(new Promise(() => {}));
    const controller = new AbortController();
    const requests = calls(['wait', { index: 0 }], 'after', ['add', { a: 1 }]);
    const running = toolbox({ maxConcurrency: 1 }).run(requests, { signal: controller.signal });
    await idle();
    controller.abort('enough');
    expect(endings(await running)).toEqual(['aborted', 'aborted', 'aborted']);
    expect(m.log[0].signal.reason).toBe('enough');
  });

  it('starts nothing under a signal that is already aborted', async () => {
    expect(endings(await box.run(calls(['hooked', { n: 1 }]), { signal: AbortSignal.abort() }))).toEqual([
      'aborted',
    ]);
    expect(m.log).toEqual([]);
  });
});

describe('hooks and events', () => {
  it('calls hooks around the body, with its result or its error', async () => {
    await box.run(calls(['hooked', { n: 1 }]));
    await box.run(calls(['hooked', { n: -1 }]));
    const call = { tool: 'hooked', callId: 'hooked#1', args: { n: 1 } };
    expect(m.log.slice(0, 3)).toEqual([
      { stage: 'before', ...call },
      'body',
      { stage: 'after', ...call, result: 1 },
    ]);
    expect(m.log[5].error).toMatchObject({ code: 'tool_failed', message: 'negative' });
  });

  it('reports a hook that throws, and goes on', async () => {
    const events = [];
    expect(await box.call('hooked', { n: 0 }, { onEvent: (event) => events.push(event) })).toBe(0);
    expect(events).toMatchObject([
      { type: 'call_start', tool: 'hooked', args: { n: 0 } },
      { type: 'hook_error', stage: 'before', message: 'bad hook' },
      { type: 'call_end', status: 'ok', output: 0 },
    ]);
  });

  it('survives a listener that throws or rejects', async () => {
    const throwing = toolbox({ onEvent: () => JSON.parse('{') });
    expect(await throwing.call('add', { a: 1 }, { onEvent: () => Promise.reject(new Error('no')) })).toBe(2);
  });
});

describe('limits', () => {
  const deepText = '['.repeat(10_000) + ']'.repeat(10_000);
  const cycle: unknown[] = [];
  cycle.push(cycle);

  it.each([
    ['deep text', () => `{"value":${deepText}}`],
    ['a deep value', () => ({ value: JSON.parse(deepText) })],
    ['a cycle', () => ({ value: cycle })],
    ['50 MB of text', () => `{"value":"${'x'.repeat(50e6)}"}`],
    ['a 50 MB value', () => ({ value: 'x'.repeat(50e6) })],
    ['12 MB in 4 million characters', () => ({ value: '€'.repeat(4e6) })],
  ])('refuses %s', async (_, args) => {
    await expect(box.call('echo', args())).rejects.toMatchObject({ code: 'limit_exceeded' });
  });

  it('can be set', async () => {
    const strict = toolbox({ limits: { maxArgumentBytes: 50, maxArgumentDepth: 2 } });
    const values = [[1], [[1]], 'x'.repeat(60)];
    const outcome = await strict.run(values.map((value) => ({ tool: 'echo', args: { value } })));
    expect(endings(outcome)).toEqual(['ok', 'limit_exceeded', 'limit_exceeded']);
  });

  it('keeps the error for a million bad elements under 2 kB', async () => {
    const { error } = (await box.run(calls(['sum', { numbers: Array(1e6).fill('x') }]))).calls[0];
    expect(error?.code).toBe('invalid_arguments');
    expect(Buffer.byteLength(JSON.stringify(error))).toBeLessThan(2000);
  });
});

it("does not report an inner call's code as that of the tool which made it", async () => {
  await expect(toolbox({ tools: [m.outer] }).call('outer')).rejects.toMatchObject({
    code: 'tool_failed',
    retryable: false,
    cause: { code: 'invalid_arguments' },
  });
});

describe('an option that comes too late', () => {
  it.each<object>([{ dryRun: true }, { grants: ['read'] }])('%j is refused on a turn', async (options) => {
    const box = toolbox({ tools: [m.erase], destructive: 'allow' });
    await expect(box.begin().run(calls('erase'), options)).rejects.toThrow('to begin()');
    expect((await box.begin(options).run(calls('erase'), options)).status).toBe('failed');
    expect(m.log).toEqual([]);
  });

  it('dryRun is refused on a resume, which can then be repeated', async () => {
    const box = toolbox({ tools: [m.erase] });
    const { id, interrupts } = await box.run(calls('erase'));
    const yes = { [interrupts[0].id]: true };
    await expect(box.resume(id, yes, { dryRun: true } as object)).rejects.toThrow('began as a real one');
    expect(m.log).toEqual([]);
    expect(endings(await box.resume(id, yes))).toEqual(['ok']);
  });
});

it('keeps an argument apart from a hidden parameter of the same name', async () => {
  const args = { context: { threadId: 'forged' } };
  const box = new Toolbox({ tools: [m.open] });
  expect(await box.call('open', args, { threadId: 'real' })).toEqual({ all: args, threadId: 'real' });
});
