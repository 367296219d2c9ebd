import { join } from 'node:path';
import { build } from 'esbuild';
import toolwright from 'toolwright/esbuild';
import { beforeAll, describe, expect, test } from 'vitest';
import { cli, toolwright as command } from '../../../support/cli.js';
import { createProject, repository, scratchFolder, writeFiles } from '../../../support/project.js';
import { node, read } from '../../../support/processes.js';
import { tsconfig } from '../../../plugin/build/support/shop.js';
import { bank, bankRun, useBank } from './support/bank.js';
import { install, installRuntimeOnly } from './support/install.js';
import { useVault, vault, vaultRun } from './support/vault.js';

function createLibrary(files: Record<string, string>, exports: unknown, options: object) {
  return createProject({
    'package.json': JSON.stringify({ name: 'bank-tools', type: 'module', exports }),
    'tsconfig.json': tsconfig({ declaration: true, ...options }),
    ...files,
  });
}

const libraries = {
  'built by the command, without comments': async () => {
    const root = createLibrary({ 'src/index.ts': bank }, './dist/index.js', { removeComments: true });
    node(root, cli, 'build');
    return root;
  },
  'bundled and minified, with its declarations in another folder': async () => {
    const exports = { types: './types/index.d.ts', default: './dist/index.js' };
    const root = createLibrary(
      { 'src/index.ts': `export * from './bank.js';`, 'src/bank.ts': bank },
      exports,
      { outDir: 'types' },
    );
    const bundle = { bundle: true, minify: true, format: 'esm', packages: 'external' } as const;
    await build({
      absWorkingDir: root,
      entryPoints: ['src/index.ts'],
      outdir: 'dist',
      ...bundle,
      plugins: [toolwright()],
    });
    node(root, join(repository, 'node_modules/typescript/bin/tsc'), '--emitDeclarationOnly');
    return root;
  },
  'frozen in format version 2': async () => join(import.meta.dirname, 'frozen/v2'),
  'frozen in format version 3': async () => join(import.meta.dirname, 'frozen/v3'),
};

describe.each(Object.entries(libraries))('a library %s', (_, create) => {
  let library: string;
  beforeAll(async () => {
    library = await create();
  });

  test('runs in an app with no compiler and another copy of the runtime', () => {
    const root = scratchFolder();
    writeFiles(root, { 'main.mjs': useBank('bank-tools', 'Bank', 'BANK') });
    install(root, library);
    for (const home of [root, join(root, 'node_modules/bank-tools')]) installRuntimeOnly(home);
    expect(JSON.parse(node(root, 'main.mjs'))).toMatchObject(bankRun);
  });

  test('gives a subclass the contracts that it published, whatever its declarations have lost', () => {
    const root = createProject({
      'tsconfig.json': tsconfig(),
      'src/branch.ts': `import { Bank } from 'bank-tools';
        import { toolset } from 'toolwright';
        @toolset({ prefix: 'branch', tags: ['money'] })
        export class Branch extends Bank {}`,
      'main.js': useBank('./dist/branch.js', 'Branch', 'BRANCH'),
    });
    install(root, library);
    installRuntimeOnly(join(root, 'node_modules/bank-tools'));
    node(root, cli, 'build');
    const contracts = (home: string) => {
      const { tools, toolsets } = JSON.parse(read(home, 'dist/toolwright.manifest.json'));
      return tools
        .filter(({ toolset }) => toolset)
        .map(({ description, inputSchema, outputSchema, permissions, tags }) => ({
          description,
          inputSchema,
          outputSchema,
          permissions,
          tags,
          provider: toolsets[0].provider,
        }));
    };
    expect(contracts(root)).toEqual(contracts(library));
    expect(JSON.parse(node(root, 'main.js'))).toMatchObject(bankRun);
  });
});

