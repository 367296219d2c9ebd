import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { compileSubjects, header, type Subjects, toolOf, unanimous } from './subjects.js';

/** The text of a type, and values that are known to have it. */
interface Sample {
  text: string;
  values: fc.Arbitrary<unknown>;
}

const declarations = `
  /** @integer
   * @minimum 1
   * @exclusiveMaximum 5 */ type Small = number;
  /** @minLength 2
   * @maxLength 3 */ type Short = string;
  /** @uniqueItems */ type Distinct<T> = T[];
  type Box<T> = { item: T };
  type List<T> = { head: T; tail?: List<T> };
`;

const leaf = (text: string, ...values: unknown[]): Sample => ({ text, values: fc.constantFrom(...values) });

const leaves = [
  leaf('string', '', 'a'),
  leaf('number', 0, -1.5),
  leaf('boolean', true, false),
  leaf('null', null),
  leaf("('b' | 'a' | 7)", 'a', 'b', 7),
  leaf('Small', 1, 4),
  leaf('Short', 'ab', '📏📏📏'),
  leaf('Date', '2030-01-02T03:04:05Z'),
  leaf('`id-${number}`', 'id-1', 'id--2.5'),
  leaf('unknown', null, [{}]),
];

const few = (values: fc.Arbitrary<unknown>) => fc.array(values, { maxLength: 3 });
const record = (model: Record<string, fc.Arbitrary<unknown>>, requiredKeys: string[]) =>
  fc.record(model, { requiredKeys });

const combinators: ((a: Sample, b: Sample) => [string, fc.Arbitrary<unknown>])[] = [
  (a) => [`${a.text}[]`, few(a.values)],
  (a) => [`Distinct<${a.text}>`, fc.array(a.values, { maxLength: 1 })],
  (a, b) => [`${a.text} | ${b.text}`, fc.oneof(a.values, b.values)],
  (a, b) => [`{ b: ${a.text}; a?: ${b.text} }`, record({ b: a.values, a: b.values }, ['b'])],
  (a, b) => [`Partial<{ b: ${a.text}; a: ${b.text} }>`, record({ b: a.values, a: b.values }, [])],
  (a, b) => [`{ a: ${a.text} } & { b: ${b.text} }`, fc.record({ a: a.values, b: b.values })],
  (a, b) => [
    `{ kind: 'a'; a: ${a.text} } | { kind: 'b'; a: ${b.text} }`,
    fc.oneof(
      fc.record({ kind: fc.constant('a'), a: a.values }),
      fc.record({ kind: fc.constant('b'), a: b.values }),
    ),
  ],
  (a) => [`Record<string, ${a.text}>`, record({ a: a.values, constructor: a.values }, [])],
  (a) => [`Record<number, ${a.text}>`, record({ 1: a.values }, [])],
  (a, b) => [`[${a.text}, ${b.text}?]`, fc.oneof(fc.tuple(a.values), fc.tuple(a.values, b.values))],
  (a, b) => [
    `[...${a.text}[], ${b.text}]`,
    fc.tuple(few(a.values), b.values).map(([rest, last]) => [...rest, last]),
  ],
  (a) => [`Box<${a.text}>`, fc.record({ item: a.values })],
  (a) => [`List<${a.text}>`, record({ head: a.values, tail: fc.record({ head: a.values }) }, ['head'])],
];

function types(depth: number): fc.Arbitrary<Sample> {
  if (depth === 0) return fc.constantFrom(...leaves);
  const inner = fc.oneof(types(0), types(depth - 1));
  return fc.tuple(fc.constantFrom(...combinators), inner, inner).map(([combine, a, b]) => {
    const [text, values] = combine(a, b);
    return { text: `(${text})`, values };
  });
}

/** The value with one part, found by following `route`, replaced, removed or given a neighbour. */
function spoil(value: unknown, [step, ...route]: number[], junk: unknown): unknown {
  if (step === undefined || typeof value !== 'object' || value === null) return junk;
  const entries = Object.entries(value);
  const chosen = entries[step % (entries.length + 1)];
  if (!chosen) entries.push(['a', junk]);
  else if (step > 6) entries.splice(entries.indexOf(chosen), 1);
  else chosen[1] = spoil(chosen[1], route, junk);
  return Array.isArray(value) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}

const samples = fc.sample(types(3), { seed: 7, numRuns: 120 });
const junk = fc.constantFrom<unknown>(
  null,
  true,
  0,
  1,
  2.5,
  5,
  7,
  '',
  'a',
  'b',
  'abcd',
  '📏',
  'id-',
  [],
  {},
  [1, 1],
);
let subjects: Subjects;

beforeAll(async () => {
  const tools = samples.map(({ text }, index) => toolOf(index, text));
  subjects = await compileSubjects({ 'main.ts': header + declarations + tools.join('') });
});

test('the guard, the explainer and Ajv accept the values of a type, and agree on spoiled ones', () => {
  let refused = 0;
  samples.forEach(({ text, values }, index) => {
    const verdicts = subjects.judgesOf(index);
    const cases = fc.tuple(values, fc.array(fc.nat(8), { maxLength: 4 }), junk);
    for (const [generated, route, other] of fc.sample(cases, { seed: index, numRuns: 40 })) {
      const value = JSON.parse(JSON.stringify(generated));
      expect(verdicts(value), `${text} ${JSON.stringify(value)}`).toEqual(unanimous(true));
      const spoiled = spoil(value, route, other);
      const found = verdicts(spoiled);
      expect(found, `${text} ${JSON.stringify(spoiled)}`).toEqual(unanimous(found.ajv));
      if (!found.ajv) refused += 1;
    }
  });
  expect(refused).toBeGreaterThan(2000);
});

test('the checker alone gives the same schemas', () => {
  const [fast, slow] = subjects.manifests.map(({ tools }) => tools);
  fast.forEach(({ name, inputSchema }, index) => {
    expect(JSON.stringify(slow[index].inputSchema), samples[+name.slice(1)]!.text).toBe(
      JSON.stringify(inputSchema),
    );
  });
});
