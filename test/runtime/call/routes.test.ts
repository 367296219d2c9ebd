// A lone call takes the kernel alone, unless it must be recorded. A durable store records every call, so the same call on
// one takes the engine. Nothing that a host can see may differ.

import fc from 'fast-check';
import { memoryStore, Toolbox } from 'toolwright';
import { expect, it, vi } from 'vitest';
import { compile } from '../../support/compile.js';
import { preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
type Mood = 'echo' | 'throw' | 'refuse' | 'drift' | 'abort';
export const hooks = { abort: () => {} };
async function work(mood: Mood, text: string, context: ToolContext, key?: string): Promise<{ text: string; at: Date }> {
  context.progress({ message: text + key });
  if (mood === 'throw') throw new Error(text + key, { cause: new Error(key) });
  if (mood === 'refuse') throw new ToolError('timeout', text, { retryable: true });
  if (mood === 'abort') { hooks.abort(); await null; }
  const { callId, threadId, dryRun, locals } = context;
  return { text: mood === 'drift' ? (7 as never) : JSON.stringify([text, key, callId, threadId, dryRun, locals]), at: new Date(0) };
}
const hook = (payload: unknown) => void log.push(payload);
const read = toolify(work, { name: 'read', permissions: ['read'], use: [dependsOnPrivateData('key', 'key')] });
const write = toolify(work, { name: 'write', permissions: ['write'], beforeExecute: hook, afterExecute: hook });
const keyed = toolify((mood: Mood, text: string, key: string) => text + key, { use: [dependsOnPrivateData('key', 'key')] });
const hidden = toolify((mood: Mood, text: string) => text, { withhold: true, toModelOutput: () => 'shaped' });
const login = toolify((/** @format password */ password: string) => 1, { use: [dependsOnInterrupt('password')] });
export const tools = [read, write, keyed, hidden, login];
`);

const [SHARED, OWN, PASSWORD] = ['shared-key-1234', 'own-key-5678', 'typed-pw-9012'];
const maybe = (value) => fc.constantFrom(undefined, value);
const scenario = fc.record({
  tool: fc.constantFrom('read', 'read', 'write', 'keyed', 'hidden', 'raed', SHARED),
  args: fc.record({
    mood: fc.constantFrom('echo', 'echo', 'throw', 'refuse', 'drift', 'abort', 3),
    text: fc.constantFrom('a', SHARED, OWN, PASSWORD, '{{private:key}}'),
  }),
  shared: maybe({ key: SHARED }),
  options: fc.record({
    privateData: maybe({ key: OWN }),
    threadId: maybe('t'),
    dryRun: maybe(true),
    grants: maybe(['read']),
    locals: maybe({ user: 1 }),
  }),
  signal: fc.constantFrom('none', 'live', 'aborted'),
});

async function observe({ tool, args, shared, options, signal }, durable: boolean) {
  const seen: unknown[] = [];
  const store = { ...memoryStore(), durable };
  const onEvent = (event) => seen.push({ ...event, runId: typeof event.runId, cause: event.cause?.message });
  const middleware = [(call, next) => (seen.push(call), next())];
  const box = new Toolbox({
    tools: m.tools,
    store,
    privateData: shared,
    onEvent,
    middleware,
    onInterrupt: () => PASSWORD,
  });
  await box.call('login', {}, { threadId: 't' });
  seen.length = m.log.length = 0;
  const create = vi.spyOn(store, 'create');
  const controller = new AbortController();
  m.hooks.abort = () => controller.abort();
  if (signal === 'aborted') controller.abort();
  const outcome = await box
    .call(tool, args, { ...options, onEvent, signal: signal === 'none' ? undefined : controller.signal })
    .catch(({ code, message, retryable, output, cause }) => ({
      code,
      message,
      retryable,
      output,
      cause: cause?.message,
    }));
  await new Promise((resolve) => setImmediate(resolve));
  return { hasRun: create.mock.calls.length > 0, all: { outcome, seen, hooks: [...m.log] } };
}

it('gives equal outcomes, events and hooks on both routes', async () => {
  const codes = new Set<string>();
  const property = fc.asyncProperty(scenario, async (given) => {
    const [plain, recorded] = [await observe(given, false), await observe(given, true)];
    expect(recorded.hasRun).toBe(true);
    expect(plain.all).toEqual(recorded.all);
    if (given.options.threadId) expect(JSON.stringify(plain.all)).not.toContain(PASSWORD);
    if (given.options.threadId && !plain.hasRun) codes.add(plain.all.outcome.code ?? 'ok');
  });
  await fc.assert(property, { seed: 24, numRuns: 600 });
  const expected = [
    'ok',
    'tool_failed',
    'timeout',
    'aborted',
    'invalid_output',
    'invalid_arguments',
    'unknown_tool',
    'private_data_missing',
  ];
  expect([...codes]).toEqual(expect.arrayContaining(expected));
});
