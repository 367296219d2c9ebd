import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolwright } from '../../support/cli.js';
import { succeed } from '../../support/processes.js';
import { repository, scratchFolder, writeFiles } from '../../support/project.js';

function init(files: Record<string, string>) {
  const root = scratchFolder();
  writeFiles(root, files);
  const { status, stdout } = toolwright(['init'], root);
  expect(status).toBe(0);
  return { root, stdout, text: readFileSync(join(root, Object.keys(files)[0]), 'utf8') };
}

test.each([
  [
    'vite.config.ts',
    "\uFEFFimport { defineConfig } from 'vite';\r\n// plugins: [é]\r\nexport default defineConfig({ css: { plugins: [] }, plugins: [react()] });\r\n",
    "\uFEFFimport { defineConfig } from 'vite';\r\nimport toolwright from 'toolwright/vite';\r\n// plugins: [é]\r\nexport default defineConfig({ css: { plugins: [] }, plugins: [toolwright(), react()] });\r\n",
  ],
  [
    'rollup.config.mjs',
    "const config = {\n  input: 'a.ts',\n};\nexport default config;\n",
    "import toolwright from 'toolwright/rollup';\n\nconst config = {\n  plugins: [toolwright()],\n  input: 'a.ts',\n};\nexport default config;\n",
  ],
  [
    'webpack.config.cjs',
    "'use strict';\nmodule.exports = () => ({ plugins: [] });\n",
    "'use strict';\nconst toolwright = require('toolwright/webpack').default;\n\nmodule.exports = () => ({ plugins: [toolwright()] });\n",
  ],
  [
    'tsup.config.ts',
    "export default defineConfig([{ entry: ['a.ts'] }, { esbuildPlugins: [svg()] }]);\n",
    "import toolwright from 'toolwright/esbuild';\n\nexport default defineConfig([{ esbuildPlugins: [toolwright()], entry: ['a.ts'] }, { esbuildPlugins: [toolwright(), svg()] }]);\n",
  ],
  [
    'astro.config.mjs',
    'export default defineConfig({ vite: { plugins: [tailwind()] } });\n',
    "import toolwright from 'toolwright/vite';\n\nexport default defineConfig({ vite: { plugins: [toolwright(), tailwind()] } });\n",
  ],
  [
    'nuxt.config.ts',
    'export default defineNuxtConfig({});\n',
    "import toolwright from 'toolwright/vite';\nimport toolwrightForNitro from 'toolwright/rollup';\n\n" +
      'export default defineNuxtConfig({ nitro: { rollupConfig: { plugins: [toolwrightForNitro()] } }, vite: { plugins: [toolwright()] } });\n',
  ],
  [
    'next.config.ts',
    "import type { NextConfig } from 'next';\n\nconst config: NextConfig = {};\n\nexport default withMDX(config);\n",
    "import type { NextConfig } from 'next';\nimport { withToolwright } from 'toolwright/next';\n\nconst config: NextConfig = {};\n\nexport default withToolwright(withMDX(config));\n",
  ],
  [
    'next.config.js',
    'module.exports = async (phase) => ({ ...base });\n',
    "const { withToolwright } = require('toolwright/next');\n\nmodule.exports = withToolwright(async (phase) => ({ ...base }));\n",
  ],
  [
    'nest-cli.json',
    '\uFEFF{\r\n\t"compilerOptions": {\r\n\t\t"plugins": ["@nestjs/swagger"]\r\n\t}\r\n}\r\n',
    '\uFEFF{\r\n\t"compilerOptions": {\r\n\t\t"plugins": [\r\n\t\t\t"toolwright/nest",\r\n\t\t\t"@nestjs/swagger"\r\n\t\t]\r\n\t}\r\n}\r\n',
  ],
  [
    'jest.config.js',
    'module.exports = { verbose: true };\n',
    "module.exports = { preset: 'toolwright', verbose: true };\n",
  ],
  ['jest.config.json', '{}', '{\n  "preset": "toolwright"\n}\n'],
])('adds the plugin to %s, once', (name, before, after) => {
  const { root, text } = init({ [name]: before });
  expect(text).toBe(after);
  expect(toolwright(['init'], root).stdout).toMatch(/already has the (plugin|preset)/);
  expect(readFileSync(join(root, name), 'utf8')).toBe(after);
});

