import { PassThrough } from 'node:stream';
import { Client } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { RunContext } from '@openai/agents';
import { Agent, customize, Toolbox } from 'toolwright';
import { toAiTools } from 'toolwright/ai';
import { dynamicTool } from 'toolwright/dynamic';
import { serveStdio } from 'toolwright/mcp';
import { toAgentsTools } from 'toolwright/openai-agents';
import { toolSearch } from 'toolwright/search';
import { scriptedModel } from 'toolwright/testing';
import { describe, expect, it, onTestFinished } from 'vitest';
import { compile } from '../../support/compile.js';
import { answers, calls, endings, preamble } from '../support.js';

const { module: m } = await compile(`${preamble}
/** Run a query. */
export const query = toolify((/** @minLength 3 */ project: string, sql: string, since?: Date) => ({ project, sql, year: since?.getUTCFullYear() }));
export const drop = toolify((project?: string) => String(project), {
  destructive: true, use: [precondition('It is not live.', ({ project }) => project !== 'live')] });
export const count = toolify((rows: { project: string }) => rows.project, { use: [dependsOnTool(query, 'rows')] });
@toolset
export class Orders {
  constructor(readonly region: string) {}
  @toolify lookup(id: string, shop: string) { return [this.region, shop, id].join(); }
  @toolify @dependsOnTool(() => Orders.prototype.lookup, 'order') ship(order: string) { return order; }
}
@toolset
export class Billing {
  @toolify @dependsOnTool(() => Orders.prototype.lookup, 'order') bill(order: string) { return order; }
}
`);

const boxOf = (...tools: object[]) => new Toolbox({ tools });
const scoped = customize(m.query, {
  name: 'sql',
  description: ({ project }) => `Query ${project}.`,
  fixed: { project: ({ project }) => project },
  enabled: ({ isAdmin }) => isAdmin,
});
const admin = { project: 'fox', isAdmin: true };
const visitor = { project: 'fox', isAdmin: false };

describe('fixed arguments', () => {
  it('are hidden, decoded and given to the body, and the original is unchanged', async () => {
    const box = boxOf(
      customize(m.query, { prefix: 'fox', fixed: { project: 'fox', since: '2030-01-01T00:00:00Z' } }),
      m.query,
    );
    const [copy, original] = box.tools;
    expect([Object.keys(copy.inputSchema.properties!), copy.inputSchema.required]).toEqual([
      ['sql'],
      ['sql'],
    ]);
    expect([copy.outputSchema, original.inputSchema.required]).toEqual([
      original.outputSchema,
      ['project', 'sql'],
    ]);
    expect(await box.call('fox_query', { sql: 's' })).toEqual({ project: 'fox', sql: 's', year: 2030 });
  });

  it.each([{ project: 'owl' }, { project: null }, { Project: 'owl' }])(
    'cannot be given as %j',
    async (args) => {
      const call = boxOf(scoped).call('sql', { sql: 's', ...args }, { locals: admin });
      await expect(call).rejects.toMatchObject({ code: 'invalid_arguments' });
    },
  );

  it('are validated, and never left out', async () => {
    expect(() => customize(m.query, { fixed: { project: 'x' } })).toThrow('project');
    expect(() => customize(m.drop, { fixed: { project: undefined } })).toThrow('has no value');
    const box = boxOf(customize(m.drop, { fixed: { project: (locals) => locals.project } }));
    for (const locals of [undefined, {}, { project: null }, { project: {} }])
      await expect(box.call('drop', {}, { locals })).rejects.toMatchObject({
        code: 'tool_failed',
        retryable: false,
      });
  });

  it('are seen by rules and approvals, and kept by a paused call', async () => {
    const box = boxOf(customize(m.drop, { fixed: { project: (locals) => locals } }));
    expect(endings(await box.run(calls('drop'), { locals: 'live' }))).toEqual(['precondition_failed']);
    const paused = await box.run(calls('drop'), { locals: 'test' });
    expect(paused.interrupts[0].prompt).toContain('test');
    const done = await box.resume(paused.id, answers(paused, true), { locals: 'other' });
    expect(done.calls[0].output).toBe('test');
  });

  it('stop a paused call if a deploy has changed them', async () => {
    const toolsFor = (project: string) => [customize(m.drop, { fixed: { project } })];
    const before = new Toolbox({ tools: toolsFor('old') });
    const paused = await before.run(calls('drop'));
    const after = new Toolbox({ tools: toolsFor('new'), store: before.store });
    expect(endings(await after.resume(paused.id, answers(paused, true)))).toEqual(['invalid_arguments']);
  });

  it('hold where a consumer names the tool, for a copy of a copy, and for an imported tool', async () => {
    const box = boxOf(customize(scoped, { fixed: { sql: 's' } }), m.count);
    expect(await box.call('count', {}, { locals: admin })).toBe('fox');
    await expect(box.call('count', { rows: { project: 'owl' } }, { locals: admin })).rejects.toThrow(
      'project',
    );
    const inputSchema = {
      type: 'object',
      properties: { a: { type: 'number' }, b: { type: 'number' } },
      required: ['a', 'b'],
    };
    const add = dynamicTool({ name: 'add', inputSchema, execute: ({ a, b }) => a + b });
    expect(await boxOf(customize(add, { fixed: { a: 1 } })).call('add', { b: 2 })).toBe(3);
  });
});

