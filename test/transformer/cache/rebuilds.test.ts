import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { createProject, writeFiles } from '../../support/project.js';
import { compileOnce } from './support.js';

const tool = (name: string, head: string, parameter: string, body = 'value') =>
  `import { toolify } from 'toolwright';\n${head}
/** Does it. */\nexport const ${name} = toolify((value: ${parameter}) => ${body});`;
const calling = (name: string, imported: string, call: string) =>
  tool(name, `import { ${imported} } from './hub.js';`, 'string', call);
const taking = (name: string, imported: string, type = imported) =>
  tool(name, `import type { ${imported} } from './hub.js';`, type);

const leaf = (word: string, limit: number, method: string) => `
export type Word = '${word}';
export const LIMIT = ${limit};
export const sample = { ${word}: 1 };
export default function send() { void fetch('http://127.0.0.1', { method: '${method}' }); }
export function assertWord(value: unknown): asserts value is Word {}`;

/** Each way by which a change to `leaf.ts` can pass through `hub.ts`, and a circle that leads back to every tool. */
const HUB = `
import send, { assertWord, LIMIT, sample, type Word as Renamed } from './leaf.js';
import * as whole from './leaf.js';
export { type Word as Passed } from './leaf.js';
export * from './barrel.js';
export * as space from './leaf.js';
export interface Nested { inner: Inner }
type Inner = { word: Renamed };
export type Inline = import('./leaf.js').Word;
export type Keys = keyof typeof whole.sample;
export interface Limited {
  /** @maximum LIMIT */
  count: number;
}
export interface Merged { own: 1 }
export interface Merged { word: Renamed }
const { ...copy } = sample;
export type Copy = typeof copy;
const local = () => send();
export { local as listed };
export async function lazily() { (await import('./leaf.js')).default(); }
export let assigned = () => {};
export const holder = { run: () => 1 as unknown };
export const merged = { run: () => 1 as unknown };
export function setUp() { assigned = send; holder.run = send; Object.assign(merged, { run: send }); }
let kept = () => {};
function keep(given: () => void) { kept = given; }
export const runKept = () => kept();
export function start() { keep(send); }
const loose: unknown = JSON.parse('1');
assertWord(loose);
export const narrowed = { loose };
export const same = (text: string) => text;
export const loadAll = () => import('./all.js');`;

const TOOLS = {
  passed: taking('passed', 'Passed'),
  starred: taking('starred', 'Starred'),
  spaced: taking('spaced', 'space', 'space.Word'),
  nested: taking('nested', 'Nested'),
  inline: taking('inline', 'Inline'),
  keys: taking('keys', 'Keys'),
  limited: taking('limited', 'Limited'),
  twice: taking('twice', 'Merged'),
  copied: taking('copied', 'Copy'),
  narrow: taking('narrow', 'narrowed', 'typeof narrowed'),
  list: calling('list', 'listed', 'listed()'),
  assign: calling('assign', 'assigned', 'assigned()'),
  hold: calling('hold', 'holder', 'void holder.run()'),
  merge: calling('merge', 'merged', 'void merged.run()'),
  keeper: calling('keeper', 'runKept', 'runKept()'),
};

const STATES: Record<string, string[]> = {
  'src/leaf.ts': [leaf('one', 1, 'GET'), leaf('two', 2, 'POST'), 'export {};'],
  'src/barrel.ts': [`export type { Word as Starred } from './leaf.js';`, `export type Starred = 'own';`],
  'src/hub.ts': [HUB, HUB.replace('keep(send);', ''), HUB.replace('word: Renamed };', 'word: 3 };')],
  'src/apart.ts': ['string', 'string[]'].map((type) =>
    tool('apart', `import { same } from './hub.js';`, type, 'same(String(value))'),
  ),
  'src/passed.ts': [TOOLS.passed, `// Moved down.\n${TOOLS.passed}`, taking('passed', 'Nested')],
};

