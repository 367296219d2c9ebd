import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { CATALOGUE } from '../../../dist/transformer/diagnostics/catalogue.js';
import { Compiler, formatDiagnostic } from '../../../dist/transformer/index.js';
import { analyse, imports } from '../../support/analyse.js';
import { createProject } from '../../support/project.js';
import { samples } from './samples.js';

describe('one run reports every sample', () => {
  let diagnostics;
  beforeAll(() => {
    const files = samples.map(([, source], index) => [`s${index}.ts`, imports + source.replace(/[«»]/g, '')]);
    ({ diagnostics } = analyse(Object.fromEntries(files)));
  });

  test.each(samples.map((sample, index) => [sample[0], index, ...sample.slice(1)]))(
    '%s (%i)',
    (code, index, source, message, fix = '') => {
      const found = diagnostics.filter(({ location }) => location.source.path.endsWith(`/s${index}.ts`));
      expect(found.map((one) => `${one.code}: ${one.message}`)).toEqual([
        expect.stringContaining(`${code}: `),
      ]);
      const [{ location, ...diagnostic }] = found;
      expect(diagnostic.message).toContain(message);
      expect(diagnostic.fix).toContain(fix);
      expect(diagnostic.severity).toBe(
        [
          'unused_body',
          'missing_prefix',
          'lost_constraint',
          'unread_tag',
          'not_offered',
          'large_tool',
          'nested_input',
          'skipped_property',
          'dry_run_ignored',
          'secret_logged',
          'fetched_text',
        ].includes(code)
          ? 'warning'
          : 'error',
      );
      const start = imports.length + source.indexOf('«');
      expect(location.source.text.slice(location.start, location.end)).toBe(/«([^]*)»/.exec(source)[1]);
      expect(location.start).toBe(start);
    },
  );
});

test('a diagnostic shows its code, place, frame and fix', () => {
  const source =
    "// é\r\nexport const a = toolify((apiKey: string) => 1, {\r\n\tuse: [dependsOnPrivateData('k', 'apikey')] });";
  const { root, diagnostics } = analyse({ 'src/a b.ts': `\uFEFF${imports}${source}` });
  expect(formatDiagnostic(diagnostics[0], root).split('\n')).toEqual([
    'src/a b.ts:4:34 - error unknown_argument: a has no parameter "apikey".',
    "  4 | \tuse: [dependsOnPrivateData('k', 'apikey')] });",
    `    | \t${' '.repeat(32)}^^^^^^^^`,
    '  Fix: Did you mean "apiKey"?',
  ]);
});

test('invalid_config', () => {
  const { diagnostics } = analyse({ 'tsconfig.json': '{ "extends": "./gone.json" }' });
  expect(diagnostics).toMatchObject([
    { code: 'invalid_config', message: expect.stringContaining('gone.json') },
  ]);
  expect(analyse({}, { tsconfig: 'other.json' }).diagnostics).toMatchObject([{ code: 'invalid_config' }]);
});

test('unresolved_import', () => {
  const root = createProject({ 'a.ts': `${imports}export const a = toolify(() => 1);` });
  rmSync(join(root, 'node_modules'), { recursive: true });
  const compiler = new Compiler({ directory: root });
  const { diagnostics } = compiler.compile();
  compiler.close();
  expect(diagnostics).toMatchObject([{ code: 'unresolved_import' }]);
});

test('plug_n_play', () => {
  const root = createProject({ 'a.ts': `${imports}export const a = toolify(() => 1);`, '.pnp.cjs': '' });
  const compiler = new Compiler({ directory: root, cache: false });
  expect(compiler.compile().diagnostics.map(({ code }) => code)).not.toContain('plug_n_play');
  rmSync(join(root, 'node_modules'), { recursive: true });
  const { diagnostics } = compiler.compile();
  compiler.close();
  expect(diagnostics).toMatchObject([{ code: 'plug_n_play' }]);
});