describe('a tool that is not enabled', () => {
  it('is not run, also without locals or after a pause', async () => {
    for (const locals of [visitor, undefined, { isAdmin: 'yes' }])
      await expect(boxOf(scoped).call('sql', { sql: 's' }, { locals })).rejects.toMatchObject({
        code: 'permission_denied',
      });
    const box = boxOf(customize(m.drop, { enabled: (locals) => locals }));
    const paused = await box.run(calls('drop'), { locals: true });
    expect(endings(await box.resume(paused.id, answers(paused, true), { locals: false }))).toEqual([
      'permission_denied',
    ]);
  });

  it('is not offered by an agent, nor found by its search', async () => {
    const model = scriptedModel([{ text: '1' }, { text: '2' }]);
    const agent = new Agent({ model, tools: [scoped, customize(m.drop, { enabled: false })] });
    for (const locals of [admin, visitor]) await agent.invoke('Hello.', { locals });
    expect(model.requests.map(({ tools = [] }) => tools.map(({ description }) => description))).toEqual([
      ['Query fox.'],
      [],
    ]);

    const search = async (locals: object) => {
      const searching = scriptedModel([
        { calls: [{ tool: 'search_tools', args: { query: 'query' } }] },
        { text: '.' },
      ]);
      const reply = await new Agent({ model: searching, tools: [scoped], offer: toolSearch() }).invoke(
        'Hello.',
        { locals },
      );
      return (reply.calls[0].output as { tools: unknown[] }).tools.length;
    };
    expect([await search(admin), await search(visitor)]).toEqual([1, 0]);
  });

  it('is not offered over MCP', async () => {
    const [input, output] = [new PassThrough(), new PassThrough()];
    let locals = admin;
    const server = serveStdio(boxOf(scoped), { input, output, caller: () => ({ locals }) });
    onTestFinished(() => server.close());
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioServerTransport(output, input) as never);
    expect((await client.listTools()).tools).toMatchObject([{ name: 'sql', description: 'Query fox.' }]);
    expect((await client.callTool({ name: 'sql', arguments: { sql: 's' } })).structuredContent).toEqual({
      project: 'fox',
      sql: 's',
    });
    locals = visitor;
    expect((await client.listTools()).tools).toEqual([]);
  });

  it('is not offered to other frameworks', async () => {
    const box = boxOf(scoped);
    expect([admin, visitor].map((locals) => Object.keys(toAiTools(box, { locals })))).toEqual([['sql'], []]);
    const [tool] = toAgentsTools(box);
    const isEnabled = (locals: object) => tool.isEnabled(new RunContext(locals), undefined as never);
    expect([await isEnabled(admin), await isEnabled(visitor)]).toEqual([true, false]);
  });
});

describe('toolsets', () => {
  const region = (name: string) => customize(new m.Orders(name), { prefix: name, fixed: { shop: 'main' } });

  it('live side by side, each with its own edges', async () => {
    const box = boxOf(region('eu'), region('us'));
    expect(box.tools.map(({ name }) => name)).toEqual(['EU_lookup', 'EU_ship', 'US_lookup', 'US_ship']);
    expect(await box.call('US_ship', { order: { id: '7' } })).toBe('us,main,7');
    const crossed = await box.run(
      calls(['EU_lookup', { id: '7' }], 'US_ship', ['US_ship', { order: 'EU_lookup#1' }]),
    );
    expect(endings(crossed)).toEqual(['ok', 'dependency_missing', 'invalid_arguments']);
  });

  it('do not guess which copy an outside edge means, and can be copied together', async () => {
    await expect(boxOf(region('eu'), region('us'), new m.Billing()).run([])).rejects.toThrow(
      'EU_lookup or US_lookup',
    );
    const both = (prefix: string) => customize([new m.Orders(prefix), new m.Billing()], { prefix });
    expect(await boxOf(both('eu'), both('us')).call('US_bill', { order: { id: '7', shop: 's' } })).toBe(
      'us,s,7',
    );
  });

  it('take filters', () => {
    const { tools } = new Toolbox().addToolset(region('eu'), { exclude: ['ship'] });
    expect(tools.map(({ name }) => name)).toEqual(['EU_lookup']);
  });
});

it.each([
  [{ fixd: {} }, 'no option "fixd"'],
  [{ fixed: { projct: 'fox' } }, '"projct" cannot be fixed'],
  [{ enabled: undefined }, 'boolean or function'],
  [{ name: 'a b' }, 'name must be'],
  [{ name: 'a', prefix: 'b' }, 'not both'],
])('refuses the options %j', (options, message) => {
  expect(() => customize(m.query, options as never)).toThrow(message);
});
