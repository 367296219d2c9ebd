import { readFileSync } from 'node:fs';
import { Toolbox } from 'toolwright';
import { beforeAll, describe, expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';
import { compile } from '../../support/compile.js';

const visible = (tool) => Object.keys(tool.inputSchema.properties);

describe('functions and class tools', () => {
  let built;
  beforeAll(async () => {
    built = await compile({
      'plain.ts':
        '/** Adds.\n * @param a The first. @minimum 0 */\nexport function add(a: number, b = 2) { return a + b; }',
      'main.ts': `${imports}import { add } from './plain.js';
        /** Fetch A. */
        export const fetchA = toolify(async function inner() { return { a: 1 }; });
        export const combine = toolify((a: { a: number }, b: string, note?: string) => [a.a, b, note ?? ''].join(), {
          use: [dependsOnTool(fetchA, 'a'), dependsOnTool(() => later, 'b')] });
        export const later = toolify(() => 'b', { permissions: PermissionFlag.READ | PermissionFlag.EXPORT });
        export const byName = toolify((b: string, c: unknown) => b, { use: [dependsOnTool('later', 'b'), dependsOnTool('elsewhere', 'c')] });
        export const flat = toolify(
          ({ query, limit = 5, key, context }: { query: string; limit?: number; key: Map<1, 2>; context: ToolContext }, named: { x: number }, ...more: string[]) =>
            ({ query, limit, size: key.size, id: typeof context.callId, x: named.x, more }),
          { use: [dependsOnPrivateData('map', 'key')] });
        export const open = toolify(({ ...counts }: Record<string, number>) => Object.keys(counts));
        export default toolify(function fallback(context: ToolContext) { return context.dryRun; });

        /** Keep a record. */
        @toolify({ finalTool: true })
        @dependsOnPrivateData('ssn', 'ssn')
        export class HTTPAuditRecord { ssn!: string; note!: string; level: 1 | 2 = 1; private mark = '!'; run() { return this.note + this.level + this.mark + this.ssn.length; } }
        @toolify export class Summary { title!: string; at?: Date }

        export const box = new Toolbox({ tools: [add, function negate(n: number) { return -n; }] });
        const double = (n: number) => n * 2;
        box.addTool(double);
        export const triple = box.toolify((n: number) => n * 3, { description: 'Thrice.' });
        @box.toolify({ name: 'greet' }) export class Greeting { who!: string; run() { return 'hello ' + this.who; } }
        new Toolbox().addTool(add);`,
    });
  });

  test('names, ids and descriptions come from the declarations', () => {
    expect(built.manifest.tools.map(({ id, name }) => `${id} ${name}`)).toEqual([
      'shop/main.ts#Greeting greet',
      'shop/main.ts#HTTPAuditRecord http_audit_record',
      'shop/main.ts#Summary summary',
      'shop/main.ts#byName byName',
      'shop/main.ts#combine combine',
      'shop/main.ts#default fallback',
      'shop/main.ts#double double',
      'shop/main.ts#fetchA fetchA',
      'shop/main.ts#flat flat',
      'shop/main.ts#later later',
      'shop/main.ts#negate negate',
      'shop/main.ts#open open',
      'shop/main.ts#triple triple',
      'shop/plain.ts#add add',
    ]);
    expect(
      ['fetchA', 'http_audit_record', 'triple', 'add'].map((name) => built.tool(name).description),
    ).toEqual(['Fetch A.', 'Keep a record.', 'Thrice.', 'Adds.']);
    expect(built.tool('add').inputSchema).toEqual({
      type: 'object',
      properties: {
        a: { type: 'number', minimum: 0, description: 'The first.' },
        b: { type: 'number', default: 2 },
      },
      required: ['a'],
      additionalProperties: false,
    });
  });

  test('references by value, thunk and name become ids', () => {
    const targets = (name) => built.tool(name).dependencies.map(({ tool }) => tool);
    expect(targets('combine')).toEqual(['shop/main.ts#fetchA', 'shop/main.ts#later']);
    expect(targets('byName')).toEqual(['shop/main.ts#later', 'elsewhere']);
  });

  test('a tool is still its function', () => {
    expect(built.module.combine({ a: 5 }, 'x', 'y')).toBe('5,x,y');
    expect(built.module.later.permissions.toList()).toEqual(['read', 'export']);
    expect([built.module.later.destructive, built.module.later.dryRunCapable]).toEqual([false, false]);
  });

  test('a destructured object is flattened, a named one is not, and the rest is an array', async () => {
    expect(visible(built.tool('flat'))).toEqual(['query', 'limit', 'named', 'more']);
    const box = new Toolbox({
      tools: [built.module.flat, built.module.open],
      privateData: { map: new Map([[1, 2]]) },
    });
    expect(await box.call('flat', { query: 'q', named: { x: 1 }, more: ['a', 'b'] })).toEqual({
      query: 'q',
      limit: 5,
      size: 1,
      id: 'string',
      x: 1,
      more: ['a', 'b'],
    });
    expect(await box.call('open', { a: 1, b: 2 })).toEqual(['a', 'b']);
  });

  test("a class tool's fields are its input, and its result without run", async () => {
    const { HTTPAuditRecord, Summary } = built.module;
    expect(visible(built.tool('http_audit_record'))).toEqual(['note', 'level']);
    const box = new Toolbox({ tools: [HTTPAuditRecord, Summary], privateData: { ssn: '123-45' } });
    expect(await box.call('http_audit_record', { note: 'n' })).toBe('n1!6');
    expect(await box.call('summary', { title: 't', at: '2030-01-01T00:00:00Z' })).toEqual({
      title: 't',
      at: new Date('2030-01-01'),
    });
  });

  test('unmarked functions and box.toolify register', async () => {
    const { box } = built.module;
    const results = [
      box.call('add', { a: 1 }),
      box.call('negate', { n: 1 }),
      box.call('double', { n: 2 }),
      box.call('triple', { n: 2 }),
      box.call('greet', { who: 'you' }),
    ];
    expect(await Promise.all(results)).toEqual([3, -1, 4, 6, 'hello you']);
  });

  test('no marker is left', () => {
    expect(readFileSync(built.outfile, 'utf8')).not.toMatch(/dependsOn\w+\(|@toolify|__decorate/);
  });
});

describe('toolsets', () => {
  let built;
  beforeAll(async () => {
    built = await compile({
      'base.ts': `${imports}export const log: string[] = [];
        /** @maximum 9 */
        export type Small = number;
        export abstract class Repository<Row> {
          abstract rows: Row[];
          /** The first row. */
          @toolify({ metadata: { zone: 'own' }, beforeExecute: () => void log.push('hook') }) first(): Row { return this.rows[0]; }
          @toolify @dependsOnTool(() => Repository.prototype.first, 'row') show(row: Row, extra: Row) { return JSON.stringify([row, extra]); }
          @toolify version(since: number): string { return 'base'; }
        }`,
      'main.ts': `${imports}import { Repository, type Small } from './base.js';
        import { AuthMode, ProviderMetadata } from 'toolwright';
        export { log } from './base.js';
        @toolset({ tags: ['db'], metadata: { zone: 'set', team: 'a' } })
        export class HTTPClient extends Repository<Small> {
          static metadata = new ProviderMetadata({ name: 'http', displayName: 'HTTP', version: '1', authModes: [AuthMode.API_KEY] });
          rows = [4];
          override version(_unused: number) { return 'override'; }
          @toolOutput<string>() notATool() { return 'x'; }
        }
        @toolset({ prefix: 'words' }) export class Words extends Repository<string> { rows = ['w']; }
        @toolset({ requireMarker: false })
        export class Open {
          a() { return 1; }
          @toolify({ name: 'renamed', permissions: ['delete'] }) b() {}
          protected c() {} private d() {} #e() {} static f() {} get g() { return 1; } h = () => 1;
        }
        const Counting = <Base extends new (...args: any[]) => object>(base: Base) => {
          class Counter extends base { @toolify count() { return 7; } }
          return Counter;
        };
        @toolset export class Mixed extends Counting(class {}) {}`,
    });
  });

  test('inherited tools take the types, prefix, tags and metadata of the subclass', () => {
    expect(built.tool('HTTP_CLIENT_first')).toMatchObject({
      id: 'shop/main.ts#HTTPClient.first',
      description: 'The first row.',
      outputSchema: { type: 'number', maximum: 9 },
      tags: ['read', 'db'],
      metadata: { zone: 'own', team: 'a' },
    });
    expect(built.tool('WORDS_show').inputSchema.properties).toEqual({ extra: { type: 'string' } });
    expect(built.tool('WORDS_show').dependencies[0].tool).toBe('shop/main.ts#Words.first');
    expect(built.manifest.toolsets[0]).toMatchObject({
      prefix: 'HTTP_CLIENT',
      provider: { name: 'http', authModes: ['api_key'] },
    });
  });

  test('overrides run, siblings bind to their own instance, and hooks come from the base', async () => {
    const { HTTPClient, Words, Mixed, log } = built.module;
    const box = new Toolbox({ tools: [new HTTPClient(), new Words(), new Mixed()] });
    expect(await box.call('HTTP_CLIENT_version', { since: 1 })).toBe('override');
    expect(await box.call('WORDS_show', { extra: 'x' })).toBe('["w","x"]');
    expect(await box.call('MIXED_count', {})).toBe(7);
    expect(log).toEqual(['hook']);
  });

  test('requireMarker false exposes public methods only, and toolOutput alone nothing', () => {
    expect(
      built.manifest.tools.map(({ name }) => name).filter((name) => /^OPEN|notATool/.test(name)),
    ).toEqual(['OPEN_a', 'OPEN_renamed']);
    expect(built.tool('OPEN_renamed')).toMatchObject({ tags: ['delete', 'destructive'], destructive: true });
  });
});

test('a wrapped function keeps its parameters, and a condition may choose unmarked ones', async () => {
  const { tool, module } = await compile(`${imports}
  const logged = <A extends unknown[], R>(body: (...args: A) => R) => (...args: A): R => body(...args);
  const weather = toolify(logged((city: string, /** @maximum 7 */ days: number = 2) => city + days));
  const pair = toolify((...both: [string, number]) => both.join());
  function yes() { return true; }
  function no() { return false; }
  const on = Date.now() > 0;
  export const box = new Toolbox({ tools: [weather, pair, on ? yes : no, ...(on ? [no] : [])] });`);
  expect(tool('weather').inputSchema).toMatchObject({
    properties: { city: { type: 'string' }, days: { maximum: 7, default: 2 } },
    required: ['city'],
  });
  expect(tool('pair').inputSchema.required).toEqual(['both']);
  const { calls } = await module.box.run([
    { tool: 'weather', args: { city: 'York' } },
    { tool: 'pair', args: { both: ['a', 1] } },
    { tool: 'yes' },
    { tool: 'no' },
  ]);
  expect(calls.map(({ output }) => output)).toEqual(['York2', 'a,1', true, false]);
});

test('markers are known by symbol, not by spelling', async () => {
  const { manifest, module } = await compile({
    'kit.ts':
      "export { toolify as tool, toolset as group } from 'toolwright';\nexport * as all from 'toolwright';",
    'again.ts': "export { tool as expose } from './kit.js';",
    'renamed.ts': "import { expose } from './again.js';\nexport const viaTwoFiles = expose(() => 1);",
    'fake.ts':
      'export const toolify = (value: any, ...rest: any[]) => value;\nexport const lookalike = toolify((n: symbol) => 5);',
    'main.ts': `import * as tw from 'toolwright';
      import { toolify as t } from 'toolwright';
      import { all, group, tool } from './kit.js';
      export * from './renamed.js';
      export { lookalike } from './fake.js';
      const copy = tw.toolify;
      export const a = tw.toolify(() => 1), b = t(() => 1), c = all.toolify(() => 1), d = copy(() => 1);
      @group export class E { @tool f() {} @tw.toolify() g() {} }
      export function shadowed(t: (body: () => 1) => 1) { return t(() => 1); }`,
  });
  expect(manifest.tools.map(({ name }) => name)).toEqual(['E_f', 'E_g', 'a', 'b', 'c', 'd', 'viaTwoFiles']);
  expect(module.lookalike()).toBe(5);
  expect(module.viaTwoFiles()).toBe(1);
});

test('options are constants from anywhere, and hooks stay in their scope', async () => {
  const { tool, module } = await compile({
    'shared.ts': `import { PermissionFlag, PermissionSet } from 'toolwright';
      export enum Zone { High = 'high' }
      export const calls: string[] = [];
      export const TAGS = ['a', 'b'] as const;
      export const WRITER = PermissionFlag.WRITE | PermissionFlag.EXPORT;
      export const settings = { limits: { most: 2 * 5 }, started: Date.now() };
      export const common = { permissions: new PermissionSet(WRITER), beforeExecute: () => void calls.push('spread'), afterExecute: () => void calls.push('spread after') };`,
    'main.ts': `${imports}import * as shared from './shared.js';
      import { calls, common, TAGS, Zone } from './shared.js';
      export { calls };
      const NOUN = 'thing';
      export function make(label: string) {
        return toolify((answer: string) => answer, {
          ...common,
          name: \`get_\${NOUN}\`,
          description: 'It\\'s "quoted" \\\\ </script> \${x} \\u2028' + '.',
          tags: [...TAGS, Zone.High],
          metadata: { most: shared.settings.limits.most, none: null, ['__proto__']: 1 },
          use: [dependsOnInterrupt('answer', { handler() { return label; } })],
        });
      }
      export const named = toolify(() => 1, { permissions: PermissionSet.fromNames(['admin']).union(PermissionSet.fromNames(['read'])) });`,
  });
  expect(tool('get_thing')).toMatchObject({
    permissions: ['write', 'export'],
    tags: ['write', 'export', 'a', 'b', 'high'],
    metadata: { most: 10, none: null },
  });
  expect(tool('named').permissions).toEqual(['read', 'admin']);
  const box = new Toolbox({ tools: [module.make('closure')] });
  expect(box.tools[0].description).toBe('It\'s "quoted" \\ </script> ${x} \u2028.');
  expect(box.tools).toEqual([tool('get_thing')]);
  expect(await box.call('get_thing', {})).toBe('closure');
  expect(module.calls).toEqual(['spread', 'spread after']);
});

test("a dotted @param describes a flattened input, and never another parameter of the property's name", async () => {
  const { module } = await compile(`${imports}
    /**
     * @param id The order.
     * @param customer.id The customer.
     * @param page.size How many. @minimum 1
     */
    export const find = toolify((id: string, customer: { id: string }, { size }: { size: number }) => id);`);
  expect(new Toolbox({ tools: [module.find] }).tools[0].inputSchema.properties).toMatchObject({
    id: { description: 'The order.' },
    size: { description: 'How many.', minimum: 1 },
  });
});

test('a constant that is false may be spread into options', () => {
  const { diagnostics, manifest } = analyse({
    'a.ts': `${imports}const more = false as false | { destructive: true };
      export const a = toolify(() => 1, { ...more });`,
  });
  expect(diagnostics).toEqual([]);
  expect(manifest.tools).toMatchObject([{ name: 'a', destructive: false }]);
});
