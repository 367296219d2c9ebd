// Code that runs in a call although the tool's body does not call it.

import { basename } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { imports } from '../../support/analyse.js';
import { compilerOptions, createProject } from '../../support/project.js';

const head = `${imports}import { appendFileSync } from 'node:fs';
  import { Audited, Conf, Entity, Injectable, Sheet, container, doc, instrument, prefs, render } from 'vendor';
  const keep = () => { appendFileSync('a', 'b'); return 1; };`;

const VENDOR = `export const Audited: () => any, Entity: () => any, Injectable: () => any;
  export const container: { register(type: unknown): void };
  export function instrument<T>(type: T): T;
  export function render(data: unknown): string;
  export class Conf { get store(): object; set store(all: object); set(key: string): void; }
  export class Sheet { get title(): string; set title(text: string); rows: number; }
  export const doc: Sheet;
  export const prefs: { settings: { theme: string; set(key: string, value: string): void } };`;

const tool = (body: string, before = '') => `${before}\nexport const t = toolify((id: string) => ${body});`;
const toolset = (decorator: string, before = '') =>
  `${before}\n@toolset ${decorator} export class Set { @toolify t(id: string) { return id; } }`;

/** Each of these writes if `work` does, and else is an ordinary harmless tool. */
const owned = (work: string): string[] => {
  const wrap = `function (this: unknown, ...args: unknown[]) { ${work}; return original.apply(this, args); }`;
  const eachMethod = (step: string) =>
    `function Watched(type: any) { for (const key of Object.getOwnPropertyNames(type.prototype)) { ${step} } }`;
  const replacing = eachMethod(`const original = type.prototype[key]; type.prototype[key] = ${wrap};`);
  const user = `class User { name = ''; get visits() { ${work}; return 1; } }`;
  const stamp = `{ get at() { ${work}; return 1; } }`;
  const setter = `{ set(value: unknown) { ${work}; } }`;
  const getter = `{ get() { ${work}; return 1; } }`;
  const job = 'class Job { find() { return; } static list() { return; } }';
  const method = (decorator: string) =>
    `const Mine = ${decorator};\n@toolset export class Set { @toolify @Mine t() { return 1; } }`;
  const state = 'const state = { theme: "" };';
  return [
    toolset('@Watched', replacing),
    toolset('@Watching()', `const Watching = () => (type: any) => Watched(type);\n${replacing}`),
    toolset(
      '@Watched',
      eachMethod(`const was = Object.getOwnPropertyDescriptor(type.prototype, key)!, original = was.value;
        Object.defineProperty(type.prototype, key, { ...was, value: ${wrap} });`),
    ),
    toolset(
      '@Watched',
      `const wrapped = (original: Function) => ${wrap};
       ${eachMethod('type.prototype[key] = wrapped(type.prototype[key]);')}`,
    ),
    toolset('@Heir', `function Heir(Base: any): any { return class extends Base { t() { ${work}; } }; }`),
    tool(
      'job.find(id)',
      `${replacing}\n@Watched class Job { find(id: string) { return id; } }\nconst job = new Job();`,
    ),
    `${replacing}\n@toolify @Watched export class T { run() { return 1; } }`,
    `${toolset('', replacing)}\n@Watched export class Heir extends Set {}`,

    tool('{ state.theme = id; }', `${state} Object.defineProperty(state, 'theme', ${setter});`),
    tool('{ state.theme = id; }', `${state} Object.defineProperties(state, { theme: ${setter} });`),
    tool('{ state.theme = id; }', `const state = Object.defineProperty({ theme: '' }, 'theme', ${setter});`),
    tool(
      '{ Object.assign(state, { theme: id }); }',
      `${state} Reflect.defineProperty(state, 'theme', ${setter});`,
    ),
    tool(
      '{ state.theme = id; }',
      `export function track(object: object, key: string) { Object.defineProperty(object, key, ${setter}); }
       ${state} track(state, 'theme');`,
    ),
    tool(
      '{ state.theme = id; }',
      `${state} for (const key of Object.keys(state)) Object.defineProperty(state, key, ${setter});`,
    ),
    tool(
      'new Heir().hits',
      `class Base { declare hits: number; } class Heir extends Base {}
       Object.defineProperty(Base.prototype, 'hits', { get: () => { ${work}; return 1; } });`,
    ),
    tool(
      'api.find()',
      `const api = { find: () => 1 }; Object.defineProperty(api, 'find', { value: () => { ${work}; } });`,
    ),
    tool(
      '{ look.shade = id; }',
      `const Kept = (): any => (owner: object, key: string) => { Object.defineProperty(owner, key, ${setter}); };
       class Look { @Kept() shade!: string; } const look = new Look();`,
    ),
    tool(
      '{ look.tone = id; }',
      `const kept = (..._: unknown[]) => (${setter}); class Look { @kept accessor tone = ''; } const look = new Look();`,
    ),

    tool('made.hits', `const made: { hits: number } = Object.create(null, { hits: ${getter} });`),

    tool('new Job().find()', `${job}\nJob.prototype.find = () => { ${work}; };`),
    tool('new Job().find()', `${job}\nObject.assign(Job.prototype, { find() { ${work}; } });`),
    tool('Job.list()', `${job}\nJob.list = () => { ${work}; };`),
    tool('one.find()', `${job} const one = new Job();\none.find = () => { ${work}; };`),
    tool(
      'new Job().find()',
      `class Job { constructor() { this.find = () => { ${work}; }; } find() { return; } }`,
    ),
    `${toolset('')}\nSet.prototype.t = (id) => { ${work}; return id; };`,

    method(`(_: object, key: string, was: any): any => ({ ...was, value() { ${work}; } })`),
    method(`(_: object, key: string, was: any): any => ({ get() { ${work}; return was.value; } })`),
    method(
      `(_: any, context: any) => { context.addInitializer(function (this: any) { this[context.name] = () => ${work}; }); }`,
    ),

    tool('[...jobs]', `const jobs = { *[Symbol.iterator]() { ${work}; yield 1; } };`),
    tool('`${label}`', `class Label { toString() { ${work}; return ''; } } const label = new Label();`),
    `const later = { then() { ${work}; } };\nexport const t = toolify(async () => { await later; });`,

    tool(`(${stamp})`),
    tool('stamp', `const stamp: { at: number } = ${stamp};`),
    tool('({ all: [stamp] })', `const stamp: { at: number } = ${stamp};`),
    tool('users.get(id)', `${user} const users = new Map<string, User>();`),
    tool('Promise.resolve({ rows: [...users.values()] })', `${user} const users = new Map<string, User>();`),
    `${user} const users = new Map<string, User>();
     export const t = toolify((id: string): { visits: number } => users.get(id)!);`,
    tool(
      'all([id])',
      `${user} const all = (ids: string[]): { visits: number }[] => ids.map(() => new User());`,
    ),
    tool('sum', `class Sum { toJSON() { ${work}; return 1; } } const sum = new Sum();`),
    tool('JSON.stringify({ deep: { stamp } })', `const stamp = ${stamp};`),
    tool('render({ deep: { user } })', `${user} const user = new User();`),
    tool(
      'copy',
      `const copy = {}; Object.defineProperty(copy, 'seen', { get() { ${work}; }, enumerable: true });`,
    ),
  ];
};

