import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { Toolbox } from 'toolwright';
import { dynamicTool } from 'toolwright/dynamic';
import { expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { NEW, OLD, open, textOf } from './connect.js';

const { module: m, manifest } = await compile(`
import { dependsOnTool, toolify } from 'toolwright';
type Price = { plan: 'monthly'; cents: number } | { plan: 'hourly'; rate: number };
interface Tree { children: Tree[] }
export const price = toolify((): Price => ({ plan: 'monthly', cents: 1000 }));
export const tree = toolify((): Tree => ({ children: [{ children: [] }] }));
export const both = toolify((price: Price, tree: Tree) => price.plan + tree.children.length,
  { use: [dependsOnTool(() => price, 'price'), dependsOnTool(() => tree, 'tree')] });
export const pin = toolify((stops: [string, number][], note?: string) => stops.join() + (note ?? ''),
  { mcpMeta: { ui: { resourceUri: 'ui://map' } } });`);

async function serve(tools, version = NEW, options = {}) {
  const peer = await open(new Toolbox({ tools }), 'stdio', version, undefined, options);
  return { ...peer, listed: (await peer.client.listTools()).tools };
}

// The client has read the list, so it holds each result to the published schema.
test.each([OLD, NEW])('on %s a union of objects or a recursive object is never wrapped', async (version) => {
  for (const consumers of [[], [m.both]]) {
    const { call, listed } = await serve([m.price, m.tree, ...consumers], version);
    const handle = consumers[0] && { result_handle: expect.any(String) };
    expect(listed.slice(0, 2).map(({ outputSchema }) => outputSchema.type)).toEqual(['object', 'object']);
    expect((await call('price')).structuredContent).toEqual({ plan: 'monthly', cents: 1000, ...handle });
    expect((await call('tree')).structuredContent).toEqual({ children: [{ children: [] }], ...handle });
  }
});

test('a tuple parameter can be read under draft 7, and is still checked in full', async () => {
  const stops = { items: { prefixItems: [{ type: 'string' }, { type: 'number' }], items: false } };
  const foreign = dynamicTool({ name: 'foreign', inputSchema: { properties: { stops } }, execute() {} });
  const { call, listed } = await serve([m.pin, foreign]);
  const judges = [Ajv, Ajv2020].map((Judge) => new Judge({ strict: false }));
  for (const validate of judges.flatMap((judge) =>
    listed.map(({ inputSchema }) => judge.compile(inputSchema)),
  )) {
    expect([validate({ stops: [['a', 1]] }), validate({ stops: [['a', 1, 2]] })]).toEqual([true, false]);
  }
  expect(textOf(await call('pin', { stops: [[1, 'a']] }))).toMatch(/^invalid_arguments/);
});

test("mcpMeta is in the manifest, and is the tool's _meta", async () => {
  const meta = { ui: { resourceUri: 'ui://map' } };
  expect(manifest.tools.find(({ name }) => name === 'pin').mcpMeta).toEqual(meta);
  expect((await serve([m.pin, m.price])).listed.map(({ _meta }) => _meta)).toEqual([meta, undefined]);
});

test("target lists a provider's dialect, and takes calls that are written in it", async () => {
  const openai = await serve([m.pin], NEW, { target: 'openai' });
  expect(openai.listed[0].inputSchema.required).toEqual(['stops', 'note']);
  expect(textOf(await openai.call('pin', { stops: [['a', 1]], note: null }))).toBe('a,1');

  const inputSchema = { properties: { 'page[size]': { type: 'number' } } };
  const odd = dynamicTool({ name: '3d', inputSchema, permissions: ['read'], execute: (args) => args });
  for (const target of ['anthropic', 'gemini']) {
    const { call, listed } = await serve([odd], NEW, { target });
    const [key] = Object.keys(listed[0].inputSchema.properties);
    expect([listed[0].name, key]).not.toEqual(['3d', 'page[size]']);
    expect((await call(listed[0].name, { [key]: 2 })).structuredContent).toEqual({ 'page[size]': 2 });
  }
  await expect(serve([], NEW, { target: 'claude' })).rejects.toThrow('target must be one of');
});
