// Small projects whose tools have published types. Each has tagged aliases, so that the marked program is paid for.

const tags = `import { toolify } from 'toolwright';
/** @integer @minimum 1 @maximum 100 */ type Count = number;
/** @maxLength 40 */ type Name = string;
`;

const tool = (name, input, output) =>
  `/** Does ${name}. */\nexport const ${name} = toolify(async (input: ${input}, limit?: Count): Promise<${output}> => { throw new Error(); });\n`;

const mcp = [
  ['forward', "mcp.CallToolRequest['params']", 'mcp.CallToolResult'],
  ['tools', '{ cursor?: Name }', 'mcp.ListToolsResult'],
  ['read', "Pick<mcp.Resource, 'uri'>", 'mcp.ReadResourceResult'],
  ['prompt', "Pick<mcp.Prompt, 'name'>", 'mcp.GetPromptResult'],
];

const stripe = ['Customer', 'Refund', 'PaymentIntent', 'Product', 'Price', 'Invoice'].map((name) => [
  `list${name}s`,
  `Stripe.${name}ListParams`,
  `Pick<Stripe.${name}, 'id' | 'object' | 'created' | 'metadata'>[]`,
]);
stripe.push(
  ['createCustomer', 'Stripe.CustomerCreateParams', 'Stripe.Address'],
  ['pay', 'Stripe.PaymentIntentCreateParams', "Stripe.PaymentIntent['status']"],
);

const octokit = [
  ['issues/create', 201],
  ['issues/update', 200],
  ['pulls/create', 201],
  ['repos/create-release', 201],
  ['repos/create-repo-ruleset', 201],
].map(([name, status]) => [
  name.replace(/\W/g, '_'),
  `NonNullable<operations['${name}']['requestBody']>['content']['application/json']`,
  `operations['${name}']['responses'][${status}]['content']['application/json']`,
]);

const tables = Array.from({ length: 10 }, (_, n) => `table${n}`);
const tableOf = (name) => `const ${name} = pg.pgTable('${name}', {
  id: pg.serial().primaryKey(), name: pg.text().$type<Name>().notNull(), seats: pg.integer().$type<Count>(),
  state: pg.text({ enum: ['open', 'held', '${name}'] }).notNull(), made: pg.timestamp().defaultNow().notNull(),
  paid: pg.boolean().default(false), extra: pg.jsonb().$type<{ notes: Name[] }>(),
});\n`;

const helpers = [
  'CamelCasedPropertiesDeep<Order>',
  'MergeDeep<Order, { buyer: { age: Count } }>',
  'PartialDeep<Order>',
  'ReadonlyDeep<Order>',
  'SimplifyDeep<Order>',
  'Jsonify<Order>',
  "Get<Order, 'buyer.full_name'>",
  "OmitDeep<Order, 'buyer.full_name'>",
  "RequireExactlyOne<Order, 'buyer' | 'lines'>",
  'TupleOf<2, Count>',
];

const project = (head, tools) => tags + head + tools.map((one) => tool(...one)).join('');

/** The source of each project's one file. */
export const REAL_TYPES = {
  MCP: project("import type * as mcp from '@modelcontextprotocol/server';\n", mcp),
  Stripe: project("import type Stripe from 'stripe';\n", stripe),
  "Stripe's whole Charge": project("import type Stripe from 'stripe';\n", [
    ['charge', 'Name', 'Stripe.Charge'],
  ]),
  Octokit: project("import type { operations } from '@octokit/openapi-types';\n", octokit),
  Drizzle: project(
    `import * as pg from 'drizzle-orm/pg-core';\n${tables.map(tableOf).join('')}`,
    tables.map((name) => [`add_${name}`, `typeof ${name}.$inferInsert`, `typeof ${name}.$inferSelect`]),
  ),
  'type-fest': project(
    `import type * as F from 'type-fest';
interface Order { order_size: Count; buyer: { full_name: Name }; lines: { item_name: Name; amount: Count }[] }\n`,
    helpers.map((type, n) => [`helper${n}`, `F.${type}`, 'Order']),
  ),
  '1,000 functions in a variable': `import { Toolbox, toolify } from 'toolwright';
${Array.from({ length: 1000 }, (_, n) => `/** Does ${n}. */ const tool${n} = toolify((input: { field${n}: string }): number => ${n});`).join('\n')}
const tools = [${Array.from({ length: 1000 }, (_, n) => `tool${n}`).join(', ')}];
export const toolbox = new Toolbox({ tools });\n`,
};
