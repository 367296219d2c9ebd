import { expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { imports } from '../../support/analyse.js';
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
