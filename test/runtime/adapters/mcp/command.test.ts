import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cli, toolwright } from '../../../support/cli.js';
import { createProject, repository, scratchFolder } from '../../../support/project.js';
import { startCommand } from './command.js';
import { accept, connect, NEW, OLD, overHttp, using } from './connect.js';

const desk = `${repository}examples/support-desk/src/desk.ts`;

const root = createProject({
  'noisy tools.ts': `
    import { Toolbox, toolify } from 'toolwright';
    declare const process: { argv: string[]; stdout: { write(text: string): void } };
    declare const console: { log(text: string): void };
    declare function setInterval(work: () => void, delay: number): void;
    console.log('loading');
    setInterval(() => {}, 1000);
    const shout = toolify(function shout() {
      process.stdout.write('working\\n');
      return { said: process.argv.slice(2).join('+') };
    });
    export default new Toolbox({ tools: [shout] });`,
  'empty.ts': 'export {};',
});

test.each([OLD, NEW])('serves the support desk on stdio from any folder: %s', async (version) => {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [cli, 'mcp', desk],
    cwd: scratchFolder(),
  });
  const onForm = (form) => accept(form.requestedSchema.properties.approve ? true : 'card')(form);
  const { call } = await connect(transport, version, onForm);
  const order = await call('ORDERS_lookup', { id: '7' });
  const quote = await call('BILLING_quote', { reason: 'late', ...using(order) });
  expect((await call('BILLING_refund', using(quote))).structuredContent).toMatchObject({
    method: 'card',
    gatewayLog: expect.stringContaining('{{private:paymentsKey}}'),
  });
});

test('inspect prints the list that a client gets, and its size', async () => {
  const { client } = await connect(
    new StdioClientTransport({ command: process.execPath, args: [cli, 'mcp', desk] }),
    NEW,
  );
  const { tools } = await client.listTools();
  const inspect = (...args: string[]) =>
    toolwright(['inspect', ...args], `${repository}examples/support-desk`).stdout;
  const { mcp } = JSON.parse(inspect('--json'));
  expect(mcp).toEqual(expect.arrayContaining(tools));
  const bytes = Buffer.byteLength(JSON.stringify(mcp));
  expect(inspect()).toContain(`over MCP up to ${bytes} B, about ${Math.round(bytes / 4)} tokens.`);
});

test('passes arguments on, prints nothing but protocol, and exits when its input ends', async () => {
  const child = spawn(process.execPath, [cli, 'mcp', 'noisy tools.ts', '--', 'hé llo', '--help'], {
    cwd: root,
  });
  const [exit, stderr] = [once(child, 'exit'), text(child.stderr)];
  const clientInfo = { name: 'test', version: '1.0.0' };
  for (const message of [
    { id: 1, method: 'initialize', params: { protocolVersion: OLD, capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'shout' } },
  ]) {
    child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }
  const replies: unknown[] = [];
  for await (const line of createInterface(child.stdout)) {
    if (replies.push(JSON.parse(line)) === 2) child.stdin.end();
  }
  expect(replies).toMatchObject([
    { id: 1 },
    { id: 2, result: { structuredContent: { said: 'hé llo+--help' } } },
  ]);
  expect(await stderr).toContain('loading\nworking\n');
  expect(await exit).toEqual([0, null]);
});

test.each([
  [['missing.ts'], 'There is no file missing.ts'],
  [['empty.ts'], 'must export a toolbox'],
  [['empty.ts', '--port', '1'], 'need --http'],
  [['empty.ts', '--http', '--port', 'x'], '"x" is not a port'],
  [['empty.ts', '--http', '--allow-host', 'http://tools.test'], 'is not a host name'],
])('explains %j', (args, message) => {
  expect(toolwright(['mcp', ...args], root)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
});

test('shows a mistake in the tools without a stack', () => {
  const source = `import { toolify } from 'toolwright'; export const count = toolify((to: symbol) => 1);`;
  const { status, stdout, stderr } = toolwright(['mcp', 'tools.ts'], createProject({ 'tools.ts': source }));
  expect([status, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/^tools.ts:1:\d+ - error not_json.*Fix: [^\n]*\n$/s);
});

describe('--http', () => {
  let server;
  beforeAll(async () => {
    server = await startCommand(root, [desk, '--dry-run', '--allow-host', 'tools.test']);
  });
  afterAll(() => server.stop());

  test('serves on loopback', async () => {
    expect(new URL(server.url).hostname).toBe('127.0.0.1');
    const { call } = await connect(overHttp(server.url), OLD, accept('card'));
    const order = await call('ORDERS_lookup', { id: '7' });
    const quote = await call('BILLING_quote', { reason: 'late', ...using(order) });
    expect((await call('BILLING_refund', using(quote))).structuredContent.plans).toMatchObject([
      { target: 'orders/7' },
    ]);
  });

  // A GET that gets through is refused by the protocol, with a 406.
  test.each([
    [{ host: 'other.test' }, 403],
    [{ origin: 'http://other.test' }, 403],
    [{ origin: 'null' }, 403],
    [{ host: 'localhost:1', origin: 'http://localhost:2' }, 406],
    [{ host: 'tools.test', origin: 'https://tools.test' }, 406],
  ])('answers %j with %i', async (headers, status) => {
    const [response] = await once(request(server.url, { headers }).end(), 'response');
    expect(response.resume().statusCode).toBe(status);
  });

  test('says when the port is taken', () => {
    const { status, stderr } = toolwright(['mcp', desk, '--http', '--port', new URL(server.url).port], root);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/Cannot listen on 127.0.0.1.*EADDRINUSE/)]);
  });
});
