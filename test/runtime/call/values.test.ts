import { createServer } from 'node:http';
import { Agent, Toolbox } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, preamble, serialisingStore } from '../support.js';

const { module: m } = await compile(
  `${preamble}
import type { JsonForm } from 'toolwright';
import Stripe from 'stripe';
class Card { constructor(readonly number: string) {} toJSON() { return { number: this.number.slice(-2) }; } }
type Row = { id: bigint; scan: Uint8Array; card: Card; /** @format date */ due: Date; error: Error };
export const row = toolify((): Row => ({
  id: 2n ** 70n, scan: new Uint8Array([1, 2]), card: new Card('4242'), due: new Date('2030-05-06T07:00Z'), error: new Error('late'),
}));
export const useRow = toolify((given: { id: bigint; scan: Uint8Array; card: JsonForm<Card>; error: Error }) => void log.push(given),
  { use: [dependsOnTool(row, 'given')] });
export const erase = toolify((id: bigint, proof: Uint8Array) => void log.push([id, proof]), { destructive: true });
export const pick = toolify((id: number, /** @integer */ page?: number) => id);
export const measure = toolify((text: \`x:\${string}\`) => text.length);

type Parcel = { id: string; state: 'sent' };
const drifted = (): Parcel => JSON.parse('{"id":"p_1","state":"held","route":"internal"}');
export const ship = toolify(() => drifted(), { permissions: ['write'] });
export const track = toolify((parcel: Parcel) => 1, { use: [dependsOnTool(ship, 'parcel')] });
export const recall = toolify((id: string) => 1, { use: [requiresProducerReference('id', ship)] });
export const peek = toolify(() => drifted(), { withhold: true });
export const brief = toolify(() => drifted(), { toModelOutput: ({ state }) => state });
export const profile = toolify(() => ({ name: 'Ada', token: 't' }),
  { use: [toolOutput({ type: 'object', properties: { name: { type: 'string' } }, additionalProperties: false })] });
export const fail = toolify((isPrivate: boolean): void => {
  const cause = new AggregateError([new Error('refused'), new Error('unreachable')]);
  throw isPrivate ? new ToolError('tool_failed', 'Try later.', { cause }) : new Error('fetch failed', { cause });
});
export const prices = toolify((port: number) =>
  new Stripe('sk_test', { host: '127.0.0.1', port, protocol: 'http', telemetry: false }).prices.list());
@toolset export class Notes {
  @toolify search() {}
  @toolify({ permissions: ['write'] }) remove() {}
}`,
  ['stripe'],
);

const boxOf = (...names: string[]) => new Toolbox({ tools: names.map((name) => m[name]) });

describe('values that JSON lacks', () => {
  it('reach the host as JSON, and a consumer as it declares them', async () => {
    const outcome = await boxOf('row', 'useRow').run(calls('row', 'useRow'));
    const shared = { card: { number: '42' }, error: { name: 'Error', message: 'late' } };
    expect(outcome.calls[0].output).toEqual({
      ...shared,
      id: String(2n ** 70n),
      scan: 'AQI=',
      due: new Date('2030-05-06'),
    });
    expect(m.log.pop()).toMatchObject({ ...shared, id: 2n ** 70n, scan: new Uint8Array([1, 2]) });
  });

  it('reach a model as their schema says', async () => {
    const model = scriptedModel([{ calls: [{ tool: 'row' }] }, { text: 'Done.' }]);
    await new Agent({ model, tools: [m.row] }).invoke('Read it.');
    expect(JSON.stringify(model.requests[1].prompt.at(-1))).toContain(
      '"scan":"AQI=","card":{"number":"42"},"due":"2030-05-06"',
    );
  });

  it('survive a pause as arguments', async () => {
    const { store } = serialisingStore();
    const open = () => new Toolbox({ tools: [m.erase], store, destructive: 'ask' });
    const paused = await open().run(calls(['erase', '{"id":9007199254740993,"proof":"/w=="}']));
    expect(endings(await open().resume(paused.id, answers(paused, true)))).toEqual(['ok']);
    expect(m.log.pop()).toEqual([9007199254740993n, new Uint8Array([255])]);
  });

  it("come from Stripe's client without its HTTP response", async () => {
    const unset =
      'custom_unit_amount lookup_key nickname recurring tax_behavior tiers_mode transform_quantity unit_amount';
    const price = {
      id: 'price_1',
      object: 'price',
      active: true,
      billing_scheme: 'per_unit',
      created: 1,
      currency: 'eur',
      livemode: false,
      metadata: {},
      product: 'prod_1',
      type: 'one_time',
      unit_amount_decimal: '0.5',
      ...Object.fromEntries(unset.split(' ').map((name) => [name, null])),
    };
    const list = { object: 'list', data: [price], has_more: false, url: '/v1/prices' };
    const server = createServer((_, response) => response.end(JSON.stringify(list)));
    onTestFinished(() => server.close().closeAllConnections());
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    expect(await boxOf('prices').call('prices', { port: server.address().port })).toEqual(list);
  });
});

