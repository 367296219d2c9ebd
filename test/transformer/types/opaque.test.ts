import { beforeAll, expect, test } from 'vitest';
import { sketch } from './sketch.js';
import { compileSubjects, header, toolOf } from './subjects.js';

const declarations = `
import { z } from 'zod';
interface Box<T> { item: T }
interface Plain { p: string }
type Maybe<T> = T | null;
type Either<A, B> = A | string | B;
type ItemOr<T extends readonly unknown[]> = T[number] | 'none';
type First<F> = F extends (first: infer A) => unknown ? A : never;
type Handler<T> = (input: T) => void;
type Tail = 'k' | ReturnType<typeof make>;
/** Described. */ type Noted = ReturnType<typeof make> | boolean;
const one = { a: 1 };
const two = { b: 1 };
const names = ['z', 'a'] as const;
const more = ['q', 'b'] as const;
const WORD = 'w';
function make() { return { m: 1 }; }
const S = z.object({ s: z.string() });
const R = z.object({ r: z.string() });
const E = z.enum(['e']);
const L = z.array(z.string());
const T = z.string();
const numbers = [1];
function count() { return [1]; }
/** @maxItems 3 */ type Few = ReturnType<typeof count>;
const tagged = { v: [1] as Few };
/** @minimum 1 */ type Misfit = ReturnType<typeof count>;
/** @maxItems 3 */ type Held = typeof numbers;
/** @maxItems 2 */ type Parsed = z.infer<typeof L>;
/** @maxLength 2 */ type Short = z.infer<typeof T>;
`;

const few = '[...number](maxItems=3)';

/** Unions with members that only the checker can read, and their schemas. */
const cases = [
  ['typeof one | null', '{a:number}|null'],
  ['null | typeof one', 'null|{a:number}'],
  ['typeof two | boolean | typeof one', '{b:number}|boolean|{a:number}'],
  ['typeof one | Plain', '{a:number}|{p:string}'],
  ["'x' | (typeof names)[number] | 'other'", 'x|z|a|other'],
  ['(typeof names)[number] | 1 | (typeof more)[number]', 'z|a|1|q|b'],
  ["(typeof more)[number] | 'm' | 'q'", 'q|b|m'],
  ["keyof typeof two | 'a'", 'b|a'],
  ["typeof WORD | 'a'", 'w|a'],
  ['ReturnType<typeof make> | string', '{m:number}|string'],
  ['ReturnType<typeof make> | First<Handler<number>>', '{m:number}|number'],
  ['null | Tail | 1', 'null|k|{m:number}|1'],
  ['z.infer<typeof S> | string', '{s:string}|string'],
  ['z.infer<typeof S> | z.infer<typeof R>', '{s:string}|{r:string}'],
  ['z.infer<typeof R> | z.infer<typeof S>', '{r:string}|{s:string}'],
  ['z.infer<typeof S> | z.infer<typeof E>', '{s:string}|e'],
  // Through generics and utility types
  ['Maybe<z.infer<typeof S>>', '{s:string}|null'],
  ['Either<typeof two, typeof one>', '{b:number}|string|{a:number}'],
  ['ItemOr<typeof names>', 'z|a|none'],
  ['Box<ReturnType<typeof make> | null>', '{item:{m:number}|null}'],
  ['Box<null | ReturnType<typeof make>>', '{item:null|{m:number}}'],
  ['Partial<{ v: typeof one | null }>', '{v?:{a:number}|null}'],
  ['NonNullable<ReturnType<typeof make> | string | null>', '{m:number}|string'],
  ["Exclude<(typeof names)[number] | 'x' | (typeof more)[number], 'a'>", 'z|x|q|b'],
  // An alias of such a type keeps its doc comment, and lends it to no other member
  ['Noted | null', '{m:number}|boolean|null(description=Described.)'],
  ['Few | null', `${few}|null`],
  ['Box<Short>', '{item:string(maxLength=2)}'],
  ['Box<Few>', `{item:${few}}`],
  ['Partial<{ v: Few }>', `{v?:${few}}`],
  ['Box<Parsed>', '{item:[...string](maxItems=2)}'],
  ['Box<Few | Parsed>', `{item:${few}|[...string](maxItems=2)}`],
  ['Box<Few | z.infer<typeof L>>', `{item:${few}|[...string]}`],
  ['Box<Held | z.infer<typeof L>>', `{item:${few}|[...string]}`],
  ['Box<Few | ReturnType<typeof count>>', `{item:${few}|[...number]}`],
  ['Box<Few[number]>', '{item:number}'],
  ['Box<Misfit>', '{item:[...number]}'],
  ['Box<typeof tagged | Maybe<typeof tagged>>', `{item:{v:${few}}|null}`],
  ['Box<Readonly<Few>>', `{item:${few}}`],
  // The limit in docs/types.md
  ['Partial<typeof two | typeof one>', '{a?:number}|{b?:number}'],
].map(([type, expected], index) => ({ type: type!, expected, index }));

const resultsOf = ({ type, index }: (typeof cases)[number]) =>
  `export const r${index} = toolify(function r${index}(): ${type} { throw new Error(); });
  export const p${index} = toolify(async function p${index}(): Promise<${type}> { throw new Error(); });\n`;

let built: Awaited<ReturnType<typeof compileSubjects>>;

beforeAll(async () => {
  const tools = cases.map((one) => toolOf(one.index, one.type) + resultsOf(one)).join('');
  built = await compileSubjects({ 'main.ts': header + declarations + tools }, ['zod']);
});

test.each(cases)('$type', ({ expected, index }) => {
  const resultOf = (name: string) =>
    sketch(built.manifests[0].tools.find((tool) => tool.name === name).outputSchema);
  expect(sketch(built.schemaOf(index))).toBe(`{value:${expected}}`);
  expect([resultOf(`r${index}`), resultOf(`p${index}`)]).toEqual([expected, expected]);
});

test('the checker alone gives the same manifest', () => {
  expect(built.manifests[1]).toEqual(built.manifests[0]);
});
