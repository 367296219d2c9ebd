import { readFileSync } from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { sketch } from './sketch.js';
import { compileSubjects, header, type Subjects, toolOf } from './subjects.js';

const count = 'number(minimum=0)';
const code = 'string(maxLength=3)';
const zeta = 'number(minimum=1)';
const size = 'small|medium|large';
const row = `{zeta:${zeta},mid:${code},alpha?:${size}}`;
const date = 'string(format=date-time)';

const mappings = [
  // Tags and order through aliases and generics
  ['Digit', 'number(maximum=9,minimum=0)'],
  ['Id', 'integer'],
  ['Some<Code>', `[...${code}](minItems=1)`],
  ['Maybe<Count>', `${count}|null`],
  ['Box', `{item:${count}}`],
  ['[Box<Count>, Box<number>]', `[{item:${count}},{item:number}](maxItems=2,minItems=2)`],
  ['Box<Box<Size>>', `{item:{item:${size}}}`],
  ['Page<Code>', `{rows:[...${code}],total:${count}}`],
  ["Rows['rows']", `[...${code}]`],
  ['ReadonlyArray<Count>', `[...${count}]`],
  ['Array<Maybe<Size>>', `[...${size}|null]`],
  ['Table', `{[string]:${count}}`],
  ['Record<string, Code>', `{[string]:${code}}`],
  ['Record<Size, Count>', `{small:${count},medium:${count},large:${count}}`],
  ['Partial<Record<Tone, Code>>', `{warm?:${code},cold?:${code}}`],
  // Utility, mapped, conditional and indexed types
  ['Readonly<Row>', row],
  ['Flat<Row>', row],
  ['Required<Row>', row.replace('?', '')],
  ["Omit<Row, 'mid'>", `{zeta:${zeta},alpha?:${size}}`],
  ["Pick<Row, 'zeta' | 'mid'>", `{zeta:${zeta},mid:${code}}`],
  ["Flat<Omit<Row, 'alpha'> & { b: Count }>", `{zeta:${zeta},mid:${code},b:${count}}`],
  ['DeepPartial<{ row: Row }>', `{row?:{zeta?:${zeta},mid?:${code},alpha?:${size}}}`],
  ['Getters<Row>', `{get_zeta:${zeta},get_mid:${code},get_alpha?:${size}}`],
  ["Row['mid']", code],
  ["Row['zeta']", zeta],
  ["NonNullable<Row['alpha']>", size],
  ['NonNullable<Maybe<Count>>', count],
  ["Exclude<Size, 'medium'>", 'small|large'],
  ["Extract<Shape, { kind: 'circle' }>", `{kind:circle,radius:${code}}`],
  ["Shape['kind']", 'square|circle'],
  ["Without<Shape, 'kind'>", `{side:${count}}|{radius:${code}}`],
  ['Partial<Shape>', `{kind?:square,side?:${count}}|{kind?:circle,radius?:${code}}`],
  ['Shape & { id: Id }', `{kind:square,side:${count},id:integer}|{kind:circle,radius:${code},id:integer}`],
  ['{ n: Count } & { /** @maximum 5 */ n: number }', '{n:number(maximum=5,minimum=0)}'],
  ['Unbox<Box<Code>>', code],
  ['keyof Row', 'zeta|mid|alpha'],
  ['Awaited<ReturnType<typeof load>>', row],
  ['Awaited<Promise<Count>>', count],
  ['Parameters<typeof load>', `[${count},${size}](maxItems=2,minItems=1)`],
  ['Either<Code, Count>', `{item:${code}}|{item:${count}}`],
  ['Lists<Code, Count>', `[...${code}]|[...${count}]`],
  ['Result<Count>', `{ok:true,value:${count}}|{ok:false,code:${code}}`],
  ['Variants<{ z: Count; a: Code }>', `{key:z,value:${count}}|{key:a,value:${code}}`],
  ["Nullable<Omit<Row, 'alpha'>>", `{zeta:${zeta}|null,mid:${code}|null}`],
  ['DeepReadonly<{ at: Date; rows: Row[] }>', `{at:${date},rows:[...${row}]}`],
  ['Head<[Code, Count]>', code],
  ['Same<Page<Code>>', `{rows:[...${code}],total:${count}}`],
  ['Counts', `[...${count}]`],
  ['Mixed', `{n:${count},[string]:${count}|${code}}`],
  ['Deep<Row>', row.replace('?', '')],
  ['Merge<Page<Code>, { total: Digit }>', `{rows:[...${code}],total:number(maximum=9,minimum=0)}`],
  ["AtLeast<Page<Code>, 'total'>", `{rows?:[...${code}],total:${count}}`],
  ['Rewrap<Box<Code>>', `[...${code}]`],
  ['Rewrap<Count>', count],
  ['Readonly<Pair>', `[...${code}](maxItems=2)`],
  ['Pair[number]', code],
  ['Partial<{ to: Email }>', '{to?:string(format=email,pattern=^[^@]*@[\\s\\S]*$)}'],
  ['Awaited<ReturnType<typeof fetchCode>>', code],
  ['typeof limits', `{max:${count}}`],
  ['typeof limits.max', count],
  ['Narrow', `{mid:${count},zeta:${zeta}}`],
  ['Generic<Code>', `{value:${code}}`],
  ['Either<Box<Code>, Box<Count>>', `{item:{item:${code}}}|{item:{item:${count}}}`],
  ['Either<Count, number>', `{item:${count}}|{item:number}`],
  ['Partial<Either<Code, Count>>', `{item?:${code}}|{item?:${count}}`],
  ['Result<Code> & { n: Count }', `{ok:true,value:${code},n:${count}}|{ok:false,code:${code},n:${count}}`],
  ["Extract<Result<Count>, { ok: true }>['value']", count],
  ['Exclude<Count | Code | null, string>', `${count}|null`],
  ['Record<string, Count> & Record<string, Digit>', '{[string]:number(maximum=9,minimum=0)}'],
  // Literals, enums and values
  ["3 | 'b' | 1 | 'a'", '3|b|1|a'],
  ['Level', '4|1|5(description=4: High\n1: Low\n5: Both)'],
  ['`${Tone}`', 'warm|cold'],
  ['keyof typeof Level', 'High|Low|Both'],
  ['`${Size}-${2 | 1}`', 'small-2|small-1|medium-2|medium-1|large-2|large-1'],
  ['Uppercase<Size>', 'SMALL|MEDIUM|LARGE'],
  ['(typeof sizes)[number]', 'xl|m|a'],
  ['typeof config', '{zone:string,area:number}'],
  ['(typeof labels)[keyof typeof labels]', 'zed|ay'],
  // Tuples and keys
  ['[...[Count, Code], Size?]', `[${count},${code},${size}](maxItems=3,minItems=2)`],
  ['Partial<[Count, Code]>', `[${count},${code}](maxItems=2)`],
  ['[Code, ...Count[]]', `[${code},...${count}](minItems=1)`],
  ['[Count, Code][1]', code],
  ['{ id: string; [key: `x-${string}`]: Count }', `{id:string,[pattern]:${count}}`],
  ['Record<`x-${string}`, Code>', `{[pattern]:${code}}`],
  // Classes, merging and names
  ['Point', `{y:number,x?:${count},label:${code}}`],
  ["Pick<Point3, 'z' | 'x'>['x'][]", `[...${count}]`],
  ['Merged', `{z:string,a:${count}}`],
  ['{ a: Inner.Row; b: Row }', `{a:{other:boolean},b:${row}}`],
  ['{ at: Readonly<Date>; link?: Date | null }', `{at:${date},link?:${date}|null}`],
  // Recursion: the definitions follow the type
  ['Tree<Count>', `#Tree {value:${count},kids:[...#Tree]}`],
  ['Ping', `#Ping {pong?:{ping:#Ping,n:${count}}}`],
  ['Swap<Count, Code>', `#Swap {head:${count},next?:{head:${code},next?:#Swap}}`],
  ['Json', '#Json string|[...#Json]|{[string]:#Json}'],
  // zod
  ['z.infer<typeof User>', `{name:string,role:user|admin,age?:number,at:${date}}`],
  ['z.infer<typeof Event>', '{type:up,n:number}|{type:down}'],
  [
    'z.infer<typeof Misc>',
    '{t:[string,number](maxItems=2,minItems=2),r:{[string]:boolean},b:string,n:string|null}',
  ],
].map(([type, expected], index) => ({ type: type!, expected, index }));

let subjects: Subjects;

beforeAll(async () => {
  const declarations = readFileSync(new URL('fixtures/declarations.txt', import.meta.url), 'utf8');
  const tools = mappings.map(({ type, index }) => toolOf(index, type));
  subjects = await compileSubjects({ 'main.ts': header + declarations + tools.join('') }, ['zod']);
});

test.each(mappings)('$type', ({ expected, index }) => {
  const { properties, $defs = {} } = subjects.schemaOf(index);
  expect([properties.value, ...Object.values($defs)].map(sketch).join(' ')).toBe(expected);
});

test('the checker alone gives the same manifest', () => {
  expect(JSON.stringify(subjects.manifests[1], null, 1)).toBe(JSON.stringify(subjects.manifests[0], null, 1));
});
