import { basename } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse, imports } from '../../support/analyse.js';
import { createProject, writeFiles } from '../../support/project.js';

const notes = `${imports}
  @toolset export class Notes {
    @toolify read(): void { this.load(); }
    @toolify({ permissions: ['write'] }) save(): void {}
    protected load(): void {}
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
  tool: "export class H extends Count { override run(): void { rmSync('a'); } }",
};
const accepted = {
  harmless: 'export class Harmless extends Notes { override read(): void { super.read(); } }',
  declared:
    "export class I extends Notes { override save(): void { rmSync('a'); } other() { rmSync('a'); } }",
  marked: `${imports}@toolset export class J extends Notes {
    @toolify({ permissions: ['write'] }) override read(): void { rmSync('a'); } }`,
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
