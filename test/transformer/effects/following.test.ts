import { basename } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse, imports } from '../../support/analyse.js';
import { createProject, writeFiles } from '../../support/project.js';

const head = `${imports}import fs, { rmSync } from 'node:fs';\nimport { Pool } from 'pg';\nconst wipe = () => rmSync('a');\n`;
const READ = "{ permissions: ['read'] }";
const body = (code: string, before = '') =>
  `${before}\nexport const t = toolify((text: string): void => { ${code} }, ${READ});`;

const chain = Array.from(
  { length: 40 },
  (_, n) => `function f${n}(g: () => void) { f${n + 1}(g); f${n + 1}(g); }`,
).join('\n');

const far = "import { counter, lazy, saved, stamped } from './counter.js';";
const counter = `${head}class Counter {
  get next() { wipe(); return 1; }
  get value() { return 1; }
  set value(value: number) { wipe(); }
}
export const counter = new Counter();
export const stamped: { id: number } = { get id() { wipe(); return 1; } };
const watched = <T extends object>(state: T) => new Proxy(state, { set() { wipe(); return true; } });
export const saved = watched({ count: 0, names: [''] });
export const lazy = new Proxy({ count: 0 }, { get: (target, key) => Reflect.get(target, key) });`;

const injected = (others: string) => `class Store { put() { return 1; } }\n${others}
  @toolset export class Set { constructor(private store: Store) {} @toolify(${READ}) t(): void { this.store.put(); } }`;

const errors = `import { HttpException, reportError } from 'elsewhere';
class Gone extends HttpException { constructor(id: string) { super(id, 410); } }
class Bare extends HttpException {}`;

const clients = `import axios from 'axios'; import got from 'got';
import { ofetch } from 'ofetch'; import { ajax } from 'rxjs/ajax';
const poster = got.extend({ method: 'POST' });`;

