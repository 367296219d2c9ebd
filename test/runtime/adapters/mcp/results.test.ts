import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Ajv } from 'ajv';
import formats from 'ajv-formats';
import { Toolbox } from 'toolwright';
import { createHandler } from 'toolwright/mcp';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { connect, NEW, open, textOf, using, WAYS } from './connect.js';

const wide = Array.from({ length: 200 }, (_, at) => `field${at}?: string`).join(';');

const { module } = await compile(
  `/// <reference lib="dom" />
import type { CallToolResult } from '@modelcontextprotocol/server';
import { dependsOnAwaitFor, dependsOnTool, type ToolContext, toolify, toolset } from 'toolwright';

interface Wide { ${wide} }
interface Spot {
  /** @multipleOf 0.01 */
  price: number;
  at: [number, string];
  path: [string, ...number[]];
  link: URL;
}
const picture = () => new Blob(['abc'], { type: 'image/png' });

@toolset({ prefix: 't' })
export class Tools {
  @toolify({ title: 'Read', openWorld: false })
  text(): string { return 'say("hi");\\n'; }

  @toolify({ permissions: ['write'], destructive: false, idempotent: true, openWorld: true })
  append(): void {}

  @toolify
  spot(): Spot { return { price: 19.99, at: [1, 'a'], path: ['a', 1, 2], link: new URL('https://a.test/?q={a|b}') }; }

  @toolify
  image(): Blob { return picture(); }

  @toolify
  album(): { title: string; parts: Blob[] } {
    return { title: 'a', parts: [picture(), new Blob(['abc'], { type: 'audio/wav' }), new File(['abc'], 'a b.pdf', { type: 'application/pdf' })] };
  }

  @toolify
  @dependsOnTool(() => Tools.prototype.album, 'album')
  async open(album: { parts: Blob[] }): Promise<string> { return album.parts[0].text(); }

  @toolify
  own(isUp: boolean): CallToolResult {
    return isUp
      ? { content: [{ type: 'resource_link', uri: 'file:///a', name: 'a' }], structuredContent: { size: 1 } }
      : { content: [{ type: 'text', text: 'Down.' }], isError: true };
  }

  @toolify
  @dependsOnAwaitFor(() => Tools.prototype.own)
  later(): void {}

  @toolify({ toModelOutput: ({ rows }: { rows: string[] }) => rows.length + ' rows' })
  load(): { rows: string[] } { return { rows: ['bulky', 'bulky'] }; }

  @toolify
  @dependsOnTool(() => Tools.prototype.load, 'table')
  count(table: { rows: string[] }): string { return String(table.rows.length); }

  @toolify
  wide(): Wide { return { field1: 'a' }; }

  @toolify
  work(context: ToolContext<{ user: string }>): string {
    context.progress({ done: 0, total: 2 });
    context.progress({ message: 'Still here.' });
    context.progress({ done: 2, total: 2 });
    return context.locals.user;
  }
}

export const late = toolify(() => 1);`,
  ['@modelcontextprotocol/server'],
);

