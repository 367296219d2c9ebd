import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { beforeAll, expect, test } from 'vitest';
import { install } from './libraries/support/install.js';
import { imports } from '../../support/analyse.js';
import { toolwright } from '../../support/cli.js';
import { compile } from '../../support/compile.js';
import { createProject, repository } from '../../support/project.js';
import { tsconfig } from '../../plugin/build/support/shop.js';

const mailbox = `
  @toolset({ untrusted: true, retries: 2, timeoutMs: 900, needsApproval: true })
  export class Mailbox {
    @toolify list(): string[] { return []; }
    @toolify({ untrusted: false, needsApproval: false, timeoutMs: 5 }) count(): number { return 0; }
    @toolify({ permissions: ['write'], destructive: false, needsApproval: ({ to }) => to !== 'me' })
    send(to: string): void {}
  }`;

const source = `${imports}${mailbox}
  @toolset({ timeoutMs: 70 })
  export class Archive extends Mailbox { @toolify oldest(): string { return ''; } }

  export const bare = toolify((n: number) => n);
  export const tuned = toolify((n: number) => n, { title: 'Tuned', timeoutMs: 10, retries: 1, destructive: false });
  export const pay = toolify(async (cents: number) => ({ cents }), {
    permissions: ['write'], idempotent: true, retries: 3, openWorld: false, withhold: true,
    needsApproval: (args: { cents: number }) => args.cents > 100,
    toModelOutput: (result) => result.cents.toFixed(1),
  });
  export const purge = toolify(() => {}, { permissions: ['delete'], destructive: false });
  @toolify({ openWorld: true, needsApproval: true, toModelOutput() { return 'short'; } })
  export class Search { run() { return 1; } }

  /** @minimum 0 */
  type Count = number;
  export const returns = toolify(async function* () { yield { done: 1 }; return 'end'; });
  export const yields = toolify(async function* (): AsyncGenerator<Count> { yield 1; }, { toModelOutput: (n) => n.toFixed() });
  export const either = toolify(async function* (stop: boolean) { yield Number(1); if (stop) return String(1); });
  export const silent = toolify(async function* () {});
  export const plans = toolify(
    async function* (dryRun: boolean): AsyncGenerator<string, Count | DryRunOutcome> { return Number(dryRun); },
    { use: [dryRunCapable] });`;

let built;
const TRAITS = ['idempotent', 'openWorld', 'timeoutMs', 'retries', 'untrusted', 'withhold', 'needsApproval'];
const traitsOf = (entry) =>
  Object.fromEntries(
    Object.entries(entry).filter(([key]) => [...TRAITS, 'title', 'nonDestructive'].includes(key)),
  );

beforeAll(async () => {
  built = await compile(source);
});

test('options reach the entry, which fits the published schema', () => {
  expect(['bare', 'tuned', 'pay', 'purge', 'search'].map((name) => traitsOf(built.tool(name)))).toEqual([
    {},
    { title: 'Tuned', timeoutMs: 10, retries: 1, nonDestructive: true },
    { idempotent: true, retries: 3, openWorld: false, withhold: true, needsApproval: 'conditional' },
    {},
    { openWorld: true, needsApproval: true },
  ]);
  const schema = JSON.parse(readFileSync(join(repository, 'manifest.schema.json'), 'utf8'));
  expect(new Ajv2020({ allowUnionTypes: true }).validate(schema, built.manifest)).toBe(true);
});

test('a title, a timeout, retries and `destructive: false` leave the hash alone', () => {
  expect(built.tool('tuned').hash).toBe(built.tool('bare').hash);
});

test('functions reach the record as code', () => {
  const { needsApproval, toModelOutput } = built.module.pay['~toolwright'];
  expect([needsApproval({ cents: 101 }), toModelOutput({ cents: 2 })]).toEqual([true, '2.0']);
  expect(built.module.Search['~toolwright'].tool.toModelOutput()).toBe('short');
  expect(built.module.Mailbox['~toolwright'].marked.send.needsApproval({ to: 'me' })).toBe(false);
});

const archive = {
  ARCHIVE_oldest: { untrusted: true, retries: 2, timeoutMs: 70, needsApproval: true },
  ARCHIVE_list: { untrusted: true, retries: 2, timeoutMs: 70, needsApproval: true },
  ARCHIVE_count: { untrusted: false, retries: 2, timeoutMs: 5 },
  ARCHIVE_send: { untrusted: true, timeoutMs: 70, needsApproval: 'conditional', nonDestructive: true },
};
const archiveIn = ({ tools }) =>
  Object.fromEntries(tools.filter(({ name }) => name in archive).map((one) => [one.name, traitsOf(one)]));

test("a toolset's defaults hold in its subclass, and its retries pass over writes", () => {
  expect(archiveIn(built.manifest)).toEqual(archive);
});

test('they hold in a subclass in another package too', () => {
  const library = createProject({
    'package.json': JSON.stringify({ name: 'bank-tools', type: 'module', exports: './dist/index.js' }),
    'tsconfig.json': tsconfig({ declaration: true }),
    'src/index.ts': imports + mailbox,
  });
  expect(toolwright(['build'], library)).toMatchObject({ status: 0 });
  const root = createProject({
    'a.ts': `${imports}import { Mailbox } from 'bank-tools';
      @toolset({ timeoutMs: 70 })
      export class Archive extends Mailbox { @toolify oldest(): string { return ''; } }`,
  });
  install(root, library);
  expect(archiveIn(JSON.parse(toolwright(['manifest'], root).stdout))).toEqual(archive);
});

test("an async generator's result is its last value", () => {
  const names = ['returns', 'yields', 'either', 'silent', 'plans'];
  expect(names.map((name) => built.tool(name).outputSchema)).toEqual([
    { type: 'string' },
    { type: 'number', minimum: 0 },
    { anyOf: [{ type: 'string' }, { type: 'number' }] },
    undefined,
    { type: 'number', minimum: 0 },
  ]);
});

test('the options type-check, with the result known to toModelOutput', () => {
  const wrong = `// @ts-expect-error
    export const a = toolify(() => 1, { toModelOutput: (result) => result.length });
    // @ts-expect-error
    export const b = toolify((cents: number) => 1, { needsApproval: (cents) => cents > 1 });`;
  const root = createProject({ 'tsconfig.json': tsconfig(), 'src/a.ts': `${source}\n${wrong}` });
  expect(toolwright(['build'], root)).toMatchObject({ status: 0 });
});

test('inspect shows them', () => {
  const { stdout } = toolwright(['inspect', 'dist/toolwright.manifest.json'], built.root);
  expect(stdout).toMatch(/pay .*write.*\n.*\(may need approval\)\n.*\(idempotent\)\n.*\(withheld\)/);
});
