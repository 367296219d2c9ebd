import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse } from '../../support/analyse.js';
import { createProject, writeFiles } from '../../support/project.js';
import { compileSubjects, header, type Subjects, toolOf, unanimous } from './subjects.js';

const declarations = `
import type * as F from 'type-fest';
import type * as E from 'ts-essentials';
/** @maximum 8 */ type Seats = number;
/** @maxLength 3 */ type Code = string;
/** @maxItems 2 */ type Codes = Code[];
interface Guest { full_name: Code; /** @minimum 18 */ age: number }
interface Table { seat_count: Seats; guest: Guest; codes: Codes; /** @minItems 1 */ others: Guest[] }
interface Flat { a: Seats; b: Code }
class Fields { /** @minimum 18 */ min_age = 18 }
type Ids<T> = { [K in keyof T]: T[K] extends object ? string : T[K] };
type Lacking<Own, Other> = { [Key in Exclude<keyof Other, keyof Own>]?: never };
type Either<L, R> = L | R extends object ? (L & Lacking<L, R>) | (R & Lacking<R, L>) : L | R;
type OneOf<List> = List extends [infer Last] ? Last
  : List extends [infer L, infer R, ...infer More] ? OneOf<[Either<L, R>, ...More]> : never;
type AtMost<N> = { 'typia.tag'?: { kind: 'maxItems'; value: N } };
interface FrozenList<T> extends ReadonlyArray<Frozen<T>> {}
type Frozen<T> = T extends string | number ? T
  : T extends FrozenList<infer E> ? FrozenList<E> : { readonly [K in keyof T]: Frozen<T[K]> };
type Branch<T> = T extends { seats: true } ? Seats : Adult;
/** @minimum 18 */ type Adult = number;
`;

const guest = { full_name: 'Ada', age: 18 };
const table = { seat_count: 8, guest, codes: ['abc', 'de'], others: [guest] };
const flat = { a: 8, b: 'abc' };
const camelGuest = { fullName: 'Ada', age: 18 };

/** Each type with a value that is on the edge of every constraint in it. */
const cases = [
  [
    'F.CamelCasedPropertiesDeep<Table>',
    { seatCount: 8, guest: camelGuest, codes: table.codes, others: [camelGuest] },
  ],
  [
    'F.SnakeCasedPropertiesDeep<{ seatCount: Seats; allCodes: Codes }>',
    { seat_count: 8, all_codes: table.codes },
  ],
  ['F.KebabCasedProperties<Guest>', { 'full-name': 'Ada', age: 18 }],
  ['F.CamelCasedProperties<Fields>', { minAge: 18 }],
  ['F.PartialDeep<Table, { recurseIntoArrays: true }>', table],
  ['F.RequiredDeep<Table>', table],
  ['F.ReadonlyDeep<Table>', table],
  ['F.SimplifyDeep<Table>', table],
  ['F.Jsonify<Table>', table],
  ['F.MergeDeep<Table, { guest: { seats: Seats } }>', { ...table, guest: { ...guest, seats: 8 } }],
  ['F.Merge<Flat, { b: Seats }>', { a: 8, b: 8 }],
  ["F.Get<Table, 'guest.age'>", 18],
  ["F.Get<Table, 'codes'>", table.codes],
  ['F.TupleOf<2, Seats>', [8, 8]],
  ["F.SetOptional<Flat, 'a'>", flat],
  ["F.RequireAtLeastOne<Flat, 'a' | 'b'>", flat],
  ["F.RequireExactlyOne<Flat, 'a' | 'b'>", { b: 'abc' }],
  ['F.MergeExclusive<{ a: Seats }, { b: Code }>', { a: 8 }],
  ["F.PickDeep<Table, 'guest.age' | 'codes'>", { guest: { age: 18 }, codes: table.codes }],
  ["F.OmitDeep<Table, 'guest.age'>", { ...table, guest: { full_name: 'Ada' } }],
  ['F.ConditionalPick<Flat, number>', { a: 8 }],
  ['F.ValueOf<Flat>', 'abc'],
  ['F.ArrayTail<[Code, Seats]>', [8]],
  ["F.UnwrapTagged<F.Tagged<Seats, 'seats'>>", 8],
  ['F.UnionToIntersection<{ a: Seats } | { b: Code }>', flat],
  ['F.Schema<Flat, Seats>', { a: 8, b: 8 }],
  ['E.DeepPartial<Table>', table],
  ['E.DeepRequired<Table>', table],
  ['E.DeepReadonly<Table>', table],
  ['E.DeepNullable<Table>', table],
  ['E.DeepOmit<Table, { guest: { age: true } }>', { ...table, guest: { full_name: 'Ada' } }],
  ['E.DeepPick<Table, { guest: { age: true } }>', { guest: { age: 18 } }],
  ['E.MergeN<[Flat, { b: Seats }, { c: Code }]>', { a: 8, b: 8, c: 'abc' }],
  ['E.XOR<{ a: Seats }, { b: Code }, { c: Codes }>', { c: table.codes }],
  ["E.PathValue<Table, 'guest.age'>", 18],
  ["E.SafeDictionary<Seats, 'z' | 'a'>", { z: 8 }],
  ['E.NonEmptyArray<Seats>', [8]],
  ['OneOf<[{ a: Seats }, { b: Code }, { c: Codes }]>', { b: 'abc' }],
  ['Frozen<Table>', table],
  ['Code[] & AtMost<2>', table.codes],
  ['Ids<Flat & { guest: Guest }>', { ...flat, guest: 'any text' }],
  ['[Branch<{ seats: true }>, Branch<{ seats: false }>]', [8, 18]],
].map(([type, value], index) => ({ type: type as string, value, index }));

