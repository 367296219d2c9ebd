import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { context } from 'esbuild';
import plugin from 'toolwright/esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { imports } from '../../support/analyse.js';
import { cli, toolwright } from '../../support/cli.js';
import { compilerOptions, createProject, repository, writeFiles } from '../../support/project.js';
import { read, run, startWatching } from '../../support/processes.js';
import { tsconfig } from '../build/support/shop.js';

const ENV = 'toolwright-env.d.ts';

const tools = `${imports}
  interface Order { id: string; placed: Date; 'a */ b'?: 'it"s' }
  interface Tree { at: [number, string?]; tags: Record<string, boolean>; kids: Tree[] }
  @toolset({ prefix: 'orders' })
  export class Orders {
    @toolify lookup(id: string, since?: Date): Order { return { id, placed: new Date() }; }
    @toolify @dependsOnTool(() => Orders.prototype.lookup, 'order')
    async tax(order: Order, rate = 0.2): Promise<number> { return rate; }
  }
  export const walk = toolify((tree: Tree): Tree | undefined => tree);
  const ping = toolify(() => {});
  const brief = toolify((n: bigint = 1n) => ({ n }), { toModelOutput: () => 'one' });
  export const box = new Toolbox({ tools: [new Orders(), walk, ping, brief] });`;

const head = `import type { CallRequest, DryRunOutcome, Outcome } from 'toolwright';
  import { box, walk } from './tools.js';
  type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
  const is = <Expected>() => <Actual>(value: Actual, ...same: Same<Actual, Expected> extends true ? [] : [never]) => {};
  declare const name: string, requests: CallRequest[];
  is<unknown>()(await box.call(name, 5));
  const outcome: Outcome = await box.run(requests, { dryRun: Boolean(name) });
  (await box.call(walk, {}))?.kids.length;
  await box.run([]);`;

const untyped = `${head}
  import { toAiTools } from 'toolwright/ai';
  import type { ToolSet } from 'ai';
  is<unknown>()(await box.call('anything', { at: 'all' }));
  is<Outcome>()(await box.run([{ tool: 'anything', args: '{}' }]));
  is<ToolSet>()(toAiTools(box));
  export const generic = <Name extends string>(tool: Name) => [box.call(tool), box.run([{ tool }])];`;

const typed = `${head}
  import { generateText, type InferUITools, type LanguageModel } from 'ai';
  import { toAiTools } from 'toolwright/ai';
  is<{ id: string; placed: Date; 'a */ b'?: 'it"s' }>()(await box.call('ORDERS_lookup', { id: '7', since: new Date() }));
  is<number>()(await box.call('ORDERS_tax'));
  is<number | DryRunOutcome>()(await box.call('ORDERS_tax', undefined, { dryRun: true }));
  is<{ n: string }>()(await box.call('brief', { n: 2n }));
  is<undefined>()(await box.call('ping', {}));
  is<string | undefined>()((await box.call('walk', { tree: { at: [1], tags: { a: true }, kids: [] } }))?.kids[0]?.at[1]);
  // @ts-expect-error
  box.call('ORDERS_lokup', { id: '7' });
  // @ts-expect-error
  box.call('ORDERS_lookup', { id: 7 });
  // @ts-expect-error
  box.call('ORDERS_lookup');
  is<number>()(await box.call('ORDERS_tax', { order: { id: '7', since: new Date() } }));
  is<number>()(await box.call('ORDERS_tax', { order: 'ORDERS_lookup#1', rate: 0.1 }));
  // @ts-expect-error
  box.call('ORDERS_tax', { order: { id: '7', placed: new Date() } });
  // @ts-expect-error
  box.call('ORDERS_tax', { order: {} });
  // @ts-expect-error
  box.call('ping', { extra: 1 });

  const ran = await box.run([{ tool: 'ORDERS_lookup', args: { id: '7' } }, { tool: 'ORDERS_tax', id: 'b' }, { tool: walk }, { tool: name }]);
  const whole: Outcome = ran;
  is<Date | undefined>()(ran.calls[0].output?.placed);
  if (ran.calls[1].status === 'ok') is<number>()(ran.calls[1].output);
  is<number | DryRunOutcome | undefined>()((await box.run([{ tool: 'ORDERS_tax' }], { dryRun: true })).calls[0].output);
  await box.run(['1', '2'].map((id) => ({ tool: 'ORDERS_lookup' as const, args: { id } })));
  // @ts-expect-error
  box.run([{ tool: 'ping' }, { tool: 'ORDERS_lookup', args: { id: 7 } }]);
  // @ts-expect-error
  box.run([{ tool: 'ORDERS_lookup' }]);
  // @ts-expect-error
  box.run([{ tool: 'ORDERS_tax', args: { rate: 1, order: {} } }]);
  // @ts-expect-error
  box.run([{ tool: 'ORDERS_lokup' }]);

  const set = toAiTools(box);
  declare const ui: InferUITools<typeof set>, model: LanguageModel;
  is<string | undefined>()(ui.ORDERS_lookup.input.since);
  is<string>()(ui.ORDERS_lookup.output.placed);
  is<number>()(ui.ORDERS_tax.output);
  is<string>()(ui.ping.output);
  is<unknown>()(ui.brief.output);
  for (const result of (await generateText({ model, prompt: '', tools: set })).staticToolResults)
    if (result.toolName === 'ORDERS_tax') is<number>()(result.output);`;

