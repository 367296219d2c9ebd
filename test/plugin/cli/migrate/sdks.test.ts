// Each SDK's own loop or client calls the tools before and after the migration, and must see the same.

import { cpSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { node, read } from '../../../support/processes.js';
import { repository } from '../../../support/project.js';
import { fixture, migrate, projectOf, section, toolsIn } from './support.js';

function setUp(sdk: string, edit = (source: string) => source) {
  const root = projectOf({
    'tools.ts': edit(fixture(`${sdk}/tools.ts`)),
    'drive.ts': fixture(`${sdk}/drive.ts`),
  });
  const drive = (...args: string[]) =>
    JSON.parse(node(root, '--import', 'toolwright/register', 'drive.ts', ...args));
  return { root, drive };
}

const withZod3 = (source: string) => source.replace("'zod'", "'zod/v3'");

const withSdk1 = (source: string) =>
  source.replace('@modelcontextprotocol/server', '@modelcontextprotocol/sdk/server/mcp.js');

/** A linked package would find this repository's AI SDK 7, so Toolwright is copied in. */
function installAi6(root: string) {
  const installed = (name: string) => join(root, 'node_modules', name);
  for (const name of ['ai', 'toolwright']) rmSync(installed(name));
  for (const path of ['dist', 'package.json'])
    cpSync(join(repository, path), installed(`toolwright/${path}`), { recursive: true });
  for (const name of ['ai', ...Object.keys(JSON.parse(read(repository, 'package.json')).dependencies)]) {
    mkdirSync(dirname(installed(name)), { recursive: true });
    symlinkSync(join(repository, 'node_modules', name === 'ai' ? 'ai-6' : name), installed(name), 'junction');
  }
}

function migrateTwice(root: string) {
  const summary = migrate(root, '--write');
  const text = read(root, 'tools.ts');
  expect(migrate(root, '--write')).toBe('Found no tools to migrate.\n');
  expect(read(root, 'tools.ts')).toBe(text);
  return { summary, text, kept: section(summary, 'Still declared').map(([name]) => name) };
}

test.each([
  ['7', 4, undefined],
  ['6', 3, withZod3],
])('the AI SDK %s with zod %d, where another process takes the approval', (version, _, edit) => {
  const { root, drive } = setUp('ai', edit);
  if (version === '6') installAi6(root);
  const converse = () => {
    const { messages, approvals } = drive();
    const { offered, results } = drive(JSON.stringify(messages));
    return { approvals, offered, results };
  };
  const before = converse();
  expect([before.approvals, before.results.c7]).toEqual([1, { type: 'text', value: 'Cancelled 7.' }]);
  const { summary, text, kept } = migrateTwice(root);
  expect(converse()).toEqual(before);
  expect(text).not.toContain('zod');
  expect(kept).toEqual(['cancel', 'recall']);
  expect(section(summary, 'Review the permissions')).toHaveLength(5);
  expect(text).toContain('@maximum {@link MAX_CENTS}');
  expect(toolsIn(root).refund.inputSchema.properties.cents.maximum).toBe(10_000);
});

test.each([
  [4, undefined],
  [3, withZod3],
])('OpenAI Agents with zod %d', (_, edit) => {
  const { root, drive } = setUp('agents', edit);
  const before = drive();
  expect([before.approvals, before.results.c2.text]).toEqual([['erase'], 'Dr Ada in c2']);
  expect(before.results.c4.text).not.toContain('password');
  const { text, kept } = migrateTwice(root);
  expect(drive()).toEqual(before);
  expect(text).not.toContain('zod');
  expect(kept).toEqual(['get-weather', 'whoami', 'erase', 'fail']);
});

test.each([
  [2, 4, undefined, ['count', 'session']],
  [1, 3, (source) => withZod3(withSdk1(source)), ['read-note', 'erase', 'sum', 'count', 'session']],
])('the MCP SDK %d with zod %d', (_, __, edit, declared) => {
  const { root, drive } = setUp('mcp', edit);
  const before = drive();
  expect(before.results[3].content[0].text).toBe('3');
  const { summary, kept } = migrateTwice(root);
  expect(drive()).toEqual(before);
  expect(kept).toEqual(declared);
  expect(section(summary, 'Review the permissions').map(([name]) => name)).toEqual([
    'sum',
    'count',
    'session',
  ]);
  expect(toolsIn(root)).toMatchObject({
    'read-note': { permissions: ['read'], openWorld: false, title: 'Read a note' },
    erase: { permissions: ['write'], destructive: true },
    sum: { permissions: ['write'], destructive: false },
  });
});
