import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { beforeAll, expect, test } from 'vitest';
import { orders, printed } from '../../integration/package/orders.js';
import { connect, NEW, textOf } from '../../runtime/adapters/mcp/connect.js';
import { cli, toolwright } from '../../support/cli.js';
import { createProject } from '../../support/project.js';
import { node } from '../../support/processes.js';
import { tsconfig } from '../build/support/shop.js';
import { bundle, BUNDLERS, manifestText } from '../support/hosts.js';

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

test('the command calls and serves a toolbox of toolwright-runtime', async () => {
  const cwd = createShop(served);
  expect(toolwright(['call', 'src/main.ts', 'double', '{"n":4}'], cwd).stdout).toBe('8\n');
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [cli, 'mcp', 'src/main.ts'],
    cwd,
  });
  const { call } = await connect(transport, NEW);
  expect(textOf(await call('double', { n: 4 }))).toContain('8');
});

test('the compiler names the package that is missing', () => {
  const { stderr } = toolwright(['check'], createProject({ 'main.ts': served }));
  expect(stderr).toMatch(/unresolved_import[^]*Install toolwright-runtime in/);
});
