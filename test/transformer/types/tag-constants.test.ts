import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { analyse, imports } from '../../support/analyse.js';
import { createProject } from '../../support/project.js';

test('a tag may name a constant', () => {
  const { diagnostics, manifest } = analyse({
    'limits.ts': `export const MAX_ROWS = 10 * 10;
      export const limits = { name: 8, started: Date.now() };
      export const SLUG = /^[a-z]+$/;
      export enum Level { Low = 1, High = 3 }
      /** @maximum MAX_ROWS */
      export type Rows = number;`,
    'main.ts': `${imports}import { Level, limits, MAX_ROWS as MOST, type Rows, SLUG } from './limits.js';
      import * as all from './limits.js';
      const info = 'other';
      interface Query {
        /** @integer @max MOST rows at a time @default MOST */ a: number;
        /** @maxLength limits.name @pattern SLUG */ b: string;
        /** @minimum Level.Low @maximum {@link all.MAX_ROWS} */ c: number;
        /** @default info @pattern INFO|info */ d: string;
        e: Partial<{ rows: Rows }>['rows'];
      }
      /**
       * @param f How many.
       * @maximum MOST
       */
      export const a = toolify(({ ...query }: Query, f: number) => 1);`,
  });
  expect(diagnostics).toEqual([]);
  expect(manifest.tools[0].inputSchema.properties).toEqual({
    a: { type: 'integer', maximum: 100, default: 100 },
    b: { type: 'string', maxLength: 8, pattern: '^[a-z]+$' },
    c: { type: 'number', minimum: 1, maximum: 100 },
    d: { type: 'string', default: 'info', pattern: 'INFO|info' },
    e: { type: 'number', maximum: 100 },
    f: { type: 'number', maximum: 100, description: 'How many.' },
  });
});

test.each([
  '@maximum MISSING',
  '@maximum CHANGING',
  '@maximum CONFIGURED',
  '@maximum TEXT',
  '@maximum MOST * 2',
  '@pattern {@link MISSING}',
  '@pattern ANY_CASE',
])('%s is an error', (tag) => {
  const { diagnostics } = analyse({
    'main.ts': `${imports}let CHANGING = 1;
      const CONFIGURED = Number('5'), TEXT = 'many', MOST = 5, ANY_CASE = /a/i;
      export const a = toolify((/** ${tag} */ n: number | string) => 1);`,
  });
  expect(diagnostics).toMatchObject([{ code: 'invalid_tag' }]);
});

test('a rebuild sees a change of the constant', () => {
  const directory = createProject({
    'limits.ts': 'export const MOST = 5;',
    'main.ts': `${imports}import { MOST } from './limits.js';
      export const a = toolify((/** @maximum MOST */ n: number) => 1);`,
  });
  const compiler = new Compiler({ directory });
  const maximum = () => compiler.compile().manifest.tools[0].inputSchema.properties.n.maximum;
  expect(maximum()).toBe(5);
  writeFileSync(join(directory, 'limits.ts'), 'export const MOST = 50;');
  expect(maximum()).toBe(50);
  compiler.close();
});
