import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { mapChildren, shareParts } from '../../../dist/runtime/schema/share.js';

const object = (properties) => ({ type: 'object', properties, additionalProperties: false });
const many = (count: number, schema) => Array.from({ length: count }, (_, at) => [`field${at}`, schema(at)]);

const address = object({
  street: { type: 'string', description: 'With the number.' },
  zip: { type: 'integer' },
});
const order = object(Object.fromEntries(many(30, (at) => ({ ...address, description: `Stop ${at}.` }))));

test('writes a repeated part once, and keeps what is said of each use', () => {
  const shared = shareParts(order);
  expect(shared.$defs).toEqual({ field0: address });
  expect(shared.properties.field7).toEqual({ $ref: '#/$defs/field0', description: 'Stop 7.' });
  const check = new Ajv2020().compile(shared);
  expect([check({ field3: { zip: 1 } }), check({ field3: { zip: 'a' } })]).toEqual([true, false]);
});

test('leaves alone a small schema, and one whose references depend on their place', () => {
  for (const schema of [
    object({ from: address, to: address }),
    { ...order, items: { $ref: '#/properties/field1' } },
  ])
    expect(shareParts(schema)).toBe(schema);
});

test('written out again, a shared schema is the one that was given', () => {
  const name = fc.constantFrom('a', 'description', 'items', '__proto__', 'Own', 'é');
  const { schema } = fc.letrec((tie) => ({
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(
        address,
        { $ref: '#/$defs/Own' },
        { const: { items: {} } },
        { ...address, default: {} },
      ),
      fc
        .array(fc.tuple(name, tie('schema')), { maxLength: 4 })
        .map((entries) => object(Object.fromEntries(entries))),
      fc.array(tie('schema'), { maxLength: 3 }).map((anyOf) => ({ anyOf })),
      tie('schema').map((items) => ({ type: 'array', prefixItems: [items], items })),
    ),
  }));
  fc.assert(
    fc.property(fc.array(schema, { minLength: 10 }), schema, (anyOf, Own) => {
      const given = { anyOf, $defs: { Own } };
      const { $defs, ...shared } = shareParts(given);
      const expand = ({ $ref, ...rest }) =>
        $ref && $ref !== '#/$defs/Own'
          ? expand({ ...$defs[$ref.slice(8)], ...rest })
          : mapChildren({ ...($ref && { $ref }), ...rest }, expand);
      expect(expand({ ...shared, $defs: { Own: $defs.Own } })).toEqual(given);
    }),
    { seed: 1, numRuns: 200 },
  );
});
