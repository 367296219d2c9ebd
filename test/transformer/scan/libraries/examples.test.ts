import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { cli, toolwright } from '../../../support/cli.js';
import { createProject, repository, scratchFolder, writeFiles } from '../../../support/project.js';
import { node, read } from '../../../support/processes.js';
import { install, installRuntimeOnly } from './support/install.js';

function copyOf(example: string, root = createProject({})) {
  const filter = (path: string) => !/examples.\w+.(node_modules|dist)/.test(path);
  cpSync(join(repository, 'examples', example), root, { recursive: true, filter });
  return root;
}

let library: string;
let app: string;

beforeAll(() => {
  library = copyOf('library');
  node(library, cli, 'build');
  app = copyOf('app');
  install(app, library);
});

const plainOutput = `INVENTORY_stock {"sku":"mug","available":5,"unitPrice":900}
INVENTORY_reserve {"sku":"mug","quantity":2}
`;

test('an app without a plugin runs the library with nothing installed but the runtime', () => {
  const root = copyOf('app', scratchFolder());
  installRuntimeOnly(root);
  install(root, library);
  expect(node(root, '--disallow-code-generation-from-strings', 'plain.js')).toBe(plainOutput);
});

test('an app with a plugin depends on the library’s tools and extends them, with one copy of the runtime or two', () => {
  const expected = `SHOP_inStock true
SHOP_stock {"sku":"mug","available":5,"unitPrice":900}
quote 2290
SHOP_reserve {"sku":"mug","quantity":2}
shippingRates {"standard":490,"express":1290}
`;
  node(app, cli, 'build');
  expect(node(app, 'dist/main.js')).toBe(expected);
  const { tools } = JSON.parse(read(app, 'dist/toolwright.manifest.json'));
  expect(tools.find(({ name }) => name === 'quote').dependencies[1].tool).toBe(
    'inventory-tools/src/shipping.ts#shippingRates',
  );

  installRuntimeOnly(join(app, 'node_modules/inventory-tools'));
  node(app, cli, 'build');
  expect(node(app, 'dist/main.js')).toBe(expected);
  expect(node(app, 'plain.js')).toBe(plainOutput);
});

test('a result of the library that does not fit a parameter is a build error', () => {
  const root = copyOf('app');
  install(root, library);
  writeFiles(root, {
    'src/tools.ts': read(root, 'src/tools.ts').replace(
      '{ standard: number }',
      '{ standard: number; air: number }',
    ),
  });
  const { status, stderr } = toolwright(['check'], root);
  expect(status).toBe(1);
  expect(stderr).toMatch(/src\/tools\.ts:\d+:\d+ - error result_not_assignable.*air/);
});

test('a library that ships no manifest is named as the cause', () => {
  const root = copyOf('app');
  install(root, library);
  rmSync(join(root, 'node_modules/inventory-tools/dist/toolwright.manifest.json'));
  const { status, stderr } = toolwright(['check'], root);
  expect(status).toBe(1);
  expect(stderr).toContain('ship toolwright.manifest.json');
});
