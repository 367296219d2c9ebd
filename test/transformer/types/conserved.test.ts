import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse } from '../../support/analyse.js';
import { createProject } from '../../support/project.js';
import { sketch } from './sketch.js';
import { header } from './subjects.js';

const code = 'string(maxLength=3)';
const codes = `[...${code}](maxItems=2)`;
const row = `{codes:${codes},own:[...number](maxItems=4)}`;

/** Types that build without a warning, and their schemas. */
const exact = [
  // A list that a helper builds again keeps its tags
  ['ByKey<Row>', row],
  ['Deep<Row>', row],
  ['Deep<F.Simplify<Codes>>', codes],
  ['Deep<typeof value>', `{codes:${codes}}`],
  ['Deep<F.Get<{ row: Row }, "row.codes">>', codes],
  ['Deep<Box<Codes[]>>', `{item:[...${codes}]}`],
  ['E.DeepReadonly<Record<string, Codes>>', `{[string]:${codes}}`],
  ['F.CamelCasedPropertiesDeep<Codes>', codes],
  // They stay off every other list
  ['Item<Matrix>', '[...number]'],
  ['F.ArrayElement<Matrix>', '[...number]'],
  ['{ [K in keyof Row]: string[] }', '{codes:[...string],own:[...string]}'],
  ['Errors<Row>', '{codes:[...string],own:[...string]}'],
  ['F.SetFieldType<Pick<Row, "codes">, "codes", string[]>', '{codes:[...string]}'],
  ['F.MergeDeep<Pick<Row, "codes">, { codes: Code[] }>', `{codes:[...${code}]}`],
  ['F.Arrayable<Codes>', `${codes}|[...${codes}]`],
  // A literal in a property's place takes none of its tags
  ['{ [K in keyof Person]: "up" | 1 }', '{mail:up|1,age:up|1}'],
  [
    '{ [K in keyof Person]: "any" | Person[K] }',
    '{mail:any|string(format=email),age:any|number(minimum=18)}',
  ],
  // Other places where tags are written
  ['Merged', '{n:number(maximum=9)}'],
  ['Parameters<Api["go"]>[0]', 'number(maximum=7)'],
  ['typeof pets.row', '{name:string}'],
  // A choice that no mark can sway, and a type that is replaced on purpose
  ['ByKind<Seats>', 'number(minimum=18)'],
  ['Same<"a", "a"> extends true ? Seats : Adult', 'number(maximum=8)'],
  ['F.If<true, Seats, Adult>', 'number(maximum=8)'],
  ['Exclude<Seats | Code, string>', 'number(maximum=8)'],
  ['{ [K in keyof Base]-?: number }', '{n:number,list:number}'],
  ['F.Merge<Box<Seats>, { item: number; more: 1 }>', '{item:number,more:1}'],
  ['Pick<Retagged, "n">', '{n:number(exclusiveMaximum=99)}'],
  ['Narrowed', '{n:1|2,list:[...number(maximum=8)]}'],
  ['All<Person, number>', '{mail:number,age:number}'],
  ['F.SetFieldType<Pick<Person, "age">, "age", number>', '{age:number}'],
  ['Replaced', '{n:number}'],
  // A type that is looked up has all that its place had
  ['Retagged["n"]', 'number(exclusiveMaximum=99)'],
  ['Replaced["n"]', 'number'],
  ['{ /** @maximum 3 */ n: Again["n"] }', '{n:number(maximum=3)}'],
  ['Row["own"][number]', 'number'],
  ['(typeof pets.row)["name"]', 'string'],
  ['typeof settings.seats', 'number(maximum=8)'],
  ['Tree["children"][number]["seats"]', 'number(maximum=8)'],
];