test('provider_refuses and provider_loses are warnings, and only with targets', () => {
  const files = {
    'a.ts': `${imports}interface Tree { kids: Tree[] }
      export const walk = toolify((tree: Tree) => 1);
      export const count = toolify((/** @minimum 1 */ n: number) => n);`,
  };
  expect(analyse(files).diagnostics).toEqual([]);
  const { diagnostics, hasErrors } = analyse(files, { targets: ['anthropic'] });
  expect(hasErrors).toBe(false);
  expect(diagnostics).toMatchObject([
    {
      code: 'provider_refuses',
      severity: 'warning',
      message: expect.stringMatching(/^anthropic would refuse walk/),
    },
    {
      code: 'provider_loses',
      severity: 'warning',
      message: expect.stringMatching(/of count at n: .*minimum/),
    },
  ]);
});

test('a warning quotes only the start of a schema', () => {
  const fields = Array.from({ length: 50 }, (_, at) => `field${at}: string;`).join(' ');
  const files = { 'a.ts': `${imports}export const a = toolify((rows: Record<string, { ${fields} }>) => 1);` };
  const [{ message }] = analyse(files, { targets: ['gemini'] }).diagnostics;
  expect(message).toMatch(/values of other keys: .{101}…/);
});

test('one cause gives one warning for a tool, wherever it applies', () => {
  const fields = Array.from(
    { length: 30 },
    (_, at) => `/** @minLength ${at} */ f${at}?: string | null | Error;`,
  );
  const files = {
    'a.ts': `${imports}interface Changes { ${fields.join('\n')} }
      export const a = toolify(({ ...changes }: Changes) => 1);`,
  };
  const { diagnostics } = analyse(files, { targets: ['openai', 'gemini'] });
  expect(diagnostics.map(({ message }) => message).toSorted()).toEqual([
    'A model cannot send Error, so it is not offered at f0, f1, f2 and 27 more.',
    expect.stringMatching(/^gemini loses a constraint of a at f0, f1, f2 and 27 more: minLength: 0, /),
    expect.stringMatching(/^openai loses a constraint of a at f0, f1, f2 and 27 more/),
    expect.stringMatching(/^openai would refuse a at f0, f1, f2 and 27 more: strict mode cannot tell null/),
  ]);
});

test('an input is not called nested where it is flattened, has company or is no object', () => {
  const { diagnostics, manifest } = analyse({
    'a.ts': `${imports}export const a = toolify(({ ...args }: { id: string }) => args.id);
      export const b = toolify((url: string, params: { page: number }) => 1);
      export const c = toolify((input: string) => 1);
      export const d = toolify(({ input }: { input: { id: string } }) => 1);`,
  });
  expect(diagnostics).toEqual([]);
  expect(manifest.tools[0].inputSchema.required).toEqual(['id']);
});

test('targets reports the names that get an alias', () => {
  const files = { 'a.ts': `${imports}export const a = toolify(($top: number) => 1, { name: '1st' });` };
  const { diagnostics } = analyse(files, { targets: ['anthropic', 'gemini'] });
  expect(diagnostics.map(({ message }) => message).toSorted()).toEqual([
    expect.stringMatching(/^anthropic would refuse 1st at \$top: .* sent as _top_/),
    expect.stringMatching(/^gemini would refuse 1st at its name: .* sent as _1st_/),
  ]);
});

test('every code has a sample', () => {
  // test/transformer/scan/libraries/bases.test.ts has the first, and test/transformer/types/refinements.test.ts the second.
  const above = [
    'base_without_manifest',
    'lost_refinement',
    'compiled_dto',
    'invalid_config',
    'unresolved_import',
    'plug_n_play',
    'provider_refuses',
    'provider_loses',
  ];
  expect(new Set([...samples.map(([code]) => code), ...above])).toEqual(new Set(Object.keys(CATALOGUE)));
});
