// The reference servers as they are published, imported into a toolbox.

import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Agent, Toolbox } from 'toolwright';
import { importTools } from 'toolwright/dynamic';
import { scriptedModel } from 'toolwright/testing';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { toolwright } from '../../../../support/cli.js';
import { compile } from '../../../../support/compile.js';
import { succeed } from '../../../../support/processes.js';
import { scratchFolder, writeFiles } from '../../../../support/project.js';

const installed = scratchFolder();
const files = realpathSync(scratchFolder());
const SERVERS = { filesystem: [files], memory: [], everything: ['stdio'] };
const picture = Buffer.alloc(75_000, 7);

beforeAll(() => {
  writeFiles(installed, { 'package.json': '{}' });
  const packages = Object.keys(SERVERS).map((name) => `@modelcontextprotocol/server-${name}@2026.8.31`);
  succeed(installed, 'npm', ['install', '--no-audit', '--ignore-scripts', ...packages]);
  writeFileSync(join(files, 'chart.png'), picture);
});

const argsOf = (name: string) => [
  join(installed, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
  ...SERVERS[name],
];

async function connect(name: string) {
  const client = new Client({ name: 'test', version: '1' });
  const env = { MEMORY_FILE_PATH: join(installed, 'memory.jsonl') };
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: argsOf(name), env, stderr: 'ignore' }),
  );
  onTestFinished(() => client.close());
  return client;
}

/** What a model is told of one call, as JSON text. */
async function shown(tools, tool: string, args = {}) {
  const model = scriptedModel([{ calls: [{ tool, args }] }, { text: 'Done.' }]);
  const reply = await new Agent({ model, tools, destructive: 'allow' }).invoke('Go.');
  expect(reply.calls[0].error).toBeUndefined();
  return JSON.stringify(model.requests[1].prompt.slice(2));
}

const count = (text: string, part: string) => text.split(part).length - 1;

test('the filesystem server writes, and its text and its pictures reach a model once', async () => {
  const tools = await importTools(await connect('filesystem'), { trusted: true });
  const path = join(files, 'note.txt');
  await shown(tools, 'write_file', { path, content: 'Call back.' });
  expect(readFileSync(path, 'utf8')).toBe('Call back.');
  expect(count(await shown(tools, 'read_text_file', { path }), 'Call back.')).toBe(1);
  const image = await shown(tools, 'read_media_file', { path: join(files, 'chart.png') });
  expect(count(image, picture.toString('base64'))).toBe(1);
  expect(image.length).toBeLessThan(101_000);
  await expect(new Toolbox({ tools }).call('read_text_file', { path: join(files, 'none') })).rejects.toThrow(
    'ENOENT',
  );
});

test('the memory server is started again after its process has ended', async () => {
  const clients = [];
  const tools = await importTools(async () => clients[clients.push(await connect('memory')) - 1], {
    trusted: true,
  });
  const box = new Toolbox({ tools, destructive: 'allow' });
  const entities = [{ name: 'K-1', entityType: 'kettle', observations: ['boils'] }];
  expect(await box.call('create_entities', { entities })).toEqual({ entities });
  process.kill(clients[0].transport.pid);
  await vi.waitFor(() => expect(clients[0].transport).toBeUndefined(), 10_000);
  expect(await box.call('read_graph')).toEqual({ entities, relations: [] });
});

test("the everything server's text, links, resources, images and progress all arrive", async () => {
  const tools = await importTools(await connect('everything'), { trusted: true });
  expect(await shown(tools, 'get-sum', { a: 40, b: 2 })).toContain('42');
  expect(count(await shown(tools, 'get-structured-content', { location: 'Chicago' }), 'humidity')).toBe(1);
  expect(count(await shown(tools, 'get-resource-links', { count: 2 }), 'demo://')).toBe(2);
  expect(await shown(tools, 'get-resource-reference')).toContain('plaintext resource');
  expect(count(await shown(tools, 'get-tiny-image'), 'iVBORw0KGgo')).toBe(1);

  const events = [];
  const box = new Toolbox({ tools, onEvent: (event) => events.push(event) });
  await box.call('trigger-long-running-operation', { duration: 1, steps: 2 });
  expect(events).toContainEqual(expect.objectContaining({ type: 'progress', done: 1, total: 2 }));
});

test("the filesystem server's typed toolset gives a model a picture once", async () => {
  const { stdout } = toolwright(
    ['import', '--trusted', '--', process.execPath, ...argsOf('filesystem')],
    installed,
  );
  const { module } = await compile(stdout);
  const tools = [new module.Server(await connect('filesystem'))];
  const image = await shown(tools, 'SERVER_read_media_file', { path: join(files, 'chart.png') });
  expect(count(image, picture.toString('base64'))).toBe(1);
  expect(image).toContain('[attachment 1');
});
