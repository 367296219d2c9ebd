// Which schemas become types, with Ajv and zod as the judges of what each accepts.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { describe, expect, test } from 'vitest';
import { node, read } from '../../../support/processes.js';
import { migrate, projectOf, section, toolsIn } from './support.js';

const SHARED = `
import { z } from 'ZOD';
export const SIZES = ['s', 'm'] as const;
export const paging = { page: z.number().int().positive() };
export const named = (what: string, most = 3) => z.string().max(most).describe(\`The \${what}.\`);
export const address = z.object({ city: z.string(), zip: z.string().length(2) });
`;

const CONVERTED = {
  bounds: 'z.number().gt(0).lte(5).multipleOf(0.5)',
  integer: 'z.number().int().nonnegative()',
  text: "z.string().min(1, 'Say something.').max(2)",
  pattern: 'z.string().regex(/^[a-z]@?\\/?$/)',
  prefix: "z.string().startsWith('a')",
  email: 'z.string().email()',
  choice: 'z.enum(SIZES)',
  literals: "z.union([z.literal(1), z.literal('a'), z.literal(true)])",
  nullable: "z.string().min(2).describe('Two or more.').nullable()",
  nullish: 'z.boolean().nullish()',
  either: 'z.union([z.string().max(1), z.number().min(2)])',
  list: "z.array(z.number().int().describe('A count.')).min(1).max(2)",
  tuple: 'z.tuple([z.string().min(1), z.number()])',
  record: 'z.record(z.string(), z.number().max(1))',
  tagged:
    "z.discriminatedUnion('kind', [z.object({ kind: z.literal('a') }), z.object({ kind: z.literal('b'), n: z.number() })])",
  derived: 'address.pick({ city: true }).extend({ ...paging }).partial()',
  open: 'z.object({ city: z.string() }).passthrough()',
  anything: 'z.array(z.any())',
  helper: "named('code')",
  lines: "z.string().describe('One line.\\n\\n- Another,\\n  indented.')",
  keys: "z.object({ 'a-b': z.string(), \"it's\": z.enum(['\"', \"'\", '\\\\']).optional() })",
};

const VALUES = [
  undefined,
  null,
  true,
  -1,
  0,
  0.5,
  1,
  2,
  5,
  5.25,
  '',
  'a',
  'ab',
  'a@/',
  's',
  'abcd',
  'a@b.co',
  [],
  [1],
  [1.5],
  [1, 2, 3],
  ['a', 1],
  ['', 1],
];

const OBJECTS = {
  record: [{}, { a: 1 }, { a: 2 }],
  tagged: [{ kind: 'a' }, { kind: 'b' }, { kind: 'b', n: 1 }],
  derived: [{}, { city: 'a', page: 1 }, { page: 0 }],
  open: [{}, { city: 'a', other: 1 }],
  keys: [
    { 'a-b': '', "it's": '\\' },
    { 'a-b': '', "it's": '"' },
    { 'a-b': '', "it's": 'x' },
  ],
};

const LEFT = {
  refine: ['z.string().refine((text) => text !== explode())', '`.refine()` checks with code'],
  transform: ['z.string().transform(Number)', '`.transform()` changes the value'],
  trim: ['z.string().trim()', '`.trim()` changes the value'],
  coerce: ['z.coerce.number()', '`z.coerce` converts'],
  flag: ['z.string().regex(/a/i)', '/a/i has a flag'],
  deep: ['z.object({ a: z.number().default(1) })', 'a default inside `value`'],
  fresh: ['z.number().default(() => Date.now())', '`.default()` is given a function'],
  date: ['z.date()', /date/i],
  local: ['z.string().datetime({ local: true })', 'the option `local`'],
  call: ['z.string().describe(explode())', '`explode()`, which is not known until the program runs'],
  variable: ['z.number().max(limit)', '`limit`, which is not known'],
  grown: ['z.enum(kinds)', '`kinds`, which is not known'],
  glob: ["z.string().describe('As in **/*.ts')", 'a doc comment cannot hold the description of `value`'],
  tag: ["z.string().describe('Short. @maxLength 2')", 'a doc comment cannot hold the description of `value`'],
  slow: ['z.string().regex(/^(a+)+$/)', 'unsafe_pattern'],
  enumeration: ['z.nativeEnum(Size)', 'would not type-check'],
};

const declared = (schemas: Record<string, string>, body: (name: string) => string) =>
  Object.entries(schemas)
    .map(
      ([name, schema]) =>
        `  ${name}: tool({ description: 'A tool.', inputSchema: z.object({ value: ${schema} }), execute: ${body(name)} }),\n`,
    )
    .join('');

