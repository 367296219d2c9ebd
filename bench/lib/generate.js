// One description of the tools, written out for each contender.

import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PER_FILE = 10;

export const scratch = fileURLToPath(new URL('../scratch', import.meta.url));

const repository = fileURLToPath(new URL('../..', import.meta.url));

const range = (count) => Array.from({ length: count }, (_, index) => index);

/** Six documented fields, with a literal union, a nested object, an array of objects and optionals. No two are alike. */
const fields = (n) => [
  ['id', `The record of tool ${n}.`, 'string', 'z.string()'],
  ['mode', 'How to treat it.', `'fast' | 'safe' | 'mode${n}'`, `z.enum(['fast', 'safe', 'mode${n}'])`],
  [
    'address',
    'Where it goes.',
    `{ street: string; city: string; zip${n}?: string }`,
    `z.strictObject({ street: z.string(), city: z.string(), zip${n}: z.string().optional() })`,
  ],
  [
    'items',
    'What it holds.',
    `{ sku: string; quantity: number; lot${n}?: number }[]`,
    `z.array(z.strictObject({ sku: z.string(), quantity: z.number(), lot${n}: z.number().optional() }))`,
  ],
  [`note${n}?`, 'A note.', 'string', 'z.string().optional()'],
  ['urgent?', 'Whether it is urgent.', 'boolean', 'z.boolean().optional()'],
];

export const valid = (n) => ({
  id: 'a1',
  mode: `mode${n}`,
  address: { street: 'High Street', city: 'York' },
  items: [
    { sku: 'k', quantity: 1 },
    { sku: 'm', quantity: 2, [`lot${n}`]: 7 },
  ],
  urgent: true,
});

/** Every contender must refuse each of these. */
export const invalid = (n) => [
  { ...valid(n), mode: 'other' },
  { ...valid(n), extra: 1 },
  { ...valid(n), address: { street: 'High Street' } },
  { ...valid(n), items: [{ sku: 'k', quantity: 'one' }] },
];

const input = (n) =>
  `export interface Input${n} {\n${fields(n)
    .map(([name, doc, type]) => `  /** ${doc} */\n  ${name}: ${type};`)
    .join('\n')}\n}`;

/** The list is `unknown[]`, or `tsc` would spend its time comparing every function with every other. */
const functions = (numbers, head, tool) => `import { toolify } from 'toolwright';
${head}
${numbers.map((n) => `/** Tool ${n}. */\nexport const tool${n} = toolify(${tool(n)});`).join('\n')}
export default [${numbers.map((n) => `tool${n}`).join(', ')}] as unknown[];`;

/** Every other tool reaches `fetch`, and the rest `pg`, through a helper. */
const work = (n) => `const skus = items.map((item) => item.sku.trim()).join(',');
  const found = await ${n % 2 ? 'load' : 'select'}(id, skus);
  return found.toUpperCase();`;

const withServices = (body) => (numbers) =>
  functions(
    numbers,
    `import { load, select } from './services.js';\n${numbers.map(input).join('\n')}`,
    (n) => `async ({ id, items }: Input${n}): Promise<string> => {\n  ${body(n)}\n}, { untrusted: false }`,
  );

const SERVICES = `import pg from 'pg';
const pool = new pg.Pool();
export async function load(id: string, skus: string): Promise<string> {
  const response = await fetch(\`https://example.com/\${id}?skus=\${skus}\`);
  return response.text();
}
export async function select(id: string, skus: string): Promise<string> {
  const { rows } = await pool.query('SELECT name FROM items WHERE id = $1 AND sku = $2', [id, skus]);
  return rows[0].name;
}`;

const STRIPE_LISTS = ['Customer', 'Refund', 'PaymentIntent', 'Product', 'Price'];

/** Only the checker can read these: a part of one of Stripe's types, and a part of one of MCP's. */
const vendorInput = (n) => `export interface Input${n}
  extends Pick<Stripe.${STRIPE_LISTS[n % STRIPE_LISTS.length]}ListParams, 'created' | 'limit' | 'starting_after'> {
  /** The resource of tool ${n}. */
  resource${n}: Pick<Resource, 'uri' | 'mimeType'>;
}`;

