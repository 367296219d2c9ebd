import { basename } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse, imports } from '../../support/analyse.js';
import { createProject, writeFiles } from '../../support/project.js';

const notes = `${imports}
  @toolset export class Notes {
    @toolify read(): void { this.load(); }
    @toolify({ permissions: ['write'] }) save(): void {}
    @toolify({ permissions: ['read'] }) search(): void { void fetch('/', { method: 'POST' }); this.rank(); }
    protected load(): void {}
    protected rank(): void {}
  }
  @toolify export class Count { run(): void {} }`;
const head = "import { rmSync } from 'node:fs';\nimport { Count, Notes } from './notes.js';\n";
const writes = "{ override read(): void { rmSync('a'); } }";

const refused = {
  method: `export class A extends Notes ${writes}`,
  field: "export class B extends Notes { override read = (): void => rmSync('a'); }",
  helper: "export class C extends Notes { protected override load(): void { rmSync('a'); } }",
  expression: `export const make = () => new (class extends Notes ${writes})();`,
  renamed: `import { Pad as Block } from './barrel.js';\nexport class D extends Block ${writes}`,
  grandchild: `import { Harmless } from './harmless.js';\nexport class E extends Harmless ${writes}`,
  defaulted: `import Anything from './diary.js';\nexport class F extends Anything ${writes}`,
  mixin: `const wiping = <T extends new (...args: any[]) => Notes>(Base: T) => class extends Base ${writes};
    export class G extends wiping(Notes) {}`,
  vouched: "export class L extends Notes { override search(): void { rmSync('a'); } }",
  vouchedHelper: "export class M extends Notes { protected override rank(): void { rmSync('a'); } }",
  vouchedInToolset: `${imports}@toolset export class N extends Notes { override search(): void { rmSync('a'); } }`,
  generic: `export class O<T extends { a: () => void }>\n  extends Notes ${writes}`,
  tool: "export class H extends Count { override run(): void { rmSync('a'); } }",
};
const accepted = {
  harmless: 'export class Harmless extends Notes { override read(): void { super.read(); } }',
  declared:
    "export class I extends Notes { override save(): void { rmSync('a'); } other() { rmSync('a'); } }",
  marked: `${imports}@toolset export class J extends Notes {
    @toolify({ permissions: ['write'] }) override read(): void { rmSync('a'); } }`,
  readsAgain: `${imports}@toolset({ permissions: ['read'] }) export class P extends Notes {
    override search(): void { super.search(); } }`,
  unrelated: 'export class K extends Error { notes = new Notes(); }',
};

let compilation: ReturnType<typeof analyse>;
beforeAll(() => {
  const samples = Object.entries({ ...refused, ...accepted }).map(([name, code]) => [
    `${name}.ts`,
    head + code,
  ]);
  compilation = analyse({
    'notes.ts': notes,
    'barrel.ts': "export { Notes as Pad } from './notes.js';",
    'diary.ts': `${imports}@toolset export default class Diary { @toolify read(): void {} }`,
    ...Object.fromEntries(samples),
  });
});
const foundIn = (name: string) =>
  compilation.diagnostics.filter(({ location }) => basename(location.source.path) === `${name}.ts`);

test.each(Object.keys(refused))('a subclass that makes a read-only tool write is refused: %s', (name) => {
  expect([...new Set(foundIn(name).map(({ code }) => code))]).toEqual(['undeclared_effect']);
});

test.each([...Object.keys(accepted), 'notes'])('nothing is reported: %s', (name) => {
  expect(foundIn(name)).toEqual([]);
});

test('the report names the tool and what to write', () => {
  const [{ message, fix }] = foundIn('method');
  expect(message).toContain('NOTES_read declares no permissions, but it writes a file');
  expect(fix).toContain('Add @toolset to A');
});

test('a class that extends something else is not scanned', () => {
  expect([...compilation.scanned.keys()].map((path) => basename(path))).not.toContain('unrelated.ts');
});

const store = `export class Store {
  method = 'GET';
  keep(): number { return 1; }
  size(): number { return 1; }
  list(): number { return this.tidy(); }
  ping() { return fetch('/', { method: this.method }); }
  tidy(): number { return 1; }
}`;
const service = `${imports}import { Store } from './store.js';
  @toolset export class Api {
    constructor(private store: Store) {}
    @toolify keep(): number { return this.store.keep(); }
    @toolify size(): number { return this.store.size(); }
    @toolify exact(): number { return new Store().keep() + new Store().list(); }
    @toolify list(): number { return this.store.list(); }
    @toolify async ping(): Promise<void> { await this.store.ping(); }
  }`;

test('a tool is asked about if a subclass in any file overrides what it calls on an injected service', () => {
  const directory = createProject({ 'store.ts': store, 'api.ts': service, 'disk.ts': 'export {};' });
  const compiler = new Compiler({ directory });
  const asked = (code: string) => {
    writeFiles(directory, { 'disk.ts': `import { Store, Store as Base } from './store.js';\n${code}` });
    return compiler.compile().diagnostics.map(({ message }) => message.split(' ')[0]);
  };
  expect(asked('')).toEqual([]);
  expect(asked('class Disk extends Store { override keep() { return 2; } }')).toEqual(['API_keep']);
  expect(asked('class A extends Base {}\nclass B extends A { tidy = () => 2; }')).toEqual(['API_list']);
  expect(asked("class Post extends Store { method: string = 'POST'; }")).toEqual(['API_ping']);
  expect(asked('class Other extends Store { more() { return this.keep(); } }')).toEqual([]);
  compiler.close();
});

test('a rebuild sees a file become a subclass, and the base declare the write', () => {
  const directory = createProject({ 'notes.ts': notes, 'a.ts': head });
  const compiler = new Compiler({ directory });
  const verdicts = [
    {},
    { 'a.ts': head + refused.method },
    { 'notes.ts': notes.replace('@toolify read', "@toolify({ permissions: ['write'] }) read") },
  ].map((files) => {
    writeFiles(directory, files as Record<string, string>);
    return compiler.compile().hasErrors;
  });
  compiler.close();
  expect(verdicts).toEqual([false, true, false]);
});
