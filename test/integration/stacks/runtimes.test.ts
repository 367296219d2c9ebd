import { expect, test, vi } from 'vitest';
import { freePort } from '../../support/ports.js';
import { writeFiles } from '../../support/project.js';
import { read } from '../../support/processes.js';
import { advised, createStack, script, sizes, start, types } from './support.js';

/** At module level, where Workers allow no timer, no random number and no I/O. */
const shop = {
  ...types,
  'src/shop.ts': `import { dependsOnPrivateData, dependsOnTool, Toolbox, toolify, toolset } from 'toolwright-runtime';
    import type { Item } from './item.js';

    @toolset({ prefix: 'orders' })
    class Orders {
      @toolify price(item: Item): number { return item.size.length * 5; }

      @toolify({ permissions: ['write'], destructive: true })
      @dependsOnTool(() => Orders.prototype.price, 'price')
      @dependsOnPrivateData('paymentsKey', 'key')
      pay(price: number, key: string): string { return 'paid ' + price + ' with ' + key; }
    }

    const box = new Toolbox({ tools: [new Orders()], privateData: { paymentsKey: 'key-1234' }, onInterrupt: () => true });

    export async function buy(size: string): Promise<string> {
      const { calls } = await box.run([{ tool: 'ORDERS_price', args: { item: { size } } }, { tool: 'ORDERS_pay', args: {} }]);
      return String(calls[0]?.error?.code ?? calls[1]?.output);
    }`,
};

const paid = (price: number) => `paid ${price} with {{private:paymentsKey}}`;

/** As the templates of Wrangler and Bun have it. */
const tsconfig = (options: object) =>
  JSON.stringify({
    compilerOptions: {
      target: 'esnext',
      module: 'preserve',
      moduleResolution: 'bundler',
      allowJs: true,
      noEmit: true,
      strict: true,
      skipLibCheck: true,
      ...options,
    },
  });

test('a Worker runs in workerd without Node compatibility, and is rebuilt when a type changes', async () => {
  const config = { name: 'shop', main: 'src/index.ts', compatibility_date: '2026-01-01' };
  const root = createStack(
    {
      ...shop,
      'src/index.ts': `import { buy } from './shop';
        export default { fetch: async (request: Request) => new Response(await buy(new URL(request.url).pathname.slice(1))) };`,
      'tsconfig.json': tsconfig({ isolatedModules: true }),
      'wrangler.jsonc': JSON.stringify(config),
    },
    [],
  );
  writeFiles(root, { 'wrangler.jsonc': JSON.stringify({ ...config, ...advised(root) }) });
  const port = await freePort();
  const wrangler = start(root, `wrangler dev --local --ip 127.0.0.1 --port ${port} --inspector-port 0`);
  await wrangler.after(() => {}, 'Ready on');
  const buy = async (size: string) =>
    (await fetch(`http://127.0.0.1:${port}/${size}`, { signal: AbortSignal.timeout(20_000) })).text();
  expect(await Promise.all(['S', 'M', 'XL'].map(buy))).toEqual([paid(5), paid(5), 'invalid_arguments']);
  expect(await buy('S')).toBe(paid(5));

  writeFiles(root, { 'src/size.ts': sizes(`'S' | 'XL'`) });
  await vi.waitFor(async () => expect(await buy('XL')).toBe(paid(10)), { timeout: 90_000, interval: 250 });
});

const main = `import { buy } from './shop.ts';\nconsole.log(await buy('M'), await buy('XL'));`;

test('Bun runs the output, build after build', () => {
  const root = createStack(
    {
      ...shop,
      'src/index.ts': main,
      'bunfig.toml': '',
      'tsconfig.json': tsconfig({ allowImportingTsExtensions: true, verbatimModuleSyntax: true }),
    },
    [],
  );
  writeFiles(root, {
    'package.json': JSON.stringify({ name: 'shop', type: 'module', scripts: advised(root) }),
  });
  expect(script(root, 'bun run start')).toBe(`${paid(5)} invalid_arguments\n`);
  const manifest = read(root, 'dist/toolwright.manifest.json');
  expect(script(root, 'bun run start')).toBe(`${paid(5)} invalid_arguments\n`);
  expect(read(root, 'dist/toolwright.manifest.json')).toBe(manifest);
});

test('Deno runs the output with no permission, beside its own globals and import map', () => {
  const imports = { '@greeting': './greeting.js' };
  const root = createStack(
    {
      ...shop,
      'src/main.ts': `import greeting from '@greeting';\nconsole.log(greeting, typeof Deno.pid);\n${main}`,
      'greeting.js': `export default 'hello';`,
      'deno.json': JSON.stringify({ imports }),
      'package.json': JSON.stringify({
        name: 'shop',
        type: 'module',
        dependencies: { 'toolwright-runtime': '*' },
      }),
    },
    [],
  );
  writeFiles(root, {
    'tsconfig.build.json': /^ {2}\{[^]*^ {2}\}/m.exec(script(root, 'toolwright init'))![0],
    'deno.json': JSON.stringify({ imports, tasks: advised(root) }),
  });
  expect(script(root, 'deno task start')).toBe(`hello number\n${paid(5)} invalid_arguments\n`);
});