/** Types that lose a constraint, and the places that the warning names. */
const lost = [
  ['Sent<Dated>', 'v.day, v.on'],
  ['F.Jsonify<Day>', 'v'],
  ['F.Jsonify<{ days: Day[]; box: Box<Day> }>', 'v.days[], v.box.item'],
  ['F.Jsonify<ReturnType<typeof make>>', 'v.day'],
  ['Widen<Seats>', 'v'],
  ['F.LiteralToPrimitiveDeep<Box<Code>>', 'v.item'],
  ['[number, ...Codes]', 'v'],
  // A mark decides the condition otherwise, and only the tags tell the branches apart
  ['ByKeys<Seats>', 'v'],
  ['Same<Seats, number> extends true ? Seats : number', 'v'],
  ['Same<Box<Seats>, Box<number>> extends true ? Seats : Adult', 'v'],
  ['Same<Seats, number> extends true ? Seats[] : Adult[]', 'v'],
  ['F.If<F.IsEqual<Code, string>, Seats, Adult>', 'v'],
  ['Limits[Same<Seats, number> extends true ? "seats" : "adult"]', 'v'],
  // A property is declared again without its base's tags
  ['Again', 'v.n'],
  ['Twice', 'v.n'],
  ['Partial<Again>', 'v.n'],
  ['Listed', 'v.list'],
  ['Unboxed', 'v.item'],
  ['Child', 'v.n'],
  ['Both', 'v.n'],
  // The checker does not say which column a row's property came from
  ['Partial<typeof people.row>', 'v.name'],
  // A type is looked up in a place whose tags are no marks
  ['Again["n"] | null', 'v'],
  ['Again[keyof Again]', 'v'],
  ['Both["n"]', 'v'],
  ['Partial<{ all: Listed["list"][] }>', 'v.all[]'],
  ['(typeof people.row)["name"]', 'v'],
  ['(typeof settings)["retries"]', 'v'],
  ['typeof settings.retries', 'v'],
  ['typeof limit', 'v'],
];

const types = [...exact, ...lost].map(([type]) => type);
const toolOf = (type: string) => `export const t${types.indexOf(type)} = toolify((v: ${type}): void => {});`;

function resultsOf(root: string, options = {}) {
  const compiler = new Compiler({ directory: root, ...options });
  const { manifest, diagnostics } = compiler.compile();
  compiler.close();
  return (name: string) => ({
    schema: sketch(manifest.tools.find((tool) => tool.name === name)!.inputSchema.properties!.v),
    lost: diagnostics
      .filter(({ code }) => code === 'lost_constraint')
      .filter(({ location: { source, start } }) =>
        source.text.slice(0, start).endsWith(`${name} = toolify((`),
      )
      .map(({ message }) => /^At (.*), a constraint/.exec(message)![1]),
  });
}

describe.each([true, false])('with the fast path %s', (syntaxFastPath) => {
  let resultOf: ReturnType<typeof resultsOf>;
  beforeAll(() => {
    const declarations = readFileSync(new URL('fixtures/conserved.txt', import.meta.url), 'utf8');
    const main = header + declarations + types.map(toolOf).join('\n');
    resultOf = resultsOf(createProject({ 'main.ts': main }, ['type-fest', 'ts-essentials']), {
      syntaxFastPath,
    });
  });

  test.each(exact)('%s has just its constraints', (type, schema) => {
    expect(resultOf(`t${types.indexOf(type)}`)).toEqual({ schema, lost: [] });
  });

  test.each(lost)('%s is reported', (type, places) => {
    expect(resultOf(`t${types.indexOf(type)}`).lost).toEqual([places]);
  });
});

const lostResult = (place = '') => [`At result${place}`];

