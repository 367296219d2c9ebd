import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, transformSync } from 'esbuild';
import toolwright from 'toolwright/esbuild';
import { expect, test } from 'vitest';
import { createProject } from '../../support/project.js';

const released = readFileSync(
  new URL('../../transformer/scan/libraries/frozen/v3/dist/index.js', import.meta.url),
  'utf8',
);

async function bundle(files: Record<string, string>, options = {}) {
  const root = createProject(files);
  const outfile = join(root, 'out.mjs');
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ['main.ts'],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    metafile: true,
    logLevel: 'silent',
    plugins: [toolwright({ manifest: false })],
    ...options,
  });
  const { inputs } = metafile.outputs['out.mjs'];
  return {
    hasEdges: Object.entries(inputs).some(
      ([path, { bytesInOutput }]) => path.includes('edge-scheduler') && bytesInOutput > 0,
    ),
    run: () => execFileSync(process.execPath, [outfile], { encoding: 'utf8', stdio: 'pipe' }).trim(),
  };
}

const PLAIN = `import { Toolbox, toolify } from 'toolwright';
  const box = new Toolbox({ tools: [toolify(() => 'gone', { name: 'drop', destructive: true })] });
  const { id, interrupts } = await box.run([{ tool: 'drop' }]);
  console.log((await box.resume(id, { [interrupts[0]!.id]: true })).calls[0]!.output);`;

test('a bundle without edges lacks their code, and still pauses and resumes', async () => {
  const { hasEdges, run } = await bundle({ 'main.ts': PLAIN });
  expect([hasEdges, run()]).toEqual([false, 'gone']);
});

test.each([{}, { minify: true, sourcemap: true }])(
  'an edge of the project brings that code, with %j',
  async (options) => {
    const { run } = await bundle(
      {
        'main.ts': `import { dependsOnTool, Toolbox, toolify } from 'toolwright';
        const find = toolify((id: string) => id + '!');
        const show = toolify((found: string) => found, { use: [dependsOnTool(find, 'found')] });
        console.log(await new Toolbox({ tools: [find, show] }).call('show', { found: { id: '7' } }));`,
      },
      options,
    );
    expect(run()).toBe('7!');
  },
);

test.each([
  [
    'a dependsOnAgent',
    `new Agent({ model, tools: [toolify((notes: string) => notes, { name: 'inner', use: [dependsOnAgent(inner, 'notes')] })] })`,
  ],
  ['a swarm', 'new Swarm({ model, agents: [inner] })'],
])('%s brings the code by which agents work together', async (_, outer) => {
  const { run } = await bundle({
    'main.ts': `import { Agent, dependsOnAgent, Swarm, toolify } from 'toolwright';
      import { scriptedModel } from 'toolwright/testing';
      const inner = new Agent({ name: 'inner', model: scriptedModel([{ text: 'Notes.' }]) });
      const model = scriptedModel([{ calls: [{ tool: 'inner' }] }, { text: 'Done.' }]);
      console.log((await ${outer}.invoke('Go')).calls[0]!.output);`,
  });
  expect(run()).toBe('Notes.');
});

const USES_BANK = `import { Toolbox } from 'toolwright';
  const box = new Toolbox({ tools: [new Bank()], privateData: { pin: '1234' }, onInterrupt: () => true });
  const { calls } = await box.run([{ tool: 'BANK_pay', args: { cents: 1 } }]);
  console.log(calls[0]!.error!.code);`;

test.each(['esm', 'cjs'] as const)(
  'so does a released library in minified %s, even one without types',
  async (format) => {
    const { hasEdges, run } = await bundle({
      'node_modules/bank/package.json': '{}',
      'node_modules/bank/index.js': transformSync(released, { format, minify: true }).code,
      'main.ts': `// @ts-nocheck\nimport { Bank } from 'bank';\n${USES_BANK}`,
    });
    expect([hasEdges, run()]).toEqual([true, 'dependency_missing']);
  },
);

test.each([
  ['a computed import', { 'main.ts': `${PLAIN} await import(process.argv[2] ?? 'node:os');` }, {}],
  ['an external package', { 'main.ts': PLAIN }, { external: ['bank'] }],
])('%s may bring edges, so the code stays', async (_, files, options) => {
  expect((await bundle(files, options)).hasEdges).toBe(true);
});

test('a tool with an edge that got past the build is refused', async () => {
  const { run } = await bundle({
    'bank.mjs': released,
    'main.ts': `const { Bank } = await new Function('url', 'return imp' + 'ort(url)')('./bank.mjs');\n${USES_BANK}`,
  });
  expect(run).toThrow('this bundle was built without any');
});
