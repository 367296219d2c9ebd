import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { toolwright } from '../../support/cli.js';
import { read } from '../../support/processes.js';
import { createProject, writeFiles } from '../../support/project.js';
import { nodeTypes, shop, startDev } from './support.js';

const box = (options = '') => `import { Toolbox } from 'toolwright';
  import { options } from './shop.js';
  export default new Toolbox({ ...options, ${options} });`;

async function started(files: Record<string, string>, ...args: string[]) {
  const root = createProject({ 'shop.ts': shop, 'node.d.ts': nodeTypes, ...files });
  return { root, ...(await startDev(root, ['main.ts', ...args])) };
}

async function startedForTest(files: Record<string, string>, ...args: string[]) {
  const dev = await started(files, ...args);
  onTestFinished(dev.stop);
  return dev;
}

describe('a served toolbox', () => {
  let dev;
  beforeAll(async () => {
    dev = await started({ 'main.ts': box('onInterrupt: () => true') }, '--locals', '{"user":"ada"}');
  });
  afterAll(() => dev?.stop());

  const statusOf = (path: string, headers = {}, body?: string) =>
    new Promise((resolve, reject) =>
      request(
        new URL(path, dev.url),
        { method: body === undefined ? 'GET' : 'POST', headers, agent: false },
        (response) => resolve(response.resume().statusCode),
      )
        .on('error', reject)
        .end(body),
    );
  const call = async (key: string, tool: string, args: unknown, dryRun?: boolean) =>
    dev.ask('run', { id: await dev.ask('call', { key, tool, args, dryRun }) });

  test('answers only with the token, under its own host and origin', async () => {
    const { search, hostname, port, origin } = dev.url;
    expect(hostname).toBe('127.0.0.1');
    for (const [path, body] of [['/'], ['/app.js'], ['/api/tools', '{}']]) {
      expect(await statusOf(path + search, { origin }, body)).toBe(200);
      expect(await statusOf(path + search, { host: `localhost:${port}` }, body)).toBe(200);
      for (const wrong of ['', '?token=', `${search}x`, `?token=${'é'.repeat(32)}`])
        expect(await statusOf(path + wrong, {}, body)).toBe(401);
      for (const host of [`other.test:${port}`, `localhost.other.test:${port}`])
        expect(await statusOf(path + search, { host }, body)).toBe(403);
      for (const other of ['http://other.test', 'http://127.0.0.1:1', 'null'])
        expect(await statusOf(path + search, { origin: other }, body)).toBe(403);
    }
  });

  test('refuses bad requests, and goes on', async () => {
    const { search } = dev.url;
    expect(await statusOf(`/api/tools${search}`)).toBe(404);
    expect(await statusOf(`/api/tools${search}`, {}, '{')).toBe(400);
    expect(await statusOf(`/api/tools${search}`, { 'content-length': 2 ** 25 }, '')).toBe(413);
    await expect(dev.ask('constructor')).rejects.toThrow('There is no method "constructor".');
    await expect(dev.ask('answer', { id: 'nope', answers: {} })).rejects.toThrow('No run "nope"');
    expect(await dev.ask('status')).toMatchObject({ phase: 'ready', generation: 1 });
  });

  test('shows what inspect says that a model is sent', async () => {
    const { definitions, mcp } = JSON.parse(toolwright(['inspect', '--json'], dev.root).stdout);
    const { tools } = await dev.ask('tools');
    tools.sort((one, other) => one.name.localeCompare(other.name));
    const sentTo = (name) => tools.map(({ sent }) => sent.find(({ host }) => host === name).definition);
    expect(sentTo('An agent')).toEqual(definitions);
    expect(sentTo('An MCP client')).toEqual(mcp);
  });

  test('makes a dry run unless told otherwise, and asks the person in place of onInterrupt', async () => {
    const args = { order: { id: '7' } };
    const answer = async ({ id, interrupts }, value) => {
      await dev.ask('answer', { id, answers: { [interrupts[0].id]: value } });
      return dev.ask('run', { id });
    };
    const dry = await answer(await call('a', 'refund', args), 'card');
    expect(dry).toMatchObject({ state: 'completed', dryRun: true });
    const waiting = await answer(await call('a', 'refund', args, false), 'card');
    expect(waiting).toMatchObject({ state: 'waiting', interrupts: [{ kind: 'approval' }] });
    expect(existsSync(join(dev.root, 'paid.txt'))).toBe(false);
    const { entries } = await answer(waiting, true);
    expect(entries.at(-1)).toMatchObject({
      output: 'Paid with {{private:key}}',
      approvedBy: 'toolwright dev',
    });
    expect(read(dev.root, 'paid.txt')).toBe('7 card\n');
  });

  test('gives tools the locals, and keeps the stack of what they throw', async () => {
    expect((await call('b', 'whoami', {})).entries).toMatchObject([{ output: 'ada' }]);
    expect((await call('b', 'lookup', { id: 'none' })).entries[1].stack).toContain('shop.ts:9');
  });
});

