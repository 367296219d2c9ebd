import { Agent, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { beforeEach, describe, expect, it } from 'vitest';
import { coreOf, definitionsOf } from '../../../dist/runtime/run/index.js';
import { compile } from '../../support/compile.js';
import { calls, endings, preamble, serialisingStore } from '../support.js';

const { module: m } = await compile(`${preamble}
export const state = { down: false, version: 0 };
interface Order { id: string; version: number; placed: Date; lines: string[] }
const lookup = toolify(async function lookup(id: string): Promise<Order> {
  if (state.down || id === 'bad') throw new Error('no such order');
  return { id, version: ++state.version, placed: new Date(0), lines: ['a'] };
});
/** Ship the order. */
const ship = toolify(function ship(order: Order) { order.lines.push('shipped'); return order; },
  { use: [dependsOnTool(lookup, 'order')] });
const compare = toolify(function compare(a: Order, b: Order) { return a.id + b.id; },
  { use: [dependsOnTool(lookup, 'a'), dependsOnTool(lookup, 'b')] });
const recall = toolify(function recall(order: Order) { return order; },
  { use: [dependsOnTool('lookup', 'order', { resultScope: 'conversation' })] });
const rate = toolify(function rate() { log.push('rate'); return 2; });
const price = toolify(function price(rate: number) { return rate * 10; }, { use: [dependsOnTool(rate, 'rate')] });
const total = toolify(function total(price: number, rate: number) { return price + rate; },
  { use: [dependsOnTool(price, 'price'), dependsOnTool(rate, 'rate')] });
const label = toolify(function label(order: Order) { return order.id; }, { use: [dependsOnTool(lookup, 'order')] });
const print = toolify(function print(label: string) { return label; }, { use: [dependsOnTool(label, 'label')] });
const reserve = toolify(function reserve() { return 1; }, { permissions: ['write'] });
const pack = toolify(function pack(slot: number) { return slot; }, { use: [dependsOnTool(reserve, 'slot')] });

const draft = toolify(function draft(text: string) { return text; });
function publishText(/** @minLength 3 */ text: string) {
  if (text === 'rude') throw new ToolValidationError('Be polite.');
  return text;
}
const publish = toolify(publishText, { name: 'publish',
  use: [dependsOnTool(draft, 'text', { revisionPolicy: 'on_validation_error' })] });
const post = toolify(publishText, { name: 'post', use: [dependsOnTool(draft, 'text')] });

const compose = toolify(function compose(title: string) { return { ref: 'doc:' + title, meta: { title } }; });
const place = toolify(function place(block: { content?: unknown }) { return 'placed'; },
  { use: [requiresProducerReference('block.content', compose)] });
const placeAll = toolify(function placeAll(blocks: { content: string }[]) { return blocks.length; },
  { use: [requiresProducerReference('blocks[].content', compose, { from: 'ref' })] });
const brief = toolify(function brief(notes: string) { return notes; }, { use: [dependsOnAgent('scout', 'notes')] });
const book = toolify(function book(order: Order) { return order.id; }, { permissions: ['write'], use: [dependsOnTool(lookup, 'order')] });
export const tools = [book, lookup, ship, compare, recall, rate, price, total, label, print, reserve, pack, draft, publish,
  post, compose, place, placeAll, brief];
`);

const toolbox = (options = {}) => new Toolbox({ tools: m.tools, ...options });
const box = toolbox();
const lookup = (id: string): [string, unknown] => ['lookup', { id }];
beforeEach(() => {
  m.log.length = 0;
  Object.assign(m.state, { down: false, version: 0 });
});

describe('dependsOnTool', () => {
  it('injects a copy of a result from the same turn, in any order', async () => {
    const outcome = await box.run(calls('ship', 'ship', lookup('7')));
    const shipped = { id: '7', version: 1, placed: new Date(0), lines: ['a', 'shipped'] };
    expect(outcome.calls.map((call) => call.output)).toEqual([
      shipped,
      shipped,
      { ...shipped, lines: ['a'] },
    ]);
  });

  it('shares results between the turns of an invocation, and not beyond', async () => {
    const invocation = box.begin();
    await invocation.run(calls(lookup('7')));
    expect(endings(await invocation.run(calls('ship')))).toEqual(['ok']);
    const [alone] = (await box.run(calls('ship'))).calls;
    expect(alone.error).toMatchObject({
      code: 'dependency_missing',
      message: expect.stringContaining('lookup'),
    });
  });

  it('lets turns that start together see each other', async () => {
    const invocation = box.begin();
    const outcomes = await Promise.all([invocation.run(calls('ship')), invocation.run(calls(lookup('7')))]);
    expect(outcomes.map(endings)).toEqual([['ok'], ['ok']]);
  });

  it('refuses a caller who supplies the injected argument', async () => {
    await expect(box.call('price', { rate: 0 })).rejects.toMatchObject({ code: 'invalid_arguments' });
    expect(m.log).toEqual([]);
  });

  it('adds a read-only producer that needs no input, once, after the requested calls', async () => {
    const invocation = box.begin();
    const outcome = await invocation.run(calls('total'));
    expect(outcome.calls.map((call) => [call.tool, call.output])).toEqual([
      ['total', 22],
      ['price', 20],
      ['rate', 2],
    ]);
    await invocation.run(calls('price'));
    expect(m.log).toEqual(['rate']);
    expect(endings(await box.run(calls('pack')))).toEqual(['dependency_missing']);
  });

  it('adds a producer again if the first could not start', async () => {
    const invocation = box.begin();
    expect(endings(await invocation.run(calls('print')))).toEqual([
      'dependency_failed',
      'dependency_missing',
    ]);
    expect((await invocation.run(calls('print', lookup('7')))).calls[0].output).toBe('7');
  });

  it('takes the newest of equal calls, even if it failed', async () => {
    const invocation = box.begin();
    await invocation.run(calls(lookup('7')));
    expect((await invocation.run(calls('ship', lookup('7')))).calls[0].output).toMatchObject({ version: 2 });
    m.state.down = true;
    expect(endings(await invocation.run(calls('ship', lookup('7'))))).toEqual([
      'dependency_failed',
      'tool_failed',
    ]);
  });

  it('never guesses between results, and takes a handle', async () => {
    const invocation = box.begin();
    const { error } = (await invocation.run(calls('label', lookup('7'), lookup('8')))).calls[0];
    expect(error?.code).toBe('dependency_ambiguous');
    expect(error?.message).toContain('lookup#1 {"id":"7"}, lookup#2 {"id":"8"}');
    const picked = await invocation.run([
      { tool: 'label', useResults: ['lookup#2'] },
      { tool: 'label', args: { use_results: ['lookup#1'] } },
      { tool: 'compare', useResults: ['lookup#2', 'lookup#1'] },
      { tool: 'label', useResults: ['lookup#3'] },
      { tool: 'label', useResults: ['lookup#1', 'rate#1'] },
      { tool: 'label', args: { use_results: 1 } },
    ]);
    expect(picked.calls.map((call) => call.output ?? call.error?.code)).toEqual([
      '8',
      '7',
      '87',
      'dependency_missing',
      'dependency_missing',
      'invalid_arguments',
    ]);
  });

  it('forgets a failure that the planner corrected, but not one that came after a success', async () => {
    const invocation = box.begin();
    await invocation.run(calls(lookup('bad')));
    expect(endings(await invocation.run(calls('label', lookup('7'))))[0]).toBe('ok');
    expect(endings(await invocation.run(calls('label', lookup('bad'))))[0]).toBe('dependency_ambiguous');
  });
});

describe('a call that names its inputs', () => {
  const run = async (tool: string, args: object) => (await box.run([{ tool, args }])).calls;

  it('has its producers called, along a chain and also from JSON text', async () => {
    expect((await run('print', { label: { order: { id: '7' } } }))[0].output).toBe('7');
    expect((await run('print', { label: '{"order":{"id":"8"}}' }))[0].output).toBe('8');
  });

  it('makes equal calls once within it, and anew for another call', async () => {
    const [a, b] = [{ id: '7' }, { id: '8' }];
    expect((await run('compare', { a, b })).map(({ output }) => output?.id ?? output)).toEqual([
      '78',
      '7',
      '8',
    ]);
    expect(await run('compare', { a, b: a })).toHaveLength(2);
    const { calls: ended } = await box.run(calls(['ship', { order: a }], ['ship', { order: a }]));
    expect(ended.slice(0, 2).map(({ output }) => output.version)).toEqual([4, 5]);
  });

  it('takes handles, also beside arguments', async () => {
    const { calls: ended } = await box.run(
      calls(['compare', { a: 'lookup#1', b: { id: '8' } }], lookup('7')),
    );
    expect(ended[0].output).toBe('78');
  });

  it.each([
    ['ship', { order: { id: '7', version: 9, placed: new Date(0), lines: [] } }],
    ['ship', { order: '7' }],
    ['ship', { order: 'rate#1' }],
    ['print', { label: { order: { id: 7, more: true } } }],
    ['pack', { slot: {} }],
  ])('cannot give %s the value itself, or arguments for a write: %j', async (tool, args) => {
    expect(await run(tool, args)).toMatchObject([{ error: { code: 'invalid_arguments' } }]);
  });

  it('hears the first cause of a failure, and is held to the grants', async () => {
    expect((await run('print', { label: { order: { id: 'bad' } } }))[0].error!.message).toContain(
      'no such order',
    );
    const [denied] = (await box.run(calls(['book', { order: { id: '7' } }]), { grants: ['write'] })).calls;
    expect(denied.error!.message).toContain('permission_denied');
    expect(m.state.version).toBe(0);
  });

  it('gives no other call its result, but makes another result ambiguous', async () => {
    expect((await run('compare', { a: { id: '7' } }))[0].error!.code).toBe('dependency_missing');
    const invocation = box.begin();
    await invocation.run(calls(['label', { order: { id: '7' } }]));
    expect(endings(await invocation.run(calls('ship')))).toEqual(['dependency_missing']);
    expect(endings(await invocation.run(calls('ship', lookup('8'))))[0]).toBe('dependency_ambiguous');
  });

  it('tells equal arguments apart by the results that they were given', async () => {
    const labels = ['7', '8'].map((id): [string, unknown] => ['label', { order: { id } }]);
    const [{ error }] = (await box.run(calls('print', ...labels))).calls;
    expect(error!.message).toContain('label#1 {"order":{"id":"7"}}, label#2 {"order":{"id":"8"}}');
  });

  it('has its references checked against the results that it names', async () => {
    const titles = ['a', 'b'].map((title): [string, unknown] => ['compose', { title }]);
    const place = (handle: string) => ({
      tool: 'place',
      args: { block: { content: 'doc:a' } },
      useResults: [handle],
    });
    const outcome = await box.run([place('compose#1'), place('compose#2'), ...calls(...titles)]);
    expect(endings(outcome).slice(0, 2)).toEqual(['ok', 'invalid_reference']);
  });
});

describe("resultScope: 'conversation'", () => {
  const thread = { threadId: 't' };

  it('reuses a stored success of the same thread, on that edge only', async () => {
    const { store } = serialisingStore();
    await toolbox({ store }).run(calls(lookup('7')), thread);
    const later = toolbox({ store });
    const outcome = await later.run(calls('recall', 'ship'), thread);
    expect(endings(outcome)).toEqual(['ok', 'dependency_missing']);
    expect(outcome.calls[0].output).toMatchObject({ id: '7', placed: new Date(0) });
    expect(endings(await later.run(calls('recall'), { threadId: 'other' }))).toEqual(['dependency_missing']);
    expect(endings(await later.run(calls('recall')))).toEqual(['dependency_missing']);
  });

  it('takes the newest of equal calls, and does not fall back from a failed one', async () => {
    const box = toolbox();
    await box.run(calls(lookup('7')), thread);
    expect((await box.run(calls('recall', lookup('7')), thread)).calls[0].output).toMatchObject({
      version: 2,
    });
    m.state.down = true;
    expect(endings(await box.run(calls('recall', lookup('7')), thread))[0]).toBe('dependency_failed');
    expect(endings(await box.run(calls('recall'), thread))).toEqual(['dependency_missing']);
  });

  it('does not guess between the results of different invocations, nor which of them a handle means', async () => {
    const box = toolbox();
    await box.run(calls(lookup('7')), thread);
    expect(endings(await box.run(calls('recall', lookup('8')), thread))[0]).toBe('dependency_ambiguous');
    expect(endings(await box.run(calls('recall', ['recall', { order: 'lookup#1' }]), thread))).toEqual([
      'dependency_ambiguous',
      'dependency_ambiguous',
    ]);
  });

  it('keeps each handle that a model has seen until an equal call replaces it', async () => {
    const turn = (tool: string, args: object) => [{ calls: [{ tool, args }] }, { text: 'Done.' }];
    const [first, second] = ['lookup#1', 'lookup#2'].map((order) => turn('recall', { order }));
    const script = [turn('lookup', { id: '7' }), turn('lookup', { id: '8' }), first, second];
    script.push(turn('lookup', { id: '7' }), first, second);
    const tools = m.tools.filter(({ name }) => name !== 'brief');
    const agent = new Agent({ model: scriptedModel(script.flat()), tools });
    const got = [];
    for (const _ of script) got.push((await agent.invoke('Go.', thread)).calls[0]);
    expect(got.map(({ output, error }) => output?.id ?? error.code)).toEqual([
      '7',
      '8',
      '7',
      '8',
      '7',
      'dependency_missing',
      '8',
    ]);
  });

  it('takes the result that a thread of the last release holds, until a later call replaces it', async () => {
    const box = toolbox();
    const { hash } = box.tools.find(({ name }) => name === 'lookup')!;
    const json = { id: '7', version: 1, placed: new Date(0).toJSON(), lines: [] };
    await box.store.appendToThread(
      't',
      'latest:lookup',
      [{ hash, ok: true, handle: 'lookup#1', output: { json } }],
      1,
    );
    expect(await box.call('recall', {}, thread)).toMatchObject({ id: '7' });
    await box.call('lookup', { id: '8' }, thread);
    expect(await box.call('recall', {}, thread)).toMatchObject({ id: '8' });
  });

  it('does not guess between the results of one earlier invocation', async () => {
    const box = toolbox();
    await box.run(calls(lookup('7'), lookup('8')), thread);
    expect(endings(await box.run(calls('recall'), thread))).toEqual(['dependency_ambiguous']);
  });

  it('asks for a new result if a deploy has changed the type of the one that it kept', async () => {
    const { module: old } = await compile(`${preamble}
      const lookup = toolify(function lookup(id: string) { return { id }; });
      export const tools = [lookup, toolify(function recall(order: { id: string }) { return order; },
        { use: [dependsOnTool(lookup, 'order', { resultScope: 'conversation' })] })];`);
    const before = new Toolbox({ tools: old.tools });
    await before.run(calls(lookup('7')), thread);
    const outcome = await toolbox({ store: before.store }).run(calls('recall'), thread);
    expect(outcome.calls[0].error).toMatchObject({ code: 'dependency_failed', retryable: true });
    expect(outcome.calls[0].error!.message).toContain('Call lookup again');
  });
});

describe('revisionPolicy', () => {
  const attempt = async (invocation, consumer: string, text: string) =>
    (await invocation.run(calls(consumer, ['draft', { text }]))).calls[0];

  it('withdraws a rejected result from that consumer, and asks for another', async () => {
    const invocation = box.begin();
    const { error } = await attempt(invocation, 'publish', 'rude');
    expect(error).toMatchObject({
      retryable: true,
      message: expect.stringMatching(/Be polite.\nCall draft again/),
    });
    expect(endings(await invocation.run(calls('publish', 'post')))).toEqual([
      'dependency_missing',
      'tool_failed',
    ]);
    expect((await attempt(invocation, 'publish', 'kind')).output).toBe('kind');
  });

  it('asks twice at most, also for a broken constraint', async () => {
    const invocation = box.begin();
    const retryable = [];
    for (const text of ['a', 'b', 'c'])
      retryable.push((await attempt(invocation, 'publish', text)).error.retryable);
    expect(retryable).toEqual([true, true, false]);
  });

  it.each(['rude', 'a'])('is needed for the failure on "%s" to be retryable', async (text) => {
    expect((await attempt(box.begin(), 'post', text)).error.retryable).toBe(false);
  });
});

describe('requiresProducerReference', () => {
  const compose: [string, unknown] = ['compose', { title: 'a' }];
  const place = (content: unknown): [string, unknown] => ['place', { block: { content } }];

  it('accepts a result or a value inside one, after waiting for the producer', async () => {
    const whole = { meta: { title: 'a' }, ref: 'doc:a' };
    const outcome = await box.run(
      calls(place('doc:a'), place(whole), place(undefined), place('doc:b'), compose),
    );
    expect(endings(outcome)).toEqual(['ok', 'ok', 'ok', 'invalid_reference', 'ok']);
  });

  it('checks every element, and only against the path given as from', async () => {
    const all = (...contents: string[]): [string, unknown] => [
      'placeAll',
      { blocks: contents.map((content) => ({ content })) },
    ];
    expect(endings(await box.run(calls(compose, all('doc:a'), all('doc:a', 'a'))))).toEqual([
      'ok',
      'ok',
      'invalid_reference',
    ]);
  });

  it('accepts results of the same thread only', async () => {
    const box = toolbox();
    await box.run(calls(compose), { threadId: 't' });
    await box.run(calls(['compose', { title: 'b' }]), { threadId: 't' });
    expect(endings(await box.run(calls(place('doc:a')), { threadId: 't' }))).toEqual(['ok']);
    expect(endings(await box.run(calls(place('doc:a')), { threadId: 'u' }))).toEqual(['invalid_reference']);
  });
});

it('fails dependsOnAgent in a toolbox, which has no request to pass on', async () => {
  await expect(box.call('brief')).rejects.toThrow('only an Agent');
});

describe('what a model is told', () => {
  const core = coreOf(box);
  const named = (name: string) => definitionsOf(core).find((definition) => definition.name === name)!;

  it('offers each parameter that a producer fills, by arguments only if the producer can be repeated', () => {
    expect(named('placeAll').description).toBe('blocks[].content must be the ref of a result of compose.');
    expect(named('print').inputSchema.required).toEqual([]);
    expect(named('print').inputSchema.properties).toMatchObject({
      label: {
        anyOf: [
          { properties: { order: { anyOf: [{ required: ['id'] }, { type: 'string' }] } } },
          { type: 'string' },
        ],
      },
    });
    expect(named('pack').inputSchema.properties).toEqual({
      slot: { type: 'string', description: 'reserve result_handle' },
    });
    expect(named('ship').entry.inputSchema.properties).toEqual({});
    expect(named('lookup').inputSchema).toBe(named('lookup').entry.inputSchema);
  });

  it('holds granted tools only, and is stable', () => {
    expect(definitionsOf(core, ['write']).map(({ name }) => name)).toEqual(['book', 'reserve']);
    expect(definitionsOf(core)).toBe(definitionsOf(core));
  });
});
