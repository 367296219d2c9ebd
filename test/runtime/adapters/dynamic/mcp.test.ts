import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OldClient } from '@modelcontextprotocol/sdk/client/index.js';
import { InMemoryTransport } from '@modelcontextprotocol/sdk/inMemory.js';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { Toolbox } from 'toolwright';
import { callMcpTool, importTools } from 'toolwright/dynamic';
import { afterAll, describe, expect, it } from 'vitest';
import { toolsetText } from '../../../../dist/plugin/cli/import/toolset-text.js';
import { calls, endings } from '../../support.js';
import { toolwright } from '../../../support/cli.js';
import { compile } from '../../../support/compile.js';
import { repository, scratchFolder } from '../../../support/project.js';

const memoryServer = join(repository, 'node_modules/@modelcontextprotocol/server-memory/dist/index.js');
const folder = scratchFolder();
const memory = new Client({ name: 'test', version: '1' });
const env = { MEMORY_FILE_PATH: join(folder, 'memory.jsonl') };
await memory.connect(
  new StdioClientTransport({ command: process.execPath, args: [memoryServer], env, stderr: 'ignore' }),
);
afterAll(() => memory.close());

const entities = (name: string) => ({ entities: [{ name, entityType: 'kettle', observations: ['boils'] }] });

