export const size = (type: string) => ({ 'src/size.ts': `export type Size = ${type};` });

/** A CommonJS project with nothing but the preset, and tests outside its tsconfig. */
export const jestProject = {
  'package.json': JSON.stringify({ name: 'shop', private: true, jest: { preset: 'toolwright' } }),
  'tsconfig.json': JSON.stringify({
    compilerOptions: {
      module: 'commonjs',
      target: 'es2021',
      strict: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
      paths: { '@/*': ['./src/*'] },
    },
    include: ['src'],
  }),
  ...size(`'small' | 'large'`),
  'src/stock.ts': 'export const count = (): number => 1;',
  'src/price.ts': 'export function price(): number { return 1; }',
  'src/shop.ts': `import { toolify, toolset } from 'toolwright';
import { price } from './price.js';
import type { Size } from './size';
import { count } from '@/stock';

@toolset({ prefix: 'shop' })
export class Shop {
  /** Picks one. */
  @toolify
  pick(size: Size) {
    return [size, count(), price()].join();
  }

  fail() {
    throw new Error('on line 15');
  }
}`,
  'test/size.test.js': `const { Toolbox } = require('toolwright');
const { Shop } = require('../src/shop');
test('takes large', async () => {
  expect(await new Toolbox({ tools: [new Shop()] }).call('SHOP_pick', { size: 'large' })).toBe('large,1,1');
});`,
  'test/mocks.test.ts': `import { Toolbox, toolify } from 'toolwright-runtime'
import * as prices from '../src/price'
import { Shop } from '@/shop'
import { jest } from '@jest/globals'
jest.mock('@/stock', () => ({ count: () => 7 }))

test('mocks and spies', () => {
  jest.spyOn(prices, 'price').mockReturnValue(9)
  expect(new Shop().pick('small')).toBe('small,7,9')
})

test('a tool outside the tsconfig', async () => {
  /** Doubles. */
  const double = toolify((n: number) => n * 2)
  expect(await new Toolbox({ tools: [double] }).call('double', { n: 2 })).toBe(4)
})`,
  'test/modules.test.ts': `import { fileURLToPath } from 'node:url'
import { Agent, toolify } from 'toolwright'
import { codeMode } from 'toolwright/code'
import { scriptedModel } from 'toolwright/testing'
import { count } from '@/stock'
jest.mock('@/stock', () => ({ count: () => import.meta.filename }))

test('import.meta', () => {
  const seen = [fileURLToPath(import.meta.url), count(), 'import' + '.meta']
  import.meta.dirname.split('/')
  expect([...seen, import.meta.dirname]).toEqual([__filename, __filename, 'import.meta', __dirname])
})

test('code mode, whose sandbox has only ES modules', async () => {
  const triple = toolify((n: number) => n * 3)
  const code = 'return tools.triple({ n: 2 })'
  const model = scriptedModel([{ calls: [{ tool: 'run_code', args: { code } }] }, { text: 'Six.' }])
  const { calls } = await new Agent({ model, tools: [triple], offer: codeMode() }).invoke('Go.')
  expect(calls[0].output).toBe(6)
}, 60_000)`,
  'test/plain.test.ts': `import { count } from '../src/stock';
import { Shop } from '../src/shop';
jest.mock('../src/stock');

test('the global jest', () => expect(count()).toBeUndefined());

test('stack traces', () => {
  expect.assertions(1);
  try { new Shop().fail(); } catch (error) { expect((error as Error).stack).toContain('shop.ts:15:'); }
});

test("another library's decorators get their metadata", () => {
  const seen: unknown[] = [];
  Object.assign(Reflect, { metadata: (_: string, value: unknown) => () => void seen.push(value) });
  const injectable = (_: unknown) => {};
  @injectable class Service { constructor(readonly when: Date) {} }
  expect(seen).toEqual([[Date]]);
});`,
};