test('tells of tsup without a config, in a package that has Vite for its tests', () => {
  const { text, stdout } = init({
    'vite.config.ts': 'export default {};',
    'package.json': '{ "scripts": { "build": "tsup src/index.ts" } }',
  });
  expect(text).toContain('toolwright/vite');
  expect(stdout).toMatch(/tsup\.config\.ts.*toolwright\/esbuild.*esbuildPlugins: \[toolwright\(\)\]/s);
});

test('prints what to add where it cannot be sure', () => {
  const config = 'export default { ...base };\n';
  expect(init({ 'vite.config.js': config })).toMatchObject({
    text: config,
    stdout: expect.stringContaining("import toolwright from 'toolwright/vite';"),
  });
  expect(init({ 'package.json': '{ "devDependencies": { "esbuild": "*" } }' }).stdout).toContain(
    "from 'toolwright/esbuild'",
  );
  expect(init({ 'package.json': '{ "devDependencies": { "ts-patch": "*" } }' }).stdout).toContain(
    '"transform": "toolwright/transformer"',
  );
  expect(init({ 'package.json': '{}' }).stdout).toContain('"build": "toolwright build"');
});

test('covers both the build and Vitest', () => {
  const packages = { 'package.json': '{ "devDependencies": { "vitest": "*" } }' };
  expect(init(packages).stdout).toMatch(/"toolwright build"[^]*Save this as vitest\.config\.mts/);
  expect(init({ ...packages, 'vitest.config.ts': 'export default {};' }).stdout).toMatch(
    /"toolwright build"[^]*Added the plugin to vitest\.config\.ts/,
  );
  expect(init({ ...packages, 'vite.config.ts': 'export default {};' }).stdout).not.toContain('Vitest');
});

test('sees the ts-patch entry that a tsconfig already has', () => {
  const { stdout } = init({
    'package.json': '{ "devDependencies": { "ts-patch": "*", "toolwright": "*" } }',
    'tsconfig.json': '{ "compilerOptions": { "plugins": [{ "transform": "toolwright/transformer" }] } }',
  });
  expect(stdout).toBe('tsconfig.json already has the plugin.\n');
});

const depending = (names: string[], more = {}) => ({
  'package.json': JSON.stringify({
    devDependencies: Object.fromEntries(names.map((name) => [name, '*'])),
    ...more,
  }),
});

test('leaves a Next.js app its own build, whatever else it has', () => {
  const files = depending(['next', 'webpack', 'wrangler', 'toolwright'], {
    scripts: { build: 'next build' },
  });
  const { root, stdout, text } = init({ ...files, 'bun.lock': '' });
  expect([stdout, text]).toEqual(['Wrote next.config.mjs, with the plugin.\n', files['package.json']]);
  expect(readFileSync(join(root, 'next.config.mjs'), 'utf8')).toContain(
    'export default withToolwright(nextConfig);',
  );
  expect(init({ 'next.config.mjs': 'export default function config() {}' }).stdout).toContain(
    'withToolwright(config)',
  );
});

test.each([
  ['next.config.mjs', 'const config = { basePath: "/a" };\r\nexport default config;\r\n'],
  ['next.config.cjs', 'const config = { basePath: "/a" };\nmodule.exports = config;\n'],
])('with toolwright-runtime, %s needs toolwright for a build and not for `next start`', (name, before) => {
  const { root } = init({ [name]: before, ...depending(['toolwright-runtime']) });
  const load = (phase: string) => {
    const code = `import('./${name}').then((m) => m.default('${phase}')).then(JSON.stringify).then(console.log)`;
    return succeed(root, process.execPath, ['-e', code]);
  };
  expect(load('phase-production-server')).toBe('{"basePath":"/a"}\n');
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(repository, join(root, 'node_modules/toolwright'), 'junction');
  expect(JSON.parse(load('phase-production-build'))).toMatchObject({ basePath: '/a', turbopack: {} });
  expect(toolwright(['init'], root).stdout).toContain('already has the plugin');
});

