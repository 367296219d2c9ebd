// The samples are databases that each version wrote, version 1 for frozen/app.ts. They are never written
// again: a change of format gets a new version and new samples, and must still read these.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compile } from '../../../support/compile.js';
import { databases, deployment } from './hosts.js';

const sample = (name: string) => readFileSync(join(import.meta.dirname, 'frozen', name), 'utf8');

const { kinds } = await databases();
const app = (await compile(sample('app.ts'))).outfile;
const refund = { type: 'effect', link: '/orders?key=frozen%2Fsecret', year: 1970, method: 'credit' };

describe.each(kinds)('a version 1 database of $name', ({ name, create, execute }) => {
  test('is migrated once when several processes start together, and its lists go on', async () => {
    const { start, location } = deployment(app, await create());
    await execute(location, sample(`${name.toLowerCase()}-v1.sql`));
    const items = name === 'SQLite' ? `'[1,"two",{"n":null}]'` : `ARRAY['1', '"two"', '{"n":null}']`;
    const columns = `'long', 'list', ${items}, written_at`;
    await execute(
      location,
      `INSERT INTO toolwright_threads SELECT ${columns} FROM toolwright_threads LIMIT 1`,
    );
    const hosts = [start(), start(), start()];
    await Promise.all(hosts.map((host) => host.ask('appendToThread', 'long', 'list', [4], 10)));
    expect(await hosts[0].ask('readThread', 'long', 'list')).toEqual([1, 'two', { n: null }, 4, 4, 4]);
  });

  test('has runs that resume, repeat and retry, and a thread whose result is found', async () => {
    const { start, entries, location } = deployment(app, await create());
    await execute(location, sample(`${name.toLowerCase()}-v1.sql`));
    const host = start();

    expect(await host.waiting()).toMatchObject([
      {
        id: 'paused',
        threadId: 'thread',
        interrupts: [{ id: 'paused.1', kind: 'approval', expiresAt: expect.any(String) }],
      },
      { id: 'in-doubt', interrupts: [] },
    ]);
    expect((await host.ask('resume', 'finished', { 'finished.1': true })).calls).toMatchObject([
      { output: { placedAt: '1970-01-01T00:00:00.000Z', link: '/orders?key={{private:key}}' } },
      { output: 'Refunded 1', approvedBy: 'user-1' },
    ]);
    expect((await host.ask('resume', 'in-doubt')).calls[1].error?.code).toBe('outcome_unknown');

    // Version 1 kept no arguments with a result, so it cannot be read again before a write.
    const { calls } = await host.ask('run', [{ tool: 'refund' }], { threadId: 'thread' });
    expect(calls[0].error).toMatchObject({
      code: 'dependency_stale',
      message: expect.stringContaining('Call lookup again'),
    });
    expect(entries('effect')).toEqual([]);

    // Version 1 did not record what a call's safeguards were, so its person is asked again.
    const [method] = (await host.ask('resume', 'paused', { 'paused.1': true })).interrupts;
    const [approval] = (await host.ask('resume', 'paused', { [method.id]: 'credit' })).interrupts;
    expect((await host.ask('resume', 'paused', { [approval.id]: true })).calls[1].output).toBe('Refunded 2');
    expect((await host.ask('retry', 'in-doubt', 'refund#1')).calls[1].output).toBe('Refunded 3');
    expect(entries('effect')).toEqual([
      { ...refund, key: 'paused.1' },
      { ...refund, key: 'in-doubt.1' },
    ]);
  });
});

test.each(kinds)('a version 2 database of $name keeps its lists, values and runs', async (kind) => {
  const { start, location } = deployment(app, await kind.create());
  await kind.execute(location, sample(`${kind.name.toLowerCase()}-v2.sql`));
  const host = start();
  await host.ask('create', 'next', 'thread');
  expect(await host.ask('lock', 'thread', 'list', 'next')).toEqual([
    { id: 'cut', records: [{ type: 'noted', key: 'note', value: 1 }] },
  ]);
  await host.ask('appendToThread', 'thread', 'list', [4], 10);
  expect(await host.ask('readThread', 'thread', 'list')).toEqual(['two', { n: null }, 4]);
  expect(await host.ask('get', ['key'])).toEqual([{ kept: true }]);
});