const tsc = (root: string) => run(root, join(repository, 'node_modules/.bin/tsc'), ['--noEmit']).output;

test('without the file any call type-checks, and with it calls are checked', () => {
  const options = { ...compilerOptions, lib: ['es2023', 'dom'], noUncheckedIndexedAccess: true };
  const root = createProject(
    { 'tsconfig.json': JSON.stringify({ compilerOptions: options }), 'tools.ts': tools, 'main.ts': untyped },
    ['ai'],
  );
  expect(tsc(root)).toBe('');
  expect(toolwright(['types'], root)).toMatchObject({
    status: 0,
    stdout: `Wrote the types of 5 tools to ${ENV}.\n`,
  });
  writeFiles(root, { 'main.ts': typed });
  expect(tsc(root)).toBe('');
  // With `skipLibCheck`, tsc does not look into the file itself.
  writeFiles(root, { 'main.ts': read(root, ENV), [ENV]: '' });
  expect(tsc(root)).toBe('');
});

const add = (parameters: string) => ({
  'src/add.ts': `${imports}export const add = toolify((${parameters}) => 1);`,
});

test('the file goes where the tsconfig sees it, and a watching build renews it before it checks the calls', async () => {
  const root = createProject({ 'tsconfig.json': tsconfig(), ...add('a: number') });
  expect(toolwright(['types', '-p', '.'], root).stdout).toContain(join('src', ENV));
  expect(existsSync(join(root, ENV))).toBe(false);

  const call = (args: string) => ({ 'src/main.ts': `${imports}new Toolbox().call('add', ${args});` });
  writeFiles(root, { ...add('b: number'), ...call('{ b: 1 }') });
  const watcher = startWatching(root, [cli, 'build', '--watch']);
  expect(await watcher.after()).toContain('Found 0 errors');
  expect(await watcher.after(() => writeFiles(root, add('c: number')))).toContain('Found 1 error');
  expect(read(root, `src/${ENV}`)).toContain('{ c: number }');
});

test('a tsconfig that lists its files is told to list it', () => {
  const root = createProject({
    'tsconfig.json': JSON.stringify({ compilerOptions, files: ['src/add.ts'] }),
    ...add(''),
  });
  expect(toolwright(['types'], root).stdout).toContain('Add it to "files"');
  expect([ENV, `src/${ENV}`].map((path) => existsSync(join(root, path)))).toEqual([true, false]);
});

test('a plugin makes no file, renews one that exists, and keeps it through errors', async () => {
  const root = createProject(add('a: number'));
  const build = await context({
    absWorkingDir: root,
    entryPoints: ['src/add.ts'],
    outdir: 'dist',
    logLevel: 'silent',
    plugins: [plugin()],
  });
  onTestFinished(() => build.dispose());
  await build.rebuild();
  expect(existsSync(join(root, ENV))).toBe(false);
  writeFiles(root, { [ENV]: '', ...add('b: string') });
  await build.rebuild();
  expect(read(root, ENV)).toContain('{ b: string }');
  writeFiles(root, add('c: symbol'));
  await expect(build.rebuild()).rejects.toThrow('JSON cannot carry');
  expect(read(root, ENV)).toContain('{ b: string }');
});
