import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { analyse } from '../../support/analyse.js';
import { sketch } from './sketch.js';
import { header } from './subjects.js';

const count = 'number(minimum=1)';
const one = 'number(default=1,minimum=1)';
const code = 'string(maxLength=3)';
const sorted = 'large|medium|small';
const tuple = (...items: string[]) => `[${items.join()}](maxItems=${items.length},minItems=${items.length})`;

/** The parameters of a tool, or the body of a class tool, and the properties of its input. */
const cases = [
  // Initializers
  ['n = 1 as Count', `n?:${one}`],
  ['n = <Count>1', `n?:${one}`],
  ['n = DEFAULT', `n?:${one}`],
  ['n = (COPY)!', `n?:${one}`],
  ['n = NULLABLE!', `n?:${one}`],
  ['n = IMPORTED', 'n?:number(default=1,maximum=5)'],
  ['n = shared.IMPORTED', 'n?:number(default=1,maximum=5)'],
  ['n = exported.n', 'n?:number(default=1,maximum=5)'],
  ['n = OPTIONS.limit', `n?:${one}`],
  ['n = defaults.n', `n?:${one}`],
  ['n = Limits.MAX', 'n?:number(default=9,minimum=1)'],
  ['n = toCount(1), c = toCode("a")', `n?:${count},c?:${code}`],
  ['id = Id(1)', 'id?:integer'],
  ['a: Count, b = a', `a:${count},b?:${count}`],
  ['/** @maximum 5 */ n = DEFAULT', 'n?:number(default=1,maximum=5,minimum=1)'],
  ['list = [] as Count[]', `list?:[...${count}](default=[])`],
  ['list = [DEFAULT, CAST]', `list?:[...${count}](default=[1,1])`],
  ['table = {} as Record<string, Count>', `table?:{[string]:${count}}(default={})`],
  ['box = { item: 1 } as Box<Count>', `box?:{item:${count}}(default={"item":1})`],
  ['options = { n: DEFAULT }', `options?:{n:${count}}(default={"n":1})`],
  ['{ n = DEFAULT, code: c = "a" as Code } = {}', `code?:string(default=a,maxLength=3),n?:${one}`],
  ['{ n, plain } = defaults', `n:${count},plain:number`],
  ['class { n = 1 as Count; m = DEFAULT; run(k = CAST): void {} }', `n?:${one},m?:${one},k?:${one}`],
  ['class { o = { n: DEFAULT }; run(): void {} }', `o?:{n:${count}}(default={"n":1})`],
  ['class extends Holder<Count> { own!: Code; run(): void {} }', `own:${code},held:${count}`],
  ['class extends ListHolder<Count> { run(): void {} }', `held:[...${count}]`],
  // The type of a value
  ['v: typeof CAST', `v:${count}`],
  ['v: typeof defaults', `v:{n:${count},plain:number}`],
  ['v: typeof defaults.n', `v:${count}`],
  ["v: (typeof nested)['page']['size']", `v:${count}`],
  ['v: typeof nested', `v:{page:{size:${count}},CAST:${count}}`],
  ['v: typeof extended', `v:{n:${count},plain:number,code:${code}}`],
  ['v: typeof frozen', `v:{n:${count}}`],
  ['v: typeof fixed', `v:{n:${count}}`],
  ['v: typeof loop', `v:{n:${count},self:number}`],
  ['v: typeof defaults | undefined', `v?:{n:${count},plain:number}`],
  ['v: Partial<typeof defaults>', `v:{n?:${count},plain?:number}`],
  ['{ n }: Partial<typeof defaults>', `n?:${count},plain?:number`],
  ["v: Pick<typeof defaults, 'n'>", `v:{n:${count}}`],
  ["v: Omit<typeof defaults, 'plain'>", `v:{n:${count}}`],
  ['v: Partial<typeof defaults> & { q: number }', `v:{n?:${count},plain?:number,q:number}`],
  ['v: Record<keyof typeof defaults, Code>', `v:{n:${code},plain:${code}}`],
  ['v: Record<(typeof names)[number], Count> & { q: number }', `v:{a:${count},z:${count},q:number}`],
  ['v: typeof defaults | typeof ordered', `v:{n:${count},plain:number}|{z:${count},a:${count}}`],
  ['v: Limits', `v:{n:${count},code:${code}}`],
  ['v: Parameters<typeof page>', `v:[${count}](maxItems=1)`],
  // `infer` in a function type or a spread
  ['v: First<typeof search>', `v:${code}`],
  ['v: First<(n: Count) => void>', `v:${count}`],
  ['v: First<(this: Options, c: Code) => void>', `v:${code}`],
  ['v: Tail<Parameters<(c: Code, n: Count) => void>>', `v:${tuple(count)}`],
  ['v: Input<typeof search>', `v:${code}`],
  ['v: Returned<typeof search>', `v:${count}`],
  ['v: Args<(n: Count, c: Code) => void>', `v:${tuple(count, code)}`],
  ['v: Later<typeof search>[0]', `v:${count}`],
  ['v: Tail<[Code, Count, number]>', `v:${tuple(count, 'number')}`],
  ['v: Tail<Tail<[Count, number, Count]>>', `v:${tuple(count)}`],
  ['v: Init<[Count, number, Code]>', `v:${tuple(count, 'number')}`],
  ['v: Tail<[Code, ...Count[]]>', `v:[...${count}]`],
  // A tag stays off a type that was not written with it
  ['n: number = DEFAULT', 'n?:number(default=1)'],
  ['n = DEFAULT as number', 'n?:number(default=1)'],
  ['n = 1 satisfies Count', 'n?:number(default=1)'],
  ['n = DEFAULT - 1', 'n?:number(default=0)'],
  ['list = [DEFAULT, 0]', 'list?:[...number](default=[1,0])'],
  ['{ n = DEFAULT }: { n?: number }', 'n?:number(default=1)'],
  ['v: typeof replaced', 'v:{plain:number,n:number}'],
  ['v: typeof overlaid', 'v:{n:number}'],
  ['v: { [K in keyof typeof defaults]: number }', 'v:{n:number,plain:number}'],
  ["v: Omit<typeof defaults, 'n'> & { n: number }", 'v:{plain:number,n:number}'],
  // Without a constraint to find, the checker's type stands
  ['size = SIZE', `size?:${sorted}(default=small)`],
  ['v: Sized', 'v:{size:z|a}'],
  ['v: Record<keyof typeof ordered, boolean>', 'v:{a:boolean,z:boolean}'],
  // Whatever the checker infers
  ['v: First<(size: Size) => void>', 'v:small|medium|large(description=Not a constraint.)'],
  ['n = same(DEFAULT)', `n?:${count}`],
  ['n = Date.now() ? DEFAULT : CAST', `n?:${count}`],
  ['v: ReturnType<typeof makeDefaults>', `v:{n:${count}}`],
  ['n = NULLABLE ?? DEFAULT', `n?:${count}`],
  ['n = [DEFAULT][0]!', `n?:${one}`],
  ['n = limit', 'n?:number'],
  ['n = overloaded()', `n?:${count}`],
  ['box = new Cell<Count>()', `box?:{item:${count}}`],
  ['v: typeof pair', `v:${tuple(count, count)}`],
  ['v: typeof rows', `v:[...{n:${count}}]`],
  ['v: (typeof ordered)[keyof typeof ordered]', `v:${count}`],
  ['v: { [K in keyof typeof fixed as `x${K}`]: (typeof fixed)[K] }', `v:{xn:${count}}`],
  ['v: First<Handler<Count>>', `v:${count}`],
  ['v: Parameters<Handler<Count>>[0]', `v:${count}`],
].map(([source, expected], index) => ({ source: source!, expected, index }));