/** Every value that is one step past one of the constraints. */
function overstepped(value: unknown): unknown[] {
  if (typeof value === 'number') return [value === 8 ? 9 : 17];
  if (typeof value === 'string') return value.length === 3 ? [`${value}x`] : [];
  const inner = Object.entries(value as object).flatMap(([key, part]) =>
    overstepped(part).map((other) => Object.assign(structuredClone(value as object), { [key]: other })),
  );
  if (value === table.codes) return [...inner, [...table.codes, 'f']];
  return Array.isArray(value) && typeof value[0] === 'object' ? [...inner, []] : inner;
}

const packages = ['type-fest', 'ts-essentials'];
let subjects: Subjects;

beforeAll(async () => {
  const tools = cases.map(({ type, index }) => toolOf(index, type));
  subjects = await compileSubjects({ 'main.ts': header + declarations + tools.join('') }, packages);
});

test.each(cases)('$type keeps every constraint', ({ value, index }) => {
  const verdicts = subjects.judgesOf(index);
  expect(verdicts(value)).toEqual(unanimous(true));
  const others = overstepped(value);
  expect(others).not.toEqual([]);
  for (const other of others) expect(verdicts(other), JSON.stringify(other)).toEqual(unanimous(false));
});

test('marks are found in a file with a byte order mark, CRLF and wide characters, and in a script', () => {
  const { manifest, diagnostics } = analyse({
    'global.d.ts': '/** @Max_Length 3 */ type Code = string // no line break',
    'main.ts': `\uFEFF${header}// 📏 größer\r\n/** @max 8 */ type Seats = number | null;\r
      export const a = toolify((seats = 1 as Seats, code = '' as Code) => {});`,
  });
  expect(diagnostics.filter(({ code }) => code !== 'missing_description')).toEqual([]);
  expect(manifest.tools[0]!.inputSchema.properties).toMatchObject({
    seats: { anyOf: [{ maximum: 8 }, { type: 'null' }] },
    code: { maxLength: 3 },
  });
});

test('a condition that a mark decides otherwise keeps the real shape, and is reported', () => {
  const { manifest, diagnostics } = analyse({
    'main.ts': `${header}/** @maximum 8 */ type Seats = number;
      type Wrap<T> = keyof T extends keyof number ? { plain: T } : T[];
      export const a = toolify((value: Wrap<Seats>) => {});`,
  });
  expect(manifest.tools[0]!.inputSchema.properties!.value!.required).toEqual(['plain']);
  expect(diagnostics.map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/^At value.plain, a constraint/),
  );
});

test('a Node stream is one error', () => {
  const main = `${header}import type { Readable } from 'node:stream';
    export const a = toolify((): { body: Readable } => null!);`;
  const tsconfig = JSON.stringify({ compilerOptions: { module: 'nodenext', types: ['node'] } });
  const directory = createProject({ 'main.ts': main, 'tsconfig.json': tsconfig }, ['@types/node']);
  const compiler = new Compiler({ directory });
  const { diagnostics } = compiler.compile();
  compiler.close();
  expect(diagnostics.filter(({ code }) => code === 'not_json').map(({ message }) => message)).toEqual([
    'result.body is Readable, which JSON cannot carry.',
  ]);
});

test('a tag on a wrapper that a helper takes apart is reported', () => {
  const { diagnostics } = analyse({
    'main.ts': `${header}/** @maximum 8 */ type Seats = number;
      type Column<T> = { readonly select: T };
      type Row<T> = { [K in keyof T]: T[K] extends Column<infer S> ? S : T[K] };
      /** @minimum 1 */ type Id = Column<number>;
      interface Table { /** @maximum 99 */ age: Column<number>; id: Id; seats: Column<Seats> }
      interface Plain { /** @maximum 99 */ age: number }
      export const a = toolify((row: Row<Table>, labels: { [K in keyof Plain]: string }) => {});`,
  });
  expect(
    diagnostics.filter(({ code }) => code !== 'missing_description').map(({ message }) => message),
  ).toEqual([expect.stringMatching(/^At row.age, row.id, a constraint/)]);
});

test("marks follow an edit on disk, and a host's own text", () => {
  const seats = (most: number) => `/** @maximum ${most} */ export type Seats = number;`;
  const main = (name: string) => `${header}import type { Seats } from './seats.js';
    export const a = toolify((${name} = [1 as Seats][0]!) => {});`;
  const root = createProject({ 'seats.ts': seats(8), 'main.ts': main('first') });
  const compiler = new Compiler({ directory: root, cache: false });
  const inputs = ({ manifest }: ReturnType<Compiler['compile']>) => manifest.tools[0]!.inputSchema.properties;
  try {
    expect(inputs(compiler.compile())).toMatchObject({ first: { maximum: 8 } });
    writeFiles(root, { 'seats.ts': seats(12) });
    expect(inputs(compiler.compile())).toMatchObject({ first: { maximum: 12 } });
    const unsaved = compiler.including(join(root, 'main.ts'), main('second'));
    expect(inputs(unsaved)).toMatchObject({ second: { maximum: 12 } });
  } finally {
    compiler.close();
  }
});