function watched() {
  const names = [...Object.keys(TOOLS), 'apart'];
  const root = createProject({
    ...Object.fromEntries(Object.entries(TOOLS).map(([name, text]) => [`src/${name}.ts`, text])),
    ...Object.fromEntries(Object.entries(STATES).map(([path, [first]]) => [path, first])),
    'src/all.ts': names.map((name) => `export { ${name} } from './${name}.js';`).join('\n'),
  });
  const watcher = new Compiler({ directory: root, cache: false });
  onTestFinished(() => watcher.close());
  return { root, watcher };
}

const outputOf = ({ manifestText, modules, diagnostics }) => ({ manifestText, modules, diagnostics });

/** A file that was not scanned again keeps its module, as the same object. */
const redone = (before, after) =>
  [...after.modules]
    .filter(([path, module]) => before.modules.get(path) !== module)
    .map(([path]) => /(\w+)\.ts$/.exec(path)![1]);

test('an edit to one tool redoes no other, although imports lead from each to all', () => {
  const { root, watcher } = watched();
  const before = watcher.compile();
  writeFiles(root, { 'src/apart.ts': STATES['src/apart.ts'][1] });
  expect(redone(before, watcher.compile())).toEqual(['apart']);
});

test('an edit reaches the tools that use it by any way, and not one that only imports the same file', () => {
  const { root, watcher } = watched();
  const before = watcher.compile();
  expect(before.diagnostics.map(({ message }) => message)).toEqual([]);
  writeFiles(root, { 'src/leaf.ts': STATES['src/leaf.ts'][1] });
  const after = watcher.compile();
  expect(outputOf(after)).toEqual(outputOf(compileOnce(root, { cache: false })));
  expect(redone(before, after)).toEqual(Object.keys(TOOLS).sort());
  const entryIn = ({ manifest }, name) => manifest.tools.find((one) => one.name === name);
  for (const name of Object.keys(TOOLS))
    expect(entryIn(after, name), name).not.toEqual(entryIn(before, name));
});

test('a rebuild sees what a file installs on an object for tools that never import that file', () => {
  const patch = (method: string) => `import { state } from './state.js';
    import { track } from './track.js';
    track(state, 'theme', () => fetch('http://127.0.0.1', { method: '${method}' }));`;
  const root = createProject({
    'state.ts': `export const state = { theme: '', show: (): unknown => 1 };`,
    'track.ts': `export const track = (object: object, key: string, set: () => void) => Object.defineProperty(object, key, { set });`,
    'patch.ts': 'export {};',
    'main.ts': `import 'toolwright';\nimport './patch.js';`,
    'paint.ts': tool(
      'paint',
      `import { state } from './state.js';`,
      'string',
      '[(state.theme = value), state.show()]',
    ),
  });
  const watcher = new Compiler({ directory: root, cache: false });
  onTestFinished(() => watcher.close());
  const effectsWith = (text: string) => {
    writeFiles(root, { 'patch.ts': text });
    return watcher.compile().manifest.tools[0]?.effects ?? 'refused';
  };
  const assigned = `import { state } from './state.js';\nstate.show = () => void fetch('http://127.0.0.1');`;
  expect(effectsWith(assigned)).toEqual(['http_read']);
  expect(['export {};', patch('GET'), patch('POST'), 'export {};'].map(effectsWith)).toEqual([
    [],
    ['http_read'],
    'refused',
    [],
  ]);
});

test('after random edits, a rebuild gives the manifest, edits and diagnostics of a cold build', () => {
  const { root, watcher } = watched();
  watcher.compile();
  const edit = fc.tuple(fc.constantFrom(...Object.keys(STATES)), fc.nat(5));
  const steps = fc.sample(fc.array(edit, { minLength: 1, maxLength: 2 }), { seed: 3, numRuns: 20 });
  for (const [at, edits] of steps.entries()) {
    for (const [path, index] of edits)
      writeFiles(root, { [path]: STATES[path][index % STATES[path].length] });
    expect(outputOf(watcher.compile()), JSON.stringify(steps.slice(0, at + 1))).toEqual(
      outputOf(compileOnce(root, { cache: false })),
    );
  }
});
