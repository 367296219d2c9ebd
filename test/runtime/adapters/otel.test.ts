import { context, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from '@opentelemetry/sdk-trace-base';
import { Agent, Swarm, Toolbox } from 'toolwright';
import { dynamicTool, importTools } from 'toolwright/dynamic';
import { traceEvents } from 'toolwright/otel';
import { scriptedModel } from 'toolwright/testing';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { compileDesk, lookup, quote, refund, SECRET } from './desk.js';
import { NEW, OLD, open } from './mcp/connect.js';
import { call, compileSamples } from './samples.js';

const exporter = new InMemorySpanExporter();
const provider = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] });
trace.setGlobalTracerProvider(provider);
context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());

let openDesk, openSamples;
beforeAll(async () => {
  [openDesk, openSamples] = await Promise.all([compileDesk(), compileSamples()]);
});
beforeEach(() => exporter.reset());

const spans = () => exporter.getFinishedSpans();
const named = (name: string) => spans().find((span) => span.name === name)!;
const exported = () =>
  JSON.stringify(spans().map(({ name, attributes, status, events }) => [name, attributes, status, events]));

/** Each span as `parent > name`, in the order that they ended. */
function tree() {
  const names = new Map(spans().map((span) => [span.spanContext().spanId, span.name]));
  return spans().map(
    ({ name, parentSpanContext }) => `${names.get(parentSpanContext?.spanId) ?? ''} > ${name}`,
  );
}

test.each([OLD, NEW])(
  'a trace goes on across MCP %s, from an imported tool to the served one',
  async (version) => {
    const tools = [
      dynamicTool({ name: 'echo', inputSchema: {}, permissions: ['read'], execute: () => 'ok' }),
    ];
    const peer = await open(new Toolbox({ tools, onEvent: traceEvents() }), 'HTTP', version);
    const imported = await importTools(peer.client, { trusted: true, prefix: 'far' });
    await new Toolbox({ tools: imported, onEvent: traceEvents() }).call('far_echo');
    expect(tree()).toEqual(['execute_tool far_echo > execute_tool echo', ' > execute_tool far_echo']);
    expect(spans()[0].parentSpanContext!.isRemote).toBe(true);

    await peer.client.callTool({ name: 'echo', _meta: { traceparent: 'nonsense' } });
    expect(spans()[2].parentSpanContext).toBeUndefined();
  },
);

const onInterrupt = (_prompt, { kind }) => (kind === 'approval' ? true : 'card');

test("each call is a span under the caller's, without content", async () => {
  const { box } = openDesk({ onEvent: traceEvents(), onInterrupt });
  const { id } = await provider
    .getTracer('app')
    .startActiveSpan('request', (span) => box.run([lookup, quote, refund]).finally(() => span.end()));
  expect(tree().toSorted()).toEqual([
    ' > request',
    'request > execute_tool BILLING_quote',
    'request > execute_tool BILLING_refund',
    'request > execute_tool ORDERS_lookup',
    'request > execute_tool refund_policy',
  ]);
  expect(named('execute_tool ORDERS_lookup').attributes).toEqual({
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'ORDERS_lookup',
    'gen_ai.tool.call.id': 'ORDERS_lookup#1',
    'gen_ai.tool.type': 'function',
    'toolwright.run.id': id,
    'toolwright.call.status': 'ok',
  });
  expect(named('request').events.map(({ attributes }) => attributes!['toolwright.interrupt.kind'])).toEqual([
    'input',
    'approval',
  ]);
});

test('captured content and errors are redacted', async () => {
  const { box } = openDesk({ onEvent: traceEvents({ captureContent: true }), onInterrupt });
  await box.run([lookup, quote, refund]);
  expect(named('execute_tool BILLING_refund').attributes['gen_ai.tool.call.result']).toContain(
    'key={{private:paymentsKey}}',
  );
  await box.run([{ ...lookup, args: { id: SECRET } }]);
  expect(spans().at(-1)).toMatchObject({
    attributes: {
      'gen_ai.tool.call.arguments': '{"id":"{{private:paymentsKey}}"}',
      'error.type': 'tool_failed',
    },
    status: { code: SpanStatusCode.ERROR, message: expect.stringContaining('{{private:paymentsKey}}') },
  });
  expect(exported()).not.toContain(SECRET);
});

test('a call that never starts has a span too, from the given tracer', async () => {
  const { box } = openDesk({ grants: ['read'] });
  await box.run([refund], { onEvent: traceEvents({ tracer: provider.getTracer('desk') }) });
  expect(spans()).toMatchObject([
    { instrumentationScope: { name: 'desk' }, attributes: { 'error.type': 'permission_denied' } },
  ]);
});

