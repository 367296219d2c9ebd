import { beforeAll, describe, expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse, imports } from '../../support/analyse.js';
import { createProject } from '../../support/project.js';

const schemas = `import { z } from 'zod';
  import { sku } from 'orders';
  export const Wrapped = z.object({ item: sku });
  const age = z.number().int().max(Math.min(120, 130));
  export const Person = z.object({ age, role: z.string().default('guest'), length: z.number() });
  export type Person = z.infer<typeof Person>;
  export const Plain = z.object({ name: z.string().optional(), at: z.date() });
  export const Described = z.object({ cents: z.number().min(1).describe('In cents.') });
  export const Commented = z.object({ /** In cents. */ cents: z.number().describe('In cents.') });
  export const Mail = z.email();
  export const Refined = Plain.refine(() => true);
  /** @maximum 8 */
  const seats = z.number();
  const email = z.string().email();
  export const Booking = z.object({ seats: seats, contact: email });
  export class Forms { code = z.string().length(3) }
  export function slug() { return z.string().regex(/^a/); }
  export const fields = { folder: slug() };
  export const table = {
    open: z.object(fields),
    plain: Plain,
    range: z.object({ from: z.number() }).refine(() => true),
    id: z.uuid(),
  };
  export const Nested = z.object({ plain: table.plain });
  export type ArgsOf<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>;
  export type Of<Schema extends z.ZodType> = z.output<Schema>;
  export type Input<Key extends keyof typeof table> = z.infer<(typeof table)[Key]>;
  export function handler<S extends z.ZodType>(schema: S): (value: z.infer<S>) => number { return () => 1; }
  export const parsing = <S extends z.ZodType>(schema: S) => (value: z.infer<S>) => void schema.parse(value);
  export function existing(mail: z.infer<typeof Mail>) { return z.string().min(1); }`;

const taking = (type: string) => `toolify((value: ${type}) => 1)`;

/** An expression that makes a tool or a schema, and what the warning says is lost. */
const samples = [
  [taking('s.Person'), '.int(), .max(), .default()'],
  [taking('{ members: s.Person[] }'), '.int(), .max(), .default()'],
  [taking('z.input<typeof s.Mail>'), '.email()'],
  [taking('ReturnType<typeof s.Mail.parse>'), '.email()'],
  [taking('s.Of<typeof s.Mail>[]'), '.email()'],
  [taking('z.infer<typeof s.Refined>'), '.refine()'],
  [taking('z.infer<typeof s.Booking>'), '@maximum, .email()'],
  [taking('z.infer<typeof s.Described>'), '.min(), .describe()'],
  [taking('s.ArgsOf<typeof s.fields>'), '.regex()'],
  [taking('Record<string, [s.ArgsOf<typeof s.fields>]>'), '.regex()'],
  [taking("z.infer<(typeof s.table)['open']>"), '.regex()'],
  [taking("z.infer<(typeof s.table)['id']>"), '.uuid()'],
  [taking('z.infer<typeof s.table.id>'), '.uuid()'],
  [taking("s.Input<'open'>"), '.regex()'],
  [taking("s.Input<'range'>"), '.refine()'],
  [taking("s.Input<'id'>"), '.regex(), .refine(), .uuid()'],
  [taking('z.infer<ReturnType<typeof s.slug>>'), '.regex()'],
  [taking("z.infer<s.Forms['code']>"), '.length()'],
  [taking('Parameters<typeof s.existing>[0]'), '.email()'],
  [taking('z.infer<typeof Built>'), 'any checks (a declaration file does not show them)'],
  [taking('BuiltInput'), 'any checks (a declaration file does not show them)'],
  ...[
    'lib.Order',
    'lib.Sku',
    'lib.Batch',
    'lib.Either',
    'Partial<lib.Order>',
    'z.infer<typeof s.Wrapped>',
  ].map((type) => [taking(type), 'any checks (a declaration file does not show them)'] as const),
  [taking('lib.Written'), undefined],
  ['toolify((value: lib.Order) => lib.order.parse(value))', undefined],
  ["toolify(s.handler(s.table.open), { name: 'a' })", '.regex()'],
  ["toolify(s.handler(s.table.open), { name: 'b' })", '.regex()'],
  ["toolify(s.handler(z.object({ n: z.number().min(1) })), { name: 'c' })", '.min()'],
  ["toolify(s.handler(s.Mail), { name: 'd' })", '.email()'],
  ["toolify(s.parsing(s.Described), { name: 'e' })", '.describe()'],
  ['schema<s.Person>()', '.int(), .max(), .default()'],
  ['@toolify class Form { to!: z.infer<typeof s.Mail> }', '.email()'],
  ['toolify((a: z.infer<typeof s.Mail>, b: s.ArgsOf<typeof s.fields>) => 1)', '.email(), .regex()'],
  ['toolify((value: z.infer<typeof s.Described>) => s.Described.parse(value))', '.describe()'],
  ['toolify((to: z.infer<typeof s.Mail>) => s.Plain.parse(to))', '.email()'],
  ['toolify((value: s.ArgsOf<typeof s.fields>) => s.table.open.parse(value))', undefined],
  ["toolify((value: z.infer<typeof s.Plain>): z.output<typeof s.Mail> => '')", undefined],
  [taking('z.infer<typeof s.Commented>'), undefined],
  [taking('z.infer<typeof s.Nested>'), undefined],
  [taking("z.infer<(typeof s.table)['plain']>"), undefined],
  [taking("s.Input<'plain'>"), undefined],
  [taking('keyof typeof s.table'), undefined],
  [taking("Pick<s.Person, 'length'>"), undefined],
  [taking("Pick<s.Person, 'length'> & { as: z.infer<typeof s.Person.shape.role> }"), '.default()'],
  [taking("Omit<s.Person, 'age'>"), '.default()'],
  [taking("Pick<s.Person, 'length'> & { years: s.Person['age'] }"), '.int(), .max(), .default()'],
] as const;