test('an edit of a type, of data or of a missing file is seen by the next request', async () => {
  const { root, ask } = await startedForTest({
    'types.ts': `export type Size = 'S';`,
    'data.json': '"one"',
    'main.ts': `import { Toolbox, toolify } from 'toolwright';
      import data from './data.json' with { type: 'json' };
      import type { Size } from './types.js';
      /** Pick. */
      const pick = toolify((size: Size): string => String(data), { permissions: ['read'] });
      export default new Toolbox({ tools: [pick] });`,
  });
  const pick = async (size) =>
    (await ask('run', { id: await ask('call', { key: 'a', tool: 'pick', args: { size } }) })).entries.at(-1);
  expect((await pick('L')).error.code).toBe('invalid_arguments');
  writeFiles(root, { 'types.ts': `export type Size = 'S' | 'L';` });
  expect((await pick('L')).output).toBe('one');
  writeFiles(root, { 'data.json': '"two"' });
  expect((await pick('L')).output).toBe('two');
  writeFiles(root, { 'unrelated.json': '1' });
  expect(await ask('status')).toMatchObject({ generation: 3 });

  writeFiles(root, { 'main.ts': `import './later.js';\n${read(root, 'main.ts')}` });
  await expect(pick('L')).rejects.toThrow('later.js');
  writeFiles(root, { 'later.ts': 'export {};' });
  expect((await pick('L')).output).toBe('two');
});

test('an edit does not cut off a write that is under way', async () => {
  const main = `import { appendFileSync, existsSync } from 'node:fs';
    import { Toolbox, toolify } from 'toolwright';
    /** Write slowly. */
    const slow = toolify(async () => {
      appendFileSync('log.txt', 'begun');
      while (!existsSync('go.txt')) await new Promise((done) => setTimeout(done, 20));
      appendFileSync('log.txt', ' ended');
    }, { permissions: ['write'] });
    export default new Toolbox({ tools: [slow] });`;
  const { root, ask } = await startedForTest({ 'main.ts': main });
  const call = ask('call', { key: 'a', tool: 'slow', args: {}, dryRun: false });
  await vi.waitUntil(() => existsSync(join(root, 'log.txt')), { timeout: 60_000 });
  writeFiles(root, { 'main.ts': main.replace('Write slowly', 'Write') });
  expect((await ask('tools')).tools[0].description).toBe('Write.');
  writeFiles(root, { 'go.txt': '' });
  await call;
  expect(read(root, 'log.txt')).toBe('begun ended');
});

test('grants and policies decide what is shown', async () => {
  const { root, ask } = await startedForTest({ 'main.ts': box(`grants: ['read']`) });
  const refund = async () => (await ask('tools')).tools[1];
  expect(await refund()).toMatchObject({ sent: [], canTry: false });
  writeFiles(root, { 'main.ts': box(`destructive: 'allow', untrusted: 'deny'`) });
  const { rules } = await refund();
  expect(rules).toContain('Once a model has read `review`, a call is refused.');
  expect(rules).not.toContain('A person must approve each call.');
});

