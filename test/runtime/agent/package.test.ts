import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import toolwright from 'toolwright/esbuild';
import { expect, test } from 'vitest';
import { createProject, repository } from '../../support/project.js';
import { anthropicMessages } from './providers/anthropic.js';
import { startProvider } from './providers/server.js';

async function node(args: string[], env = {}) {
  const options = { cwd: repository, env: { ...process.env, MODEL: '', ...env } };
  return (await promisify(execFile)(process.execPath, args, options)).stdout;
}

const tsc = (project: string) => node(['node_modules/typescript/bin/tsc', '--noEmit', '-p', project]);

test('the swarm example runs on its script', async () => {
  await tsc('examples/swarm');
  await node(['examples/swarm/build.js']);
  expect(await node(['examples/swarm/dist/demo.js'])).toMatch(
    /scripted model.*ok: load_brief.*ok: researcher.*paused.*ok: editor.*The new lid works/s,
  );
});

test("the shop's rules hold on its script, and on the model that MODEL names", async () => {
  await tsc('examples/shop-rules');
  await node(['examples/shop-rules/build.js']);
  const demo = ['examples/shop-rules/dist/demo.js'];
  const output = await node(demo);
  expect(output).toMatch(
    /scripted model.*dependency_missing.*belongs to the signed-in.*still pending.*card is the customer's.*ORDERS_takeBack: ok/s,
  );
  expect(output.match(/A person is asked/g)).toHaveLength(1);

  const { baseURL } = await startProvider(anthropicMessages, [
    { calls: [{ tool: 'byPhone', args: { phone: '555-0102' } }] },
    { calls: [{ tool: 'lookup', args: { id: '8' } }] },
    { text: 'It is pending.' },
  ]);
  const env = {
    MODEL: 'anthropic:claude-sonnet-4-5',
    ANTHROPIC_BASE_URL: baseURL,
    ANTHROPIC_API_KEY: 'test-key',
  };
  expect(await node(demo, env)).toMatch(/Running on anthropic.*lookup: ok.*It is pending/s);
});

test('models of both protocol versions type-check as a model, and a scripted one in the AI SDK', async () => {
  const source = `
    import { anthropic } from '@ai-sdk/anthropic';
    import { openai } from 'ai-sdk-openai-v4';
    import { generateText } from 'ai';
    import { Agent, Swarm } from 'toolwright';
    import { scriptedModel } from 'toolwright/testing';
    await generateText({ model: scriptedModel([{ text: 'Hello.' }]), prompt: 'Hello?' });
    export const swarm = new Swarm({ model: openai('gpt-5'), agents: [new Agent({ model: anthropic('claude') })] });
    // @ts-expect-error An id is not a model.
    new Agent({ model: 'gpt-5' });`;
  expect(
    await tsc(createProject({ 'main.ts': source }, ['@ai-sdk/anthropic', 'ai-sdk-openai-v4', 'ai'])),
  ).toBe('');
});

test("without an async context a tool's own invocation is refused, and a user's waits its turn", async () => {
  const source = `
    import { Agent, toolify } from 'toolwright';
    import { scriptedModel } from 'toolwright/testing';
    const thread = { threadId: 't' };
    const again = toolify(async (): Promise<string> => (await agent.invoke('Again', thread)).text, { permissions: ['read'] });
    const hold = toolify(() => new Promise<void>((end) => setTimeout(() => end(void (later = agent.invoke('Later', thread))))), { permissions: ['read'] });
    let later: Promise<{ text: string }>;
    const model = scriptedModel([{ calls: [{ tool: 'again' }, { tool: 'hold' }] }, { text: 'First.' }, { text: 'Second.' }]);
    const agent: Agent = new Agent({ model, tools: [again, hold] });
    export const replies = agent.invoke('Go', thread).then(async (first) => [first.calls[0].error!.message, (await later).text]);`;
  const { outputFiles } = await build({
    absWorkingDir: createProject({ 'main.ts': source }),
    entryPoints: ['main.ts'],
    bundle: true,
    format: 'esm',
    define: { 'globalThis.process': 'undefined' },
    write: false,
    plugins: [toolwright({ manifest: false })],
  });
  const page = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  expect(await page.replies).toEqual([expect.stringContaining('its own agent on its own thread'), 'Second.']);
});

test.each([
  ['Toolbox', /agent\/|dialects\//],
  ['Agent', /swarm|node_modules/],
])('a bundle of %s leaves out %s', async (name, unwanted) => {
  const { metafile } = await build({
    stdin: { contents: `export { ${name} } from 'toolwright';`, resolveDir: repository },
    absWorkingDir: join(repository, 'dist'),
    bundle: true,
    format: 'esm',
    write: false,
    metafile: true,
  });
  const inputs = Object.entries(Object.values(metafile.outputs)[0].inputs);
  const bundled = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0).map(([path]) => path);
  expect(bundled).toContain('runtime/toolbox.js');
  expect(bundled.filter((path) => unwanted.test(path))).toEqual([]);
});
