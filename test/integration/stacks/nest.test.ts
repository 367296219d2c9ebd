import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { repository, writeFiles } from '../../support/project.js';
import { read } from '../../support/processes.js';
import { advised, attempt, createStack, script, sizes, start, types } from './support.js';

const orders = `import { Injectable } from '@nestjs/common';
import { toolify, toolset } from 'toolwright-runtime';
import type { Item } from './item.js';
import { Prices } from './prices.js';

@Injectable()
@toolset({ prefix: 'orders' })
export class Orders {
  constructor(private readonly prices: Prices) {}

  @toolify({ permissions: ['read'] })
  quote(item: Item): string {
    return item.size + ' costs ' + this.prices.unit;
  }
}`;

const sources = {
  ...types,
  'src/orders.ts': orders,
  'src/guide.ts': /^```typescript\n([^]*?)^```/m.exec(read(repository, 'docs/guides/nestjs.md'))![1],
  'src/prices.ts': `import { Injectable } from '@nestjs/common';\n@Injectable() export class Prices { unit = 5; of(sku: string) { return sku.length; } }`,
  'src/main.ts': `import { Module } from '@nestjs/common';
    import { NestFactory } from '@nestjs/core';
    import { Toolbox } from 'toolwright-runtime';
    import { Orders } from './orders.js';
    import { Prices } from './prices.js';

    const toolbox = { provide: Toolbox, inject: [Orders], useFactory: (orders: Orders) => new Toolbox({ tools: [orders] }) };
    @Module({ providers: [Prices, Orders, toolbox] }) class App {}

    void NestFactory.createApplicationContext(App, { logger: ['error'] }).then(async (app) => {
      const box = app.get(Toolbox);
      const sizes = /"enum":(.*?])/.exec(JSON.stringify(box.tools))?.[1];
      console.log(await box.call('ORDERS_quote', { item: { size: 'M' } }), sizes);
    });`,
};

const printed = (list = '["S","M"]') => `M costs 5 ${list}\n`;

/** With the settings that `nest new` writes. */
function createApp(type: string, nest = {}) {
  const compilerOptions = {
    module: 'nodenext',
    target: 'es2023',
    isolatedModules: true,
    declaration: true,
    removeComments: true,
    emitDecoratorMetadata: true,
    experimentalDecorators: true,
    sourceMap: true,
    outDir: './dist',
    incremental: true,
    skipLibCheck: true,
    types: ['node'],
  };
  return createStack(
    {
      ...sources,
      'package.json': JSON.stringify({ name: 'shop', type }),
      'nest-cli.json': JSON.stringify({
        sourceRoot: 'src',
        compilerOptions: { deleteOutDir: true, ...nest },
      }),
      'tsconfig.json': JSON.stringify({ compilerOptions }),
      'tsconfig.build.json': JSON.stringify({
        extends: './tsconfig.json',
        compilerOptions: { rootDir: './src' },
        include: ['src'],
      }),
    },
    ['@nestjs', '@swc', '@types', 'reflect-metadata', 'rxjs', 'typescript'],
  );
}

test('after init, nest build compiles the tools of a provider, and prints a typo once', () => {
  const root = createApp('commonjs');
  expect(script(root, 'toolwright init')).toContain('Added the plugin to nest-cli.json');
  expect(script(root, 'nest build && node dist/main')).toBe(printed());
  expect(read(root, 'dist/toolwright.manifest.json')).toContain('Quote a price.');

  writeFiles(root, {
    'src/orders.ts': orders.replace(`'read'`, `'raed' as 'read'`),
  });
  const { status, output } = attempt(root, 'nest build');
  expect(status).not.toBe(0);
  expect(output.match(/invalid_option/g)).toHaveLength(1);
  expect(existsSync(join(root, 'dist/main.js'))).toBe(false);
});

test(
  'nest start --watch follows a distant type, a mistake in it, and the fix',
  { timeout: 360_000 },
  async () => {
    const root = createApp('module', { plugins: ['toolwright/nest'] });
    const nest = start(root, 'nest start --watch --preserveWatchOutput');
    const save = (files: Record<string, string>, awaited: string) =>
      nest.after(() => writeFiles(root, files), awaited);
    await save({}, printed());
    await save({ 'src/size.ts': sizes(`'M' | 'L'`) }, printed('["M","L"]'));
    const failed = await save(
      {
        'src/size.ts': sizes(`'M' | Set<string>`),
        'src/prices.ts': sources['src/prices.ts'].replace('5', '6'),
      },
      'Found 1 error',
    );
    expect(failed).toContain('not_json');
    await save({ 'src/size.ts': sizes(`'M' | 'XL'`) }, 'M costs 6 ["M","XL"]');
  },
);

test('with the swc builder, the crash points to init, whose scripts work', () => {
  const root = createApp('module', { builder: 'swc' });
  expect(attempt(root, 'nest build && node dist/main').output).toContain('npx toolwright init');
  writeFiles(root, {
    'package.json': JSON.stringify({ name: 'shop', type: 'module', scripts: advised(root) }),
  });
  expect(script(root, 'npm start --silent')).toBe(printed());
});