describe.each(WAYS)('%s, %s', (way, version) => {
  async function start(options?) {
    const box = new Toolbox({ tools: [new module.Tools()] });
    const connection = await open(box, way, version, undefined, options);
    const { tools } = await connection.client.listTools();
    return { box, ...connection, tool: (name) => tools.find((tool) => tool.name === name)! };
  }

  test('lists the title, and the hints that the author gave', async () => {
    const { tool } = await start();
    expect(tool('T_text').title).toBe('Read');
    expect(tool('T_text').annotations).toEqual({ readOnlyHint: true, openWorldHint: false });
    expect(tool('T_append').annotations).toEqual({
      readOnlyHint: false,
      destructiveHint: false,
      idempotentHint: true,
      openWorldHint: true,
    });
  });

  test('a result meets its schema, also as the 1.x client reads it', async () => {
    const { call, tool } = await start();
    const { structuredContent } = await call('T_spot');
    const check = formats(new Ajv({ strict: false })).compile(tool('T_spot').outputSchema!);
    expect([check(structuredContent), check.errors]).toEqual([true, null]);
    expect(check({ ...structuredContent, at: [1, 'a', 2] })).toBe(false);
  });

  test('leaves a very large output schema out, and still sends the result', async () => {
    const { call, tool } = await start();
    expect(tool('T_wide').outputSchema).toBeUndefined();
    expect((await call('T_wide')).structuredContent).toEqual({ field1: 'a' });
  });

  test('sends a string as text, and blobs as parts', async () => {
    const { call } = await start();
    const image = { type: 'image', data: 'YWJj', mimeType: 'image/png' };
    expect(textOf(await call('T_text'))).toBe('say("hi");\n');
    const { content, structuredContent } = await call('T_image');
    expect([content, structuredContent]).toEqual([[image], undefined]);
    const album = await call('T_album');
    expect(album.content).toEqual([
      { type: 'text', text: JSON.stringify(album.structuredContent) },
      image,
      { type: 'audio', data: 'YWJj', mimeType: 'audio/wav' },
      {
        type: 'resource',
        resource: { uri: 'attachment:3/a%20b.pdf', mimeType: 'application/pdf', blob: 'YWJj' },
      },
    ]);
    expect(textOf(album)).not.toContain('YWJj');
    expect(textOf(await call('T_open', using(album)))).toBe('abc');
  });

  test('passes a CallToolResult on, and gives no handle for its error', async () => {
    const { call, tool } = await start();
    const [up, down] = [await call('T_own', { isUp: true }), await call('T_own', { isUp: false })];
    expect(tool('T_own').outputSchema).toBeUndefined();
    expect(up.content[0]).toEqual({ type: 'resource_link', uri: 'file:///a', name: 'a' });
    expect(up.structuredContent).toEqual({ size: 1, result_handle: expect.any(String) });
    expect([down.isError, down.content, down.structuredContent]).toEqual([
      true,
      [{ type: 'text', text: 'Down.' }],
      undefined,
    ]);
  });

  test('sends only what toModelOutput gives, while a consumer gets the result', async () => {
    const { call, received } = await start();
    const loaded = await call('T_load');
    expect([textOf(loaded), textOf(await call('T_count', using(loaded)))]).toEqual(['2 rows', '2']);
    expect(JSON.stringify(received)).not.toContain('bulky');
  });

  test("gives the caller's locals to a tool, and its rising progress to a client that asks", async () => {
    const { call, received } = await start({ caller: () => ({ id: 'ann', locals: { user: 'Ann' } }) });
    const reports = () =>
      received.filter(({ method }) => method === 'notifications/progress').map(({ params }) => params);
    expect(textOf(await call('T_work'))).toBe('Ann');
    expect(reports()).toEqual([]);
    await call('T_work', {}, { onprogress() {} });
    expect(reports()).toMatchObject([
      { progress: 0, total: 2 },
      { progress: 1e-6, message: 'Still here.' },
      { progress: 2, total: 2 },
    ]);
  });

  /** The 2025 client opens its HTTP stream for notifications in the background. */
  async function openWatching(box) {
    if (way === 'stdio' || version === NEW) return { ...(await open(box, way, version)), isListening: true };
    let opened;
    const isListening = new Promise((resolve) => (opened = resolve));
    const handler = createHandler(box);
    onTestFinished(handler.close);
    const fetch = (url, init) =>
      handler.fetch(new Request(url, init)).finally(() => init.method === 'GET' && opened());
    const transport = new StreamableHTTPClientTransport(new URL('http://127.0.0.1/mcp'), { fetch });
    return { ...(await connect(transport, version)), isListening };
  }

  test('announces a tool that is added late', async () => {
    const box = new Toolbox({ tools: [] });
    const { client, received, isListening } = await openWatching(box);
    await isListening;
    if (version === NEW) await client.listen({ toolsListChanged: true });
    box.addTool(module.late);
    const isNotice = ({ method }) => method === 'notifications/tools/list_changed';
    await expect.poll(() => received.filter(isNotice), { timeout: 20_000 }).toHaveLength(1);
    expect((await client.listTools()).tools.at(-1)!.name).toBe('late');
  });
});
