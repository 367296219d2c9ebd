// What a database holds of a private value must not let its reader test guesses, and a tool must never get a changed
// value in the place of the one that was approved.

import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { databases, deployment, type HostOptions } from './hosts.js';

const { kinds } = await databases();
const [sqlite, postgres] = kinds;
const app = (await compile(readFileSync(join(import.meta.dirname, 'frozen/app.ts'), 'utf8'))).outfile;

const KEY = 'k'.repeat(32);
const PIN = '4821';
const TOKEN = 'sk_live_4eC39HqLyjWDarjtT1zdp7dc';

const OTHER_KEY = /another signingKey.*It is intact/;

const holding = (key: string, signingKey?: string): HostOptions => ({
  options: { privateData: { key } },
  signingKey,
});

/** Pauses a refund whose order quotes the private value, in a process that then dies. */
async function pause(kind: (typeof kinds)[number], settings: HostOptions) {
  const { start, entries, location } = deployment(app, await kind.create());
  const host = start(settings);
  const { id, interrupts } = await host.ask('run', [{ tool: 'refund', args: { order: { id: '7' } } }]);
  const [approval] = (await host.ask('resume', id, { [interrupts[0].id]: 'card' })).interrupts;
  const checks = [...JSON.stringify(await host.ask('readRun', id)).matchAll(/"check":(\d+)/g)];
  await host.kill();
  expect(checks).not.toEqual([]);

  /** Gives the link that the tool got, or else why it did not run. */
  async function approve(later: HostOptions, answer = true) {
    const { calls } = await start(later).ask('resume', id, { [approval.id]: answer });
    return entries('effect')[0]?.link ?? `${calls[0].error!.code}: ${calls[0].error!.message}`;
  }
  return { check: checks[0][1], approve, location };
}

describe.each(kinds)('$name', (kind) => {
  test('holds a check that the value alone does not decide', async () => {
    const keys = [undefined, undefined, KEY, `${KEY}2`];
    const runs = await Promise.all(keys.map((key) => pause(kind, holding(PIN, key))));
    expect(new Set(runs.map(({ check }) => check)).size).toBe(keys.length);
  });

  test('gives the real value to a tool in another process that has the key', async () => {
    const { approve } = await pause(kind, holding(PIN, KEY));
    expect(await approve(holding(PIN, KEY))).toBe(`/orders?key=${PIN}`);
  });

  test('runs nothing once the value has changed', async () => {
    const { approve } = await pause(kind, holding(PIN, KEY));
    expect(await approve(holding('7350', KEY))).toMatch(/^private_data_missing/);
  });

  test('leaves the run waiting under another key, until its own is back', async () => {
    const { approve } = await pause(kind, holding(PIN, KEY));
    await expect(approve(holding(PIN, `${KEY}2`))).rejects.toThrow(OTHER_KEY);
    expect(await approve(holding(PIN, `${KEY}\n`))).toBe(`/orders?key=${PIN}`);
  });

  test.each([undefined, KEY])(
    'needs no key for a token, whether or not one comes later (%#)',
    async (key) => {
      const { approve } = await pause(kind, holding(TOKEN));
      expect(await approve(holding(TOKEN, key))).toBe(`/orders?key=${TOKEN}`);
    },
  );
});

test('Postgres without a key refuses a value that another process redacted, and says what to give', async () => {
  const { approve } = await pause(postgres, holding(PIN));
  await expect(approve(holding(PIN))).rejects.toThrow(OTHER_KEY);
  expect(await approve(holding(PIN), false)).toMatch(/^approval_denied/);
});

describe('SQLite without a key', () => {
  test("makes one that is only its owner's, and is not in the database", async () => {
    const { approve, location } = await pause(sqlite, holding(PIN));
    expect(statSync(`${location}-key`).mode & 0o777).toBe(0o600);
    expect(sqlite.contents(location)).not.toContain(readFileSync(`${location}-key`, 'utf8'));
    expect(await approve(holding(PIN))).toBe(`/orders?key=${PIN}`);
  });

  test('leaves a run waiting if the file is missing, until it is back', async () => {
    const { approve, location } = await pause(sqlite, holding(PIN));
    renameSync(`${location}-key`, `${location}-saved`);
    writeFileSync(`${location}-key`, '', { mode: 0o644 });
    await expect(approve(holding(PIN))).rejects.toThrow(OTHER_KEY);
    expect(statSync(`${location}-key`).mode & 0o777).toBe(0o600);
    renameSync(`${location}-saved`, `${location}-key`);
    expect(await approve(holding(PIN))).toBe(`/orders?key=${PIN}`);
  });

  test('restores a token that was signed with the option, once that key is in its file', async () => {
    const { approve, location } = await pause(sqlite, holding(TOKEN, KEY));
    writeFileSync(`${location}-key`, `${KEY}\n`);
    expect(await approve(holding(TOKEN))).toBe(`/orders?key=${TOKEN}`);
  });

  test('can later be given that key in place of its file', async () => {
    const { approve, location } = await pause(sqlite, holding(PIN));
    const key = readFileSync(`${location}-key`, 'utf8');
    rmSync(`${location}-key`);
    expect(await approve(holding(PIN, key))).toBe(`/orders?key=${PIN}`);
  });
});