describe('what the inferred type of a zod schema leaves out is reported', () => {
  let diagnostics;
  beforeAll(() => {
    const head = `import { schema, toolify } from 'toolwright';
      import * as z from 'zod';
      import * as s from './schemas.js';
      import * as lib from 'orders';
      import type { Built, BuiltInput } from './built.js';`;
    const files = {
      'schemas.ts': schemas,
      'node_modules/orders/package.json': '{ "name": "orders", "peerDependencies": { "zod": "*" } }',
      'node_modules/orders/index.d.ts': `import { z } from 'zod';
        export const order: z.ZodObject<{ cents: z.ZodNumber }>, sku: z.ZodString;
        export type Order = z.infer<typeof order>;
        export type Sku = z.infer<typeof sku>;
        export interface Batch { orders: Order[] }
        export type Either = Order | null;
        export interface Written { cents: number }`,
      'built.d.ts': `import { z } from 'zod';
        export const Built: z.ZodObject<{ name: z.ZodString }>;
        export type BuiltInput = z.infer<typeof Built>;`,
      ...Object.fromEntries(
        samples.map(([code], at) => [`t${at}.ts`, `${head} export const t${at} = ${code};`]),
      ),
    };
    const compiler = new Compiler({ directory: createProject(files, ['zod']) });
    ({ diagnostics } = compiler.compile());
    compiler.close();
  });

  test.each(samples.map((sample, at) => [...sample, at] as const))('%s', (_, lost, at) => {
    const own = diagnostics.filter(({ location }) => location.source.path.endsWith(`/t${at}.ts`));
    expect(own.map(({ message }) => /leaves out (.*), so/.exec(message)?.[1] ?? message)).toEqual(
      lost ? [lost] : [],
    );
  });
});

/** Stands in for a package, as the warning reads only names and arguments. */
const stub = (name: string, text: string) => ({
  [`node_modules/${name}/package.json`]: JSON.stringify({ name, types: 'index.d.ts' }),
  [`node_modules/${name}/index.d.ts`]: text,
});
const functions = (names: string) =>
  names.replace(/\w+/g, 'export function $&(...given: unknown[]): number;');

test('warns of the checks of Valibot, TypeBox and ArkType too, unless the tool applies the schema', () => {
  const { diagnostics } = analyse({
    ...stub(
      'valibot',
      `${functions('pipe number maxValue title optional parse')} export type InferOutput<T> = T;`,
    ),
    ...stub('@sinclair/typebox', `${functions('Object Integer String')} export type Static<T> = T;`),
    ...stub('arktype', 'export const type: (given: unknown) => { (value: unknown): number; infer: number };'),
    'main.ts': `${imports}import * as v from 'valibot';
      import * as Type from '@sinclair/typebox';
      import { type } from 'arktype';
      const Vs = v.optional(v.pipe(v.number(), v.title('A'), v.maxValue(8)), 1);
      const T = Type.Object({ format: Type.String(), n: Type.Integer({ maximum: 8, title: 'A' }) });
      const A = type({ n: 'number <= 8', mail: 'string.email', sign: "'=' | '/'", all: 'Record<string, number>' });
      export const a = toolify((x: v.InferOutput<typeof Vs>, y: Type.Static<typeof T>, z: typeof A.infer) => 1);
      export const b = toolify((x: v.InferOutput<typeof Vs>, z: typeof A.infer) => v.parse(Vs, x) + A(z));`,
  });
  expect(diagnostics.map(({ message }) => /leaves out (.*), so/.exec(message)?.[1])).toEqual([
    'maxValue(), the default in optional(), Integer(), maximum, "number <= 8", "string.email"',
  ]);
});

test.each([
  ['valibot1', ['lost_refinement']],
  ['valibot-v1', ['lost_refinement']],
  ['valibot-forms', []],
])('knows a library that is installed under the alias of a version: %s', (alias, codes) => {
  const { diagnostics } = analyse({
    ...stub(alias, `${functions('pipe number maxValue')} export type InferOutput<T> = T;`),
    'main.ts': `${imports}import * as v from '${alias}';
      const Seats = v.pipe(v.number(), v.maxValue(8));
      export const book = toolify((seats: v.InferOutput<typeof Seats>) => seats);`,
  });
  expect(diagnostics.map(({ code }) => code)).toEqual(codes);
});
