import { expect, test } from 'vitest';
import { holdsFreeText } from '../../../dist/runtime/schema/free-text.js';
import { analyse, imports } from '../../support/analyse.js';

const wordless = [
  'void',
  'number | null',
  'Date[]',
  "'spam' | 'ham'",
  '[number, boolean]',
  'Tree<number>',
  'never[]',
  "Record<'a' | 'b', number>",
  '{ /** @format uuid */ id: string }',
];
const free = [
  'string',
  'unknown',
  '{}',
  'URL',
  'number | string[]',
  '[number, ...string[]]',
  'Tree<string>',
  'Record<string, number>',
  'Record<`x${string}`, 1>',
  '`id-${string}`',
  '{ /** @format email */ from?: string }',
];

test('free text is any string or key that the type does not pin down', () => {
  const types = [...wordless, ...free];
  const { manifest } = analyse({
    'tsconfig.json': JSON.stringify({ compilerOptions: { module: 'nodenext', strict: true } }),
    'a.ts': `${imports}interface Tree<T> { kids: Tree<T>[]; value: T }
      ${types.map((type, at) => `export const t${at} = toolify((): ${type} => null!);`).join('\n')}`,
  });
  const schemaOf = (at: number) => manifest.tools.find(({ name }) => name === `t${at}`)!.outputSchema;
  expect(types.filter((_, at) => holdsFreeText(schemaOf(at)))).toEqual(free);
});

test.each([
  { type: ['string', 'null'] },
  { oneOf: [{}] },
  { $ref: '#/definitions/a' },
  { type: 'array' },
  { type: 'object' },
  { type: 'array', items: true },
])("another compiler's %j may hold free text", (schema) => expect(holdsFreeText(schema)).toBe(true));
