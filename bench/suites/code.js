// What a model is sent for a job that filters 500 rows and acts on five. These are counts, so one round is enough.

import assert from 'node:assert/strict';
import { experimental_codeModeTool as sdkCodeMode } from '@ai-sdk/code-mode';
import { generateText, jsonSchema, stepCountIs } from 'ai';
import { codeMode } from '../../dist/runtime/adapters/code/index.js';
import { dynamicTool } from '../../dist/runtime/adapters/dynamic/index.js';
import { scriptedModel } from '../../dist/runtime/adapters/testing.js';
import { Agent } from '../../dist/runtime/index.js';
import { table, target } from '../lib/measure.js';
import { sent } from '../lib/sent.js';

const PROMPT = 'Remind everyone whose invoice is more than 90 days late.';
const SCRIPT = `const late = (await tools.listInvoices({})).filter((invoice) => invoice.daysLate > 90);
await Promise.all(late.map(({ id }) => tools.remind({ id })));
return late.map(({ id }) => id);`;

const invoices = Array.from({ length: 500 }, (_, at) => ({
  id: `INV-${1000 + at}`,
  customer: `Customer ${at}`,
  cents: 1000 + at * 37,
  daysLate: at % 100 === 99 ? 120 : at % 60,
}));
const late = invoices.filter(({ daysLate }) => daysLate > 90).map(({ id }) => id);

const [string, number] = [{ type: 'string' }, { type: 'number' }];
const object = (properties) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});

const toolsFor = (reminded) => [
  {
    name: 'listInvoices',
    description: 'List the open invoices.',
    inputSchema: object({}),
    outputSchema: {
      type: 'array',
      items: object({ id: string, customer: string, cents: number, daysLate: number }),
    },
    permissions: ['read'],
    execute: () => invoices,
  },
  {
    name: 'remind',
    description: 'Send a reminder for an invoice.',
    inputSchema: object({ id: string }),
    outputSchema: object({ sent: { type: 'boolean' } }),
    permissions: ['write'],
    execute: ({ id }) => (reminded.push(id), { sent: true }),
  },
];

const contenders = {
  toolwright(model, tools, isScripted) {
    const own = tools.map((tool) => dynamicTool({ ...tool, untrusted: false }));
    return new Agent({ model, tools: own, offer: isScripted ? codeMode() : undefined }).invoke(PROMPT);
  },
  'AI SDK'(model, tools, isScripted) {
    const entries = tools.map(({ name, description, inputSchema, outputSchema, execute }) => [
      name,
      { description, inputSchema: jsonSchema(inputSchema), outputSchema: jsonSchema(outputSchema), execute },
    ]);
    return generateText({
      model,
      prompt: PROMPT,
      stopWhen: stepCountIs(5),
      tools: { ...(isScripted && { run_code: sdkCodeMode() }), ...Object.fromEntries(entries) },
      ...(isScripted && { experimental_toolCallers: { listInvoices: ['run_code'], remind: ['run_code'] } }),
    });
  },
};

async function sentFor(contender, isScripted) {
  // Each names the script's parameter in its own way, and it is the only one.
  const write = ({ tools }) => ({
    calls: [{ tool: 'run_code', args: { [tools[0].inputSchema.required[0]]: SCRIPT } }],
  });
  const plain = [
    { calls: [{ tool: 'listInvoices' }] },
    { calls: late.map((id) => ({ tool: 'remind', args: { id } })) },
  ];
  const model = scriptedModel([...(isScripted ? [write] : plain), { text: 'Done.' }]);
  const reminded = [];
  await contender(model, toolsFor(reminded), isScripted);
  assert.deepEqual(reminded, late);
  return sent(model.requests);
}

export async function code() {
  const results = {};
  for (const [name, contender] of Object.entries(contenders)) {
    results[`${name}, plain calls`] = await sentFor(contender, false);
    results[`${name}, a script`] = await sentFor(contender, true);
  }
  table('Sent to the model, over all requests, to filter 500 rows and act on five', results);
  const [plain, script] = Object.values(results);
  target('bytes with a script against plain calls', script.bytes / plain.bytes, 0.1);
}