const toolOf = ({ source, index }: (typeof cases)[number]) =>
  source.startsWith('class')
    ? `@toolify({ name: 't${index}' }) export class T${index} ${source.slice('class'.length)}\n`
    : `export const t${index} = toolify(function t${index}(${source}): void {});\n`;

const files = {
  'shared.ts':
    '/** @maximum 5 */ type Few = number; export const IMPORTED: Few = 1; export default { n: IMPORTED };',
  'main.ts':
    header +
    readFileSync(new URL('fixtures/inferred.txt', import.meta.url), 'utf8') +
    cases.map(toolOf).join('') +
    `export const take = toolify(function take(n: Count) { n -= 1; return { n }; });
    export const sum = toolify(function sum(all: Count[]) { return all.reduce((a, b) => a + b); });
    export const mixed = toolify(function mixed(either = (Date.now() ? null : DEFAULT) ?? 5): void {});
    export const echo = toolify(async function echo(n: Count, /** @maximum 5 */ m: number) { return { n, m }; });`,
};

let built: ReturnType<typeof analyse>;
const tool = (name: string) => built.manifest.tools.find((entry) => entry.name === name)!;

beforeAll(() => void (built = analyse(files)));

test.each(cases)('$source', ({ expected, index }) => {
  expect(sketch(tool(`t${index}`).inputSchema)).toBe(`{${expected}}`);
});

test("an inferred result has the constraints of its parts' types, but not those of a parameter", () => {
  expect(sketch(tool('echo').outputSchema!)).toBe(`{n:${count},m:number}`);
});

const lost = () =>
  built.diagnostics.flatMap(({ code, message }) => (code === 'lost_constraint' ? message.split(',')[0] : []));

test('a result that the body computes takes no constraint, and the build says so', () => {
  expect(['take', 'sum'].map((name) => sketch(tool(name).outputSchema!))).toEqual(['{n:number}', 'number']);
  expect(lost().filter((place) => place!.includes('result'))).toEqual(['At result.n', 'At result']);
});

test('an initializer that mixes in a plain value loses the constraint, and the build says so', () => {
  expect(sketch(tool('mixed').inputSchema)).toBe('{either?:number}');
  expect(lost()).toContain('At either');
});

test('the checker alone gives the same manifest', () => {
  expect(analyse(files, { syntaxFastPath: false }).manifest).toEqual(built.manifest);
});