test("an agent's steps and calls are spans under its own", async () => {
  const script = scriptedModel([
    { calls: [call('stat', { tags: [] })], usage: { inputTokens: 12, outputTokens: 3 } },
    { text: 'Done.' },
  ]);
  const model = { ...script, provider: 'google.generative-ai', modelId: 'small' };
  const agent = new Agent({ name: 'clerk', model, tools: [openSamples().files], onEvent: traceEvents() });
  await agent.invoke('Go.', { threadId: 'case-1' });
  expect(tree()).toEqual([
    'invoke_agent clerk > chat small',
    'invoke_agent clerk > execute_tool FILES_stat',
    'invoke_agent clerk > chat small',
    ' > invoke_agent clerk',
  ]);
  expect(spans()[0]).toMatchObject({
    kind: SpanKind.CLIENT,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'gcp.gemini',
      'gen_ai.request.model': 'small',
      'gen_ai.conversation.id': 'case-1',
      'gen_ai.usage.input_tokens': 12,
      'gen_ai.usage.output_tokens': 3,
      'gen_ai.response.finish_reasons': ['tool_calls'],
    },
  });
});

test("a model's failure marks its step and its agent, redacted", async () => {
  const model = scriptedModel([() => Promise.reject(new Error(`Bad key ${SECRET}`))]);
  const agent = new Agent({
    model,
    privateData: { key: SECRET },
    maxRetries: 0,
    onEvent: traceEvents({ captureContent: true }),
  });
  await expect(agent.invoke('Go.')).rejects.toThrow('Bad key');
  expect(spans().map(({ attributes }) => attributes['error.type'])).toEqual(['model_error', 'model_error']);
  expect(exported()).toContain('Bad key {{private:key}}');
  expect(exported()).not.toContain(SECRET);
});

test("a swarm's member is nested in its call, and a pause leaves no span open", async () => {
  const tools = [openSamples().files];
  const member = new Agent({
    name: 'clerk',
    tools,
    model: scriptedModel([{ calls: [call('remove', { path: 'a' })] }, { text: 'Removed.' }]),
  });
  const model = scriptedModel([
    { calls: [{ tool: 'clerk', args: { prompt: 'Remove a.' } }] },
    { text: 'Done.' },
  ]);
  const swarm = new Swarm({ name: 'team', agents: [member], model, onEvent: traceEvents() });

  const paused = await swarm.invoke('Go.');
  expect(tree().filter((line) => !line.includes('> chat'))).toEqual([
    'execute_tool clerk > invoke_agent clerk',
    'invoke_agent team > execute_tool clerk',
    ' > invoke_agent team',
  ]);
  expect(named('invoke_agent team').attributes['toolwright.stop_reason']).toBe('paused');

  exporter.reset();
  await swarm.resume(paused.id, { [paused.interrupts[0].id]: true });
  expect(tree()).toContain('invoke_agent clerk > execute_tool FILES_remove');
  expect(tree()).toContain('invoke_agent team > invoke_agent clerk');
});

test('calls that share an id each get their span', async () => {
  const { box } = openSamples({ onEvent: traceEvents({ captureContent: true }) });
  const calls = [call('stat', { tags: ['a'] }), { tool: 'ping-all' }, call('stat', { tags: ['b'] })];
  await box.run(calls.map((one) => ({ ...one, id: 'call_0' })));
  const content = spans().map(({ name, attributes }) => [
    name,
    attributes['gen_ai.tool.call.arguments'],
    attributes['gen_ai.tool.call.result'],
  ]);
  expect(content).toEqual([
    ['execute_tool FILES_stat', '{"tags":["a"]}', '{"type":"image","tags":["a"]}'],
    ['execute_tool ping-all', '{}', undefined],
    ['execute_tool FILES_stat', '{"tags":["b"]}', '{"type":"image","tags":["b"]}'],
  ]);
});

test("a call's span is the active one in its body, also behind another listener", async () => {
  const { module } = await compile(`import { toolify } from 'toolwright';
    export const hooks = { inside() {} };
    export const work = toolify(async () => { await Promise.resolve(); hooks.inside(); });`);
  module.hooks.inside = () => provider.getTracer('app').startSpan('query').end();
  const record = traceEvents();
  await new Toolbox({ tools: [module.work], onEvent: (event) => record(event) }).call('work');
  expect(tree()).toEqual(['execute_tool work > query', ' > execute_tool work']);
});

test('without captureContent, no span holds the text of an error', async () => {
  const { box } = openDesk({ onEvent: traceEvents() });
  await box.run([{ ...lookup, args: { id: 'pat-77' } }]);
  const model = scriptedModel([() => Promise.reject(new Error('Refused pat-77'))]);
  await expect(new Agent({ model, onEvent: traceEvents() }).invoke('Go.')).rejects.toThrow('pat-77');
  expect(spans().map(({ attributes }) => attributes['error.type'])).toEqual([
    'tool_failed',
    'model_error',
    'model_error',
  ]);
  expect(exported()).not.toContain('pat-77');
});