test('with toolwright-runtime, says how to change a Next.js config that always imports the plugin', () => {
  const config = "import { withToolwright } from 'toolwright/next';\nexport default withToolwright({});\n";
  expect(init({ 'next.config.ts': config, ...depending(['toolwright-runtime']) })).toMatchObject({
    text: config,
    stdout: expect.stringMatching(/`next start` fails.*withTools\(phase: string\)/s),
  });
});

test('with toolwright-runtime, leaves a Next.js config that may be a function', () => {
  const config = 'const config = withMDX({});\nexport default config;\n';
  expect(init({ 'next.config.ts': config, ...depending(['toolwright-runtime']) })).toMatchObject({
    text: config,
    stdout: expect.stringContaining('export default async function withTools(phase: string)'),
  });
});

test('sees a build script that is already there, and the root of a monorepo', () => {
  const told = (more: object) => init(depending(['toolwright'], more)).stdout;
  expect(told({ scripts: { build: 'toolwright build' } })).toBe('package.json already has the build.\n');
  expect(told({ workspaces: ['packages/*'] })).toContain('toolwright init DIRECTORY');
  expect(init({ 'pnpm-workspace.yaml': 'packages:\n  - apps/*\n' }).stdout).toContain('init DIRECTORY');
  expect(init({ 'pnpm-workspace.yaml': 'allowBuilds: {}\n' }).stdout).toContain('No bundler');
});

test('gives Jest the preset, unless that would displace a choice of the user', () => {
  expect(JSON.parse(init(depending(['jest'])).text).jest).toEqual({ preset: 'toolwright' });
  for (const files of [
    depending(['jest'], { jest: { transform: { '\\.ts$': 'ts-jest' } } }),
    { 'jest.config.ts': "export default { preset: 'ts-jest' };" },
    { 'jest.config.mjs': "import next from 'next/jest';\nexport default next()({});" },
  ]) {
    const { stdout, text } = init(files);
    expect(text).toBe(Object.values(files)[0]);
    expect(stdout).toContain("preset: 'toolwright'");
  }
});

test.each([
  [
    'Nest with swc',
    { 'nest-cli.json': '{ "compilerOptions": { "builder": { "type": "swc" } } }' },
    'swc builder',
  ],
  [
    'Nest with swc in a script',
    depending(['@nestjs/cli'], { scripts: { dev: 'nest start -b swc -w' } }),
    'swc builder',
  ],
  [
    'Nest with webpack',
    { 'nest-cli.json': '{ "compilerOptions": { "webpack": true } }' },
    'toolwright/webpack',
  ],
  ['Workers', { 'wrangler.toml': 'main = "src/index.ts"' }, 'build = { command = "npx toolwright build'],
  ['Bun', depending(['@types/bun']), 'bun dist/index.js'],
  ['Deno', { 'deno.jsonc': '{} // none' }, 'deno run dist/main.js'],
])('prints the steps for %s', (_, files, step) => {
  expect(init(files)).toMatchObject({ text: Object.values(files)[0], stdout: expect.stringContaining(step) });
});

test('names a file that is not JSON, and leaves it', () => {
  const root = scratchFolder();
  writeFiles(root, { 'nest-cli.json': '{ "compilerOptions": ' });
  expect(toolwright(['init'], root)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('nest-cli.json is not JSON'),
  });
  expect(readFileSync(join(root, 'nest-cli.json'), 'utf8')).toBe('{ "compilerOptions": ');
});
