import { beforeAll, expect, test } from 'vitest';
import { compile } from '../../support/compile.js';
import { sketch } from './sketch.js';
import { compileSubjects, header, type Subjects, toolOf, unanimous } from './subjects.js';

const samples = [
  {
    type: "operations['issues/create']['requestBody']['content']['application/json']",
    accept: { title: 7, labels: ['bug', { name: 'ui', color: null }], milestone: null },
    reject: { title: 'x', labels: [1] },
  },
  {
    type: "Pick<components['schemas']['pull-request'], 'state' | 'merged_at'>",
    accept: { state: 'open', merged_at: null },
    reject: { state: 'merged', merged_at: null },
  },
  {
    type: "operations['repos/create-repo-ruleset']['requestBody']['content']['application/json']",
    accept: { name: 'main', enforcement: 'active', rules: [{ type: 'deletion' }] },
    reject: { name: 'main', enforcement: 'active', rules: [{ type: 'delete' }] },
  },
  {
    type: 'Stripe.RefundCreateParams',
    accept: { amount: 5, reason: 'duplicate', metadata: { order: 7, gone: null } },
    reject: { metadata: { order: true } },
  },
  {
    // A model cannot send a Decimal, so that field is not offered.
    type: 'Stripe.PriceCreateParams',
    accept: { currency: 'eur', unit_amount: 5 },
    reject: { currency: 'eur', unit_amount_decimal: '5.5' },
  },
  {
    type: 'Stripe.PaymentIntentCreateParams',
    accept: { amount: 5, currency: 'eur', shipping: { name: 'Ada', address: { city: 'Oslo' } } },
    reject: { amount: 5, currency: 'eur', shipping: { address: {} } },
  },
];

const imports = `import type { components, operations } from '@octokit/openapi-types';
  import type Stripe from 'stripe';\n`;
const packages = ['@octokit/openapi-types', 'stripe'];

let subjects: Subjects;

beforeAll(async () => {
  const tools = samples.map(({ type }, index) => toolOf(index, type));
  subjects = await compileSubjects({ 'main.ts': header + imports + tools.join('') }, packages);
});

test.each(samples)('$type', (sample) => {
  const verdicts = subjects.judgesOf(samples.indexOf(sample));
  expect([verdicts(sample.accept), verdicts(sample.reject)]).toEqual([unanimous(true), unanimous(false)]);
});

test('what these services return can be a result', async () => {
  const results = [
    "components['schemas']['simple-user']",
    "components['schemas']['pull-request']",
    // Nearly all of Stripe's objects can be reached from these, most of them in cycles.
    'Stripe.Response<Stripe.Charge>',
    'Stripe.Response<Stripe.ApiList<Stripe.Price>>',
  ];
  const tools = results.map(
    (type, index) => `export const r${index} = toolify((): ${type} => JSON.parse(''));`,
  );
  const { tool } = await compile(header + imports + tools.join('\n'), packages);
  expect(sketch(tool('r0').outputSchema.properties.id)).toContain('number|string(pattern=^-?[0-9]+$)');
  expect(Object.keys(tool('r3').outputSchema.properties)).toEqual(['object', 'data', 'has_more', 'url']);
  expect(JSON.stringify(tool('r2').outputSchema)).toContain(
    '"unit_amount_decimal":{"anyOf":[{"type":"string"}',
  );
});