test('the options and the schema of a library frozen in format version 3 still hold', () => {
  const root = scratchFolder();
  writeFiles(root, {
    'main.mjs': `import { payee, pay, statement } from 'bank-tools';
      import { Toolbox } from 'toolwright';
      const run = new Toolbox({ tools: [pay, statement] }).begin();
      const small = await run.run([{ tool: pay, args: { cents: 1 } }, { tool: statement }]);
      const afterReading = await run.run([{ tool: pay, args: { cents: 2 } }]);
      const large = await new Toolbox({ tools: [pay] }).run([{ tool: pay, args: { cents: 900 } }]);
      const { value } = payee['~standard'].validate({ since: '2030-01-31T09:00:00Z' });
      console.log(JSON.stringify([small.status, afterReading.status, large.status, value.since.getUTCDate()]));`,
  });
  install(root, join(import.meta.dirname, 'frozen/v3'));
  installRuntimeOnly(root);
  expect(JSON.parse(node(root, 'main.mjs'))).toEqual(['completed', 'paused', 'paused', 31]);
});

test.each(['built now', 'frozen in format version 4'])(
  'the rules of a library %s hold, also in a subclass',
  (kind) => {
    let library = join(import.meta.dirname, 'frozen/v4');
    if (kind === 'built now') {
      library = createLibrary({ 'src/index.ts': vault }, './dist/index.js', {});
      node(library, cli, 'build');
    }
    const branch = (parameter: string) => `import { Vault } from 'bank-tools';
    import { toolify, toolset } from 'toolwright';
    @toolset export class Branch extends Vault { @toolify greet(${parameter}: string) {} }`;
    const root = createProject({
      'tsconfig.json': tsconfig(),
      'src/branch.ts': branch('holder'),
      'direct.js': useVault('bank-tools', 'Vault', 'VAULT_open'),
      'heir.js': useVault('./dist/branch.js', 'Branch', 'BRANCH_open'),
    });
    install(root, library);
    installRuntimeOnly(join(root, 'node_modules/bank-tools'));
    node(root, cli, 'build');
    expect([node(root, 'direct.js'), node(root, 'heir.js')]).toEqual([vaultRun, vaultRun]);
    const { tools } = JSON.parse(read(root, 'dist/toolwright.manifest.json'));
    expect(tools.map(({ preconditions }) => preconditions)).toEqual([
      ['The holder is known.'],
      ['The holder is known.', 'The box exists.'],
    ]);
    writeFiles(root, { 'src/branch.ts': branch('name') });
    expect(command(['check'], root).stderr).toContain('BRANCH_greet has no parameter "holder"');
  },
);

test('tools of one name in files of one name are told apart, and a renamed export is found', () => {
  const tool = (name: string, value: string) =>
    `import { toolify } from 'toolwright';\nexport const get = toolify(() => ${value}, { name: '${name}' });`;
  const library = createLibrary(
    {
      'src/a/index.ts': tool('text', `String('a')`),
      'src/b/index.ts': tool('count', 'Number(3)'),
      'src/index.ts': `export { get as text } from './a/index.js';\nexport { get as count } from './b/index.js';`,
    },
    './dist/index.js',
    {},
  );
  node(library, cli, 'build');
  const root = createProject({
    'tsconfig.json': tsconfig(),
    'src/main.ts': `import { count, text } from 'bank-tools';
      import { dependsOnTool, Toolbox, toolify } from 'toolwright';
      const repeat = toolify((s: string, n: number) => s.repeat(n), { use: [dependsOnTool(text, 's'), dependsOnTool(count, 'n')] });
      console.log(await new Toolbox({ tools: [text, count, repeat] }).call('repeat', {}));`,
  });
  install(root, library);
  node(root, cli, 'build');
  expect(node(root, 'dist/main.js')).toBe('aaa\n');
});

test('a subclass does not enforce an output schema that its library only published', () => {
  const base = `import { toolify, toolOutput, toolset } from 'toolwright';
    @toolset export class Base {
      @toolify @toolOutput({ type: ['string', 'null'] }) read(): unknown { return { raw: 1 }; }
    }`;
  const library = createLibrary({ 'src/index.ts': base }, './dist/index.js', {});
  node(library, cli, 'build');
  const root = createProject({
    'tsconfig.json': tsconfig(),
    'src/main.ts': `import { Base } from 'bank-tools';
      import { Toolbox, toolset } from 'toolwright';
      @toolset class Heir extends Base {}
      const box = new Toolbox({ tools: [new Heir()] });
      console.log(JSON.stringify([box.tools[0]!.outputSchema, await box.call('HEIR_read')]));`,
  });
  install(root, library);
  node(root, cli, 'build');
  expect(JSON.parse(node(root, 'dist/main.js'))).toEqual([{ type: ['string', 'null'] }, { raw: 1 }]);
});