const effects: [what: string, source: string, effects: string[]][] = [
  ['a function that is never called', body('const later = () => wipe();'), []],
  ['a shadowed import', body('const rmSync = (path: string) => path; rmSync(text);'), []],
  ['the inner of two variables', body('const f = () => 1; { const f = wipe; f(); }'), ['file_write']],
  ['the outer of two variables', body('const f = () => 1; { const f = wipe; } f();'), []],
  [
    'a variable of a closure',
    body('const f = wipe; [1].map(() => { { const f = () => 1; } f(); });'),
    ['file_write'],
  ],
  ['a loop variable, after its loop', body('for (const wipe of [() => 1]) wipe(); wipe();'), ['file_write']],
  ['a caught name, after its clause', body('try {} catch (wipe) {} wipe();'), ['file_write']],
  [
    'a variable of another case',
    body("const f = () => 1; switch (text) { case 'a': const f = wipe; default: f(); }"),
    ['file_write'],
  ],
  ['a var, outside its block', body('{ var f = wipe; } f();'), ['file_write']],
  [
    'call and bind',
    body('wipe.call(null); const get = fetch.bind(null); get(text);'),
    ['file_write', 'http_read'],
  ],
  ["a package's error", body('throw new HttpException(text);', errors), []],
  ["a subclass of a package's error", body('throw new Gone(text);', errors), []],
  ["a bare subclass of a package's error", body('throw new Bare(text);', errors), []],
  ['a function that is only named like an error', body('reportError(text);', errors), ['unknown']],
  ["a client's default method", body('poster(text);', clients), ['http_write']],
  ['the same, inherited', body('poster.extend({})(text);', clients), ['http_write']],
  [
    'the same, by `request`',
    body("axios.create({ method: 'put' }).request({ url: text });", clients),
    ['http_write'],
  ],
  ['a method that replaces the default', body("poster(text, { method: 'GET' });", clients), ['http_read']],
  [
    'a client with options from elsewhere',
    body('axios.create(JSON.parse(text))(text);', clients),
    ['http_read'],
  ],
  ['a raw request', body("ofetch.raw(text, { method: 'DELETE' });", clients), ['http_write']],
  ['a paged request', body("got.paginate.all(text, { method: 'POST' });", clients), ['http_write']],
  ['a request of RxJS', body('ajax.post(text);', clients), ['http_write']],
  ['the same, by its options', body("ajax({ url: text, method: 'PUT' });", clients), ['http_write']],
  ['a timer', body('setTimeout(wipe, 1);'), ['file_write']],
  [
    'a callback in the options of an unknown library',
    body('go({ onDone() { wipe(); } });', "import { go } from 'elsewhere';"),
    ['file_write', 'unknown'],
  ],
  ['an assigned handler', body('const job: any = {}; job.onload = () => wipe();'), ['file_write']],
  [
    'a variable that is assigned later',
    body('act();', 'let act = () => {};\nexport function arm() { act = wipe; }'),
    ['file_write'],
  ],
  ['require', body("const { spawn } = require('child_process'); spawn(text);"), ['process']],
  [
    'mutual recursion',
    body('a(1);', 'function a(n: number) { b(n); }\nfunction b(n: number) { a(n); wipe(); }'),
    ['file_write'],
  ],
  ['values that are defined by each other', body('a();', 'const a: any = b, b: any = a;'), ['unknown']],
  [
    'a call graph of 2^40 paths',
    body('f0(wipe);', `${chain}\nfunction f40(g: () => void) { g(); }`),
    ['file_write', 'unknown'],
  ],
  [
    'a constructor of a base class',
    body('new B();', 'class A { constructor() { wipe(); } }\nclass B extends A {}'),
    ['file_write'],
  ],
  ['a static method', body('A.go();', 'class A { static go() { wipe(); } }'), ['file_write']],
  ['a getter', body('a.size;', 'const a = { get size() { wipe(); return 1; } };'), ['file_write']],
  ['a getter in another file', body('counter.next;', far), ['file_write']],
  ['a destructured getter', body('const { next } = counter;', far), ['file_write']],
  ['a setter in another file', body('counter.value = 1;', far), ['file_write']],
  ['a setter, by an update', body('counter.value++;', far), ['file_write']],
  ['the getter beside that setter', body('const seen = counter.value + 1;', far), []],
  ['a getter that a spread runs', body('const copy = { ...stamped };', far), ['file_write']],
  ['the same, by a rest element', body('const { ...copy } = stamped;', far), ['file_write']],
  ['the same, by Object.entries', body('Object.entries(stamped);', far), ['file_write']],
  ['a getter behind an interface', body('stamped.id;', far), ['file_write']],
  ['a getter by a computed key', body("counter[text as 'next'];", far), ['file_write']],
  ['the same, on a parameter', body("[counter].map((one) => one[text as 'next']);", far), ['file_write']],
  ['a setter that Object.assign runs', body('Object.assign(counter, { value: 1 });', far), ['file_write']],
  ["a spread, which leaves out a class's getters", body('const copy = { ...counter };', far), []],
  ['a harmless getter by a literal key', body("counter['value'];", far), []],
  ["a proxy's trap", body('saved.count = 1;', far), ['file_write']],
  ['the same, deeper', body('saved.names.push(text);', far), ['file_write']],
  [
    'the same, in a helper',
    body('bump(saved);', `${far}\nexport const bump = (one: any) => one.count++;`),
    ['file_write'],
  ],
  [
    'the same, in a field',
    body('new Job().state.count++;', `${far}\nclass Job { state = saved; }`),
    ['file_write'],
  ],
  ['a harmless proxy', body('lazy.count;', far), []],
  [
    'traps from elsewhere',
    body('new Proxy({ a: 1 }, traps).a = 2;', "import { traps } from 'elsewhere';"),
    ['unknown'],
  ],
  ['a disposer', body('using a = new A();', 'class A { [Symbol.dispose]() { wipe(); } }'), ['file_write']],
  [
    'a disposer in a literal',
    body('using a = open();', 'const open = () => ({ [Symbol.dispose]: () => wipe() });'),
    ['file_write'],
  ],
  [
    'an emitted event',
    body("bus.emit('a');", "import { EventEmitter } from 'node:events';\nconst bus = new EventEmitter();"),
    ['unknown'],
  ],
  ['Reflect.apply', body('Reflect.apply(wipe, null, []);'), ['file_write']],
  [
    'a pipeline into a file that is open already',
    body(
      'pipeline(fs.createReadStream(text), out);',
      "import { pipeline } from 'node:stream/promises';\nconst out = fs.createWriteStream('a');",
    ),
    ['file_write'],
  ],
  ['a write to standard error', body('fs.writeSync(2, text);'), []],
  [
    'a field that is there to be replaced',
    body('job.onDone();', 'class Job { onDone = () => {}; }\nconst job = new Job();'),
    ['unknown'],
  ],
  ['an injected service', injected(''), []],
  [
    "the project's own decorator",
    body(
      'new Job().run();',
      `function kept(run: any, _: unknown) { return function (this: any) { wipe(); return run.call(this); }; }
      class Job { @kept run() { return 1; } }`,
    ),
    ['file_write'],
  ],
  [
    'a decorator that replaces a descriptor',
    body(
      'new Job().run();',
      `const kept = (): any => (_: unknown, key: string, own: PropertyDescriptor) => {
        const run = own.value; own.value = async function () { await fetch(key); return run.apply(this); }; };
      class Job { @kept() run() { return 1; } }`,
    ),
    ['http_read'],
  ],
  [
    'an injected service with a subclass',
    injected('class Disk extends Store { put() { wipe(); return 1; } }'),
    ['unknown'],
  ],
  [
    'SQL that is added to',
    body("let sql = 'BEGIN;'; sql += 'DELETE FROM a;'; new Pool().query(sql);"),
    ['database_write'],
  ],
  [
    'a SELECT that is added to',
    body("let sql = 'SELECT 1'; sql += ' FROM a'; sql += text; new Pool().query(sql);"),
    [],
  ],
  [
    'SQL that a helper builds from itself in many ways',
    body(
      `let sql = 'DELETE FROM a'; ${'sql = both(sql, text);'.repeat(12)} new Pool().query(sql);`,
      'function both(a: string, b: string) { if (!b) return a; return b ? `${a} AND ${b}` : `${a} OR ${a}`; }',
    ),
    ['database_write', 'unknown'],
  ],
  ['SELECT INTO', body("new Pool().query('SELECT * INTO b FROM a');"), ['database_write']],
  [
    'EXPLAIN ANALYZE',
    body("new Pool().query('EXPLAIN (ANALYZE, BUFFERS) DELETE FROM a');"),
    ['database_write'],
  ],
  [
    'a list of steps',
    body('for (const step of steps) step();', 'const steps = [() => {}, wipe];'),
    ['file_write'],
  ],
  [
    'a function from a map',
    body('handlers.get(text)!();', 'const handlers = new Map<string, () => void>();'),
    ['unknown'],
  ],
  [
    'a callback from a list',
    body('hooks.forEach((hook) => hook());', 'const hooks: (() => void)[] = [];'),
    ['unknown'],
  ],
  ['a global of its own', body('(globalThis as any).db.save();'), ['unknown']],
  ['another toolbox', body("box.call('a');", 'const box = new Toolbox();'), ['unknown']],
  [
    'a parameter that shadows an import',
    body('run(() => {});', 'const run = (rmSync: () => void) => rmSync();'),
    [],
  ],
  [
    'a name that only an inner block shadows',
    body('{ const wipe = () => {}; wipe(); } wipe();'),
    ['file_write'],
  ],
  ['SQL that starts empty', body("let sql = ''; sql += text; new Pool().query(sql);"), ['unknown']],
  ['eval', body('eval(text);'), ['unknown']],
  ['a computed member of a module', body('(fs as any)[text]();'), ['unknown']],
  [
    'a method that is set afterwards',
    body("const init: RequestInit = {}; init.method = 'POST'; fetch(text, init);"),
    ['http_write'],
  ],
  [
    'a method that is merged in afterwards',
    body("const init: RequestInit = {}; Object.assign(init, { method: 'POST' }); fetch(text, init);"),
    ['http_write'],
  ],
  [
    'a method from an enum',
    body('fetch(text, { method: Verb.Put });', "enum Verb { Put = 'PUT' }"),
    ['http_write'],
  ],
  ['a method that is not known', body('fetch(text, { method: text });'), ['http_read', 'unknown']],
  [
    'a default method',
    body('send(text);', "const send = (url: string, { method = 'POST' } = {}) => fetch(url, { method });"),
    ['http_write'],
  ],
  [
    'one wrapper, used twice',
    body(
      "api(text, {}); api(text, { method: 'POST' });",
      'const raw = (url: string, init: RequestInit) => fetch(url, init);\nconst api = (url: string, init: RequestInit) => raw(url, { ...init });',
    ),
    ['http_read', 'http_write'],
  ],
  [
    'the second of two statements',
    body("new Pool().query('SELECT 1; ' + `DROP TABLE ${text}`);"),
    ['database_write'],
  ],
  ['SELECT FOR UPDATE', body("new Pool().query('WITH a AS (SELECT 1) SELECT * FROM b FOR UPDATE ');"), []],
  ['a stored procedure', body("new Pool().query('CALL tidy()');"), ['unknown']],
  [
    'an override in the toolset, and super',
    `abstract class Base { protected abstract keep(): void; @toolify(${READ}) t(): void { this.keep(); } }
     class Middle extends Base { protected keep() { wipe(); } }
     @toolset(${READ}) export class Heir extends Middle { protected keep() { super.keep(); fetch('/'); } }`,
    ['file_write', 'http_read'],
  ],
  [
    'a client from private data',
    "export const t = toolify((db: Pool): void => void db.query('TRUNCATE a'), { permissions: ['write'], use: [dependsOnPrivateData('db', 'db')] });",
    ['database_write'],
  ],
  [
    "the package's own classes",
    "import { ToolError } from 'toolwright';\nexport const t = toolify((context: ToolContext): void => { context.signal.throwIfAborted(); throw new ToolError('no'); });",
    [],
  ],
];

