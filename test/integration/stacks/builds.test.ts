// Each tool builds from the config that `toolwright init` leaves.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { freePort } from '../../support/ports.js';
import { read } from '../../support/processes.js';
import { writeFiles } from '../../support/project.js';
import { attempt, createStack, installed, script, sizes, start, types } from './support.js';

const json = JSON.stringify;

const shop = {
  ...types,
  'src/shop.ts': `import { Toolbox, toolify, toolset } from 'toolwright-runtime';
    import type { Item } from './item.js';

    @toolset
    class Orders {
      @toolify price(item: Item): number { return item.size.length * 5; }
    }
    class Returns extends Orders {}

    const box = new Toolbox({ tools: [new Returns()] });

    @box.toolify
    export class Note { text = ''; }

    export async function buy(): Promise<string> {
      const { calls } = await box.run(['M', 'XL'].map((size) => ({ tool: box.tools[0]!.name, args: { item: { size } } })));
      return [box.tools.length, ...calls.map(({ error, output }) => error?.code ?? output)].join(' ');
    }`,
};
const BOUGHT = '2 5 invalid_arguments';

const main = { 'src/main.ts': `import { buy } from './shop.js';\nvoid buy().then(console.log);` };

const tsconfig = (options = {}) =>
  json({
    compilerOptions: { target: 'es2022', module: 'preserve', strict: true, skipLibCheck: true, ...options },
    include: ['src'],
  });

function initialised(files: Record<string, string>, packages: string[] = []) {
  const dependencies = { 'toolwright-runtime': '*' };
  const root = createStack(
    {
      ...shop,
      'tsconfig.json': tsconfig(),
      'package.json': json({ name: 'shop', type: 'module', dependencies }),
      ...files,
    },
    packages,
  );
  expect(script(root, 'toolwright init')).toContain('Added the plugin');
  return root;
}

describe.each(['tsup', 'tsup-8'])('%s', (name) => {
  const tsup = `node '${join(installed, name, 'dist/cli-default.js')}'`;
  const config = (more: object) => ({
    'tsup.config.ts': `export default { entry: ['src/main.ts'], ${json(more).slice(1)};`,
  });

  test.each([{}, { splitting: true }, { splitting: true, minify: true }])(
    'builds both formats with %j',
    (more) => {
      const root = initialised({ ...main, ...config({ format: ['esm', 'cjs'], ...more }) });
      script(root, tsup);
      expect(script(root, 'node dist/main.js && node dist/main.cjs')).toBe(`${BOUGHT}\n${BOUGHT}\n`);
      expect(read(root, 'dist/toolwright.manifest.json')).toContain('price');
    },
  );

  test('keeps the meaning of syntax that Sucrase would rewrite in split CommonJS', () => {
    const root = initialised({
      ...config({ format: ['cjs'], splitting: true, minify: true, target: 'es2022' }),
      'src/main.ts': `import { Toolbox, toolify } from 'toolwright-runtime';
        class Greeter {
          word = 'hello';
          #loud = this.word.toUpperCase();
          greet(name?: string) { return (name && this.#loud) ?? 'nobody'; }
        }
        const greet = toolify((name?: string) => new Greeter().greet(name));
        new Toolbox({ tools: [greet] }).call(greet, { name: 'a' }).then(console.log);`,
    });
    script(root, tsup);
    expect(script(root, 'node dist/main.cjs')).toBe('HELLO\n');
  });

  test.each([true, false])('keeps decorator metadata beside tools, with bundle: %s', (bundle) => {
    const root = initialised(
      {
        ...config({ format: ['esm'], bundle, sourcemap: true, ...(!bundle && { entry: ['src/*.ts'] }) }),
        'tsconfig.json': tsconfig({ experimentalDecorators: true, emitDecoratorMetadata: true }),
        'src/clock.ts': 'export class Clock {}',
        'src/hours.ts': `import { toolify, toolset } from 'toolwright-runtime';
          import { Clock } from './clock.js';
          const injectable: ClassDecorator = () => {};
          @injectable @toolset
          export class Hours {
            constructor(readonly clock: Clock) {}
            @toolify opening(): string { return 'nine'; }
          }`,
        'src/main.ts': `import 'reflect-metadata';
          import { Toolbox } from 'toolwright-runtime';
          import { Hours } from './hours.js';
          import { buy } from './shop.js';
          const [Needed] = Reflect.getMetadata('design:paramtypes', Hours);
          const box = new Toolbox({ tools: [new Hours(new Needed())] });
          console.log(Needed.name, await box.call(box.tools[0]!.name, {}), await buy());`,
      },
      ['@swc/core', 'reflect-metadata'],
    );
    script(root, tsup);
    expect(script(root, 'node dist/main.js')).toBe(`Clock nine ${BOUGHT}\n`);
  });

  test('rebuilds when only a type changes', async () => {
    const root = initialised({
      ...main,
      ...config({ format: ['esm'], entry: ['main.ts'], outDir: '../dist' }),
    });
    // It starts in src, as tsup would take long to list the linked packages.
    await start(root, `cd src && ${tsup} --watch --config ../tsup.config.ts`).after(
      () => {},
      'Watching for changes',
    );
    // tsup says that it is watching before it is, so the change is made until it is seen.
    const change = () => {
      writeFiles(root, { 'src/size.ts': sizes(`'XXL'`) });
      expect(read(root, 'dist/main.mjs')).toContain('XXL');
    };
    await vi.waitFor(change, { timeout: 90_000, interval: 1000 });
  });
});