describe('the published memory server', () => {
  it('is imported and called, with structured results', async () => {
    const box = new Toolbox({ tools: await importTools(memory, { trusted: true }), destructive: 'allow' });
    await box.call('create_entities', entities('K-1'));
    expect(await box.call('open_nodes', { names: ['K-1'] })).toEqual({ ...entities('K-1'), relations: [] });
    await expect(box.call('open_nodes', { names: 'K-1' })).rejects.toMatchObject({
      code: 'invalid_arguments',
    });
  });

  it('gives only the tools that are included, and refuses a name that it lacks', async () => {
    const tools = await importTools(memory, { include: ['read_graph'] });
    expect(tools.map(({ name }) => name)).toEqual(['read_graph']);
    await expect(importTools(memory, { include: ['read_grahp'] })).rejects.toThrow('read_grahp');
  });

  it('is not believed unless it is trusted', async () => {
    const box = new Toolbox({ tools: await importTools(memory) });
    expect(box.tools.every(({ destructive, untrusted }) => destructive && untrusted)).toBe(true);
    expect((await box.run(calls('read_graph'))).status).toBe('paused');
  });

  it('becomes a typed toolset, whose edges the build checks and whose changes --check finds', async () => {
    const run = (...options: string[]) =>
      toolwright(['import', '--out', 'memory.ts', ...options, '--', process.execPath, memoryServer], folder);
    expect(run('--trusted').stdout).toMatch(/Wrote 9 tools .* Memory/);
    const file = join(folder, 'memory.ts');
    const text = readFileSync(file, 'utf8');
    const project = (type: string) =>
      compile({
        'memory.ts': text,
        'main.ts': `import { dependsOnTool, toolify } from 'toolwright';
          import { Memory } from './memory.js';
          export { Memory };
          export const count = toolify((graph: { entities: ${type}[] }) => graph.entities.length,
            { use: [dependsOnTool(() => Memory.prototype.open_nodes, 'graph')] });`,
      });
    await expect(project('number')).rejects.toThrow(/open_nodes/);
    const { module: m } = await project('{ name: string }');
    const box = new Toolbox({ tools: [new m.Memory(memory), m.count], destructive: 'allow' });
    await box.call('MEMORY_create_entities', entities('K-2'));
    expect((await box.run(calls('count', ['MEMORY_open_nodes', { names: ['K-2'] }]))).calls[0].output).toBe(
      1,
    );

    writeFileSync(file, `\ufeff${text.replaceAll('\n', '\r\n')}`);
    expect(run('--check').status).toBe(0);
    writeFileSync(file, text.replace(/("read_graph":")\w/, '$1x'));
    expect(run('--check')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/^read_graph: .*changed\n$/),
    });
  });
});

describe('a server with pages, through the 1.x client', () => {
  async function connect() {
    const inputSchema = { type: 'object' };
    const pages = [
      [{ name: 'notes.read', inputSchema, annotations: { readOnlyHint: true } }],
      [{ name: 'fail', inputSchema, annotations: { destructiveHint: false } }],
      [{ name: 'hang_up', inputSchema, annotations: { destructiveHint: false } }],
    ];
    const server = new Server({ name: 'paged', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler(ListToolsRequestSchema, ({ params }) => {
      const page = Number(params?.cursor ?? 0);
      return { tools: pages[page], ...(page < 2 && { nextCursor: String(page + 1) }) };
    });
    server.setRequestHandler(
      CallToolRequestSchema,
      async ({ params: { name, _meta } }, { sendNotification }) => {
        if (name === 'hang_up') await server.close();
        await sendNotification({
          method: 'notifications/progress',
          params: { progressToken: _meta.progressToken, progress: 1 },
        });
        await new Promise((resolve) => setImmediate(resolve));
        return { content: [{ type: 'text', text: `from ${name}` }], isError: name === 'fail' };
      },
    );
    const client = new OldClient({ name: 'test', version: '1' });
    const [near, far] = InMemoryTransport.createLinkedPair();
    await Promise.all([server.connect(far), client.connect(near)]);
    return client;
  }

  it('gives every page, text, errors and progress, and a lost write is in doubt', async () => {
    const events = [];
    const tools = await importTools(await connect(), { trusted: true, prefix: 'p' });
    const box = new Toolbox({ tools, onEvent: (event) => events.push(event) });
    expect(box.tools.map(({ name, permissions }) => `${name} ${permissions.join()}`)).toEqual([
      'p_notes_read read',
      'p_fail write',
      'p_hang_up write',
    ]);
    expect(await box.call('p_notes_read')).toBe('from notes.read');
    expect(events[1]).toMatchObject({ type: 'progress', done: 1 });
    await expect(box.call('p_fail')).rejects.toMatchObject({ code: 'tool_failed', message: 'from fail' });
    expect(endings(await box.run(calls('p_hang_up')))).toEqual(['outcome_unknown']);
  });
});

it("keeps a server's words as text in the code that it writes", async () => {
  const words = 'a */ throw 1; /* "b" `c`\n@maximum 3 \u2028 $1';
  const inputSchema = {
    type: 'object',
    properties: {
      'page[size]': { type: 'integer', minimum: 1, description: words },
      tree: { $ref: '#/$defs/node' },
    },
    $defs: {
      node: { type: 'object', properties: { children: { type: 'array', items: { $ref: '#/$defs/node' } } } },
    },
  };
  const tools = [
    { name: 'constructor', description: words, inputSchema },
    { name: '1 "odd" name', inputSchema: { type: 'object' } },
  ];
  const { manifest } = await compile(toolsetText(tools, { className: 'Odd', isTrusted: false }));
  const [first] = manifest.tools.filter(({ description }) => description);
  expect([manifest.tools.length, first.description, first.destructive, first.untrusted]).toEqual([
    2,
    words,
    true,
    true,
  ]);
  expect(first.inputSchema.properties['page[size]']).toEqual({
    type: 'integer',
    minimum: 1,
    description: expect.stringContaining('throw 1'),
  });
});

describe("a server's answer", () => {
  const clientOf = (result) => ({
    listTools: async () => ({
      tools: [{ name: 'act', inputSchema: {}, annotations: { destructiveHint: false } }],
    }),
    callTool: async () => result,
  });
  const call = async (result) =>
    new Toolbox({ tools: await importTools(clientOf(result), { trusted: true }) }).call('act');

  it('keeps its image beside its structured content', async () => {
    const content = [{ type: 'image', mimeType: 'image/png', data: btoa('png') }];
    const { floor, attachments } = await call({ content, structuredContent: { floor: 2 } });
    expect([floor, attachments[0].type, await attachments[0].text()]).toEqual([2, 'image/png', 'png']);
  });

  it('stays in doubt if the server says that it is', async () => {
    const content = [{ type: 'text', text: 'outcome_unknown: It may have been paid.' }];
    await expect(call({ content, isError: true })).rejects.toMatchObject({ code: 'outcome_unknown' });
  });

  it('has one shape for a typed toolset, in either protocol', async () => {
    for (const structuredContent of [[4], { result: [4] }])
      expect(await callMcpTool(clientOf({ structuredContent }), 'act', {}, {}, false)).toEqual({
        result: [4],
      });
  });
});