test('a tool shows its preconditions, and is listed as the locals fit it', async () => {
  const main = `import { customize, precondition, Toolbox, toolify } from 'toolwright';
    /** Pay. */
    const pay = toolify((account: string, amount: number) => account + amount,
      { use: [precondition('The amount is under 100.', ({ amount }) => amount < 100)] });
    export default new Toolbox({ tools: [customize<{ user: string }>(pay, {
      description: ({ user }) => 'Pay ' + user + '.', fixed: { account: ({ user }) => user }, enabled: ({ user }) => user === 'ada' })] });`;
  const { ask } = await startedForTest({ 'main.ts': main }, '--locals', '{"user":"ada"}');
  const [{ rules, sent }] = (await ask('tools')).tools;
  expect(rules).toEqual([
    'It runs only if this holds: The amount is under 100.',
    'The host fixes `account`.',
  ]);
  for (const { definition } of sent) expect(definition.description).toMatch(/^Pay ada\.\n[^]*under 100/);
  expect(sent).toHaveLength(3);
  const id = await ask('call', { key: 'a', tool: 'pay', args: { amount: 500 } });
  expect((await ask('run', { id })).entries).toMatchObject([{ error: { code: 'precondition_failed' } }]);
});

test("a swarm's timeline has the calls of its members", async () => {
  const { ask } = await startedForTest({
    'main.ts': `import { Agent, Swarm } from 'toolwright';
      import { scriptedModel } from 'toolwright/testing';
      import { lookup } from './shop.js';
      const finder = new Agent({ name: 'finder', tools: [lookup],
        model: scriptedModel([{ calls: [{ tool: 'lookup', args: { id: '3' } }] }, { text: 'It is 42.' }]) });
      export default new Swarm({ agents: [finder], model: scriptedModel([{ calls: [{ tool: 'finder' }] }, { text: '42.' }]) });`,
  });
  await ask('say', { threadId: 't', text: 'How much?' });
  const [run] = (await ask('thread', { threadId: 't', limit: 5 })).items;
  expect(run).toMatchObject({ state: 'completed', title: 'How much?', calls: 2 });
  expect(run.entries).toMatchObject([
    { text: 'How much?' },
    { tool: 'finder' },
    {
      kind: 'inner',
      entries: [{ role: 'user' }, { tool: 'lookup', output: { total: 42 } }, { text: 'It is 42.' }],
    },
    { text: '42.' },
  ]);
});

test('a chat shows what the model has said so far, and can be stopped', async () => {
  const { ask } = await startedForTest({
    'main.ts': `import { Agent } from 'toolwright';
      import { scriptedModel } from 'toolwright/testing';
      const stream = new ReadableStream({ start: (out) => out.enqueue({ type: 'text-delta', id: '1', delta: 'Well' }) });
      export default new Agent({ model: { ...scriptedModel([]), doStream: async () => ({ stream }) } });`,
  });
  const said = ask('say', { threadId: 't', text: 'Hello?' });
  const last = async () => (await ask('thread', { threadId: 't', limit: 1 })).items[0];
  await expect.poll(last, { timeout: 60_000 }).toMatchObject({ state: 'running', speaking: 'Well' });
  await ask('stop', { key: 't' });
  await said;
  expect((await last()).remarks).toEqual(['The agent stopped: aborted']);
});

test.each([
  [['missing.ts'], 'There is no file missing.ts.'],
  [['main.ts', '--port', 'x'], '"x" is not a port.'],
  [['main.ts', '--locals', '{'], '--locals must be JSON'],
])('dev %j is a usage error', (args, message) => {
  const { status, stderr } = toolwright(['dev', ...args], createProject({ 'main.ts': '' }));
  expect([status, stderr]).toEqual([2, expect.stringContaining(message)]);
});