const WRITERS = {
  functions: (numbers) =>
    functions(
      numbers,
      numbers.map(input).join('\n'),
      (n) => `async ({ id }: Input${n}): Promise<string> => id`,
    ),
  vendors: (numbers) =>
    functions(
      numbers,
      `import type { Resource } from '@modelcontextprotocol/server';
import type Stripe from 'stripe';
${numbers.map(vendorInput).join('\n')}`,
      (n) => `async (input: Input${n}): Promise<string> => input.resource${n}.uri`,
    ),
  effects: withServices(work),
  // The same text, in a function that nothing calls, so that the check has nothing to follow.
  unreached: withServices((n) => `const unused = async () => { ${work(n)} };\n  return id;`),
  toolwright: (numbers, file) => `import { toolify, toolset } from 'toolwright';
${numbers.map(input).join('\n')}
@toolset({ prefix: 'f${file}' })
export class Tools${file} {
${numbers.map((n) => `  /** Tool ${n}. */\n  @toolify\n  async tool${n}({ id }: Input${n}): Promise<string> { return id; }`).join('\n')}
}
export default [new Tools${file}()];`,
  types: (numbers) => `${numbers.map(input).join('\n')}\nexport default [];`,
  typia: (numbers) => `import typia from 'typia';
${numbers.map(input).join('\n')}
export default [
${numbers.map((n) => `  { schema: typia.json.schema<Input${n}>(), validate: typia.createValidateEquals<Input${n}>() },`).join('\n')}
];`,
  zod: (numbers) => `import * as z from 'zod';
export default [
${numbers
  .map(
    (n) =>
      `  z.strictObject({ ${fields(n)
        .map(([name, doc, , zod]) => `${name.replace('?', '')}: ${zod}.describe('${doc}')`)
        .join(', ')} }),`,
  )
  .join('\n')}
];`,
};

const unrelated = (n) => `export interface Row${n} { id: string; total: number; tags: string[] }
export function sum${n}(rows: Row${n}[]): number {
  return rows.filter((row) => row.tags.length > ${n % 5}).reduce((total, row) => total + row.total, ${n});
}`;

/** Makes the next build of a project a cold one. */
export function emptyCache(root) {
  rmSync(join(root, 'node_modules/.cache'), { recursive: true, force: true });
}

export function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${text}\n`);
}

/** Writes a project and gives its folder. Its `src/index.ts` exports every tool. */
export function generate(style, count, others = 0) {
  const root = join(scratch, `${style}-${count}-${others}`);
  rmSync(root, { recursive: true, force: true });
  const files = range(count).filter((n) => n % PER_FILE === 0);
  for (const [file, first] of files.entries()) {
    const numbers = range(Math.min(PER_FILE, count - first)).map((n) => first + n);
    write(join(root, `src/tools${file}.ts`), WRITERS[style](numbers, file));
  }
  if (style === 'effects' || style === 'unreached') write(join(root, 'src/services.ts'), SERVICES);
  for (const n of range(others)) write(join(root, `src/other/${n % 30}/file${n}.ts`), unrelated(n));
  const imports = files.map((_, file) => `import tools${file} from './tools${file}.js';`);
  write(
    join(root, 'src/index.ts'),
    `${imports.join('\n')}\nexport default [${files.map((_, file) => `...tools${file}`).join(', ')}];`,
  );
  configure(root);
  return root;
}

/** Makes a folder with sources in `src` a project that has this package. */
export function configure(root, options = {}) {
  write(join(root, 'package.json'), JSON.stringify({ name: 'sample', type: 'module' }));
  const compilerOptions = {
    target: 'es2022',
    lib: ['es2022'],
    module: 'nodenext',
    types: [],
    strict: true,
    skipLibCheck: true,
    rootDir: 'src',
    outDir: 'dist',
    ...options,
  };
  write(join(root, 'tsconfig.json'), JSON.stringify({ compilerOptions, include: ['src'] }));
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(repository, join(root, 'node_modules/toolwright'));
}
