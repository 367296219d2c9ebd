import { Toolbox } from 'toolwright';
import { beforeAll, expect, test } from 'vitest';
import { isExponential } from '../../../transformer/check/backtracking.js';
import { safeLengthFor } from '../../../transformer/check/polynomial.js';
import { analyse, imports } from '../../support/analyse.js';
import { compile } from '../../support/compile.js';

test.each([
  '^([a-z]+ ?)*$',
  '^(x|x)*$',
  '^(x|xx)+$',
  '^(\\w|\\d)+$',
  '^(ab|a|bc|c)*$',
  '^((x|x)y)*$',
  '^(?=.*\\d)(\\w+)+$',
  '^(\\p{L}+-?)+$',
  '^(\\w{1,20}\\s?){1,20}$',
  '^(.*,)*x$',
])('%s is exponential', (pattern) => {
  expect(isExponential(pattern)).toBe(true);
});

test.each([
  '^[a-z]+(-[a-z]+)*$',
  '^(\\d{1,3}\\.){3}\\d{1,3}$',
  '^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\\.)+[a-z]{2,}$',
  '^(?:[^"\\\\]|\\\\.)*$',
  '^(?:(?!--).)*$',
  '^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==)?$',
  '^(\\w)(\\1|-)*$',
])('%s is not', (pattern) => {
  expect(isExponential(pattern)).toBe(false);
});

test.each([
  ['^[^\\s@]+@[^\\s@]+\\.[^\\s@]+$', 10_000],
  ['\\s+$', 10_000],
  ['\\S+@\\S+', 10_000],
  ['[ab]*c?$', 10_000],
  ['foo.*bar', 10_000],
  ['^\\d*\\.?\\d+$', 10_000],
  ['^(ab)*(ab)*$', 10_000],
  ['^a|b+c', 10_000],
  ['(?=.*\\d)x', 10_000],
  ['^\\w{1,5000}\\d{1,5000}$', 10_000],
  ['^.*a.*b.*c$', 500],
  ['^.*foo.*bar.*baz.*$', 200],
  ['^a*a*a*a*a*b$', 25],
  ...[
    '^[a-z]+(-[a-z]+)*$',
    '^[^@]+@[^@]+$',
    '^\\d+(\\.\\d+)?$',
    '^[A-Z]{2}\\d+$',
    '^(?=.*\\d)(?=.*[a-z]).{8,}$',
    '^(?:[^"\\\\]|\\\\.)*$',
    '^[\\s\\S]*://[\\s\\S]*$',
    '^https?://.+',
    '^a+$|^b+$',
    '\\d+',
    '\\.[a-z]{2,}$',
  ].map((pattern) => [pattern, Infinity] as const),
] as const)('%s is quick up to a length of %d', (pattern, length) => {
  expect(safeLengthFor(pattern)).toBe(length);
});

test('a pattern that is slow on a long text bounds its argument, unless the author has', async () => {
  const taking = (name: string, tags: string) =>
    `export const ${name} = toolify((/** ${tags} @pattern ^.*a.*b.*c$ */ text: string) => 1);`;
  const { open, long } = (await compile(imports + taking('open', '') + taking('long', '@maxLength 600')))
    .module;
  const box = new Toolbox({ tools: [open, long] });
  const text = (length: number) => ({ text: 'abc'.padStart(length, '-') });
  expect(await box.call('open', text(500))).toBe(1);
  await expect(box.call('open', text(501))).rejects.toThrow('at most 500 characters');
  await expect(box.call('open', { text: 'ab'.repeat(1e6) })).rejects.toThrow('at most 500 characters');
  expect(await box.call('long', text(600))).toBe(1);
  expect(box.tools[0].inputSchema.properties!.text).toEqual({ type: 'string', pattern: '^.*a.*b.*c$' });
});

/** A template, a text that fits it, and a unit that is repeated into a near miss. */
const templates = [
  ['`${Lowercase<string>}:${Lowercase<string>}:${Lowercase<string>}`', 'é:b:c:', ':'],
  ['`${Uppercase<string>}--${Uppercase<string>}--${Uppercase<string>}!`', 'A--B--C!', '-'],
  ['`${Capitalize<string>}.${Capitalize<string>}.${Capitalize<string>}!`', 'Ab.Cd.E!', '.'],
  ['`${Capitalize<string>}, ${Capitalize<string>}, ${number}`', 'Ab, Cd, 1', ', '],
  ['`${string}://${string}`', 'a://b://c', ':/:'],
  ['`${string}/${Lowercase<string>}/${string}`', 'A/b/C', 'a'],
  ['`${string}${number}${string}${number}!`', 'a1b22!', '1'],
  ['`${number}0${number}0${number}`', '1020300', '10'],
].map(([type, fitting, unit], index) => ({ type, fitting, unit, index }));

let tools;

beforeAll(() => {
  const source = templates.map(
    ({ type, index }) => `export const t${index} = toolify((text: ${type}) => 1);`,
  );
  ({ tools } = analyse({ 'main.ts': imports + source.join('\n') }).manifest);
});

test.each(templates)('$type refuses a long near miss', ({ fitting, unit, index }) => {
  const tool = tools.find(({ name }) => name === `t${index}`);
  const pattern = new RegExp(tool.inputSchema.properties.text.pattern, 'u');
  expect(pattern.test(fitting)).toBe(true);
  // Were the time quadratic, this would not end within the test's limit.
  expect(pattern.test(`${unit.repeat(500_000)}xX`)).toBe(false);
});

test('a hole before an open end needs no lookahead', () => {
  const { pattern } = tools.find(({ name }) => name === 't4').inputSchema.properties.text;
  expect(pattern).toBe(String.raw`^[\s\S]*:\/\/[\s\S]*$`);
});