const secret = (code: string, before = '') =>
  `${before}\nexport const t = toolify(async (id: string, key: string): Promise<void> => { ${code} }, { use: [dependsOnPrivateData('k', 'key')] });`;
const dry = (code: string) => `export const t = toolify(${code}, { use: [dryRunCapable] });`;
const fetching = (code: string, type = 'string', options = '{}') =>
  `export const t = toolify(async (url: string): Promise<${type}> => { ${code} }, ${options});`;

const warnings: [source: string, code?: string][] = [
  [secret("console.error('failed', { id, key });"), 'secret_logged'],
  [
    secret("const headers = { auth: 'Bearer ' + key }; console.log(JSON.stringify(headers));"),
    'secret_logged',
  ],
  [secret('note(id, key);', 'const note = (...parts: string[]) => console.info(...parts);'), 'secret_logged'],
  [secret('app.logger.info(key);', 'declare const app: any;'), 'secret_logged'],
  [secret('process.stderr.write(key);'), 'secret_logged'],
  [
    "export const t = toolify(({ key }: { key: string }): void => console.log(key), { use: [dependsOnPrivateData('k', 'key')] });",
    'secret_logged',
  ],
  [
    "@toolify @dependsOnPrivateData('k', 'key') export class T { key!: string; run(): void { console.log(this.key); } }",
    'secret_logged',
  ],
  [secret("console.log(id, key.length, key.slice(0, 2), !key, key === '', Math.log(2));")],
  [secret('const both = { id, key }; console.log(both.id, (await fetch(id, { body: key })).status);')],
  [secret('note(id);', 'const note = (key: string) => console.log(key);')],

  [dry('(dryRun: boolean, context: ToolContext) => context.callId'), 'dry_run_ignored'],
  [dry('({ dryRun }: { dryRun: boolean }) => 1'), 'dry_run_ignored'],
  ['@toolify @dryRunCapable export class T { dryRun = false; run() { return 1; } }', 'dry_run_ignored'],
  [dry('(dryRun: boolean) => ({ dryRun })')],
  [dry('({ dryRun: isPlan }: { dryRun: boolean }) => isPlan')],
  [dry('(dryRun: boolean, context: ToolContext) => context.dryRun')],
  [dry('(dryRun: boolean, context: ToolContext) => Boolean(context)')],
  ['@toolify @dryRunCapable export class T { dryRun = false; run() { return this.dryRun; } }'],
  [
    '@toolify @dryRunCapable export class T { dryRun = false; run() { const { dryRun } = this; return dryRun; } }',
  ],

  [
    fetching('const response = await fetch(url); const { title } = await response.json(); return title;'),
    'fetched_text',
  ],
  [
    fetching(
      'const all: string[] = []; for (const one of [url]) all.push(await (await fetch(one)).text()); return all;',
      'string[]',
    ),
    'fetched_text',
  ],
  [fetching("const response = await fetch(url); return response.ok ? 'up' : `down: ${response.status}`;")],
  [fetching('return (await fetch(url)).json();', '{ celsius: number }')],
  [fetching('return (await fetch(url)).text();', 'string', '{ untrusted: true }')],
  [fetching('return (await fetch(url)).text();', 'string', '{ untrusted: false }')],
];