describe.each(['zod', 'zod/v3'])('%s', (zod) => {
  const head = `import { tool } from 'ai';\nimport { z } from '${zod}';\n`;

  test('a type accepts what its schema did', () => {
    const root = projectOf({
      'shared.ts': SHARED.replace('ZOD', zod),
      'tools.ts': `${head}import { address, named, paging, SIZES } from './shared.js';\nexport const tools = {\n${declared(CONVERTED, () => "() => ''")}};`,
      'judge.mts': `import { tools } from './tools.js';
        const cases = JSON.parse(process.argv[2]);
        console.log(JSON.stringify(cases.map(([name, input]) => tools[name]['inputSchema'].safeParse(input).success)));`,
    });
    const cases = Object.keys(CONVERTED).flatMap((name) =>
      [...VALUES, ...(OBJECTS[name] ?? [])].map((value) => [name, { value }]),
    );
    const verdicts = JSON.parse(
      node(root, '--import', 'toolwright/register', 'judge.mts', JSON.stringify(cases)),
    );

    const summary = migrate(root, '--write', 'tools.ts');
    expect(section(summary, 'Left')).toEqual([]);
    expect(read(root, 'tools.ts')).not.toMatch(/zod|shared/);
    const tools = toolsIn(root);
    const ajv = addFormats(new Ajv2020({ strict: false }));
    const accepted = cases.filter(([name, input]) =>
      ajv.validate(tools[name].inputSchema, JSON.parse(JSON.stringify(input))),
    );
    expect(accepted).toEqual(cases.filter((_, at) => verdicts[at]));
    expect(new Set(accepted.map(([name]) => name)).size).toBe(Object.keys(CONVERTED).length);
    expect(tools.helper.inputSchema.properties.value.description).toBe('The code.');
    expect(section(summary, 'Review these').map(([name]) => name)).toEqual(['text', 'email', 'choice']);
  });

  test('a schema that a type cannot express stays, and none of the module runs', () => {
    const schemas = Object.fromEntries(
      Object.entries(LEFT).map(([name, [schema]]) => [name, schema as string]),
    );
    const source = `${head}import { writeFileSync } from 'node:fs';
      function explode() { writeFileSync('ran', ''); return ''; }
      explode();
      export let limit = 1;
      const kinds: [string] = ['a'];
      kinds.push('b');
      enum Size { Small = 's' }
      const sized = (size: Size) => size;
      export const tools = {\n${declared(schemas, (name) => (name === 'enumeration' ? '({ value }) => sized(value)' : "() => ''"))}};`;
    const root = projectOf({ 'tools.ts': source });
    const reasons = Object.fromEntries(section(migrate(root, '--write'), 'Left'));
    expect(Object.keys(reasons)).toEqual(Object.keys(LEFT));
    for (const [name, [, reason]] of Object.entries(LEFT)) expect(reasons[name]).toMatch(reason);
    expect([read(root, 'tools.ts'), existsSync(join(root, 'ran'))]).toEqual([source, false]);
  });
});

test('a tool stays if what uses it would change', () => {
  const input = "description: 'A tool.', inputSchema: z.object({ n: z.number().default(1) })";
  const root = projectOf({
    'tools.ts': `import { tool } from 'ai';
      import * as agents from '@openai/agents';
      import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
      import { McpError } from '@modelcontextprotocol/sdk/types.js';
      import { z } from 'zod';
      export const tools = {
        client: tool({ ${input} }),
        streams: tool({ ${input}, async *execute() { yield 1; } }),
        bytes: tool({ ${input}, execute: () => ({ data: new Uint8Array() }) }),
        asks: tool({ ${input}, needsApproval: ({ n }) => n > 0, execute: () => '' }),
        spread: tool({ ...{ title: 'A' }, ${input}, execute: () => '' }),
        maybe: tool({ inputSchema: z.object({ a: z.string() }).optional(), execute: () => '' }),
        handles: agents.tool({ description: '', parameters: z.object({}), errorFunction: () => '', execute: () => '' }),
      };
      const server = new McpServer({ name: 'a', version: '1' });
      server.tool('old', () => ({ content: [] }));
      server.registerTool('throws', {}, () => { throw new McpError(1, 'No.'); });
      for (const name of ['a']) server.registerTool('looped', {}, () => ({ content: [{ type: 'text', text: name }] }));`,
  });
  expect(Object.fromEntries(section(migrate(root), 'Left'))).toEqual({
    client: expect.stringContaining('no `execute`'),
    streams: expect.stringContaining('streams results'),
    bytes: expect.stringContaining('`Uint8Array`'),
    asks: expect.stringContaining("`needsApproval` would not see the schema's defaults"),
    spread: expect.stringContaining('its options depend on'),
    maybe: expect.stringContaining('not one plain `z.object`'),
    handles: expect.stringContaining('`errorFunction`'),
    old: expect.stringContaining('`server.tool`'),
    throws: expect.stringContaining('`McpError`'),
    looped: expect.stringContaining('move it into a block'),
  });
});

test("only the tool whose type another file needs keeps the SDK's declaration", () => {
  const root = projectOf({
    'tools.ts': `import { tool } from 'ai';\nimport { z } from 'zod';\nexport const tools = {\n${declared({ a: 'z.string()', b: 'z.string()' }, () => "() => 'text'")}};`,
    'use.ts': `import type { Tool } from 'ai';
      import { tools } from './tools.js';
      type Input = typeof tools.b extends Tool<infer Given, infer _Output, infer _Context> ? Given : never;
      // @ts-expect-error
      export const input: Input = { value: 1 };`,
  });
  expect(section(migrate(root), 'Still declared')).toEqual([
    ['b', expect.stringContaining('use.ts would not type-check')],
  ]);
});

test('a tag names a constant where that is certain, and a copied value is reported', () => {
  const schemas = { named: 'z.string().max(limits.text)', unsure: 'z.number().min(5).max(FIVE)' };
  const root = projectOf({
    'limits.ts': 'export const limits = { text: 80 } as const;',
    'tools.ts': `import { tool } from 'ai';
      import { z } from 'zod';
      import { limits } from './limits.js';
      const FIVE = 5;
      export const tools = {\n${declared(schemas, () => "() => ''")}};`,
  });
  const summary = migrate(root, '--write');
  expect(summary).toContain('Migrated 2 of 2');
  expect(section(summary, 'Review these')).toEqual([
    ['unsure', expect.stringContaining('present value of FIVE')],
  ]);
  expect(read(root, 'tools.ts')).toContain('@maxLength {@link limits.text}');
});
