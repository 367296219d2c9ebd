import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { orders, printed } from '../integration/package/orders.js';
import { toolwright } from '../support/cli.js';
import { createProject } from '../support/project.js';
import { node } from '../tsc/support/processes.js';
import { tsconfig } from '../tsc/support/shop.js';
import { bundle, BUNDLERS, manifestText } from './support/hosts.js';

const createShop = (main = orders.replace(`'toolwright'`, `'toolwright-runtime'`)) =>
  createProject({ 'tsconfig.json': tsconfig(), 'src/main.ts': main }, ['toolwright-runtime']);

let reference: string;

beforeAll(() => {
  reference = toolwright(['manifest'], createShop(orders)).stdout;
});

test.each([...BUNDLERS, 'toolwright build'])(
  '%s compiles markers from toolwright-runtime alike',
  async (host) => {
    const root = createShop();
    if (BUNDLERS.includes(host)) expect(await bundle(host, root)).toEqual({ errors: [], warnings: [] });
    else expect(toolwright(['build'], root)).toMatchObject({ status: 0 });
    expect(manifestText(root)).toBe(reference);
    rmSync(join(root, 'node_modules/toolwright'));
    expect(node(root, 'dist/main.js')).toBe(printed);
  },
);

test('so does the loader for Node', () => {
  expect(node(createShop(), '--import', 'toolwright/register', 'src/main.ts')).toBe(printed);
});

const served = `import { Toolbox, toolify } from 'toolwright-runtime';
  export default new Toolbox({ tools: [toolify((n: number) => n * 2, { name: 'double' })] });`;

test('the command calls a toolbox of toolwright-runtime', () => {
  expect(toolwright(['call', 'src/main.ts', 'double', '{"n":4}'], createShop(served)).stdout).toBe('8\n');
});

test('the compiler names the package that is missing', () => {
  const { stderr } = toolwright(['check'], createProject({ 'main.ts': served }));
  expect(stderr).toMatch(/unresolved_import[^]*Install toolwright-runtime in/);
});
