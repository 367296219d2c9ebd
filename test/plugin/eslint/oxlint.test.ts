import { join } from 'node:path';
import { configs } from 'toolwright/eslint';
import { expect, test } from 'vitest';
import { samples } from '../../transformer/diagnostics/samples.js';
import { imports } from '../../support/analyse.js';
import { createProject, repository } from '../../support/project.js';
import { read, run } from '../../support/processes.js';

const config = {
  '.oxlintrc.json': JSON.stringify({
    categories: { correctness: 'off' },
    jsPlugins: ['toolwright/eslint'],
    rules: configs.recommended.rules,
  }),
};

function oxlint(root: string, ...args: string[]) {
  const { stdout, output } = run(root, join(repository, 'node_modules/.bin/oxlint'), [
    '--format=json',
    ...args,
    'src',
  ]);
  expect(stdout, output).toMatch(/^\{/);
  return JSON.parse(stdout).diagnostics;
}

test('reports a sample of each diagnostic at its span', () => {
  // A linter runs no rule on a file that it cannot parse, and an endless type takes seconds to refuse.
  const texts = [...new Map(samples.toReversed().map(([code, source]) => [code, source]))]
    .filter(([code]) => !['syntax_error', 'endless_type'].includes(code))
    .map(([code, source]) => ({ code, text: imports + source }));
  const files = texts.map(({ text }, index) => [`src/s${index}.ts`, text.replace(/[«»]/g, '')]);
  const found = oxlint(createProject({ ...config, ...Object.fromEntries(files) }));
  const seen = texts.map((_, index) =>
    found
      .filter(({ filename }) => filename === files[index][0])
      .map(({ message, labels: [{ span }] }) => [message.split(':')[0], span.offset, span.length]),
  );
  const expected = texts.map(({ code, text }) => {
    const [before, marked] = text.split(/[«»]/).map((part) => Buffer.byteLength(part));
    return [[code, before, marked]];
  });
  expect(seen).toEqual(expected);
  expect(new Set(found.map(({ code, severity }) => `${code} ${severity}`))).toEqual(
    new Set(['toolwright(errors) error', 'toolwright(warnings) warning']),
  );
});

test('applies suggestions, in a file with a BOM, CRLF and wide characters', () => {
  const source = (option: string, argument: string) =>
    `\uFEFF${imports}// 🛒 größer\r\nexport const a = toolify(() => 1, { ${option}: true });\r
    export const b = toolify((apiKey: string) => 1, { use: [dependsOnPrivateData('k', '${argument}')] });\r\n`;
  const root = createProject({ ...config, 'src/a b.ts': source('destrucive', 'apikey') });
  expect(oxlint(root)).toHaveLength(2);
  oxlint(root, '--fix-suggestions');
  expect(read(root, 'src/a b.ts')).toBe(source('destructive', 'apiKey'));
  expect(oxlint(root)).toEqual([]);
});

test('declares a write in each form of tool', () => {
  const head = "import { toolset, Toolbox } from 'toolwright';\ndeclare const drop: () => Promise<void>;\n";
  const marked = `import { toolify } from 'toolwright';\n${head}`;
  const option = "permissions: ['write']";
  const forms = [
    `${marked}export const a = toolify(() => drop()«, { ${option} }»);`,
    `${marked}export const b = toolify(() => drop(), {« ${option} »});`,
    `${marked}export const c = toolify(() => drop(), { title: 'C'«, ${option}», });`,
    `${marked}const options = { title: 'D' }; export const d = toolify(() => drop(), «{ ...»options«, ${option} }»);`,
    `${marked}@toolset export class E { @toolify«({ ${option} })» e() { return drop(); } }`,
    `${marked}@toolset export class F { @toolify(«{ ${option} }») f() { return drop(); } }`,
    `${marked}@toolify({ title: 'G'«, ${option}» }) export class G { run() { return drop(); } }`,
    `${marked}function h() { return drop(); } new Toolbox().addTool(«toolify(»h«, { ${option} })»);`,
    `«import { toolify } from 'toolwright';\n»${head}function i() { return drop(); }
      new Toolbox({ tools: [«toolify(»i«, { ${option} })»] });`,
    `«import { toolify } from 'toolwright';\n»${head}@toolset({ requireMarker: false })
      export class J { /** Drops. */ «@toolify({ ${option} }) »async j() { await drop(); } }`,
  ];
  const files = forms.map((form, at) => [`src/${at}.ts`, form.replace(/«[^»]*»/g, '')]);
  const root = createProject({ ...config, ...Object.fromEntries(files) });
  oxlint(root, '--fix-suggestions');
  expect(files.map(([name]) => read(root, name))).toEqual(forms.map((form) => form.replace(/[«»]/g, '')));
  expect(oxlint(root)).toEqual([]);
});
