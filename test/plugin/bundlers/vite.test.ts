import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import toolwright from 'toolwright/vite';
import { build, createServer } from 'vite';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PATIENCE } from '../../support/patience.js';
import { repository, scratchFolder, writeFiles } from '../../support/project.js';
import { manifestText, run } from '../support/hosts.js';
import { smallProject, speeds } from '../support/projects.js';

async function serve(root: string, options = {}, server = {}) {
  const dev = await createServer({
    root,
    logLevel: 'silent',
    plugins: [toolwright(options)],
    ssr: { external: ['toolwright'] },
    optimizeDeps: { noDiscovery: true },
    server: { middlewareMode: true, ws: false, ...server },
  });
  onTestFinished(() => dev.close());
  const schema = async () => JSON.stringify((await dev.ssrLoadModule('/src/main.ts')).box.tools);
  return { dev, schema };
}

test('the dev server follows an indirect type, for the browser and for SSR, through a mistake and its fix', async () => {
  const root = smallProject();
  const { dev, schema } = await serve(root, { manifest: true });
  const browser = async () => (await dev.transformRequest('/src/ship.ts'))!.code;
  const serves = (speed: string) =>
    vi.waitFor(async () => {
      expect(manifestText(root)).toContain(speed);
      expect(await schema()).toContain(speed);
      expect(await browser()).toContain(speed);
    }, PATIENCE);
  await serves('slow');

  writeFiles(root, { 'src/speed.ts': speeds('express') });
  await serves('express');

  writeFiles(root, { 'src/speed.ts': 'export type Speed = symbol;' });
  await vi.waitFor(() => expect(schema()).rejects.toThrow('not_json'), PATIENCE);
  await expect(browser()).rejects.toMatchObject({ plugin: 'toolwright', pluginCode: 'not_json' });
  expect(manifestText(root)).toContain('express');

  writeFiles(root, { 'src/speed.ts': speeds('overnight') });
  await serves('overnight');
});

test('the dev server follows a type outside its root', async () => {
  const outside = scratchFolder();
  writeFiles(outside, { 'speed.ts': speeds('slow') });
  const specifier = JSON.stringify(join(outside, 'speed.js'));
  const { schema } = await serve(
    smallProject({ 'src/speed.ts': `export type { Speed } from ${specifier};` }),
  );
  expect(await schema()).toContain('slow');
  await vi.waitFor(async () => {
    // The watcher does not say when it has taken up a file that was added to it.
    writeFiles(outside, { 'speed.ts': speeds('express') });
    expect(await schema()).toContain('express');
  }, PATIENCE);
});

test('without a watcher, a module that is asked for again is fresh', async () => {
  const root = smallProject();
  const { dev, schema } = await serve(root, {}, { watch: null });
  expect(await schema()).toContain('slow');
  writeFiles(root, { 'src/speed.ts': speeds('express') });
  dev.moduleGraph.invalidateAll();
  expect(await schema()).toContain('express');
  expect(existsSync(join(root, 'dist'))).toBe(false);
});

test('an SSR stack trace points into the source, and ?raw gives the file as written', async () => {
  const { dev } = await serve(smallProject());
  const { Shipping } = await dev.ssrLoadModule('/src/main.ts');
  const error = await Promise.resolve()
    .then(() => new Shipping().ship())
    .catch((thrown) => thrown);
  dev.ssrFixStacktrace(error);
  expect(error.stack.split('\n')[1]).toContain('ship.ts:9:');
  expect((await dev.ssrLoadModule('/src/ship.ts?raw')).default).toContain('  @toolify\n');
});

test('a build that writes nothing has the manifest among its output', async () => {
  const root = smallProject();
  const lib = { entry: 'src/main.ts', formats: ['es' as const] };
  const result = await build({
    root,
    logLevel: 'silent',
    plugins: [toolwright()],
    build: { lib, write: false },
  });
  expect(result[0].output.find(({ fileName }) => fileName === 'toolwright.manifest.json').source).toContain(
    'slow',
  );
  expect(existsSync(join(root, 'dist'))).toBe(false);
});

test('Vitest compiles tools in sources and in tests, and runs again when an imported type changes', async () => {
  const root = smallProject(
    {
      'vitest.config.js': `import toolwright from 'toolwright/vite';
export default { plugins: [toolwright()], test: { server: { deps: { external: [/\\/dist\\//] } } } };`,
      'test/ship.test.ts': `import { Toolbox, toolify } from 'toolwright';
import { expect, test } from 'vitest';
import { box } from '../src/main.js';
/** Double. */
const double = toolify((n: number) => n * 2);
test('tools', async () => {
  expect(await new Toolbox({ tools: [double] }).call('double', { n: 2 })).toBe(4);
  console.log(JSON.stringify(box.tools));
});`,
    },
    ['vitest'],
  );
  const child = spawn(process.execPath, [join(repository, 'node_modules/vitest/vitest.mjs'), 'watch'], {
    cwd: root,
    env: { PATH: process.env.PATH, NO_COLOR: '1' },
  });
  onTestFinished(async () => {
    if (child.kill()) await once(child, 'exit');
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await vi.waitFor(() => expect(output).toMatch(/slow.*1 passed.*Waiting/s), PATIENCE);
  writeFiles(root, { 'src/speed.ts': speeds('express') });
  await vi.waitFor(() => expect(output).toMatch(/express.*1 passed/s), PATIENCE);
});

test("Vitest's module cache does not keep a tool whose type has changed", async () => {
  const root = smallProject(
    {
      'vitest.config.js': `import toolwright from 'toolwright/vite';
export default {
  plugins: [toolwright()],
  test: { experimental: { fsModuleCache: true }, server: { deps: { external: [/\\/dist\\//] } } },
};`,
      'test/ship.test.ts': `import { test } from 'vitest';
import { box } from '../src/main.js';
test('tools', () => console.log(JSON.stringify(box.tools)));`,
    },
    ['vitest'],
  );
  const printed = async () =>
    (await run(root, [join(repository, 'node_modules/vitest/vitest.mjs'), 'run'])).stdout;
  expect(await printed()).toContain('slow');
  expect(existsSync(join(root, 'node_modules/.experimental-vitest-cache'))).toBe(true);
  writeFiles(root, { 'src/speed.ts': speeds('express') });
  expect(await printed()).toContain('express');
});
