import { beforeAll, expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';

const id = { properties: { id: { type: 'string' } } };
const closed = { ...id, additionalProperties: false };
const when = { if: { required: ['id'] } };
const choices = { anyOf: Array.from({ length: 11 }, (_, n) => ({ required: [`key${n}`] })) };

/** Written as text, because an object with a `then` passes for a promise. */
const withThen = (schema: object, then: object) =>
  `{ ...${JSON.stringify(schema)}, then: ${JSON.stringify(then)} }`;

const refused = [
  withThen(when, closed),
  withThen({ ...when, unevaluatedProperties: false }, id),
  ...[
    { ...when, else: { properties: { hash: false } } },
    { dependentSchemas: { id: closed } },
    { propertyNames: { not: { const: 'hash' } } },
    { $ref: '#/$defs/usr', $defs: { user: closed } },
    { allOf: [choices, choices, choices] },
  ].map((one) => JSON.stringify(one)),
];

const accepted = [
  withThen(when, { ...id, required: ['name'] }),
  ...[
    { dependencies: { id: ['name'] } },
    { propertyNames: { type: 'string' } },
    { $ref: 'https://example.com/user.json' },
  ].map((one) => JSON.stringify(one)),
];

let messagesOf: (schema: string) => string[];

beforeAll(() => {
  const all = [...refused, ...accepted];
  const tools = all.map(
    (one, at) => `export const t${at} = toolify(() => 1, { use: [toolOutput(${one})] });`,
  );
  const { diagnostics } = analyse({ 'a.ts': imports + tools.join('\n') });
  messagesOf = (one) =>
    diagnostics
      .filter(({ location }) => location.source.text.startsWith(`t${all.indexOf(one)} `, location.start))
      .map(({ message }) => message);
  expect(diagnostics).toHaveLength(refused.length);
});

test.each(refused)('the runtime could not tell which fields may leave: %s', (schema) => {
  expect(messagesOf(schema)).toEqual([expect.stringContaining('cannot tell which fields')]);
});

test.each(accepted)('a keyword that forbids no field is published as it is: %s', (schema) => {
  expect(messagesOf(schema)).toEqual([]);
});
