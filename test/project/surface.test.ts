import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API, SymbolFlags } from 'typescript/sync';
import { afterAll, expect, test } from 'vitest';
import { repository } from '../support/project.js';

const { exports } = JSON.parse(readFileSync(join(repository, 'package.json'), 'utf8'));
const entries = Object.entries<string>(exports)
  .filter(([, file]) => file.endsWith('.js'))
  .map(([path, file]) => ({
    name: join('toolwright', path),
    file: join(repository, file.replace(/js$/, 'd.ts')),
  }));

const api = new API({ cwd: repository });
afterAll(() => api.close());

const { options } = api.parseConfigFile(join(repository, 'tsconfig.json'));
const { checker } = api
  .createProgram(
    entries.map(({ file }) => file),
    options,
  )
  .getProject();

const surface = entries.flatMap(({ name: entry, file }) =>
  checker.getExportsOfModule(checker.getSymbolOfSourceFile(file)!).map((exported) => {
    const symbol = exported.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
    const isMembered = symbol.flags & (SymbolFlags.Class | SymbolFlags.Interface);
    const members = isMembered
      ? [...symbol.getMembers().values()].filter(({ flags }) => flags & SymbolFlags.ClassMember)
      : [];
    const names = members
      .map(({ name }) => name)
      .filter((name) => !name.startsWith('#'))
      .sort();
    const kind = symbol.flags & SymbolFlags.Value ? '' : 'type ';
    return {
      line: `${entry}: ${kind}${exported.name}${names.length > 0 ? ` { ${names.join(', ')} }` : ''}`,
      doc: symbol.getDocumentationComment(checker),
    };
  }),
);

// A line may be added, for good. None may go or lose a member.
test('the public surface is as pinned', async () => {
  await expect(
    `${surface
      .map(({ line }) => line)
      .sort()
      .join('\n')}\n`,
  ).toMatchFileSnapshot('surface.txt');
});

test('every export has a doc comment', () => {
  expect(surface.filter(({ doc }) => !doc).map(({ line }) => line)).toEqual([]);
});
