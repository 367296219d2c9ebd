import { expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse, imports } from '../../support/analyse.js';
import { createProject } from '../../support/project.js';

test('warns where the inferred type of a zod schema leaves out what the schema checks', () => {
  const files = {
    'schemas.ts': `import { z } from 'zod';
      const age = z.number().int().max(Math.min(120, 130));
      export const Person = z.object({ age, role: z.string().default('guest'), length: z.number() });
      export const Loose = z.object({ name: z.string().describe('Any.').optional(), at: z.date() });
      export const Mail = z.email();
      export type Person = z.infer<typeof Person>;`,
    'main.ts': `${imports}import * as z from 'zod';
      import { Loose, Mail, Person } from './schemas.js';
      interface Team { members: Person[] }
      export const add = toolify(({ members }: Team) => 1);
      export const write = toolify((to: z.input<typeof Mail>) => 1);
      export const loose = toolify((value: z.infer<typeof Loose>): z.output<typeof Mail> => '');
      export const parsed = toolify((to: z.infer<typeof Mail>) => Mail.parse(to));`,
  };
  const compiler = new Compiler({ directory: createProject(files, ['zod']) });
  const { diagnostics } = compiler.compile();
  compiler.close();
  expect(diagnostics.map(({ severity, code, message }) => `${severity} ${code} ${message}`)).toEqual([
    expect.stringMatching(/^warning lost_refinement `z.input<typeof Mail>` leaves out \.email\(\) of/),
    expect.stringMatching(/`z.infer<typeof Person>` leaves out \.max\(\), \.int\(\), \.default\(\) of/),
  ]);
});

test('warns of a tag on a schema constant, and tells a constant from a method or key of its name', () => {
  const main = `${imports}import { z } from 'zod';
    /** @maximum 8 */
    const seats = z.number();
    const email = z.string().email();
    const Booking = z.object({ seats: seats, contact: email });
    export const book = toolify((booking: z.infer<typeof Booking>) => 1);`;
  const compiler = new Compiler({ directory: createProject({ 'main.ts': main }, ['zod']) });
  const { diagnostics } = compiler.compile();
  compiler.close();
  expect(diagnostics.map(({ message }) => /leaves out (.*) of its/.exec(message)?.[1])).toEqual([
    '@maximum, .email()',
  ]);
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
  expect(diagnostics.map(({ message }) => /leaves out (.*) of its/.exec(message)?.[1])).toEqual([
    'the default in optional(), maxValue()',
    'Integer(), maximum',
    '"number <= 8", "string.email"',
  ]);
});