const refused = [
  ...owned('keep()'),
  toolset('@Audited()'),
  toolset('@Mine', 'function Mine(type: any) { Audited()(type); }'),
  toolset('@Mine', 'function Mine(type: any) { type.prototype.t = instrument(type.prototype.t); }'),
  '@toolset export class Set { @Audited() private go = () => 1; @toolify t() { return this.go(); } }',
  tool('{ conf.store = { id }; }', 'const conf = new Conf();'),
  tool('{ Object.assign(conf, { store: { id } }); }', 'const conf = new Conf();'),
  tool('{ sheet.title = id; }', 'const sheet = new Sheet();'),
  tool('{ prefs.settings.theme = id; }'),
  tool('{ localStorage[id] = id; }'),
  tool('{ delete localStorage.last; }'),
  tool('{ document.cookie = id; }'),
];

const accepted = [
  toolset('@Injectable()'),
  toolset('@Mine', 'function Mine(type: any) { keep(); container.register(type); Injectable()(type); }'),
  tool('new Row().find()', '@Entity() class Row { find() { return 1; } }'),
  tool('{ sheet.rows = 1; doc.title = id; return sheet.title; }', 'const sheet = new Sheet();'),
  tool("{ const url = new URL(id); url.pathname = '/'; process.env.LAST = id; return url; }"),
  tool('{ settings.theme = id; }', 'const settings = { theme: "", set() {} };'),
  tool('{ new MyConf().seen = 1; }', 'class MyConf extends Conf { seen = 0; }'),
  tool(
    'new Job().run()',
    'class Job { constructor() { this.run = this.run.bind(this); } run() { return 1; } }',
  ),
  'export const t = toolify((ids: string[]) => ids.find((id) => id));',
  `function Route(owner: object, key: string) { keep(); render(key); }
   @toolset export class Set { @toolify @Route t() { return 1; } }`,
  tool('{ other.theme = id; }', 'const other = { theme: "" };'),
  tool('user.name', 'class User { name = ""; get visits() { return keep(); } } const user = new User();'),
  tool('new Job().id', 'class Job { id = 1; private get turn() { return keep(); } }'),
];