it('refuses an integer that was or would be rounded, and no long text', async () => {
  const outcome = await boxOf('pick', 'measure').run(
    calls(
      ['pick', '{"id":9007199254740993}'],
      ['pick', { id: 1, page: 2 ** 53 }],
      ['pick', { id: 1e300 }],
      ['measure', { text: `x:€${'-'.repeat(9e6)}` }],
    ),
  );
  expect(endings(outcome)).toEqual(['invalid_arguments', 'invalid_arguments', 'ok', 'ok']);
});

it("does not round an integer in a model's own text either", async () => {
  const model = scriptedModel([
    { calls: [{ tool: 'pick', args: '{"id":9007199254740993}' }] },
    { text: 'Done.' },
  ]);
  await new Agent({ model, tools: [m.pick] }).invoke('Pick it.');
  expect(JSON.stringify(model.requests[1].prompt.at(-1))).toContain('too large for a number');
});

describe('a result that does not fit', () => {
  const fields = { id: 'p_1', state: 'held' };

  it('tells of its declared fields and of the write, and feeds nothing', async () => {
    const box = boxOf('ship', 'track', 'recall');
    const { calls: ended } = await box.run(calls('ship', 'track', ['recall', { id: 'p_1' }]));
    expect(ended.map(({ status }) => status)).toEqual(['error', 'error', 'error']);
    expect(ended[0]).toMatchObject({ output: fields, error: { code: 'invalid_output' } });
    expect(ended[0].error.message).toMatch(
      /took effect[^]*state: expected "sent"\n.*\{"id":"p_1","state":"held"\}$/,
    );
    await expect(box.call('ship')).rejects.toMatchObject({ output: fields });
  });

  it('shows a model no more than a success would', async () => {
    const { calls: ended } = await boxOf('peek', 'brief').run(calls('peek', 'brief'));
    expect(ended.map(({ output }) => output)).toEqual([fields, fields]);
    expect(ended[0].error.message).toMatch(/changed nothing[^]*expected "sent"$/);
    expect(ended[1].error.message).toMatch(/fields: "held"$/);
  });
});

it('drops what the schema of toolOutput forbids', async () => {
  expect(await boxOf('profile').call('profile')).toEqual({ name: 'Ada' });
});

it('gives the causes of an error, unless it is a ToolError', async () => {
  const outcome = await boxOf('fail').run(
    calls(['fail', { isPrivate: false }], ['fail', { isPrivate: true }]),
  );
  expect(outcome.calls.map(({ error }) => error.message)).toEqual([
    'fetch failed: refused: unreachable',
    'Try later.',
  ]);
});

it('names the nearest tool that the caller may use', async () => {
  const box = new Toolbox({ tools: [new m.Notes(), m.pick] });
  const outcome = await box.run(calls('search', 'notes.serach', 'functions.pick', 'remove', 'weather'), {
    grants: ['read'],
  });
  expect(outcome.calls.map(({ error }) => /Did you mean (.*)\?/.exec(error.message)?.[1])).toEqual([
    'NOTES_search',
    'NOTES_search',
    'pick',
    undefined,
    undefined,
  ]);
});
