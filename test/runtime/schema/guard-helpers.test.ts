import fc from 'fast-check';
import { expect, test } from 'vitest';
import { guardHelpers } from '../../../runtime/schema/guard-helpers.js';
import type { Format } from '../../../runtime/schema/schema.js';
import { judge } from '../../support/ajv.js';

const { isFormat, isMultiple, isUnique, lengthOf } = guardHelpers;

const samples: Partial<Record<Format, string[]>> = {
  'date-time': ['2028-02-29T23:59:60Z', '0001-12-31 10:04:05.678+02:00', '2100-02-28t00:00:00-0130'],
  date: ['2028-02-29', '1900-02-28', '2030-12-31', '0000-01-01'],
  time: ['23:59:60z', '15:59:60.5-08', '10:20:30+01:00'],
  duration: ['P1Y2M3DT4H5M6S', 'P2W', 'PT1S', 'P1D'],
  email: ['a.b+c@d-e.f', "o'x@a.b.c"],
  hostname: ['a-b.c.', 'a', `${'a'.repeat(63)}.b`, 'abcd.'.repeat(50) + 'abc'],
  ipv4: ['1.20.255.0', '249.25.9.100'],
  ipv6: ['::', '1:2:3:4:5:6:7:8', 'a::f:1.2.3.4', '1:2:3:4:5:6:7::', '1:2:3:4:5:6:1.2.3.4'],
  uri: ['http://u:p@a.b:80/c%20?d=e#f', 'a:b', 'x://[::1]:8/a', 'x://u@[v1.a]', 'file:///'],
  uuid: ['123e4567-e89b-12d3-a456-426614174000', 'urn:uuid:123E4567-e89b-12d3-a456-426614174000'],
};

/** The texts on which Ajv strays from the grammar that JSON Schema names. They have tests of their own below. */
const strays: Partial<Record<Format, RegExp>> = {
  'date-time': /^.{10}\s|[+-]\d\d(\d\d)?$/,
  time: /[+-]\d\d(\d\d)?$/,
  duration: /Y\d+D|H\d+S/,
  email: /@[^.]*$|\[/,
  hostname: /\.$/,
  uri: /^[^:]*:(\/\/[^/?#]*(@[^/?#]*@|:[^/?#@]*[^\d/?#@][^/?#@]*([/?#]|$))|\/[^/]*\[|[?#]|$)/,
  uuid: /^urn/i,
};

test.each([
  ['date-time', '2030-05-06 07:08:09Z', false],
  ['date-time', '2030-05-06T07:08:09-0130', false],
  ['time', '07:08:09+01', false],
  ['duration', 'P1Y2D', false],
  ['duration', 'PT1H2S', false],
  ['email', 'root@localhost', true],
  ['email', '"a b@c"@example.com', true],
  ['email', 'a@[IPv6:::1]', true],
  ['email', 'a@[192.0.2.256]', false],
  ['hostname', 'example.com.', false],
  ['uri', 'http://example.com:http/', false],
  ['uri', 'http://a@b@example.com/', false],
  ['uri', 'magnet:?xt=1', true],
  ['uuid', 'urn:uuid:123e4567-e89b-12d3-a456-426614174000', false],
])('the %s %s is valid: %s', (format, text, isValid) => {
  expect(isFormat(format as Format, text)).toBe(isValid);
});

test.each(Object.entries(samples))(
  '%s agrees with Ajv on samples and their misspellings',
  (format, texts) => {
    const accepts = judge({ type: 'string', format });
    const edit = fc.tuple(
      fc.nat(),
      fc.nat(1),
      fc.constantFrom('', ...'01369afgTZPW:.-+/@[]%#? _é\n'.split('')),
    );
    fc.assert(
      fc.property(fc.constantFrom(...texts), fc.array(edit, { maxLength: 3 }), (text, edits) => {
        for (const [at, removed, added] of edits) {
          const index = at % (text.length + 1);
          text = text.slice(0, index) + added + text.slice(index + removed);
        }
        return strays[format]?.test(text) || isFormat(format as Format, text) === accepts(text);
      }),
      { seed: 1, numRuns: 5000 },
    );
  },
);

test.each(Object.keys(samples))('%s refuses megabytes of near misses', (format) => {
  for (const [start, unit] of [
    ['', 'a.'],
    ['a@', 'a-'],
    ['a://', 'a:'],
    ['P', '1'],
    ['', '1:'],
  ])
    expect(isFormat(format as Format, `${start}${unit!.repeat(1_000_000)}\\`)).toBe(false);
});

test('multiples allow for binary rounding and no more', () => {
  expect([
    isMultiple(0.3, 0.1),
    isMultiple(19.99, 0.01),
    isMultiple(-6, 3),
    isMultiple(0, 0.7),
  ]).not.toContain(false);
  expect([isMultiple(0.35, 0.1), isMultiple(1e-12, 0.1), isMultiple(1e15 + 0.5, 1)]).not.toContain(true);
  for (let cents = 0; cents < 100_000; cents += 7) expect(isMultiple(cents / 100, 0.01)).toBe(true);
});

test('uniqueness ignores the order of keys and nothing else', () => {
  expect(
    isUnique([
      { a: 1, b: [{ c: 1, d: 2 }] },
      { b: [{ d: 2, c: 1 }], a: 1 },
    ]),
  ).toBe(false);
  expect(isUnique([1, '1', [1], { 0: 1 }, null, 'null', [1, 2], [2, 1]])).toBe(true);
  expect(
    [
      [[undefined], [null]],
      [{ method() {} }, {}],
      [[undefined], []],
    ].map(isUnique),
  ).toEqual([false, false, true]);
  expect(isUnique(Array.from({ length: 100_000 }, (_, id) => ({ id })))).toBe(true);
});

test('length is in code points', () => {
  expect(lengthOf('a📏\ud800')).toBe(3);
});
