import { basename } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { analyse, imports } from '../../support/analyse.js';

const head = `${imports}import { appendFileSync } from 'node:fs';
  import { Audit, CacheEvict, Retry, Span, track } from 'vendor';
  import { applyDecorators, UseGuards } from '@nestjs/common';
  const keep = () => { appendFileSync('a', 'b'); return true; };
  const afterExecute = () => void keep(), shared = { afterExecute };`;

const tool = (options: string) => `export const t = toolify((id: string) => id, { ${options} });`;
const method = (decorators: string, before = '') =>
  `${before}\n@toolset export class Set { ${decorators} t(id: string) { return id; } }`;

const refused = [
  tool('beforeExecute: () => void keep()'),
  tool('afterExecute() { keep(); }'),
  tool('afterExecute'),
  tool('...shared'),
  tool('afterExecute: track'),
  tool('toModelOutput: () => String(keep())'),
  tool('needsApproval: () => keep()'),
  tool("use: [precondition('It is kept.', keep)]"),
  method('@toolify({ afterExecute })'),
  '@toolify({ afterExecute }) export class T { run() { return 1; } }',
  "@toolset({ use: [precondition('It is kept.', keep)] }) export class Set { @toolify t() { return 1; } }",
  `@toolset({ permissions: ['read'] }) export class Base { @toolify t() { return 1; } }
   @toolset @precondition('It is kept.', keep) export class Heir extends Base {}`,
  method('@toolify @Audit()'),
  method('@CacheEvict() @toolify'),
  method('@toolify @Audited()', "const Audited = () => Audit('tools');"),
  method('@toolify @Guarded()', 'const Guarded = () => applyDecorators(UseGuards(), Audit());'),
  'class Job { @Audit() run() { return 1; } }\nexport const t = toolify(() => new Job().run());',
];

const accepted = [
  tool("afterExecute, permissions: ['read']"),
  tool('afterExecute: (event) => console.log(event), beforeExecute: console.log'),
  tool('needsApproval: Boolean(process.env.ASK)'),
  tool("use: [precondition('It has an id.', ({ id }) => id !== '')]"),
  method('@toolify @Retry() @Span()'),
  method('@toolify @Guarded()', 'const Guarded = () => applyDecorators(UseGuards());'),
  method("@toolify @dependsOnInterrupt('id', { prompt: 'Which?', handler: () => String(keep()) })"),
];

const all = [...refused, ...accepted];
let messages: (source: string) => string[];

beforeAll(() => {
  const { diagnostics } = analyse({
    'node_modules/vendor/package.json': JSON.stringify({ name: 'vendor', types: 'index.d.ts' }),
    'node_modules/vendor/index.d.ts': `type Maker = (name?: string) => any;
      export const Audit: Maker, CacheEvict: Maker, Retry: Maker, Span: Maker;
      export function track(event: unknown): void;`,
    ...Object.fromEntries(all.map((source, at) => [`${at}.ts`, `${head}\n${source}`])),
  });
  messages = (source) =>
    diagnostics
      .filter(({ location }) => basename(location.source.path) === `${all.indexOf(source)}.ts`)
      .filter(({ code }) => code !== 'duplicate_name')
      .map(({ code, message }) => `${code}: ${message}`);
});

test.each(refused)('code around the body may write: %s', (source) => {
  expect(messages(source)).toEqual([expect.stringMatching(/^undeclared_effect/)]);
});

test.each(accepted)('code around the body needs no word: %s', (source) => {
  expect(messages(source)).toEqual([]);
});

test('the chain of calls names the hook', () => {
  expect(messages(refused[0]!)[0]).toContain('t → beforeExecute (0.ts:7) → keep (0.ts:7) → appendFileSync');
});
