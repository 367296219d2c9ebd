import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Compiler } from '../../../../dist/transformer/index.js';
import { cli, toolwright } from '../../../support/cli.js';
import { createProject, writeFiles } from '../../../support/project.js';
import { node, read } from '../../../support/processes.js';
import { tsconfig } from '../../../plugin/build/support/shop.js';
import { install } from './support/install.js';

const MANIFEST = 'dist/toolwright.manifest.json';

const bases = `import { dependsOnPrivateData, dependsOnTool, toolify, toolset } from 'toolwright';
export abstract class Shelf {
  /** Count the books. */
  @toolify count(/** @minimum 1 */ rows = 2): number { return rows * 10; }
  @toolify({ name: 'burn', permissions: ['delete'] })
  @dependsOnTool(() => Shelf.prototype.count, 'count')
  @dependsOnPrivateData('match', 'match')
  clear(count: number, match: string): number { return count + match.length; }
  @toolify @dependsOnTool(() => Shelf.prototype.label, 'label')
  show(label: string): string { return label; }
  abstract label(): string;
  dust(): void {}
}
export abstract class Box<Item> {
  @toolify({ permissions: ['write'] }) put(item: Item): Item { return item; }
}
export abstract class Plain { sweep(): void {} }
@toolset export class Crate extends Box<number> {}
@toolify export class Bell { run(): number { return 1; } }
@toolset export class Cart { @toolify weigh(): number { return this.tare(); } protected tare(): number { return 1; } }
`;

const heirs = (from: string) => `import { Toolbox, toolify, toolset } from 'toolwright';
import { Box, Crate, Plain, Shelf } from '${from}';
@toolset class Novels extends Shelf { @toolify label(): string { return 'novels'; } }
@toolset class Hats extends Box<'cap' | 'fez'> {}
@toolset class Nails extends Crate {}
@toolset export class Broom extends Plain {}
const box = new Toolbox({
  tools: [new Novels(), new Hats(), new Nails()],
  privateData: { match: 'safety' },
  onInterrupt: () => true,
});
const names = ['NOVELS_burn', 'NOVELS_count', 'NOVELS_show', 'NOVELS_label'];
const { calls } = await box.run(names.map((tool) => ({ tool, args: {} })));
const tools = box.tools.map(({ name, description, inputSchema, outputSchema, permissions, destructive }) =>
  ({ name, description, inputSchema, outputSchema, permissions, destructive }));
console.log(JSON.stringify({ outputs: calls.map(({ output }) => output), tools }));
`;

let library: string;

beforeAll(() => {
  library = createProject({
    'package.json': JSON.stringify({ name: 'furniture', type: 'module', exports: './dist/index.js' }),
    'tsconfig.json': tsconfig({ declaration: true, removeComments: true }),
    'src/index.ts': bases,
  });
  node(library, cli, 'build');
});

function createApp() {
  const root = createProject({ 'tsconfig.json': tsconfig(), 'src/main.ts': heirs('furniture') });
  install(root, library);
  return root;
}

function outcomeOf(root: string) {
  expect(toolwright(['build'], root)).toMatchObject({ status: 0, stderr: '' });
  return JSON.parse(node(root, 'dist/main.js'));
}

test('a subclass of a compiled abstract class has the tools that it would have from its source', () => {
  const together = createProject({
    'tsconfig.json': tsconfig(),
    'src/bases.ts': bases,
    'src/main.ts': heirs('./bases.js'),
  });
  const expected = outcomeOf(together);
  expect(expected.outputs).toEqual([26, 20, 'novels', 'novels']);
  expect(expected.tools).toHaveLength(6);
  expect(outcomeOf(createApp())).toEqual(expected);
});

test('the methods of a base are not tools of its project', () => {
  expect(JSON.parse(read(library, MANIFEST)).tools.map(({ name }) => name)).toEqual([
    'bell',
    'CART_weigh',
    'CRATE_put',
  ]);
});

test('the build warns of each base whose tools no manifest lists', () => {
  const root = createApp();
  const home = join(root, 'node_modules/furniture');
  const lost = () =>
    toolwright(['check'], root).stderr.match(/(?<=base_without_manifest: The tools of )\w+/g);
  const { bases: _, ...older } = JSON.parse(read(home, MANIFEST));
  const withPeer = { ...JSON.parse(read(home, 'package.json')), peerDependencies: { toolwright: '*' } };
  writeFiles(home, { [MANIFEST]: JSON.stringify(older), 'package.json': JSON.stringify(withPeer) });
  expect(lost()).toEqual(['Shelf', 'Box']);
  rmSync(join(home, MANIFEST));
  expect(lost()).toEqual(['Shelf', 'Box', 'Box']);
});

test('a subclass without @toolset may not make a compiled read-only tool write', () => {
  const root = createProject({
    'tsconfig.json': tsconfig({ types: ['node'] }),
    'src/main.ts': `import { rmSync } from 'node:fs';
      import { Toolbox } from 'toolwright';
      import { Cart } from 'furniture';
      class Plain extends Cart {}
      class Tipped extends Cart { override weigh(): number { rmSync('load'); return 0; } }
      export default [Plain, Tipped].map((Type) => new Toolbox({ tools: [new Type()] }));`,
  });
  install(root, library);
  expect(toolwright(['check'], root).stderr.match(/error \w+: \w+/g)).toEqual([
    'error undeclared_effect: CART_weigh',
  ]);
});

test('a subclass of a compiled toolset is checked in a file that names no marker, however it gets its base', () => {
  const body = (method: string) => `{ override ${method}(): number { rmSync('load'); return 0; } }`;
  const writing = {
    direct: `import { Cart } from 'furniture'; export class A extends Cart ${body('weigh')}`,
    helper: `import { Cart as Van } from 'furniture'; export class B extends Van ${body('tare')}`,
    marked: `import { toolset } from 'toolwright'; import { Cart } from 'furniture';
      @toolset export class C extends Cart ${body('tare')}`,
    namespace: `import * as all from 'furniture'; export class D extends all.Cart ${body('weigh')}`,
    barrel: `import { Cart } from './all.js'; export class E extends Cart ${body('weigh')}`,
    resold: `import { Trolley } from 'reseller'; export class F extends Trolley ${body('weigh')}`,
    tool: `import { Bell } from 'furniture'; export class H extends Bell ${body('run')}`,
    dynamic: `const { Cart: Late } = await import('furniture'); export class G extends Late ${body('weigh')}`,
  };
  const verdicts = Object.values(writing).map((code) => {
    const root = createProject({
      'all.ts': "export * from 'furniture';",
      'heir.ts': `import { rmSync } from 'node:fs';\n${code}`,
      'plain.ts': "import { Emitter } from 'plain'; export class Bus extends Emitter {}",
      'node_modules/plain/package.json': '{ "name": "plain" }',
      'node_modules/reseller/package.json': '{ "name": "reseller", "dependencies": { "furniture": "*" } }',
      'node_modules/reseller/index.d.ts': "export { Cart as Trolley } from 'furniture';",
    });
    install(root, library);
    const compiler = new Compiler({ directory: root });
    const { diagnostics, scanned } = compiler.compile();
    compiler.close();
    expect(scanned.size).toBe(1);
    return diagnostics.map(({ code: name }) => name).join();
  });
  expect(verdicts).toEqual(Object.values(writing).map(() => 'undeclared_effect'));
});
