import { beforeAll, describe, expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';
import { sketch } from './sketch.js';

const declarations = `
type Tag<Kind, Value> = { 'typia.tag'?: { kind: Kind; value: Value; validate?: string } };
enum Priority { Low, /** Wakes somebody up. */ High }
enum Colour { DarkRed = 'dark_red', Unset = 'u' }
enum Plain { Yes = 'yes', No = 'no' }
/** @minItems 1 */ interface Some<T> extends Array<T> {}
/** @maxItems 3 */ interface Few extends Some<string> {}
class Money { private cents = 0; toJSON() { return { amount: '1.00', at: new Date() }; } }
class Refusal extends Error { status = 400; explain() {} }
`;

const int32 = 'integer(maximum=2147483647,minimum=-2147483648)';

/** A property as it is written, and its schema. */
const fields = [
  ['/** @min 1 @max 5 */ x: number', 'number(maximum=5,minimum=1)'],
  ['/** @min 1 @max 5 */ x: string', 'string(maxLength=5,minLength=1)'],
  ['/** @max 5 */ x: string[]', '[...string](maxItems=5)'],
  ['/** Ask @max about it. */ x: number', 'number(description=Ask @max about it.)'],
  ['/** @maxlength 3 @min-length 1 */ x: string', 'string(maxLength=3,minLength=1)'],
  ['/** @maximum: 7 @minimum=2 @multipleOf(2) */ x: number', 'number(maximum=7,minimum=2,multipleOf=2)'],
  ['/** @maximum 1_000 cents at most */ x: number', 'number(maximum=1000)'],
  ['/** @minimum 10 000 @maximum 1,000,000 */ x: number', 'number(maximum=1000000,minimum=10000)'],
  ['/** @min 0 @exclusiveMin true */ x: number', 'number(exclusiveMinimum=0)'],
  ['/** @maximum 9 */\n/** Seats. */\nx: number', 'number(description=Seats.,maximum=9)'],
  ['/** Seats. */\r\n/** @maximum 9 */\r\nx: number', 'number(description=Seats.,maximum=9)'],
  ['// /** @maximum 9 */ old: number;\nx: number', 'number'],
  ['/** @pattern /^a+$/u */ x: string', 'string(pattern=^a+$)'],
  ['/** @pattern ^a+$ only the first letter */ x: string', 'string(pattern=^a+$)'],
  ['/** @pattern ^/a/ b$|^c$ */ x: string', 'string(pattern=^/a/ b$|^c$)'],
  ['/** @format int32 */ x: number', int32],
  ['/** @format int64 */ x: string', 'string(pattern=^-?[0-9]+$)'],
  ['/** @format int64 */ x: bigint', 'string(pattern=^-?[0-9]+$)'],
  ['/** @format double */ x: number', 'number'],
  ['/** @format date */ x: Date', 'string(format=date)'],
  ['/** @defaultValue `3` */ x?: number', 'number(default=3)'],
  [
    '/** Zone. @defaultValue that of the user */ x?: string',
    'string(description=Zone.\nDefault: that of the user)',
  ],
  ['/** @default undefined */ x?: string', 'string'],
  [
    '/**\n * One.\n * @description Two.\n * @remarks\n * Three.\n */ x: number',
    'number(description=One.\n\nTwo.\n\nThree.)',
  ],
  ["x: number & Tag<'minimum', -1> & Tag<'maximum', 20>", 'number(maximum=20,minimum=-1)'],
  ["x: number & Tag<'type', 'int32'>", int32],
  ["x: (string & Tag<'format', 'uuid'>) | null", 'string(format=uuid)|null'],
  ["x: (string & Tag<'pattern', '/a/'>)[]", '[...string(pattern=/a/)]'],
  ["x: string[] & Tag<'maxItems', 3>", '[...string](maxItems=3)'],
  ["x?: boolean & Tag<'default', true>", 'boolean(default=true)'],
  ['x: Priority', '0|1(description=0: Low\n1: High. Wakes somebody up.)'],
  ['/** Paint. */ x: Colour', 'dark_red|u(description=Paint.\n"u": Unset)'],
  ['x: Few', '[...string](maxItems=3,minItems=1)'],
  ['x: Plain', 'yes|no'],
  ['x: Uint8Array', 'string(description=Bytes, in base64.,pattern=^[A-Za-z0-9+/]*={0,2}$)'],
].map(([field, expected], index) => ({ field, expected, index }));

const results = [
  ['Money | null', '{amount:string,at:string(format=date-time)}|null'],
  ['Refusal[]', '[...{name:string,message:string,status:number}]'],
  ['{ error?: Error }', '{error?:{name:string,message:string}}'],
].map(([type, expected], index) => ({ type, expected, index }));

const tools = `
/**
 * Close a ticket.
 * @remarks Not for spam.
 * @param options How to close it.
 * @param options.wait Minutes.
 * @maximum 60
 * @param options.notes[].text - What to say.
 * @returns {number} The minutes left.
 */
export const close = toolify((options: Options) => 1);
export const reopen = toolify((options: Options) => 1);
interface Options { wait: number; notes?: { text: string }[] }

interface Tree { size: number; children: Tree[] }
export const bare = toolify((tree: Tree) => 1);
/** @param tree.children[].size Its size. */
export const described = toolify((tree: Tree) => 1);
/** @param tree.size
 * @maximum 9 */
export const limited = toolify((tree: Tree) => 1);
/** @param tree.children[].size Its size.
 * @param tree.size
 * @maximum 9 */
export const both = toolify((tree: Tree) => 1);

class Bank {
  /**
   * Pay.
   * @param account Who pays.
   * @maxLength 8
   * @param cents How much.
   * @maximum 500
   */
  pay(account: string, cents: number) {}
}
/** Lend. */
function lend(/** @maximum 3 */ books: number) {}
/** Retries. */
declare function retried<A extends unknown[], R>(work: (...args: A) => R): (...args: A) => R;
declare function logged<I, O>(work: (input: I) => O): (input: I) => O;
declare function searcher(help: (books: number) => void): (query: string) => void;
const bank = new Bank();
const kept = retried(bank.pay.bind(bank));
export const bound = toolify(bank.pay.bind(bank));
export const partial = toolify(bank.pay.bind(bank, 'mine'));
/** Pay, patiently. */
export const wrapped = toolify(kept, { permissions: ['write'] });
export const renamed = toolify(logged(lend), { permissions: ['write'] });
export const unrelated = toolify(searcher(lend), { permissions: ['write'] });
`;

let toolNamed;

beforeAll(() => {
  const source = [
    ...fields.map(({ field, index }) => `export const f${index} = toolify((o: {\n${field}\n}) => 1);`),
    ...results.map(({ type, index }) => `export const r${index} = toolify((): ${type} => JSON.parse(''));`),
  ];
  const { manifest, diagnostics } = analyse({
    'main.ts': imports + declarations + tools + source.join('\n'),
  });
  expect(diagnostics.map(({ message }) => message)).toEqual([]);
  toolNamed = (name: string) => manifest.tools.find((tool) => tool.name === name);
});

test.each(fields)('$field', ({ expected, index }) => {
  expect(sketch(toolNamed(`f${index}`).inputSchema.properties.o.properties.x)).toBe(expected);
});

test.each(results)('a result of $type', ({ expected, index }) => {
  expect(sketch(toolNamed(`r${index}`).outputSchema)).toBe(expected);
});

describe("a tool's comment", () => {
  const offered = (name: string) => [toolNamed(name).description, sketch(toolNamed(name).inputSchema)];
  const cents = 'cents:number(description=How much.,maximum=500)';
  const pay = `{account:string(description=Who pays.,maxLength=8),${cents}}`;

  test('reaches the model whole, and describes the fields of a type for that tool only', () => {
    expect(offered('close')).toEqual([
      'Close a ticket.\n\nNot for spam.\n\nReturns: The minutes left.',
      '{options:{wait:number(description=Minutes.,maximum=60),notes?:[...{text:string(description=What to say.)}]}(description=How to close it.)}',
    ]);
    expect(offered('reopen')).toEqual(['', '{options:{wait:number,notes?:[...{text:string}]}}']);
  });

  test('changes the hash with a constraint on a field of a recursive type, and not with prose', () => {
    expect(JSON.stringify(toolNamed('described').inputSchema)).toContain('Its size.');
    expect(toolNamed('described').hash).toBe(toolNamed('bare').hash);
    expect(toolNamed('limited').hash).not.toBe(toolNamed('bare').hash);
    expect(toolNamed('both').hash).toBe(toolNamed('limited').hash);
  });

  test.each([
    ['bound', 'Pay.', pay],
    ['partial', 'Pay.', `{${cents}}`],
    ['wrapped', 'Pay, patiently.', pay],
    ['renamed', 'Lend.', '{input:number(maximum=3)}'],
    ['unrelated', '', '{query:string}'],
  ])('of the %s function', (name, ...expected) => {
    expect(offered(name)).toEqual(expected);
  });
});

describe('a tag that stands on no declaration', () => {
  const strays = [
    '(x: /** @maximum 3 */ number)',
    '(x: string | /** @maximum 3 */ number)',
    '(x: Array</** @maximum 3 */ number>)',
    '(x: [/** @maximum 3 */ number])',
    "(x: { /** @maximum 3 */ [Key in 'a']: number })",
    '(x: number /** @maximum 3 */)',
    '(x: number /** @maximum 3 */, y: number)',
    '(x: { a: number /** @maximum 3 */; b: number })',
    '(x: { a: number;\n/** @maximum 3 */\n})',
    '(x: Box<number>)',
  ];
  const placed = [
    '(x: number, /** @maximum 3 */ y: number)',
    '(x: [a: string, /** @maximum 3 */ b: number])',
    "(x: Partial<{ /** @maximum 3 */ a: number }> | '/* @maximum 3 */')",
  ];
  let codesOf: (parameters: string) => string[];
  beforeAll(() => {
    const all = [...strays, ...placed];
    const head = `${imports}type Box</** @maximum 3 */ T> = { value: T };`;
    const { diagnostics } = analyse(
      Object.fromEntries(
        all.map((one, at) => [`${at}.ts`, `${head}\nexport const t${at} = toolify(${one} => 1);`]),
      ),
    );
    codesOf = (one) =>
      diagnostics.flatMap(({ code, location }) =>
        location.source.path.endsWith(`/${all.indexOf(one)}.ts`) ? code : [],
      );
  });

  test.each(strays)('is reported: %s', (one) => expect(codesOf(one)).toEqual(['unread_tag']));

  test.each(placed)('is not seen in %s', (one) => expect(codesOf(one)).toEqual([]));
});