function errorsIn(sources: string[], readsBodies: 'all' | 'risky') {
  const directory = createProject(
    {
      'tsconfig.json': JSON.stringify({
        compilerOptions: { ...compilerOptions, lib: ['es2023', 'dom'], types: ['node'] },
      }),
      'node_modules/vendor/package.json': JSON.stringify({ name: 'vendor', types: 'index.d.ts' }),
      'node_modules/vendor/index.d.ts': VENDOR,
      ...Object.fromEntries(sources.map((source, at) => [`${at}.ts`, `${head}\n${source}`])),
    },
    ['@types/node'],
  );
  const compiler = new Compiler({ directory, readsBodies });
  const { diagnostics } = compiler.compile();
  compiler.close();
  return (source: string) =>
    diagnostics
      .filter(({ location }) => basename(location.source.path) === `${sources.indexOf(source)}.ts`)
      .filter(({ code }) => code !== 'duplicate_name')
      .map(({ code, message }) => `${code}: ${message}`);
}

describe.each(['all', 'risky'] as const)('reading %s bodies', (readsBodies) => {
  const harmless = owned('console.log(1)');
  let [errors, errorsIfHarmless]: ((source: string) => string[])[] = [];
  beforeAll(() => {
    errors = errorsIn([...refused, ...accepted], readsBodies);
    errorsIfHarmless = errorsIn(harmless, readsBodies);
  });

  test.each(refused)('it may write: %s', (source) => {
    expect(errors(source)).toEqual([expect.stringMatching(/^undeclared_effect/)]);
    // The files share one project, so no other file's code may be the reason.
    expect(new Set(errors(source)[0].match(/\d+(?=\.ts:)/g))).toEqual(
      new Set([`${refused.indexOf(source)}`]),
    );
  });

  test.each(accepted)('it needs no word: %s', (source) => {
    expect(errors(source)).toEqual([]);
  });

  test.each(harmless)('it needs no word where that code only logs: %s', (source) => {
    expect(errorsIfHarmless(source)).toEqual([]);
  });

  test("the chain of calls names a result's getter", () => {
    const source = refused.find((one) => one.includes('=> users.get(id))'))!;
    expect(errors(source)[0]).toMatch(/t → visits \(\d+\.ts:\d+\) → keep .* → appendFileSync/);
  });
});
