import { expect, test } from 'vitest';
import { Toolbox } from 'toolwright';
import { analyse, imports } from '../../support/analyse.js';
import { compile } from '../../support/compile.js';

test('the comment of a function describes the tool that it returns, and no other', () => {
  const { manifest, diagnostics } = analyse({
    'main.ts': `${imports}
      /** From an arrow. */
      export const a = (user: string) => toolify(() => user, { name: 'a' });
      /**
       * From a function.
       * @param user Who is signed in.
       * @maxLength 8
       * @param limit How many.
       * @maximum 5
       * @returns The tool.
       */
      export function b(user: string) { return toolify((limit: number) => user, { name: 'b' }); }
      export class Maker {
        /** From a method. */
        make() { const c = toolify(() => 1); return c; }
      }
      /** Of the factory. */
      export function own() { /** Its own. */ const d = toolify(() => 1); return d; }
      /** Of all the tools. */
      export const several = () => [toolify(() => 1, { name: 'e' })];
      /** Of the toolbox. */
      export const box = () => new Toolbox({ tools: [function f() {}] });`,
  });
  expect(diagnostics).toEqual([]);
  expect(Object.fromEntries(manifest.tools.map(({ name, description }) => [name, description]))).toEqual({
    a: 'From an arrow.',
    b: 'From a function.',
    c: 'From a method.',
    d: 'Its own.',
    e: '',
    f: '',
  });
  expect(manifest.tools.find(({ name }) => name === 'b').inputSchema.properties).toEqual({
    limit: { type: 'number', maximum: 5, description: 'How many.' },
  });
});

test('a description may be known only at run time', async () => {
  const { module, tool } = await compile(`${imports}
    const engine = ['Postgres'].join();
    /** Query a database. */
    export const query = (database: string) => toolify(() => 1, { name: 'query', description: \`Query \${database}.\` });
    class Base { @toolify({ description: 'Ping ' + engine }) ping() {} }
    @toolset({ prefix: 'db' }) export class Tools extends Base {}
    @toolify({ description: engine.toUpperCase() }) export class Form { n = 1 }`);
  const descriptions = (...tools) => new Toolbox({ tools }).tools.map(({ description }) => description);
  expect(descriptions(module.query('sales'), new module.Tools(), module.Form).toSorted()).toEqual([
    'POSTGRES',
    'Ping Postgres',
    'Query sales.',
  ]);
  expect(descriptions(module.query('staff'))).toEqual(['Query staff.']);
  expect(tool('query').description).toBe('Query a database.');
});