test('tsdown', () => {
  const root = initialised({
    ...main,
    'tsdown.config.ts': `export default { entry: ['src/main.ts'], format: ['esm', 'cjs'], minify: true };`,
  });
  script(root, 'tsdown');
  expect(script(root, 'node dist/main.mjs && node dist/main.cjs')).toBe(`${BOUGHT}\n${BOUGHT}\n`);
  expect(read(root, 'dist/toolwright.manifest.json')).toContain('price');
});

test('Astro builds a page, and refuses a marker in a component', () => {
  const root = initialised(
    {
      'astro.config.mjs': `import { defineConfig } from 'astro/config';\nexport default defineConfig({});`,
      'src/pages/index.astro': `---\nimport { buy } from '../shop';\n---\n<p>{await buy()}</p>`,
    },
    ['astro', 'cookie'],
  );
  script(root, 'astro build');
  expect(read(root, 'dist/index.html')).toContain(BOUGHT);
  expect(script(root, 'find dist -name toolwright.manifest.json')).toBe('');

  writeFiles(root, {
    'src/pages/own.astro': `---\nimport { toolify } from 'toolwright-runtime';\ntoolify(() => 1);\n---`,
  });
  expect(attempt(root, 'astro build')).toMatchObject({
    status: 1,
    output: expect.stringContaining('own.astro uses toolify'),
  });
});

test('SvelteKit', () => {
  const root = initialised(
    {
      'vite.config.ts': `import { sveltekit } from '@sveltejs/kit/vite';\nexport default { plugins: [sveltekit()] };`,
      'tsconfig.json': json({ extends: '$app/tsconfig', include: ['src'] }),
      'src/app.html': '<html><head>%sveltekit.head%</head><body><div>%sveltekit.body%</div></body></html>',
      'src/routes/+page.server.ts': `import { buy } from '../shop';
        export const prerender = true;
        export const load = async () => ({ bought: await buy() });`,
      'src/routes/+page.svelte': '<script>let { data } = $props();</script>\n<p>{data.bought}</p>',
    },
    ['@sveltejs/kit', '@sveltejs/vite-plugin-svelte', 'svelte', 'vite'],
  );
  script(root, 'vite build');
  expect(read(root, '.svelte-kit/output/prerendered/pages/index.html')).toContain(BOUGHT);
  expect(script(root, 'find .svelte-kit/output/client -name toolwright.manifest.json')).toBe('');
});

test('Nuxt compiles the tools of pages and of server routes', async () => {
  const root = initialised(
    {
      'nuxt.config.ts': `export default defineNuxtConfig({ compatibilityDate: '2026-01-01', telemetry: false });`,
      'tsconfig.json': json({
        files: [],
        references: ['app', 'server', 'shared', 'node'].map((part) => ({
          path: `./.nuxt/tsconfig.${part}.json`,
        })),
      }),
      'app/app.vue': `<script setup lang="ts">\nimport { buy } from '../src/shop';\nconst bought = await buy();\n</script>
        <template><p>{{ bought }}</p></template>`,
      'server/api/buy.ts': `import { toolify } from 'toolwright-runtime';
        import { buy } from '~~/src/shop';
        import type { Item } from '~~/src/item';
        const label = toolify((item: Item) => item.size);
        export default defineEventHandler(async () => label({ size: 'S' }) + ' ' + (await buy()));`,
    },
    ['nuxt', 'vue'],
  );
  script(root, 'nuxt build');
  expect(existsSync(join(root, '.output/public/toolwright.manifest.json'))).toBe(false);
  const port = await freePort();
  await start(root, 'node .output/server/index.mjs', { HOST: '127.0.0.1', PORT: port }).after(
    () => {},
    'Listening',
  );
  const get = async (path: string) => (await fetch(`http://127.0.0.1:${port}${path}`)).text();
  expect(await get('/api/buy')).toBe(`S ${BOUGHT}`);
  expect(await get('/')).toContain(BOUGHT);
});