describe.each([
  ['with types', { lib: ['es2023', 'dom'], types: ['node'] }, ['@types/node', '@types/pg']],
  ['without', { lib: ['es2023'], types: [] }, []],
])('%s', (_, options, packages) => {
  let built;
  beforeAll(() => {
    const files = [
      ['counter.ts', counter],
      ...effects.map(([, source], at) => [`e${at}.ts`, head + source]),
      ...warnings.map(([source], at) => [`w${at}.ts`, head + source]),
    ];
    const tsconfig = JSON.stringify({ compilerOptions: { module: 'nodenext', strict: true, ...options } });
    const compiler = new Compiler({
      directory: createProject({ ...Object.fromEntries(files), 'tsconfig.json': tsconfig }, packages),
    });
    built = compiler.compile();
    compiler.close();
  });
  const codesIn = (file: string) =>
    built.diagnostics
      .filter(({ location }) => basename(location.source.path) === file)
      .map(({ code }) => code);

  test.each(effects.map((one, at) => [...one, at] as const))('%s', (_what, _source, expected, at) => {
    expect(codesIn(`e${at}.ts`)).toEqual([]);
    expect(built.manifest.tools.find(({ id }) => id.includes(`/e${at}.ts#`)).effects).toEqual(expected);
  });

  test.each(warnings.map(([source, code], at) => [code ?? 'no warning', source, at] as const))(
    '%s: %s',
    (code, _source, at) => {
      expect(codesIn(`w${at}.ts`)).toEqual(code === 'no warning' ? [] : [code]);
    },
  );
});

