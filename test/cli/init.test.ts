import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { toolwright } from '../support/cli.js';
import { scratchFolder, writeFiles } from '../support/project.js';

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
])('adds the plugin to %s, once', (name, before, after) => {
  const { root, text } = init({ [name]: before });
  expect(text).toBe(after);
  expect(toolwright(['init'], root).stdout).toContain('already has the plugin');
  expect(readFileSync(join(root, name), 'utf8')).toBe(after);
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
    /^Added the plugin to vitest\.config\.ts[^]*"toolwright build"/,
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
