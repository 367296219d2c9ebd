import { createRequire } from 'node:module';
import { join } from 'node:path';
import toolwright from 'toolwright/eslint';
import { expect, test } from 'vitest';
import { imports } from '../../support/analyse.js';
import { createProject, writeFiles } from '../../support/project.js';
import { attempt, createStack, installed, script } from './support.js';

const require = createRequire(join(installed, 'index.js'));
const { ESLint } = require('eslint');
const { configs } = require('typescript-eslint');

function editorOf(files: Record<string, string>, settings = {}) {
  const root = createProject(files);
  const overrideConfig = [{ ...configs.base, files: ['**/*.ts'], settings }, toolwright.configs.recommended];
  const eslint = new ESLint({ cwd: root, overrideConfigFile: true, overrideConfig });
  const lint = async (path: string, text = files[path]) =>
    (await eslint.lintText(text, { filePath: join(root, path) }))[0].messages;
  return { root, lint };
}

const secret = (name: string) =>
  `${imports}export const pay = toolify((apiKey: string) => 1, { use: [dependsOnPrivateData('k', '${name}')] });`;

const typed = {
  'item.ts': 'export interface Item { size: number }',
  'tool.ts': `${imports}import type { Item } from './item.js';\nexport const weigh = toolify((item: Item) => 1);`,
};

test('follows unsaved text, also of a file that was never saved', async () => {
  const { lint } = editorOf({ 'pay.ts': secret('apiKey') });
  expect(await lint('pay.ts')).toEqual([]);
  const text = `\uFEFF// 🛒\r\n${secret('apikey')}`;
  const column = text.split('\n')[2].indexOf(`'apikey'`) + 1;
  const problem = {
    ruleId: 'toolwright/errors',
    severity: 2,
    message: 'unknown_argument: pay has no parameter "apikey". Did you mean "apiKey"?',
    line: 3,
    endLine: 3,
    column,
    endColumn: column + `'apikey'`.length,
  };
  expect(await lint('pay.ts', text)).toMatchObject([problem]);
  expect(await lint('new folder/new.ts', text)).toMatchObject([problem]);
  expect(await lint('pay.ts')).toEqual([]);
});

test('sees a saved type at once, and forgets one that was never saved', async () => {
  const { root, lint } = editorOf(typed);
  const tagged = 'export interface Item {\n/** @minimum many */ size: number }';
  expect(await lint('item.ts', tagged)).toMatchObject([
    { line: 2, message: expect.stringMatching(/^invalid_tag/) },
  ]);
  await lint('item.ts', 'export interface Item { size: symbol }');
  expect(await lint('tool.ts')).toEqual([]);
  writeFiles(root, { 'item.ts': 'export interface Item { size: symbol }' });
  expect(await lint('tool.ts')).toMatchObject([{ message: expect.stringMatching(/^not_json/) }]);
});

test('shows a fault of the tsconfig in the files with tools', async () => {
  const { lint } = editorOf({ ...typed, 'tsconfig.json': '{ "extends": "./gone.json" }' });
  expect(await lint('tool.ts')).toMatchObject([
    { line: 1, message: expect.stringMatching(/^tsconfig\.json:\d+:\d+: invalid_config/) },
  ]);
  expect(await lint('item.ts')).toEqual([]);
});

test('takes targets from its settings, and warns of what they would refuse', async () => {
  const tree = {
    'tree.ts': `${imports}interface Tree { kids: Tree[] }\nexport const walk = toolify((tree: Tree) => 1);`,
  };
  const { lint } = editorOf(tree, { toolwright: { targets: ['anthropic'] } });
  expect(await lint('tree.ts')).toMatchObject([{ ruleId: 'toolwright/warnings', severity: 1 }]);
});

const order = 'const order = toolify(() => ({ items: [{ price: 1 }] }));\n';

test('each suggestion mends its mistake, and none is offered for a name behind a constant', async () => {
  const { lint } = editorOf({});
  const mistakes = [
    `toolify(() => 1, { «destrucive|destructive»: true })`,
    `toolify(() => 1, { '«destrucive|destructive»': true })`,
    `toolify(() => 1, { «destrucive|destructive: destrucive» });\nconst destrucive = true`,
    `toolify((/** «@minimun|@minimum» 1 */ n: number) => 1)`,
    `toolify(() => 1, { permissions: ['read', "«wirte|write»"] })`,
    `toolify((apiKey: string) => 1, { use: [dependsOnPrivateData('apikey', '«apikey|apiKey»')] })`,
    `toolify((o: unknown) => 1, { use: [dependsOnTool(order, 'o', { resultScope: '«conversaton|conversation»' })] })`,
    `toolify((a: { b: { ab: number } }) => 1, { use: [requiresProducerReference('a.b.«b|ab»', order)] })`,
    `toolify((p: number) => 1, { use: [requiresProducerReference('p', order, { from: '«items.price|items[].price»' })] })`,
    `@toolset class Shop { @toolify a() { return 1; } @toolify @dependsOnTool('«a|SHOP_a»', 'n') b(n: number) {} }`,
  ];
  for (const mistake of mistakes) {
    const [wrong, right] = ['$1', '$2'].map(
      (side) => `${imports}${order}export const one = ${mistake.replace(/«(.*)\|(.*)»/, side)};`,
    );
    const [{ suggestions }] = await lint('a.ts', wrong);
    const mended = suggestions?.map(
      ({ fix: { range, text } }) => wrong.slice(0, range[0]) + text + wrong.slice(range[1]),
    );
    expect(mended, mistake).toEqual([right]);
    expect(await lint('a.ts', right)).toEqual([]);
  }
  const [hidden] = await lint('a.ts', `${secret('').replace(`''`, 'apikey')}\nconst apikey = 'apikey';`);
  expect(hidden.message).toContain('Did you mean');
  expect(hidden.suggestions).toBeUndefined();
});

test('offers both permissions for a call that may write', async () => {
  const { lint } = editorOf({ 'a.ts': '' });
  const source = (options: string) =>
    `${imports}declare const drop: () => Promise<void>;\nexport const one = toolify(() => drop()${options});`;
  const wrong = source('');
  const [{ suggestions }] = await lint('a.ts', wrong);
  expect(
    suggestions.map(({ fix: { range, text } }) => wrong.slice(0, range[0]) + text + wrong.slice(range[1])),
  ).toEqual([source(", { permissions: ['write'] }"), source(", { permissions: ['read'] }")]);
});

test('the command lints a project, with the config of the guide, and ends', () => {
  const root = createStack(
    {
      'eslint.config.mjs': `import toolwright from 'toolwright/eslint';
        import tseslint from 'typescript-eslint';
        export default [...tseslint.configs.recommended, toolwright.configs.recommended];`,
      'pay.ts': secret('apikey'),
    },
    ['typescript-eslint'],
  );
  const { status, stdout } = attempt(root, 'eslint');
  expect(status).toBe(1);
  expect(stdout.match(/toolwright\/errors/g)).toHaveLength(1);
});

test('has nothing to say of the file that `toolwright types` writes', () => {
  const root = createStack(
    {
      'eslint.config.mjs': `import tseslint from 'typescript-eslint';
        export default tseslint.configs.recommended;`,
      'pay.ts': secret('apiKey'),
    },
    ['typescript-eslint'],
  );
  script(root, 'toolwright types && eslint --max-warnings 0 toolwright-env.d.ts');
});