test('the error has the chain of calls, and effects are outside the hash', () => {
  const { diagnostics, manifest } = analyse({
    'disk.ts':
      "import { rm } from 'node:fs/promises';\nexport async function drop(path: string) {\n  await rm(path);\n}",
    'a.ts': `${imports}import { drop } from './disk.js';
      export const tidy = toolify((path: string) => drop(path));
      export const vouched = toolify((path: string) => drop(path), ${READ});
      export const idle = toolify(async (path: string) => {});`,
  });
  expect(diagnostics.map(({ message }) => message)).toEqual([
    'tidy declares no permissions, but it writes a file: tidy → drop (a.ts:3) → rm (disk.ts:3).',
  ]);
  const [idle, vouched] = manifest.tools;
  expect([idle.effects, vouched.effects, vouched.hash]).toEqual([[], ['file_write'], idle.hash]);
});

test('the chain of calls names the use of an accessor', () => {
  const { diagnostics } = analyse({
    'counter.ts': counter,
    'a.ts': `${imports}${far}\nexport const reset = toolify((): void => { counter.value = 0; });`,
  });
  expect(diagnostics.map(({ message }) => message)).toEqual([
    expect.stringContaining('reset → counter.value (a.ts:3) → wipe (counter.ts:8) → rmSync'),
  ]);
});

