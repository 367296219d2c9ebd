import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { Compiler } from '../../../dist/transformer/index.js';
import { imports } from '../../support/analyse.js';
import { compilerOptions, createProject, repository } from '../../support/project.js';
import { harmless, helpers, writing } from './corpus.js';

const MISSED = ['unsubscribe'];
const FLAGGED = ['search_by_post', 'graphql_query', 'git_status', 'logged_sum'];

function compile(directory: string) {
  const compiler = new Compiler({ directory });
  try {
    return compiler.compile();
  } finally {
    compiler.close();
  }
}

test.each([
  ['with the types of Node, pg and Stripe', ['node'], ['@types/node', '@types/pg', 'pg', 'stripe']],
  ['with no package installed', [], []],
])('the corpus, %s', (_, types, packages) => {
  const tools = Object.entries({ ...writing, ...harmless }).map(([name, code]) => [
    `${name}.ts`,
    imports + code,
  ]);
  const tsconfig = JSON.stringify({ compilerOptions: { ...compilerOptions, lib: ['es2023', 'dom'], types } });
  const { diagnostics, manifest } = compile(
    createProject({ ...helpers, ...Object.fromEntries(tools), 'tsconfig.json': tsconfig }, packages),
  );
  const flagged = diagnostics
    .filter(({ code }) => code === 'undeclared_effect')
    .map(({ location }) => basename(location.source.path, '.ts'));

  expect(Object.keys(writing).filter((name) => !flagged.includes(name))).toEqual(MISSED);
  expect(Object.keys(harmless).filter((name) => flagged.includes(name))).toEqual(FLAGGED);
  const effectsOf = (name: string) => manifest.tools.find(({ id }) => id.includes(`/${name}.ts#`))!.effects;
  expect(MISSED.map(effectsOf)).toEqual([['http_read']]);
});

test.each(['support-desk', 'swarm', 'shop-rules'])('the example %s has no error and no warning', (name) => {
  expect(compile(join(repository, 'examples', name)).diagnostics).toEqual([]);
});
