import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { Agent } from 'toolwright';
import { codeMode } from 'toolwright/code';
import { dynamicTool } from 'toolwright/dynamic';
import { scriptedModel } from 'toolwright/testing';
import { expect, test } from 'vitest';
import { createProject, repository } from '../../../support/project.js';
import { tools as office } from './office.js';

async function declarationsOf(tools: object[], grants?) {
  const model = scriptedModel([{ text: 'Done.' }]);
  await new Agent({ model, tools, grants, offer: codeMode() }).invoke('Go.');
  return model.requests[0].tools![0].description!.split('\n').slice(1).join('\n');
}

const foreign = (name: string, inputSchema: object, more = {}) =>
  dynamicTool({ name, inputSchema, execute: () => null, ...more });

test('they have comments and result types, and only granted tools', async () => {
  const text = await declarationsOf(office, ['read']);
  expect(text).toContain('type Row = { id: number; /** In cents. */ due: number; parent?: Row };');
  expect(text).toContain(
    '/** List the rows. */\nrows(args?: { /** @default 3 */ count?: number }): Promise<Row[]>;',
  );
  expect(text).toContain('pick(): Promise<{ withheld: true }>;');
  expect(text).toContain('brief(): Promise<unknown>;');
  expect(text).not.toMatch(/wipe|mark|key:/);
});

test("tsc takes them, and holds calls to them, also for other people's schemas", async () => {
  const item = (type: string) => ({
    type: 'object',
    properties: { item: { $ref: '#/definitions/item' } },
    required: ['item'],
    definitions: { item: { type: 'array', items: { $ref: '#/definitions/leaf' } }, leaf: { type } },
  });
  const odd = {
    type: 'object',
    properties: {
      'a b': { type: ['string', 'null'], description: 'Ends */ early', pattern: 'a*/' },
      pair: { type: 'array', prefixItems: [{ const: 1 }, { enum: ['x', 'y'] }], items: false, minItems: 2 },
      both: {
        allOf: [
          { properties: { a: { type: 'integer' } } },
          { oneOf: [{ properties: { b: true } }, { type: 'object' }] },
        ],
      },
      list: { type: 'array', items: { anyOf: [{ type: 'string' }, { type: 'number' }] } },
      self: { $ref: '#' },
    },
  };
  const text = await declarationsOf([
    ...office,
    foreign('words', item('string')),
    foreign('numbers', item('number')),
    foreign('odd-one', odd),
  ]);
  const uses = `
    const due: number | undefined = (await tools.rows())[0].parent?.due;
    await tools.words({ item: ['a'] });
    await tools.numbers({ item: [1] });
    // @ts-expect-error
    await tools.numbers({ item: ['a'] });
    await tools['odd-one']({ 'a b': null, pair: [1, 'y'], both: { a: 1 }, list: ['a', 1], self: { list: [] } });
    // @ts-expect-error
    await tools['odd-one']({ pair: [1] });
    export {};`;
  const root = createProject({ 'script.ts': `${text}\n${uses}` });
  const tsc = spawnSync(join(repository, 'node_modules/.bin/tsc'), ['-p', root, '--noEmit'], {
    encoding: 'utf8',
  });
  expect(tsc).toMatchObject({ stdout: '', status: 0 });
});

test('a very large result type is given in outline', async () => {
  const nest = (depth: number) => ({
    type: 'object',
    description: 'Many words. '.repeat(10),
    properties: Object.fromEntries(
      'abcdef'.split('').map((key) => [key, depth ? nest(depth - 1) : { type: 'string' }]),
    ),
  });
  const text = await declarationsOf([foreign('big', { type: 'object' }, { outputSchema: nest(4) })]);
  expect(text).toContain('Promise<{ a?: { a?: { a?: any;');
  expect(text.length).toBeLessThan(4200);
});