test.each<[string, string, string[]]>([
  ['let best = seats; if (n > best) best = n; return best', 'number', lostResult()],
  ['let best = seats; best = seats; return best', 'number(maximum=8)', []],
  ['const all = [seats]; all.push(n); return all', '[...number]', lostResult('[]')],
  ['const all = [seats]; all.push(seats); return all', '[...number(maximum=8)]', []],
  ['return [seats].concat([n])', '[...number]', lostResult('[]')],
  ['return larger(seats, n)', 'number', []],
  ['return Object.assign({ seats }, { seats: n })', '{seats:number}', lostResult('.seats')],
  ['return mapValues(person, (age) => age * 100)', '{age:number}', lostResult('.age')],
  ['return best(seats, n)', 'number', lostResult()],
  ['return [seats].map(pool.next)', '[...number]', lostResult('[]')],
  ['return pool.all', '[...number]', lostResult('[]')],
  ['return same(seats, n)', 'number(maximum=8)', []],
  ['return promised(seats)', 'number(maximum=8)', []],
  ['const all = [seats]; grow(all); return all', '[...number]', lostResult('[]')],
  ['const all = [seats]; growTwice(all); return all', '[...number]', lostResult('[]')],
  ['const rows = [{ seats }]; double(rows); return rows', '[...{seats:number}]', lostResult('[].seats')],
  ['const all = [seats]; sum(all); JSON.stringify(all); return all', '[...number(maximum=8)]', []],
  ['const row = { seats, name: "" }; rename(row); return row.seats', 'number(maximum=8)', []],
  ['grow([seats]); log(seats); return seats', 'number(maximum=8)', []],
  ['let count = 0; count++; book(5); return { count, seats }', '{count:number,seats:number(maximum=8)}', []],
])('a result has only the constraints that its body keeps: %s', (body, schema, warnings) => {
  const { manifest, diagnostics } = analyse({
    'main.ts': `${header}/** @maximum 8 */ type Seats = number;
      declare const person: { /** @minimum 18 */ age: number };
      function book(seats: Seats): void {}
      declare function larger<T>(a: T, b: T): T;
      function raised(seats: Seats, n: number) { if (n > seats) seats = n; return seats; }
      const best = (seats: Seats, n: number) => raised(seats, n);
      function same(seats: Seats, n: number) { if (n > 0) same(seats, n - 1); return seats; }
      function promised(seats: Seats): Seats { seats -= 1; return seats; }
      const pool = new (class {
        next(seats: Seats) { seats++; return seats; }
        get all() { const all = [1 as Seats]; all.push(99); return all; }
      })();
      function grow(all: number[]): void { all.push(99); }
      const growTwice = (all: number[]): void => { grow(all); grow(all); };
      function double(rows: { seats: number }[]): void { for (const row of rows) row.seats *= 2; }
      function sum(all: number[]): number { let total = 0; for (const n of all) total += n; return total || sum(all); }
      function rename(row: { seats: Seats; name: string }): void { row.name = 'a'; }
      const logged: number[] = [];
      function log(n: number): void { logged.push(n); }
      type Mapped<T, V> = { [K in keyof T]: T[K] extends never ? never : V };
      declare function mapValues<T, V>(from: T, change: (value: T[keyof T]) => V): Mapped<T, V>;
      export const a = toolify((seats: Seats, n: number) => { ${body} });`,
  });
  expect(sketch(manifest.tools[0]!.outputSchema!)).toBe(schema);
  const lost = diagnostics.filter(({ code }) => code === 'lost_constraint');
  expect(lost.map(({ message }) => message.split(',')[0])).toEqual(warnings);
});

const seats = '/** @maximum 8 */ export type Seats = number;';
const first = 'export type First<T> = T extends [infer Head, ...unknown[]] ? Head : never;';
const installed = (name: string, text: string) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, type: 'module', types: 'index.d.ts' }),
  [`node_modules/${name}/index.d.ts`]: text,
});
const booking = (from: string) => `import type { Seats } from '${from}'; ${first}
  export type Booking = First<[{ [K in 'seats']: Seats }]>;`;
const field = '/** @maximum 8 */ seats: number';

test.each<[string, Record<string, string>]>([
  [
    'its own package',
    installed('shop', `${seats} ${first} export type Booking = First<[Record<'seats', Seats>]>;`),
  ],
  [
    'a package that it imports through a third',
    {
      ...installed('@acme/units', seats),
      ...installed('middle', "export * from '@acme/units';"),
      ...installed('shop', booking('middle')),
    },
  ],
  [
    'a package of types',
    { ...installed('@types/acme__units', seats), ...installed('shop', booking('@acme/units')) },
  ],
  [
    'a value that it names',
    installed(
      'shop',
      `${seats} interface Box<T> { item: T } declare const box: Box<Seats>;
      export type Booking = Record<'seats', typeof box.item>;`,
    ),
  ],
  [
    'what the project adds to it',
    {
      ...installed(
        'shop',
        "export interface Extra {} export type Booking = Record<'seats', Extra['seats']>;",
      ),
      'extra.ts': `export {}; declare module 'shop' { interface Extra { ${field} } }`,
    },
  ],
])('an installed type has the constraints from %s', (_, files) => {
  const main = `${header}import type { Booking } from 'shop'; export const a = toolify((v: Partial<Booking>): void => {});`;
  const { manifest } = analyse({ ...files, 'main.ts': main });
  expect(sketch(manifest.tools[0]!.inputSchema)).toBe('{v:{seats?:number(maximum=8)}}');
});
