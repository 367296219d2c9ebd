import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import toolwright from 'toolwright/esbuild';
import { expect, test } from 'vitest';
import { createProject } from '../support/project.js';

function bundle(name: string, options: string) {
  return weigh(`import { ${name} } from 'toolwright';
    export default (model: any) => new ${name}({ ${options}tools: [function add(a: number, b: number) { return a + b; }] });`);
}

async function weigh(source: string) {
  const { outputFiles, metafile } = await build({
    absWorkingDir: createProject({ 'main.ts': source }),
    entryPoints: ['main.ts'],
    outfile: 'out.js',
    bundle: true,
    minify: true,
    format: 'esm',
    // Any `node:` import fails here.
    platform: 'neutral',
    write: false,
    metafile: true,
    plugins: [toolwright({ manifest: false })],
  });
  const inputs = Object.entries(metafile.outputs['out.js'].inputs).filter(
    ([, { bytesInOutput }]) => bytesInOutput > 0,
  );
  return {
    kilobytes: gzipSync(outputFiles[0].contents).length / 1000,
    modules: inputs.map(([path]) => path),
  };
}

// These ceilings stop growth, and only go down.
test('a one-tool Toolbox bundle stays under 40 kB, and holds no agent, dialect or dependency', async () => {
  const { kilobytes, modules } = await bundle('Toolbox', '');
  expect(kilobytes).toBeLessThan(40);
  expect(
    modules.filter(
      (path) => path !== 'main.ts' && !/dist\/runtime\/(?!agent\/|adapters\/|schema\/dialects\/)/.test(path),
    ),
  ).toEqual([]);
});

test('a one-tool Agent bundle stays under 61 kB, and holds no dependency', async () => {
  const { kilobytes, modules } = await bundle('Agent', "name: 'a', model, ");
  expect(kilobytes).toBeLessThan(61);
  expect(modules.filter((path) => path !== 'main.ts' && !/dist\/runtime\/(?!adapters\/)/.test(path))).toEqual(
    [],
  );
});

test('a schema alone stays under 6.6 kB, and holds no toolbox', async () => {
  const { kilobytes, modules } = await weigh(`import { schema } from 'toolwright';
    export default schema<{ name: string; age?: number }>();`);
  expect(kilobytes).toBeLessThan(6.6);
  expect(
    modules.filter(
      (path) => !/^main|runtime\/(?:schema\/[\w-]+|markers|compiled|tools?\/function-tool)\.js$/.test(path),
    ),
  ).toEqual([]);
});
