import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import toolwright from 'toolwright/esbuild';
import { describe, expect, test } from 'vitest';
import { createProject, writeFiles } from '../../../support/project.js';
import { node, read, run, startWatching } from '../../../support/processes.js';
import { extra, oddForms, shop, shopRun, sizes, tsconfig, unsupportedItem } from './shop.js';

export interface Host {
  /** Node's arguments to build one project. */
  command: () => string[];
  /** Added to those, to build a project with its references. */
  withReferences: string[];
  /** The ways to make it watch. */
  watching: string[];
  /** What it needs in `compilerOptions`. */
  options: object;
}

const MANIFEST = 'dist/toolwright.manifest.json';

async function manifestFromEsbuild(root: string) {
  await build({
    absWorkingDir: root,
    entryPoints: ['src/main.ts'],
    outdir: 'bundle',
    plugins: [toolwright()],
  });
  return read(root, 'bundle/toolwright.manifest.json');
}

const runShop = (root: string) => JSON.parse(node(root, '--enable-source-maps', 'dist/main.js'));

function sizesIn({ tools }) {
  return tools.find(({ name }) => name === 'ORDERS_lookup').inputSchema.properties.item.properties.size.enum;
}

/** What everything that stands in for tsc must do. */
export function testAsCompiler(host: Host) {
  const config = (options = {}, rest = {}) => tsconfig({ ...host.options, ...options }, rest);
  const createShop = (options = {}, files = {}) =>
    createProject({ ...shop, 'tsconfig.json': config(options), ...files });
  const attempt = (root: string, ...args: string[]) =>
    run(root, process.execPath, [...host.command(), ...args]);
  const compile = (root: string, ...args: string[]) => node(root, ...host.command(), ...args);

  test('emits modules that run, with source maps, declarations and the manifest of any other host', async () => {
    const root = createShop({ declaration: true });
    compile(root);
    expect(runShop(root)).toMatchObject(shopRun);
    expect(read(root, MANIFEST)).toBe(await manifestFromEsbuild(root));
    const declarations = read(root, 'dist/orders.d.ts');
    expect(declarations).toContain('lookup(item: Item)');
    expect(declarations).toContain('Tool<');
    expect(declarations).not.toContain('~toolwright');
  });

  test('emits CommonJS for an older target, with legacy decorators and inline source maps', () => {
    const options = { target: 'es2017', experimentalDecorators: true, emitDecoratorMetadata: true };
    const maps = { sourceMap: false, inlineSourceMap: true, inlineSources: true };
    const root = createShop({ ...options, ...maps }, { 'package.json': '{ "name": "shop" }' });
    compile(root);
    expect(runShop(root)).toMatchObject(shopRun);
    const script = read(root, 'dist/orders.js');
    expect(script).toContain('exports.Orders');
    const map = JSON.parse(Buffer.from(script.split('base64,').at(-1)!, 'base64').toString());
    expect(map.sourcesContent).toEqual([shop['src/orders.ts']]);
  });

  test('lowers class expressions, nested tools and namespaces for an older target', () => {
    const root = createProject({ 'tsconfig.json': config({ target: 'es2017' }), 'src/main.ts': oddForms });
    compile(root);
    expect(JSON.parse(node(root, 'dist/main.js'))).toEqual(['hook', 1, 2, 3, 4, 5]);
  });

  test('takes a BOM, CRLF, .mts and .tsx files, and a path with spaces', async () => {
    const files = {
      ...shop,
      'src/module.mts': extra.replaceAll('extra', 'mts'),
      'src/view.tsx': extra.replaceAll('extra', 'tsx'),
    };
    const saved = Object.entries({
      ...files,
      'tsconfig.json': config({ jsx: 'preserve', verbatimModuleSyntax: true }),
    });
    const made = createProject(
      Object.fromEntries(saved.map(([path, text]) => [path, `\uFEFF${text.replaceAll('\n', '\r\n')}`])),
    );
    const root = `${made} my shöp`;
    renameSync(made, root);
    compile(root);
    expect(runShop(root)).toMatchObject(shopRun);
    for (const path of ['dist/module.mjs', 'dist/view.jsx'])
      expect(read(root, path)).toContain('~toolwright');
    expect(read(root, MANIFEST)).toBe(await manifestFromEsbuild(root));
  });

  test('follows an indirect type, survives errors and forgets a deleted tool, from one build to the next', () => {
    const root = createShop({ composite: true });
    const again = (files = {}) => {
      writeFiles(root, files);
      return attempt(root, ...host.withReferences);
    };
    expect(again()).toMatchObject({ status: 0 });
    expect(again({ 'src/size.ts': sizes(`'S' | 'M' | 'L'`) })).toMatchObject({ status: 0 });
    expect(sizesIn(runShop(root))).toEqual(['S', 'M', 'L']);
    const good = read(root, MANIFEST);
    expect(sizesIn(JSON.parse(good))).toEqual(['S', 'M', 'L']);

    for (const { status, output } of [again({ 'src/item.ts': unsupportedItem }), again()]) {
      expect(status).not.toBe(0);
      expect(output).toMatch(/src\/(orders|item)\.ts[(:]\d+.*not_json.*item\.weight/);
    }
    expect(sizesIn(runShop(root))).toEqual(['S', 'M', 'L']);

    const mistyped = again({
      'src/item.ts': shop['src/item.ts'],
      'src/size.ts': `${sizes(`'M' | 'XL'`)}export const n: number = '';`,
    });
    expect(mistyped.status).not.toBe(0);
    expect(mistyped.output).toMatch(/src\/size\.ts\(2,14\): error TS2322/);
    expect(read(root, MANIFEST)).toBe(good);

    expect(again({ 'src/size.ts': sizes(`'M' | 'XL'`) })).toMatchObject({ status: 0 });
    expect(sizesIn(runShop(root))).toEqual(['M', 'XL']);
    expect(read(root, MANIFEST)).toContain('#extra');
    rmSync(join(root, 'src/extra.ts'));
    expect(again()).toMatchObject({ status: 0 });
    expect(read(root, MANIFEST)).not.toContain('#extra');
  });

  test.each(host.watching)('does the same while it watches, given %s', async (flags) => {
    const root = createShop();
    const watcher = startWatching(root, [...host.command(), ...flags.split(' ')]);
    const write = (files) => watcher.after(() => writeFiles(root, files));
    expect(await watcher.after()).toContain('Found 0 errors');
    await watcher.afterFirst(() => writeFiles(root, { 'src/size.ts': sizes(`'S' | 'M' | 'L'`) }));
    expect(sizesIn(runShop(root))).toEqual(['S', 'M', 'L']);
    const good = read(root, MANIFEST);

    expect(await write({ 'src/item.ts': unsupportedItem })).toMatch(/not_json[^]*Found 1 error\./);
    expect(read(root, MANIFEST)).toBe(good);
    expect(await write({ 'src/item.ts': shop['src/item.ts'] })).toContain('Found 0 errors');

    // tsc may first complain that the file is missing.
    await watcher.after(() => rmSync(join(root, 'src/extra.ts')), 'Found 0 errors');
    expect(read(root, MANIFEST)).not.toContain('#extra');
    await write({ 'src/later.ts': extra });
    expect(read(root, MANIFEST)).toContain('src/later.ts#extra');
    expect(read(root, 'dist/later.js')).toContain('~toolwright');
  });

  test('builds a solution whose projects depend on one another’s tools', () => {
    const root = createProject({
      'tsconfig.json': JSON.stringify({ files: [], references: [{ path: 'app' }, { path: 'core' }] }),
      'core/tsconfig.json': config({ composite: true }),
      'core/src/price.ts': `import { toolify } from 'toolwright';\nexport const price = toolify(() => ({ cents: 250 }));`,
      'app/tsconfig.json': config({ composite: true }, { references: [{ path: '../core' }] }),
      'app/src/main.ts': `import { dependsOnTool, Toolbox, toolify } from 'toolwright';
        import { price } from '#core/price.js';
        const total = toolify((n: number, unit: { cents: number }) => n * unit.cents, { use: [dependsOnTool(price, 'unit')] });
        console.log(await new Toolbox({ tools: [price, total] }).call('total', { n: 2 }));`,
      'package.json': JSON.stringify({
        name: 'shop',
        type: 'module',
        imports: { '#core/*': './core/dist/*' },
      }),
    });
    compile(root, ...host.withReferences);
    expect(node(root, 'app/dist/main.js').trim()).toBe('500');
    expect(read(root, `core/${MANIFEST}`)).toContain('"shop/core/src/price.ts#price"');
    expect(read(root, `app/${MANIFEST}`)).toContain('"shop/app/src/main.ts#total"');
  });

  describe('a subclass follows a marker two projects away', () => {
    const base = (destructive: boolean) => ({
      'core/src/store.ts': `import { toolify } from 'toolwright';
        export abstract class Store { @toolify({ permissions: ['write'], destructive: ${destructive} }) clear(): void {} }`,
    });
    const createLayers = () =>
      createProject({
        'tsconfig.json': JSON.stringify({ files: [], references: [{ path: 'app' }] }),
        'core/tsconfig.json': config({ composite: true, declarationMap: true }),
        ...base(false),
        'mid/tsconfig.json': config({ composite: true }, { references: [{ path: '../core' }] }),
        'mid/src/cache.ts': `import { Store } from '../../core/dist/store.js';
          export abstract class Cache extends Store {}`,
        'app/tsconfig.json': config({}, { references: [{ path: '../mid' }] }),
        'app/src/main.ts': `import { Toolbox, toolset } from 'toolwright';
          import { Cache } from '../../mid/dist/cache.js';
          @toolset class Pages extends Cache {}
          console.log(new Toolbox({ tools: [new Pages()] }).tools.map((tool) => tool.name + ' ' + tool.destructive).join());`,
      });
    const printed = (root: string) => node(root, 'app/dist/main.js').trim();

    test('from one build to the next', () => {
      const root = createLayers();
      compile(root, ...host.withReferences);
      expect(printed(root)).toBe('PAGES_clear false');
      writeFiles(root, base(true));
      compile(root, ...host.withReferences);
      expect(printed(root)).toBe('PAGES_clear true');
    });

    test('while it watches', async () => {
      const root = createLayers();
      const watcher = startWatching(root, [...host.command(), ...host.withReferences, '--watch']);
      await watcher.after();
      const declarations = read(root, 'core/dist/store.d.ts');
      await watcher.afterFirst(() => writeFiles(root, base(true)));
      expect(printed(root)).toBe('PAGES_clear true');
      await watcher.after(() => writeFiles(root, base(false)));
      expect(printed(root)).toBe('PAGES_clear false');
      expect(read(root, 'core/dist/store.d.ts')).toBe(declarations);
    });
  });

  test('under noEmit, reports errors and writes nothing', () => {
    const root = createShop({ noEmit: true });
    compile(root);
    writeFiles(root, { 'src/item.ts': unsupportedItem });
    expect(attempt(root).output).toContain('not_json');
    expect(existsSync(join(root, 'dist'))).toBe(false);
  });
}