test('an edit to a helper two files away is seen, by a running compiler and by the next one', () => {
  const helper = (call: string) => ({
    'deep.ts': `import fs from 'node:fs';\nexport const deep = (): void => void fs.${call}('a');`,
  });
  const root = createProject({
    'a.ts': `${imports}import { near } from './near.js';\nexport const t = toolify(() => near());`,
    'near.ts': "import { deep } from './deep.js';\nexport const near = () => deep();",
    ...helper('statSync'),
  });
  const isRefused = () => {
    const compiler = new Compiler({ directory: root });
    const { hasErrors } = compiler.compile();
    compiler.close();
    return hasErrors;
  };
  expect(isRefused()).toBe(false);
  writeFiles(root, helper('rmSync'));
  expect(isRefused()).toBe(true);

  writeFiles(root, helper('lstatSync'));
  const running = new Compiler({ directory: root });
  expect(running.compile().hasErrors).toBe(false);
  writeFiles(root, helper('unlinkSync'));
  expect(running.compile().hasErrors).toBe(true);
  running.close();
});

test('a host that writes no manifest reads only the bodies that can fail or leak, and leaves the cache whole', () => {
  const directory = createProject({
    'a.ts': `${head}
      export const a = toolify((): void => wipe(), { permissions: ['write'] });
      export const b = toolify((): void => wipe());
      export const c = toolify((key: string): void => console.log(key), { permissions: ['write'], use: [dependsOnPrivateData('k', 'key')] });`,
  });
  const compile = (readsBodies) => {
    const compiler = new Compiler({ directory, readsBodies });
    const { manifest, diagnostics } = compiler.compile();
    compiler.close();
    expect(diagnostics.map(({ code }) => code)).toEqual(['undeclared_effect', 'secret_logged']);
    return manifest.tools[0].effects;
  };
  expect(['risky', 'all', 'risky'].map(compile)).toEqual([['unknown'], ['file_write'], ['file_write']]);
});

test('a build that writes no manifest keeps every warning, and skips a body that can cause none', () => {
  const fetched = "async (): Promise<string> => (await fetch('http://127.0.0.1')).text()";
  const directory = createProject({
    'a.ts': `${head}
      export const a = toolify(${fetched}, { permissions: ['read'], untrusted: true });
      export const b = toolify(${fetched}, { permissions: ['read'] });`,
  });
  const compile = (readsBodies) => {
    const compiler = new Compiler({ directory, readsBodies });
    const { manifest, diagnostics } = compiler.compile();
    compiler.close();
    return [...manifest.tools.flatMap(({ effects }) => effects), ...diagnostics.map(({ code }) => code)];
  };
  expect(['risky', 'checked', 'all'].map(compile)).toEqual([
    ['unknown', 'unknown'],
    ['unknown', 'http_read', 'fetched_text'],
    ['http_read', 'http_read', 'fetched_text'],
  ]);
});

test("calling a package's constructor through super needs no permissions, as calling it with new needs none", () => {
  const source = `${imports}import { Query } from 'elsewhere';
    class ById extends Query { constructor(id: string) { super(id); } }
    /** Find. */
    export const t = toolify((id: string): string => String(new ById(id)));`;
  const compiler = new Compiler({ tsconfig: `${createProject({ 'a.ts': source })}/tsconfig.json` });
  const { diagnostics, manifestText } = compiler.compile();
  compiler.close();
  expect(diagnostics).toEqual([]);
  expect(JSON.parse(manifestText).tools[0].effects).toEqual(['unknown']);
});
